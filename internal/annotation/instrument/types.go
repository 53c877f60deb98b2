package instrument

import (
	"cmp"
	"debug/dwarf"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Flags of debug nodes.
const (
	isVirtual      = 1 << 5
	isStaticMember = 1 << 12
	isBitField     = 1 << 19

	isPassedByReference = 1 << 23
)

// kinds is by DWARF's encodings.
var kinds = map[uint64]acsl.Kind{
	2: acsl.Bool, 4: acsl.Float, 5: acsl.Signed, 6: acsl.Signed, 7: acsl.Unsigned, 8: acsl.Unsigned, 16: acsl.Unsigned,
}

func tagOf(node *ir.MD) dwarf.Tag { return dwarf.Tag(node.Uint(ir.FieldTag)) }

// bare is a type without its typedefs and qualifiers.
func bare(node *ir.MD) *ir.MD {
	for slices.Contains([]dwarf.Tag{dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType}, tagOf(node)) {
		node = node.Get(ir.FieldBaseType)
	}
	return node
}

func isReference(node *ir.MD) bool {
	return tagOf(bare(node)) == dwarf.TagReferenceType || tagOf(bare(node)) == dwarf.TagRvalueReferenceType
}

func isPointer(node *ir.MD) bool {
	return tagOf(bare(node)) == dwarf.TagPointerType || isReference(node)
}

func isRecord(node *ir.MD) bool {
	return tagOf(node) == dwarf.TagStructType || tagOf(node) == dwarf.TagClassType || tagOf(node) == dwarf.TagUnionType
}

// typeOf converts clang's description of a type. A reference counts as a pointer.
func typeOf(written *ir.MD) *acsl.Type {
	node := bare(written)
	t := &acsl.Type{
		Kind: acsl.Opaque, Name: cmp.Or(written.Get(ir.FieldName).Text(), node.Get(ir.FieldName).Text()), Size: uint32(node.Uint(ir.FieldSize) / 8),
	}
	switch tag := tagOf(node); {
	case node == nil:
		t.Kind = acsl.Void
	case isPointer(node):
		t.Kind, t.Size, t.Elem = acsl.Pointer, acsl.PointerSize, typeOf(node.Get(ir.FieldBaseType))
	case tag == dwarf.TagArrayType:
		t = typeOf(node.Get(ir.FieldBaseType))
		for _, dimension := range slices.Backward(node.Get(ir.FieldElements).Members()) {
			t = &acsl.Type{Kind: acsl.Array, Elem: t, Size: t.Size * uint32(max(int64(dimension.Uint(ir.FieldCount)), 0))}
		}
	case tag == dwarf.TagEnumerationType && node.Get(ir.FieldBaseType) != nil:
		t.Kind = typeOf(node.Get(ir.FieldBaseType)).Kind
	case isRecord(node):
		t.Kind, t.AllMembers = acsl.Record, func() []*acsl.Member { return membersOf(node, 0) }
	case tag == dwarf.TagBaseType:
		if t.Kind = kinds[node.Uint(ir.FieldEncoding)]; !t.IsValid() {
			t.Kind = acsl.Opaque
		}
	}
	return t
}

// membersOf lists a record's own fields before those that it inherits, which they hide.
func membersOf(record *ir.MD, base uint64) []*acsl.Member {
	var own, inherited []*acsl.Member
	for _, node := range record.Get(ir.FieldElements).Members() {
		t, flags := node.Get(ir.FieldBaseType), node.Uint(ir.FieldFlags)
		m := &acsl.Member{Name: node.Get(ir.FieldName).Text(), Offset: base + node.Uint(ir.FieldOffset)}
		switch tag := tagOf(node); {
		case flags&(isVirtual|isStaticMember) != 0 || tag != dwarf.TagMember && tag != dwarf.TagInheritance:
		case m.Name == "":
			inherited = append(inherited, membersOf(bare(t), m.Offset)...)
		default:
			if m.Type = typeOf(t); flags&isBitField != 0 {
				m.Bits = uint32(node.Uint(ir.FieldSize))
			}
			own = append(own, m)
		}
	}
	return append(own, inherited...)
}
