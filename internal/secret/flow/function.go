package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// function is what all calls of a function share.
type function struct {
	*ir.Global
	flow         *cfg.Info
	body         *loop
	loopOf       []*loop       // by block ID: the innermost
	instructions []instruction // by ID
	uses         [][]*ir.Value
	size         int // without debug records, which must not change a result
	hasSource    bool
	hasScope     bool
	isExempt     bool

	isCostly bool           // a call of it has used up its allowance
	bounds   []leak.Secrecy // by ID: what the coarse analysis found
	secrets  []*leak.Step   // by ID, from all calls
	active   []*frame       // its calls that have not returned
	spare    [][]value
	memos    map[uint64][]*memo
}

// instruction is what is worked out once about an instruction.
type instruction struct {
	mark         abi.Mark
	isMark       bool
	isSink       bool
	isInOwnFrame bool
	isOfElement  bool     // a store to an element of an array of numbers
	isNumber     bool     // an integer that is computed with, and not just copied
	isRefined    bool     // some branch has told more about its value
	wasPublic    bool     // a branch, in some call
	isLinearized bool     // a branch that will run both sides even where it is public
	operands     []*value // those that are constants
}

// loop is a cycle of the control flow, with the cycles in it. One that has several entries is a loop here too.
type loop struct {
	header   *ir.Block // nil for the whole function
	parent   *loop
	depth    int
	members  []*ir.Block // its own blocks and the headers of its inner loops, in the order in which they run
	escaping []*ir.Value // what it computes and code outside uses
}

func (l *loop) holds(inner *loop) bool {
	for inner.depth > l.depth {
		inner = inner.parent
	}
	return inner == l
}

func (e *engine) function(g *ir.Global) *function {
	if f := e.functions[g]; f != nil {
		return f
	}
	f := &function{
		Global: g, flow: cfg.Of(g), body: &loop{}, loopOf: make([]*loop, g.NumBlocks), instructions: make([]instruction, g.NumValues),
		bounds: e.coarse.Secrets(g), uses: g.Uses(), isExempt: marks.IsExempt(g), secrets: make([]*leak.Step, g.NumValues), memos: map[uint64][]*memo{},
	}
	e.functions[g] = f
	if f.findLoops(); e.repairs && !f.flow.Irreducible {
		f.orderAsLinearized()
	}
	secret := leak.Secrecy{Taint: leak.Lasting}
	for _, b := range f.flow.Order {
		for _, v := range b.Values {
			if v.Op.IsDebug() {
				continue
			}
			in := &f.instructions[v.ID]
			in.mark, in.isMark = marks.Of(v)
			f.size, f.hasSource = f.size+1, f.hasSource || marks.IsSource(v)
			hazard, _ := leak.HazardAt(v, f.flow, func(int) leak.Secrecy { return secret }, secret, secret)
			in.isSink, in.isLinearized, f.hasScope = hazard != nil, e.linearized[v], f.hasScope || marks.IsScoped(v)
			in.isNumber = v.Type.Kind == ir.IntKind && !slices.ContainsFunc(f.uses[v.ID], func(user *ir.Value) bool { return user.Op == ir.OpStore })
			if at := v.PointerIndex(); at >= 0 {
				in.isInOwnFrame, in.isOfElement = marks.VariableOf(v.Args[at]).Op == ir.OpAlloca, isElement(v.Args[at], v.AccessType())
			}
			for l := f.loopOf[b.ID]; slices.ContainsFunc(f.uses[v.ID], func(user *ir.Value) bool { return !l.holds(f.loopOf[user.Block.ID]) }); l = l.parent {
				l.escaping = append(l.escaping, v)
			}
		}
	}
	return f
}

// isElement recognizes an address with a variable index, or one that a loop moves by a number's size.
func isElement(address *ir.Value, t *ir.Type) bool {
	const largest = 8
	for address.Op == ir.OpGEP && address.Args[1].Op == ir.OpConst {
		address = address.Args[0]
	}
	if address.Op == ir.OpPhi {
		_, step := counterOf(address)
		return step != 0 && max(step, -step) <= max(largest, int64(t.StoreSize()))
	}
	return address.Op == ir.OpGEP && address.Elem.Size() <= largest
}

// counterOf recognizes a phi to which each round adds a constant, and gives its first value.
func counterOf(phi *ir.Value) (first *ir.Value, step int64) {
	if phi.Op != ir.OpPhi {
		return nil, 0
	}
	for _, a := range phi.Args {
		by := int64(0)
		if (a.Op == ir.OpAdd || a.Op == ir.OpGEP && a.Elem == ir.I8) && a.Args[0] == phi && a.Args[1].Op == ir.OpConst {
			by = a.Args[1].Signed()
		}
		switch {
		case by != 0 && (step == 0 || step == by):
			step = by
		case by == 0 && (first == nil || first == a):
			first = a
		default:
			return nil, 0
		}
	}
	if first == nil {
		return nil, 0
	}
	return first, step
}

// findLoops takes each block that a later one of the same loop leads back to for the header of an inner loop.
func (f *function) findLoops() {
	for _, b := range f.flow.Order {
		f.loopOf[b.ID] = f.body
	}
	rank := f.flow.Rank
	for _, header := range f.flow.Order {
		outer := f.loopOf[header.ID]
		outer.members = append(outer.members, header)
		inner := &loop{header: header, parent: outer, depth: outer.depth + 1, members: []*ir.Block{header}}
		for work := slices.Clone(f.flow.Preds[header.ID]); len(work) > 0; {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; f.loopOf[b.ID] == outer && rank[b.ID] >= rank[header.ID] && b != outer.header {
				f.loopOf[b.ID], f.loopOf[header.ID] = inner, inner
				if b != header {
					work = append(work, f.flow.Preds[b.ID]...)
				}
			}
		}
	}
}

// orderAsLinearized has the blocks run as they will in linearized code, where each side sees the stores of those before it.
// There a loop also holds the blocks through which it is left early, and goes on after them.
func (f *function) orderAsLinearized() {
	order, rank := slices.Clone(f.flow.Order), f.flow.LinearRank()
	slices.SortFunc(order, func(a, b *ir.Block) int { return rank[a.ID] - rank[b.ID] })
	f.body.members = nil
	for _, b := range order {
		if around := f.flow.LoopOf[b.ID]; around != f.flow.CycleOf[b.ID] {
			f.loopOf[b.ID] = f.loopOf[around.Header.ID]
		}
		l := f.loopOf[b.ID]
		if l.header == b {
			l.members, l.parent.members = nil, append(l.parent.members, b)
		}
		l.members = append(l.members, b)
	}
}
