package taint

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

// place is where a message points: at a line, or in code without -g at the nearest call that has one.
type place struct {
	diag.Pos
	inside string // the function without lines
}

func lineOf(p diag.Pos) diag.Pos { return diag.Pos{File: p.File, Line: p.Line} }

// placeOf finds the place of v, to which a secret came by the way why.
func (in *instance) placeOf(v *ir.Value, why *Step) place {
	at, inside := v, ""
	for at.Pos().File == "" {
		if in.firstUse == nil {
			return place{inside: functionOf(v)}
		}
		at, in, inside = in.firstAt, in.firstUse, sourceName(in.function.Name)
	}
	for s := why; s != nil && marks.OwnPos(at).Line == 0; s = s.from {
		if s.At.Block != nil && s.At.Block.Func == in.function && marks.OwnPos(s.At).Line != 0 {
			at = s.At
		}
	}
	return place{at.Pos(), inside}
}

// report has no column: that of an annotated file counts in the preprocessed text.
func (p place) report(h *Hazard, why *Step) *diag.Error {
	e := diag.Errorf(lineOf(p.Pos), "%s", h.What)
	switch {
	case p.File == "":
		e.Msg = "in " + p.inside + ", which was compiled without -g, " + e.Msg
	case p.inside != "":
		e.Msg = "in " + p.inside + ", called from here, " + e.Msg
	}
	describePath(e, why)
	return e.Note("%s", h.WayOut)
}

func functionOf(v *ir.Value) string {
	for _, frame := range v.Loc.Frames() {
		if frame.Pos.Line != 0 && frame.Function != "" {
			return sourceName(frame.Function)
		}
	}
	return sourceName(v.Block.Func.Name)
}

func sourceName(name string) string {
	if name == "__main_argc_argv" || name == "__main_void" {
		return "main"
	}
	return demangle.Filter(strings.TrimPrefix(name, "__libc_"), demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones)
}

// describePath adds the lines that the secret came through, from its mark on.
func describePath(e *diag.Error, last *Step) {
	const longest = 8
	var path []*ir.Value
	for s := last; s != nil; s = s.from {
		path = append(path, s.At)
	}
	if len(path) == 0 {
		return
	}
	source := path[len(path)-1]
	if g := marks.VariableOf(source.Args[1]).Global; g != nil && source.Loc.Pos().Line == 0 {
		name := cmp.Or(g.DebugNode().Get(ir.FieldName).Text(), sourceName(g.Name))
		e.Note("the secret is %s", strings.TrimSuffix(name+", at "+lineOf(g.Pos()).String(), ", at "))
	} else if source.Pos().File == "" {
		e.Note("the secret comes from %s", functionOf(source))
	} else {
		e.Note("the secret comes from %v, in %s", lineOf(source.Pos()), functionOf(source))
	}
	seen := map[diag.Pos]bool{{}: true, lineOf(source.Pos()): true, e.Pos: true}
	for _, v := range slices.Backward(path) {
		if at := lineOf(marks.OwnPos(v)); !seen[at] && len(e.Notes) < longest {
			seen[at] = true
			e.Note("it flows through %v, in %s", at, functionOf(v))
		}
	}
}

// Reports describes the leaks: one for each expression or call, and one of each kind for each line.
func Reports(leaks []Leak) (all []*diag.Error) {
	slices.SortStableFunc(leaks, func(a, b Leak) int { return slices.Index(hazards, a.Hazard) - slices.Index(hazards, b.Hazard) })
	type key struct {
		place
		*Hazard
	}
	seen := map[key]bool{}
	for _, l := range leaks {
		at := l.in.placeOf(l.At, l.why)
		expression, kind := key{place: place{Pos: at.Pos}}, key{place{Pos: lineOf(at.Pos)}, l.Hazard}
		if at.File == "" {
			expression.place, kind.place = at, at
		}
		if l.Hazard == LoopHazard { // its exit is also a branch of the source
			kind.Hazard = BranchHazard
		}
		if !seen[expression] && !seen[kind] {
			all = append(all, at.report(l.Hazard, l.why))
		}
		seen[expression], seen[kind] = true, true
	}
	return InSourceOrder(all)
}

// InSourceOrder sorts reports by file and line.
func InSourceOrder(all []*diag.Error) []*diag.Error {
	slices.SortStableFunc(all, func(a, b *diag.Error) int {
		return cmp.Or(strings.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line)
	})
	return all
}

// Join makes one error of several reports.
func Join(found []*diag.Error) error {
	errs := make([]error, len(found))
	for i, e := range found {
		errs[i] = e
	}
	return errors.Join(errs...)
}
