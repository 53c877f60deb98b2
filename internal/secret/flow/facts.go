package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
)

// fact is what a public branch has told about a value, in a list that the states after the branch share.
// A secret branch tells nothing: linearized code runs both of its sides whatever the value is.
type fact struct {
	about *ir.Value
	value
	older *fact
	depth int
}

func commonFacts(a, b *fact) *fact {
	for a != b && a != nil && b != nil {
		if a.depth > b.depth {
			a = a.older
		} else {
			b = b.older
		}
	}
	if a != b {
		return nil
	}
	return a
}

func (f *frame) local(v *ir.Value) value {
	if f.instructions[v.ID].isRefined {
		for known := f.state.facts; known != nil; known = known.older {
			if known.about == v {
				return known.value
			}
		}
	}
	return f.values[v.ID]
}

// assumeEdge narrows the state to the runs that take one way out of a branch, and reports whether there are any.
func (f *frame) assumeEdge(branch *ir.Value, way int) bool {
	on := branch.Args[0]
	if branch.Op == ir.OpBr {
		return f.assume(on, way == 0)
	}
	known, width := f.operand(branch, 0), widthOf(on.Type)
	if len(known.pointees) > 0 || width > interval.Widest {
		return true
	}
	for i := 1; i < len(branch.Args) && !known.number.IsEmpty(); i++ {
		if label := interval.One(branch.Args[i].Signed()); way == 0 {
			known.number, _ = interval.Assume(ir.NE, known.number, label, width)
		} else if i == way {
			known.number, _ = interval.Assume(ir.EQ, known.number, label, width)
		}
	}
	return f.narrow(on, known)
}

func (f *frame) assume(condition *ir.Value, holds bool) bool {
	if !condition.IsLocal() {
		return condition.IsZero() != holds
	}
	known := f.local(condition)
	if known.Taint != 0 {
		return true
	} else if known.number.IsOne() {
		return (known.number.Low != 0) == holds
	}
	if known.number = interval.One(0); holds {
		known.number = interval.Const(1, 1)
	}
	f.record(condition, known)
	args := condition.Args
	both := func(a, b *ir.Value) bool { return f.assume(a, holds) && f.assume(b, holds) }
	switch op := condition.Op; {
	case op == ir.OpICmp:
		return f.assumeComparison(condition, holds)
	case op == ir.OpXor && args[1].Op == ir.OpConst && args[1].Int == 1:
		return f.assume(args[0], !holds)
	case op == ir.OpAnd && holds, op == ir.OpOr && !holds, op == ir.OpSelect && holds && args[2].IsZero():
		return both(args[0], args[1])
	case op == ir.OpSelect && !holds && args[1].Op == ir.OpConst && args[1].Int == 1:
		return both(args[0], args[2])
	}
	return true
}

func (f *frame) assumeComparison(test *ir.Value, holds bool) bool {
	x, y, pred := f.operand(test, 0), f.operand(test, 1), test.Pred
	if !holds {
		pred = interval.Opposite(pred)
	}
	if pred == ir.NE && f.countsUpTo(test) {
		pred = ir.ULT
	}
	x, y = f.compared(pred, x, y, widthOf(test.Args[0].Type))
	return f.narrow(test.Args[0], x) && f.narrow(test.Args[1], y)
}

// compared keeps of two values what a comparison leaves possible.
func (f *frame) compared(pred ir.Pred, x, y value, width int) (value, value) {
	switch {
	case len(x.pointees) == 0 && len(y.pointees) == 0:
		x.number, y.number = interval.Assume(pred, x.numbers(width), y.numbers(width), width)
	case y.isConstant() && y.number.Low == 0 && (pred == ir.EQ || pred == ir.NE):
		if !x.number.IsEmpty() {
			x.number, _ = interval.Assume(pred, x.number, y.number, width)
		}
		if pred == ir.EQ {
			x.pointees = nil
		}
	case inOneObject(x, y) && f.isSingle(x.pointees[0].object) && x.number.IsEmpty() && y.number.IsEmpty():
		if pred >= ir.UGT && pred <= ir.ULE {
			pred += ir.SGT - ir.UGT
		}
		a, b := interval.Assume(pred, x.pointees[0].offset, y.pointees[0].offset, interval.Widest)
		if a.IsEmpty() || b.IsEmpty() {
			return value{}, value{}
		}
		x, y = x.eachPointee(func(t *pointee) { t.offset = a }), y.eachPointee(func(t *pointee) { t.offset = b })
	}
	return x, y
}

func inOneObject(x, y value) bool {
	return len(x.pointees) == 1 && len(y.pointees) == 1 && x.pointees[0].object == y.pointees[0].object && !x.isUnnamed()
}

func (f *frame) isSingle(o *object) bool {
	in := f.contents(o)
	return in != nil && !in.isMany
}

// countsUpTo recognizes "++i != n" as the test of each round, where i starts below n and cannot step over it.
func (f *frame) countsUpTo(test *ir.Value) bool {
	next, limit := test.Args[0], test.Args[1]
	if next.Op != ir.OpAdd || f.flow.Irreducible || f.current.Args[0] != test || widthOf(next.Type) > 32 {
		return false
	}
	phi := next.Args[0]
	first, step := counterOf(phi)
	if step <= 0 || !slices.Contains(phi.Args, next) {
		return false
	}
	l, ends := f.loopOf[phi.Block.ID], f.current.Targets[0]
	if test.Pred == ir.NE {
		ends = f.current.Targets[1]
	}
	if l.header != phi.Block || l.holds(f.loopOf[ends.ID]) || limit.Block != nil && l.holds(f.loopOf[limit.Block.ID]) {
		return false
	}
	for i, from := range phi.Targets {
		if phi.Args[i] != first && !f.flow.Dom.Dominates(f.current.Block, from) {
			return false
		}
	}
	width := widthOf(next.Type)
	start, _ := f.operand(phi, slices.Index(phi.Args, first)).numbers(width).Unsigned(width)
	end, _ := f.operand(test, 1).numbers(width).Unsigned(width)
	return start.High < end.Low && (end.Low-start.Low)%step == 0 && end.Stride()%uint64(step) == 0 && start.Stride()%uint64(step) == 0
}

func (f *frame) record(v *ir.Value, known value) {
	made := &fact{about: v, value: known, older: f.state.facts}
	if made.older != nil {
		made.depth = made.older.depth + 1
	}
	f.state.facts, f.instructions[v.ID].isRefined = made, true
}

// narrow records what a value is, and what follows for those that it was computed from.
func (f *frame) narrow(v *ir.Value, known value) bool {
	if known.isEmpty() {
		return false
	} else if !v.IsLocal() {
		return true
	}
	old := f.local(v)
	if known.parts = nil; old.Taint != 0 || known.Taint != 0 || known.number == old.number && slices.EqualFunc(known.pointees, old.pointees, pointee.same) {
		return true
	}
	f.record(v, known)
	if f.narrowCopies(v, known); len(known.pointees) > 0 || v.Op != ir.OpAdd && v.Op != ir.OpZExt && v.Op != ir.OpSExt {
		return true
	}
	source, width := f.operand(v, 0), widthOf(v.Args[0].Type)
	if len(source.pointees) > 0 || v.Op == ir.OpAdd && v.Args[1].Op != ir.OpConst || widthOf(v.Type) > interval.Widest {
		return true
	}
	implied := known.number.Wrap(width)
	if v.Op == ir.OpAdd {
		implied = interval.Binary(ir.OpSub, known.number, interval.One(v.Args[1].Signed()), width)
	}
	if implied.Span() >= source.number.Span() {
		return true
	}
	source.number = implied
	return f.narrow(v.Args[0], source)
}

// narrowCopies does the same for the memory that a value was just loaded from, or stored in.
func (f *frame) narrowCopies(v *ir.Value, known value) {
	for _, w := range slices.Backward(f.current.Block.Values) {
		if (w == v && w.Op == ir.OpLoad || w.Op == ir.OpStore && w.Args[0] == v) && w.Flags&ir.Volatile == 0 && w.Order == ir.NotAtomic {
			pointer, size := f.operand(w, w.PointerIndex()), int32(v.Type.StoreSize())
			if c, _ := f.cellAt(pointer, size); c != nil && c.Taint == 0 && f.isExact(pointer) && !f.instructions[w.ID].isOfElement {
				f.write(pointer, interval.One(int64(size)), []cell{known.cell(size)}, true)
			}
		}
		if w.Op >= ir.OpStore && w.Op <= ir.OpCall && !f.instructions[w.ID].isMark {
			return
		}
	}
}
