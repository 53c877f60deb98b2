package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A signal handler must not run where a secret decides whether the code runs: it could not be made a decoy.
// So the safepoints there are removed, and with them the tests for a longjmp out of the handler. A copy of the
// program that has none of either shows where that is.

// A poll is a branch whose first target is the rare one.
type poll struct {
	branch, word *ir.Value
	call         *ir.Value // of a safepoint, the one that it makes; of a test for unwinding, the one that it follows
}

func (p poll) isSafepoint() bool { return p.word.Op == ir.OpLoad }

func isCall(v *ir.Value) bool { return v.Op == ir.OpCall }

func findPolls(m *ir.Module) (polls []poll) {
	for _, f := range m.Functions() {
		for _, b := range f.Blocks {
			branch := b.Terminator()
			if branch.Op != ir.OpBr || !cfg.IsBranch(branch) {
				continue
			}
			test := branch.Args[0]
			if test.Op != ir.OpICmp || test.Pred != ir.NE || !test.Args[1].IsZero() || test.Args[0].Block != b {
				continue
			}
			var code []*ir.Value
			switch word := test.Args[0]; {
			case word.Op == ir.OpLoad && word.Args[0].Op == ir.OpGlobal && word.Args[0].Global.Name == abi.AlertsVariable:
				code = branch.Targets[0].Values
			case word.CalleeName() == abi.IntrinsicUnwinding:
				code = slices.Clone(b.Values[:slices.Index(b.Values, word)])
				slices.Reverse(code)
			}
			if i := slices.IndexFunc(code, isCall); i >= 0 {
				polls = append(polls, poll{branch, test.Args[0], code[i]})
			}
		}
	}
	return polls
}

func removePolls(polls []poll) {
	dead := map[*ir.Global]map[*ir.Value]bool{}
	for _, p := range polls {
		f := p.branch.Block.Func
		if dead[f] == nil {
			dead[f] = map[*ir.Value]bool{}
		}
		dead[f][p.word], dead[f][p.branch.Args[0]] = true, true
		p.branch.Args, p.branch.Targets, p.branch.Meta = nil, p.branch.Targets[1:], nil
	}
	for f, values := range dead {
		f.Prune()
		f.RemoveDeadValues(func(v *ir.Value) bool { return values[v] })
	}
}

// holdSignals removes the safepoints that run under a secret condition.
func holdSignals(pexe *ir.Module) error {
	original := findPolls(pexe)
	if !slices.ContainsFunc(original, poll.isSafepoint) {
		return nil
	}
	quiet, err := duplicate(pexe)
	if err != nil {
		return err
	}
	polls := findPolls(quiet)
	safepoints := slices.DeleteFunc(slices.Clone(polls), func(p poll) bool { return !p.isSafepoint() })
	removePolls(safepoints)
	// The handlers may have secrets too.
	quiet.Find(abi.EntryStart).Blocks[0].Insert(0, &ir.Value{Op: ir.OpCall, Type: ir.Void, Elem: safepoints[0].call.Elem, Args: safepoints[0].call.Args})

	unwinds := findUnwinding(quiet, taint.Analyse(quiet).Findings())
	removePolls(slices.DeleteFunc(slices.Clone(polls), func(p poll) bool { return p.isSafepoint() || p.branch.Block == nil || unwinds[p.call] }))
	guarded := taint.Analyse(quiet).GuardedBlocks()
	var held []poll
	for i, p := range polls {
		if !cfg.IsBranch(p.branch) && guarded[p.branch.Block] {
			held = append(held, original[i])
		}
	}
	removePolls(held)
	return nil
}

// findUnwinding finds the calls that may start a throw or a longjmp.
func findUnwinding(m *ir.Module, findings map[*ir.Global]*taint.Findings) map[*ir.Value]bool {
	callsOf := map[*ir.Global][]*ir.Value{}
	var work []*ir.Value
	for _, f := range m.Functions() {
		for v := range f.Instructions() {
			switch callee := v.Callee(); {
			case v.CalleeName() == abi.IntrinsicSetUnwinding && !v.Args[1].IsZero(), isCall(v) && callee == nil && findings[f] == nil:
				work = append(work, v)
			case callee != nil:
				callsOf[callee] = append(callsOf[callee], v)
			case isCall(v):
				for _, callee := range findings[f].Callees[v] {
					callsOf[callee] = append(callsOf[callee], v)
				}
			}
		}
	}
	found := map[*ir.Value]bool{}
	for i := 0; i < len(work); i++ { // the list grows
		f := work[i].Block.Func
		found[work[i]], work = true, append(work, callsOf[f]...)
		delete(callsOf, f)
	}
	return found
}
