package ir

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
	"sync"
)

// Kind is the class of a type.
type Kind uint8

// The kinds of type.
const (
	VoidKind Kind = iota
	IntKind
	FloatKind // IEEE 754, of 16, 32, 64 or 128 bits
	PtrKind
	ArrayKind
	VectorKind
	StructKind
	FuncKind
	LabelKind
	MetadataKind
	TokenKind
)

// Type is interned for the whole process and never changed, so == compares types, across modules too.
type Type struct {
	Kind      Kind
	Packed    bool // struct
	Opaque    bool // struct without a body
	Variadic  bool // function
	Bits      int  // integer, float
	AddrSpace int  // pointer
	Len       uint64
	Elem      *Type   // of an array or vector; a function's result
	Fields    []*Type // of a struct; a function's parameters
	Name      string  // of a named struct

	id      uint32
	depth   int
	size    uint64
	align   uint64
	offsets []uint64
}

// The common types.
var (
	Void     = Intern(Type{Kind: VoidKind})
	I1       = Int(1)
	I8       = Int(8)
	I16      = Int(16)
	I32      = Int(32)
	I64      = Int(64)
	I128     = Int(128)
	F32      = Intern(Type{Kind: FloatKind, Bits: 32})
	F64      = Intern(Type{Kind: FloatKind, Bits: 64})
	Ptr      = Intern(Type{Kind: PtrKind})
	Label    = Intern(Type{Kind: LabelKind})
	Metadata = Intern(Type{Kind: MetadataKind})
	Token    = Intern(Type{Kind: TokenKind})
)

// Int is the integer type of a width.
func Int(bits int) *Type { return Intern(Type{Kind: IntKind, Bits: bits}) }

// Array is [n x elem].
func Array(n uint64, elem *Type) *Type { return Intern(Type{Kind: ArrayKind, Len: n, Elem: elem}) }

// Vector is <n x elem>.
func Vector(n uint64, elem *Type) *Type { return Intern(Type{Kind: VectorKind, Len: n, Elem: elem}) }

// Struct is an unnamed struct with natural alignment.
func Struct(fields ...*Type) *Type { return Intern(Type{Kind: StructKind, Fields: fields}) }

// PackedStruct is an unnamed struct without padding.
func PackedStruct(fields ...*Type) *Type {
	return Intern(Type{Kind: StructKind, Packed: true, Fields: fields})
}

// Func is a function type with fixed parameters.
func Func(result *Type, params ...*Type) *Type {
	return Intern(Type{Kind: FuncKind, Elem: result, Fields: params})
}

var (
	typesLock sync.Mutex
	types     = map[string]*Type{}
)

// Intern returns the one type that has t's exported fields.
func Intern(t Type) *Type {
	key := make([]byte, 0, 64)
	key = append(key, byte(t.Kind), flag(t.Packed), flag(t.Opaque), flag(t.Variadic))
	for _, n := range [...]uint64{uint64(t.Bits), uint64(t.AddrSpace), t.Len, uint64(len(t.Fields))} {
		key = binary.AppendUvarint(key, n)
	}
	if t.Elem != nil {
		key = binary.AppendUvarint(key, uint64(t.Elem.id))
	}
	for _, f := range t.Fields {
		key = binary.AppendUvarint(key, uint64(f.id))
	}
	key = append(key, t.Name...)

	typesLock.Lock()
	defer typesLock.Unlock()
	if known := types[string(key)]; known != nil {
		return known
	}
	made := &Type{
		Kind: t.Kind, Packed: t.Packed, Opaque: t.Opaque, Variadic: t.Variadic, Bits: t.Bits, AddrSpace: t.AddrSpace,
		Len: t.Len, Elem: t.Elem, Fields: append([]*Type(nil), t.Fields...), Name: strings.Clone(t.Name), id: uint32(len(types)),
	}
	made.layOut()
	types[string(key)] = made
	return made
}

func flag(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// HugeSize is the size of every type that is at least as large.
const HugeSize = 1 << 48

func (t *Type) layOut() {
	t.align = 1
	if t.Elem != nil {
		t.depth = t.Elem.depth + 1
	}
	for _, f := range t.Fields {
		t.depth = max(t.depth, f.depth+1)
	}
	switch t.Kind {
	case IntKind, FloatKind:
		t.align = min(nextPowerOfTwo(t.StoreSize()), 16)
		t.size = AlignUp(t.StoreSize(), t.align)
	case PtrKind:
		t.size, t.align = 4, 4
	case VectorKind:
		t.align = nextPowerOfTwo(t.StoreSize())
		t.size = t.align
	case ArrayKind:
		t.size, t.align = product(t.Len, t.Elem.size), t.Elem.align
	case StructKind:
		t.offsets = make([]uint64, len(t.Fields))
		for i, f := range t.Fields {
			if !t.Packed {
				t.size, t.align = AlignUp(t.size, f.align), max(t.align, f.align)
			}
			t.offsets[i] = t.size
			t.size = min(t.size+f.size, HugeSize)
		}
		t.size = AlignUp(t.size, t.align)
	}
}

func product(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return min(low, HugeSize)
	}
	return HugeSize
}

func nextPowerOfTwo(n uint64) uint64 { return 1 << bits.Len64(max(n, 1)-1) }

// AlignUp rounds n up to a multiple of align, a power of two.
func AlignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

// Size is the distance between elements of this type in an array, on the portable machine.
func (t *Type) Size() uint64 { return t.size }

// Align is the natural alignment on the portable machine.
func (t *Type) Align() uint64 { return t.align }

// Offset is where a struct's field starts.
func (t *Type) Offset(field int) uint64 { return t.offsets[field] }

// Depth is how deeply types nest inside t.
func (t *Type) Depth() int { return t.depth }

// Width is the number of bits in a scalar or vector, and 0 for other types.
func (t *Type) Width() uint64 {
	switch t.Kind {
	case PtrKind:
		return 32
	case VectorKind:
		return product(t.Len, t.Elem.Width())
	}
	return uint64(t.Bits)
}

// StoreSize is the number of bytes that a store of this type writes.
func (t *Type) StoreSize() uint64 {
	if t.IsAggregate() {
		return t.size
	}
	return (t.Width() + 7) / 8
}

// Scalar is a vector's element type, or else t.
func (t *Type) Scalar() *Type {
	if t.Kind == VectorKind {
		return t.Elem
	}
	return t
}

// WithScalar is the type that has t's shape and another scalar.
func (t *Type) WithScalar(scalar *Type) *Type {
	if t.Kind == VectorKind {
		return Vector(t.Len, scalar)
	}
	return scalar
}

// IsAggregate reports whether t is an array or a struct.
func (t *Type) IsAggregate() bool { return t.Kind == ArrayKind || t.Kind == StructKind }

// Count is the number of members in a struct, array or vector.
func (t *Type) Count() uint64 {
	if t.Kind == StructKind {
		return uint64(len(t.Fields))
	}
	return t.Len
}

// Member is the type of member i of a struct, array or vector, or nil if there is none.
func (t *Type) Member(i uint64) *Type {
	switch {
	case i >= t.Count():
		return nil
	case t.Kind == StructKind:
		return t.Fields[i]
	}
	return t.Elem
}

// Suffix spells a scalar or vector type as the names of overloaded intrinsics do.
func (t *Type) Suffix() string {
	switch t.Kind {
	case FloatKind:
		return fmt.Sprint("f", t.Bits)
	case PtrKind:
		return fmt.Sprint("p", t.AddrSpace)
	case VectorKind:
		return fmt.Sprint("v", t.Len, t.Elem.Suffix())
	}
	return t.String()
}

// String spells the type as LLVM does, cut short if it is very long.
func (t *Type) String() string {
	var text strings.Builder
	t.spell(&text)
	return text.String()
}

func (t *Type) spell(w *strings.Builder) {
	const longest = 400
	list := func(open, end string, types ...*Type) {
		w.WriteString(open)
		for i, f := range types {
			if i > 0 {
				w.WriteString(", ")
			}
			if w.Len() > longest {
				w.WriteString("…")
				break
			}
			f.spell(w)
		}
		w.WriteString(end)
	}
	switch {
	case t == nil:
		w.WriteString("no type")
	case t.Name != "":
		w.WriteString("%" + t.Name)
	case t.Kind == IntKind:
		fmt.Fprint(w, "i", t.Bits)
	case t.Kind == FloatKind:
		w.WriteString(map[int]string{16: "half", 32: "float", 64: "double", 128: "fp128"}[t.Bits])
	case t.Kind == PtrKind && t.AddrSpace != 0:
		fmt.Fprintf(w, "ptr addrspace(%d)", t.AddrSpace)
	case t.Kind == ArrayKind:
		list(fmt.Sprintf("[%d x ", t.Len), "]", t.Elem)
	case t.Kind == VectorKind:
		list(fmt.Sprintf("<%d x ", t.Len), ">", t.Elem)
	case t.Kind == StructKind && t.Packed:
		list("<{ ", " }>", t.Fields...)
	case t.Kind == StructKind:
		list("{ ", " }", t.Fields...)
	case t.Kind == FuncKind:
		end := ")"
		if t.Variadic {
			end = ", ...)"
		}
		list("", "", t.Elem)
		list(" (", end, t.Fields...)
	default:
		w.WriteString(map[Kind]string{VoidKind: "void", PtrKind: "ptr", LabelKind: "label", MetadataKind: "metadata", TokenKind: "token"}[t.Kind])
	}
}
