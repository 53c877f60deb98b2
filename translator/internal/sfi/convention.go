package sfi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
)

// llc passes a value that fits no register by a pointer into the caller's frame, which no callee may follow here. So such a
// parameter becomes several i32, and such a result travels in the transfer area before the thread block.

// passing says how the values of a call travel. Where 32-bit values live sign-extended, they travel so. The only pointer is
// the index for a table, which has a register of its own.
func (m *machine) passing(t *ir.Type) *ir.AttrList {
	if m.target.Confinement != isa.SignExtend && !slices.Contains(t.Fields, ir.Ptr) {
		return nil
	}
	index := ir.AttrNest
	if m.indexInR10(t) {
		index = ir.AttrSwiftSelf
	}
	attributes := func(t *ir.Type) ir.AttrSet {
		switch {
		case t == ir.Ptr:
			return ir.AttrSet{{Kind: index}}
		case t == ir.I32 && m.target.Confinement == isa.SignExtend:
			return ir.AttrSet{{Kind: ir.AttrSExt}}
		}
		return nil
	}
	list := &ir.AttrList{Result: attributes(t.Elem)}
	for _, param := range t.Fields {
		list.Params = append(list.Params, attributes(param))
	}
	return list
}

// indexInR10 serves arm, where only the convention without floating-point registers has a "nest" parameter. That one will do
// for a call without floats. Any other takes a register that callees keep, and so cannot be a tail call.
func (m *machine) indexInR10(t *ir.Type) bool {
	isFloat := func(t *ir.Type) bool { return t.Kind == ir.FloatKind }
	return m.target.IsARM() && (isFloat(t.Elem) || slices.ContainsFunc(t.Fields, isFloat))
}

// wordsOf is how many i32 stand for a value, or 0 if it travels as it is.
func (m *machine) wordsOf(t *ir.Type) int {
	needs, mayHave := m.target.Features["simd128"]
	switch {
	case t.Kind == ir.VectorKind && (t.Width() != 128 || t.Elem == ir.I1 || !mayHave || needs != ""),
		t.Kind == ir.IntKind && t.Bits > 2*m.target.Bits:
		return int(t.Width()+31) / 32
	}
	return 0
}

func (m *machine) flatType(t *ir.Type) *ir.Type {
	result, params := t.Elem, []*ir.Type(nil)
	if m.wordsOf(result) > 0 {
		result = ir.Void
	}
	for _, param := range t.Fields {
		if n := m.wordsOf(param); n > 0 {
			params = append(params, slices.Repeat([]*ir.Type{ir.I32}, n)...)
		} else {
			params = append(params, param)
		}
	}
	return ir.Func(result, params...)
}

func (m *machine) flattenSignatures() {
	changed := map[*ir.Global]bool{}
	for _, g := range m.out.Globals {
		if g.Kind == ir.Function && g.CallConv == ir.CallFast && m.flatType(g.Type) != g.Type {
			changed[g], g.Type = true, m.flatType(g.Type)
			g.Attrs = m.passing(g.Type).WithFunc(g.Attrs.OfFunc())
		}
	}
	if len(changed) == 0 {
		return
	}
	for _, f := range m.out.Functions() {
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			switch {
			case v.Op == ir.OpCall && changed[v.Callee()]:
				return m.flatCall(b, v)
			case v.Op == ir.OpRet && len(v.Args) > 0 && f.Type.Elem == ir.Void:
				for i, word := range split(b, v.Args[0]) {
					m.WriteThread(b, transferWord(i), word)
				}
				v.Args = nil
			}
			return v
		})
		if changed[f] {
			m.flattenParams(f)
		}
	}
}

func transferWord(i int) nexe.ThreadWord { return nexe.ThreadWord(4*i - validate.TransferSize) }

func (m *machine) flatCall(b *ir.Builder, v *ir.Value) *ir.Value {
	var args []*ir.Value
	for _, a := range v.CallArgs() {
		if m.wordsOf(a.Type) > 0 {
			args = append(args, split(b, a)...)
		} else {
			args = append(args, a)
		}
	}
	call := m.Call(b, v.Args[0], v.Callee().Type, args)
	if call.Type == v.Type {
		call.Flags = v.Flags
		return call
	}
	words := make([]*ir.Value, m.wordsOf(v.Type))
	for i := range words {
		words[i] = m.ReadThread(b, transferWord(i))
	}
	return join(b, words, v.Type)
}

func (m *machine) flattenParams(f *ir.Global) {
	old, entry := f.Params, f.Blocks[0]
	body, b, replaced := entry.Values, &ir.Builder{Block: entry}, map[*ir.Value]*ir.Value{}
	f.Params, entry.Values = nil, nil
	for _, param := range old {
		words := make([]*ir.Value, m.wordsOf(param.Type))
		for i := range words {
			words[i] = f.AddParam(ir.I32)
		}
		if len(words) > 0 {
			replaced[param] = join(b, words, param.Type)
		} else {
			replaced[param] = f.AddParam(param.Type)
		}
	}
	entry.Values = append(entry.Values, body...)
	f.Replace(replaced)
}

func split(b *ir.Builder, v *ir.Value) []*ir.Value {
	words := make([]*ir.Value, (v.Type.Width()+31)/32)
	if width := int(v.Type.Width()); width%32 != 0 {
		v = b.Cast(ir.OpZExt, b.Cast(ir.OpBitcast, v, ir.Int(width)), ir.Int(32*len(words)))
	}
	v = b.Cast(ir.OpBitcast, v, ir.Vector(uint64(len(words)), ir.I32))
	for i := range words {
		words[i] = b.ExtractElement(v, uint64(i))
	}
	return words
}

func join(b *ir.Builder, words []*ir.Value, t *ir.Type) *ir.Value {
	v := ir.Zero(ir.Vector(uint64(len(words)), ir.I32))
	for i, word := range words {
		v = b.InsertElement(v, word, uint64(i))
	}
	if width := int(t.Width()); width%32 != 0 {
		v = b.Cast(ir.OpTrunc, b.Cast(ir.OpBitcast, v, ir.Int(32*len(words))), ir.Int(width))
	}
	return b.Cast(ir.OpBitcast, v, t)
}
