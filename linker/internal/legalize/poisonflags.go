package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// dropPoisonFlags takes nsw, exact, inbounds and their like off instructions, and attributes off calls. It makes undef and poison zero.
// Every value then has one meaning, so freeze has nothing to do.
func dropPoisonFlags(p *program) {
	p.rewrite(is(ir.OpFreeze), func(_ *ir.Builder, v *ir.Value) *ir.Value { return v.Args[0] })
	for f := range p.EachFunction() {
		f.Prune()
		for v := range f.Instructions() {
			if v.Op.IsDebug() {
				continue
			}
			if v.Op == ir.OpOr && v.Flags&ir.Disjoint != 0 && v.Type == ir.I32 && v.Args[1].Op == ir.OpConst {
				v.Op = ir.OpAdd // which a translator can move into an address
			}
			if v.Op != ir.OpGEP {
				v.Flags &= ir.Volatile | ir.SingleThread
			}
			if v.Op == ir.OpCall {
				v.Attrs, v.Int = nil, ir.CallC
			}
			if v.PointerIndex() >= 0 {
				v.SetAlign(max(v.Align(), 1))
			}
			for i, a := range v.Args {
				v.Args[i] = defined(a)
			}
		}
	}
}

func isUndefined(v *ir.Value) bool { return v.Op == ir.OpUndef || v.Op == ir.OpPoison }

func defined(v *ir.Value) *ir.Value {
	if isUndefined(v) {
		return ir.Zero(v.Type)
	}
	if v.Op != ir.OpAggregate || !slices.ContainsFunc(v.Args, isUndefined) {
		return v
	}
	lanes := slices.Clone(v.Args)
	for i, lane := range lanes {
		lanes[i] = defined(lane)
	}
	return ir.Aggregate(v.Type, lanes...)
}
