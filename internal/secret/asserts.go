package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
)

// A failed assert prints, and abort raises a signal. Neither can be a decoy, so under a secret condition each becomes
// a trap, which can. A copy of the program in which all are traps shows where that is.

func findFailures(m *ir.Module) (calls []*ir.Value) {
	for _, f := range m.Functions() {
		for _, b := range f.Blocks {
			if i := slices.IndexFunc(b.Values, func(v *ir.Value) bool { return marks.IsFailure(v.CalleeName()) }); i >= 0 {
				calls = append(calls, b.Values[i])
			}
		}
	}
	return calls
}

func trapAt(m *ir.Module, calls []*ir.Value) {
	if len(calls) == 0 {
		return
	}
	trap, changed := m.Symbols().Declare("llvm.trap", ir.Func(ir.Void)), map[*ir.Global]bool{}
	for _, call := range calls {
		b := &ir.Builder{Block: call.Block, Loc: call.Loc}
		from := slices.Index(b.Block.Values, call)
		for _, v := range b.Block.Values[from:] {
			v.Block = nil
		}
		b.Block.Values, changed[b.Block.Func] = b.Block.Values[:from], true
		b.Call(trap)
		b.Unreachable()
	}
	for f := range changed {
		f.Prune()
		f.RemoveDeadValues(func(v *ir.Value) bool { return v.Op.IsPure() && !v.Op.IsDivision() })
	}
}

// trapAtSecretFailures changes the failures that run under a secret condition. The others keep their messages.
func trapAtSecretFailures(pexe *ir.Module) error {
	original := findFailures(pexe)
	if len(original) == 0 {
		return nil
	}
	quiet, err := duplicate(pexe)
	if err != nil {
		return err
	}
	calls := findFailures(quiet)
	blocks := make([]*ir.Block, len(calls))
	for i, call := range calls {
		blocks[i] = call.Block
	}
	trapAt(quiet, calls)
	guarded := taint.Analyse(quiet).GuardedBlocks()
	var secret []*ir.Value
	for i, b := range blocks {
		if guarded[b] {
			secret = append(secret, original[i])
		}
	}
	trapAt(pexe, secret)
	return nil
}
