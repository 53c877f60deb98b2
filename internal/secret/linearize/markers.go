package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// The translator checks the machine code of each function alone. Markers tell it what the analysis knows: which of the
// values that come into the function are secret, and which results are public though an operand is not.

// acceptLeaks leaves unchecked the functions with leaks that the link has let pass.
func (h *hardener) acceptLeaks(leaks []taint.Leak, isAccepted func(*taint.Hazard) bool) {
	for _, l := range leaks {
		if isAccepted(l.Hazard) && h.plans[l.Function()] != nil {
			h.plans[l.Function()].hasLeaks = true
		}
	}
}

// canMark leaves out floats, which a function without leaks only moves.
func canMark(t *ir.Type) bool { return t.Scalar().Kind == ir.IntKind || t == ir.Ptr }

// mark gives some values of f a marker, and has their users take that.
func (h *hardener) mark(f *ir.Global, prefix string, isMarked func(*ir.Value) bool) {
	markers := map[*ir.Value]*ir.Value{}
	for _, b := range f.Blocks {
		old, code := b.Values, &ir.Builder{Block: b}
		var waiting []*ir.Value
		if b.Values = nil; b == f.Blocks[0] {
			waiting = slices.Clone(f.Params)
		}
		for _, v := range old {
			if v.Op != ir.OpPhi {
				for _, w := range waiting {
					if code.Loc = w.Loc; canMark(w.Type) && isMarked(w) {
						markers[w] = h.marker(code, prefix, w)
					}
				}
				waiting = waiting[:0]
			}
			waiting = append(waiting, code.Keep(v))
		}
	}
	for v := range f.Instructions() {
		for i, a := range v.Args {
			if marker := markers[a]; marker != nil && marker != v && !v.Op.IsDebug() && (markers[v] == nil || !v.Op.IsCast()) {
				v.Args[i] = marker
			}
		}
	}
}

// markPublic must see the code that the analysis saw, whose values have IDs below count. The analysis may call a value
// public that a secret seems to lead to: if it is declassified, say, or in code that cannot run.
func (h *hardener) markPublic(f *ir.Global, count int32) {
	p := h.plans[f]
	if p == nil || len(p.IsSecret) == 0 || p.isHelper || p.hasLeaks {
		return
	}
	var c *taint.Control
	if p.BranchesOnSecrets() {
		c = taint.ControlOf(f, p.Findings)
	}
	isSecret := func(v *ir.Value, at *ir.Block) bool { return p.IsSecret[v] != nil || c != nil && c.Escapes(v, at) }
	for _, b := range f.Blocks {
		old, code := b.Values, &ir.Builder{Block: b}
		b.Values = nil
		for _, v := range old {
			for i, a := range v.Args {
				if code.Loc = v.Loc; v.ID < count && isSecret(a, b) && canMark(a.Type) && takesAsPublic(p, v, i) {
					v.Args[i] = h.marker(code, abi.PublicMarker, a)
				}
			}
			if v.CalleeName() == abi.PublicBytes { // or llc may read a secret that it has just stored
				*v = ir.Value{Op: ir.OpFence, Type: ir.Void, Order: ir.SeqCst, Flags: ir.SingleThread, ID: v.ID, Loc: v.Loc}
			}
			code.Keep(v)
		}
	}
	h.mark(f, abi.PublicMarker, func(v *ir.Value) bool {
		if kind, isMark := marks.Of(v); isMark && kind.Kind() == abi.MarkPublic && v.Type == ir.Ptr { // the same
			return true
		}
		return v.Op == ir.OpPhi && p.IsSecret[v] == nil &&
			(c != nil && c.Selects(v) || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return isSecret(a, v.Block) }))
	})
}

// takesAsPublic reports whether the analysis has let v rely on its operand i.
func takesAsPublic(p *plan, v *ir.Value, i int) bool {
	if _, isMark := marks.Of(v); isMark || v.Callee() != nil && v.Callee().IsIntrinsic() || v.Op.IsPure() && v.Op != ir.OpPhi || cfg.IsBranch(v) {
		return p.IsSecret[v] == nil
	}
	return i == v.PointerIndex() || v.Op == ir.OpAlloca || v.Op == ir.OpCall && i == 0
}

func (h *hardener) marker(b *ir.Builder, prefix string, v *ir.Value) *ir.Value {
	return b.Call(h.symbols.Declare(prefix+v.Type.Suffix(), ir.Func(v.Type, v.Type)), v)
}

func (h *hardener) markSecret(f *ir.Global, p *plan) {
	comesIn := func(v *ir.Value) bool {
		if _, isMark := marks.Of(v); isMark {
			return p.IsSecret[v] != nil && p.IsSecret[v.Args[1]] == nil
		}
		isCall := v.Op == ir.OpCall && (v.Callee() == nil || !v.Callee().IsDeclaration())
		return (isCall || v.Op == ir.OpParam || v.Op == ir.OpLoad || v.Op == ir.OpAtomicRMW) && (p.IsSecret[v] != nil || p.made[v])
	}
	// A narrow value is marked once it is extended, or llc would extend it again. A comparison extends it too.
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpICmp && v.Args[0].Type.Kind == ir.IntKind && v.Args[0].Type.Bits < 32 && slices.ContainsFunc(v.Args, comesIn) {
			for i, a := range v.Args {
				switch isSigned := v.Pred >= ir.SGT; {
				case a.Op == ir.OpConst && isSigned:
					v.Args[i] = ir.Const32(a.Signed())
				case a.Op == ir.OpConst:
					v.Args[i] = ir.ConstBits(ir.I32, a.Int)
				default:
					v.Args[i] = b.Cast(map[bool]ir.Op{false: ir.OpZExt, true: ir.OpSExt}[isSigned], a, ir.I32)
				}
			}
		}
		return v
	})
	marked := map[*ir.Value]bool{}
	for v := range f.Instructions() {
		for i, a := range v.Args {
			isPassedOn := v.Op == ir.OpRet || v.Op == ir.OpStore && i == 0 // a marker would only keep a call from being the last thing
			if !a.IsLocal() || v.Op.IsDebug() || isPassedOn || !comesIn(a) {
				continue
			} else if v.Op == ir.OpZExt || v.Op == ir.OpSExt {
				marked[v] = true
			} else {
				marked[a] = true
			}
		}
	}
	h.mark(f, abi.SecretMarker, func(v *ir.Value) bool { return marked[v] })
}
