package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// adaptCalls gives each direct call its callee's type. Extra arguments and an ignored result are dropped, and
// pointers and integers of up to 32 bits stand for each other. A missing result, and missing arguments that the callee
// never reads, are 0. Any other mismatch becomes a trap.
func adaptCalls(p *program) {
	for f := range p.EachFunction() {
		if !contains(f, isMismatched) {
			continue
		}
		used, fitting := map[*ir.Value]bool{}, map[*ir.Value]bool{}
		eachMismatch(f, func(v *ir.Value, resultUsed bool) {
			used[v], fitting[v] = resultUsed, fits(v, directCallee(v), resultUsed)
		})
		rewriteFunction(f, isMismatched, func(b *ir.Builder, v *ir.Value) *ir.Value {
			callee := directCallee(v)
			if fitting[v] {
				return adaptCall(b, v, callee, used[v])
			}
			p.trap(b, abi.TrapSignature)
			if v.Op == ir.OpInvoke {
				b.Unreachable()
			}
			return zeroOrNothing(v.Type)
		})
		f.Prune()
	}
}

func eachMismatch(f *ir.Global, visit func(call *ir.Value, resultUsed bool)) {
	uses := f.Uses()
	for v := range f.Instructions() {
		if isMismatched(v) {
			visit(v, len(uses[v.ID]) > 0)
		}
	}
}

// A Mismatch is a direct call that traps, or that makes up an argument or a result.
type Mismatch struct {
	Call   *ir.Value
	Callee *ir.Global
	Traps  bool
}

// Mismatches lists those of m, before Prepare adapts them.
func Mismatches(m *ir.Module) (found []Mismatch) {
	for f := range m.EachFunction() {
		if !contains(f, isMismatched) {
			continue
		}
		eachMismatch(f, func(v *ir.Value, resultUsed bool) {
			callee := directCallee(v)
			traps, lacksResult := !fits(v, callee, resultUsed), resultUsed && callee.Type.Elem == ir.Void
			if traps || lacksResult || len(v.CallArgs()) < len(callee.Params) {
				found = append(found, Mismatch{v, callee, traps})
			}
		})
	}
	return found
}

func directCallee(v *ir.Value) *ir.Global {
	if !v.Op.IsCall() || v.Args[0].Op != ir.OpGlobal {
		return nil
	}
	if g := aliasTarget(v.Args[0].Global); g.Kind == ir.Function {
		return g
	}
	return nil
}

// isMismatched leaves declarations out: the type of one is only what some object happened to say.
func isMismatched(v *ir.Value) bool {
	callee := directCallee(v)
	return callee != nil && callee.Type != v.Elem && !callee.IsDeclaration()
}

func fits(call *ir.Value, callee *ir.Global, resultUsed bool) bool {
	args, t := call.CallArgs(), callee.Type
	given := min(len(args), len(t.Fields))
	if given < len(t.Fields) && (t.Variadic || given < abi.ParametersRead(callee)) || resultUsed && !abi.ResultFits(passedAs(call.Type), passedAs(t.Elem)) {
		return false
	}
	for i := given; i < len(t.Fields); i++ {
		if callee.Attrs.OfParam(i).Has(ir.AttrByVal) { // the caller would copy it
			return false
		}
	}
	return slices.EqualFunc(args[:given], t.Fields[:given], func(a *ir.Value, param *ir.Type) bool { return passedAs(a.Type) == passedAs(param) })
}

// passedAs is the same type for all that a translator cannot tell apart in a signature.
func passedAs(t *ir.Type) *ir.Type {
	if t == ir.Ptr {
		return ir.I32
	}
	return widened(t)
}

func adaptCall(b *ir.Builder, v *ir.Value, callee *ir.Global, resultUsed bool) *ir.Value {
	t, args := callee.Type, slices.Clone(v.CallArgs())
	given := len(args)
	for _, param := range t.Fields[min(given, len(t.Fields)):] {
		args = append(args, ir.Zero(param))
	}
	if !t.Variadic {
		args = args[:len(t.Fields)]
	}
	attrs := &ir.AttrList{Result: callee.Attrs.OfResult()}
	for i := range args {
		if i < len(t.Fields) {
			args[i] = convertWord(b, args[i], t.Fields[i], v.Attrs.OfParam(i))
			attrs.Params = append(attrs.Params, callee.Attrs.OfParam(i))
		} else {
			attrs.Params = append(attrs.Params, v.Attrs.OfParam(i))
		}
	}
	call := b.Call(callee, args...)
	call.Attrs = attrs
	if v.Op == ir.OpInvoke {
		// The result is converted on the normal edge, in a block of its own.
		from, edge := b.Block, b.NewBlock()
		call.Op, call.Targets = ir.OpInvoke, []*ir.Block{edge, v.Targets[1]}
		v.Targets[0].RenamePred(from, edge)
		b = &ir.Builder{Block: edge, Loc: b.Loc}
		defer b.Jump(v.Targets[0])
	}
	switch {
	case !resultUsed:
		return nil
	case t.Elem == ir.Void:
		return ir.Zero(v.Type)
	case t.Elem == ir.I64 && v.Type != ir.I64:
		return convertWord(b, b.Cast(ir.OpTrunc, call, ir.I32), v.Type, attrs.Result)
	}
	return convertWord(b, call, v.Type, attrs.Result)
}

// convertWord converts between two types that are passed as the same.
func convertWord(b *ir.Builder, v *ir.Value, to *ir.Type, attrs ir.AttrSet) *ir.Value {
	switch v.Type {
	case to:
		return v
	case ir.Ptr:
		v = b.Cast(ir.OpPtrToInt, v, ir.I32)
	}
	if to == ir.Ptr {
		return b.Cast(ir.OpIntToPtr, b.Cast(extension(attrs), v, ir.I32), ir.Ptr)
	}
	return b.Resize(extension(attrs), v, to)
}
