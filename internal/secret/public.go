package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
)

// NotePublicCode tells the optimizer which functions and loops of a program never touch a secret, so that it may treat
// them as usual. finish must legalize the copy that it is given. What is found here decides only how fast the program is:
// Check looks at the result anew.
func NotePublicCode(program *ir.Module, mode string, finish func(*ir.Module) error) error {
	trial, err := duplicate(program)
	if err != nil {
		return err
	}
	copies := map[*ir.Block]*ir.Block{}
	originals := program.Functions()
	for i, f := range trial.Functions() {
		for j, b := range f.Blocks {
			copies[originals[i].Blocks[j]] = b
		}
	}
	var public survey
	if finish(trial) == nil { // or the optimizer must first remove what cannot be legalized
		public = surveyOf(trial, mode)
	}
	for _, f := range originals {
		loops := f.Loops().Loops
		if public.functions[f.Name] && (len(loops) > 0 || !public.leadsToSecrets[f.Name]) {
			marks.NotePublic(f)
			continue
		}
		for _, l := range loops {
			if !public.loops[copies[l.Header]] {
				marks.KeepScalar(l)
			}
		}
	}
	return nil
}

type survey struct {
	functions, leadsToSecrets map[string]bool
	loops                     map[*ir.Block]bool // by their headers
}

func surveyOf(pexe *ir.Module, mode string) survey {
	for _, f := range pexe.Functions() {
		f.ForwardLocals()
	}
	if mode == Linearize {
		trapAt(pexe, findFailures(pexe))
	}
	instructions, calls := taint.Analyse(pexe).Coarse().Touching(mode == Linearize)
	s := survey{map[string]bool{}, map[string]bool{}, map[*ir.Block]bool{}}
	for _, f := range pexe.Functions() {
		touches, leads := map[*ir.Block]bool{}, map[*ir.Block]bool{}
		for v := range f.Instructions() {
			if instructions[v] {
				touches[v.Block] = true
			} else if calls[v] {
				leads[v.Block] = true
			}
		}
		s.functions[f.Name], s.leadsToSecrets[f.Name] = len(touches) == 0, len(leads) > 0
		for _, l := range f.Loops().Loops {
			s.loops[l.Header] = !slices.ContainsFunc(l.Blocks, func(b *ir.Block) bool { return touches[b] || leads[b] })
		}
	}
	return s
}
