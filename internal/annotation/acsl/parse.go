package acsl

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// The limits of one annotation.
const (
	MaxDepth  = 256
	MaxTokens = 1 << 14
)

var (
	keywords       = []string{Requires, Ensures, Invariant, Assert}
	builtins       = []string{OpResult, OpOld, OpForAll, OpExists, OpCount, OpSecret, OpSensitive, OpExempt, `\true`, `\false`, `\null`}
	unaryOperators = strings.Fields("! ~ - + * &")
	assignments    = strings.Fields("= ++ -- += -= *= /= %= &= |= ^= <<= >>=")
	typeWords      = strings.Fields("void _Bool bool char short int long float double signed unsigned const volatile struct union enum class")
)

const loosest, comparison = 1, 10

// precedence is C's, but that implications come below ||, and that all comparisons chain at one level.
var precedence = map[string]int{
	"?": loosest, "<==>": 2, "==>": 3, "||": 4, "&&": 5, "|": 6, "^": 7, "&": 8,
	"==": comparison, "!=": comparison, "<": comparison, "<=": comparison, ">": comparison, ">=": comparison,
	"<<": 11, ">>": 11, "+": 12, "-": 12, "*": 13, "/": 13, "%": 13,
}

// A parser keeps its first error, and from then on sees only the end.
type parser struct {
	tokens  []ctoken.Token
	bound   []string
	nesting int
	err     *Error
}

// Parse reads an annotation from its tokens, whose macros have been expanded.
func Parse(tokens []ctoken.Token) (*Contract, *Error) {
	if len(tokens) > MaxTokens {
		return nil, errorAt(tokens[MaxTokens].At, "the annotation has more than %d tokens", MaxTokens).hint("split it into several")
	}
	p, c := &parser{tokens: tokens}, &Contract{}
	for {
		c.Clauses = append(c.Clauses, p.clause())
		if !p.take(";") && p.peek().Kind != ctoken.End {
			p.unexpected("';'")
		}
		if p.err != nil {
			return nil, p.err
		} else if p.peek().Kind == ctoken.End {
			return c, nil
		}
	}
}

func (p *parser) peek() ctoken.Token { return p.tokens[0] }

func (p *parser) next() ctoken.Token {
	t := p.tokens[0]
	if t.Kind != ctoken.End {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) take(text string) bool {
	if p.peek().Text != text {
		return false
	}
	p.next()
	return true
}

func (p *parser) fail(err *Error) *Expr {
	if p.err == nil {
		p.err, p.tokens = err, p.tokens[len(p.tokens)-1:]
	}
	return &Expr{Op: OpLiteral}
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) unexpected(wanted string) *Expr {
	t := p.peek()
	err := errorAt(t.At, "expected %s, not '%.40s'", wanted, t.Text)
	switch {
	case t.Kind == ctoken.End:
		err.Message = "expected " + wanted + " before the annotation's end"
	case t.Text == "=":
		err.hint("did you mean ==?")
	case t.Text == "(":
		err.Message = "a predicate cannot call a function"
		err.hint("keep the result in a variable, and name that")
	case slices.Contains(assignments, t.Text):
		err.hint("a predicate cannot change anything")
	case slices.Contains(keywords, t.Text):
		err.hint("end each clause with ';'")
	}
	return p.fail(err)
}

func (p *parser) unknownWord(t ctoken.Token, what string, known []string) *Expr {
	err := errorAt(t.At, "'%.40s' is not %s", t.Text, what).hint("there are %s", strings.Join(known, ", "))
	if near := diag.Nearest(t.Text, known); near != "" {
		err.hint("did you mean %s?", near)
	}
	return p.fail(err)
}

func (p *parser) clause() *Clause {
	t := p.next()
	if !slices.Contains(keywords, t.Text) {
		p.unknownWord(t, "a kind of clause", keywords)
	}
	c := &Clause{Keyword: t.Text, At: t.At}
	c.Test = c.withoutDeclarations(p.expression(loosest))
	for _, op := range []string{OpSecret, OpSensitive, OpExempt} {
		if e := c.Test.Find(op); e != nil {
			p.fail(errorAt(e.At, "%s() has no value that a run could compute", op).hint("write it alone, or join it to the rest with &&"))
		}
	}
	return c
}

// withoutDeclarations moves \secret() and its like from a conjunction into the clause.
func (c *Clause) withoutDeclarations(e *Expr) *Expr {
	switch e.Op {
	case OpSecret:
		c.Secret = true
	case OpSensitive:
		c.Sensitive = true
	case OpExempt:
		c.Exempt = true
	case "&&":
		e.Args = []*Expr{c.withoutDeclarations(e.Args[0]), c.withoutDeclarations(e.Args[1])}
		if e.Args[0] == nil {
			return e.Args[1]
		} else if e.Args[1] == nil {
			return e.Args[0]
		}
		return e
	default:
		return e
	}
	return nil
}

func (p *parser) tooDeep(at int) *Expr {
	return p.fail(errorAt(at, "the predicate nests more than %d deep", MaxDepth).hint("split it into several clauses"))
}

func (p *parser) node(op string, at int, args ...*Expr) *Expr {
	e := &Expr{Op: op, At: at, Args: args}
	for _, a := range args {
		e.depth = max(e.depth, a.depth+1)
	}
	if e.depth > MaxDepth {
		return p.tooDeep(at)
	}
	return e
}

// nested bounds the parser's own recursion, which parentheses deepen without making a node.
func (p *parser) nested(parse func() *Expr) *Expr {
	if p.nesting++; p.nesting > 4*MaxDepth {
		return p.tooDeep(p.peek().At)
	}
	defer func() { p.nesting-- }()
	return parse()
}

func (p *parser) expression(level int) *Expr {
	return p.nested(func() *Expr {
		e := p.unary()
		for precedence[p.peek().Text] >= level {
			switch t := p.peek(); {
			case precedence[t.Text] == comparison:
				e = p.chain(e)
			case p.take("?"):
				yes := p.expression(loosest)
				p.expect(":")
				e = p.node("?", t.At, e, yes, p.expression(loosest))
			case p.take("==>"): // it groups to the right
				e = p.node(t.Text, t.At, e, p.expression(precedence[t.Text]))
			default:
				p.next()
				e = p.node(t.Text, t.At, e, p.expression(precedence[t.Text]+1))
			}
		}
		return e
	})
}

func (p *parser) chain(first *Expr) *Expr {
	at, args, ops := p.peek().At, []*Expr{first}, []string(nil)
	for precedence[p.peek().Text] == comparison {
		ops = append(ops, p.next().Text)
		args = append(args, p.expression(comparison+1))
	}
	if all := strings.Join(ops, " "); len(ops) > 1 && (strings.Contains(all, "!") || strings.Contains(all, "<") && strings.Contains(all, ">")) {
		return p.fail(errorAt(at, "the comparisons of a chain must all point one way").hint("join them with &&, or add parentheses"))
	}
	e := p.node(OpChain, at, args...)
	e.Ops = ops
	return e
}

func (p *parser) unary() *Expr {
	return p.nested(func() *Expr {
		t := p.peek()
		if slices.Contains(unaryOperators, t.Text) {
			return p.node(p.next().Text, t.At, p.unary())
		}
		if p.take(OpSizeOf) {
			if name := p.typeName(false); name != "" {
				return &Expr{Op: OpSizeOf, At: t.At, Name: name}
			}
			return p.node(OpSizeOf, t.At, p.unary())
		}
		if name := p.typeName(true); name != "" {
			e := p.node(OpCast, t.At, p.unary())
			e.Name = name
			return e
		}
		return p.postfix(p.primary())
	})
}

// typeName takes "(TYPE)", or nothing. Only clang knows the typedefs, so a lone name is one if an operand follows.
func (p *parser) typeName(isCast bool) string {
	if p.peek().Text != "(" {
		return ""
	}
	var words []string
	isSure, rest := false, p.tokens[1:]
	for ; isName(rest[0]) && !slices.Contains(p.bound, rest[0].Text) || rest[0].Text == "::"; rest = rest[1:] {
		words, isSure = append(words, rest[0].Text), isSure || slices.Contains(typeWords, rest[0].Text)
	}
	for ; len(words) > 0 && rest[0].Text == "*"; rest = rest[1:] {
		words, isSure = append(words, "*"), true
	}
	if len(words) == 0 || rest[0].Text != ")" {
		return ""
	}
	after := rest[1]
	if isOperand := after.Kind != ctoken.Symbol && after.Kind != ctoken.End || strings.Contains("(~!", after.Text) && after.Text != ""; isCast && !isSure && !isOperand {
		return ""
	}
	p.tokens = rest[1:]
	return strings.Join(words, " ")
}

func isName(t ctoken.Token) bool {
	return t.Kind == ctoken.Word && !strings.Contains(t.Text, `\`) && t.Text != OpSizeOf
}

func (p *parser) name() string {
	if !isName(p.peek()) {
		p.unexpected("a name")
	}
	return p.next().Text
}

func (p *parser) postfix(e *Expr) *Expr {
	for {
		switch t := p.peek(); {
		case p.take("["):
			e = p.node(OpIndex, t.At, e, p.expression(loosest))
			p.expect("]")
		case p.take(".") || p.take("->"):
			e = p.node(t.Text, p.peek().At, e)
			e.Name = p.name()
		default:
			return e
		}
	}
}

func (p *parser) primary() *Expr {
	t := p.peek()
	if e, err := literal(t); err != nil {
		return p.fail(err)
	} else if e != nil {
		p.next()
		return e
	}
	switch {
	case p.take("("):
		defer p.expect(")")
		return p.expression(loosest)
	case isName(t) && slices.Contains(p.bound, t.Text):
		return &Expr{Op: OpBound, At: t.At, Name: p.name()}
	case isName(t):
		name := p.name()
		for p.take("::") {
			name += "::" + p.name()
		}
		return &Expr{Op: OpName, At: t.At, Name: name}
	case t.Kind != ctoken.Word || slices.Contains(keywords, t.Text):
		return p.unexpected("a value")
	}
	switch p.next().Text {
	case OpResult:
		return &Expr{Op: OpResult, At: t.At}
	case OpForAll, OpExists:
		return p.quantifier(t)
	case OpOld:
		p.expect("(")
		defer p.expect(")")
		return p.node(OpOld, t.At, p.expression(loosest))
	case OpExempt:
		p.expect("(")
		if reason := p.peek(); reason.Kind != ctoken.String || strings.Trim(reason.Text, `" `) == "" {
			return p.fail(errorAt(reason.At, "an exemption needs a reason").hint(`write \exempt("why the leak does no harm")`))
		}
		p.next()
		p.expect(")")
		return &Expr{Op: OpExempt, At: t.At}
	case OpCount, OpSecret, OpSensitive:
		p.expect("(")
		p.expect(")")
		return &Expr{Op: t.Text, At: t.At}
	}
	return p.unknownWord(t, "part of the language of annotations", builtins)
}

// quantifier reads "i; RANGE: BODY", or ACSL's "integer i; RANGE ==> BODY". Whatever type is written, i is a long long.
func (p *parser) quantifier(keyword ctoken.Token) *Expr {
	var names []string
	for more := true; more; more = p.take(",") {
		name := p.name()
		for isName(p.peek()) {
			name = p.name()
		}
		names = append(names, name)
	}
	p.expect(";")
	outer := p.bound
	p.bound = slices.Concat(outer, names)
	body := p.expression(loosest)
	if at := p.peek().At; p.take(":") {
		body = p.node(map[string]string{OpForAll: "==>", OpExists: "&&"}[keyword.Text], at, body, p.expression(loosest))
	}
	p.bound = outer
	e := p.node(keyword.Text, keyword.At, body)
	e.Ops = names
	if len(p.bound)+len(names) > MaxDepth {
		return p.tooDeep(e.At)
	} else if p.err == nil {
		if err := e.findLimits(); err != nil {
			return p.fail(err)
		}
	}
	return e
}
