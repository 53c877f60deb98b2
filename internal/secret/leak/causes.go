package leak

// A report stands for one cause. In the user's own files, those with a mark or with main, that is a line. In a library
// it is a function, with all its lines that leak in the same way, and with all that leaks only because of its branches.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// cause is the leaks of one report.
type cause struct {
	Leak
	lines     []diag.Pos // the others
	callers   []ir.Frame // in the user's files
	followers []string   // the functions that leak because of it
}

type causeKey struct {
	place
	*Hazard
}

// usersFiles finds the files that hold the marks, and the outermost calls.
func usersFiles(leaks []Leak) map[string]bool {
	files, seen := map[string]bool{"": true}, map[*Call]bool{}
	for _, l := range leaks {
		if path := l.Why.path(); len(path) > 0 {
			if files[path[0].At.Pos().File] = true; markedVariable(path[0].At) != nil {
				files[markedVariable(path[0].At).Pos().File] = true
			}
		}
		if seen[l.In] {
			continue
		}
		if frames := l.frames(); len(frames) > 0 {
			seen[l.In], files[frames[len(frames)-1].Pos.File] = true, true
		}
	}
	return files
}

// firstBranch is the earliest of some branches on the way to a leak, or nil.
func (l Leak) firstBranch(among map[*ir.Value]bool) *ir.Value {
	for _, s := range l.Why.path() {
		if among[s.At] && s.At != l.At {
			return s.At
		}
	}
	return nil
}

// firstCalls finds for each branch the first of the user's lines that calls a library, in which the branch then shows.
// Later calls show it too, once it has changed a stream or the heap.
func firstCalls(leaks []Leak, branches map[*ir.Value]bool) map[*ir.Value]int {
	lines := map[*ir.Value]int{}
	for _, l := range leaks {
		branch, at := l.firstBranch(branches), l.place()
		if line, isKnown := lines[branch]; branch != nil && at.inside != "" && at.File == branch.Pos().File && at.Line >= branch.Pos().Line && (!isKnown || at.Line < line) {
			lines[branch] = at.Line
		}
	}
	return lines
}

func (c *Call) depth() (n int) {
	for ; c != nil; c = c.Caller {
		n++
	}
	return n
}

// Reports describes the leaks, with one report for each cause.
func Reports(leaks []Leak) (all []*diag.Error) {
	slices.SortStableFunc(leaks, func(a, b Leak) int {
		return cmp.Or(slices.Index(hazards, a.Hazard)-slices.Index(hazards, b.Hazard), a.In.depth()-b.In.depth())
	})
	isUsers, isBranch, isFirst := usersFiles(leaks), map[*ir.Value]bool{}, map[*ir.Value]bool{}
	for _, l := range leaks {
		isBranch[l.At] = l.At.Op.IsTerminator()
	}
	for _, l := range leaks {
		isFirst[l.At] = isFirst[l.At] || isBranch[l.At] && l.firstBranch(isBranch) == nil
	}
	firstCall := firstCalls(leaks, isFirst)
	var causes []*cause
	var followers []Leak
	byKey, byLeak := map[causeKey]*cause{}, map[*ir.Value]*cause{}
	for _, l := range leaks {
		at := l.place()
		expression, kind := causeKey{place: place{Pos: at.Pos}}, causeKey{place{Pos: lineOf(at.Pos)}, l.Hazard}
		isInLibrary := !isUsers[at.File] || at.inside != ""
		switch first := l.firstBranch(isFirst); {
		case first != nil && (!isUsers[at.File] || isInLibrary && (first.Pos().File == "" || !isUsers[first.Pos().File] || at.File == "" || at.Line != firstCall[first])):
			followers = append(followers, l)
			continue
		case at.File == "":
			expression.place, kind.place = at, at
		case isUsers[at.File]:
		case at.inside == "":
			kind.place = place{diag.Pos{File: at.File}, functionOf(l.At)}
		}
		if l.Hazard == LoopHazard { // its exit is also a branch of the source
			kind.Hazard = BranchHazard
		}
		c := cmp.Or(byKey[expression], byKey[kind])
		if c == nil {
			c = &cause{Leak: l}
			causes = append(causes, c)
		}
		byKey[expression], byKey[kind], byLeak[l.At] = c, c, c
		if !isUsers[at.File] {
			c.add(l, lineOf(at.Pos), isUsers)
		}
	}
	for _, l := range followers {
		first := l.firstBranch(isFirst)
		if c := byLeak[first]; functionOf(l.At) == functionOf(c.At) && l.place().File != "" && first.Block.Func == c.Function() {
			c.add(l, lineOf(l.place().Pos), isUsers)
		} else {
			c.followers = appendNew(c.followers, functionOf(l.At))
		}
	}
	for _, c := range causes {
		all = append(all, c.report())
	}
	return InSourceOrder(all)
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (c *cause) add(l Leak, line diag.Pos, isUsers map[string]bool) {
	if line != lineOf(c.place().Pos) {
		c.lines = appendNew(c.lines, line)
	}
	frames := l.frames()
	if i := slices.IndexFunc(frames, func(f ir.Frame) bool { return isUsers[f.Pos.File] }); i >= 0 {
		c.callers = appendNew(c.callers, ir.Frame{Function: frames[i].Function, Pos: lineOf(frames[i].Pos)})
	}
}

func (c *cause) report() *diag.Error {
	e := c.heading()
	for _, f := range c.callers {
		e.NoteAt(f.Pos, "%s is reached from %v, in %s", functionOf(c.At), f.Pos, sourceName(f.Function))
	}
	if len(c.lines) > 0 {
		slices.SortFunc(c.lines, func(a, b diag.Pos) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
		var names []string
		for _, at := range c.lines {
			if at.File == e.Pos.File {
				names = append(names, fmt.Sprint("line ", at.Line))
			} else {
				names = append(names, at.String())
			}
		}
		e.Note("it also shows at %s", strings.Join(names, ", "))
	}
	if most := 8; len(c.followers) > most {
		c.followers = append(c.followers[:most], fmt.Sprint("and ", len(c.followers)-most, " more"))
	}
	if len(c.followers) > 0 {
		e.Note("what this decides then shows in %s", strings.Join(c.followers, ", "))
	}
	if c.IsCoarse {
		e.Note("this call was too large to follow step by step, so the report may be false")
	}
	return e.Note("%s", c.WayOut)
}
