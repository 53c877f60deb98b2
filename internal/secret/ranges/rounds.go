package ranges

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// A round is one run of a loop's header. Where there is no bound on the rounds, the functions here give 0.

func fewer(a, b int64) int64 {
	if a == 0 || b > 0 && b < a {
		return b
	}
	return a
}

// loop is one that is being looked at.
type loop struct {
	*Finder
	*ir.Loop
	flow  *cfg.Info
	entry *ir.Block // the only block outside that leads to it, or nil
}

func (f *Finder) look(l *ir.Loop) loop {
	flow := f.Flow(l.Header.Func)
	outside := slices.DeleteFunc(slices.Clone(flow.Preds[l.Header.ID]), func(b *ir.Block) bool { return slices.Contains(l.Latches, b) })
	if len(slices.Compact(outside)) != 1 {
		return loop{f, l, flow, nil}
	}
	return loop{f, l, flow, outside[0]}
}

func (l loop) varies(v *ir.Value) bool { return v.IsLocal() && l.flow.Contains(l.Loop, v.Block) }

func (l loop) isCarried(v *ir.Value) bool { return v.Op == ir.OpPhi && v.Block == l.Header }

// isMarked reports whether v only marks a value of the loop, as at each assignment to a secret variable.
func (l loop) isMarked(v *ir.Value) bool {
	_, isMark := marks.Of(v)
	return isMark && l.varies(v.Args[1])
}

func (l loop) bare(v *ir.Value) *ir.Value {
	for l.isMarked(v) {
		v = v.Args[1]
	}
	return v
}

func (l loop) split(v *ir.Value, isWhole func(*ir.Value) bool) Sum {
	return split(v, isWhole, func(v *ir.Value) bool { return marks.DescribesPlace(v) || l.isMarked(v) })
}

// step is what each round adds to a phi of the header, or 0 if that is no constant.
func (l loop) step(phi *ir.Value) (step int64) {
	for i, latch := range l.Latches {
		next := l.split(phi.Incoming(latch), nil)
		if len(next.Terms) != 1 || next.Terms[0] != (Term{phi, 1}) || i > 0 && next.Constant != step {
			return 0
		}
		step = next.Constant
	}
	return step
}

// first bounds a phi of the header in the first round.
func (l loop) first(phi *ir.Value) Range {
	var all []Range
	for i, from := range phi.Targets {
		if !slices.Contains(l.Latches, from) {
			all = append(all, l.Along(phi.Args[i], from, l.Header))
		}
	}
	for _, r := range all[1:] {
		all[0] = join(phi.Type, all[0], r)
	}
	return all[0]
}

// progression is a value that changes by slope each round.
type progression struct {
	start Sum   // in the first round, but for rest
	rest  Range // what is only known to lie in a range
	slope int64
	waves bool // rest may be different in each round
}

func (l loop) progression(s Sum) progression {
	p := progression{start: Sum{Constant: s.Constant}}
	for _, t := range s.Terms {
		scale := Exactly(t.Scale)
		switch {
		case !l.varies(t.Value):
			p.start = p.start.Plus(Sum{Terms: []Term{t}}, 1)
		case !l.isCarried(t.Value) || l.step(t.Value) == 0:
			p.rest, p.waves = p.rest.Plus(l.anywhere(t.Value).Times(scale)), true
		case l.entry == nil:
			p.rest, p.slope = p.rest.Plus(l.first(t.Value).Times(scale)), p.slope+t.Scale*l.step(t.Value)
		default:
			p.start, p.slope = p.start.Plus(Split(t.Value.Incoming(l.entry), nil), t.Scale), p.slope+t.Scale*l.step(t.Value)
		}
	}
	return p
}

// opening bounds a sum in the first round. It keeps each phi's first value whole, which a guard may have tested.
func (l loop) opening(s Sum) Range {
	r := Exactly(s.Constant)
	for _, t := range s.Terms {
		own := l.Of(t.Value, l.Header)
		if l.isCarried(t.Value) && l.step(t.Value) != 0 {
			own = l.first(t.Value)
		} else if !l.varies(t.Value) && l.entry != nil {
			own = l.Along(t.Value, l.entry, l.Header)
		}
		r = r.Plus(own.Times(Exactly(t.Scale)))
	}
	return r
}

// tests lists what must hold in each round for there to be another.
func (l loop) tests() (all []relation) {
	for _, b := range l.Blocks {
		if branch := b.Terminator(); branch.Op == ir.OpBr && l.flow.RunsEachRound(l.Loop, b) {
			for i, to := range branch.Targets {
				if len(branch.Targets) == 2 && !l.Holds(l.flow.CycleOf[to.ID]) {
					all = append(all, l.onEdge(b, branch.Targets[1-i])...)
				}
			}
		}
	}
	return all
}

// distance is how far a test's sides are apart. Its slope is negative, or else the test never ends the loop.
func (l loop) distance(test relation) (Sum, progression) {
	whole := func(v *ir.Value) bool { return !l.varies(v) }
	d := l.split(test.y, whole).Plus(l.split(test.x, whole), -1)
	if test.pred == ir.NE && l.progression(d).slope > 0 {
		d = Sum{}.Plus(d, -1)
	}
	var fine Sum
	for _, t := range d.Terms {
		fine = fine.Plus(Split(t.Value, nil), t.Scale)
	}
	fine.Constant += d.Constant
	return d, l.progression(fine)
}

// counted bounds the rounds by one test. The bound is sure unless it takes it that a counter does not wrap.
func (l loop) counted(test relation) (rounds int64, isSure bool) {
	t := test.x.Type
	d, p := l.distance(test)
	if p.slope >= 0 || test.pred == ir.EQ {
		return 0, false
	}
	step := -p.slope
	apart := l.opening(d).tighter(l.OfSum(p.start, l.Header).Plus(p.rest))
	if test.pred == ir.NE {
		isMet := step == 1 || step&(step-1) == 0 && p.rest == Range{} && p.start.Constant%step == 0 && Stride(p.start.Terms)%step == 0
		switch unsigned := apart.Unsigned(t); {
		case p.waves:
		case isMet && unsigned != Any && (unsigned.Span() == apart.Span() || width(t) <= 16):
			return unsigned.High/step + 1, true
		case apart != Any && apart.High >= 0:
			return apart.High/step + 1, false
		}
		return 0, false
	}
	whole := func(v *ir.Value) bool { return !l.varies(v) }
	side := func(v *ir.Value) (Range, int64) {
		s := l.split(v, whole)
		return l.opening(s).readAs(t, test.isSigned()), l.progression(s).slope
	}
	x, up := side(test.x)
	y, down := side(test.y)
	all := Any.readAs(t, test.isSigned())
	if x != Any && y != Any && up >= 0 && down <= 0 && !p.waves {
		rounds = max(y.High-x.Low-test.gap()+step, 0)/step + 1
		isSure = y.High-test.gap()+up <= all.High && x.Low+test.gap()+down >= all.Low && (all != Any || x.Low+down >= 0)
	}
	if guess := max(apart.High-test.gap()+step, 0)/step + 1; apart.Span() < 1<<30 && fewer(rounds, guess) != rounds {
		return guess, false
	}
	return rounds, isSure
}

// counter bounds a phi of the header that has a constant step.
func (f *Finder) counter(flow *cfg.Info, around *ir.Loop, phi *ir.Value) Range {
	l := f.look(around)
	step := l.step(phi)
	if step == 0 || flow.Irreducible {
		return Any
	}
	if _, ok := f.rounds[around]; !ok {
		f.rounds[around] = 0 // for a cycle
		for _, test := range l.tests() {
			if n, isSure := l.counted(test); isSure {
				f.rounds[around] = fewer(f.rounds[around], n)
			}
		}
	}
	if f.rounds[around] == 0 {
		return Any
	}
	return l.first(phi).Plus(between(0, f.rounds[around]-1).Times(Exactly(step)))
}

// Rounds bounds a loop by its tests, or gives 0. It takes it that the loop ends, and that no wide counter wraps.
func (f *Finder) Rounds(around *ir.Loop) (rounds int64) {
	l := f.look(around)
	for _, test := range l.tests() {
		n, _ := l.counted(test)
		rounds = fewer(fewer(rounds, n), fewer(l.untilZero(test), l.untilXor(test)))
	}
	return fewer(rounds, l.settledExits())
}

// Distance bounds a loop by what is known when it starts: it has at most Sum / Step + 2 rounds.
type Distance struct {
	Sum
	Step int64
}

// Distances finds such bounds in terms of the values that isKnown accepts, which lie before the loop.
func (f *Finder) Distances(around *ir.Loop, isKnown func(*ir.Value) bool) (all []Distance) {
	l := f.look(around)
	for _, test := range l.tests() {
		_, p := l.distance(test)
		if p.slope >= 0 || test.pred == ir.EQ || width(test.x.Type) != 32 {
			continue
		}
		known := Sum{Constant: p.start.Constant}
		for _, t := range p.start.Terms {
			own := l.Of(t.Value, l.Header)
			if bound := ceiling(t, isKnown, 4); bound != nil && (bound == t.Value || own.Span() >= 1<<16) {
				known.add(Term{bound, t.Scale})
			} else if t.Scale < 0 && own.Signed(t.Value.Type).Low >= 0 {
				known.Constant += t.Scale * own.Signed(t.Value.Type).Low
			} else {
				p.rest = p.rest.Plus(own.Times(Exactly(t.Scale)))
			}
		}
		if len(known.Terms) > 0 && p.rest.Span() < 1<<24 {
			known.Constant += p.rest.High
			all = append(all, Distance{known, -p.slope})
		}
	}
	return all
}

// ceiling is a known value that may stand for a term's, since it gives no less. It is nil if there is none.
func ceiling(t Term, isKnown func(*ir.Value) bool, depth int) *ir.Value {
	var above []*ir.Value
	switch v := t.Value; {
	case isKnown(v):
		return v
	case t.Scale < 0 || depth == 0:
	case v.Op == ir.OpURem, v.Op == ir.OpSRem:
		above = v.Args[1:]
	case v.Op == ir.OpAnd:
		above = v.Args
	case v.Op == ir.OpLShr, v.Op == ir.OpUDiv:
		above = v.Args[:1]
	case intrinsic(v) == "umin", intrinsic(v) == "smin":
		above = v.CallArgs()
	case intrinsic(v) == "umax" && v.Args[2].Op == ir.OpConst && v.Args[2].Int <= 1: // the bound has a round to spare
		above = v.Args[1:2]
	}
	for _, a := range above {
		if bound := ceiling(Term{a, t.Scale}, isKnown, depth-1); bound != nil && bound.IsLocal() {
			return bound
		}
	}
	return nil
}

// Walk is an access that each round of a loop makes, and that moves by Bytes in every Rounds rounds.
// It cannot leave its object, which so bounds the loop.
type Walk struct {
	Access        *ir.Value
	Bytes, Rounds int64
}

// Walks lists those of a loop.
func (f *Finder) Walks(around *ir.Loop) (all []Walk) {
	l := f.look(around)
	for _, b := range l.Blocks {
		if !l.flow.RunsEachRound(around, b) {
			continue
		}
		for _, v := range b.Values {
			if v.PointerIndex() < 0 {
				continue
			}
			address, rounds := l.split(v.Args[v.PointerIndex()], nil), int64(1)
			moving := slices.DeleteFunc(slices.Clone(address.Terms), func(t Term) bool { return !l.varies(t.Value) })
			if len(moving) == 1 && divisorOf(moving[0].Value) > 1 { // as in an array of bits
				address, rounds = Sum{}.Plus(l.split(moving[0].Value.Args[0], nil), moving[0].Scale), divisorOf(moving[0].Value)
			}
			if p := l.progression(address); p.slope != 0 && !p.waves {
				all = append(all, Walk{v, max(p.slope, -p.slope), rounds})
			}
		}
	}
	return all
}

// HasCounter reports whether a test of a counter ends the loop, and isKnown accepts both its sides.
func (f *Finder) HasCounter(around *ir.Loop, isKnown func(*ir.Value) bool) bool {
	l := f.look(around)
	return slices.ContainsFunc(l.tests(), func(test relation) bool {
		_, p := l.distance(test)
		return p.slope < 0 && test.pred != ir.EQ && isKnown(test.x) && isKnown(test.y)
	})
}
