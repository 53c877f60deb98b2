package host

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"
)

// A Value is an argument of [Instance.Call].
type Value struct {
	// The compiler keeps a struct of at most four words in registers. Copying a larger one slows every call.
	bits   uint64         // or the length of the data
	owner  *Instance      // of a pointer
	target unsafe.Pointer // the data, or a *pointer for resultPointer, or a *[]any for variadic
	mode   mode
}

func dataValue(m mode, data []byte) Value {
	return Value{mode: m, bits: uint64(len(data)), target: unsafe.Pointer(unsafe.SliceData(data))}
}

// data is what is copied; for invalid, it is the reason.
func (v Value) data() []byte { return unsafe.Slice((*byte)(v.target), v.bits) }

func (v Value) rest() []any { return *(*[]any)(v.target) }

type mode uint8

const (
	plain mode = iota
	invalid
	copyIn
	copyInOut
	text      // copyIn, with a NUL after it
	textInOut // copyInOut, likewise
	resultPointer
	variadic
)

func invalidValue(format string, args ...any) Value {
	return dataValue(invalid, fmt.Appendf(nil, format, args...))
}

// Bits passes a number. A narrow integer is extended as its type says, and a float is given by its bits.
func Bits(bits uint64) Value { return Value{bits: bits} }

// A Pointer is what a C parameter of type void * takes: a [Ptr] or a [Buffer] of any type, or nil.
type Pointer interface{ value() Value }

// An Arg is what a C parameter of type T * takes: a [Ptr], a [Buffer], or nil.
type Arg[T any] interface {
	Pointer
	pointsTo(*T)
}

// Pass makes a Value of a typed pointer.
func Pass[T any](arg Arg[T]) Value {
	switch arg := arg.(type) { // unlike a call of the method, this lets arg stay on the stack
	case nil:
		return Value{}
	case Ptr[T]:
		return arg.value()
	case Buffer[T]:
		return arg.v
	}
	return invalidValue("pass a Ptr or a Buffer itself, and not its address or a struct that embeds it")
}

// PassAny makes a Value of any pointer.
//
//go:nocheckptr
func PassAny(arg Pointer) Value {
	switch arg := arg.(type) {
	case nil:
		return Value{}
	case Buffer[byte]: // this also tells the compiler that the result holds what any arg holds
		return arg.v
	}
	// Calling a method of arg would cost the caller an allocation, and no value method keeps its receiver.
	hidden := uintptr(unsafe.Pointer(&arg))
	return (**(**Pointer)(unsafe.Pointer(&hidden))).value()
}

// Return gives the bits of a pointer that a [Func] returns to the library.
func Return[T any](owner Owner, p Ptr[T]) (uint64, error) {
	if p.address != 0 && p.in != owner.Instance() {
		return 0, ErrForeignPointer
	}
	return uint64(p.address), nil
}

// A Buffer passes Go memory to one call. The library gets a pointer to a copy, which lasts until the call returns.
// For memory that the library keeps, use [Alloc] or [Copy].
type Buffer[T any] struct{ v Value }

func (b Buffer[T]) value() Value { return b.v }
func (Buffer[T]) pointsTo(*T)    {} //nolint:unused // it makes this an Arg[T]

func buffer[T any](s []T, m mode) Buffer[T] {
	data, err := bytesOf(s)
	if err != nil {
		return Buffer[T]{invalidValue("%v", err)}
	}
	return Buffer[T]{dataValue(m, data)}
}

// In passes a slice that the library only reads. The pointer is not null, even for an empty slice.
func In[T any](s []T) Buffer[T] { return buffer(s, copyIn) }

// InOut passes a slice that the library may change. It is copied back if the call succeeds.
func InOut[T any](s []T) Buffer[T] { return buffer(s, copyInOut) }

// Var passes the address of a variable, as &v does in C. The variable is copied back if the call succeeds.
func Var[T any](v *T) Buffer[T] {
	if v == nil {
		return Buffer[T]{}
	}
	return InOut(unsafe.Slice(v, 1))
}

// String passes s with a NUL after it.
func String(s string) Buffer[byte] {
	return Buffer[byte]{dataValue(text, unsafe.Slice(unsafe.StringData(s), len(s)))}
}

// Out is for a C parameter of type T **, through which the library returns a pointer.
func Out[T any](p *Ptr[T]) Buffer[Ref[T]] {
	if p == nil {
		return Buffer[Ref[T]]{}
	}
	return Buffer[Ref[T]]{Value{mode: resultPointer, target: unsafe.Pointer(&p.pointer)}}
}

// Variadic passes the arguments that stand for a C function's "...". They are promoted as in C: an int64 or a uint64
// is a long long, any other integer or a bool has 32 bits, and a float is a double. A string or a []byte is copied,
// with a NUL after it.
func Variadic(args []any) Value { return Value{mode: variadic, target: unsafe.Pointer(&args)} }

func promote(arg any) (v Value, isWide bool) {
	switch arg := arg.(type) {
	case nil:
		return Value{}, false
	case Pointer:
		return PassAny(arg), false
	case string:
		return String(arg).v, false
	case []byte:
		return dataValue(textInOut, arg), false
	}
	switch r := reflect.ValueOf(arg); {
	case r.Kind() == reflect.Bool && r.Bool():
		return Bits(1), false
	case r.Kind() == reflect.Bool:
		return Bits(0), false
	case r.CanFloat():
		return Bits(math.Float64bits(r.Float())), true
	case r.CanInt() && (r.Kind() == reflect.Int64 || r.Int() >= math.MinInt32 && r.Int() <= math.MaxInt32):
		return Bits(uint64(r.Int())), r.Kind() == reflect.Int64
	case r.CanUint() && (r.Kind() == reflect.Uint64 || r.Uint() <= math.MaxUint32):
		return Bits(r.Uint()), r.Kind() == reflect.Uint64
	case r.CanInt():
		return invalidValue("%d does not fit in a C int: pass an int64 for a long long", r.Int()), false
	case r.CanUint():
		return invalidValue("%d does not fit in a C unsigned int: pass a uint64 for a long long", r.Uint()), false
	}
	return invalidValue("a %v cannot be a variadic argument", reflect.TypeOf(arg)), false
}
