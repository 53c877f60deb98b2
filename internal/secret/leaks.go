package secret

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// hazard is a way in which a secret shows.
type hazard struct{ what, wayOut string }

const orDeclassify = ", or pass the value through pnacl_declassify if it may be known"

var (
	branchHazard   = &hazard{"a secret decides this branch", "link with -fsecret=linearize" + orDeclassify}
	loopHazard     = &hazard{"a secret decides how long this loop runs", "give the loop a public bound and link with -fsecret=linearize" + orDeclassify}
	constantHazard = &hazard{"a secret is divided, which takes a time that depends on it", "link with -fsecret=linearize, which multiplies instead" + orDeclassify}
	divisionHazard = &hazard{"a division takes a time that depends on a secret", "divide by a constant" + orDeclassify}
	addressHazard  = &hazard{"a secret decides the address of this access", "go over every element and keep the one that is wanted" + orDeclassify}
	sizeHazard     = &hazard{"a secret decides how much memory is used here", "use the largest size" + orDeclassify}
	targetHazard   = &hazard{"a secret decides which function is called", "call each function under its own condition" + orDeclassify}
	floatHazard    = &hazard{"floating-point arithmetic takes a time that depends on a secret", "use integers" + orDeclassify}
)

// leak is one instruction at which a secret shows.
type leak struct {
	*hazard
	in  *instance
	at  *ir.Value
	why *step
}

func (a *analysis) leaks() (found []leak) {
	for _, in := range a.instances {
		for v := range in.function.Instructions() {
			if h, why := in.hazardAt(v); why.taint != 0 {
				found = append(found, leak{h, in, v, why.why})
			}
		}
	}
	return found
}

func (in *instance) hazardAt(v *ir.Value) (*hazard, secrecy) {
	operand := func(i int) secrecy { return in.operand(v, i).secrecy }
	name := v.CalleeName()
	switch kind, isMark := markOf(v); {
	case isMark && kind == abi.MarkCondition:
		return branchHazard, operand(1)
	case isBranch(v):
		if l := in.control.cycleOf[v.Block.ID]; l != nil && slices.ContainsFunc(v.Targets, func(to *ir.Block) bool { return in.control.ends(l, to) }) {
			return loopHazard, operand(0)
		}
		return branchHazard, operand(0)
	case v.PointerIndex() >= 0:
		return addressHazard, operand(v.PointerIndex())
	case v.Op == ir.OpExtractElement, v.Op == ir.OpInsertElement:
		return addressHazard, operand(len(v.Args) - 1)
	case v.Op.IsDivision() && v.Args[1].IsConstant():
		return constantHazard, operand(0)
	case v.Op.IsDivision():
		return divisionHazard, in.operands(v, 0).secrecy
	case v.Op >= ir.OpFAdd && v.Op <= ir.OpFRem, v.Op >= ir.OpFPToUI && v.Op <= ir.OpFPExt, v.Op == ir.OpFCmp, strings.HasPrefix(name, "llvm.sqrt."):
		return floatHazard, in.operands(v, 0).secrecy
	case v.Op == ir.OpAlloca, slices.Contains(allocators, name):
		return sizeHazard, in.operands(v, 0).secrecy
	case slices.Contains(copiers, name) && len(v.Args) == 4:
		if name != "memset" && operand(2).taint != 0 {
			return addressHazard, operand(2)
		} else if operand(1).taint != 0 {
			return addressHazard, operand(1)
		}
		return sizeHazard, operand(3)
	case v.Op == ir.OpCall && name == "":
		return targetHazard, operand(0)
	}
	return nil, secrecy{}
}

// report describes a leak at the nearest place that has a line: in a library without -g, that is its caller.
func (l leak) report() *diag.Error {
	at, in := l.at, l.in
	for depth := 0; at.Pos().File == "" && in.firstUse != nil && depth < 100; depth++ {
		at, in = in.firstAt, in.firstUse
	}
	e := diag.Errorf(at.Pos(), "%s", l.what)
	if at != l.at {
		e.Msg = "in " + functionOf(l.at) + ", called from here, " + e.Msg
	}
	describePath(e, l.why, at.Pos())
	return e.Note("%s", l.wayOut)
}

func functionOf(v *ir.Value) string {
	if frames := v.Loc.Frames(); len(frames) > 0 && frames[0].Function != "" {
		return frames[0].Function
	}
	return v.Block.Func.Name
}

// describePath adds the lines that the secret came through, from its mark on.
func describePath(e *diag.Error, last *step, end diag.Pos) {
	const longest = 8
	var path []*ir.Value
	for s := last; s != nil; s = s.from {
		path = append(path, s.at)
	}
	if len(path) == 0 {
		return
	}
	source := path[len(path)-1]
	line := func(p diag.Pos) diag.Pos { return diag.Pos{File: p.File, Line: p.Line} }
	if g := source.Args[1].Global; g != nil && source.Loc.Pos().Line == 0 {
		e.Note("the secret is %s", strings.TrimSuffix(g.Name+", at "+line(g.Pos()).String(), ", at "))
	} else {
		e.Note("the secret is declared at %v, in %s", line(source.Pos()), functionOf(source))
	}
	seen := map[diag.Pos]bool{{}: true, line(source.Pos()): true, line(end): true}
	for _, v := range slices.Backward(path) {
		if at := line(v.Pos()); !seen[at] && len(e.Notes) < longest {
			seen[at] = true
			e.Note("it flows through %v, in %s", at, functionOf(v))
		}
	}
}

// reports describes the leaks in the order of the source, one for each line, and for a library without lines one for each call.
func reports(leaks []leak) []*diag.Error {
	var all []*diag.Error
	// A loop's exit is also a branch of the source, and the loop says more.
	slices.SortStableFunc(leaks, func(a, b leak) int { return rank(a.hazard) - rank(b.hazard) })
	type place struct {
		diag.Pos
		*hazard
	}
	seen := map[place]bool{}
	for _, l := range leaks {
		e := l.report()
		at := place{diag.Pos{File: e.Pos.File, Line: e.Pos.Line}, l.hazard}
		if l.at.Pos().File == "" || l.hazard == loopHazard {
			at.hazard = branchHazard
		}
		if !seen[at] {
			seen[at], all = true, append(all, e)
		}
	}
	slices.SortStableFunc(all, func(a, b *diag.Error) int {
		if byFile := strings.Compare(a.Pos.File, b.Pos.File); byFile != 0 {
			return byFile
		}
		return a.Pos.Line - b.Pos.Line
	})
	return all
}

func rank(h *hazard) int {
	if h == branchHazard {
		return 1
	}
	return 0
}
