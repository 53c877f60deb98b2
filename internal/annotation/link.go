package annotation

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// BorrowedDebug is the producer of debug information that the user did not ask for. It gives reports of secrets
// their lines, and the link then drops it.
const BorrowedDebug = "pnacl: lines for secrets"

// place tells the annotations of a header in several objects to be the same, however each spelled its path.
type place struct {
	file, predicate string
	line            int
}

func (a *Annotation) place() place { return place{filepath.Base(a.File), a.Predicate, a.Line} }

// Unattached warns of each annotated declaration that the merged program uses, and whose definition lacks the annotation.
func Unattached(m *ir.Module) (warnings []*diag.Error, err error) {
	list, err := Read(m)
	if len(list) == 0 {
		return nil, err
	}
	attached, symbols := map[place]bool{}, m.Symbols()
	for _, a := range list {
		attached[a.place()] = attached[a.place()] || !a.Stripped
	}
	for _, a := range list {
		if a.Awaits != "" && symbols.Find(a.Awaits) != nil && !attached[a.place()] {
			attached[a.place()] = true
			warnings = append(warnings, diag.Errorf(a.Pos(), "this annotation has no effect in the file that defines %s, which does not see it", a.Awaits).
				Note("include the declaration there, or annotate a variable or statement of the caller"))
		}
	}
	return warnings, nil
}

// RemoveOptimizationBarriers removes the barriers that were only meant for the optimizer.
func RemoveOptimizationBarriers(m *ir.Module) {
	if !slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return strings.HasPrefix(g.Name, abi.OptimizationBarrierPrefix) }) {
		return
	}
	for _, f := range m.Functions() {
		same := map[*ir.Value]*ir.Value{}
		for v := range f.Instructions() {
			if strings.HasPrefix(v.CalleeName(), abi.OptimizationBarrierPrefix) && len(v.Args) == 2 {
				same[v] = v.Args[1]
			}
		}
		f.Replace(same)
		f.RemoveValues(func(v *ir.Value) bool { return same[v] != nil })
	}
}

// ListOnce lists each annotation of a finished program once, and says which have lost all their code.
func ListOnce(m *ir.Module) error {
	list, err := Read(m)
	if len(list) == 0 {
		return err
	}
	live, hasCode := LiveIDs(m), map[place]bool{}
	for _, a := range list {
		a.Stripped, a.Awaits = !live[a.ID], ""
		hasCode[a.place()] = hasCode[a.place()] || !a.Stripped
	}
	listed := map[uint64]bool{}
	Write(m, slices.DeleteFunc(list, func(a *Annotation) bool {
		repeats := listed[a.ID] || a.Stripped && hasCode[a.place()]
		listed[a.ID], hasCode[a.place()] = true, true
		return repeats
	}))
	units := m.NamedNodes("llvm.dbg.cu")
	if len(units) > 0 && !slices.ContainsFunc(units, func(unit *ir.MD) bool { return unit.Get(ir.FieldProducer).Text() != BorrowedDebug }) {
		m.StripDebug()
	}
	return nil
}

// LiveIDs is the set of the annotations that still have code.
func LiveIDs(m *ir.Module) map[uint64]bool {
	live := map[uint64]bool{}
	for _, f := range m.Functions() {
		for v := range f.Instructions() {
			if v.CalleeName() == abi.IntrinsicPoint {
				live[v.Args[1].Int] = true
			}
		}
	}
	return live
}
