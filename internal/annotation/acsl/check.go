package acsl

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
)

// Scope gives the types of what a contract names.
type Scope struct {
	Variables map[string]*Type // \result among them, if there is one
	Constants map[string]bool  // which of those are enumerators and their like
	Types     map[string]*Type // by the spelling in a cast or sizeof
}

// Check gives each expression its type, by C's rules.
func (c *Contract) Check(scope Scope) *Error {
	for _, clause := range c.Tests(keywords...) {
		if err := scope.check(clause.Test); err != nil {
			return err
		}
		if err := need(clause.Test, (*Type).IsScalar, "true or false"); err != nil {
			return err
		}
	}
	return nil
}

func need(e *Expr, fits func(*Type) bool, what string) *Error {
	if fits(e.Type.decayed()) {
		return nil
	}
	return errorAt(e.At, "'%s' has the type %s, and is not %s", e, e.Type, what)
}

func needAll(args []*Expr, fits func(*Type) bool, what string) *Error {
	for _, a := range args {
		if err := need(a, fits, what); err != nil {
			return err
		}
	}
	return nil
}

func isPointer(t *Type) bool { return t.Kind == Pointer }

func isDataPointer(t *Type) bool { return t.Kind == Pointer && t.Elem.Size > 0 }

func (s Scope) check(e *Expr) (err *Error) {
	for _, a := range e.Args {
		if err := s.check(a); err != nil {
			return err
		}
	}
	switch e.Op {
	case OpLiteral:
	case OpBound, OpCount:
		e.Type = longType
	case OpName:
		if e.Type, e.isConstant = s.Variables[e.Name], s.Constants[e.Name]; e.Type == nil {
			return errorAt(e.At, "%s is not known here", e.Name)
		}
	case OpResult:
		if e.Type = s.Variables[OpResult]; e.Type == nil {
			return errorAt(e.At, `there is no \result, since the function returns nothing`)
		}
	case OpOld:
		if e.Type = e.Args[0].Type; !e.Type.IsScalar() {
			return errorAt(e.At, `\old takes a number or a pointer, not %s`, e.Type).hint(`put the whole access inside, as in \old(a[i])`)
		}
	case OpCast, OpSizeOf:
		return s.checkTypeOperand(e)
	case ".", "->":
		return e.checkMember()
	case OpChain:
		e.Type = intType
		for i := 1; err == nil && i < len(e.Args); i++ {
			err = needComparable(e.Args[i-1], e.Args[i])
		}
	case "?":
		e.Type = common(e.Args[1].Type.decayed(), e.Args[2].Type.decayed())
		if err = need(e.Args[0], (*Type).IsScalar, "true or false"); err == nil {
			err = needComparable(e.Args[1], e.Args[2])
		}
	case "!", "&&", "||", "==>", "<==>", OpForAll, OpExists:
		e.Type = intType
		return needAll(e.Args, (*Type).IsScalar, "true or false")
	default:
		return e.checkOperator()
	}
	return err
}

func (s Scope) checkTypeOperand(e *Expr) *Error {
	t := s.Types[e.Name]
	if e.Name == "" {
		t = e.Args[0].Type
	}
	switch {
	case t == nil:
		return errorAt(e.At, "the type %s is not known here", e.Name)
	case e.Op == OpSizeOf && t.Size == 0:
		return errorAt(e.At, "the size of %s is not a constant", t)
	case e.Op == OpSizeOf:
		e.Type, e.bits = unsignedType, uint64(t.Size)
		return nil
	}
	e.Type = t
	from := e.Args[0].Type.decayed()
	if !t.IsScalar() || !from.IsScalar() || isPointer(t) && from.Kind == Float || isPointer(from) && t.Kind == Float {
		return errorAt(e.At, "%s cannot be cast to %s", from, t)
	}
	return nil
}

func needComparable(a, b *Expr) *Error {
	if err := needAll([]*Expr{a, b}, (*Type).IsScalar, "a number or a pointer"); err != nil {
		return err
	}
	isNull := func(e *Expr) bool { return e.Op == OpLiteral && e.bits == 0 && e.Type.isInteger() }
	if isPointer(a.Type.decayed()) != isPointer(b.Type.decayed()) && !isNull(a) && !isNull(b) {
		return errorAt(b.At, "'%s' has the type %s, but '%s' has the type %s", a, a.Type, b, b.Type).
			hint("read through the pointer with * or [], or add a cast")
	}
	return nil
}

func (e *Expr) checkMember() *Error {
	base := e.Args[0]
	record := base.Type
	if e.Op == "->" && record.Elem != nil {
		record = record.Elem
	}
	switch {
	case e.Op == "." && isPointer(record):
		return errorAt(e.At, "'%s' is a pointer", base).hint("did you mean %s->%s?", base, e.Name)
	case record.Kind != Record:
		return errorAt(e.At, "'%s' has the type %s, which has no members", base, base.Type)
	case e.Op == "->" && record == base.Type:
		return errorAt(e.At, "'%s' is not a pointer", base).hint("did you mean %s.%s?", base, e.Name)
	}
	members := record.Members
	if record.AllMembers != nil {
		members = slices.Concat(members, record.AllMembers())
	}
	var names []string
	for i, m := range members {
		if names = append(names, m.Name); m.Name != e.Name {
			continue
		}
		if i >= len(record.Members) {
			record.Members = append(record.Members, m)
		}
		if e.member, e.Type = m, m.Type; m.Bits > 0 && m.Bits < 32 {
			e.Type = intType
		}
		return nil
	}
	err := errorAt(e.At, "%s has no member %s", record, e.Name)
	if near := diag.Nearest(e.Name, names); near != "" {
		err.hint("did you mean %s?", near)
	}
	return err
}

func (e *Expr) isPlace() bool {
	return e.Op == OpName || e.Op == OpIndex || e.Op == "*" && e.isUnary() || e.member != nil && e.member.Bits == 0
}

func (e *Expr) checkOperator() *Error {
	x, y := e.Args[0], e.Args[len(e.Args)-1]
	a, b := x.Type.decayed(), y.Type.decayed()
	switch {
	case e.Op == "&" && e.isUnary():
		if e.Type = pointerTo(x.Type); !x.isPlace() {
			return errorAt(e.At, "'%s' has no address", x)
		}
		return nil
	case e.Op == OpIndex, e.Op == "*" && e.isUnary():
		if err := need(x, isDataPointer, "an array or a pointer to data"); err != nil {
			return err
		}
		e.Type = a.Elem
		return needAll(e.Args[1:], (*Type).isInteger, "an integer")
	case e.Op == "-" && !e.isUnary() && isDataPointer(a) && isDataPointer(b) && a.Elem.Size == b.Elem.Size:
		e.Type = intType
		return nil
	case (e.Op == "+" || e.Op == "-") && isDataPointer(a) && b.isInteger(), e.Op == "+" && a.isInteger() && isDataPointer(b):
		e.Type = common(a, b)
		return nil
	case e.Op == "<<" || e.Op == ">>":
		b = a
	}
	if e.Type = common(a, b); strings.Contains("+-*/", e.Op) {
		return needAll(e.Args, (*Type).isNumber, "a number")
	}
	return needAll(e.Args, (*Type).isInteger, "an integer")
}
