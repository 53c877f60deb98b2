package legalize

// A setjmp returns twice, which a pexe cannot say. So each setjmp becomes a numbered place in its function, and its
// second return an ordinary branch to that place. The jmp_buf holds no address: only that number, and one that
// names this activation of the function.
//
//	%r = call @setjmp(%buf)       %activation = __pnacl_new_activation()      ; on entry
//	                              __pnacl_mark_jump(%buf, %activation, 1)
//	                            after:
//	                              %r = phi [0, from above], [%value, %land]
//	                              ...
//	                            dispatch:                                     ; a callee is unwinding
//	                              switch __pnacl_jump_site(%activation): 0 → %exit, 1 → %land
//	                            land:
//	                              unwinding = 0
//	                              %value = __pnacl_jump_value()
//	                              br %after
//
// lowerSetjmp makes the part above dispatch. unwinding.go adds the rest, since it knows which calls may jump.

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// The two halves of toolchain/libc/src/unwind.c: what it leaves to this package, and what it defines.
const (
	jumpPrimitive    = "__pnacl_jump"
	badJumpPrimitive = "__pnacl_bad_jump"

	activationHelper  = "__pnacl_new_activation"
	markHelper        = "__pnacl_mark_jump"
	markMaskHelper    = "__pnacl_mark_sigjump"
	markContextHelper = "__pnacl_mark_context"
	siteHelper        = "__pnacl_jump_site"
	valueHelper       = "__pnacl_jump_value"
)

// setjmpNames holds every spelling, and the helper that fills its buffer.
var setjmpNames = map[string]string{
	"setjmp": markHelper, "_setjmp": markHelper, "__setjmp": markHelper, "__pnacl_setjmp": markHelper, "__builtin_setjmp": markHelper,
	"sigsetjmp": markMaskHelper, "__sigsetjmp": markMaskHelper, "getcontext": markContextHelper,
}

func isSetjmp(v *ir.Value) bool {
	_, named := setjmpNames[v.CalleeName()]
	return named && v.Callee().IsDeclaration()
}

// setjmps is where a longjmp can land in one function.
type setjmps struct {
	activation *ir.Value
	sites      []setjmpSite // numbered from 1
}

type setjmpSite struct {
	result *ir.Value // a phi, at the start of the code after the setjmp
	stack  *ir.Value // the stack pointer at the setjmp; nil if the function never moves it
	saved  []savedValue
}

// lowerSetjmp makes each setjmp fill its buffer and yield 0. The unwinding pass adds its second return.
func lowerSetjmp(p *program) {
	p.rewrite(func(v *ir.Value) bool { return v.Op == ir.OpCall && v.CalleeName() == badJumpPrimitive }, func(b *ir.Builder, _ *ir.Value) *ir.Value {
		p.trap(b, abi.TrapLongjmp)
		return nil
	})
	for f := range p.EachFunction() {
		if !contains(f, isSetjmp) {
			continue
		}
		frame := &setjmps{}
		if p.lacks(jumpPrimitive) {
			p.setjmps[f] = frame
			atEntry(f, func(b *ir.Builder) { frame.activation = p.callHelper(b, activationHelper, ir.I64) })
		}
		dynamic := contains(f, func(v *ir.Value) bool { return v.Op == ir.OpAlloca && !isStaticAlloca(v) })
		rewriteFunction(f, isSetjmp, func(b *ir.Builder, v *ir.Value) *ir.Value { return frame.mark(p, b, v, dynamic) })
	}
	// What remains are uses of the address, as in a configure probe. They link, and a call through one traps.
	for _, g := range p.Globals {
		if _, named := setjmpNames[g.Name]; named && g.IsDeclaration() {
			g.Type, g.Attrs = ir.Func(ir.I32), nil
			b := &ir.Builder{Block: g.Define()}
			p.trap(b, abi.TrapLongjmp)
			b.Unreachable()
		}
	}
}

func (s *setjmps) mark(p *program, b *ir.Builder, call *ir.Value, dynamicStack bool) *ir.Value {
	helper, t := setjmpNames[call.CalleeName()], ir.Func(ir.I32, ir.Ptr)
	if helper == markMaskHelper {
		t = ir.Func(ir.I32, ir.Ptr, ir.I32)
	}
	if call.Elem != t {
		p.trap(b, abi.TrapSignature)
		return zeroOrNothing(call.Type)
	}
	if s.activation == nil { // the program has no longjmp
		return ir.Const32(0)
	}
	number := ir.Const32(int64(len(s.sites) + 1))
	p.callHelper(b, helper, ir.Void, append([]*ir.Value{call.Args[1], s.activation, number}, call.Args[2:]...)...)
	var site setjmpSite
	if dynamicStack {
		site.stack = p.callBuiltin(b, "llvm.stacksave.p0", ir.Ptr)
	}
	before, after := b.Block, b.NewBlock()
	b.Jump(after)
	b.Block = after
	site.result = b.Phi(ir.I32)
	site.result.AddIncoming(ir.Const32(0), before)
	s.sites = append(s.sites, site)
	return site.result
}

// dispatch ends b's block with a branch to the setjmp that the pending longjmp names, or else to onward.
func (s *setjmps) dispatch(p *program, b *ir.Builder, onward *ir.Block) {
	forged := &ir.Builder{Block: b.NewBlock()}
	p.trap(forged, abi.TrapLongjmp)
	forged.Unreachable()
	choice := b.Switch(p.callHelper(b, siteHelper, ir.I32, s.activation), forged.Block)
	choice.AddCase(ir.Const32(0), onward)
	for i, site := range s.sites {
		if site.result.Block == nil { // it was in a landing pad that nothing throws to
			continue
		}
		land := &ir.Builder{Block: b.NewBlock(), Loc: site.result.Loc}
		choice.AddCase(ir.Const32(int64(i+1)), land.Block)
		p.setUnwinding(land, 0)
		if site.stack != nil {
			p.callBuiltin(land, "llvm.stackrestore.p0", ir.Void, site.stack)
		}
		for _, v := range site.saved {
			v.move(land, v.atSetjmp, v.latest)
		}
		site.result.AddIncoming(p.callHelper(land, valueHelper, ir.I32), land.Block)
		land.Jump(site.result.Block)
	}
}

// afterSetjmp finds, by ID, the blocks that can run after one of the setjmps. s may be nil.
func (s *setjmps) afterSetjmp(f *ir.Global) []bool {
	reached := make([]bool, f.NumBlocks)
	if s == nil {
		return reached
	}
	var work []*ir.Block
	for _, site := range s.sites {
		if site.result.Block != nil {
			work = append(work, site.result.Block)
		}
	}
	for len(work) > 0 {
		block := work[len(work)-1]
		if work = work[:len(work)-1]; !reached[block.ID] {
			reached[block.ID] = true
			work = append(work, block.Succs()...)
		}
	}
	return reached
}
