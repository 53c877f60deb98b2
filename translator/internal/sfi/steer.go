package sfi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// This file rewrites the operations for which llc would make code that no local rule shows safe.

func (m *machine) steer(f *ir.Global) {
	for v := range f.Instructions() {
		if m.ruleFor(v, v.Block) != nil {
			f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
				if rule := m.ruleFor(v, b.Block); rule != nil {
					return rule(m, b, v)
				}
				return v
			})
			return
		}
	}
}

func (m *machine) ruleFor(v *ir.Value, in *ir.Block) func(*machine, *ir.Builder, *ir.Value) *ir.Value {
	const fewestInJumpTable = 4
	switch {
	case v.Op == ir.OpSwitch && len(v.Args) > fewestInJumpTable && (v.Args[0].Op == ir.OpParam || v.Args[0].Block != in):
		return (*machine).pinSwitch
	case v.Op == ir.OpExtractElement && v.Args[1].Op != ir.OpConst:
		return (*machine).chooseLane
	case v.Op == ir.OpInsertElement && v.Args[2].Op != ir.OpConst:
		return (*machine).replaceLane
	case v.Op.IsShift() && v.Type.Kind == ir.IntKind && v.Type.Bits > 2*m.target.Bits && v.Args[1].Op != ir.OpConst:
		return (*machine).shiftByStages
	case v.Op == ir.OpAtomicRMW && m.target.IsX86() && v.Args[1].Op != ir.OpConst && v.Type.Bits > 8 && v.Type.Bits <= m.target.Bits:
		return (*machine).hideOperand
	case v.Op != ir.OpFence && v.Order != ir.NotAtomic && m.target.IsARM() && v.AccessType() == ir.I64:
		return (*machine).usePlainPointer
	}
	return nil
}

// barrier is no instruction, but llc can neither see through it nor move it.
func barrier(b *ir.Builder, v *ir.Value) *ir.Value {
	return lower.Assembly(b, v.Type, &ir.Asm{Constraints: "=r,0", SideEffect: true}, v)
}

// pinSwitch keeps the read of a jump table beside its jump. llc would move it out of a loop in which the value does not change.
// A value from the switch's own block most likely does.
func (m *machine) pinSwitch(b *ir.Builder, v *ir.Value) *ir.Value {
	on := v.Args[0]
	switch width := on.Type.Bits; {
	case width < 32:
		extend, cases := ir.OpZExt, v.Args[1:]
		isNear := func(low, high int64) bool {
			return slices.ContainsFunc(cases, func(c *ir.Value) bool { return c.Signed() >= low && c.Signed() <= high })
		}
		if isNear(-1, -1) && isNear(0, 0) { // so that the cases stay dense
			extend = ir.OpSExt
		}
		for i, c := range cases {
			if cases[i] = ir.ConstBits(ir.I32, c.Int); extend == ir.OpSExt {
				cases[i] = ir.Const32(c.Signed())
			}
		}
		v.Args[0] = barrier(b, b.Cast(extend, on, ir.I32))
	case width == 32 || width == m.target.Bits:
		v.Args[0] = barrier(b, on)
	default:
		high := b.BinaryConst(ir.OpShl, b.BinaryConst(ir.OpLShr, on, 32), 32)
		v.Args[0] = b.Binary(ir.OpOr, high, b.Cast(ir.OpZExt, barrier(b, b.Cast(ir.OpTrunc, on, ir.I32)), on.Type))
	}
	return v
}

// chooseLane and replaceLane keep a vector from being stored in the native frame and indexed there.
func (m *machine) chooseLane(b *ir.Builder, v *ir.Value) *ir.Value {
	vector, index := v.Args[0], b.Resize(ir.OpZExt, v.Args[1], ir.I32)
	var shift *ir.Value
	if lane, width := int(v.Type.Width()), int(vector.Type.Width()); lane >= 8 && lane < 32 && width%32 == 0 { // choose a word, then shift
		place := b.BinaryConst(ir.OpMul, index, int64(lane))
		vector = b.Cast(ir.OpBitcast, vector, ir.Vector(uint64(width/32), ir.I32))
		index, shift = b.BinaryConst(ir.OpLShr, place, 5), b.BinaryConst(ir.OpAnd, place, 31)
	}
	chosen := b.ExtractElement(vector, 0)
	for lane := uint64(1); lane < vector.Type.Len; lane++ {
		chosen = b.Select(b.Compare(ir.EQ, index, ir.ConstBits(ir.I32, lane)), b.ExtractElement(vector, lane), chosen)
	}
	if shift != nil {
		return b.Cast(ir.OpTrunc, b.Binary(ir.OpLShr, chosen, shift), v.Type)
	}
	return chosen
}

func (m *machine) replaceLane(b *ir.Builder, v *ir.Value) *ir.Value {
	result, index := v.Args[0], b.Resize(ir.OpZExt, v.Args[2], ir.I32)
	for lane := range v.Type.Len {
		chosen := b.Select(b.Compare(ir.EQ, index, ir.ConstBits(ir.I32, lane)), v.Args[1], b.ExtractElement(v.Args[0], lane))
		result = b.InsertElement(result, chosen, lane)
	}
	return result
}

// shiftByStages leaves llc only a count below 32 to shift by. For more it would index a copy in the native frame.
func (m *machine) shiftByStages(b *ir.Builder, v *ir.Value) *ir.Value {
	x, count := v.Args[0], b.Cast(ir.OpTrunc, v.Args[1], ir.I32)
	for bit := int64(5); 1<<bit < v.Type.Bits; bit++ {
		taken := b.Cast(ir.OpSExt, b.BinaryConst(ir.OpAShr, b.BinaryConst(ir.OpShl, count, 31-bit), 31), v.Type)
		x = b.Binary(ir.OpXor, x, b.Binary(ir.OpAnd, taken, b.Binary(ir.OpXor, x, b.BinaryConst(v.Op, x, 1<<bit))))
	}
	return b.Binary(v.Op, x, b.Cast(ir.OpZExt, b.BinaryConst(ir.OpAnd, count, 31), v.Type))
}

// hideOperand keeps x86 from making "lock bts" of an operand 1 << n, where n would add to the address.
func (m *machine) hideOperand(b *ir.Builder, v *ir.Value) *ir.Value {
	v.Args[1] = barrier(b, v.Args[1])
	return v
}

// HideParams puts each parameter, and each floating-point constant of a select, behind a barrier. llc may otherwise make a choice
// between two that lie in native memory into a choice between their addresses. That is rare and this is not free, so it is only for a second try.
func HideParams(shard *ir.Module) {
	for _, f := range shard.Functions() {
		uses, entry := f.Uses(), f.Blocks[0]
		body, b := entry.Values, &ir.Builder{Block: entry}
		entry.Values = nil
		for _, param := range f.Params {
			hidden := hide(b, param)
			for _, user := range uses[param.ID] {
				for i, a := range user.Args {
					if a == param {
						user.Args[i] = hidden
					}
				}
			}
		}
		entry.Values = append(entry.Values, body...)
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			for i, a := range v.Args {
				// It may be in the disguise of a cast.
				if v.Op == ir.OpSelect && a.Type.Kind == ir.FloatKind && (a.IsConstant() || a.Op == ir.OpBitcast && a.Args[0].IsConstant()) {
					v.Args[i] = hide(b, a)
				}
			}
			return v
		})
	}
}

func hide(b *ir.Builder, v *ir.Value) *ir.Value {
	words := split(b, v)
	for i, word := range words {
		words[i] = barrier(b, word)
	}
	return join(b, words, v.Type)
}

// usePlainPointer is for ldrexd and strexd, which llc knows in no other address space.
func (m *machine) usePlainPointer(b *ir.Builder, v *ir.Value) *ir.Value {
	at := v.PointerIndex()
	v.Args[at] = b.Op(ir.OpIntToPtr, ir.Ptr, b.Op(ir.OpPtrToInt, m.word, v.Args[at]))
	return v
}

// disguiseDoubles writes each constant double as a cast of its bits. For RISC-V, llc would otherwise gather a function's doubles
// in one array, and pass addresses in it between blocks.
func disguiseDoubles(f *ir.Global) {
	isDouble := func(v *ir.Value) bool { return v.Op == ir.OpConst && v.Type == ir.F64 && v.Int != 0 }
	cast := func(b *ir.Builder, v *ir.Value) *ir.Value {
		return b.Op(ir.OpBitcast, ir.F64, ir.ConstBits(ir.I64, v.Int))
	}
	for _, block := range f.Blocks {
		values, b := block.Values, &ir.Builder{Block: block}
		block.Values = make([]*ir.Value, 0, len(values))
		for _, v := range values {
			b.Loc = v.Loc
			for i, a := range v.Args {
				if v.Op != ir.OpPhi && !v.Op.IsDebug() && isDouble(a) {
					v.Args[i] = cast(b, a)
				}
			}
			b.Keep(v)
		}
	}
	for _, block := range f.Blocks {
		for _, phi := range block.Phis() {
			made := map[*ir.Block]*ir.Value{} // several edges from one block must carry the very same value
			for i, from := range phi.Targets {
				if !isDouble(phi.Args[i]) {
					continue
				}
				if last := from.Terminator(); made[from] == nil {
					from.Values = from.Values[:len(from.Values)-1]
					b := &ir.Builder{Block: from, Loc: last.Loc}
					made[from] = cast(b, phi.Args[i])
					b.Keep(last)
				}
				phi.Args[i] = made[from]
			}
		}
	}
}
