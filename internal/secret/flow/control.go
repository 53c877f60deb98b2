package flow

// A function's blocks run in reverse postorder, each with the join of the states that arrive there. A loop first runs
// round by round, as the program would, for as long as its tests have known results and it stays cheap. So each store
// has its exact place. The rounds that are left then run as one, with widening, until nothing changes.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// arrival is the state at the start of a block.
type arrival struct {
	state
	phis []value
}

// progress is a loop while it runs.
type progress struct {
	exits       []value // the escaping values, at all exits so far
	isCounted   bool    // in this round a test had a known result, from other numbers than before
	mayHaveLeft bool
}

func (f *frame) runMembers(l *loop) {
	for _, b := range l.members {
		if inner := f.loopOf[b.ID]; inner != l {
			f.runLoop(inner)
		} else if a := f.arrivals[b.ID]; a != nil {
			f.arrivals[b.ID] = nil
			f.runBlock(b, a)
		}
	}
}

func (f *frame) runLoop(l *loop) {
	entry := f.arrivals[l.header.ID]
	if entry == nil && !f.flow.Irreducible {
		return
	}
	p := &progress{exits: make([]value, len(l.escaping))}
	f.loops = append(f.loops, p)
	var facts *fact // those about the loop's own values end with each round
	if !f.flow.Irreducible {
		facts = entry.facts
	}
	next := func() *arrival {
		f.runMembers(l)
		a := f.arrivals[l.header.ID]
		if a != nil {
			a.facts = facts
		}
		return a
	}
	const mostRounds, mostUncertainRounds = 4096, 64
	start, a := f.steps, next()
	for round := 1; a != nil && p.isCounted && f.steps-start < f.allowance() && round < mostRounds && (!p.mayHaveLeft || round < mostUncertainRounds); round++ {
		p.isCounted = false
		a = next()
	}
	if a != nil {
		for i := 0; entry != nil && i < len(a.phis); i++ { // where a pointer began says whether it is in one field
			if len(a.phis[i].pointees) > 0 {
				a.phis[i].pointees = join.pointees(a.phis[i].pointees, startsOf(entry.phis[i].pointees, a.phis[i].pointees))
			}
		}
		f.settle(l, a, next)
	}
	for i, v := range l.escaping {
		if !p.exits[i].isEmpty() {
			f.values[v.ID] = p.exits[i]
		}
	}
	f.loops = f.loops[:len(f.loops)-1]
}

// startsOf keeps the pointees that have since moved into another array.
func startsOf(first, now []pointee) []pointee {
	return slices.DeleteFunc(slices.Clone(first), func(t pointee) bool {
		return !slices.ContainsFunc(now, func(u pointee) bool { return u.object == t.object && u.field() != t.field() })
	})
}

// settle runs all further rounds as one.
func (f *frame) settle(l *loop, head *arrival, next func() *arrival) {
	const plainRounds, guidedRounds = 1, 8
	phis := l.header.Phis()
	for round, grew := 0, true; grew; round++ {
		f.arrivals[l.header.ID] = &arrival{f.fork(&head.state), head.phis}
		branches := f.secretBranches
		back := next()
		if f.arrivals[l.header.ID] = nil; back == nil {
			return
		}
		m := merger{widens: round >= plainRounds}
		if round < guidedRounds {
			m.limits = f.limits[:]
		}
		grew = f.merge(m, &head.state, back.state) || f.secretBranches != branches
		for i, phi := range phis {
			m := m
			if _, step := counterOf(phi); step != 0 && round < guidedRounds {
				m = merger{true, f.limitsOf(phi)}
			}
			merged := m.value(head.phis[i], back.phis[i], phi.Type)
			grew, back.phis[i] = grew || !merged.same(&head.phis[i]), merged
		}
		head.phis = back.phis
	}
}

// limitsOf lists what a counter, or its next value, is compared with.
func (f *frame) limitsOf(phi *ir.Value) (limits []int64) {
	for _, v := range append([]*ir.Value{phi}, phi.Args...) {
		if v != phi && (len(v.Args) == 0 || v.Args[0] != phi) {
			continue
		}
		for _, user := range f.uses[v.ID] {
			for i := 0; user.Op == ir.OpICmp && i < 2; i++ {
				if other := f.operand(user, i); user.Args[i] != v {
					if len(other.pointees) == 1 {
						other.number = other.pointees[0].offset
					}
					limits = append(limits, other.number.Low, other.number.High)
				}
			}
		}
	}
	return limits
}

func (f *frame) runBlock(b *ir.Block, a *arrival) {
	f.state = a.state
	for i, v := range b.Values {
		if v.Op.IsDebug() {
			continue
		}
		if f.current = v; f.steps > f.deadline {
			return
		}
		f.steps++
		switch {
		case v.Op == ir.OpPhi && f.control != nil:
			f.assign(v, a.phis[i].tainted(f.control.OfPhi(v)))
		case v.Op == ir.OpPhi:
			f.assign(v, a.phis[i])
		case v.Op.IsTerminator():
			f.showToLaterSides()
			f.terminate(v)
		default:
			result, goesOn := f.evaluate(v)
			if f.current = v; goesOn {
				f.assign(v, result)
			}
			if f.instructions[v.ID].isSink {
				f.check(v, result.Secrecy)
			}
			if !goesOn {
				f.showToLaterSides()
				return
			}
		}
	}
}

// showToLaterSides ends a block. Linearized code runs one side of a branch after the other, so a side that does not
// count still reads what an earlier one has stored, and must not branch on it.
func (f *frame) showToLaterSides() {
	f.laterSides = slices.DeleteFunc(f.laterSides, func(b *ir.Block) bool { return f.arrivals[b.ID] == nil })
	for _, b := range f.laterSides {
		f.merge(join, &f.arrivals[b.ID].state, f.fork(&f.state))
		f.steps++
	}
}

func (f *frame) noteSide(b *ir.Block) {
	if f.repairs && !slices.Contains(f.laterSides, b) {
		f.laterSides = append(f.laterSides, b)
	}
}

func (f *frame) assign(v *ir.Value, to value) {
	if to.Taint != 0 && f.bounds[v.ID].Taint == 0 {
		to = to.public()
	}
	if to.Taint != 0 {
		if v.Op != ir.OpParam && to.IsShort() && to.Why.At.Loc != v.Loc {
			to.Secrecy = to.Through(v)
		}
		if f.secrets[v.ID] == nil && !f.isExcused() {
			f.secrets[v.ID] = to.Through(v).Why
		}
	}
	f.values[v.ID] = to
}

func (f *frame) terminate(v *ir.Value) {
	switch {
	case v.Op == ir.OpRet:
		f.leave(v)
	case len(v.Targets) == 1:
		f.follow(v.Targets[0])
	case len(v.Targets) > 1:
		f.branch(v)
	}
}

func (f *frame) branch(v *ir.Value) {
	condition, facts := f.operand(v, 0), &f.instructions[v.ID]
	if f.bounds[v.ID].Taint == 0 {
		condition.Secrecy = leak.Secrecy{}
	}
	if condition.Taint != 0 {
		f.branchOnSecret(v, condition.Secrecy)
	} else if !f.isExcused() {
		facts.wasPublic = true
	}
	isOpen := condition.Taint != 0 || facts.isLinearized
	if !isOpen && condition.isConstant() {
		f.count(v)
		f.follow(taken(v, condition.number))
		return
	}
	before, ways := f.state, 0
	for i, to := range v.Targets {
		if f.state = f.fork(&before); isOpen || f.assumeEdge(v, i) {
			ways++
			if f.follow(to); isOpen {
				f.noteSide(to)
			}
		}
	}
	if ways > 1 && len(f.loops) > 0 && f.mayLeave(v) {
		f.loops[len(f.loops)-1].mayHaveLeft = true
	}
}

func taken(branch *ir.Value, on interval.Set) *ir.Block {
	if branch.Op == ir.OpBr && on.Low == 0 {
		return branch.Targets[1]
	}
	for i := 1; i < len(branch.Args); i++ {
		if branch.Args[i].Signed() == on.Low {
			return branch.Targets[i]
		}
	}
	return branch.Targets[0]
}

func (f *frame) mayLeave(branch *ir.Value) bool {
	l, cycle := f.loopOf[branch.Block.ID], f.flow.CycleOf[branch.Block.ID]
	return slices.ContainsFunc(branch.Targets, func(to *ir.Block) bool {
		return !l.holds(f.loopOf[to.ID]) || cycle != nil && !cycle.Holds(f.flow.CycleOf[to.ID])
	})
}

// count notes a test that could have ended a loop, and has a known result. One that sees the same numbers as in the
// last round will never end it.
func (f *frame) count(branch *ir.Value) {
	if len(f.loops) == 0 || !f.mayLeave(branch) {
		return
	}
	if seen := interval.One(int64(f.fingerprint(branch, 0, 3))); seen != f.values[branch.ID].number {
		f.values[branch.ID].number, f.loops[len(f.loops)-1].isCounted = seen, true
	}
}

// fingerprint hashes the exact numbers and addresses from which an operand was computed.
func (f *frame) fingerprint(user *ir.Value, i, depth int) (hash uint64) {
	v, known := user.Args[i], f.operand(user, i)
	if known.number.IsOne() || len(known.pointees) == 1 && known.pointees[0].offset.IsOne() {
		hash = known.hash()
	}
	for j := 0; j < len(v.Args) && depth > 0 && v.IsLocal() && v.Op != ir.OpPhi && v.Op != ir.OpCall; j++ {
		hash = hash*31 + f.fingerprint(v, j, depth-1)
	}
	return hash
}

func (f *frame) branchOnSecret(v *ir.Value, why leak.Secrecy) {
	if f.check(v, why); f.branches[v]&why.Taint == why.Taint {
		return
	}
	if f.control == nil {
		f.control, f.branches = leak.NewControl(f.flow), map[*ir.Value]leak.Kinds{}
	}
	why = why.Through(v)
	f.control.AddBranch(v.Block, why)
	f.branches[v] |= why.Taint
	f.secretBranches++
	if f.steps += int64(len(f.flow.Order)); f.secrets[v.ID] == nil && !f.isExcused() {
		f.secrets[v.ID] = why.Why
	}
}

// follow hands the state on to a block.
func (f *frame) follow(to *ir.Block) {
	from, phis := f.current.Block, to.Phis()
	a := &arrival{f.state, make([]value, len(phis))}
	for i, phi := range phis {
		a.phis[i] = f.operand(phi, slices.Index(phi.Targets, from))
	}
	for l := f.loopOf[from.ID]; !l.holds(f.loopOf[to.ID]); l = l.parent {
		exits := f.loops[l.depth-1].exits
		for i, v := range l.escaping {
			if f.flow.Dom.Dominates(v.Block, from) {
				exits[i] = join.value(exits[i], f.local(v), v.Type)
			}
		}
	}
	if f.control != nil && f.control.OfBlock(to).Taint != 0 || len(f.laterSides) > 0 && f.loopOf[to.ID].header == to {
		f.noteSide(to)
	}
	earlier := f.arrivals[to.ID]
	if earlier == nil {
		f.arrivals[to.ID] = a
		return
	}
	f.merge(join, &earlier.state, a.state)
	for i, phi := range phis {
		earlier.phis[i] = join.value(earlier.phis[i], a.phis[i], phi.Type)
	}
}
