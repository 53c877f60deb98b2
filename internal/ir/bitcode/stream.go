package bitcode

// The writer keeps every record on a byte boundary: abbreviation ids take 8 bits and operands are VBR8, which is
// LEB128. Any LLVM reads that, encoding is appending bytes, and gzip finds the repeats that bit-packing would hide.
//
// To win back the room, the abbreviations are chosen for each file. The caller marks the operands of a record that
// tend to repeat (type, alignment, opcode). With the record's code and length they make its shape. A first pass
// collects records and counts shapes; then the commonest shapes of each kind of block become abbreviations in which
// the marked operands are literals, so `load i32, align 4` is one byte and its address.

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	maxShapeOperands = 8 * maxOperandsPerBit

	// The first abbreviations of each block fit any record. There are four with an array: its length is a VBR6, and
	// the width of the code before it pads the two to whole bytes.
	idAnyArray   = firstAbbrevID
	idAnyBlob    = idAnyArray + 4
	idStrings    = idAnyBlob + 1
	firstShapeID = idStrings + 1
)

// The items of the first pass. A larger number is a record of shape number-itemShape.
const (
	itemEnter = iota
	itemEnd
	itemArray
	itemBlob
	itemStrings
	itemShape
)

type shape struct {
	block, code uint64
	operands    int
	mask        uint32 // the operands that are literals
	literals    []uint64
	uses        int
	id          byte // of its abbreviation, or 0
}

// A stream collects blocks and records, and encodes them at the end.
type stream struct {
	full    [][]byte // the items so far, in chunks, so that none is copied as the stream grows
	items   []byte   // the open chunk
	blocks  []uint64 // those that are open
	used    [blockLimit]bool
	shapes  []shape
	byKey   map[string]int
	scratch []byte
}

// cut closes the open chunk.
func (s *stream) cut() { s.full, s.items = append(s.full, s.items), s.items[len(s.items):] }

// makeRoom starts a new chunk if the open one is nearly full. An item never spans two.
func (s *stream) makeRoom() {
	const usualItem, firstChunk, doublings = 256, 4 << 10, 6
	if cap(s.items)-len(s.items) < usualItem {
		s.cut()
		s.items = make([]byte, 0, firstChunk<<min(len(s.full)-1, doublings))
	}
}

// aside returns the items that f makes, for place to add later.
func (s *stream) aside(f func()) [][]byte {
	f()
	s.cut()
	chunks := s.full
	s.full = nil
	return chunks
}

func (s *stream) place(chunks ...[][]byte) {
	s.cut()
	s.full = append(s.full, slices.Concat(chunks...)...)
}

func (s *stream) enter(block uint64) {
	s.items = append(s.items, itemEnter, byte(block))
	s.blocks = append(s.blocks, block)
	s.used[block] = true
}

func (s *stream) end() {
	s.items = append(s.items, itemEnd)
	s.blocks = s.blocks[:len(s.blocks)-1]
}

// record adds a record. The bits of mask mark the operands that tend to repeat.
func (s *stream) record(code uint64, mask uint32, ops ...uint64) {
	s.makeRoom()
	if len(ops) > maxShapeOperands {
		s.items = binary.AppendUvarint(append(s.items, itemArray, byte(code)), uint64(len(ops)))
		for _, op := range ops {
			s.items = binary.AppendUvarint(s.items, op)
		}
		return
	}
	mask &= 1<<len(ops) - 1
	block := s.blocks[len(s.blocks)-1]
	key := binary.LittleEndian.AppendUint32(append(s.scratch[:0], byte(block), byte(code), byte(len(ops))), mask)
	for m := mask; m != 0; m &= m - 1 {
		key = binary.AppendUvarint(key, ops[bits.TrailingZeros32(m)])
	}
	s.scratch = key
	index, ok := s.byKey[string(key)]
	if !ok {
		index = len(s.shapes)
		s.byKey[string(key)] = index
		sh := shape{block: block, code: code, operands: len(ops), mask: mask}
		for m := mask; m != 0; m &= m - 1 {
			sh.literals = append(sh.literals, ops[bits.TrailingZeros32(m)])
		}
		s.shapes = append(s.shapes, sh)
	}
	s.shapes[index].uses++
	s.items = binary.AppendUvarint(s.items, uint64(itemShape+index))
	for i, op := range ops {
		if mask>>i&1 == 0 {
			s.items = binary.AppendUvarint(s.items, op)
		}
	}
}

// text adds a record of characters.
func (s *stream) text(code uint64, text string) {
	s.items = binary.AppendUvarint(append(s.items, itemArray, byte(code)), uint64(len(text)))
	for i := range len(text) {
		s.items = binary.AppendUvarint(s.items, uint64(text[i]))
	}
}

// blob adds a record of raw bytes. Where LLVM expects an array of bytes, it takes a blob too.
func (s *stream) blob(code uint64, data []byte) {
	s.makeRoom()
	s.items = binary.AppendUvarint(append(s.items, itemBlob, byte(code)), uint64(len(data)))
	s.items = append(s.items, data...)
}

// strings adds the record that holds all the strings of a metadata block.
func (s *stream) strings(list []string) {
	var blob bitWriter
	for _, text := range list {
		blob.vbr(uint64(len(text)), 6)
	}
	blob.align()
	offset := len(blob.out)
	for _, text := range list {
		blob.out = append(blob.out, text...)
	}
	s.items = append(s.items, itemStrings)
	for _, n := range []int{len(list), offset, len(blob.out)} {
		s.items = binary.AppendUvarint(s.items, uint64(n))
	}
	s.items = append(s.items, blob.out...)
}

// saving estimates the bytes that an abbreviation for the shape saves.
func (sh *shape) saving() int {
	return sh.uses*(2+len(sh.literals)) - 2*(2+sh.operands)
}

// chooseAbbrevs gives ids to the shapes that gain most, and returns them in order for each kind of block.
func (s *stream) chooseAbbrevs() (chosen [blockLimit][]*shape) {
	var ranked []*shape
	for i := range s.shapes {
		if sh := &s.shapes[i]; sh.saving() > 0 {
			ranked = append(ranked, sh)
		}
	}
	slices.SortStableFunc(ranked, func(a, b *shape) int { return cmp.Compare(b.saving(), a.saving()) })
	for _, sh := range ranked {
		if id := firstShapeID + len(chosen[sh.block]); id < 256 {
			sh.id = byte(id)
			chosen[sh.block] = append(chosen[sh.block], sh)
		}
	}
	return chosen
}

// encode returns the file.
func (s *stream) encode() []byte {
	chosen := s.chooseAbbrevs()
	s.cut()
	size := 0
	for _, chunk := range s.full {
		size += len(chunk)
	}
	w := bitWriter{out: append(make([]byte, 0, size+size/4+4096), magic...)}
	var in itemReader
	for chunks := s.full; len(in) > 0 || len(chunks) > 0; {
		if len(in) == 0 {
			in, chunks = chunks[0], chunks[1:]
			continue
		}
		switch item := in.number(); item {
		case itemEnter:
			s.encodeBlockStart(&w, in.number(), &chosen)
		case itemEnd:
			w.endBlock()
		case itemArray:
			code, n := in.number(), in.number()
			w.arrayHeader(code, n)
			w.out = append(w.out, in.numbers(int(n))...)
		case itemBlob:
			w.out = append(w.out, idAnyBlob, byte(in.number()))
			w.blob(in.take(in.number()))
		case itemStrings:
			w.out = append(append(w.out, idStrings), in.numbers(2)...)
			w.blob(in.take(in.number()))
		default:
			w.shaped(&s.shapes[item-itemShape], &in)
		}
	}
	return w.out
}

func (s *stream) encodeBlockStart(w *bitWriter, block uint64, chosen *[blockLimit][]*shape) {
	topLevel := len(w.open) == 0
	w.enterBlock(block)
	if !topLevel {
		return
	}
	// The block info block is inside the module, so it cannot serve the outermost blocks.
	w.defineAbbrevs(chosen[block])
	if block != blockModule {
		w.padToByte()
		return
	}
	w.enterBlock(blockInfo)
	for inner, used := range s.used {
		if inner := uint64(inner); used && inner != blockModule && inner != blockIdentification && inner != blockStrtab {
			w.fixed(idUnabbreviated, 8)
			for _, n := range []uint64{blockInfoSetBlock, 1, inner} {
				w.vbr(n, 6)
			}
			w.defineAbbrevs(chosen[inner])
		}
	}
	w.endBlock()
}

type itemReader []byte

func (r *itemReader) number() uint64 {
	value, n := binary.Uvarint(*r)
	*r = (*r)[n:]
	return value
}

func (r *itemReader) take(n uint64) []byte {
	data := (*r)[:n]
	*r = (*r)[n:]
	return data
}

// numbers returns the encoding of the next n numbers.
func (r *itemReader) numbers(n int) []byte {
	size := uint64(0)
	for ; n > 0; size++ {
		if (*r)[size] < 0x80 {
			n--
		}
	}
	return r.take(size)
}
