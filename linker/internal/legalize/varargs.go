package legalize

import (
	"slices"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// varargSlot is the least size and alignment of an argument in the buffer. clang's va_arg counts on it.
const varargSlot = 4

// variadicMark is the type of a parameter that comes before the buffer wherever a call may go through a pointer.
// No ordinary type is like it, so a call traps if it would pass a value for the buffer, or the buffer for a value.
var variadicMark = ir.Int(39)

// lowerVarargs passes variadic arguments in a buffer on the caller's stack, whose address is one more parameter.
// A va_list is a pointer into that buffer.
//
//	call @printf(%format, i32 1, double 2.0)      store i32 1, %buffer
//	                                              store double 2.0, %buffer + 8
//	                                              call @printf(%format, %buffer)
func lowerVarargs(p *program) {
	var buffer scratch
	// Functions such as fcntl read an optional argument before they know whether it was given.
	nothing := sync.OnceValue(func() *ir.Global {
		zeros := p.define("pnacl.no_varargs", ir.Zero(ir.Array(64, ir.I8)), true)
		zeros.Align = 16
		return zeros
	})
	taken := p.AddressTaken()
	for f := range p.EachFunction() {
		incoming := ir.Zero(ir.Ptr)
		if f.Type.Variadic {
			if taken[f] {
				f.AddParam(variadicMark)
			}
			incoming = f.AddParam(ir.Ptr)
			setType(f, f.Type.Elem)
		}
		rewriteFunction(f, usesVarargs, func(b *ir.Builder, v *ir.Value) *ir.Value {
			switch {
			case v.Op == ir.OpVAArg:
				return nextVararg(b, v.Args[0], v.Type)
			case calledIntrinsic(v) == "va_start":
				b.Store(incoming, v.Args[1], 4)
			case calledIntrinsic(v) == "va_copy":
				b.Store(b.Load(ir.Ptr, v.Args[2], 4), v.Args[1], 4)
			default:
				args := slices.Clone(v.CallArgs()[:len(v.Elem.Fields)])
				if v.Callee() == nil || taken[v.Callee()] {
					args = append(args, ir.Zero(variadicMark))
				}
				setArgs(v, v.Type, append(args, fillBuffer(b, v, &buffer, nothing)))
				return v
			}
			return nil
		})
	}
}

func usesVarargs(v *ir.Value) bool {
	if v.Op != ir.OpCall {
		return v.Op == ir.OpVAArg
	}
	name := calledIntrinsic(v)
	return v.Elem.Variadic && name == "" || name == "va_start" || name == "va_copy"
}

func fillBuffer(b *ir.Builder, call *ir.Value, buffer *scratch, nothing func() *ir.Global) (start *ir.Value) {
	fixed := len(call.Elem.Fields)
	if len(call.CallArgs()) == fixed {
		start = nothing().Ref()
	}
	var area layout
	for _, arg := range call.CallArgs()[fixed:] {
		align := max(arg.Type.Align(), varargSlot)
		offset := area.place(ir.AlignUp(arg.Type.Size(), varargSlot), align)
		start = buffer.reserve(b.Block.Func, area.size, area.align)
		b.Store(arg, b.Offset(start, int64(offset)), align)
	}
	return start
}

func nextVararg(b *ir.Builder, list *ir.Value, t *ir.Type) *ir.Value {
	next, align := b.Load(ir.Ptr, list, 4), max(t.Align(), varargSlot)
	if align > varargSlot {
		negated := b.Binary(ir.OpSub, ir.Const32(0), b.Cast(ir.OpPtrToInt, next, ir.I32))
		next = b.GEP(ir.I8, next, b.BinaryConst(ir.OpAnd, negated, int64(align-1)))
	}
	b.Store(b.Offset(next, int64(ir.AlignUp(t.Size(), varargSlot))), list, 4)
	return b.Load(t, next, align)
}
