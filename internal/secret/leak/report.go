package leak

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

func (l Leak) place() place {
	at, in, inside := l.At, l.In, ""
	if in == nil {
		return place{Pos: at.Pos()}
	}
	for at.Pos().File == "" {
		if in.Caller == nil {
			return place{inside: functionOf(l.At)}
		}
		at, in, inside = in.At, in.Caller, sourceName(in.Function.Name)
	}
	for s := l.Why; s != nil && marks.OwnPos(at).Line == 0; s = s.from {
		if s.At.Block != nil && s.At.Block.Func == in.Function && marks.OwnPos(s.At).Line != 0 {
			at = s.At
		}
	}
	return place{at.Pos(), inside}
}

// frames lists the lines from the leak out to the entry point, with the calls that were inlined.
func (l Leak) frames() []ir.Frame {
	frames := l.At.Loc.Frames()
	for in := l.In; in != nil && in.Caller != nil; in = in.Caller {
		frames = append(frames, in.At.Loc.Frames()...)
	}
	return slices.DeleteFunc(frames, func(f ir.Frame) bool { return f.Pos.Line == 0 })
}

// Report describes one leak alone.
func (l Leak) Report() *diag.Error { return l.heading().Note("%s", l.WayOut) }

// ReportOf also names a variable, if the source has a name for it.
func (l Leak) ReportOf(g *ir.Global) *diag.Error {
	e := l.heading()
	if name := cmp.Or(g.DebugNode().Get(ir.FieldName).Text(), sourceName(g.Name)); name != "" && !strings.HasPrefix(name, ".") {
		e.Note("the constant is %s", name)
	}
	return e.Note("%s", l.WayOut)
}

// heading has no column: that of an annotated file counts in the preprocessed text.
func (l Leak) heading() *diag.Error {
	p := l.place()
	e := diag.Errorf(lineOf(p.Pos), "%s", l.What)
	switch e.Rule = l.What; {
	case p.File == "":
		e.Msg = "in " + p.inside + ", which was compiled without -g, " + e.Msg
	case p.inside != "":
		e.Msg = "in " + p.inside + ", called from here, " + e.Msg
	}
	describePath(e, l.Why.path())
	return e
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

// markedVariable is the global whose annotation a mark stands for, or nil.
func markedVariable(mark *ir.Value) *ir.Global {
	if mark.Loc.Pos().Line != 0 || len(mark.Args) < 2 {
		return nil
	}
	return marks.VariableOf(mark.Args[1]).Global
}

// mostSteps is how many lines of a way a report shows, besides those that explain it.
const mostSteps = 8

// describePath adds the lines that the secret came through, from its mark on. Of a long way it leaves out the middle.
func describePath(e *diag.Error, path []*Step) {
	if len(path) == 0 {
		return
	}
	source := path[0].At
	if g := markedVariable(source); g != nil {
		name := cmp.Or(g.DebugNode().Get(ir.FieldName).Text(), sourceName(g.Name))
		e.NoteAt(lineOf(g.Pos()), "the secret is %s", strings.TrimSuffix(name+", at "+lineOf(g.Pos()).String(), ", at "))
	} else if source.Pos().File == "" {
		e.Note("the secret comes from %s", functionOf(source))
	} else {
		e.NoteAt(lineOf(source.Pos()), "the secret comes from %v, in %s", lineOf(source.Pos()), functionOf(source))
	}
	seen := map[diag.Pos]bool{{}: true, lineOf(source.Pos()): true, e.Pos: true}
	var spread, branch *Step // the last of each
	for _, s := range path {
		if s.isSpread {
			spread = s
		} else if s.At.Op == ir.OpBr || s.At.Op == ir.OpSwitch {
			branch = s
		}
	}
	path = slices.DeleteFunc(path, func(s *Step) bool {
		at := lineOf(marks.OwnPos(s.At))
		isRepeat := seen[at]
		seen[at] = true
		return isRepeat && s != spread && !s.isUnsure()
	})
	for i, s := range path {
		switch at := lineOf(marks.OwnPos(s.At)); {
		case s.isUnsure():
			e.NoteAt(at, "pnacl_public, in %s, is not sure to cover it: read it through pnacl_declassify(pointer) if only a run knows the place or the size", functionOf(s.At))
		case s == spread && at.Line == 0:
			e.Note("it is stored in %s, at a place that is not known exactly", functionOf(s.At))
		case s == spread:
			e.NoteAt(at, "it is stored at %v, in %s, at a place that is not known exactly", at, functionOf(s.At))
		case i < mostSteps/2-1 || i >= len(path)-mostSteps/2-1 || branch != nil && at == lineOf(marks.OwnPos(branch.At)):
			e.NoteAt(at, "it flows through %v, in %s", at, functionOf(s.At))
		case i == mostSteps/2-1:
			e.Note("...")
		}
	}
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
