package legalize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// tlsDescriptor tells libc how to make a thread's variables: struct { void *image; unsigned image_size, size, align; }.
const tlsDescriptor = "__pnacl_tls"

// lowerThreadLocals puts each thread-local at a fixed offset from the thread pointer.
func lowerThreadLocals(p *program) {
	isThreadLocal := func(g *ir.Global) bool { return g.ThreadLocal != 0 && g.Init != nil }
	var initialized, zeroed []*ir.Global
	for _, g := range p.Globals {
		if isThreadLocal(g) && g.Init.IsZero() {
			zeroed = append(zeroed, g)
		} else if isThreadLocal(g) {
			initialized = append(initialized, g)
		}
	}
	variables := slices.Concat(initialized, zeroed)
	_, offsets, whole := concatenate(variables)
	offsetOf := map[*ir.Global]uint64{}
	for i, g := range variables {
		offsetOf[g] = offsets[i]
		for _, a := range g.Meta {
			if a.MD.Is(ir.DIGlobalExpression) { // its compile unit lists the same node
				where := []uint64{abi.DebugThreadPointer, ir.DWOpPlusUConst, offsets[i]}
				a.MD.Set(ir.FieldExpr, ir.NewExpression(append(where, a.MD.Get(ir.FieldExpr).ExpressionOps()...)...))
			}
		}
	}
	for f := range p.EachFunction() {
		expandOperands(f, func(v *ir.Value) bool { return v.Op == ir.OpGlobal && isThreadLocal(v.Global) }, func(b *ir.Builder, v *ir.Value) *ir.Value {
			return b.Offset(p.callBuiltin(b, abi.IntrinsicThreadPointer, ir.Ptr), int64(offsetOf[v.Global]))
		})
	}
	p.Remove(isThreadLocal)

	init, _, _ := concatenate(initialized)
	image := p.define("pnacl.tls.image", init, true)
	descriptor := p.define("pnacl.tls", packed([]*ir.Value{
		image.Ref(), ir.Const32(int64(init.Type.Size())), ir.Const32(int64(whole.size)), ir.Const32(int64(whole.align)),
	}), true)
	descriptor.Align = 4
	p.provide(tlsDescriptor, descriptor.Ref())
}
