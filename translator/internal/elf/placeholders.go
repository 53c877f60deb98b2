package elf

import (
	"bytes"
	"encoding/binary"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/sfi"
)

// This file writes the DWARF expressions that LLVM cannot, over the placeholders of package sfi.

const (
	opConst1U = 0x08
	opDup     = 0x12
	opOver    = 0x14
	opNot     = 0x20
	opShl     = 0x24
	opShra    = 0x26
	opBra     = 0x28
	opNe      = 0x2e
	opLit0    = 0x30
	opNop     = 0x96
)

type expression []byte

func (x expression) op(ops ...byte) expression { return append(x, ops...) }

func (x expression) with(op byte, n uint64) expression { return binary.AppendUvarint(append(x, op), n) }

func (x expression) branch(distance int) expression {
	return binary.LittleEndian.AppendUint16(append(x, opBra), uint16(distance))
}

func (x expression) padded(size int) expression {
	return append(x, bytes.Repeat([]byte{opNop}, size-len(x))...)
}

// findVirtualBases makes the search for a virtual base read a pointer and an offset of 4 bytes. LLVM's reads native words.
func (d *debugInfo) findVirtualBases() {
	const placeholderSize, farthest = 16, 1<<14 - 1
	for _, u := range d.units {
		for _, block := range u.virtualBases {
			if len(block) != 1+placeholderSize {
				continue
			}
			place, _ := binary.Uvarint(block[4:]) // after the length, dup, deref and constu
			x := expression{opLit0, ir.DWOpDeref} // an error is better than a wrong base
			if place &^= sfi.VirtualBasePlaceholder; place <= farthest {
				x = expression{opDup, ir.DWOpDerefSize, 4}.with(ir.DWOpConstU, place).op(ir.DWOpMinus, ir.DWOpDerefSize, 4)
				if u.addressSize == 8 {
					x = x.op(opConst1U, 32, opShl, opConst1U, 32, opShra)
				}
				x = x.op(ir.DWOpPlus)
			}
			copy(block[1:], x.padded(placeholderSize))
		}
	}
}

// findThreadPointer searches upward from the stack pointer for the record that ends the native stack. DWARF has no number for the
// register that points at the thread block, or gdb does not know it.
func (d *debugInfo) findThreadPointer(target *isa.Target) {
	const branchSize = 3
	word := uint64(target.Bits / 8)
	// The place to look at stays on DWARF's stack.
	x := expression{}.with(ir.DWOpBRegX, uint64(target.Registers.SP)).op(0).with(ir.DWOpConstU, nexe.StackTopAlign-1).op(ir.DWOpOr).
		with(ir.DWOpConstU, nexe.StackTopAlign+nexe.StackTopSize-1).op(ir.DWOpMinus)
	loop := expression{}.with(ir.DWOpPlusUConst, nexe.StackTopAlign).op(opDup, opNot, opOver).with(ir.DWOpPlusUConst, 2*word).op(ir.DWOpDeref, opNe)
	x = x.op(loop...).branch(-len(loop)-branchSize).with(ir.DWOpPlusUConst, word).op(ir.DWOpDeref).
		with(ir.DWOpPlusUConst, uint64(nexe.ThreadPointer)).op(ir.DWOpDerefSize, 4)
	placeholder := bytes.Repeat([]byte{ir.DWOpPushObjectAddress}, sfi.ThreadPointerPlaceholder)
	copy(d.data, bytes.ReplaceAll(d.data, placeholder, x.padded(len(placeholder))))
}
