package legalize

// What --wrap needs. clang turns calls of memcpy, sin and their like into intrinsics, which name no symbol.

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// WrapperPrefix starts the name of the function that stands in for a wrapped one.
const WrapperPrefix = "__wrap_"

// IsSupportFunction reports whether a helper is one that a native code generator calls too, such as __divti3.
// If it is wrapped, the linker exports its wrapper, and lowering calls that.
func IsSupportFunction(helper string) bool {
	return strings.HasPrefix(helper, "__") && !strings.HasPrefix(helper, "__pnacl") && helper != "__stack_chk_guard"
}

func (p *program) wrapperOf(helper string) string {
	if !IsSupportFunction(helper) {
		return helper
	}
	if g := p.symbols[WrapperPrefix+helper]; g != nil && !g.Linkage.IsLocal() {
		return WrapperPrefix + helper
	}
	return helper
}

// CallWrapped turns an intrinsic in f back into a call of the library, where a native compiler would emit one and
// the function is wrapped. declare adds a declaration to f's object.
func CallWrapped(f *ir.Global, wrapped []string, declare func(name string, t *ir.Type) *ir.Global) {
	rewriteFunction(f, func(v *ir.Value) bool {
		name := libraryName(v)
		return name != "" && slices.Contains(wrapped, name)
	}, func(b *ir.Builder, v *ir.Value) *ir.Value {
		name := libraryName(v)
		call := func(result *ir.Type, args ...*ir.Value) *ir.Value {
			return b.Call(declare(name, signature(result, args)), args...)
		}
		args := v.Args
		if v.Op == ir.OpCall {
			args = v.CallArgs()
		}
		switch t := v.Type; {
		case t == ir.Void:
			if name == "memset" {
				args[1] = b.Cast(ir.OpZExt, args[1], ir.I32)
			}
			call(ir.Ptr, args[0], args[1], b.Resize(ir.OpZExt, args[2], ir.I32))
			return nil
		case t.Kind == ir.VectorKind:
			result := ir.Zero(t)
			for lane := range t.Len {
				scalars := slices.Clone(args)
				for i, a := range scalars {
					if a.Type.Kind == ir.VectorKind {
						scalars[i] = b.ExtractElement(a, lane)
					}
				}
				result = b.InsertElement(result, call(t.Elem, scalars...), lane)
			}
			return result
		case t.Kind == ir.StructKind: // C returns through pointers
			both := new(scratch).reserve(f, t.Size(), t.Align())
			second := b.Offset(both, int64(t.Offset(1)))
			if calledIntrinsic(v) == "sincos" {
				call(ir.Void, args[0], both, second)
			} else {
				b.Store(call(t.Fields[0], args[0], second), both, t.Align())
			}
			return b.Load(t, both, t.Align())
		default:
			return call(t, args...)
		}
	})
}

// libraryName is the function of the C library that v stands for, or "".
func libraryName(v *ir.Value) string {
	name, operands := "fmod", v.Args
	if v.Op != ir.OpFRem {
		if name = calledIntrinsic(v); v.Op != ir.OpCall || name == "" {
			return ""
		}
		operands = v.CallArgs()
	}
	switch {
	case name == "memcpy", name == "memmove", name == "memset":
		if _, inline := inlineLength(v); inline {
			return ""
		}
		return name
	case name == "minnum":
		name = "fmin"
	case name == "maxnum":
		name = "fmax"
	case name != "fmod" && name != "sqrt" && !isMaths(name), v.Type.Kind == ir.StructKind && operands[0].Type.Kind == ir.VectorKind:
		return ""
	}
	if operands[0].Type.Scalar() == ir.F32 {
		return name + "f"
	}
	return name
}

// ForgetEffects takes back what the compiler concluded about the callers of wrappers, and about their callers in turn.
// It took sin for a function without effects, and the optimizer would go on to drop or merge the wrapper's.
func ForgetEffects(m *ir.Module, wrappers []*ir.Global) {
	forget := func(attrs *ir.AttrList) *ir.AttrList {
		return passing(attrs).WithFunc(attrs.OfFunc().Without(isEffect))
	}
	calls := map[*ir.Global][]*ir.Value{}
	for _, f := range m.Functions() {
		for v := range f.Instructions() {
			if callee := directCallee(v); callee != nil {
				calls[callee] = append(calls[callee], v)
			}
		}
	}
	done := map[*ir.Global]bool{}
	for work := slices.Clone(wrappers); len(work) > 0; work = work[1:] {
		if f := aliasTarget(work[0]); !done[f] && len(f.Blocks) > 0 {
			done[f], f.Attrs = true, forget(f.Attrs)
			for _, call := range calls[f] {
				call.Attrs, work = forget(call.Attrs), append(work, call.Block.Func)
			}
		}
	}
}
