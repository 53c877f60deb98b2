package lower

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// NoSource names the compile unit of the functions that AdoptInlinedLines describes.
const NoSource = "<no debug information>"

// AdoptInlinedLines keeps the lines and variables of code that was inlined into a function without debug information, such as
// a comparison into qsort. llc would drop them. The function gets a description, in which its own code has line 0.
func AdoptInlinedLines(pexe *ir.Module) {
	const fullDebug, isDefinition, isOptimized = 1, 8, 16
	units := pexe.NamedNodes("llvm.dbg.cu")
	if len(units) == 0 {
		return
	}
	file := ir.NewDI(ir.DIFile, ir.DI{ir.FieldFilename: NoSource, ir.FieldDirectory: "."})
	unit := ir.NewDistinctDI(ir.DICompileUnit, ir.DI{
		ir.FieldLanguage: units[0].Uint(ir.FieldLanguage), ir.FieldFile: file, ir.FieldEmissionKind: fullDebug, ir.FieldIsOptimized: true,
	})
	for _, f := range pexe.Functions() {
		if f.DebugNode() != nil || !hasLines(f) {
			continue
		}
		subprogram := ir.NewDistinctDI(ir.DISubprogram, ir.DI{
			ir.FieldName: DisplayName(f.Name), ir.FieldFile: file, ir.FieldSPFlags: isDefinition | isOptimized, ir.FieldUnit: unit,
			ir.FieldType: ir.NewDI(ir.DISubroutineType, ir.DI{ir.FieldTypes: ir.Tuple()}),
		})
		f.Meta = ir.SetMeta(f.Meta, "dbg", subprogram)
		adopt(f, &ir.Loc{Scope: subprogram})
		pexe.SetNamed("llvm.dbg.cu", append(slices.Clip(units), unit)...)
	}
}

func hasLines(f *ir.Global) bool {
	for v := range f.Instructions() {
		if v.Loc != nil {
			return true
		}
	}
	return false
}

// adopt ends each chain of inlined calls at own.
func adopt(f *ir.Global, own *ir.Loc) {
	calls := map[*ir.MD]*ir.MD{nil: own.Node()}
	var extended func(call *ir.MD) *ir.MD
	extended = func(call *ir.MD) *ir.MD {
		if calls[call] == nil {
			calls[call] = calls[nil] // in case of a cycle
			if loc := call.Loc(); loc != nil {
				loc.InlinedAt = extended(loc.InlinedAt)
				calls[call] = loc.Node()
				calls[call].Distinct = true
			}
		}
		return calls[call]
	}
	for v := range f.Instructions() {
		if v.Loc == nil {
			v.Loc = own
			continue
		}
		loc := *v.Loc
		loc.InlinedAt, v.Loc = extended(loc.InlinedAt), &loc
	}
}
