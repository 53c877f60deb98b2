package bitcode

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

func (d *decoder) valueCount() uint64 { return uint64(len(d.globalValues) + len(d.values)) }

func (d *decoder) definedValue(id uint64) *ir.Value {
	if id < uint64(len(d.globalValues)) {
		return d.globalValues[id]
	}
	if id >= d.valueCount() {
		malformed("value %d does not exist", id)
	}
	return d.values[id-uint64(len(d.globalValues))]
}

// A part is an operand of a constant. It may come later in the block.
type part struct {
	slot **ir.Value
	id   uint64
	want *ir.Type
}

type constantReader struct {
	*decoder
	parts []part
}

func (d *decoder) readConstants() {
	r := constantReader{decoder: d}
	t, first := ir.I32, len(d.values)
	d.eachRecord(func() {
		if d.code != constSetType {
			d.values = append(d.values, r.readConstant(t))
		} else if t = d.typeOf(d.op(0)); !isData(t) && t != ir.Token {
			d.badRecord("announces constants of type %s", t)
		}
	})
	for _, p := range r.parts {
		v := d.definedValue(p.id)
		if v.Type != p.want || !v.IsConstant() {
			malformed("a constant needs a part of type %s, and has a %s of type %s", p.want, v.Op, v.Type)
		}
		*p.slot = v
	}
	if d.function != nil { // the module's wait until aliases have their targets
		d.measureAll(d.values[first:])
	}
}

func (r *constantReader) require(ok bool, t *ir.Type) {
	if !ok {
		r.badRecord("does not fit the type %s", t)
	}
}

func (r *constantReader) need(v *ir.Value, i int, id uint64, t *ir.Type) {
	r.parts = append(r.parts, part{&v.Args[i], id, t})
}

func (r *constantReader) readConstant(t *ir.Type) *ir.Value {
	v := r.valueSlab.one()
	v.Type = t
	switch r.code {
	case constNull:
		if v.Op = ir.OpZero; t.Kind == ir.IntKind || t.Kind == ir.FloatKind {
			r.setNumber(v, nil)
		}
	case constUndef:
		v.Op = ir.OpUndef
	case constPoison:
		v.Op = ir.OpPoison
	case constInteger, constWideInteger:
		r.require(t.Scalar().Kind == ir.IntKind && (t.Scalar().Bits > 64) == (r.code == constWideInteger) && r.more(), t)
		for i, code := range r.ops {
			r.ops[i] = uint64(decodeSigned(code))
		}
		r.setNumber(v, r.takeRest())
	case constFloat:
		r.require(t.Scalar().Kind == ir.FloatKind && r.more(), t)
		r.setNumber(v, r.takeRest())
	case constAggregate:
		r.require(t.Count() > 0 && t.Count() == uint64(len(r.ops)), t)
		v.Op, v.Args = ir.OpAggregate, r.argSlab.take(len(r.ops))
		for i, id := range r.takeRest() {
			r.need(v, i, id, t.Member(uint64(i)))
		}
	case constString, constCString:
		data := r.bytes(0)
		if r.code == constCString {
			data = append(data, 0)
		}
		r.require(t.Kind == ir.ArrayKind && t.Elem == ir.I8 && t.Len > 0 && t.Len == uint64(len(data)), t)
		v.Op, v.Extra = ir.OpData, &ir.Extra{Data: slices.Clip(data)}
		return v
	case constData:
		r.readData(v)
	case constBinary:
		v.Op, v.Flags, v.Args = r.binaryOp(r.take(), t), ir.ConstantExpr, r.argSlab.take(2)
		r.need(v, 0, r.take(), t)
		r.need(v, 1, r.take(), t)
		r.takeFlags(v)
	case constCast:
		v.Op, v.Flags, v.Args = r.castOp(r.take()), ir.ConstantExpr, r.argSlab.take(1)
		from := r.typeOf(r.take())
		r.need(v, 0, r.take(), from)
	case constGEP, constGEPInRange:
		r.readGEP(v)
	case constBlockAddress:
		r.readBlockAddress(v)
	case constAsm:
		v.Op, v.Elem = ir.OpAsm, r.typeOf(r.take())
		r.require(t == ir.Ptr && v.Elem.Kind == ir.FuncKind, t)
		flags := r.atMost(r.take(), 15, "asm flags")
		v.Extra = &ir.Extra{Asm: &ir.Asm{
			Text: r.takeText(r.take()), Constraints: r.takeText(r.take()),
			SideEffect: flags&1 != 0, AlignStack: flags&2 != 0, Intel: flags&4 != 0, CanThrow: flags&8 != 0,
		}}
	default:
		r.unknownRecord()
	}
	r.finish()
	return v
}

// setNumber makes v the integer or float that has these low words, or a vector with that in every lane.
func (r *constantReader) setNumber(v *ir.Value, words []uint64) {
	if t := v.Type; t.Kind == ir.VectorKind {
		r.spend(8 * int(t.Len))
		lane := &ir.Value{Type: t.Elem}
		r.setNumber(lane, words)
		*v = *ir.Splat(t, lane)
		return
	}
	count := (v.Type.Bits + 63) / 64
	r.require(len(words) <= count, v.Type)
	mask := uint64(math.MaxUint64) >> (-v.Type.Bits & 63)
	v.Op = ir.OpConst
	if count > 1 {
		r.spend(8 * count)
		v.Extra = &ir.Extra{Words: make([]uint64, count)}
		copy(v.Extra.Words, words)
		v.Extra.Words[count-1] &= mask
		v.Int = v.Extra.Words[0]
	} else if len(words) > 0 {
		v.Int = words[0] & mask
	}
}

func (r *constantReader) readData(v *ir.Value) {
	t := v.Type
	r.require(t.Len > 0 && t.Len == uint64(len(r.ops)) && slices.Contains([]int{8, 16, 32, 64}, t.Elem.Bits), t)
	size := t.Elem.Bits / 8
	data := make([]byte, 0, size*len(r.ops)+8)
	for _, element := range r.takeRest() {
		data = binary.LittleEndian.AppendUint64(data, element)[:len(data)+size]
	}
	v.Op, v.Extra = ir.OpData, &ir.Extra{Data: slices.Clip(data)}
}

func (r *constantReader) readGEP(v *ir.Value) {
	v.Op, v.Flags, v.Elem = ir.OpGEP, ir.ConstantExpr, r.typeOf(r.take())
	r.takeFlags(v)
	if start := r.at; r.code == constGEPInRange {
		r.skipRange(r.take())
		v.Extra = &ir.Extra{Words: slices.Clone(r.ops[start:r.at])}
	}
	v.Args = r.argSlab.take((len(r.ops) - r.at) / 2)
	r.require(len(v.Args) > 0 && v.Type.Scalar().Kind == ir.PtrKind && isData(v.Elem), v.Type)
	for i := range v.Args {
		t := r.typeOf(r.take())
		r.need(v, i, r.take(), t)
	}
}

func (r *constantReader) readBlockAddress(v *ir.Value) {
	r.take() // the function's type
	id := r.take()
	b := r.bodies[id]
	if b == nil || v.Type != ir.Ptr {
		r.badRecord("takes the address of a block outside any function")
	}
	v.Op, v.Int, v.Args = ir.OpBlockAddress, r.take(), r.argSlab.take(1)
	r.need(v, 0, id, ir.Ptr)
	b.bindAddresses(nil, v)
}

func (d *decoder) binaryOp(code uint64, t *ir.Type) ir.Op {
	d.atMost(code, uint64(len(floatOps)-1), "binary operation")
	switch kind := t.Scalar().Kind; {
	case kind == ir.IntKind:
		return ir.OpAdd + ir.Op(code)
	case kind != ir.FloatKind || floatOps[code] == ir.OpInvalid:
		d.badRecord("applies %s to a %s", ir.OpAdd+ir.Op(code), t)
	}
	return floatOps[code]
}

func (d *decoder) castOp(code uint64) ir.Op {
	if d.atMost(code, castPtrToAddr, "cast") == castPtrToAddr {
		return ir.OpPtrToInt // the same value, with fewer promises
	}
	return ir.OpTrunc + ir.Op(code)
}

// takeFlags reads the operand that qualifies an operation. It may be missing at the end of the record.
func (d *decoder) takeFlags(v *ir.Value) {
	code := d.takeOptional()
	if code == 0 {
		return
	}
	meanings := flagBits(v.Op)
	d.atMost(code, 1<<len(meanings)-1, "flags")
	for i, flag := range meanings {
		if code>>i&1 != 0 {
			v.Flags |= flag
		}
	}
}

// An extent is the size of a constant as a tree. Bounding it lets every pass walk constants by plain recursion.
type extent struct{ depth, size int }

func (d *decoder) measureAll(constants []*ir.Value) {
	for _, v := range constants {
		d.measure(v, 0)
	}
}

// measure follows aliases, so a cycle of them is found as nesting without end.
func (d *decoder) measure(v *ir.Value, above int) extent {
	parts := v.Args
	if v.Op == ir.OpGlobal && v.Global.Kind == ir.Alias && d.function == nil {
		parts = []*ir.Value{v.Global.Init}
	}
	if len(parts) == 0 {
		return extent{0, 1}
	}
	e, known := d.globalExtents[v]
	if !known {
		e, known = d.extents[v]
	}
	if above+e.depth > maxNesting {
		failf("constants or aliases form a cycle, or nest more than %d deep", maxNesting)
	}
	if known {
		return e
	}
	for _, p := range parts {
		inner := d.measure(p, above+1)
		e = extent{max(e.depth, inner.depth+1), e.size + inner.size}
	}
	limit := maxExpressionSize
	if v.Op == ir.OpAggregate {
		limit = maxExpandedSize
	}
	if e.size++; e.size > limit {
		failf("a constant has more than %d parts", limit)
	}
	if d.extents == nil {
		d.extents = map[*ir.Value]extent{}
	}
	d.extents[v] = e
	return e
}
