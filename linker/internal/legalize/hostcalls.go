package legalize

// A host calls any function of a library through __pnacl_call, which has one case for each signature that a
// pointer can have. The linker leaves it empty, since the signatures are final only here.

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// fillHostCalls writes the body of __pnacl_call. It needs no test of the unwinding word, as each case returns at once.
func fillHostCalls(p *program) {
	if !p.library {
		return
	}
	f := p.symbols[abi.EntryCall]
	f.Attrs = nil
	b := &ir.Builder{Block: f.Define()}
	frame, unknown := f.Params[0], &ir.Builder{Block: f.NewBlock()}
	p.trap(unknown, abi.TrapSignature)
	unknown.Unreachable()
	callee := b.Load(ir.Ptr, b.Offset(frame, cdecl.FrameFunction), 4)
	choice := b.Switch(b.Load(ir.I64, b.Offset(frame, cdecl.FrameSignature), 8), unknown.Block)
	groups, _ := abi.NumberFunctions(p.Module, abi.Version)
	for _, g := range groups {
		if signature, ok := abi.FrameSignature(g.Signature); ok {
			b.Block = f.NewBlock()
			choice.AddCase(ir.ConstBits(ir.I64, signature), b.Block)
			callFromFrame(b, frame, callee, g.Signature)
		}
	}
}

func callFromFrame(b *ir.Builder, frame, callee *ir.Value, t *ir.Type) {
	slot := func(i int) *ir.Value { return b.Offset(frame, int64(cdecl.FrameArguments+i*cdecl.FrameSlotSize)) }
	args := make([]*ir.Value, len(t.Fields))
	for i, param := range t.Fields {
		if args[i] = ir.Zero(param); param != abi.VariadicMark {
			args[i] = b.Load(param, slot(i), cdecl.FrameSlotSize)
		}
	}
	if result := b.CallPointer(t, callee, args...); t.Elem != ir.Void {
		// The host reads the whole slot, and would stall on a narrower store.
		bits := b.Cast(ir.OpBitcast, result, ir.Int(int(t.Elem.Size())*8))
		b.Store(b.Cast(ir.OpZExt, bits, ir.I64), slot(0), cdecl.FrameSlotSize)
	}
	b.Return(nil)
}

// fillUnwound makes __pnacl_unwound the end of an entry point that was unwound.
func (u *unwinder) fillUnwound() {
	if f := u.symbols[abi.ExportUnwound]; u.library && f != nil {
		f.Attrs = nil
		(&frame{unwinder: u, exit: f.Define(), isRoot: true, isLast: true}).fillExit(f)
	}
}
