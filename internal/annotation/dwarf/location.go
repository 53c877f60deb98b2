package dwarf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// pieceSize is that of each half of a value that lies in two registers.
const pieceSize = 4

// expressionOf encodes a location.
func expressionOf(l annotation.Location) []byte {
	switch {
	case len(l.Registers) == 0 && l.InMemory:
		return binary.AppendUvarint([]byte{ir.DWOpConstU}, l.Constant)
	case len(l.Registers) == 0:
		return append(binary.AppendUvarint([]byte{ir.DWOpConstU}, l.Constant), ir.DWOpStackValue)
	case l.InLocals:
		return localsExpression(l)
	case l.InMemory:
		return []byte{ir.DWOpBRegX, byte(l.Registers[0]), 0}
	case len(l.Registers) == 1:
		return []byte{ir.DWOpRegX, byte(l.Registers[0])}
	}
	return []byte{ir.DWOpRegX, byte(l.Registers[0]), ir.DWOpPiece, pieceSize, ir.DWOpRegX, byte(l.Registers[1]), ir.DWOpPiece, pieceSize}
}

// local starts the operation that pushes one of a WebAssembly function's locals: DW_OP_WASM_location, and its kind.
const local = "\xed\x00"

func localsExpression(l annotation.Location) (e []byte) {
	for _, index := range l.Registers {
		if e = binary.AppendUvarint(append(e, local...), uint64(index)); !l.InMemory {
			e = append(e, ir.DWOpStackValue)
		}
		if len(l.Registers) > 1 {
			e = append(e, ir.DWOpPiece, pieceSize)
		}
	}
	return e
}

func parseLocals(l *annotation.Location, e []byte) {
	for l.InLocals = true; bytes.HasPrefix(e, []byte(local)) && len(l.Registers) < 2; {
		index, size := binary.Uvarint(e[len(local):])
		e = e[len(local)+max(size, 0):]
		l.Registers, l.InMemory = append(l.Registers, int(index&math.MaxInt32)), len(e) == 0
		e = e[min(len(e), 3):] // to the second half
	}
}

// parseLocation is the inverse of expressionOf.
func parseLocation(address uint64, e []byte) (annotation.Location, error) {
	l := annotation.Location{Address: address}
	switch {
	case len(e) < 2:
	case e[0] == ir.DWOpConstU:
		var size int
		l.Constant, size = binary.Uvarint(e[1:])
		l.InMemory = 1+size == len(e)
	case e[0] == local[0]:
		parseLocals(&l, e)
	case len(e) == 8:
		l.Registers = []int{int(e[1]), int(e[5])}
	default:
		l.InMemory, l.Registers = e[0] == ir.DWOpBRegX, []int{int(e[1])}
	}
	if !bytes.Equal(expressionOf(l), e) {
		return l, errors.New("a location is not of a known form")
	}
	return l, nil
}
