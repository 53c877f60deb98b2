package linearize

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/ranges"
)

// A small constant table needs no scan: a function computes its entry from the index, and touches no memory of the
// program's. The table is turned on its side, so that a word holds one bit of many entries. The high bits of the index
// choose among such words by masks, and a shift by its low bits picks from the chosen one.
//
// Often few bits of an entry determine the rest by exclusive or. In the tables of AES, 8 of 32 do. Only those bits are
// looked up, and each adds its share of the entry.

const (
	largestTable     = 1 << 16 // in bytes
	largestTableBits = 1 << 14 // that one function looks up among
)

type table struct {
	entries []uint32
	basis   []uint32 // each entry is an exclusive or of these; each has a lowest bit that no other has
}

func newTable(entries []uint32) *table {
	t := &table{entries: entries}
	for _, n := range entries {
		for _, b := range t.basis {
			if n&b&-b != 0 {
				n ^= b
			}
		}
		if n == 0 {
			continue
		}
		for i, b := range t.basis {
			if b&n&-n != 0 {
				t.basis[i] ^= n
			}
		}
		t.basis = append(t.basis, n)
	}
	return t
}

// findTables makes a table for each four bytes that the access reads, or returns nil.
func (s *scan) findTables() (all []*table) {
	if s.table == nil || s.access.Flags&ir.Volatile != 0 {
		return nil
	}
	data := ranges.Contents(s.table, largestTable)
	if data == nil {
		return nil
	}
	for at := int64(0); at < s.size; at += 4 {
		var entries []uint32
		for from := s.start; from <= s.start+s.windows[0].span; from += s.stride {
			var word [4]byte
			copy(word[:], data[from+at:from+s.size])
			entries = append(entries, binary.LittleEndian.Uint32(word[:]))
		}
		t := newTable(entries)
		if len(t.basis)*len(entries) > largestTableBits {
			return nil
		}
		all = append(all, t)
	}
	return all
}

func (s *scan) lookUp(e *emitter) *ir.Value {
	address, windows := s.begin(e)
	return e.secretly(func() *ir.Value {
		index := e.Binary(ir.OpSub, address, windows[0].first)
		if odd := uint32(s.stride / (s.stride & -s.stride)); odd > 1 { // the division is exact, so the inverse does it
			inverse := odd
			for range 4 {
				inverse *= 2 - odd*inverse
			}
			index = e.BinaryConst(ir.OpMul, index, int64(inverse))
		}
		index = e.BinaryConst(ir.OpLShr, index, int64(bits.TrailingZeros64(uint64(s.stride))))
		whole := ir.Int(int(8 * s.size))
		value := ir.Zero(whole)
		for i, t := range s.tables {
			name := fmt.Sprintf("table.%x", sha256.Sum256(fmt.Append(nil, t.entries)))[:22]
			piece := e.Call(e.helper(name, ir.I32, "s", t.define), index)
			value = e.Binary(ir.OpOr, value, e.BinaryConst(ir.OpShl, e.Resize(ir.OpZExt, piece, whole), int64(32*i)))
		}
		return asType(e.Builder, value, s.access.Type)
	})
}

// plane holds, from its top bit down, whether each of a row's entries has a member of the basis.
func (t *table) plane(member, row, width int) (plane uint64) {
	for i := row * width; i < (row+1)*width; i++ {
		if plane <<= 1; i < len(t.entries) && member < len(t.basis) && t.entries[i]&t.basis[member]&-t.basis[member] != 0 {
			plane |= 1
		}
	}
	return plane
}

// chooseRow starts from the last row. Each step takes in the difference to the row before, or drops what it has.
// reaches[row] is all ones if the index lies in that row or a later one.
func chooseRow(e *emitter, reaches []*ir.Value, constant func(row, less int) *ir.Value) *ir.Value {
	chosen := constant(len(reaches)-1, len(reaches)-2)
	for row := len(reaches) - 1; row > 0; row-- {
		chosen = e.Binary(ir.OpXor, e.Binary(ir.OpAnd, reaches[row], chosen), constant(row-1, row-2))
	}
	return chosen
}

func (t *table) difference(member, row, less, width int) uint64 {
	if less < 0 {
		return t.plane(member, row, width)
	}
	return t.plane(member, row, width) ^ t.plane(member, less, width)
}

func (t *table) define(e *emitter, params []*ir.Value) {
	if e.hasVectors() && len(t.basis) > 1 {
		e.Return(t.withVectors(e, params[0]))
		return
	}
	width := e.target.Bits
	index, word := params[0], ir.Int(width)
	sign := func(v *ir.Value) *ir.Value { // opaque, or RISC-V would make a branch of the choice
		return e.Call(e.opaque, e.Cast(ir.OpTrunc, e.BinaryConst(ir.OpAShr, v, int64(v.Type.Bits-1)), ir.I32))
	}
	reaches := make([]*ir.Value, (len(t.entries)+width-1)/width)
	for row := 1; row < len(reaches); row++ {
		reaches[row] = e.Cast(ir.OpSExt, sign(e.Binary(ir.OpSub, ir.Const32(int64(row*width-1)), index)), word)
	}
	count, entry := e.Cast(ir.OpZExt, index, word), ir.Const32(0)
	for member, share := range t.basis {
		plane := chooseRow(e, reaches, func(row, less int) *ir.Value { return ir.ConstBits(word, t.difference(member, row, less, width)) })
		entry = e.Binary(ir.OpXor, entry, e.BinaryConst(ir.OpAnd, sign(e.Binary(ir.OpShl, plane, count)), int64(share)))
	}
	e.Return(entry)
}

// withVectors looks up two bits in each vector.
func (t *table) withVectors(e *emitter, index *ir.Value) *ir.Value {
	const width = 64
	pair := ir.Vector(2, ir.I64)
	everywhere := e.splat(fourWords, index)
	reaches := make([]*ir.Value, (len(t.entries)+width-1)/width)
	for row := 1; row < len(reaches); row += 4 {
		below := int64(row*width - 1)
		four := e.Cast(ir.OpSExt, e.Compare(ir.SGT, everywhere, wordVector(below, below+width, below+2*width, below+3*width)), fourWords)
		for lane := range int64(min(4, len(reaches)-row)) {
			reaches[row+int(lane)] = e.Cast(ir.OpBitcast, e.shuffle(four, four, lane, lane, lane, lane), pair)
		}
	}
	count := e.splat(pair, e.Cast(ir.OpZExt, index, ir.I64))
	shifted := func(member int) *ir.Value {
		if member >= len(t.basis) {
			return ir.Zero(fourWords)
		}
		planes := chooseRow(e, reaches, func(row, less int) *ir.Value {
			return ir.Aggregate(pair, ir.ConstBits(ir.I64, t.difference(member, row, less, width)), ir.ConstBits(ir.I64, t.difference(member+1, row, less, width)))
		})
		return e.Cast(ir.OpBitcast, e.Binary(ir.OpShl, planes, count), fourWords)
	}
	entry := ir.Zero(fourWords)
	for member := 0; member < len(t.basis); member += 4 {
		var shares [4]int64
		for i, share := range t.basis[member:min(member+4, len(t.basis))] {
			shares[i] = int64(share)
		}
		has := e.BinaryConst(ir.OpAShr, e.shuffle(shifted(member), shifted(member+2), 1, 3, 5, 7), 31)
		entry = e.Binary(ir.OpXor, entry, e.Binary(ir.OpAnd, has, wordVector(shares[0], shares[1], shares[2], shares[3])))
	}
	return e.across(ir.OpXor, entry)
}
