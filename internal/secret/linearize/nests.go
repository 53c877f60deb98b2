package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/ranges"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
)

// A loop that starts with another loop may come out of the optimizer as one, in which some ways round step a counter
// and others reset it. A secret then seems to choose the counter, and the bound of the outer loop would be applied to
// the rounds of both. Giving the outer one its own header again undoes that.

// separateNests does so where a secret ends a loop, and reports whether it changed anything.
func separateNests(leaks []taint.Leak) (changed bool) {
	done := map[*ir.Global]bool{}
	for _, l := range leaks {
		f := l.Function()
		if l.Hazard != taint.LoopHazard || done[f] {
			continue
		}
		done[f], changed = true, threadConditions(f) || changed
		flow := cfg.Of(f)
		for _, around := range flow.Loops {
			changed = !flow.Irreducible && separate(flow, around) || changed
		}
		f.Prune()
	}
	return changed
}

// way is an edge to a header, or to a latch that only gathers such edges.
type way struct{ from, to *ir.Block }

func (w way) input(phi *ir.Value) *ir.Value {
	if w.to == phi.Block {
		return phi.Incoming(w.from)
	} else if v := phi.Incoming(w.to); v.Op != ir.OpPhi || v.Block != w.to {
		return v
	}
	return phi.Incoming(w.to).Incoming(w.from)
}

func separate(flow *cfg.Info, l *ir.Loop) bool {
	var entries, rounds []way
	for _, from := range flow.Preds[l.Header.ID] {
		onlyGathers := len(from.Succs()) == 1 && !slices.ContainsFunc(from.Values, func(v *ir.Value) bool {
			return v.Op != ir.OpPhi && v.Op != ir.OpBr && !v.Op.IsDebug()
		})
		switch {
		case !slices.Contains(l.Latches, from):
			entries = append(entries, way{from, l.Header})
		case onlyGathers && from != l.Header:
			for _, before := range flow.Preds[from.ID] {
				rounds = append(rounds, way{before, from})
			}
		default:
			rounds = append(rounds, way{from, l.Header})
		}
	}
	if slices.ContainsFunc(slices.Concat(entries, rounds), func(w way) bool { return !slices.Contains(w.from.Succs(), w.to) }) {
		return false // another loop has just been separated here
	}
	for _, counter := range l.Header.Phis() {
		var steps, resets []way
		for _, w := range rounds {
			next := ranges.Split(w.input(counter), nil)
			if len(next.Terms) == 1 && next.Terms[0] == (ranges.Term{Value: counter, Scale: 1}) && next.Constant != 0 {
				steps = append(steps, w)
			} else if !dependsOn(w.input(counter), counter, 6) {
				resets = append(resets, w)
			}
		}
		if len(steps) > 0 && len(resets) > 0 && len(steps)+len(resets) == len(rounds) {
			addHeader(l.Header, slices.Concat(entries, resets))
			return true
		}
	}
	return false
}

func dependsOn(v, on *ir.Value, depth int) bool {
	return v == on || depth > 0 && v.Op.IsPure() && slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return dependsOn(a, on, depth-1) })
}

// addHeader leads some ways to a header through a new block.
func addHeader(header *ir.Block, ways []way) {
	b := &ir.Builder{Block: header.Func.NewBlock(), Loc: header.Terminator().Loc}
	for _, phi := range header.Phis() {
		outer := b.Phi(phi.Type)
		for _, w := range ways {
			outer.AddIncoming(w.input(phi), w.from)
		}
		phi.AddIncoming(outer, b.Block)
	}
	b.Jump(header)
	for _, w := range ways {
		targets := w.from.Succs()
		targets[slices.Index(targets, w.to)] = b.Block
	}
}
