// Package monitor evaluates a nexe's annotations while it runs. It knows only what the DWARF says: it stops at each
// point and at each location of a variable, notes the variables, and at a point evaluates the clauses that are due.
package monitor

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/annotation/gdbremote"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Outcome is what a run showed of one annotation.
type Outcome struct {
	*annotation.Annotation
	Evaluations, Violations int
	First                   *acsl.Violation

	contract *acsl.Contract
	threads  map[string]*thread
}

// The verdicts on an annotation.
const (
	Held          = "held"
	Violated      = "violated"
	NeverReached  = "never reached"
	Stripped      = "stripped"
	NotExecutable = "not executable"
)

// Verdict sums the outcome up.
func (o *Outcome) Verdict() string {
	switch {
	case o.Stripped:
		return Stripped
	case !o.contract.IsExecutable():
		return NotExecutable
	case o.Violations > 0:
		return Violated
	case o.Evaluations > 0:
		return Held
	}
	return NeverReached
}

// Monitor watches one run.
type Monitor struct {
	Outcomes []*Outcome

	captures, points map[uint64][]site
}

// A site is something to do at an address.
type site struct {
	*Outcome
	annotation.Location
	variable string    // of a capture
	point    abi.Point // of a point
}

// New takes the annotations of a nexe.
func New(list []*annotation.Annotation) (*Monitor, error) {
	m := &Monitor{captures: map[uint64][]site{}, points: map[uint64][]site{}}
	for _, a := range list {
		contract, err := a.Contract()
		if err != nil {
			return nil, err
		}
		o := &Outcome{Annotation: a, contract: contract, threads: map[string]*thread{}}
		if m.Outcomes = append(m.Outcomes, o); o.Verdict() != NeverReached {
			continue
		}
		for _, v := range a.Variables {
			for _, l := range v.Locations {
				m.captures[l.Address] = append(m.captures[l.Address], site{Outcome: o, Location: l, variable: v.Name})
			}
		}
		for _, p := range a.Points {
			m.points[p.Address] = append(m.points[p.Address], site{Outcome: o, Location: p.Location, point: p.Kind})
		}
	}
	return m, nil
}

// Watch runs the program to its end.
func (m *Monitor) Watch(debugger *gdbremote.Client) {
	for _, sites := range []map[uint64][]site{m.captures, m.points} {
		for address := range sites {
			debugger.Break(address)
		}
	}
	for stop := debugger.Continue(); stop != nil; stop = debugger.Continue() {
		for _, s := range m.captures[stop.PC] {
			if place, isKnown := placeAt(s.Location, stop); isKnown {
				s.thread(stop).captured[s.variable] = place
			}
		}
		for _, s := range m.points[stop.PC] {
			t := s.thread(stop)
			// Linearized code passes the points of the side that the source would not have taken.
			if counts, _ := placeAt(s.Location, stop); uint32(counts.Bits) != 0 {
				if clauses, state := t.reach(s.contract, s.point, stop.SP, newMemory(debugger)); len(clauses) > 0 {
					if violation := acsl.Evaluate(clauses, state); debugger.Err() == nil {
						s.record(violation)
					}
				}
			}
			clear(t.captured)
		}
	}
}

func (o *Outcome) thread(stop *gdbremote.Stop) *thread {
	if o.threads[stop.Thread] == nil {
		o.threads[stop.Thread] = &thread{annotation: o.Annotation, captured: variables{}}
	}
	return o.threads[stop.Thread]
}

func (o *Outcome) record(violation *acsl.Violation) {
	if o.Evaluations++; violation == nil {
		return
	}
	if o.Violations++; o.First == nil {
		o.First = violation
	}
}

func placeAt(l annotation.Location, stop *gdbremote.Stop) (place acsl.Place, isKnown bool) {
	place = acsl.Place{InMemory: l.InMemory, Bits: l.Constant}
	for _, r := range slices.Backward(l.Registers) {
		if r >= stop.Registers() {
			return acsl.Place{}, false
		}
		place.Bits = place.Bits<<32 | stop.Register(r)
	}
	return place, true
}
