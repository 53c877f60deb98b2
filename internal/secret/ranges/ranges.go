// Package ranges bounds the values of a pexe's integers, and the rounds of its loops. The repairs need both: an access
// at a secret index scans as far as the index can go, and a loop with a secret end runs as long as it could.
//
// A value is bounded on demand, from its operands, from the branches that dominate its use, and across direct calls.
// A value in a cycle is bounded only if it counts the rounds of a loop.
package ranges

import (
	"math/bits"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// The limits keep the work for one value constant.
const (
	deepest        = 48
	mostDominators = 24
	mostCalls      = 64
	largestTable   = 4096
)

// Finder answers for one module, whose control flow must not change meanwhile.
type Finder struct {
	believes func(condition *ir.Value, at *ir.Block) bool
	calls    map[*ir.Global][]*ir.Value
	isOpen   map[*ir.Global]bool // it may be called from elsewhere too
	isMarked map[*ir.Global]bool
	owner    map[*ir.Value]*ir.Global
	flows    map[*ir.Global]*cfg.Info
	facts    map[*ir.Block][]relation
	known    map[*ir.Value]Range
	rounds   map[*ir.Loop]int64
	depth    int
}

// New prepares to bound the values of m. It relies only on the conditions that believes accepts; nil accepts all.
func New(m *ir.Module, believes func(condition *ir.Value, at *ir.Block) bool) *Finder {
	f := &Finder{
		believes: believes, calls: map[*ir.Global][]*ir.Value{}, isOpen: m.AddressTaken(), owner: map[*ir.Value]*ir.Global{},
		isMarked: map[*ir.Global]bool{},
		flows:    map[*ir.Global]*cfg.Info{}, facts: map[*ir.Block][]relation{}, known: map[*ir.Value]Range{}, rounds: map[*ir.Loop]int64{},
	}
	for _, g := range m.Functions() {
		f.isOpen[g] = f.isOpen[g] || !g.Linkage.IsLocal()
		for _, p := range g.Params {
			f.owner[p] = g
		}
		for v := range g.Instructions() {
			if callee := v.Callee(); callee != nil {
				f.calls[callee] = append(f.calls[callee], v)
			}
			if _, isMark := marks.Of(v); isMark || marks.IsOfBytes(v) {
				f.isMarked[marks.VariableOf(v.Args[1]).Global] = true
			}
		}
	}
	return f
}

// Flow is the control flow of g. Its loops are the ones that the other methods take.
func (f *Finder) Flow(g *ir.Global) *cfg.Info {
	if f.flows[g] == nil {
		f.flows[g] = cfg.Of(g)
	}
	return f.flows[g]
}

// Of bounds v where the block at uses it.
func (f *Finder) Of(v *ir.Value, at *ir.Block) Range {
	r := f.anywhere(v)
	if !v.IsLocal() {
		return r
	}
	flow := f.Flow(at.Func)
	for n := 0; at != nil && at != v.Block && n < mostDominators; n, at = n+1, flow.Dom.Parent(at) {
		if f.facts[at] == nil && len(flow.Preds[at.ID]) == 1 {
			f.facts[at] = f.onEdge(flow.Preds[at.ID][0], at)
		}
		r = f.narrowed(v, r, f.facts[at])
	}
	return r
}

// Along bounds v where it passes from one block to a phi of the next.
func (f *Finder) Along(v *ir.Value, from, to *ir.Block) Range {
	return f.narrowed(v, f.Of(v, from), f.onEdge(from, to))
}

func (f *Finder) narrowed(v *ir.Value, r Range, facts []relation) Range {
	for _, fact := range facts {
		if fact.x == v {
			r = fact.narrow(v, r, f.anywhere(fact.y))
		} else if fact.y == v {
			r = fact.narrow(v, r, f.anywhere(fact.x))
		}
	}
	return r
}

// onEdge lists what holds when a branch goes one way.
func (f *Finder) onEdge(from, to *ir.Block) []relation {
	branch := from.Terminator()
	if branch.Op != ir.OpBr || len(branch.Args) == 0 || branch.Targets[0] == branch.Targets[1] {
		return []relation{}
	}
	return f.relations(branch.Args[0], to == branch.Targets[0], from)
}

func (f *Finder) relations(condition *ir.Value, outcome bool, at *ir.Block) []relation {
	all := []relation{}
	for _, part := range cfg.Implied(condition, outcome, func(v *ir.Value) bool { return v.Op == ir.OpICmp }) {
		if f.believes == nil || f.believes(part.Value, at) {
			all = append(all, relationOf(part.Value, part.Outcome))
		}
	}
	return all
}

func (f *Finder) anywhere(v *ir.Value) Range {
	switch r, ok := f.known[v]; {
	case ok:
		return r
	case v.Type.Kind != ir.IntKind || v.Type.Bits > 64 || f.depth > deepest:
		return Any
	case v.Op == ir.OpConst:
		return Exactly(v.Signed())
	case !v.IsLocal():
		return Any
	}
	f.known[v] = Any // for a cycle
	f.depth++
	r := f.compute(v)
	f.depth--
	f.known[v] = r.tighter(Any.Unsigned(v.Type))
	return f.known[v]
}

func (f *Finder) compute(v *ir.Value) Range {
	operand := func(i int) Range { return f.Of(v.Args[i], v.Block) }
	switch v.Op {
	case ir.OpParam:
		return f.parameter(v)
	case ir.OpCall:
		return f.result(v)
	case ir.OpLoad:
		return f.entries(v)
	case ir.OpPhi:
		return f.phi(v)
	case ir.OpSelect:
		arm := func(i int) Range {
			return f.narrowed(v.Args[i], operand(i), f.relations(v.Args[0], i == 1, v.Block))
		}
		return join(v.Type, arm(1), arm(2))
	case ir.OpTrunc:
		return operand(0)
	case ir.OpZExt, ir.OpSExt:
		return operand(0).readAs(v.Args[0].Type, v.Op == ir.OpSExt)
	}
	if !v.Op.IsBinary() {
		return Any
	}
	r := arithmetic(v.Op, v.Type, operand(0), operand(1))
	if v.Op == ir.OpAnd && r != Any {
		r.Low = max(r.Low, min(ones(v.Args[0])&ones(v.Args[1]), r.High))
	}
	return r
}

// ones is some of the bits that v is sure to have.
func ones(v *ir.Value) int64 {
	switch {
	case v.Op == ir.OpConst:
		return int64(v.Int & (limit - 1))
	case v.Op == ir.OpZExt:
		return ones(v.Args[0])
	case v.Op == ir.OpOr && v.Args[1].Op == ir.OpConst:
		return ones(v.Args[1])
	}
	return 0
}

// join holds both, in the reading in which they are nearest.
func join(t *ir.Type, r, s Range) Range {
	return r.Union(s).tighter(r.Unsigned(t).Union(s.Unsigned(t))).tighter(r.Signed(t).Union(s.Signed(t)))
}

// arithmetic always allows a quotient of zero, which is what a division by zero gives on a side that does not count.
func arithmetic(op ir.Op, t *ir.Type, x, y Range) Range {
	ux, uy, sx, sy := x.Unsigned(t), y.Unsigned(t), x.Signed(t), y.Signed(t)
	if op.IsShift() && (uy == Any || uy.High >= int64(t.Bits)) {
		uy = Range{0, int64(t.Bits - 1)}
	}
	switch {
	case op == ir.OpAdd:
		return x.Plus(y)
	case op == ir.OpSub:
		return x.Plus(y.Times(Exactly(-1)))
	case op == ir.OpXor && sy == Exactly(-1):
		return y.Plus(x.Times(y))
	case op == ir.OpMul:
		return x.Times(sy)
	case op == ir.OpShl && uy.High < 40:
		return x.Times(Range{1 << uy.Low, 1 << uy.High})
	case op == ir.OpLShr && ux != Any:
		return Range{ux.Low >> uy.High, ux.High >> uy.Low}
	case op == ir.OpLShr && t.Bits-int(uy.Low) < 40:
		return Range{0, 1<<(t.Bits-int(uy.Low)) - 1}
	case op == ir.OpAShr && sx != Any:
		return Range{min(sx.Low>>uy.Low, sx.Low>>uy.High), max(sx.High>>uy.Low, sx.High>>uy.High)}
	case op == ir.OpAnd && (ux != Any || uy != Any):
		return masked(ux, uy)
	case (op == ir.OpOr || op == ir.OpXor) && ux != Any && uy != Any:
		all := Range{0, min(1<<bits.Len64(uint64(ux.High|uy.High))-1, ux.High+uy.High)}
		if op == ir.OpOr {
			all.Low = max(ux.Low, uy.Low)
		}
		return all
	case op == ir.OpUDiv && ux != Any:
		return Range{0, ux.High / max(uy.Low, 1)}
	case op == ir.OpURem && uy != Any:
		return Range{0, min(ux.High, max(uy.High-1, 0))}
	case op == ir.OpSDiv && sx != Any && sy.Low > 0:
		return Range{min(sx.Low/sy.Low, 0), max(sx.High/sy.Low, 0)}
	case op == ir.OpSRem && sy != Any:
		most := max(-sy.Low, sy.High, 1) - 1
		return Range{max(min(sx.Low, 0), -most), min(max(sx.High, 0), most)}
	}
	return Any
}

// masked bounds x & y. A mask that clears only low bits rounds down, and so keeps the order.
func masked(x, y Range) Range {
	if low := y.Low & -y.Low; y.Span() == 0 && x != Any && x.High&^y.Low < low && (y.Low+low)&(y.Low+low-1) == 0 {
		return Range{x.Low & y.Low, x.High & y.Low}
	}
	return Range{0, min(x.High, y.High)}
}

func (f *Finder) parameter(v *ir.Value) Range {
	g := f.owner[v]
	if g == nil || f.isOpen[g] || len(f.calls[g]) == 0 || len(f.calls[g]) > mostCalls {
		return Any
	}
	argument := func(call *ir.Value) Range {
		if call.Block == nil { // it has been replaced
			return Any
		}
		return f.Of(call.Args[1+v.Int], call.Block)
	}
	r := argument(f.calls[g][0])
	for _, call := range f.calls[g][1:] {
		r = join(v.Type, r, argument(call))
	}
	return r
}

func (f *Finder) result(call *ir.Value) Range {
	callee, t := call.Callee(), call.Type
	if _, isMark := marks.Of(call); isMark {
		if r := f.Of(call.Args[1], call.Block); r.Span() > 0 || marks.DescribesPlace(call) { // a scan must not show a constant secret
			return r
		}
		return Any
	} else if callee == nil {
		return Any
	}
	if !callee.IsDeclaration() {
		r := Exactly(0) // what a call that does not count may return
		for _, b := range callee.Blocks {
			if end := b.Terminator(); end.Op == ir.OpRet {
				r = join(t, r, f.Of(end.Args[0], b))
			}
		}
		return r
	}
	name := intrinsic(call)
	operand := func(i int) Range { return f.Of(call.Args[i], call.Block).readAs(t, name[0] == 's') }
	switch name {
	case "ctlz", "cttz", "ctpop":
		return Range{0, int64(t.Bits)}
	case "umin":
		return Range{max(min(operand(1).Low, operand(2).Low), 0), min(operand(1).High, operand(2).High)}.orAny()
	case "smin":
		return between(min(operand(1).Low, operand(2).Low), min(operand(1).High, operand(2).High))
	case "umax", "smax":
		return between(max(operand(1).Low, operand(2).Low), max(operand(1).High, operand(2).High))
	case "usub.sat":
		return between(0, operand(1).High)
	case "abs":
		r := f.Of(call.Args[1], call.Block).Signed(t)
		return between(0, max(-r.Low, r.High))
	}
	return Any
}

func (r Range) orAny() Range { return between(r.Low, r.High) }

// intrinsic is the name of what v calls, without prefix and type, or "".
func intrinsic(v *ir.Value) string {
	name, ok := strings.CutPrefix(v.CalleeName(), "llvm.")
	if !ok || v.Type.Kind != ir.IntKind {
		return ""
	}
	return strings.TrimSuffix(name, "."+v.Type.Suffix())
}

// entries bounds what is read from a constant array at a whole index.
func (f *Finder) entries(load *ir.Value) Range {
	address, size := load.Args[0], int64(load.Type.StoreSize())
	if address.Op != ir.OpGEP || address.Flags&ir.InBounds == 0 || address.Args[0].Op != ir.OpGlobal || int64(address.Elem.Size()) != size || size > 4 {
		return Any
	}
	data := Contents(address.Args[0].Global, largestTable)
	if data == nil || f.isMarked[address.Args[0].Global] {
		return Any
	}
	r := Exactly(0)
	for ; int64(len(data)) >= size; data = data[size:] {
		var n int64
		for i, b := range data[:size] {
			n |= int64(b) << (8 * i)
		}
		r.High = max(r.High, n)
	}
	return r
}

// Contents is the bytes of a constant of at most this size. It is nil for anything else, or if there is a pointer in it.
func Contents(g *ir.Global, largest uint64) []byte {
	if g.Kind != ir.Variable || !g.Constant || g.Init == nil || g.Type.Size() > largest {
		return nil
	}
	data := make([]byte, g.Type.Size())
	var fill func(at uint64, c *ir.Value) bool
	fill = func(at uint64, c *ir.Value) bool {
		switch c.Op {
		case ir.OpData:
			copy(data[at:], c.Extra.Data)
		case ir.OpAggregate:
			for i, member := range c.Args {
				if !fill(at+c.Type.Offset(i), member) {
					return false
				}
			}
		default:
			return c.IsZero()
		}
		return true
	}
	if !fill(0, g.Init) {
		return nil
	}
	return data
}

func (f *Finder) phi(v *ir.Value) Range {
	flow := f.Flow(v.Block.Func)
	if l := flow.CycleOf[v.Block.ID]; l != nil && l.Header == v.Block {
		if r := f.counter(flow, l, v); r != Any {
			return r
		}
	}
	r := f.Along(v.Args[0], v.Targets[0], v.Block)
	for i := 1; i < len(v.Args) && r != Any; i++ {
		r = join(v.Type, r, f.Along(v.Args[i], v.Targets[i], v.Block))
	}
	return r
}
