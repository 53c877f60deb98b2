package sandbox

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// callIndirectly calls through the table of the call's own signature. Any other pointer goes to an adapter.
func (f *function) callIndirectly(v *ir.Value) *ir.Value {
	t, pointer, args := signature(v.Elem), f.narrow(v.Args[0]), f.each(v.CallArgs(), f.outward)
	wanted := t
	if len(f.uses[v.ID]) == 0 {
		wanted = ir.Func(ir.Void, t.Fields...)
	}
	adapt := func() *ir.Value {
		adapter := f.adapter(wanted)
		return f.call(&f.Builder, adapter.Ref(), adapter.Type, append(slices.Clip(args), pointer))
	}
	g := f.layout.bySignature[t]
	var result *ir.Value
	if g == nil {
		result = adapt()
	} else {
		index, outside := locate(&f.Builder, g.Pointers, pointer)
		result = f.choose(outside, adapt, func() *ir.Value {
			call := f.callTable(&f.Builder, g, index, args)
			f.allowTailCall(call)
			return call
		})
	}
	if wanted.Elem == ir.Void {
		return nil
	}
	return result
}

func locate(b *ir.Builder, series abi.Pointers, pointer *ir.Value) (index, outside *ir.Value) {
	index = abi.Index(b, pointer, ir.Const32(int64(series.First)), series.Shift)
	return index, b.Compare(ir.UGE, index, ir.Const32(int64(series.Count)))
}

func (p *program) callTable(b *ir.Builder, g *group, index *ir.Value, args []*ir.Value) *ir.Value {
	if p.tables[g] == nil {
		entries := make([]*ir.Value, len(g.Functions))
		for i, f := range g.Functions {
			entries[i] = p.function(f).Ref()
		}
		p.tables[g] = p.constant("pnacl.table."+nameOf(g.Signature), ir.Aggregate(ir.Array(uint64(len(entries)), ir.Ptr), entries...))
	}
	entry := b.GEP(ir.Ptr, p.tables[g].Ref(), b.Cast(ir.OpZExt, index, p.word))
	return p.call(b, b.Load(ir.Ptr, entry, p.word.Size()), g.Signature, args)
}

// nameOf names a signature by its content, so that the name survives an edit elsewhere in the program.
func nameOf(signature *ir.Type) string {
	h := sha256.New()
	for _, t := range append([]*ir.Type{signature.Elem}, signature.Fields...) {
		h.Write([]byte(t.String() + ","))
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

// adapter is the function that serves a call of type t through a pointer to a function of another type.
// It takes the pointer last. Extra arguments and an ignored result are fine; all else traps in the caller's name.
func (p *program) adapter(t *ir.Type) *ir.Global {
	if p.adapters[t] != nil {
		return p.adapters[t]
	}
	own := ir.Func(t.Elem, append(slices.Clip(t.Fields), ir.I32)...)
	adapter := p.out.Add(p.newFunction("pnacl.adapt."+nameOf(t), own, ir.AttrSet{{Kind: ir.AttrCold}}))
	p.adapters[t] = adapter

	b := &ir.Builder{Block: adapter.Define()}
	pointer := adapter.Params[len(t.Fields)]
	for _, g := range p.layout.groups {
		params := g.Signature.Fields
		if len(params) > len(t.Fields) || !slices.Equal(params, t.Fields[:len(params)]) || t.Elem != ir.Void && t.Elem != g.Signature.Elem {
			continue
		}
		index, outside := locate(b, g.Pointers, pointer)
		inside, next := &ir.Builder{Block: b.NewBlock()}, b.NewBlock()
		b.Branch(outside, next, inside.Block)
		if result := p.callTable(inside, g, index, adapter.Params[:len(params)]); t.Elem == ir.Void {
			inside.Return(nil)
		} else {
			inside.Return(result)
		}
		b.Block = next
	}
	reason := ir.Const32(int64(abi.TrapNotAFunction))
	for _, series := range p.layout.pointers {
		_, outside := locate(b, series, pointer)
		reason = b.Select(outside, reason, ir.Const32(int64(abi.TrapSignature)))
	}
	caller := b.Call(p.intrinsic("llvm.returnaddress", ir.Func(ir.Ptr, ir.I32)), ir.Const32(0))
	p.stop(b, "pnacl_trap_from", reason, caller)
	return adapter
}
