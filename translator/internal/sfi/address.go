package sfi

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// inSandbox is the type of an address of the program's. In another address space than llc's own constants and frames,
// so that it never makes one load of a choice between the two.
var inSandbox = ir.Intern(ir.Type{Kind: ir.PtrKind, AddrSpace: 1})

func (m *machine) Widen(b *ir.Builder, pointer *ir.Value) *ir.Value {
	signed := m.target.Confinement == isa.SignExtend
	switch {
	case pointer.Op == ir.OpConst && signed:
		return ir.Const(m.word, pointer.Signed())
	case pointer.Op == ir.OpConst:
		return ir.ConstBits(m.word, pointer.Int)
	case signed:
		return b.Cast(ir.OpSExt, pointer, m.word)
	}
	return b.Cast(ir.OpZExt, pointer, m.word)
}

// Confine has nothing to do on a 64-bit ISA, where every widened pointer lies in the sandbox or its guards.
func (m *machine) Confine(b *ir.Builder, pointer *ir.Value) *ir.Value {
	switch {
	case m.target.Confinement != isa.Mask:
		return pointer
	case pointer.Op == ir.OpConst:
		return ir.ConstBits(m.word, pointer.Int&(abi.MemorySize-1))
	}
	return b.BinaryConst(ir.OpAnd, pointer, abi.MemorySize-1)
}

// Address leaves out the base of hosted code, which the repair adds.
func (m *machine) Address(b *ir.Builder, confined *ir.Value) *ir.Value {
	return b.Op(ir.OpIntToPtr, inSandbox, confined)
}

func (m *machine) Reach() lower.Reach {
	switch {
	case m.target.CutsAddresses:
		return lower.Reach{Lowest: -abi.MemorySize, Highest: abi.MemorySize, Wraps: true}
	case m.target.Confinement == isa.Mask: // below zero lies the top of a 32-bit process
		return lower.Reach{Highest: isa.Guard}
	}
	return lower.Reach{Lowest: -isa.Guard, Highest: isa.Guard}
}
