package host

import (
	"bytes"
	"context"
	"fmt"
	"unsafe"
)

// A Ptr is a pointer to a T in one instance's memory. The zero value is null. It may be anything that the library chose,
// so each access is checked, and gives an error if the library itself could not make it.
//
// To be read or written, T must consist of numbers with a stated size and of [Ref], with no gaps between them.
type Ptr[T any] struct{ pointer }

type pointer struct {
	in      *Instance
	address uint32
}

// Void is what a C void * points to.
type Void struct{}

// A Ref is a pointer as it lies in the library's memory, as in a field of a struct.
type Ref[T any] uint32

// In makes a Ptr of a pointer that was read from that instance.
func (r Ref[T]) In(owner Owner) Ptr[T] { return At[T](owner, uint32(r)) }

// At makes a pointer from an address.
func At[T any](owner Owner, address uint32) Ptr[T] { return Ptr[T]{pointer{owner.Instance(), address}} }

// Cast changes what a pointer points to.
func Cast[To, From any](p Ptr[From]) Ptr[To] { return Ptr[To](p) }

func (p pointer) value() Value {
	if p.address == 0 {
		return Value{}
	}
	return Value{bits: uint64(p.address), owner: p.in}
}

func (Ptr[T]) pointsTo(*T) {} //nolint:unused // it makes this an Arg[T]

// IsNull reports whether the pointer is null.
func (p pointer) IsNull() bool { return p.address == 0 }

// Address is the pointer as the library sees it.
func (p pointer) Address() uint32 { return p.address }

func (p pointer) String() string { return fmt.Sprintf("%#x", p.address) }

// Ref is the pointer in the form in which it is stored in its instance's memory.
func (p Ptr[T]) Ref() Ref[T] { return Ref[T](p.address) }

// Add moves the pointer by n elements. A pointer that leaves the library's memory does not come back into it.
// One that is null, or whose type has no size, such as [Void], cannot be moved, and gives a bad pointer.
func (p Ptr[T]) Add(n int) Ptr[T] {
	var element *T
	moved := int64(p.address) + int64(max(min(n, memorySize), -memorySize))*int64(unsafe.Sizeof(*element))
	if moved < 0 || moved > memorySize || p.address > memorySize || n != 0 && (p.address == 0 || unsafe.Sizeof(*element) == 0) {
		moved = 1 << 31
	}
	return Ptr[T]{pointer{p.in, uint32(moved)}}
}

// Field points to one field of a struct, or to one element of an array, which pick chooses:
//
//	host.Field(stream, func(s *zlib.ZStream) *uint32 { return &s.AvailIn })
//
// pick gets a blank T, and not the library's. If it returns anything but a part of that, Field panics.
func Field[T, F any](p Ptr[T], pick func(*T) *F) Ptr[F] {
	blank := new(T)
	field := pick(blank)
	offset := uintptr(unsafe.Pointer(field)) - uintptr(unsafe.Pointer(blank))
	if offset > unsafe.Sizeof(*blank) || unsafe.Sizeof(*field) > unsafe.Sizeof(*blank)-offset {
		panic("pnacl: the function given to Field must return a part of its argument")
	}
	if p.address == 0 {
		return Ptr[F]{}
	}
	return Cast[F](Cast[byte](p).Add(int(offset)))
}

// Load reads one element.
func (p Ptr[T]) Load() (v T, err error) {
	err = p.Read(unsafe.Slice(&v, 1))
	return v, err
}

// Store writes one element.
func (p Ptr[T]) Store(v T) error { return p.Write(unsafe.Slice(&v, 1)) }

// Read fills to.
func (p Ptr[T]) Read(to []T) error {
	data, err := bytesOf(to)
	if err != nil || len(data) == 0 {
		return err
	}
	return p.in.access(p.address, len(data), pageRead, func(memory []byte) error { copy(data, memory); return nil })
}

// Write writes all of from.
func (p Ptr[T]) Write(from []T) error {
	data, err := bytesOf(from)
	if err != nil || len(data) == 0 {
		return err
	}
	return p.in.access(p.address, len(data), pageWrite, func(memory []byte) error { copy(memory, data); return nil })
}

// Slice returns a copy of n elements. It allocates nothing if they are not there.
func (p Ptr[T]) Slice(n int) (s []T, err error) {
	size, err := sizeOf[T](n)
	if err != nil || size == 0 {
		return nil, err
	}
	err = p.in.access(p.address, size, pageRead, func(memory []byte) error {
		s = make([]T, n)
		data, err := bytesOf(s)
		copy(data, memory)
		return err
	})
	return s, err
}

// View lends use n elements of the library's own memory, without a copy, to read. The slice must not be kept. Any call
// of the library, and any thread of it, can change the elements, so read only once what you check.
func (p Ptr[T]) View(n int, use func([]T) error) error { return p.view(n, pageRead, use) }

// Edit is View, for elements that use may change.
func (p Ptr[T]) Edit(n int, use func([]T) error) error { return p.view(n, pageWrite, use) }

func (p Ptr[T]) view(n int, right byte, use func([]T) error) error {
	var element *T
	size, err := sizeOf[T](n)
	switch {
	case err != nil:
		return err
	case size == 0:
		return use(nil)
	case uintptr(p.address)%unsafe.Alignof(*element) != 0:
		return badAccess(p.address, size, "are not aligned for their type")
	}
	return p.in.access(p.address, size, right, func(memory []byte) error {
		return use(unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n))
	})
}

// Text reads the C string that starts at the pointer.
func (p pointer) Text() (string, error) {
	var long []byte
	var s string
	for at, ended := p.address, false; !ended; at += pageSize - at%pageSize {
		err := p.in.access(at, int(pageSize-at%pageSize), pageRead, func(memory []byte) error {
			switch end := bytes.IndexByte(memory, 0); {
			case end < 0:
				long = append(long, memory...)
			case long == nil:
				s, ended = string(memory[:end]), true
			default:
				s, ended = string(long)+string(memory[:end]), true
			}
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	return s, nil
}

// Alloc takes n zeroed elements from the library's malloc.
func Alloc[T any](ctx context.Context, owner Owner, n int) (Ptr[T], error) {
	size, err := sizeOf[T](n)
	if err != nil {
		return Ptr[T]{}, err
	}
	in := owner.Instance()
	address, err := in.call(ctx, in.exports[exportMalloc], SignatureOf(I32, I32), []Value{Bits(uint64(max(size, 1)))})
	if err == nil && address == 0 {
		err = ErrOutOfMemory
	}
	if err == nil {
		err = in.access(uint32(address), size, pageWrite, func(memory []byte) error { clear(memory); return nil })
	}
	if err != nil {
		return Ptr[T]{}, err
	}
	return At[T](in, uint32(address)), nil
}

// Copy is Alloc, with the elements of s.
func Copy[T any](ctx context.Context, owner Owner, s []T) (Ptr[T], error) {
	p, err := Alloc[T](ctx, owner, len(s))
	if err != nil {
		return p, err
	}
	return p, p.Write(s)
}

// CopyString is Alloc, with s and a NUL.
func CopyString(ctx context.Context, owner Owner, s string) (Ptr[byte], error) {
	return Copy(ctx, owner, append([]byte(s), 0))
}

// Free gives the pointer to the library's free. If it is a callback's, it forgets the callback.
func (p pointer) Free(ctx context.Context) error {
	switch {
	case p.address == 0:
		return nil
	case p.in == nil:
		return badAccess(0, 0, "")
	case p.in.closed.Load():
		return ErrClosed
	case p.address >= hostFunctions:
		return p.in.functions.remove(p.address)
	}
	_, err := p.in.call(ctx, p.in.exports[exportFree], SignatureOf(None, I32), []Value{p.value()})
	return err
}
