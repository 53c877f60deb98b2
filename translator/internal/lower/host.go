package lower

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// hostFunctions are the pointers through which a library calls its host.
var hostFunctions = abi.Pointers{First: abi.HostFunctions, Count: abi.MaxHostFunctions}

// hostCall is the function that makes a call of type t to the host, or nil if no frame can hold such a call. It takes the
// host's pointer last, writes a frame on the sandbox's stack, hands that to the service, and reads the result from it.
// It is written as a function of the pexe, so that it is lowered and confined like any other.
func (p *Program) hostCall(t *ir.Type) *ir.Global {
	code, fits := abi.FrameSignature(t)
	if !fits || p.hostCalls[t] != nil {
		return p.hostCalls[t]
	}
	source := ir.NewGlobal(ir.Function, "__pnacl_host_"+nameOf(t), ir.Func(t.Elem, append(slices.Clip(t.Fields), ir.I32)...))
	b := &ir.Builder{Block: source.Define()}
	frame := b.Alloca(ir.I8, ir.Const32(int64(cdecl.FrameSize(len(t.Fields)))), cdecl.FrameSlotSize)
	put := func(at int, v *ir.Value) {
		bits := b.Cast(ir.OpBitcast, v, ir.Int(v.Type.Bits))
		b.Store(b.Cast(ir.OpZExt, bits, ir.I64), b.Offset(frame, int64(at)), cdecl.FrameSlotSize)
	}
	put(cdecl.FrameFunction, source.Params[len(t.Fields)])
	put(cdecl.FrameSignature, ir.ConstBits(ir.I64, code))
	for i := range t.Fields {
		put(cdecl.FrameArguments+i*cdecl.FrameSlotSize, source.Params[i])
	}
	service := abi.Services[p.services[abi.ServiceCallHost]]
	b.Call(ir.NewGlobal(ir.Function, service.Name, service.Type), frame)
	if t.Elem == ir.Void {
		b.Return(nil)
	} else {
		b.Return(b.Load(t.Elem, b.Offset(frame, cdecl.FrameArguments), cdecl.FrameSlotSize))
	}
	p.hostCalls[t] = p.out.Add(p.Function(source))
	return p.hostCalls[t]
}
