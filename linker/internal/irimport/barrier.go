package irimport

// An asm expression with an empty body is a barrier: it tells the optimizer that values or memory may have been
// read or changed. It stays as it is while LLVM optimizes the program. A pexe cannot hold it, so it then becomes
// operations that a translator may not reason through either: each operand passes through a volatile stack
// slot, and a barrier to memory becomes a fence for one thread, which costs no instruction.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// onlyComments matches a body with nothing but comments, as assemblers and LLVM write them.
var onlyComments = lazy.MustCompile(`^(\s|(;|#|//)[^\n]*(\n|$)|/\*([^*]|\*+[^*/])*\*+/)*$`)

func isBarrier(v *ir.Value) bool {
	return isAsm(v) && onlyComments.MatchString(v.Args[0].Extra.Asm.Text)
}

// memoryBarrier appends asm volatile("" ::: "memory").
func memoryBarrier(b *ir.Builder) {
	t, text := ir.Func(ir.Void), &ir.Asm{Constraints: "~{memory}", SideEffect: true}
	call := b.CallPointer(t, &ir.Value{Op: ir.OpAsm, Type: ir.Ptr, Elem: t, Extra: &ir.Extra{Asm: text}})
	call.Attrs = &ir.AttrList{Func: ir.AttrSet{{Kind: ir.AttrNoUnwind}}}
}

// LowerBarriers replaces the empty asm expressions of m.
func LowerBarriers(m *ir.Module) (err error) {
	im := newImporter()
	defer im.guard(&err)
	for _, f := range m.Functions() {
		if hasAsm(f) {
			im.place = "an asm expression of " + f.Name
			lowerBarriers(f)
		}
	}
	return nil
}

func lowerBarriers(f *ir.Global) {
	slots := map[*ir.Type]*ir.Value{}
	var allocas []*ir.Value
	expose := func(b *ir.Builder, v *ir.Value) (slot *ir.Value) {
		t := v.Type
		if slots[t] == nil {
			slots[t] = (&ir.Value{Op: ir.OpAlloca, Type: ir.Ptr, Elem: t, Args: []*ir.Value{ir.Const32(1)}}).SetAlign(t.Align())
			allocas = append(allocas, slots[t])
			f.Adopt(slots[t]).Block = f.Blocks[0]
		}
		b.Store(v, slots[t], t.Align()).Flags = ir.Volatile
		return slots[t]
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpCall || !isBarrier(v) {
			return v
		}
		operands, args := operandsOf(v), v.CallArgs()
		outputs := make([]*ir.Value, len(operands))
		for i, o := range operands {
			switch {
			case o.input >= 0:
				outputs[i] = b.Load(o.typ, expose(b, convert(b, args[o.input], o.typ)), o.typ.Align())
				outputs[i].Flags = ir.Volatile
			case o.arg >= 0 && !o.tied && args[o.arg].IsLocal():
				expose(b, args[o.arg])
			}
		}
		result := deliver(b, v.Type, operands, outputs, args)
		if clobbersMemory(v) || slices.ContainsFunc(operands, func(o operand) bool { return o.indirect }) {
			b.CompilerFence()
		}
		return result
	})
	f.Blocks[0].Values = append(allocas, f.Blocks[0].Values...)
}
