package bitcode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The abbreviation ids that every block shares.
const (
	idEndBlock = iota
	idEnterBlock
	idDefineAbbrev
	idUnabbreviated
	firstAbbrevID
)

// The encodings of an abbreviation's operands. All but encLiteral are numbered as in the file.
const (
	encLiteral = iota
	encFixed
	encVBR
	encArray
	encChar6
	encBlob
)

const (
	char6 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"

	// Literal operands take no room in a record, so these two keep a few bits from standing for a lot of work.
	maxAbbrevOperands = 64
	maxOperandsPerBit = 4
)

var errTruncated = errors.New("the bitcode file is truncated: build it again")

// A failure unwinds the reader or writer to its entry point, where catch makes it the result.
type failure struct{ err error }

func failf(format string, args ...any) {
	panic(failure{fmt.Errorf(format, args...)})
}

func malformed(format string, args ...any) {
	failf("malformed bitcode: "+format, args...)
}

func catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case failure:
		*err = p.err
	default:
		panic(p)
	}
}

type abbrevOperand struct {
	encoding uint8
	value    uint64 // the literal, or the width
}

type abbrev []abbrevOperand

// A scope is what a cursor knows about the block it is in.
type scope struct {
	block     uint64
	idWidth   uint64
	end       uint64   // in bits
	inherited []abbrev // from the block info block
	own       []abbrev
}

// A cursor decodes LLVM's bitstream container: nested blocks of records, which are lists of integers.
type cursor struct {
	data []byte
	pos  uint64 // in bits
	scope
	blockInfo map[uint64][]abbrev

	// The last record. The next one overwrites ops.
	code uint64
	ops  []uint64
	blob []byte
	at   int // the operand that take returns
}

type entry uint8

const (
	atEnd    entry = iota
	atRecord       // see code, ops and blob
	atBlock        // code is the block's id; call enter or skip
)

// fixed reads up to 32 bits.
func (c *cursor) fixed(width uint64) uint64 {
	pos := c.pos
	c.pos += width
	if c.pos > c.end {
		c.overrun()
	}
	var word uint64
	if rest := c.data[pos>>3:]; len(rest) >= 8 {
		word = binary.LittleEndian.Uint64(rest)
	} else {
		var tail [8]byte
		copy(tail[:], rest)
		word = binary.LittleEndian.Uint64(tail[:])
	}
	return word >> (pos & 7) & (1<<(width&63) - 1)
}

func (c *cursor) overrun() {
	if c.block == blockTopLevel {
		panic(failure{errTruncated})
	}
	malformed("a record claims more than the %s block holds", blockName(c.block))
}

func (c *cursor) vbr(width uint64) uint64 {
	more := uint64(1) << ((width - 1) & 63)
	var value uint64
	for shift := uint64(0); shift < 64; shift += width - 1 {
		chunk := c.fixed(width)
		value |= (chunk &^ more) << shift
		if chunk&more == 0 {
			return value
		}
	}
	malformed("a number is wider than 64 bits")
	return 0
}

func (c *cursor) align() {
	c.fixed(-c.pos & 31)
}

// length reads a count of items of at least the given width, and refuses one that the block has no room for.
func (c *cursor) length(width uint64) uint64 {
	n := c.vbr(6)
	if n > (c.end-c.pos)/width {
		c.overrun()
	}
	return n
}

// next advances to the next record, nested block, or the end of this block.
func (c *cursor) next() entry {
	for {
		switch id := c.fixed(c.idWidth); id {
		case idEndBlock:
			c.align()
			if c.pos != c.end {
				malformed("the %s block ends early", blockName(c.block))
			}
			return atEnd
		case idEnterBlock:
			c.code = c.vbr(8)
			return atBlock
		case idDefineAbbrev:
			c.own = append(c.own, c.readAbbrev())
		default:
			c.readRecord(id)
			return atRecord
		}
	}
}

// nextRecord is next for a block that may hold only records.
func (c *cursor) nextRecord() bool {
	e := c.next()
	if e == atBlock {
		c.unknownBlock()
	}
	return e == atRecord
}

// enter steps into the block that next has found. The caller restores the result to c.scope at the block's end.
func (c *cursor) enter() (outer scope) {
	outer = c.scope
	width := c.vbr(4)
	c.align()
	size := 32 * c.fixed(32)
	if size > c.end-c.pos {
		c.overrun()
	}
	if width < 2 || width > 32 {
		malformed("the %s block has abbreviation ids of %d bits", blockName(c.code), width)
	}
	c.scope = scope{block: c.code, idWidth: width, end: c.pos + size, inherited: c.blockInfo[c.code]}
	return outer
}

func (c *cursor) skip() {
	outer := c.enter()
	c.pos, c.scope = c.end, outer
}

// eachRecord enters the block that next has found, and calls f at each of its records.
func (c *cursor) eachRecord(f func()) {
	outer := c.enter()
	for c.nextRecord() {
		f()
	}
	c.scope = outer
}

func (c *cursor) readAbbrev() abbrev {
	n := c.vbr(5)
	if n == 0 || n > maxAbbrevOperands {
		malformed("an abbreviation has %d operands", n)
	}
	a := make(abbrev, n)
	for i := range a {
		if c.fixed(1) == 1 {
			a[i] = abbrevOperand{encLiteral, c.vbr(8)}
			continue
		}
		op := abbrevOperand{encoding: uint8(c.fixed(3))}
		valid := false
		switch op.encoding {
		case encFixed, encVBR:
			op.value = c.vbr(5)
			valid = op.value <= 32 && op != abbrevOperand{encVBR, 1}
			if op.value == 0 {
				op.encoding = encLiteral
			}
		case encChar6:
			op.value, valid = 6, true
		case encArray:
			valid = i > 0 && i == len(a)-2
		case encBlob:
			valid = i > 0 && i == len(a)-1
		}
		if !valid {
			malformed("an abbreviation has a bad operand (encoding %d, width %d)", op.encoding, op.value)
		}
		a[i] = op
	}
	if last := a[n-1].encoding; n > 2 && a[n-2].encoding == encArray && (last == encLiteral || last == encBlob) {
		malformed("an abbreviation has an array whose elements have no width")
	}
	return a
}

func (c *cursor) scalar(op abbrevOperand) uint64 {
	switch op.encoding {
	case encFixed:
		return c.fixed(op.value)
	case encVBR:
		return c.vbr(op.value)
	case encChar6:
		return uint64(char6[c.fixed(6)])
	}
	return op.value
}

func (c *cursor) readRecord(id uint64) {
	ops := c.ops[:0]
	c.blob, c.at = nil, 0
	if id == idUnabbreviated {
		c.code = c.vbr(6)
		c.ops = c.readArray(ops, abbrevOperand{encVBR, 6})
		return
	}

	var a abbrev
	switch i, n := id-firstAbbrevID, uint64(len(c.inherited)); {
	case i < n:
		a = c.inherited[i]
	case i-n < uint64(len(c.own)):
		a = c.own[i-n]
	default:
		malformed("abbreviation %d is not defined in the %s block", id, blockName(c.block))
	}
	start := c.pos - c.idWidth
	c.code = c.scalar(a[0])
	for i := 1; i < len(a); i++ {
		switch op := a[i]; op.encoding {
		case encLiteral:
			ops = append(ops, op.value)
		case encArray:
			i++
			ops = c.readArray(ops, a[i])
		case encBlob:
			c.readBlob()
		default:
			ops = append(ops, c.scalar(op))
		}
	}
	if uint64(len(ops)) > maxOperandsPerBit*(c.pos-start) {
		malformed("a record of %d bits stands for %d operands", c.pos-start, len(ops))
	}
	c.ops = ops
}

// readArray puts the characters of a string constant in c.blob, since there can be many millions of them.
func (c *cursor) readArray(ops []uint64, element abbrevOperand) []uint64 {
	n := c.length(element.value)
	if c.block == blockConstants && (c.code == constString || c.code == constCString) {
		c.blob = make([]byte, n)
		for i := range c.blob {
			c.blob[i] = byte(c.scalar(element))
		}
		return ops
	}
	ops = slices.Grow(ops, int(n))
	for range n {
		ops = append(ops, c.scalar(element))
	}
	return ops
}

func (c *cursor) readBlob() {
	n := c.length(8)
	c.align()
	start := c.pos / 8
	c.pos += 8 * n
	c.align()
	c.blob = c.data[start : start+n : start+n]
}

// readBlockInfo reads the block that defines abbreviations on behalf of other blocks.
func (c *cursor) readBlockInfo() {
	if c.blockInfo != nil {
		malformed("there are two block info blocks")
	}
	outer := c.enter()
	info := map[uint64][]abbrev{}
	target := uint64(blockTopLevel)
	for {
		e := c.next()
		if len(c.own) > 0 {
			info[target], c.own = append(info[target], c.own...), nil
		}
		switch {
		case e == atEnd:
			c.blockInfo, c.scope = info, outer
			return
		case e == atBlock:
			c.unknownBlock()
		case c.code == blockInfoSetBlock:
			target = c.op(0)
		case c.code != blockInfoBlockName && c.code != blockInfoRecordName:
			c.unknownRecord()
		}
	}
}
