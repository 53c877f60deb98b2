package lower

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Indirect calls get type-based control-flow integrity. The layout gives the functions of one signature consecutive
// pointers, so one subtraction and one comparison show that a pointer is a function's and that its type fits:
//
//	call i32 %p(i32 %x)    =>    %index = sub i32 %p, (the signature's first pointer)
//	                             if %index < (their number): call i32 table[%index](i32 %x)
//	                             else:                       call i32 @adapter(i32 %x, i32 %p)
//
// The adapter is cold. It serves the mismatches that the ABI allows and the host's functions, and traps on all else.

// callIndirectly calls through the table of the call's own signature. Any other pointer goes to an adapter.
func (f *function) callIndirectly(v *ir.Value) *ir.Value {
	t, pointer, args := signature(v.Elem), f.narrow(v.Args[0]), f.each(v.CallArgs(), f.passed)
	wanted := wantedType(t, len(f.uses[v.ID]) > 0)
	adapt := func() *ir.Value {
		adapter := f.adapter(wanted, t)
		return f.machine.Call(&f.Builder, adapter.Ref(), adapter.Type, append(slices.Clip(args), pointer))
	}
	g := f.layout.bySignature[t]
	var result *ir.Value
	if g == nil {
		result = adapt()
	} else {
		index, outside := locate(&f.Builder, g.Pointers, pointer)
		result = f.choose(outside, adapt, func() *ir.Value {
			call := f.table(g)(&f.Builder, index, args)
			f.allowTailCall(call)
			return call
		})
	}
	if wanted.Elem == ir.Void {
		return nil
	}
	return result
}

// wantedType leaves out a result that is not used.
func wantedType(t *ir.Type, isUsed bool) *ir.Type {
	if isUsed {
		return t
	}
	return ir.Func(ir.Void, t.Fields...)
}

func locate(b *ir.Builder, series abi.Pointers, pointer *ir.Value) (index, outside *ir.Value) {
	index = abi.Index(b, pointer, ir.Const32(int64(series.First)), series.Shift)
	return index, b.Compare(ir.UGE, index, ir.Const32(int64(series.Count)))
}

func (p *Program) table(g *group) Table {
	if p.tables[g] == nil {
		entries := make([]*ir.Global, len(g.Functions))
		for i, f := range g.Functions {
			entries[i] = p.Function(f)
		}
		p.tables[g] = p.machine.NewTable(nameOf(g.Signature), entries)
	}
	return p.tables[g]
}

// lookUp gives table[index], from constants that hold 32 entries each.
func lookUp(b *ir.Builder, table []bool, index *ir.Value) *ir.Value {
	row, found := b.BinaryConst(ir.OpLShr, index, 5), ir.Const32(0)
	for start := 0; start < len(table); start += 32 {
		var bits int64
		for i, set := range table[start:min(start+32, len(table))] {
			if set {
				bits |= 1 << i
			}
		}
		found = b.Select(b.Compare(ir.EQ, row, ir.Const32(int64(start/32))), ir.Const32(bits), found)
	}
	return b.Cast(ir.OpTrunc, b.Binary(ir.OpLShr, found, b.BinaryConst(ir.OpAnd, index, 31)), ir.I1)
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
// It takes the pointer last. The mismatches that the ABI allows are fine; all else traps in the caller's name.
// written is t with the result that the call has even if it is ignored, which is what a host is told.
func (p *Program) adapter(t, written *ir.Type) *ir.Global {
	symbol := "pnacl.adapt." + nameOf(t)
	if p.isLibrary && written != t {
		symbol += "." + nameOf(written)
	}
	if p.adapters[symbol] != nil {
		return p.adapters[symbol]
	}
	own := ir.Func(t.Elem, append(slices.Clip(t.Fields), ir.I32)...)
	adapter := p.out.Add(p.machine.NewFunction(symbol, own, ir.AttrSet{{Kind: ir.AttrCold}}))
	p.adapters[symbol] = adapter

	b := &ir.Builder{Block: adapter.Define()}
	pointer := adapter.Params[len(t.Fields)]
	// serve calls for the pointers of a series, and goes on with all others.
	serve := func(series abi.Pointers, unfit []bool, call func(inside *ir.Builder, index *ir.Value) *ir.Value) {
		index, outside := locate(b, series, pointer)
		inside, next := &ir.Builder{Block: b.NewBlock()}, b.NewBlock()
		if slices.Contains(unfit, true) { // first, since the checker wants the test of the range just before the table
			fit := b.NewBlock()
			b.Branch(lookUp(b, unfit, index), next, fit)
			b.Block = fit
		}
		b.Branch(outside, next, inside.Block)
		if result := call(inside, index); t.Elem == ir.Void {
			inside.Return(nil)
		} else {
			inside.Return(result)
		}
		b.Block = next
	}
	functions := p.layout.pointers
	if p.isLibrary {
		functions = append(slices.Clip(functions), hostFunctions)
		if stub := p.hostCall(written); stub != nil {
			serve(hostFunctions, nil, func(inside *ir.Builder, _ *ir.Value) *ir.Value {
				return p.machine.Call(inside, stub.Ref(), stub.Type, adapter.Params)
			})
		}
	}
	for _, g := range p.layout.groups {
		params := g.Signature.Fields
		given, result := min(len(params), len(t.Fields)), g.Signature.Elem
		if !slices.Equal(params[:given], t.Fields[:given]) || t.Elem != ir.Void && t.Elem != result && (g.Read == nil || !abi.ResultFits(t.Elem, result)) {
			continue
		}
		var unfit []bool
		for _, read := range g.Read {
			unfit = append(unfit, read > given)
		}
		if given < len(params) && !slices.Contains(unfit, false) {
			continue
		}
		serve(g.Pointers, unfit, func(inside *ir.Builder, index *ir.Value) *ir.Value {
			args := slices.Clone(adapter.Params[:given])
			for _, param := range params[given:] {
				args = append(args, ir.Zero(param))
			}
			call := p.table(g)(inside, index, args)
			switch {
			case t.Elem == ir.Void || t.Elem == result:
				return call
			case result == ir.Void:
				return ir.Zero(t.Elem)
			}
			return inside.Cast(ir.OpTrunc, call, t.Elem)
		})
	}
	reason := ir.Const32(int64(abi.TrapNotAFunction))
	for _, series := range functions {
		_, outside := locate(b, series, pointer)
		reason = b.Select(outside, reason, ir.Const32(int64(abi.TrapSignature)))
	}
	p.machine.TrapInCaller(b, reason)
	return adapter
}
