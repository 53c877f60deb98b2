package legalize

// -fstack-protector. Return addresses lie outside the sandbox, but an overflow of a local array would still reach
// the variables of its function and of all callers. So a protected frame has its other variables at the bottom, then
// its arrays, then a canary, which is checked on every way out.

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// In libc's stack_protector.c.
const (
	canaryVariable = "__stack_chk_guard"
	smashedHelper  = "__stack_chk_fail"
)

// A risk is how likely a variable is to be overrun. Greater risks lie nearer to the canary.
type risk int

const (
	noRisk risk = iota
	exposed
	smallArray
	largeArray
)

// canaries is the protection of one function.
type canaries struct {
	slots   []*ir.Value
	checked map[*ir.Value]bool
}

// protectedRisk is the least risk for which f asks for a canary, if it asks at all.
func protectedRisk(f *ir.Global) (least risk, asks bool) {
	switch attrs := f.Attrs.OfFunc(); {
	case attrs.Has(ir.AttrStackProtectAll):
		return noRisk, true
	case attrs.Has(ir.AttrStackProtectStrong):
		return exposed, true
	default:
		return largeArray, attrs.Has(ir.AttrStackProtect)
	}
}

// canaryHelpers lists what g's protection needs from libc.
func canaryHelpers(g *ir.Global) []string {
	if _, asks := protectedRisk(g); !asks {
		return nil
	}
	return []string{canaryVariable, smashedHelper}
}

// frameRisks rates each alloca of a function that needs a canary. For any other function it returns nil.
func frameRisks(f *ir.Global) map[*ir.Value]risk {
	least, asks := protectedRisk(f)
	if !asks || !contains(f, is(ir.OpAlloca)) {
		return nil
	}
	text, _ := f.Attrs.OfFunc().Lookup("stack-protector-buffer-size")
	large, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		large = 8
	}
	risks, needed, uses := map[*ir.Value]risk{}, false, f.Uses()
	for v := range f.Instructions() {
		if v.Op != ir.OpAlloca {
			continue
		}
		switch risks[v] = arrayRisk(v.Elem, large); {
		case !isStaticAlloca(v) || v.Args[0].Int != 1:
			risks[v] = largeArray
		case risks[v] == noRisk && slices.ContainsFunc(uses[v.ID], func(user *ir.Value) bool { return takesAddress(user, v) }):
			risks[v] = exposed
		}
		needed = needed || risks[v] >= least
	}
	if !needed {
		return nil
	}
	return risks
}

func arrayRisk(t *ir.Type, large uint64) (r risk) {
	if t.Kind == ir.ArrayKind && t.Size() >= large {
		return largeArray
	} else if t.Kind == ir.ArrayKind {
		return smallArray
	}
	for _, field := range t.Fields {
		if r = max(r, arrayRisk(field, large)); r == largeArray {
			break
		}
	}
	return r
}

func takesAddress(user, slot *ir.Value) bool {
	marked, _ := lifetimeMark(user)
	return marked == nil && user.Op != ir.OpLoad && (user.Op != ir.OpStore || user.Args[0] == slot)
}

// keepProtectedFrames stops the link from inlining a function that needs a canary. The canary would be lost in a caller
// that asks for none, such as libc's caller of main, and in any other it would be checked too late.
// Nor is a callee such as strcpy inlined: once the optimizer sees the array's size, it may take the overflow away.
func keepProtectedFrames(p *program) {
	for f := range p.EachFunction() {
		if frameRisks(f) == nil {
			continue
		}
		f.Attrs = notInlined(f.Attrs)
		for v := range f.Instructions() {
			if v.Op.IsCall() && v.Callee() != nil && !v.Callee().IsDeclaration() && v.Callee().Origin != f.Origin &&
				!v.Callee().Attrs.OfFunc().Has(ir.AttrAlwaysInline) && slices.ContainsFunc(v.CallArgs(), pointsIntoFrame) {
				v.Attrs = notInlined(v.Attrs)
			}
		}
	}
}

func notInlined(attrs *ir.AttrList) *ir.AttrList {
	if set := attrs.OfFunc(); !set.Has(ir.AttrNoInline) && !set.Has(ir.AttrAlwaysInline) {
		return attrs.WithFunc(append(ir.AttrSet{{Kind: ir.AttrNoInline}}, set...))
	}
	return attrs
}

func pointsIntoFrame(v *ir.Value) bool {
	const longestChain = 16
	for i := 0; v.Op == ir.OpGEP && i < longestChain; i++ {
		v = v.Args[0]
	}
	return v.Op == ir.OpAlloca
}

// canaryTraps is the attribute that TrapAtCanaries leaves for the lowering.
const canaryTraps = "pnacl-canary-traps"

// TrapAtCanaries makes a changed canary a plain trap. Linearized code can hold that under a secret condition,
// and cannot hold a call that prints.
func TrapAtCanaries(m *ir.Module) {
	for _, f := range m.Functions() {
		if _, asks := protectedRisk(f); asks {
			f.Attrs = f.Attrs.WithFunc(append(slices.Clip(f.Attrs.OfFunc()), ir.StringAttr(canaryTraps, "")))
		}
	}
}

// placeCanaries orders each protected frame, and checks its canaries where the function returns.
func placeCanaries(p *program) {
	for f := range p.EachFunction() {
		risks := frameRisks(f)
		if risks == nil || f.Name == smashedHelper {
			continue
		}
		if p.symbols[canaryVariable] == nil || p.lacks(canaryVariable) {
			p.refuse(f, nil, "-fstack-protector needs "+canaryVariable+", which nothing defines", "link with the standard libraries, or define it")
			return
		}
		c := &canaries{checked: map[*ir.Value]bool{}}
		p.canaries[f] = c
		c.layOut(f, risks)
		atEntry(f, func(b *ir.Builder) { c.fill(p, b) })
		c.checkBefore(p, f, func(v *ir.Value) bool {
			return v.Op == ir.OpRet || calledIntrinsic(v) == "stackrestore"
		}, false)
	}
}

// checkCanariesOnUnwinding guards the returns by which an exception or a longjmp leaves a protected frame.
func checkCanariesOnUnwinding(p *program) {
	for f := range p.EachFunction() {
		if c := p.canaries[f]; c != nil {
			c.checkBefore(p, f, is(ir.OpRet), true)
		}
	}
}

func (c *canaries) layOut(f *ir.Global, risks map[*ir.Value]risk) {
	entry := f.Blocks[0]
	var static, rest []*ir.Value
	for _, v := range entry.Values {
		if isStaticAlloca(v) {
			static = append(static, v)
		} else {
			rest = append(rest, v)
		}
	}
	slices.Reverse(static) // native frames too have the first of a kind at the top
	slices.SortStableFunc(static, func(a, b *ir.Value) int { return cmp.Compare(risks[a], risks[b]) })
	entry.Values = append(static, rest...)
	add := func(at int) {
		slot := (&ir.Value{Op: ir.OpAlloca, Type: ir.Ptr, Elem: ir.I32, Args: []*ir.Value{ir.Const32(1)}}).SetAlign(4)
		entry.Insert(at, slot)
		c.slots = append(c.slots, slot)
	}
	add(len(static))
	if len(risks) > len(static) { // arrays of variable length lie below all the rest
		add(0)
	}
}

func loadCanary(b *ir.Builder, from *ir.Value) *ir.Value {
	return loadBytes(b, ir.I32, from, 4, ir.Volatile)
}

func (c *canaries) fill(p *program, b *ir.Builder) {
	canary := loadCanary(b, p.symbols[canaryVariable].Ref())
	for _, slot := range c.slots {
		storeBytes(b, canary, slot, 4, ir.Volatile)
	}
}

// checkBefore puts a check before each instruction that matches and has none yet.
func (c *canaries) checkBefore(p *program, f *ir.Global, matches func(*ir.Value) bool, unwinding bool) {
	_, traps := f.Attrs.OfFunc().Lookup(canaryTraps)
	rewriteFunction(f, func(v *ir.Value) bool { return matches(v) && !c.checked[v] }, func(b *ir.Builder, v *ir.Value) *ir.Value {
		c.checked[v] = true
		canary := loadCanary(b, p.symbols[canaryVariable].Ref())
		smashed := &ir.Builder{Block: b.NewBlock(), Loc: b.Loc}
		for _, slot := range c.slots {
			intact := b.NewBlock()
			b.BranchRarely(b.Compare(ir.NE, loadCanary(b, slot), canary), smashed.Block, intact)
			b.Block = intact
		}
		switch {
		case traps:
			p.trap(smashed, abi.TrapExplicit)
		case unwinding: // here and below, a handler of SIGABRT may leave by longjmp, which must not be stopped again
			p.setUnwinding(smashed, 0)
			p.callHelper(smashed, smashedHelper, ir.Void)
			smashed.Branch(p.compareUnwinding(smashed, ir.NE, 0), b.Block, b.NewBlock())
			smashed.Block = smashed.Block.Terminator().Targets[1]
		default:
			c.fill(p, smashed)
			p.callHelper(smashed, smashedHelper, ir.Void)
		}
		smashed.Unreachable()
		return v
	})
}
