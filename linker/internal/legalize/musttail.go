package legalize

// The machine guarantees no tail calls, so a trampoline, a loop, makes the calls that must be such: those marked
// musttail in the source, and those by which one coroutine resumes another.
//
// Functions that can reach each other in this way are a family, and share one loop. The body of each becomes a
// step, which writes the next call into a record in the loop's frame and returns. The function itself keeps its name
// and its pointer, and only enters the loop. No state lies outside that frame, so threads, signals and longjmp
// need no care. The optimizer then inlines the steps, and what is left is a switch with the arguments in registers.
//
//	even(n): musttail return odd(n - 1)     even(n):  return loop(0, n)
//	odd(n):  musttail return even(n - 1)    odd(n):   return loop(1, n)
//	                                        loop(next, n):
//	                                          do switch (record.next) { 0: even_step(&record), 1: odd_step(&record) }
//	                                          while (record.next != noStep)
//	                                        even_step(record): record.n = n - 1, record.next = 1, return

import (
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

const (
	// noStep in the record says that the step returned the chain's result.
	noStep = -1
	// mostInlined is the most instructions that the optimizer may gather in one loop. Its time grows faster than they do.
	mostInlined = 20000
)

type family struct {
	members []*ir.Global // by the number of the step; those that a pointer may lead to are last
	number  map[*ir.Global]int
	direct  int        // how many members no pointer leads to
	table   *ir.Global // of the other members; nil if there are none
	passing *ir.AttrList

	record       layout
	next, target int64 // offsets in the record: the step's number, and the pointer that was called
	arguments    []int64
}

func isMustTail(v *ir.Value) bool { return v.Op == ir.OpCall && v.Flags&ir.MustTail != 0 }

func lowerMustTail(p *program) {
	families := findFamilies(p)
	if len(families) == 0 || p.err != nil {
		return
	}
	steps := map[*ir.Global]*ir.Global{}
	for _, fam := range families {
		fam.lower(p, steps)
	}
	moveLabels(p, steps)
}

func findFamilies(p *program) (families []*family) {
	callers := slices.DeleteFunc(p.Functions(), func(f *ir.Global) bool { return !contains(f, isMustTail) })
	if len(callers) == 0 {
		return nil
	}
	// The graph's nodes are the functions, and for each convention the calls through a pointer.
	conventions, taken, edges := map[*ir.Global]string{}, p.AddressTaken(), map[any][]any{}
	join := func(a, b any) { edges[a], edges[b] = append(edges[a], b), append(edges[b], a) }
	for _, f := range callers {
		conventions[f] = convention(f)
	}
	for _, f := range callers {
		for v := range f.Instructions() {
			switch callee := directCallee(v); {
			case !isMustTail(v):
			case v.Elem != f.Type || f.Type.Variadic:
				p.refuse(f, v, "a musttail call is variadic, or has another type than its caller", "give both functions one fixed list of parameters")
			case callee == nil:
				join(f, conventions[f])
			case conventions[callee] == conventions[f]:
				join(f, callee)
			}
		}
	}
	pointedTo := func(f *ir.Global) bool { return taken[f] && edges[conventions[f]] != nil }
	for _, f := range callers {
		if pointedTo(f) {
			join(f, conventions[f])
		}
	}
	familyOf := map[any]*family{}
	for _, f := range callers {
		if familyOf[f] != nil {
			continue
		}
		fam := &family{number: map[*ir.Global]int{}, passing: passing(f.Attrs)}
		families = append(families, fam)
		for work := []any{f}; len(work) > 0; work = work[1:] {
			if familyOf[work[0]] == nil {
				familyOf[work[0]], work = fam, append(work, edges[work[0]]...)
			}
		}
	}
	for _, last := range []bool{false, true} {
		for _, f := range callers {
			if fam := familyOf[f]; pointedTo(f) == last {
				fam.number[f], fam.members = len(fam.members), append(fam.members, f)
				if !last {
					fam.direct++
				}
			}
		}
	}
	return families
}

// convention is the same for functions that are called in the same way.
func convention(f *ir.Global) string {
	text := fmt.Sprint(f.Type, f.CallConv, passing(f.Attrs).Result)
	for i := range f.Params {
		attrs := f.Attrs.OfParam(i)
		size, align := byValSize(attrs)
		text += fmt.Sprint(" ", size, align, attrs.Has(ir.AttrSExt), attrs.Has(ir.AttrZExt))
	}
	return text
}

// byValSize is the size and alignment of a struct that is passed by value. The alignment is 0 for another parameter.
func byValSize(attrs ir.AttrSet) (size, align uint64) {
	byVal := attrs.Get(ir.AttrByVal)
	if byVal == nil {
		return 0, 0
	}
	if stated := attrs.Get(ir.AttrAlign); stated != nil {
		align = stated.Int
	}
	return byVal.Type.Size(), max(align, byVal.Type.Align())
}

func (fam *family) lower(p *program, steps map[*ir.Global]*ir.Global) {
	fam.next, fam.target = int64(fam.record.place(4, 4)), int64(fam.record.place(4, 4))
	for i, t := range fam.members[0].Type.Fields {
		size, align := byValSize(fam.passing.OfParam(i))
		if align == 0 {
			size, align = t.Size(), t.Align()
		}
		fam.arguments = append(fam.arguments, int64(fam.record.place(size, align)))
	}
	var pointers []*ir.Value
	for _, f := range fam.members[fam.direct:] {
		pointers = append(pointers, f.Ref())
	}
	if len(pointers) > 0 {
		fam.table = p.define("pnacl.musttail.table", ir.Aggregate(ir.Array(uint64(len(pointers)), ir.Ptr), pointers...), true)
	}
	size := 0
	for _, f := range fam.members {
		for v := range f.Instructions() {
			if !v.Op.IsDebug() {
				size++
			}
		}
	}
	for _, f := range fam.members {
		if steps[f] = fam.makeStep(p, f); size > mostInlined {
			forbidInlining(steps[f])
		}
	}
	loop := fam.makeLoop(p, steps)
	for i, f := range fam.members {
		b := &ir.Builder{Block: f.Define()}
		b.Return(b.Call(loop, append(slices.Clone(f.Params), ir.Const32(int64(i)))...))
	}
}

// makeStep moves f's body to a new function, which takes the record last.
func (fam *family) makeStep(p *program, f *ir.Global) *ir.Global {
	step := p.newFunction(f.Name+".step", f.Type)
	step.Attrs = fam.passing.WithFunc(f.Attrs.OfFunc().Without(isEffect))
	step.Origin, step.Meta, step.Personality = f.Origin, f.Meta, f.Personality
	step.Params, step.Blocks, step.NumValues, step.NumBlocks = f.Params, f.Blocks, f.NumValues, f.NumBlocks
	f.Meta, f.Personality, f.NumValues, f.NumBlocks = nil, nil, 0, 0
	for _, block := range step.Blocks {
		block.Func = step
	}
	record := step.AddParam(ir.Ptr)
	setType(step, f.Type.Elem)
	rewriteFunction(step, isMustTail, func(b *ir.Builder, v *ir.Value) *ir.Value {
		callee := directCallee(v)
		number, isMember := fam.number[callee]
		next := ir.Const32(int64(number))
		switch {
		case callee == nil:
			b.Store(v.Args[0], b.Offset(record, fam.target), 4)
			next = fam.findStep(p, b, v.Args[0])
		case !isMember: // the chain ends there
			v.Flags &^= ir.MustTail
			return v
		}
		fam.recordCall(p, b, record, next, v.CallArgs())
		return zeroOrNothing(v.Type)
	})
	return step
}

// findStep computes the number of the member that a pointer leads to, or else the number of members.
func (fam *family) findStep(p *program, b *ir.Builder, pointer *ir.Value) *ir.Value {
	if fam.table == nil {
		return ir.Const32(int64(fam.direct))
	}
	index := p.callBuiltin(b, stepFinder, ir.I32, pointer, fam.table.Ref())
	index.Callee().Attrs = &ir.AttrList{Func: ir.AttrSet{
		{Kind: ir.AttrNoUnwind}, {Kind: ir.AttrWillReturn}, {Kind: ir.AttrNoMerge}, {Form: ir.FormInt, Kind: ir.AttrMemory},
	}}
	index = p.callIntrinsic(b, "umin", index, ir.Const32(int64(len(fam.members)-fam.direct)))
	return b.BinaryConst(ir.OpAdd, index, int64(fam.direct))
}

func (fam *family) recordCall(p *program, b *ir.Builder, record, next *ir.Value, args []*ir.Value) {
	b.Store(next, b.Offset(record, fam.next), 4)
	for i, arg := range args {
		slot := b.Offset(record, fam.arguments[i])
		if size, align := byValSize(fam.passing.OfParam(i)); align != 0 {
			p.callBuiltin(b, "llvm.memcpy.p0.p0.i32", ir.Void, slot, arg, ir.Const32(int64(size)), ir.Bool(false))
		} else {
			b.Store(arg, slot, arg.Type.Align())
		}
	}
}

// makeLoop makes the function that takes a member's arguments and its number, and runs the chain from there.
func (fam *family) makeLoop(p *program, steps map[*ir.Global]*ir.Global) *ir.Global {
	t := fam.members[0].Type
	name := "pnacl"
	if len(fam.members) == 1 {
		name = fam.members[0].Name
	}
	loop := p.newFunction(name+".musttail", ir.Func(t.Elem, append(slices.Clone(t.Fields), ir.I32)...))
	forbidInlining(loop) // the members have no debug information left to hold the steps'
	b := &ir.Builder{Block: loop.Define()}
	if i := slices.IndexFunc(fam.members, func(f *ir.Global) bool { return steps[f].DebugNode() != nil }); i >= 0 {
		b.Loc = describeLike(loop, steps[fam.members[i]])
	}
	record := b.Alloca(ir.I8, allocaSize(fam.record.size), fam.record.align)
	fam.recordCall(p, b, record, loop.Params[len(t.Fields)], loop.Params[:len(t.Fields)])
	again, outside := b.NewBlock(), b.NewBlock()
	b.Jump(again)

	b.Block = again
	args := make([]*ir.Value, len(t.Fields))
	for i, param := range t.Fields {
		if args[i] = b.Offset(record, fam.arguments[i]); !fam.passing.OfParam(i).Has(ir.AttrByVal) {
			args[i] = b.Load(param, args[i], param.Align())
		}
	}
	next := b.Offset(record, fam.next)
	number := b.Load(ir.I32, next, 4)
	b.Store(ir.Const32(noStep), next, 4)
	choice := b.Switch(number, outside)
	for i, f := range fam.members {
		b.Block = b.NewBlock()
		choice.AddCase(ir.Const32(int64(i)), b.Block)
		result, done := b.Call(steps[f], append(slices.Clone(args), record)...), b.NewBlock()
		result.Attrs = fam.passing
		b.Branch(b.Compare(ir.EQ, b.Load(ir.I32, next, 4), ir.Const32(noStep)), done, again)
		b.Block = done
		b.Return(result)
	}

	b.Block = outside
	result := b.CallPointer(t, b.Load(ir.Ptr, b.Offset(record, fam.target), 4), args...)
	result.Int, result.Attrs = fam.members[0].CallConv, fam.passing
	b.Return(result)
	return loop
}

// describeLike gives f debug information in the file of another function, and returns a location in f that has no line.
func describeLike(f, other *ir.Global) *ir.Loc {
	like := other.DebugNode()
	node := &ir.MD{Kind: like.Kind, Distinct: true, Fields: slices.Clone(like.Fields)}
	node.Set(ir.FieldName, f.Name)
	node.Set(ir.FieldScope, like.Get(ir.FieldFile))
	for _, field := range []ir.Field{ir.FieldLinkageName, ir.FieldDeclaration, ir.FieldRetainedNodes} {
		node.Set(field, nil)
	}
	f.Meta = ir.SetMeta(nil, "dbg", node)
	return &ir.Loc{Scope: node}
}

// moveLabels makes the address of each label name the function that now holds it.
func moveLabels(p *program, steps map[*ir.Global]*ir.Global) {
	p.EachConstant(func(v *ir.Value) {
		if v.Op == ir.OpBlockAddress && steps[v.Args[0].Global] != nil {
			v.Args[0] = steps[v.Args[0].Global].Ref()
		}
	})
}

// newFunction adds an internal function, under a name that begins with the given one.
func (p *program) newFunction(name string, t *ir.Type) *ir.Global {
	unique := name
	for n := len(p.Globals); p.symbols[unique] != nil; n++ {
		unique = fmt.Sprint(name, ".", n)
	}
	f := p.Add(ir.NewGlobal(ir.Function, unique, t))
	f.Linkage, f.DSOLocal, p.symbols[unique] = ir.Internal, true, f
	return f
}
