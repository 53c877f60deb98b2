package instrument

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// tagPrefix starts the string that stands for a site's predicate while clang sees it.
const tagPrefix = "pnacl.site."

// firstBraceLine is above the lines of any real file.
const firstBraceLine = 1 << 24

// A target is something on which clang has put a site's tag.
type target struct {
	site  *site
	value *ir.Value // a global, the address of a local, or for a field the call that yields its address
	call  *ir.Value // of llvm.var.annotation or llvm.ptr.annotation; nil for a global
}

// textOf is the string at an address, or "".
func textOf(tag *ir.Value) string {
	if tag.Op != ir.OpGlobal || tag.Global.Init == nil || tag.Global.Init.Op != ir.OpData {
		return ""
	}
	return strings.TrimSuffix(string(tag.Global.Init.Extra.Data), "\x00")
}

func (f *File) siteOf(tag *ir.Value) *site {
	digits, found := strings.CutPrefix(textOf(tag), tagPrefix)
	if number, err := strconv.ParseUint(digits, 10, 31); found && err == nil && int(number) < len(f.sites) {
		return f.sites[number]
	}
	return nil
}

const globalAnnotations = "llvm.global.annotations"

func (f *File) targets(m *ir.Module) (found []target) {
	if list := m.Find(globalAnnotations); list != nil {
		for _, entry := range list.Init.Args {
			found = append(found, target{f.siteOf(entry.Args[1]), entry.Args[0], nil})
		}
	}
	for _, function := range m.Functions() {
		for v := range function.Instructions() {
			if strings.HasPrefix(v.CalleeName(), "llvm.var.annotation.") {
				found = append(found, target{f.siteOf(v.Args[2]), v.Args[1], v})
			} else if strings.HasPrefix(v.CalleeName(), "llvm.ptr.annotation.") {
				found = append(found, target{f.siteOf(v.Args[2]), v, v})
			}
		}
	}
	return slices.DeleteFunc(found, func(t target) bool { return t.site == nil })
}

// survey has clang say what each annotated declaration is, and where the bodies of those functions start. A prototype's
// annotation so finds its definition. Each brace gets a line of its own, whose number tells the token.
func (f *File) survey() error {
	if !slices.ContainsFunc(f.sites, func(s *site) bool { return s.kind == "" }) {
		return nil
	}
	edits := f.commonEdits()
	for i, t := range f.tokens {
		if t.Text == "{" {
			edits = append(edits, numbered(i, t))
		}
	}
	if f.HasSecret() {
		edits = append(edits, f.numberFields()...)
	}
	for _, s := range f.sites {
		if s.kind == "" && s.isSecret() { // clang leaves out a constant whose value it has copied
			edits = append(edits, f.withAttribute(s, "__used__"))
		}
	}
	var flags []string
	if !f.CXX { // so that the names in an unused function's annotation are checked too
		flags = []string{"-femit-all-decls"}
	}
	m, err := f.compile(f.edited(edits), flags...)
	if err != nil {
		return err
	}
	for _, t := range f.targets(m) {
		f.note(t)
	}
	if f.HasSecret() {
		f.surveyFields(m)
	}
	bodies := map[int]bool{}
	for _, function := range m.Functions() {
		bodies[f.bodyOf(function)] = true
	}
	for _, s := range f.sites {
		if f.noteUndefinedMember(s); s.kind == "" && f.looksLikeStatement(s, bodies) {
			return f.fault(s, -1, "this annotation is on neither a declaration nor a labelled statement", "put a label before it, as in step1: PNACL_ANNOT(...)")
		}
	}
	return nil
}

// numbered puts a token on a line whose number tells it.
func numbered(i int, t ctoken.Token) edit {
	return edit{t.At, t.After(), fmt.Sprintf("\n# %d \"<survey>\" 3\n%s\n# 1 \"<survey>\" 3\n", firstBraceLine+i, t.Text)}
}

// bodyOf is the token that opens a function's body, or negative.
func (f *File) bodyOf(function *ir.Global) int {
	return int(function.DebugNode().Uint(ir.FieldScopeLine)) - firstBraceLine
}

func (f *File) note(t target) {
	s, function := t.site, t.value.Global
	switch {
	case function != nil && function.IsDeclaration():
		return
	case function != nil && function.Kind == ir.Function:
		s.kind = annotation.Function
	case function != nil:
		s.kind, s.isGlobal = annotation.Variable, function.DebugNode().Get(ir.FieldScope).Subprogram() == nil
		s.noteConstant(function.DebugNode(), function)
		return
	default:
		s.kind, s.isField, function = annotation.Variable, t.value == t.call, t.call.Block.Func
		if variable := declarations(function)[t.value]; variable.Uint(ir.FieldArg) == 0 {
			s.noteConstant(variable, nil)
			return
		}
	}
	if body := f.bodyOf(function); body >= 0 && !slices.Contains(s.bodies, body) {
		s.bodies = append(s.bodies, body)
		f.noteRenamed(s, function)
	}
}

// declarations gives the variable that lives at each address of a function.
func declarations(function *ir.Global) map[*ir.Value]*ir.MD {
	variables := map[*ir.Value]*ir.MD{}
	for v := range function.Instructions() {
		if v.Op == ir.OpDbgDeclare && len(v.Args) == 1 {
			variables[v.Args[0]] = v.Extra.MD[0]
		}
	}
	return variables
}

// looksLikeStatement tells an expression from the declarations that may leave no trace, such as one in dead code.
func (f *File) looksLikeStatement(s *site, bodies map[int]bool) bool {
	around := f.parent[s.first]
	for around >= 0 && !bodies[around] {
		around = f.parent[around]
	}
	next := s.last + 1
	isDeclaration := f.tokens[next].Kind == ctoken.Word && (f.tokens[next+1].Kind == ctoken.Word || f.isAny(next+1, "* & :: <"))
	return around >= 0 && f.isAny(f.before(s), "; { } ) else do") && !isDeclaration && !f.isAny(next, "; , = )")
}

func (f *File) isLoop(s *site) bool {
	return s.kind == annotation.Statement && f.isAny(s.statement, "for while do")
}

// checkPlacement refuses what means nothing on the site's kind of entity.
func (f *File) checkPlacement(s *site) error {
	if s.kind == annotation.Function && len(s.bodies) == 0 {
		return f.fault(s, -1, "the function has no plain body that could be annotated", "write one in braces, with any try block inside")
	}
	for _, c := range s.contract.Clauses {
		refuse := func(op, message, hint string) error {
			at := c.At
			if e := c.Test.Find(op); e != nil {
				at = e.At
			}
			return f.fault(s, at, message, hint)
		}
		uses := func(op string) bool { return c.Test.Find(op) != nil }
		looksBack := c.Keyword == acsl.Ensures || c.Keyword == acsl.Invariant && f.isLoop(s)
		switch {
		case s.kind == "":
		case s.kind == annotation.Variable && c.Keyword != acsl.Invariant:
			return refuse("", "a variable has no "+c.Keyword, `did you mean \invariant?`)
		case s.kind == annotation.Function && c.Keyword == acsl.Assert:
			return refuse("", `a function has no \assert`, `did you mean \requires?`)
		case c.Secret && s.kind != annotation.Variable:
			return refuse("", "only a variable can be secret, and this is a "+s.kind, "annotate the parameter or variable that holds the secret")
		case c.Exempt && s.kind != annotation.Function:
			return refuse("", "only a function can be exempt, and this is a "+s.kind, "move the code into a function, and annotate that")
		case s.isField && (c.Test != nil || c.Sensitive):
			return refuse("", `a field can only be \secret()`, "say the rest of the variables that hold it")
		case uses(acsl.OpResult) && (s.kind != annotation.Function || c.Keyword != acsl.Ensures):
			return refuse(acsl.OpResult, `\result is known only in a function's \ensures`, "")
		case uses(acsl.OpCount) && (!f.isLoop(s) || !looksBack):
			return refuse(acsl.OpCount, `\count() is known only in the \ensures or \invariant of a loop`, "put the annotation right before the for, while or do")
		case uses(acsl.OpOld) && !looksBack:
			return refuse(acsl.OpOld, `\old is known only in \ensures, and in a loop's \invariant`, "")
		}
	}
	return nil
}
