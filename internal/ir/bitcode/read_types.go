package bitcode

import (
	"math"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

var plainTypes = map[uint64]*ir.Type{
	typeVoid: ir.Void, typeLabel: ir.Label, typeMetadata: ir.Metadata, typeToken: ir.Token,
	typeHalf: ir.Intern(ir.Type{Kind: ir.FloatKind, Bits: 16}), typeFloat: ir.F32, typeDouble: ir.F64,
	typeFP128: ir.Intern(ir.Type{Kind: ir.FloatKind, Bits: 128}),
}

func (d *decoder) typeOf(id uint64) *ir.Type { return lookup(d, d.types, id, "type") }

// isData reports whether memory can hold a t.
func isData(t *ir.Type) bool { return t.Kind >= ir.IntKind && t.Kind <= ir.StructKind }

func (d *decoder) readTypes() {
	if len(d.types) > 0 {
		malformed("there are two type blocks")
	}
	var name string
	var sizes []int // of each type, spelled out in full
	size := 0
	member := func(id uint64, valid func(*ir.Type) bool) *ir.Type {
		t := d.typeOf(id)
		if !valid(t) {
			d.badRecord("cannot hold a %s", t)
		}
		size += sizes[id]
		return t
	}
	members := func(from int, valid func(*ir.Type) bool) (list []*ir.Type) {
		for _, id := range d.ops[from:] {
			list = append(list, member(id, valid))
		}
		return list
	}
	d.eachRecord(func() {
		var t ir.Type
		size = 1
		switch d.code {
		case typeCount:
			if n := d.op(0); n > d.end-d.pos {
				d.badRecord("claims %d types, more than the block holds", n)
			}
			return
		case typeStructName:
			name = d.text(0)
			return
		case typeInteger:
			t = ir.Type{Kind: ir.IntKind, Bits: int(d.width(d.op(0), "an integer of %d bits"))}
		case typePointer:
			t = ir.Type{Kind: ir.PtrKind, AddrSpace: int(d.atMost(d.op(0), 1<<24-1, "address space"))}
		case typeArray:
			t = ir.Type{Kind: ir.ArrayKind, Len: d.op(0), Elem: member(d.op(1), isData)}
		case typeVector:
			if d.optional(2) != 0 {
				failf("unsupported scalable vector: %s", noSuchType)
			}
			isLane := func(t *ir.Type) bool { return t.Kind >= ir.IntKind && t.Kind <= ir.PtrKind }
			t = ir.Type{Kind: ir.VectorKind, Len: d.width(d.op(0), "a vector of %d lanes"), Elem: member(d.op(1), isLane)}
		case typeStruct:
			t = ir.Type{Kind: ir.StructKind, Packed: d.op(0) != 0}
			t.Fields = members(1, isData)
		case typeNamedStruct:
			t = ir.Type{Kind: ir.StructKind, Packed: d.op(0) != 0, Name: name}
			t.Fields, name = members(1, isData), ""
		case typeOpaque:
			t, name = ir.Type{Kind: ir.StructKind, Opaque: true, Name: name}, ""
		case typeFunction:
			isResult := func(t *ir.Type) bool { return isData(t) || t == ir.Void || t == ir.Token }
			isParam := func(t *ir.Type) bool { return isData(t) || t == ir.Metadata || t == ir.Token }
			t = ir.Type{Kind: ir.FuncKind, Variadic: d.op(0) != 0, Elem: member(d.op(1), isResult)}
			t.Fields = members(2, isParam)
		default:
			if plainTypes[d.code] == nil {
				d.unknownRecord()
			}
			d.types, sizes = append(d.types, plainTypes[d.code]), append(sizes, 1)
			return
		}
		if size > maxExpandedSize {
			failf("a type has more than %d parts", maxExpandedSize)
		}
		made := ir.Intern(t)
		if made.Depth() > maxNesting {
			failf("types nest more than %d deep", maxNesting)
		}
		d.types, sizes = append(d.types, made), append(sizes, size)
	})
}

func (d *decoder) width(n uint64, what string) uint64 {
	if n == 0 || n > maxIntegerBits {
		failf(what+" is outside the limits of 1 and %d", n, maxIntegerBits)
	}
	return n
}

const (
	attrsOfFunction = math.MaxUint32 // the result's have index 0, and the parameters' follow
	lastAttrKind    = 105
	maxParams       = 1 << 16
)

// An attrGroup is the attributes of one place in a signature.
type attrGroup struct {
	index uint64
	set   ir.AttrSet
	size  int
}

func (r *moduleReader) readAttrGroup() {
	if r.code != attrGroupEntry {
		r.unknownRecord()
	}
	group := attrGroup{index: r.op(1), size: len(r.ops)}
	if group.index != attrsOfFunction && group.index > maxParams {
		r.badRecord("has attributes for parameter %d", group.index)
	}
	set := make(ir.AttrSet, 0, 24) // on the stack
	for r.at = 2; r.more(); {
		set = append(set, r.readAttr())
	}
	group.set = append(make(ir.AttrSet, 0, len(set)), set...)
	r.attrGroups[r.op(0)] = group
}

func (d *decoder) readAttr() ir.Attr {
	a := ir.Attr{Form: ir.AttrForm(d.atMost(d.take(), uint64(ir.FormRangeList), "form of attribute"))}
	if a.Form == ir.FormKey || a.Form == ir.FormKeyValue {
		if a.Key = d.takeCString(); a.Form == ir.FormKeyValue {
			a.Value = d.takeCString()
		}
		return a
	}
	if a.Kind = ir.AttrKind(d.atMost(d.take(), lastAttrKind, "attribute")); a.Kind == ir.AttrString {
		d.badRecord("has the unknown attribute 0")
	}
	start := d.at
	switch a.Form {
	case ir.FormFlag, ir.FormNoType:
	case ir.FormInt:
		a.Int = d.take()
	case ir.FormType:
		a.Type = d.typeOf(d.take())
	case ir.FormRange:
		d.skipRange(d.take())
		a.Words = slices.Clone(d.ops[start:d.at])
	case ir.FormRangeList:
		count, width := d.take(), d.take()
		for range count {
			d.skipRange(width)
		}
		a.Words = slices.Clone(d.ops[start:d.at])
	default:
		d.badRecord("has the unknown form of attribute %d", a.Form)
	}
	return a
}

func (d *decoder) skipRange(width uint64) {
	words := uint64(2)
	if width > 64 {
		counts := d.take()
		words = counts&math.MaxUint32 + counts>>32
	}
	d.takeMany(words)
}

func (r *moduleReader) readAttrList() {
	if r.code != attrListEntry {
		r.unknownRecord()
	}
	list := &ir.AttrList{}
	for _, id := range r.ops {
		group, ok := r.attrGroups[id]
		if !ok {
			r.badRecord("names attribute group %d, which does not exist", id)
		}
		r.spend(group.size)
		slot := &list.Func
		if group.index == 0 {
			slot = &list.Result
		} else if group.index != attrsOfFunction {
			missing := max(int(group.index)-len(list.Params), 0)
			r.spend(24 * missing)
			list.Params = append(list.Params, make([]ir.AttrSet, missing)...)
			slot = &list.Params[group.index-1]
		}
		if *slot != nil {
			r.badRecord("has two groups for one place")
		}
		*slot = group.set
	}
	r.attrLists = append(r.attrLists, list)
}

func (d *decoder) attrList(id uint64) *ir.AttrList {
	if id == 0 {
		return nil
	}
	return lookup(d, d.attrLists, id-1, "attribute list")
}
