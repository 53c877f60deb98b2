package bitcode

import (
	"encoding/binary"
	"math/bits"
)

// A bitWriter encodes the bitstream container. On a byte boundary, appending to out is the same as writing 8 bits.
type bitWriter struct {
	out     []byte
	pending uint64 // the bits that do not fill a byte yet
	count   uint64
	open    []int // where each open block starts
}

func (w *bitWriter) fixed(value, width uint64) {
	w.pending |= value << w.count
	for w.count += width; w.count >= 8; w.count -= 8 {
		w.out = append(w.out, byte(w.pending))
		w.pending >>= 8
	}
}

func (w *bitWriter) vbr(value, width uint64) {
	more := uint64(1) << (width - 1)
	for ; value >= more; value >>= width - 1 {
		w.fixed(value&(more-1)|more, width)
	}
	w.fixed(value, width)
}

func (w *bitWriter) align() {
	w.fixed(0, -(8*uint64(len(w.out))+w.count)&31)
}

func (w *bitWriter) enterBlock(block uint64) {
	if len(w.open) == 0 {
		w.fixed(idEnterBlock, topLevelIDWidth)
	} else {
		w.fixed(idEnterBlock, 8)
	}
	w.vbr(block, 8)
	w.vbr(8, 4)
	w.align()
	w.fixed(0, 32)
	w.open = append(w.open, len(w.out))
}

func (w *bitWriter) endBlock() {
	w.fixed(idEndBlock, 8)
	w.align()
	start := w.open[len(w.open)-1]
	w.open = w.open[:len(w.open)-1]
	binary.LittleEndian.PutUint32(w.out[start-4:], uint32((len(w.out)-start)/4))
}

func (w *bitWriter) defineAbbrev(a ...abbrevOperand) {
	w.fixed(idDefineAbbrev, 8)
	w.vbr(uint64(len(a)), 5)
	for _, op := range a {
		if op.encoding == encLiteral {
			w.fixed(1, 1)
			w.vbr(op.value, 8)
			continue
		}
		w.fixed(uint64(op.encoding)<<1, 4)
		if op.encoding == encFixed || op.encoding == encVBR {
			w.vbr(op.value, 5)
		}
	}
}

// padToByte reaches a byte boundary with unused abbreviations, of 17 bits each.
func (w *bitWriter) padToByte() {
	for w.count != 0 {
		w.defineAbbrev(abbrevOperand{encoding: encChar6})
	}
}

// paddedCodeWidth is the width of a code that, with an array's length of so many VBR6 chunks, fills whole bytes.
func paddedCodeWidth(chunks uint64) uint64 { return 8 + 2*(chunks%4) }

func (w *bitWriter) defineAbbrevs(shapes []*shape) {
	number, blob := abbrevOperand{encVBR, 8}, abbrevOperand{encoding: encBlob}
	for chunks := range uint64(4) {
		w.defineAbbrev(abbrevOperand{encFixed, paddedCodeWidth(chunks)}, abbrevOperand{encoding: encArray}, number)
	}
	w.defineAbbrev(number, blob)
	w.defineAbbrev(abbrevOperand{encLiteral, mdStrings}, number, number, blob)
	for _, sh := range shapes {
		a := abbrev{{encLiteral, sh.code}}
		literals := sh.literals
		for i := range sh.operands {
			if sh.mask>>i&1 == 0 {
				a = append(a, number)
			} else {
				a, literals = append(a, abbrevOperand{encLiteral, literals[0]}), literals[1:]
			}
		}
		w.defineAbbrev(a...)
	}
}

// arrayHeader starts a record of n operands.
func (w *bitWriter) arrayHeader(code, n uint64) {
	chunks := uint64(max(1, (bits.Len64(n)+4)/5))
	w.fixed(idAnyArray+chunks%4, 8)
	w.fixed(code, paddedCodeWidth(chunks))
	w.vbr(n, 6)
}

func (w *bitWriter) blob(data []byte) {
	w.vbr(uint64(len(data)), 6)
	w.align()
	w.out = append(w.out, data...)
	w.align()
}

// shaped writes a record of the given shape, whose other operands come from in.
func (w *bitWriter) shaped(sh *shape, in *itemReader) {
	if sh.id != 0 {
		w.out = append(append(w.out, sh.id), in.numbers(sh.operands-len(sh.literals))...)
		return
	}
	w.arrayHeader(sh.code, uint64(sh.operands))
	literals := sh.literals
	for i := range sh.operands {
		if sh.mask>>i&1 == 0 {
			w.out = append(w.out, in.numbers(1)...)
		} else {
			w.out, literals = binary.AppendUvarint(w.out, literals[0]), literals[1:]
		}
	}
}
