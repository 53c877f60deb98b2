package irimport

import (
	"fmt"
	"strconv"
	"strings"

	llir "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/value"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

const (
	identifier = `[-\w$.]+`
	simpleType = `(?:\bi\d+|\bfloat|\bdouble|\bptr|<\d+ x \w+>)`
)

var (
	// looksLikeIR finds what IR has and CPU assembly lacks: an assignment, a type, or an atomic ordering.
	looksLikeIR = lazy.MustCompile(`(?m)^\s*[$%]` + identifier + `\s*=[^=]|\b(i\d+|float|double|void|label|store ptr)([ *,>]|$)|` +
		`\b(seq_cst|acq_rel|acquire|release|unreachable)\s*$`)
	// In clang's form of the body, $N is an operand, and $$ ${:uid} $( $| $) stand for $ %= { | }.
	escape        = lazy.MustCompile(`\$(\d+|\{[^}]*\}|[$(|)])`)
	assignment    = lazy.MustCompile(`^\s*\$(\d+)\s*=`)
	opaquePtr     = lazy.MustCompile(`(^|[^-\w$.%@])ptr\b`)
	globalName    = lazy.MustCompile(`(?:\(([^()]*\.\.\.)\)\s*)?@(` + identifier + `)`)
	typedLocal    = lazy.MustCompile(`(` + simpleType + `)[ \t]+%(` + identifier + `)[ \t]*([(=]?)`)
	typeSuffix    = lazy.MustCompile(`^(v\d+)?[if]\d+$`)
	undefinedName = lazy.MustCompile(`unable to locate local identifier "([^"]*)".*`)
	operandNames  = lazy.MustCompile(`pnacl\.(?:in|out)\.(\d+)`)
)

var plainEscapes = map[string]string{"$$": "$", "${:uid}": "0", "$(": "{", "$|": "|", "$)": "}"}

// A template is the body of an asm call, on its way to being the text of a module.
type template struct {
	call     *ir.Value
	operands []operand
	assigned []bool   // by operand
	lines    []string // of the body, with names in place of operands
}

func inputName(operand int) string  { return "pnacl.in." + strconv.Itoa(operand) }
func outputName(operand int) string { return "pnacl.out." + strconv.Itoa(operand) }

func newTemplate(call *ir.Value) *template {
	t := &template{call: call, operands: operandsOf(call)}
	t.assigned = make([]bool, len(t.operands))
	for line := range strings.SplitSeq(call.Args[0].Extra.Asm.Text, "\n") {
		line, _, _ = strings.Cut(line, ";")
		target := assignment.FindStringSubmatch(line)
		if target == nil {
			t.lines = append(t.lines, escape.ReplaceAllStringFunc(line, t.unescape))
			continue
		}
		// The right side still sees the value that a "+r" operand came in with.
		rest, i := escape.ReplaceAllStringFunc(line[len(target[0]):], t.unescape), t.number(target[1])
		switch {
		case !t.operands[i].output:
			fail("it assigns to %%%d, which is an input", i)
		case t.assigned[i]:
			fail("it assigns to %%%d twice; name the first value, as in %%%%first", i)
		}
		t.assigned[i] = true
		t.lines = append(t.lines, "%"+outputName(i)+" ="+rest)
	}
	return t
}

func (t *template) number(digits string) int {
	i, err := strconv.Atoi(digits)
	if err != nil || i >= len(t.operands) {
		fail("it has no operand %s; an operand takes no modifier, and a name of its own is written %%%%name", digits)
	}
	return i
}

func (t *template) unescape(sequence string) string {
	if plain, ok := plainEscapes[sequence]; ok {
		return plain
	}
	i := t.number(sequence[1:])
	switch o := t.operands[i]; {
	case t.assigned[i] || o.output && o.input < 0 && !o.inMemory():
		return "%" + outputName(i)
	case o.output && !o.inMemory():
		return "%" + inputName(t.operandOf(o.input))
	case o.codes == "i" || o.codes == "n": // some places in IR take only a literal
		if literal := t.call.CallArgs()[o.arg]; literal.Op == ir.OpConst && literal.Type.Kind == ir.IntKind && literal.Type.Bits <= 64 {
			return strconv.FormatInt(literal.Signed(), 10)
		}
	}
	return "%" + inputName(i)
}

func (t *template) operandOf(arg int) int {
	for i, o := range t.operands {
		if o.arg == arg {
			return i
		}
	}
	return -1
}

// module is the text to parse: the function, whose body starts on line 2, then a declaration of each global in it.
func (t *template) module() string {
	var params []string
	for i, arg := range t.call.CallArgs() {
		params = append(params, fmt.Sprintf("%v %%%s", arg.Type, inputName(t.operandOf(i))))
	}
	body := strings.Join(t.lines, "\n")
	text := fmt.Sprintf("define void @pnacl.asm(%s) { entry:\n%s\nret void }\n", strings.Join(params, ", "), body)
	declared := map[string]bool{}
	for _, match := range globalName.FindAllStringSubmatch(body, -1) {
		if variadic, name := match[1], match[2]; !declared[name] {
			declared[name] = true
			text += fmt.Sprintf("declare void @%s(%s)\n", name, variadic)
		}
	}
	return opaquePtr.ReplaceAllString(text, "${1}i8*")
}

// sourceLine is the line of the body on which the parser gave up, or the last one if it ran past the end.
func (t *template) sourceLine(moduleLine int) string {
	i := min(max(moduleLine-2, 0), len(t.lines)-1)
	for i > 0 && strings.TrimSpace(t.lines[i]) == "" {
		i--
	}
	return t.restoreNames(strings.TrimSpace(t.lines[i]))
}

func (t *template) restoreNames(text string) string {
	return undefinedName.ReplaceAllString(operandNames.ReplaceAllString(text, "$1"), "$1 is not defined")
}

// asWritten turns clang's form of a body back into that of the C source, nearly.
func asWritten(text string) string {
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		if plain, ok := plainEscapes[sequence]; ok {
			return plain
		}
		number, modifier, _ := strings.Cut(strings.Trim(sequence, "${}"), ":")
		return "%" + modifier + number
	})
}

// checkWrittenTypes compares the type written before each name with that name's type, which llir does not do.
func (t *template) checkWrittenTypes(im *importer, f *llir.Func) {
	named := namedValues(f)
	for _, match := range typedLocal.FindAllStringSubmatch(strings.Join(t.lines, "\n"), -1) {
		written, v, isOperand := match[1], named[match[2]], match[3] == ""
		if v == nil || !isOperand {
			continue
		}
		if actual := im.resultType(v); actual.String() != written {
			fail("it uses %s as %s, but that has type %v", t.restoreNames(v.Ident()), written, actual)
		}
	}
}

func namedValues(f *llir.Func) map[string]value.Value {
	named := map[string]value.Value{}
	for _, p := range f.Params {
		named[p.Name()] = p
	}
	for _, b := range f.Blocks {
		for _, inst := range b.Insts {
			if v, ok := inst.(value.Named); ok {
				named[v.Name()] = v
			}
		}
	}
	return named
}
