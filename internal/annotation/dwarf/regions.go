package dwarf

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A region is the code that runs between an annotation's points of entry and exit, however it was inlined, copied
// or moved. To follow it through the code generator, each instruction gets a number for the set of regions that it is
// in, as the discriminator of its source line. The nexe's line table then tells the addresses.

// firstSet is above any discriminator that clang makes.
const firstSet = 1 << 28

// Tracker follows a pexe's annotations through one translation.
type Tracker struct {
	list     []*annotation.Annotation
	byID     map[uint64]*annotation.Annotation
	sets     [][]uint64
	numbers  map[string]int
	unit     *ir.MD // for the functions that have no debug information
	hasDebug bool   // of the pexe's own
}

// Track readies a verified pexe for the sandbox pass. It returns nil if there is no annotation.
func Track(pexe *ir.Module) (*Tracker, error) {
	list, err := annotation.Read(pexe)
	if len(list) == 0 {
		return nil, err
	}
	units := pexe.NamedNodes("llvm.dbg.cu")
	t := &Tracker{list: list, byID: map[uint64]*annotation.Annotation{}, numbers: map[string]int{}, hasDebug: len(units) > 0}
	live := annotation.LiveIDs(pexe)
	for _, a := range list {
		t.byID[a.ID], a.Stripped = a, !live[a.ID]
	}
	for _, f := range pexe.Functions() {
		for v := range f.Instructions() {
			if v.CalleeName() == abi.IntrinsicPoint {
				t.number(f)
				break
			}
		}
	}
	if t.hasDebug && t.unit != nil {
		pexe.SetNamed("llvm.dbg.cu", append(slices.Clip(units), t.unit)...)
	}
	return t, nil
}

// regionsAfter is the sorted set of regions that follows v.
func regionsAfter(open []uint64, v *ir.Value) []uint64 {
	if v.CalleeName() != abi.IntrinsicPoint {
		return open
	}
	id := v.Args[1].Int
	at, isOpen := slices.BinarySearch(open, id)
	switch point := abi.Point(v.Args[2].Int) &^ abi.PointQuiet; {
	case point == abi.PointEnter && !isOpen:
		return slices.Insert(slices.Clone(open), at, id)
	case point == abi.PointLeave && isOpen:
		return slices.Delete(slices.Clone(open), at, at+1)
	}
	return open
}

// openAtStart finds the regions that are open on every way to each block. One that an exception left ends where ways meet.
func openAtStart(order []*ir.Block) map[*ir.Block][]uint64 {
	starts := map[*ir.Block][]uint64{order[0]: nil}
	for changed := true; changed; {
		changed = false
		for _, b := range order {
			open := starts[b]
			for _, v := range b.Values {
				open = regionsAfter(open, v)
			}
			for _, next := range b.Succs() {
				known, isKnown := starts[next]
				both := slices.DeleteFunc(slices.Clone(open), func(id uint64) bool { return isKnown && !slices.Contains(known, id) })
				starts[next], changed = both, changed || len(both) < len(known)
			}
		}
	}
	return starts
}

func (t *Tracker) number(f *ir.Global) {
	if f.DebugNode() == nil {
		t.locate(f)
	}
	type key struct {
		scope *ir.MD
		set   int
	}
	scopes := map[key]*ir.MD{}
	order := f.ReversePostorder()
	starts := openAtStart(order)
	for _, b := range order {
		open := starts[b]
		for _, v := range b.Values {
			inside := open
			if open = regionsAfter(open, v); len(open) > len(inside) {
				inside = open
			}
			if len(inside) == 0 || v.Loc == nil || v.Op.IsDebug() {
				continue
			}
			k, loc := key{v.Loc.Scope, t.numberOf(inside)}, *v.Loc
			if scopes[k] == nil {
				scopes[k] = ir.NewDI(ir.DILexicalBlockFile, ir.DI{
					ir.FieldScope: k.scope, ir.FieldFile: k.scope.Get(ir.FieldFile), ir.FieldDiscriminator: firstSet + k.set,
				})
			}
			loc.Scope, v.Loc = scopes[k], &loc
		}
	}
}

func (t *Tracker) numberOf(set []uint64) int {
	key := fmt.Sprint(set)
	if _, known := t.numbers[key]; !known {
		t.numbers[key], t.sets = len(t.sets), append(t.sets, set)
	}
	return t.numbers[key]
}

// locate puts all of a function on one made-up line.
func (t *Tracker) locate(f *ir.Global) {
	const c11, linesOnly, isDefinition = 0x1d, 2, 8
	if t.unit == nil {
		file := ir.NewDI(ir.DIFile, ir.DI{ir.FieldFilename: "<no source>"})
		t.unit = ir.NewDistinctDI(ir.DICompileUnit, ir.DI{ir.FieldLanguage: c11, ir.FieldFile: file, ir.FieldEmissionKind: linesOnly})
	}
	file := t.unit.Get(ir.FieldFile)
	here := &ir.Loc{Line: 1, Scope: ir.NewDistinctDI(ir.DISubprogram, ir.DI{
		ir.FieldName: "annotated", ir.FieldFile: file, ir.FieldLine: 1, ir.FieldScopeLine: 1, ir.FieldSPFlags: isDefinition, ir.FieldUnit: t.unit,
		ir.FieldType: ir.NewDI(ir.DISubroutineType, ir.DI{ir.FieldTypes: ir.Tuple()}),
	})}
	f.StripDebug() // what was inlined may have some
	f.Meta = ir.SetMeta(f.Meta, "dbg", here.Scope)
	for v := range f.Instructions() {
		v.Loc = here
	}
}

// locateAll returns the annotations with their places in the linked file.
func (t *Tracker) locateAll(file File, target *isa.Target, sites []Site) ([]*annotation.Annotation, error) {
	if err := errors.Join(t.addSites(target, sites), t.readLines(file)); err != nil {
		return nil, fmt.Errorf("cannot locate the annotations: %w", err)
	}
	for _, a := range t.list {
		if a.Kind == annotation.Variable && len(a.Ranges) == 0 && len(a.Variables) > 0 {
			a.Ranges = dataRange(a.Variables[0])
		}
		a.Ranges = merged(a.Ranges)
		// The translator drops functions too.
		a.Stripped = a.Stripped || a.Kind != annotation.Variable && len(a.Ranges)+len(a.Points) == 0
	}
	return t.list, nil
}

// dataRange is where a global variable lies.
func dataRange(n *annotation.Name) []annotation.Range {
	for _, l := range n.Locations {
		if l.InMemory && len(l.Registers) == 0 {
			return []annotation.Range{{Low: l.Constant, High: l.Constant + uint64(n.Type.Size)}}
		}
	}
	return nil
}

func (t *Tracker) readLines(file File) error {
	if !file.HasSection(".debug_line") {
		return nil
	}
	data, err := file.DWARF()
	if err != nil {
		return err
	}
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if unit == nil {
			return err
		}
		if lines, err := data.LineReader(unit); err != nil {
			return err
		} else if lines != nil {
			if err := t.readRows(lines); !errors.Is(err, io.EOF) {
				return err
			}
		}
	}
}

func (t *Tracker) readRows(lines *dwarf.LineReader) error {
	var row dwarf.LineEntry
	var open []uint64
	for {
		from := row.Address
		if err := lines.Next(&row); err != nil {
			return err
		}
		for _, id := range open {
			if a := t.byID[id]; a != nil {
				a.Ranges = append(a.Ranges, annotation.Range{Low: from, High: row.Address})
			}
		}
		switch set := row.Discriminator - firstSet; {
		case row.Line == 0 && !row.EndSequence: // code of no line, such as a spill, belongs to what is before it
		case set >= 0 && set < len(t.sets) && !row.EndSequence:
			open = t.sets[set]
		default:
			open = nil
		}
	}
}

func merged(ranges []annotation.Range) (all []annotation.Range) {
	slices.SortFunc(ranges, func(a, b annotation.Range) int { return int(int64(a.Low - b.Low)) })
	for _, r := range ranges {
		if last := len(all) - 1; last >= 0 && r.Low <= all[last].High {
			all[last].High = max(all[last].High, r.High)
		} else if r.Low < r.High {
			all = append(all, r)
		}
	}
	return all
}
