package secret

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A mark is a call that returns its first argument. The optimizer cannot see through it, so it survives
// to the pexe, where the analysis starts from it.

// markAttributes let the optimizer do all but drop, merge or look through a mark.
var markAttributes = &ir.AttrList{Func: ir.AttrSet{
	{Kind: ir.AttrNoUnwind}, {Kind: ir.AttrWillReturn}, {Kind: ir.AttrNoMerge}, {Kind: ir.AttrNoSync}, {Kind: ir.AttrNoFree},
	{Form: ir.FormInt, Kind: ir.AttrMemory, Int: 3 << 2}, // inaccessiblemem: readwrite
}}

func markOf(v *ir.Value) (kind abi.Mark, ok bool) {
	if callee := v.Callee(); callee != nil && abi.IsMark(callee.Name) && len(v.Args) == 3 {
		return abi.Mark(v.Args[2].Int), true
	}
	return 0, false
}

func canMark(t *ir.Type) bool { return t.Kind != ir.VectorKind && t.Width() > 0 && t.Width() <= 64 }

// mark wraps a scalar in a mark.
func mark(symbols *ir.Symbols, b *ir.Builder, v *ir.Value, kind abi.Mark) *ir.Value {
	call := func(v *ir.Value) *ir.Value {
		f := symbols.Declare(abi.MarkPrefix+v.Type.Suffix(), ir.Func(v.Type, v.Type, ir.I32))
		f.Attrs = markAttributes
		return b.Call(f, v, ir.Const32(int64(kind)))
	}
	if v.Type == ir.Ptr {
		return call(v)
	}
	bits, carrier := ir.Int(v.Type.Bits), ir.Int(int(ir.AlignUp(uint64(v.Type.Bits), 32)))
	marked := call(b.Cast(ir.OpZExt, b.Cast(ir.OpBitcast, v, bits), carrier))
	return b.Cast(ir.OpBitcast, b.Cast(ir.OpTrunc, marked, bits), v.Type)
}

func kinds(isPointer bool) (value, object abi.Mark) {
	if isPointer {
		return abi.MarkPointee, abi.MarkPointerObject
	}
	return abi.MarkValue, abi.MarkObject
}

// MarkLocal makes a local variable or a parameter secret. f is not yet optimized, and variable is the address:
// an alloca, or a parameter that is passed in memory.
func MarkLocal(m *ir.Module, variable *ir.Value, isParameter, isPointer bool) {
	f, symbols := owner(m, variable), m.Symbols()
	value, object := kinds(isPointer)
	if isParameter {
		value, object = value|abi.MarkScoped, object|abi.MarkScoped
		// The secret ends when the call does, so the call must stay one.
		if hints := f.Attrs.OfFunc(); !hints.Has(ir.AttrAlwaysInline) && !hints.Has(ir.AttrNoInline) {
			f.Attrs = f.Attrs.WithFunc(append(slices.Clip(hints), ir.Attr{Kind: ir.AttrNoInline}))
		}
	}
	isWholeAccess := func(v *ir.Value) bool {
		i := v.PointerIndex()
		return (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.Args[i] == variable && v.AccessType() == variable.Elem && canMark(variable.Elem)
	}
	var declared *ir.Loc
	inMemory := false
	for v := range f.Instructions() {
		if slices.Contains(v.Args, variable) {
			callee := v.Callee()
			isNote := v.Op.IsDebug() || callee != nil && (callee.Name == "llvm.lifetime.start.p0" || callee.Name == "llvm.lifetime.end.p0" || callee.Name == "llvm.var.annotation.p0.p0")
			inMemory = inMemory || !isNote && !isWholeAccess(v)
			if declared == nil {
				declared = v.Loc
			}
		}
	}
	if declared == nil {
		declared = startOf(f)
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		b.Loc = declared
		if v.Op == ir.OpStore && isWholeAccess(v) {
			v.Args[0] = mark(symbols, b, v.Args[0], value)
		}
		if inMemory && v.Op != ir.OpAlloca && (variable.Op == ir.OpParam || variable.Block != nil && variable.Block.Terminator() != nil || variable.Block == b.Block) {
			inMemory = false
			mark(symbols, b, variable, object)
		}
		return v
	})
}

func owner(m *ir.Module, local *ir.Value) *ir.Global {
	if local.Block != nil {
		return local.Block.Func
	}
	functions := m.Functions()
	return functions[slices.IndexFunc(functions, func(f *ir.Global) bool { return slices.Contains(f.Params, local) })]
}

func startOf(f *ir.Global) *ir.Loc {
	if node := f.DebugNode(); node != nil {
		return &ir.Loc{Line: uint32(node.Uint(ir.FieldLine)), Scope: node}
	}
	return nil
}

// MarkAddress makes secret what is read through address, an instruction that leads to a field.
func MarkAddress(m *ir.Module, address *ir.Value, isPointer bool) {
	symbols := m.Symbols()
	address.Block.Func.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch {
		case !isPointer && v == address:
			v.Args[1] = mark(symbols, b, v.Args[1], abi.MarkPointee)
		case isPointer && v.Op == ir.OpLoad && v.Args[0] == address && v.Type == ir.Ptr:
			loaded := *v
			return mark(symbols, b, b.Emit(&loaded), abi.MarkPointee)
		}
		return v
	})
}

// MarkGlobal makes a variable secret, by a constructor that only names it.
func MarkGlobal(m *ir.Module, g *ir.Global, isPointer bool) {
	const name, firstPriority = "pnacl.secret.globals", 1
	symbols := m.Symbols()
	f := symbols.Find(name)
	if f == nil {
		f = symbols.Declare(name, ir.Func(ir.Void))
		f.Linkage = ir.Internal
		(&ir.Builder{Block: f.Define()}).Return(nil)
		entry := ir.Aggregate(ir.Struct(ir.I32, ir.Ptr, ir.Ptr), ir.Const32(firstPriority), f.Ref(), ir.Zero(ir.Ptr))
		entries := []*ir.Value{entry}
		list := symbols.Find("llvm.global_ctors")
		if list == nil {
			list = m.Add(ir.NewGlobal(ir.Variable, "llvm.global_ctors", nil))
			list.Linkage = ir.Appending
		} else {
			entries = append(entries, list.Init.Args...)
		}
		list.Type = ir.Array(uint64(len(entries)), entry.Type)
		list.Init = ir.Aggregate(list.Type, entries...)
	}
	g.Constant = false // or its value would be folded into the code
	_, object := kinds(isPointer)
	b := &ir.Builder{Block: f.Blocks[0]}
	b.Block.Values = b.Block.Values[:len(b.Block.Values)-1]
	mark(symbols, b, g.Ref(), object)
	b.Return(nil)
}

// Prepare readies an unoptimized file that has secrets for the optimizer.
func Prepare(m *ir.Module) {
	symbols := m.Symbols()
	for _, f := range m.Functions() {
		// A switch must not become a table, since a secret would then choose an address.
		f.Attrs = f.Attrs.WithFunc(append(slices.Clip(f.Attrs.OfFunc()), ir.StringAttr("no-jump-tables", "true")))
		// What is reported must not depend on which branches the optimizer happens to flatten.
		f.Prune()
		s, isLoopTest := shapeOf(f), map[*ir.Value]bool{}
		for _, l := range s.loops {
			for _, b := range append(l.latches, l.header) {
				isLoopTest[b.Terminator()] = slices.ContainsFunc(b.Succs(), func(to *ir.Block) bool { return !s.contains(l, to) })
			}
		}
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			if (isBranch(v) || v.Op == ir.OpSelect) && !isLoopTest[v] && v.Args[0].IsLocal() && canMark(v.Args[0].Type) {
				mark(symbols, b, v.Args[0], abi.MarkCondition)
			}
			return v
		})
	}
}

func declaresMarks(m *ir.Module) bool {
	return slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return abi.IsMark(g.Name) })
}

// dropMarks replaces the marks for which drop is true by their arguments.
func dropMarks(m *ir.Module, drop func(abi.Mark) bool) {
	if !declaresMarks(m) {
		return
	}
	for _, f := range m.Functions() {
		same := map[*ir.Value]*ir.Value{}
		for v := range f.Instructions() {
			if kind, ok := markOf(v); ok && drop(kind) {
				same[v] = v.Args[1]
			}
		}
		if len(same) > 0 {
			f.Replace(same)
			f.RemoveDeadValues(func(v *ir.Value) bool { return same[v] != nil || v.Op.IsPure() && !v.Op.IsDivision() })
		}
	}
}
