package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
)

// A declassified pointer makes public what memory held when it was made. A secret that is stored later is one still.
// Later means through that pointer, or on a way from its mark to a read through it.

// point is an instruction in one context.
type point struct {
	in *instance
	at *ir.Value
}

// declassification is one mark that declassifies a pointer.
type declassification struct {
	mark         *ir.Value
	marks, reads map[point]bool
}

func (a *Analysis) declassification(mark *ir.Value) *declassification {
	if a.declassifications[mark] == nil {
		a.declassifications[mark] = &declassification{mark, map[point]bool{}, map[point]bool{}}
	}
	return a.declassifications[mark]
}

// declassifier is the mark that declassified the pointer, or nil.
func (t pointee) declassifier() *ir.Value {
	if t.view.Taint != leak.Declassified || t.view.Why == nil {
		return nil
	}
	return t.view.Why.At
}

// comesAfter reports whether the instruction that is being evaluated lies between a mark and a read.
func (in *instance) comesAfter(mark *ir.Value) bool {
	between := in.analysis.between[mark]
	return between[point{in, in.current}] || between[point{in: in}]
}

// findLaterStores runs once it is known where pointers lead. A point without an instruction stands for a whole call.
func (a *Analysis) findLaterStores() {
	for _, r := range a.declassifications {
		if len(r.reads) == 0 {
			continue
		}
		marks, reads, between := withCallers(r.marks), withCallers(r.reads), map[point]bool{}
		var include func(p point)
		include = func(p point) {
			if between[p] {
				return
			}
			between[p] = true
			if p.at != nil && p.at.Op != ir.OpCall {
				return
			}
			for call, callee := range p.in.callees {
				if p.at == nil || call.at == p.at {
					include(point{in: callee})
				}
			}
		}
		for p := range marks {
			if p.at == nil && reads[p] {
				for _, v := range p.in.between(marks, reads) {
					include(point{p.in, v})
				}
			}
		}
		a.between[r.mark] = between
	}
}

// withCallers adds the calls that lead to some points, and the instances that hold any.
func withCallers(points map[point]bool) map[point]bool {
	all := map[point]bool{}
	var add func(p point)
	add = func(p point) {
		if all[p] = true; all[point{in: p.in}] {
			return
		}
		all[point{in: p.in}] = true
		for _, caller := range p.in.callers {
			for call, callee := range caller.callees {
				if callee == p.in {
					add(point{caller, call.at})
				}
			}
		}
	}
	for p := range points {
		add(p)
	}
	return all
}

// between lists the instructions on the ways from a mark to a read that pass no mark again.
func (in *instance) between(marks, reads map[point]bool) (found []*ir.Value) {
	f := in.function
	preds, position := f.Preds(), make([]int, f.NumValues)
	for _, b := range f.Blocks {
		for i, v := range b.Values {
			position[v.ID] = i
		}
	}
	spread := func(from map[point]bool, step int) []bool {
		reached := make([]bool, f.NumValues)
		work := slices.DeleteFunc(slices.Collect(f.Instructions()), func(v *ir.Value) bool { return !from[point{in, v}] })
		visit := func(v *ir.Value) {
			if !reached[v.ID] && !marks[point{in, v}] {
				reached[v.ID], work = true, append(work, v)
			}
		}
		for i := 0; i < len(work); i++ { // the list grows
			b := work[i].Block
			switch next := position[work[i].ID] + step; {
			case next < 0:
				for _, p := range preds[b.ID] {
					visit(p.Terminator())
				}
			case next == len(b.Values):
				for _, s := range b.Succs() {
					visit(s.Values[0])
				}
			default:
				visit(b.Values[next])
			}
		}
		return reached
	}
	// A call that declassifies and reads has made its own pointer.
	others := map[point]bool{}
	for p := range reads {
		others[p] = p.in == in && !marks[p]
	}
	afterMark, beforeRead := spread(marks, 1), spread(others, -1)
	for v := range f.Instructions() {
		if afterMark[v.ID] && beforeRead[v.ID] {
			found = append(found, v)
		}
	}
	return found
}
