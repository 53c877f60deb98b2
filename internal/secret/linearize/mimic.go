package linearize

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// leaveToMimicry hands a choice between integers to package mimicry, a register at a time. It returns nil if
// a mask must do, or is as cheap: between two constants it takes two instructions.
func (m masker) leaveToMimicry(condition, yes, no *ir.Value) *ir.Value {
	if m.mimic == nil || !yes.IsLocal() && !no.IsLocal() {
		return nil
	}
	switch t := yes.Type; t {
	case ir.I8, ir.I16, ir.I32:
		return m.Call(m.mimic.Declare(abi.Choose+t.Suffix(), ir.Func(t, ir.I1, t, t)), condition, yes, no)
	case ir.I64:
		half := func(v *ir.Value, from int64) *ir.Value {
			if v.Op == ir.OpConst {
				return ir.Const32(v.Signed() >> from)
			}
			return m.Cast(ir.OpTrunc, m.BinaryConst(ir.OpLShr, v, from), ir.I32)
		}
		low := m.choose(condition, half(yes, 0), half(no, 0))
		high := m.choose(condition, half(yes, 32), half(no, 32))
		return m.Binary(ir.OpOr, m.Cast(ir.OpZExt, low, t), m.BinaryConst(ir.OpShl, m.Cast(ir.OpZExt, high, t), 32))
	}
	return nil
}
