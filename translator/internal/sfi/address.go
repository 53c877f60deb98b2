package sfi

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// gsSegment is the address space in which LLVM's x86 accesses are relative to %gs.
var gsSegment = ir.Intern(ir.Type{Kind: ir.PtrKind, AddrSpace: 256})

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

func (m *machine) Address(b *ir.Builder, confined *ir.Value) *ir.Value {
	switch {
	case !m.hasBase():
		return b.Op(ir.OpIntToPtr, ir.Ptr, confined)
	case m.target.Module.Base == isa.SegmentGS:
		return b.Op(ir.OpIntToPtr, gsSegment, confined)
	}
	return b.GEP(ir.I8, b.Op(ir.OpIntToPtr, ir.Ptr, m.base(b.Block.Func)), confined)
}

func (m *machine) hasBase() bool { return m.target.IsModule && m.target.Module.Base != "" }

// base reads the base register once, at f's entry. A read for each access would keep llc from reordering accesses,
// and from sharing their additions.
func (m *machine) base(f *ir.Global) *ir.Value {
	if m.bases[f] == nil {
		entry := f.Blocks[0]
		rest := entry.Values
		entry.Values = nil
		m.bases[f] = m.readRegister(&ir.Builder{Block: entry}, m.target.Module.Base)
		entry.Values = append(entry.Values, rest...)
	}
	return m.bases[f]
}

func (m *machine) readRegister(b *ir.Builder, name string) *ir.Value {
	read := m.symbols.Declare("llvm.read_register."+m.word.Suffix(), ir.Func(m.word, ir.Metadata))
	return b.Call(read, &ir.Value{Op: ir.OpMetadata, Type: ir.Metadata, Extra: &ir.Extra{MD: []*ir.MD{ir.Tuple(ir.Text(name))}}})
}

func (m *machine) Reach() lower.Reach {
	reach := lower.Reach{Lowest: -isa.Guard, Highest: isa.Guard, MaxScale: m.target.MaxScale}
	if m.target.Confinement == isa.Mask { // below zero lies the top of a 32-bit process
		reach.Lowest = 0
	}
	return reach
}

func (m *machine) DebugBase() []uint64 {
	const plus = 0x22
	if !m.hasBase() {
		return nil
	}
	return []uint64{ir.DWOpBRegX, m.target.Module.BaseInDWARF, 0, plus}
}
