package acsl

import (
	"cmp"
	"slices"
)

// Kind is the class of a type.
type Kind string

// The kinds of type. Enumerations are integers, and classes and unions are records.
const (
	Void     Kind = "void"
	Bool     Kind = "bool"
	Signed   Kind = "signed"
	Unsigned Kind = "unsigned"
	Float    Kind = "float"
	Pointer  Kind = "pointer"
	Array    Kind = "array"
	Record   Kind = "record"
	Opaque   Kind = "opaque" // a predicate cannot compute with it
)

// PointerSize is the same on every ISA.
const PointerSize = 4

// Type is a C type, without qualifiers. A record lists only the members that a predicate uses, so a type is a tree.
type Type struct {
	Kind    Kind      `json:"kind"`
	Name    string    `json:"name,omitempty"`
	Size    uint32    `json:"size,omitempty"`
	Elem    *Type     `json:"elem,omitempty"`
	Members []*Member `json:"members,omitempty"`

	// AllMembers is given by the compiler. Check moves what it uses from there to Members.
	AllMembers func() []*Member `json:"-"`
}

// Member is a field of a record, of its bases, or of its anonymous members.
type Member struct {
	Name   string `json:"name"`
	Offset uint64 `json:"offset,omitempty"` // in bits
	Bits   uint32 `json:"bits,omitempty"`   // of a bit-field
	Type   *Type  `json:"type"`
}

var (
	intType          = &Type{Kind: Signed, Name: "int", Size: 4}
	unsignedType     = &Type{Kind: Unsigned, Name: "unsigned", Size: 4}
	longType         = &Type{Kind: Signed, Name: "long long", Size: 8}
	unsignedLongType = &Type{Kind: Unsigned, Name: "unsigned long long", Size: 8}
	floatType        = &Type{Kind: Float, Name: "float", Size: 4}
	doubleType       = &Type{Kind: Float, Name: "double", Size: 8}
)

func pointerTo(t *Type) *Type { return &Type{Kind: Pointer, Size: PointerSize, Elem: t} }

func (t *Type) isInteger() bool { return t.Kind == Bool || t.Kind == Signed || t.Kind == Unsigned }
func (t *Type) isNumber() bool  { return t.isInteger() || t.Kind == Float }

// IsScalar reports whether a value of the type is a number or a pointer.
func (t *Type) IsScalar() bool { return t.isNumber() || t.Kind == Pointer }

// IsValid reports whether a type that a file describes can be computed with. t may be nil.
func (t *Type) IsValid() bool { return t.isValid(MaxDepth) }

func (t *Type) isValid(depth int) bool {
	switch {
	case t == nil || depth == 0:
		return false
	case t.Kind == Record:
		return t.Elem == nil && !slices.ContainsFunc(t.Members, func(m *Member) bool {
			return m == nil || !m.Type.isValid(depth-1) || m.Bits > 0 && (!m.Type.isInteger() || m.Bits > 8*m.Type.Size)
		})
	case len(t.Members) > 0:
		return false
	case t.Kind == Pointer || t.Kind == Array:
		return t.Elem.isValid(depth-1) && (t.Kind == Array || t.Size == PointerSize)
	case t.isNumber():
		return t.Elem == nil && (t.Size == 4 || t.Size == 8 || t.Kind != Float && (t.Size == 1 || t.Size == 2))
	}
	return t.Elem == nil && (t.Kind == Void || t.Kind == Opaque)
}

func (t *Type) String() string {
	switch t.Kind {
	case Pointer:
		return t.Elem.String() + " *"
	case Array:
		return t.Elem.String() + "[]"
	}
	return cmp.Or(t.Name, string(t.Kind))
}

// decayed is the type of an operand.
func (t *Type) decayed() *Type {
	if t.Kind == Array {
		return pointerTo(t.Elem)
	}
	return t
}

func (t *Type) promoted() *Type {
	if t.isInteger() && t.Size < intType.Size {
		return intType
	}
	return t
}

// common is the type in which C computes on two scalars.
func common(a, b *Type) *Type {
	a, b = a.promoted(), b.promoted()
	rank := func(t *Type) uint32 { return map[Kind]uint32{Unsigned: 1, Float: 16, Pointer: 32}[t.Kind] + t.Size }
	if rank(b) > rank(a) {
		return b
	}
	return a
}
