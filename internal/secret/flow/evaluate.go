package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
)

func (e *engine) constant(c *ir.Value) value {
	switch {
	case c.Op == ir.OpGlobal:
		return pointerTo(e.global(c.Global))
	case c.Op == ir.OpGEP:
		return e.constant(c.Args[0]).moved(interval.One(c.Args[1].Signed()))
	case c.Type.Kind == ir.VectorKind && c.Type.Elem != ir.I1:
		return valueOf(e.initialCells(c, 0, nil), c.Type)
	case (c.Op == ir.OpZero || c.Op == ir.OpPoison) && c.Type == ir.Ptr: // the linearizer leaves poison where a pointer is not used
		return value{number: interval.One(0)}
	case c.Op == ir.OpConst && widthOf(c.Type) <= interval.Widest:
		return value{number: interval.Const(c.Int, c.Type.Bits)}
	}
	return unknown(c.Type)
}

// operand is what is known of operand i of v.
func (f *frame) operand(v *ir.Value, i int) value {
	a := v.Args[i]
	switch {
	case a.IsLocal() && f.control != nil:
		return f.local(a).tainted(f.control.OfEscape(a, v.Block))
	case a.IsLocal():
		return f.local(a)
	case a.Op == ir.OpConst && a.Type.Kind == ir.IntKind && a.Type.Bits <= interval.Widest:
		return value{number: interval.Const(a.Int, a.Type.Bits)}
	}
	facts := &f.instructions[v.ID]
	if facts.operands == nil {
		facts.operands = make([]*value, len(v.Args))
	}
	if facts.operands[i] == nil {
		known := f.constant(a)
		facts.operands[i] = &known
	}
	return *facts.operands[i]
}

func (f *frame) operands(v *ir.Value, from int) []value {
	all := make([]value, len(v.Args)-from)
	for i := range all {
		all[i] = f.operand(v, from+i)
	}
	return all
}

// evaluate also reports whether the run goes on after v.
func (f *frame) evaluate(v *ir.Value) (result value, goesOn bool) {
	switch {
	case v.Op == ir.OpCall:
		return f.call(v)
	case v.Op == ir.OpAlloca:
		result = f.allocateOnStack(v)
	case v.Op == ir.OpGEP:
		result = f.address(v)
	case v.PointerIndex() >= 0:
		pointer := f.operand(v, v.PointerIndex())
		if len(pointer.pointees) == 0 && isNull(pointer.number) && pointer.Taint == 0 && f.dependence().Taint == 0 && !f.mayBeDecoy {
			return result, false // it traps
		}
		result = f.access(v, pointer)
	case v.Op == ir.OpFence:
	case v.Type.Kind == ir.VectorKind || v.Op == ir.OpExtractElement:
		result = f.onVectors(v)
	case v.Op == ir.OpSelect:
		result = f.choose(v)
	case v.Op.IsBinary() || v.Op == ir.OpICmp:
		result = f.binary(v, v.Args[0].Type, f.operand(v, 0), f.operand(v, 1))
	case v.Op.IsCast():
		result = f.cast(v.Op, f.operand(v, 0), v.Args[0].Type, v.Type)
	default:
		result = blend(v.Type, f.operands(v, 0)...)
	}
	return result, true
}

// blend is a result that may be made of any bits of some values.
func blend(t *ir.Type, from ...value) value {
	result := unknown(t)
	for i := range from {
		result.Secrecy, result.pointees = result.With(from[i].Secrecy), join.pointees(result.pointees, from[i].pointees)
	}
	return result
}

func (v value) moved(by interval.Set) value {
	return v.eachPointee(func(t *pointee) { *t = t.moved(by) })
}

// scrambled is v after arithmetic that leaves it anywhere in its objects.
func (v value) scrambled() value {
	return v.eachPointee(func(t *pointee) { t.offset, t.array = anyOffset, span{} })
}

// countsUp recognizes an index that starts at 0 or more and only grows. It leaves all memory before it wraps.
func countsUp(index *ir.Value) bool {
	for (index.Op == ir.OpAdd || index.Op == ir.OpOr || index.Op == ir.OpShl || index.Op == ir.OpMul) && index.Args[1].Op == ir.OpConst && index.Args[1].Signed() >= 0 {
		index = index.Args[0]
	}
	first, step := counterOf(index)
	return step > 0 && first.Op == ir.OpConst && first.Signed() >= 0
}

func (f *frame) address(v *ir.Value) value {
	base, index, size := f.operand(v, 0), f.operand(v, 1), int64(v.Elem.Size())
	if len(base.pointees) == 0 && len(index.pointees) > 0 && size == 1 {
		base, index = index, base
	}
	count := index.numbers(32)
	if unsigned, _ := count.Unsigned(32); !count.IsOne() && (v.Flags&ir.NUW != 0 || countsUp(v.Args[1])) {
		count = unsigned
	} else {
		count = count.Signed(32)
	}
	by := count.Times(interval.One(size))
	if by.IsOne() || v.Flags&ir.InBounds == 0 && by.Span() < unbounded {
		by = by.Wrap(32).Signed(32)
	}
	if base.Secrecy, base.parts = base.With(index.Secrecy), nil; len(base.pointees) == 0 {
		base.number = base.numbers(32).Plus(by).Wrap(32)
		return base
	}
	if base.isUnnamed() {
		return base
	}
	const largestNumber = 8
	isBackward := v.Args[1].Op == ir.OpXor || v.Args[1].Op == ir.OpSub && v.Args[1].Args[0].IsZero() // from the end of an array
	isOfStructs := by.Stride() > 2*largestNumber && size <= largestNumber
	return base.eachPointee(func(t *pointee) {
		isOwn := t.isOwn || v.Args[1].IsLocal() && (size > 1 && size <= largestNumber || index.home == t.object)
		if t.isOwn = isOwn; !by.IsOne() && (isBackward || isOfStructs || size > largestNumber && t.field() == span{} || by.High <= 0 && int64(t.field().start) == t.offset.Low) {
			t.offset, t.array = t.offset.Plus(by).Within(-unbounded, unbounded), span{}
			by := interval.One(0)
			*t = t.moved(by)
		} else {
			*t = t.moved(by)
		}
	})
}

func (f *frame) access(v *ir.Value, pointer value) (loaded value) {
	t := v.AccessType()
	if v.Op != ir.OpStore {
		if loaded = f.load(pointer, t); v.Flags&ir.Volatile != 0 && t != ir.Ptr || v.Order != ir.NotAtomic || v.Op != ir.OpLoad {
			loaded = blend(v.Type, loaded) // the runtime or a debugger may have changed it
		}
		if loaded.isUnnamed() && loaded.pointees[0].view.Taint == 0 && f.instructions[v.ID].isNumber {
			loaded.pointees, loaded.parts, loaded.home = nil, nil, loaded.pointees[0].object
		}
		loaded = loaded.tainted(pointer.Secrecy)
	}
	switch v.Op {
	case ir.OpStore:
		f.store(pointer, f.operand(v, 0), t, &f.instructions[v.ID])
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		stored := blend(t, append(f.operands(v, 1), loaded)...)
		if v.Op == ir.OpCmpXchg {
			loaded = loaded.tainted(f.operand(v, 1).Secrecy)
		} else if v.Int != ir.RMWXchg {
			stored = stored.scrambled()
		}
		f.store(pointer, stored, t, &f.instructions[v.ID])
	default:
	}
	return loaded
}

func (f *frame) choose(v *ir.Value) value {
	condition := f.operand(v, 0)
	if condition.isConstant() {
		return f.operand(v, 2+int(condition.number.Low))
	}
	var result value
	for i := 1; i <= 2; i++ {
		side := f.operand(v, i)
		if test := v.Args[0]; test.Op == ir.OpICmp && condition.Taint == 0 && slices.Contains(test.Args, v.Args[i]) { // as in a minimum
			pred := test.Pred
			if i == 2 {
				pred = interval.Opposite(pred)
			}
			x, y := f.compared(pred, f.operand(test, 0), f.operand(test, 1), widthOf(v.Type))
			if side = y; test.Args[0] == v.Args[i] {
				side = x
			}
		}
		result = join.value(result, side, v.Type)
	}
	return result.tainted(condition.Secrecy)
}

func (f *frame) compare(pred ir.Pred, x, y value, width int) interval.Set {
	if len(x.pointees) == 0 && len(y.pointees) == 0 {
		if y.isConstant() && x.Taint == 0 && !slices.Contains(f.limits[:], y.number.Low) && !x.number.IsOne() {
			copy(f.limits[1:], f.limits[:])
			f.limits[0] = y.number.Low
		}
		return interval.Compare(pred, x.numbers(width), y.numbers(width), width)
	}
	if a, b := f.compared(pred, x, y, width); a.isEmpty() || b.isEmpty() {
		return interval.One(0)
	}
	if a, b := f.compared(interval.Opposite(pred), x, y, width); a.isEmpty() || b.isEmpty() {
		return interval.Const(1, 1)
	}
	return interval.All(1)
}

// binary is v's arithmetic or comparison, on two scalars of type t.
func (f *frame) binary(v *ir.Value, t *ir.Type, x, y value) value {
	op, width := v.Op, widthOf(t)
	for i, operand := range [...]*value{&x, &y} {
		if op != ir.OpAdd && op != ir.OpAnd && v.Args[i].Op != ir.OpPtrToInt && operand.isUnnamed() && operand.pointees[0].view.Taint == 0 { // most likely it is no pointer at all
			operand.number, operand.pointees = interval.All(width), nil
		}
	}
	result := value{Secrecy: x.With(y.Secrecy), home: x.home}
	if result.home == nil {
		result.home = y.home
	}
	switch {
	case op == ir.OpICmp:
		result.number = f.compare(v.Pred, x, y, width)
	case t.Kind != ir.IntKind:
		result.number = interval.All(width)
	case op == ir.OpLShr && x.parts != nil && y.isConstant() && y.number.Low%8 == 0 && y.number.Low > 0 && y.number.Low < int64(width):
		size, by := int32(t.StoreSize()), int32(y.number.Low/8)
		return valueOf(append(slice(*x.parts, by, size, 0), cell{span: span{size - by, size}, form: zeroed}), t)
	case len(x.pointees) == 0 && len(y.pointees) == 0, op == ir.OpMul, op.IsDivision():
		result.number = interval.Binary(op, x.numbers(width), y.numbers(width), width)
	default:
		result.number, result.pointees = onAddresses(op, x, y, width)
	}
	return result
}

// onAddresses is arithmetic on integers that may be pointers.
func onAddresses(op ir.Op, x, y value, width int) (interval.Set, []pointee) {
	if len(x.pointees) == 0 && op != ir.OpSub && !op.IsShift() {
		x, y = y, x
	}
	all, by := interval.All(width), y.numbers(width).Signed(width)
	const largestAlignment = 1 << 16
	switch {
	case width != 32:
	case op == ir.OpSub && inOneObject(x, y) && x.number.IsEmpty() && y.number.IsEmpty():
		return x.pointees[0].offset.Plus(y.pointees[0].offset.Negated()).Wrap(width), nil
	case op == ir.OpSub && len(y.pointees) > 0 && x.number.Span() < largestAlignment && y.number.Span() < largestAlignment && len(x.pointees) > 0:
		return all, nil // a length
	case len(y.pointees) > 0:
	case op == ir.OpAdd, op == ir.OpSub:
		if op == ir.OpSub {
			by = by.Negated()
		}
		return x.number.Plus(by).Wrap(width), x.moved(by).pointees
	case op == ir.OpAnd && by.Low >= 0 && by.High < largestAlignment:
		return interval.Range(0, by.High), nil
	case op == ir.OpAnd && by.IsOne() && by.Low < 0 && by.Low >= -largestAlignment:
		if !x.number.IsEmpty() {
			x.number = all
		}
		return x.number, x.eachPointee(func(t *pointee) { t.offset, t.array = t.offset.Plus(interval.Range(by.Low+1, 0)), span{} }).pointees
	}
	return all, join.pointees(x.scrambled().pointees, y.scrambled().pointees)
}

func (f *frame) cast(op ir.Op, x value, from, to *ir.Type) value {
	switch {
	case op == ir.OpIntToPtr && len(x.pointees) == 0 && x.number != interval.One(0):
		if x.pointees = f.unnamed; x.home != nil && x.home.isHosts {
			x.pointees = f.host.memory
		}
	case op == ir.OpIntToPtr, op == ir.OpPtrToInt:
	case x.parts != nil && (op == ir.OpBitcast || op == ir.OpTrunc) && to.Scalar().Bits%8 == 0:
		return valueOf(slice(*x.parts, 0, int32(to.StoreSize()), 0), to)
	case op <= ir.OpSExt && from.Kind == ir.IntKind:
		x.number, x.parts = interval.Cast(op, x.numbers(from.Bits), from.Bits, to.Bits), nil
	default:
		return blend(to, x)
	}
	return x
}

// onVectors keeps lanes apart, since the optimizer puts neighbouring fields into one vector.
func (f *frame) onVectors(v *ir.Value) value {
	args := f.operands(v, 0)
	lane := func(i int, n uint64) value {
		t := v.Args[i].Type.Elem
		size := int32(t.StoreSize())
		return valueOf(slice(args[i].cells(int32(v.Args[i].Type.StoreSize())), int32(n)*size, int32(n+1)*size, 0), t)
	}
	isLanewise := v.Op.IsBinary() || v.Op.IsCast() && v.Op != ir.OpBitcast
	if v.Op == ir.OpBitcast {
		return f.cast(v.Op, args[0], v.Args[0].Type, v.Type)
	}
	const mostLanes = 16
	index := args[len(args)-1]
	switch source := v.Args[0].Type; {
	case source.Kind != ir.VectorKind || source.Elem == ir.I1 || v.Type.Scalar() == ir.I1 || source.Len > mostLanes || v.Type.Len > mostLanes,
		isLanewise && (args[0].parts == nil && (args[0].Taint != 0 || index.parts == nil) || index.parts == nil && index.Taint != 0),
		(v.Op == ir.OpExtractElement || v.Op == ir.OpInsertElement) && !index.isConstant():
		if isLanewise {
			return blend(v.Type, args...).scrambled()
		}
		return blend(v.Type, args...)
	case v.Op == ir.OpExtractElement:
		return lane(0, index.number.Bits(32)%source.Len)
	}
	var cells []cell
	size, source := int32(v.Type.Elem.StoreSize()), v.Args[0].Type
	for n := range v.Type.Len {
		var made value
		switch {
		case v.Op.IsBinary():
			made = f.binary(v, source.Elem, lane(0, n), lane(1, n))
		case isLanewise:
			made = f.cast(v.Op, lane(0, n), source.Elem, v.Type.Elem)
		case v.Op == ir.OpShuffle:
			from := v.Args[2].Member(n).Int
			made = lane(int(from/source.Len), from%source.Len)
		case v.Op != ir.OpInsertElement:
			return blend(v.Type, args...)
		case n == index.number.Bits(32)%source.Len:
			made = args[1]
		default:
			made = lane(0, n)
		}
		for _, c := range slice(made.cells(size), 0, size, int32(n)*size) {
			if c.Taint != 0 && len(c.pointees) == 0 {
				c = c.blurred()
			}
			cells = appendCell(cells, c)
		}
	}
	f.steps += 2 * int64(v.Type.Len)
	return valueOf(cells, v.Type)
}
