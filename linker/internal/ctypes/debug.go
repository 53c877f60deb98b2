package ctypes

import (
	"debug/dwarf"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// LLVM's flags of a debug node.
const (
	flagDeclaration = 1 << 2
	flagArtificial  = 1 << 6
	flagVector      = 1 << 11
	flagStatic      = 1 << 12
	flagBitField    = 1 << 19
	flagByReference = 1 << 23
)

// A use is a debug type, and whether it is only pointed to. Then a C++ class will do as an incomplete struct.
type use struct {
	node      *ir.MD
	pointedTo bool
}

type record struct {
	id   cdecl.TypeID
	node *ir.MD
}

type tagged struct {
	id  cdecl.TypeID
	key string
}

func tagOf(node *ir.MD) dwarf.Tag { return dwarf.Tag(node.Uint(ir.FieldTag)) }
func sizeOf(node *ir.MD) uint64   { return node.Uint(ir.FieldSize) / 8 }
func nameOf(node *ir.MD) string   { return node.Get(ir.FieldName).Text() }

// FromDebug adds a type of debug information, and all that it reaches.
func (t *Table) FromDebug(node *ir.MD) cdecl.TypeID {
	id := t.convert(use{node: node}, 0)
	t.settle()
	return id
}

// Declare is FromDebug for a type that nothing may use.
func (t *Table) Declare(node *ir.MD) {
	if !node.Is(ir.DICompositeType) || tagOf(node) == dwarf.TagEnumerationType || isPlain(node) {
		t.FromDebug(node)
	}
}

func (t *Table) convert(u use, depth int) cdecl.TypeID {
	if u.node == nil {
		return void
	}
	id, ok := t.byNode[u]
	if !ok {
		id = t.convertNew(u, depth+1)
		t.byNode[u] = id
	}
	return id
}

func (t *Table) convertNew(u use, depth int) cdecl.TypeID {
	node, base := u.node, u.node.Get(ir.FieldBaseType)
	switch {
	case depth > cdecl.MaxDepth:
		return t.unsupported("a type that is nested too deeply", 0, 0)
	case node.Is(ir.DIBasicType):
		return t.basic(node)
	case node.Is(ir.DISubroutineType):
		return t.function(node, depth)
	}
	switch tagOf(node) {
	case dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType:
		return t.convert(use{base, u.pointedTo}, depth)
	case dwarf.TagAtomicType:
		if id := t.convert(use{node: base}, depth); !t.Underlying(id).IsRecord() {
			return id
		}
		return t.unsupported("an _Atomic struct", 0, 0)
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		return t.pointer(t.convert(use{base, true}, depth), isConst(base))
	case dwarf.TagTypedef:
		elem := t.convert(use{base, u.pointedTo}, depth)
		if !cdecl.IsIdentifier(nameOf(node)) {
			return elem
		}
		return t.intern(cdecl.Type{Kind: cdecl.Typedef, Name: nameOf(node), Elem: elem, Align: uint32(node.Uint(ir.FieldAlign) / 8)})
	case dwarf.TagArrayType:
		return t.array(node, depth)
	case dwarf.TagEnumerationType:
		return t.enum(node, depth)
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
		return t.record(u)
	}
	return t.unsupported("a C++ type without a counterpart in C", sizeOf(node), 4)
}

func isConst(node *ir.MD) bool {
	for range cdecl.MaxDepth {
		switch tagOf(node) {
		case dwarf.TagConstType:
			return true
		case dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagTypedef, dwarf.TagArrayType:
			node = node.Get(ir.FieldBaseType)
		default:
			return false
		}
	}
	return false
}

func (t *Table) basic(node *ir.MD) cdecl.TypeID {
	name, size := nameOf(node), sizeOf(node)
	switch encoding := node.Uint(ir.FieldEncoding); encoding {
	case ir.DWEncodingBool:
		return t.scalar(cdecl.Bool, "", 1, false)
	case ir.DWEncodingComplex:
		if size == 8 || size == 16 {
			return t.complex(size / 2)
		}
	case ir.DWEncodingFloat:
		if size == 4 || size == 8 {
			return t.scalar(cdecl.Float, name, size, false)
		}
	case ir.DWEncodingSigned, ir.DWEncodingSignedChar, ir.DWEncodingUnsigned, ir.DWEncodingUnsignedChar, ir.DWEncodingUnicode:
		if size <= 8 && !strings.Contains(name, "_BitInt") {
			return t.scalar(cdecl.Int, name, size, encoding == ir.DWEncodingSigned || encoding == ir.DWEncodingSignedChar)
		}
	}
	return t.unsupported(name, size, largestAlign(size))
}

// complex is a struct of two numbers, which has the same layout and travels in the same way.
func (t *Table) complex(half uint64) cdecl.TypeID {
	name := map[uint64]string{4: "float", 8: "double"}[half]
	part := t.scalar(cdecl.Float, name, half, false)
	return t.intern(cdecl.Type{Kind: cdecl.Struct, Name: "complex_" + name, Size: uint32(2 * half), Align: uint32(half), Fields: []cdecl.Field{
		{Name: "real", Type: part}, {Name: "imag", Type: part, Offset: uint32(half)},
	}})
}

// hasPrototype is false for the "int f()" of old C, and where debug information has only lines.
func hasPrototype(function *ir.MD) bool {
	types := function.Get(ir.FieldTypes).Members()
	return len(types) > 0 && (len(types) != 2 || types[1] != nil)
}

func (t *Table) function(node *ir.MD, depth int) cdecl.TypeID {
	if !hasPrototype(node) {
		return t.Unknown("a function without a prototype")
	}
	types := node.Get(ir.FieldTypes).Members()
	c := cdecl.Type{Kind: cdecl.Function, Elem: t.convert(use{node: types[0]}, depth)}
	for _, param := range types[1:] {
		if param == nil {
			c.Variadic = true
		} else {
			c.Params = append(c.Params, t.convert(use{node: param}, depth))
		}
	}
	return t.intern(c)
}

func (t *Table) array(node *ir.MD, depth int) cdecl.TypeID {
	if node.Uint(ir.FieldFlags)&flagVector != 0 {
		return t.unsupported("a vector", sizeOf(node), largestAlign(sizeOf(node)))
	}
	id := t.convert(use{node: node.Get(ir.FieldBaseType)}, depth)
	for _, dimension := range slices.Backward(node.Get(ir.FieldElements).Members()) {
		c := cdecl.Type{Kind: cdecl.Array, Elem: id, Incomplete: true}
		if length, ok := dimension.Get(ir.FieldCount).Number(); ok && length < 1<<32 {
			c.Length, c.Incomplete = uint32(length), false
		}
		id = t.intern(c)
	}
	return id
}

func (t *Table) enum(node *ir.MD, depth int) cdecl.TypeID {
	size := sizeOf(node)
	if size == 0 || size > 8 {
		return t.unsupported("enum "+nameOf(node), size, largestAlign(size))
	}
	c := cdecl.Type{Kind: cdecl.Enum, Name: nameOf(node), Size: uint32(size), Align: uint32(size)}
	c.Signed = t.Underlying(t.convert(use{node: node.Get(ir.FieldBaseType)}, depth)).Signed
	for _, e := range node.Get(ir.FieldElements).Members() {
		// After the width and the name comes the value, with its sign in the lowest bit.
		const valueField = 3
		if !e.Is(ir.DIEnumerator) || len(e.Fields) <= valueField {
			continue
		}
		coded := e.Fields[valueField].Int
		value := coded >> 1
		if coded == 1 {
			value = 1 << 63
		} else if coded&1 != 0 {
			value = -value
		}
		spare := 64 - 8*size
		constant := cdecl.Constant{Name: nameOf(e), Value: int64(value << spare >> spare), Unsigned: !c.Signed}
		if c.Signed {
			constant.Value = int64(value<<spare) >> spare
		}
		c.Enumerators = append(c.Enumerators, constant)
	}
	return t.intern(c)
}

// fieldsOf leaves out a C++ class's functions and static members.
func fieldsOf(node *ir.MD) []*ir.MD {
	return slices.DeleteFunc(node.Get(ir.FieldElements).Members(), func(m *ir.MD) bool {
		return !m.Is(ir.DIDerivedType) || tagOf(m) != dwarf.TagMember && tagOf(m) != dwarf.TagInheritance || m.Uint(ir.FieldFlags)&flagStatic != 0
	})
}

// isPlain reports whether C could declare a struct, class or union, and would pass it in the same way.
func isPlain(node *ir.MD) bool {
	name := nameOf(node)
	return node.Uint(ir.FieldFlags)&flagByReference == 0 && (name == "" || cdecl.IsIdentifier(name)) &&
		!slices.ContainsFunc(fieldsOf(node), func(m *ir.MD) bool {
			return tagOf(m) == dwarf.TagInheritance || m.Uint(ir.FieldFlags)&flagArtificial != 0
		})
}

func (t *Table) record(u use) cdecl.TypeID {
	node := u.node
	c := cdecl.Type{Kind: cdecl.Struct, Name: nameOf(node), Incomplete: node.Uint(ir.FieldFlags)&flagDeclaration != 0}
	if tagOf(node) == dwarf.TagUnionType {
		c.Kind = cdecl.Union
	}
	if c.Incomplete = c.Incomplete || !isPlain(node); c.Incomplete && (sizeOf(node) > 0 && !u.pointedTo || !cdecl.IsIdentifier(c.Name)) {
		return t.unsupported("the C++ class "+c.Name, sizeOf(node), min(largestAlign(sizeOf(node)), 8))
	}
	if id, ok := t.byNode[use{node, !u.pointedTo}]; ok && !c.Incomplete && !t.Types[id].Incomplete {
		return id
	}
	if !c.Incomplete {
		c.Size, c.Align = uint32(sizeOf(node)), uint32(node.Uint(ir.FieldAlign)/8)
		if c.Align > 0 {
			c.Align = min(c.Align, 1<<bits.TrailingZeros32(c.Size|c.Align))
		}
		for _, m := range fieldsOf(node) {
			f := cdecl.Field{Name: nameOf(m), Offset: uint32(m.Uint(ir.FieldOffset) / 8)}
			if m.Uint(ir.FieldFlags)&flagBitField != 0 {
				f.Offset, f.Bits = uint32(m.Uint(ir.FieldOffset)), uint32(m.Uint(ir.FieldSize))
			}
			c.Fields, c.Align = append(c.Fields, f), max(c.Align, uint32(m.Uint(ir.FieldAlign)/8))
		}
	}
	// Objects describe a struct each for itself. What a header keeps opaque stays so, where that will do.
	key := keyOf(node)
	for _, known := range t.byTag[c.Name] {
		if other := &t.Types[known.id]; other.Kind == c.Kind && (c.Incomplete || other.Incomplete && u.pointedTo || !other.Incomplete && known.key == key) {
			return known.id
		}
	}
	id := t.add(c)
	if c.Name != "" {
		t.byTag[c.Name] = append(t.byTag[c.Name], tagged{id, key})
	}
	if !c.Incomplete {
		t.waiting = append(t.waiting, record{id, node})
	}
	return id
}

// keyOf is the same for two objects' descriptions of one struct.
func keyOf(node *ir.MD) string {
	key := fmt.Append(nil, sizeOf(node))
	for _, m := range fieldsOf(node) {
		base := m.Get(ir.FieldBaseType)
		key = fmt.Appendf(key, " %s %d %d %v %s", nameOf(m), m.Uint(ir.FieldOffset), m.Uint(ir.FieldSize), tagOf(base), nameOf(base))
	}
	return string(key)
}

func (t *Table) fillFields(r record) {
	for i, m := range fieldsOf(r.node) {
		id := t.convert(use{node: m.Get(ir.FieldBaseType)}, 0)
		// With limited debug information, a C++ member's type may be only declared.
		if c := t.Underlying(id); c.IsRecord() && c.Incomplete {
			id = t.unsupported("the C++ class "+c.Name, sizeOf(m), 1)
		}
		t.Types[r.id].Fields[i].Type = id
	}
}
