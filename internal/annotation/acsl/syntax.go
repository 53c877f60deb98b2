// Package acsl is the language of annotations, a subset of ACSL (docs/annotations.md): its parser, its type
// checker, and its evaluator.
package acsl

import (
	"fmt"
	"slices"
	"strings"
)

// The keywords of clauses.
const (
	Requires  = `\requires`
	Ensures   = `\ensures`
	Invariant = `\invariant`
	Assert    = `\assert`
)

// The operations that C does not spell with an operator.
const (
	OpName      = "name"
	OpBound     = "bound" // a quantifier's variable
	OpLiteral   = "literal"
	OpCast      = "cast"
	OpSizeOf    = "sizeof"
	OpIndex     = "[]"
	OpChain     = "chain"
	OpResult    = `\result`
	OpOld       = `\old`
	OpForAll    = `\forall`
	OpExists    = `\exists`
	OpCount     = `\count`
	OpSecret    = `\secret`
	OpSensitive = `\sensitive`
	OpExempt    = `\exempt`
)

// Contract is one annotation's text, parsed.
type Contract struct{ Clauses []*Clause }

// Clause is one keyword and what follows it.
type Clause struct {
	Keyword                   string
	At                        int
	Test                      *Expr // what a run can evaluate; nil if the clause only has \secret(), \sensitive() or \exempt()
	Secret, Sensitive, Exempt bool
}

// Expr is an expression. Op is a C operator or one of the constants above, and Args tell unary from binary.
type Expr struct {
	Op   string
	Args []*Expr
	At   int      // in the annotation's text
	Name string   // a variable or member; the type of a cast or sizeof; a literal's spelling
	Ops  []string // the comparisons of a chain, or the variables of a quantifier

	Type       *Type // known after Check
	bits       uint64
	depth      int
	member     *Member
	isConstant bool     // of a name
	limits     []limits // of a quantifier's variables
}

// Error is a fault at a byte of the annotation's text.
type Error struct {
	At            int
	Message, Hint string
}

func (e *Error) Error() string { return e.Message }

func errorAt(at int, format string, args ...any) *Error {
	return &Error{At: at, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) hint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Walk visits e and, for as long as visit says so, what is in it. e may be nil.
func (e *Expr) Walk(visit func(*Expr) bool) {
	if e != nil && visit(e) {
		for _, a := range e.Args {
			a.Walk(visit)
		}
	}
}

// Find returns the first use of an operation in e, or nil.
func (e *Expr) Find(op string) (found *Expr) {
	e.Walk(func(e *Expr) bool {
		if found == nil && e.Op == op {
			found = e
		}
		return found == nil
	})
	return found
}

// Clone copies a contract, which can then be checked in another scope.
func (c *Contract) Clone() *Contract {
	made := &Contract{}
	for _, clause := range c.Clauses {
		copied := *clause
		if copied.Test != nil {
			copied.Test = copied.Test.clone()
		}
		made.Clauses = append(made.Clauses, &copied)
	}
	return made
}

func (e *Expr) clone() *Expr {
	made := *e
	made.Args, made.limits = nil, nil
	for _, a := range e.Args {
		made.Args = append(made.Args, a.clone())
	}
	if len(e.limits) > 0 {
		_ = made.findLimits() // the parser has found them once
	}
	return &made
}

// Has reports whether any clause uses the operation.
func (c *Contract) Has(op string) bool {
	return slices.ContainsFunc(c.Clauses, func(clause *Clause) bool {
		return op == OpSecret && clause.Secret || op == OpSensitive && clause.Sensitive || op == OpExempt && clause.Exempt ||
			clause.Test.Find(op) != nil
	})
}

// Tests lists the clauses with one of the keywords that a run can evaluate.
func (c *Contract) Tests(keywords ...string) []*Clause {
	return slices.DeleteFunc(slices.Clone(c.Clauses), func(clause *Clause) bool {
		return clause.Test == nil || !slices.Contains(keywords, clause.Keyword)
	})
}

// IsExecutable reports whether a run can evaluate any of it.
func (c *Contract) IsExecutable() bool { return len(c.Tests(keywords...)) > 0 }

// LooksBack reports whether a run must remember anything from an entry to its exit.
func (c *Contract) LooksBack() bool {
	return len(c.Tests(Ensures)) > 0 || c.Has(OpOld) || c.Has(OpCount)
}

func conjuncts(e *Expr) []*Expr {
	if e.Op == "&&" {
		return append(conjuncts(e.Args[0]), conjuncts(e.Args[1])...)
	}
	return []*Expr{e}
}

func (e *Expr) isUnary() bool { return len(e.Args) == 1 && slices.Contains(unaryOperators, e.Op) }

// String spells e so that it parses to the same.
func (e *Expr) String() string {
	operand := func(i int, tightest bool) string {
		a := e.Args[i]
		isPrefix := a.isUnary() || a.Op == OpCast || a.Op == OpSizeOf
		if precedence[a.Op] > 0 && !isPrefix || a.Op == OpChain || a.Op == OpForAll || a.Op == OpExists || isPrefix && tightest {
			return "(" + a.String() + ")"
		}
		return a.String()
	}
	switch e.Op {
	case OpName, OpBound, OpLiteral:
		return e.Name
	case OpResult:
		return e.Op
	case OpCount, OpSecret, OpSensitive, OpExempt:
		return e.Op + "()"
	case OpOld, OpSizeOf:
		if len(e.Args) == 0 {
			return e.Op + "(" + e.Name + ")"
		}
		return e.Op + "(" + e.Args[0].String() + ")"
	case OpCast:
		return "(" + e.Name + ")(" + e.Args[0].String() + ")"
	case OpIndex:
		return operand(0, true) + "[" + e.Args[1].String() + "]"
	case ".", "->":
		if e.Args[0].Op == OpLiteral { // a dot would join the number
			return "(" + e.Args[0].Name + ")" + e.Op + e.Name
		}
		return operand(0, true) + e.Op + e.Name
	case "?":
		return operand(0, false) + " ? " + operand(1, false) + " : " + operand(2, false)
	case OpForAll, OpExists:
		return e.Op + " " + strings.Join(e.Ops, ", ") + "; " + e.Args[0].String()
	case OpChain:
		text := operand(0, false)
		for i, op := range e.Ops {
			text += " " + op + " " + operand(i+1, false)
		}
		return text
	}
	if e.isUnary() {
		return e.Op + operand(0, true)
	}
	return operand(0, false) + " " + e.Op + " " + operand(1, false)
}
