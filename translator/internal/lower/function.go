package lower

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// function is the translation of one function's body.
type function struct {
	*Program
	ir.Builder
	source *ir.Global
	ahead  []*ir.Value // the rest of the source block, from the instruction that is being translated

	values   []*ir.Value // by source ID; a pointer is a word
	blocks   []*ir.Block // by source ID
	outgoing [][]phiInput
	traps    map[abi.Trap]*ir.Block
	uses     [][]*ir.Value
	frame    frame
	debug    debugSlots
	nans     nans

	symbolOf  map[dataPlace]*ir.Global
	addresses []Address
}

// phiInput is one edge's share of a phi of the source.
type phiInput struct {
	phi, value *ir.Value
}

func translateFunction(p *Program, source *ir.Global) []Address {
	defer ir.Blame(source)
	native, order := p.native[source], source.ReversePostorder()
	f := &function{
		Program: p, source: source, Builder: ir.Builder{Block: native.Define()},
		values: make([]*ir.Value, source.NumValues), blocks: make([]*ir.Block, source.NumBlocks),
		outgoing: make([][]phiInput, source.NumBlocks), traps: map[abi.Trap]*ir.Block{}, uses: source.Uses(),
		symbolOf: map[dataPlace]*ir.Global{},
	}
	f.nans = findNaNs(source, f.uses)
	for i, param := range source.Params {
		f.define(param, native.Params[i])
	}
	f.describeParameters()
	f.enterFrame()
	for _, b := range order[1:] {
		f.blocks[b.ID] = native.NewBlock()
		f.declarePhis(b)
	}

	// Blocks that a check splits off stay next to the one that they came from.
	chains := make([][]*ir.Block, source.NumBlocks)
	chains[order[0].ID] = slices.Clone(native.Blocks[:len(native.Blocks)-len(order)+1])
	for _, b := range order {
		if b != order[0] {
			f.Block = f.blocks[b.ID]
			chains[b.ID] = []*ir.Block{f.Block}
		}
		before := len(native.Blocks)
		for f.ahead = b.Values[len(b.Phis()):]; len(f.ahead) > 0; f.ahead = f.ahead[1:] {
			f.Loc = f.ahead[0].Loc
			f.markPrologueEnd(f.ahead[0])
			f.instruction(f.ahead[0])
		}
		chains[b.ID] = append(chains[b.ID], native.Blocks[before:]...)
	}
	native.Blocks = nil
	for _, b := range source.Blocks {
		native.Blocks = append(native.Blocks, chains[b.ID]...)
	}
	native.RemoveDeadValues(func(v *ir.Value) bool {
		return v.Op.IsPure() || v.Op == ir.OpLoad && v.Flags&ir.Volatile == 0 && v.Order == ir.NotAtomic
	})
	return f.addresses
}

func (f *function) declarePhis(b *ir.Block) {
	head := ir.Builder{Block: f.blocks[b.ID]}
	for _, phi := range b.Phis() {
		head.Loc = phi.Loc
		f.values[phi.ID] = head.Phi(f.inRegister(phi.Type))
		if f.nans.origin(phi) == mixed {
			f.nans.canonical[phi.ID] = head.Phi(phi.Type)
		}
		for i, from := range phi.Targets {
			f.outgoing[from.ID] = append(f.outgoing[from.ID], phiInput{phi, phi.Args[i]})
		}
	}
}

// feedPhis gives the phis of b's successors their inputs, at the end of b.
func (f *function) feedPhis(b *ir.Block) {
	var last phiInput
	var value, canonical *ir.Value
	for _, in := range f.outgoing[b.ID] {
		isMixed := f.nans.origin(in.phi) == mixed
		if in.phi != last.phi { // several edges to one block must carry the very same value
			if value = f.value(in.value); isMixed {
				canonical = f.canonicalized(in.value)
			}
		}
		f.values[in.phi.ID].AddIncoming(value, f.Block)
		if last = in; isMixed {
			f.nans.canonical[in.phi.ID].AddIncoming(canonical, f.Block)
		}
	}
}

func (f *function) instruction(v *ir.Value) {
	switch {
	case v.Op.IsDebug():
		f.debugRecord(v)
	case v.Op.IsTerminator():
		f.terminator(v)
	case v.Op == ir.OpCall:
		if f.values[v.ID] = f.hardening(v); f.values[v.ID] == nil {
			f.translateCall(v)
		}
	case v.Op == ir.OpAlloca:
		f.alloca(v)
	case v.Op == ir.OpGEP:
		f.pointerArithmetic(v)
	case v.PointerIndex() >= 0:
		f.access(v)
	default:
		f.values[v.ID] = f.compute(v, f.value)
		f.computeCanonical(v)
	}
}

func (f *function) terminator(v *ir.Value) {
	switch v.Op {
	case ir.OpUnreachable:
		f.machine.Trap(&f.Builder, ir.Const32(int64(abi.TrapUnreachable)))
	case ir.OpRet:
		var result *ir.Value
		if len(v.Args) > 0 {
			result = f.passed(v.Args[0])
		}
		f.leaveFrame()
		f.Return(result)
	default:
		f.feedPhis(v.Block)
		branch := f.copyOp(v, ir.Void, f.each(v.Args, f.value)...)
		for _, t := range v.Targets {
			branch.Targets = append(branch.Targets, f.blocks[t.ID])
		}
	}
}

// copyOp emits v's operation on other operands. Of all that v claims, only the likelihood of a branch is believed.
func (f *function) copyOp(v *ir.Value, t *ir.Type, args ...*ir.Value) *ir.Value {
	made := f.Op(v.Op, t, args...)
	made.Pred, made.Order, made.Int, made.Flags = v.Pred, v.Order, v.Int, v.Flags&ir.Volatile
	if weights := ir.FindMeta(v.Meta, "prof"); weights != nil {
		made.Meta = ir.SetMeta(nil, "prof", weights)
	}
	return made
}

func (f *function) each(values []*ir.Value, translate func(*ir.Value) *ir.Value) []*ir.Value {
	made := make([]*ir.Value, len(values))
	for i, v := range values {
		made[i] = translate(v)
	}
	return made
}

// value is the translation of an operand, as it is held in a register.
func (f *function) value(v *ir.Value) *ir.Value {
	switch {
	case v.IsLocal() && f.values[v.ID] != nil:
		return f.values[v.ID]
	case v.Type == ir.Ptr:
		return f.widen(f.narrow(v))
	}
	return v
}

// escaping is the translation of an operand that goes to memory or to another function.
func (f *function) escaping(v *ir.Value) *ir.Value {
	if v.Type == ir.Ptr {
		return f.narrow(v)
	}
	return f.canonicalized(v)
}

// define records the translation of a value that came from memory or from another function.
func (f *function) define(v, incoming *ir.Value) {
	if v.Type == ir.Ptr {
		incoming = f.widen(incoming)
	}
	f.values[v.ID] = incoming
}

// trapIf goes on in a new block, which is reached only if the condition is false.
func (f *function) trapIf(condition *ir.Value, reason abi.Trap) {
	// With debug information each check has its own trap, so that a debugger shows the line.
	if f.traps[reason] == nil || f.Loc != nil {
		f.traps[reason] = f.NewBlock()
		f.machine.Trap(&ir.Builder{Block: f.traps[reason], Loc: f.Loc}, ir.Const32(int64(reason)))
	}
	next := f.NewBlock()
	f.BranchRarely(condition, f.traps[reason], next)
	f.Block = next
}

// choose emits both ways to a result, and goes on where they meet.
func (f *function) choose(isRare *ir.Value, rare, usual func() *ir.Value) *ir.Value {
	usualBlock, rareBlock, join := f.NewBlock(), f.NewBlock(), f.NewBlock()
	f.BranchRarely(isRare, rareBlock, usualBlock)
	phi := &ir.Value{Op: ir.OpPhi}
	f.Block = usualBlock
	phi.AddIncoming(usual(), f.Block)
	phi.Targets[0] = f.Jump(join).Block
	f.Block = rareBlock
	phi.AddIncoming(rare(), f.Block)
	phi.Targets[1] = f.Jump(join).Block
	f.Block, phi.Type = join, phi.Args[0].Type
	if phi.Type == ir.Void || phi.Args[1].Type == ir.Void {
		return nil
	}
	return f.Emit(phi)
}
