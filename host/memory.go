package host

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// window returns the library's memory itself, if the library may use all of it in that way. The caller holds a thread or a
// reference, and gives the result to unmap. If another thread takes a page away meanwhile, the runtime fails the instance.
func (in *Instance) window(address uint32, size int, right byte) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	if size < 0 || address >= memorySize || size > int(memorySize-address) {
		return nil, badAccess(address, size, "lie outside the library's memory")
	}
	end := address + uint32(size)
	for page := address / pageSize; page <= (end-1)/pageSize; page++ {
		switch state := in.shared.pages[page]; {
		case state&pageUnshared != 0:
			return nil, badAccess(address, size, "are in a file that the library's own process has mapped")
		case state&right == 0 && state&pageRead != 0:
			return nil, badAccess(address, size, "are read-only")
		case state&right == 0:
			return nil, badAccess(address, size, "are not all mapped")
		}
	}
	if in.memory == nil {
		return in.backend.window(address, uint32(size))
	}
	return in.memory[address:end:end], nil
}

func (in *Instance) unmap(window []byte) {
	if in.memory == nil && window != nil {
		in.backend.unmap(window)
	}
}

func badAccess(address uint32, size int, why string) error {
	if address == 0 {
		return fmt.Errorf("%w: it is null", ErrBadPointer)
	}
	return fmt.Errorf("%w: the %d bytes at %#x %s", ErrBadPointer, size, address, why)
}

// access lends a window to use.
func (in *Instance) access(address uint32, size int, right byte, use func([]byte) error) error {
	if in == nil {
		return badAccess(0, size, "")
	}
	if err := in.hold(); err != nil {
		return err
	}
	defer in.drop()
	memory, err := in.window(address, size, right)
	if err != nil {
		return err
	}
	defer in.unmap(memory)
	before := in.shared.failure.Load()
	if err = use(memory); before == 0 && in.shared.failure.Load() == failureTrapped && err == nil {
		return in.fail(nil) // a page may have gone, and have read as zeros
	}
	return err
}

// bytesOf is the memory of a slice whose type means the same in the library.
func bytesOf[T any](s []T) ([]byte, error) {
	size, err := sizeOf[T](len(s))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), size), nil
}

// sizeOf is the size of count elements.
func sizeOf[T any](count int) (int, error) {
	t := reflect.TypeFor[T]()
	if !isPlain(t) {
		return 0, fmt.Errorf("pnacl: a %v has no layout in the library's memory: use sized numbers, Ref, and arrays and structs of those, with any padding written as a field", t)
	}
	size := int(t.Size())
	if count < 0 || count > memorySize/size {
		return 0, fmt.Errorf("%w: %d elements of %d bytes cannot be in the library's memory", ErrBadPointer, count, size)
	}
	return count * size, nil
}

var plainStructs sync.Map

// isPlain reports whether any bytes make a valid t, on every host. The library must never choose a Go pointer.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64, reflect.Float32, reflect.Float64,
		reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Complex64, reflect.Complex128:
		return true
	case reflect.Array:
		return t.Len() > 0 && isPlain(t.Elem())
	case reflect.Struct:
		_, known := plainStructs.Load(t)
		return known || isPlainStruct(t)
	}
	return false
}

// isPlainStruct refuses the padding that Go adds, which differs by GOARCH and may hold old data of the host.
func isPlainStruct(t reflect.Type) bool {
	var filled uintptr
	for field := range t.Fields() {
		if field.Type.Size() > 0 && !isPlain(field.Type) {
			return false
		}
		filled += field.Type.Size()
	}
	if filled == 0 || filled != t.Size() {
		return false
	}
	plainStructs.Store(t, nil)
	return true
}
