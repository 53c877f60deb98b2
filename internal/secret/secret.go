// Package secret keeps secrets from steering a program's branches and addresses. It holds the two steps that the
// linker and the translator call, Check and Harden. The work is in the packages below it, each of which imports only
// those before it in this list.
//
//   - cfg has the loops and post-dominators on which the others must agree.
//   - marks puts calls where the source says \secret(), and carries them through the optimizer. The compiler needs no more.
//   - leak has the ways in which a secret shows, and the reports of those.
//   - flow follows the marks in the order in which the program runs, with the ranges of package interval.
//   - taint follows them coarsely through the whole program, and has flow clear what it can.
//   - shadow makes a pexe follow them as it runs.
//   - ranges bounds values and loops.
//   - linearize replaces secret branches by selects, and those by masks. It also repairs secret addresses and divisions.
//
// The link runs the analysis to report. The translator runs it again on the pexe, and only then changes the code.
package secret

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/ir/bitcode"
	"github.com/rules-pnacl/pnacl/internal/secret/linearize"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// The choices of -fsecret.
const (
	Warn      = "warn"
	Error     = "error"
	Linearize = "linearize"
)

// Check finds where the secrets of a finished pexe show, and records mode in it. What mode forbids, or cannot mend,
// is an error; in the mode Warn, it is returned. costs says what each repair of data flow takes.
func Check(pexe *ir.Module, mode string) (warnings, costs []*diag.Error, err error) {
	defer marks.Drop(pexe, marks.IsCondition)
	if !marks.Present(pexe) {
		return nil, nil, nil
	}
	pexe.SetNamed(abi.SecretMetadata, ir.Tuple(ir.Text(mode)))
	for _, f := range pexe.Functions() {
		f.ForwardLocals() // at -O0 a counter is in memory, where any store under a secret condition would make it secret
	}
	if mode == Linearize {
		if err := trapAtSecretFailures(pexe); err != nil {
			return nil, nil, err
		}
	}
	checked := pexe
	if mode == Warn && pexe.Find(abi.AlertsVariable) != nil { // its branches stay, so no handler need wait
		if checked, err = duplicate(pexe); err != nil {
			return nil, nil, err
		}
	}
	if err := holdSignals(checked); err != nil {
		return nil, nil, err
	}
	if mode == Linearize { // try it on a copy, so that the link fails and not the translation
		if pexe.Find(abi.SecretBytes) != nil {
			if err := taint.Join(taint.Analyse(pexe).MarkedConstants()); err != nil {
				return nil, nil, err
			}
		}
		if checked, err = duplicate(pexe); err != nil {
			return nil, nil, err
		}
		costs, err = linearize.Try(checked)
		return nil, costs, err
	}
	a := taint.Analyse(checked)
	found := append(a.MarkedConstants(), taint.Reports(a.LeaksAtLink())...)
	if mode == Error {
		return nil, nil, taint.Join(found)
	}
	return found, nil, nil
}

func duplicate(m *ir.Module) (*ir.Module, error) {
	data, err := bitcode.Write(m)
	if err != nil {
		return nil, err
	}
	return bitcode.Read(data)
}

// Harden does to a verified pexe what its -fsecret asked for, and takes the marks out. In every mode, what is
// branch-free in the pexe stays so on a native target.
func Harden(pexe *ir.Module, target *isa.Target) error {
	defer marks.Drop(pexe, func(abi.Mark) bool { return true })
	if !marks.Present(pexe) {
		return nil
	}
	var err error
	if mode := abi.SecretMode(pexe); target.IsWasm() {
		return refuseForWasm(pexe, mode)
	} else if mode == Linearize {
		err = linearize.Run(pexe, target)
	} else {
		a := taint.Analyse(pexe)
		if mode == Error {
			err = taint.Join(taint.Reports(a.Leaks()))
		}
		if err == nil {
			linearize.Lower(pexe, a, target)
		}
	}
	if err != nil {
		return err
	}
	if err := ir.Check(pexe); err != nil {
		return fmt.Errorf("after hardening: %w", err)
	}
	return nil
}

// refuseForWasm returns nil for the mode that demands nothing.
func refuseForWasm(pexe *ir.Module, mode string) error {
	if mode == Warn {
		return nil
	}
	for _, f := range pexe.Functions() {
		for v := range f.Instructions() {
			if marks.StartsSecret(v) {
				return diag.Errorf(v.Pos(), "-fsecret=%s demands constant time, which wasm32 cannot give to the secret in %s", mode, f.Name).
					Note("an engine compiles WebAssembly again, and may turn any choice into a branch").
					Note("translate for a native ISA; or link with -fsecret=warn, if the secret may show in the timing")
			}
		}
	}
	return nil
}
