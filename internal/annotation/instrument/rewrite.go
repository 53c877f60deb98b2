package instrument

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// The names that the rewritten text adds. All are gone before the optimizer runs.
const (
	hookFunction = "__pnacl_hook" // int (int site, int point)
	holderPrefix = "__pnacl_hooks_"
	typePrefix   = "__pnacl_type_"
	valuePrefix  = "__pnacl_value_"
)

// An edit replaces the bytes from from to to.
type edit struct {
	from, to int
	text     string
}

func (f *File) edited(edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	var text strings.Builder
	done := 0
	for _, e := range edits {
		text.WriteString(f.text[done:e.from] + e.text)
		done = e.to
	}
	return text.String() + f.text[done:]
}

// commonEdits take out the macros and the annotations of statements, and put tags on declarations.
func (f *File) commonEdits() (edits []edit) {
	for _, t := range f.defines {
		edits = append(edits, edit{t.At, t.After(), ""})
	}
	for _, s := range f.sites {
		first, last, text := s.literals[0], s.literals[len(s.literals)-1], fmt.Sprintf(`"%s%d"`, tagPrefix, s.number)
		if s.kind == annotation.Statement {
			first, last, text = f.tokens[s.first], f.tokens[s.last], ""
			if f.at(s.statement) == "}" { // a label may end a block
				text = ";"
			}
		}
		edits = append(edits, edit{first.At, last.After(), text + f.resume(last.After())})
	}
	return edits
}

// rewritten is the text in which each annotation has hooks: calls that mark its places in the code.
func (f *File) rewritten() string {
	declaration := "int " + hookFunction + "(int, int) __attribute__((__nothrow__));"
	if f.CXX {
		declaration = `extern "C" ` + declaration
	}
	edits := []edit{{f.tokens[0].At, f.tokens[0].At, declaration}}
	for _, s := range f.sites {
		edits = append(edits, f.hooks(s)...)
	}
	return f.edited(slices.Concat(edits, f.tagFields(), f.hideConstants(), f.commonEdits()))
}

func (f *File) hooks(s *site) (edits []edit) {
	// add puts a hook after a token, in the place of the %s.
	add := func(token int, format string, point abi.Point) {
		at := f.tokens[token].After()
		edits = append(edits, edit{at, at, " " + fmt.Sprintf(format, f.hook(s, point, at)) + f.resume(at)})
	}
	const asStatement, aroundNext = "(void)(%s);", "if (%s) {} else"
	// addToCondition puts a hook before each test of a for or while, and reports whether the loop has one.
	addToCondition := func(open int, point abi.Point) bool {
		token := open
		if f.at(open-1) == "for" {
			token = f.declarationEnd(open + 1)
		}
		if f.isClose(token) || f.startsDeclaration(token+1) || f.at(open-1) == "for" && f.at(f.declarationEnd(token+1)) != ";" {
			return false
		}
		add(token, map[bool]string{true: "(void)(%s), 1", false: "(void)(%s),"}[f.at(token+1) == ";"], point)
		return true
	}
	switch end := f.declarationEnd(s.first); {
	case s.kind == annotation.Statement:
		add(f.before(s), aroundNext, abi.PointEnter)
	case s.kind == "" || s.kind == annotation.Variable && !s.contract.IsExecutable():
	case len(s.bodies) > 0:
		for _, body := range s.bodies {
			add(body, asStatement, abi.PointEnter)
		}
	case s.isGlobal:
		add(end, fmt.Sprint("__attribute__((__used__)) static void ", holderPrefix, s.number, "(void) { ", asStatement, " }"), abi.PointEnter)
	case f.at(f.parent[s.first]-1) == "for":
		addToCondition(f.parent[s.first], abi.PointEnter)
	case f.at(end) == ";":
		add(end, asStatement, abi.PointEnter)
	}
	if !f.isLoop(s) {
		return edits
	}
	head := s.statement
	if f.at(head) != "do" {
		head = f.partner[head+1]
	}
	if len(s.contract.Tests(acsl.Invariant)) > 0 && (head == s.statement || !addToCondition(s.statement+1, abi.PointTest)) {
		add(head, aroundNext, abi.PointTest)
	}
	if s.contract.Has(acsl.OpCount) {
		add(head, aroundNext, abi.PointRound)
	}
	return edits
}

// hook is a call, after one declaration for the type of each name and one for its value. The line of those tells
// the place in the predicate, for clang's errors.
func (f *File) hook(s *site, point abi.Point, at int) string {
	text := "__extension__({"
	for i, e := range f.namesAt(s, point) {
		name := e.Name
		if e.Op == acsl.OpName {
			name = cmp.Or(s.renamed[name], name)
		}
		text += fmt.Sprintf("\n# %d \"<annotation %d>\"\n__typeof__(%s) *%s = 0;", e.At+1, s.number, name, temporary(typePrefix, s, point, i))
		if e.Op == acsl.OpName {
			text += fmt.Sprintf(" %s %s = (%s);", map[bool]string{false: "__auto_type", true: "auto &&"}[f.CXX], temporary(valuePrefix, s, point, i), name)
		}
	}
	text += fmt.Sprintf("%s(void)0; }), %s(%d, %d)", f.resume(at), hookFunction, s.number, point)
	if f.CXX {
		return "!__builtin_is_constant_evaluated() && (" + text + ")"
	}
	return text
}

func temporary(prefix string, s *site, point abi.Point, i int) string {
	return fmt.Sprintf("%s%d_%d_%d", prefix, s.number, point, i)
}

// namesAt lists the first use of each variable and type that a hook must resolve. A loop's invariants have a hook
// of their own, since they may name what the loop declares.
func (f *File) namesAt(s *site, point abi.Point) (names []*acsl.Expr) {
	add := func(e *acsl.Expr) bool {
		isNamed := e.Op == acsl.OpName || e.Name != "" && (e.Op == acsl.OpCast || e.Op == acsl.OpSizeOf)
		if isNamed && !slices.ContainsFunc(names, func(known *acsl.Expr) bool {
			return known.Name == e.Name && (known.Op == acsl.OpName) == (e.Op == acsl.OpName)
		}) {
			names = append(names, e)
		}
		return true
	}
	for _, c := range s.contract.Clauses {
		switch inLoop := f.isLoop(s) && c.Keyword == acsl.Invariant; {
		case inLoop && point == abi.PointTest, !inLoop && point == abi.PointEnter:
			c.Test.Walk(add)
		case point == abi.PointEnter:
			c.Test.Walk(func(e *acsl.Expr) bool {
				if e.Op == acsl.OpOld {
					e.Walk(add)
				}
				return true
			})
		}
	}
	return names
}
