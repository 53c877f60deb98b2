package host

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
)

// A Func is a function of the host that the library can call. It gets the bits of the arguments, which it must not keep,
// and returns those of the result. It may call the library. If it returns an error or panics, the instance fails:
// C has no way to go on without a result.
type Func func(ctx context.Context, in *Instance, args []uint64) (uint64, error)

type hostFunction struct {
	signature Signature
	run       Func
}

// functionTable gives meaning to the function pointers from hostFunctions up.
type functionTable struct {
	sync.Mutex
	entries []hostFunction
	imports int   // the first entries
	free    []int // oldest first, so that a stale pointer is likely to trap
}

const mostCallbacks = 1 << 24

// NewCallback returns a C function pointer that calls f. It lasts until its Free, or the instance's Close.
// A generated package has a typed form of this for each function type of the library.
func NewCallback[F any](owner Owner, signature Signature, f Func) (Ptr[F], error) {
	in := owner.Instance()
	if err := in.unusable(); err != nil {
		return Ptr[F]{}, err
	}
	if f == nil || signature.parameters() > maxParameters {
		return Ptr[F]{}, fmt.Errorf("pnacl: a callback must not be nil, and has at most %d parameters", maxParameters)
	}
	table := &in.functions
	table.Lock()
	defer table.Unlock()
	const quarantine = 1024
	index := len(table.entries)
	switch {
	case len(table.free) > quarantine:
		index, table.free = table.free[0], table.free[1:]
	case index == mostCallbacks:
		return Ptr[F]{}, fmt.Errorf("pnacl: the instance has %d callbacks: free those that it no longer needs", mostCallbacks)
	default:
		table.entries = append(table.entries, hostFunction{})
	}
	table.entries[index] = hostFunction{signature, f}
	return At[F](in, hostFunctions+uint32(index)), nil
}

func (table *functionTable) find(pointer uint32) hostFunction {
	table.Lock()
	defer table.Unlock()
	if index := pointer - hostFunctions; index < uint32(len(table.entries)) {
		return table.entries[index]
	}
	return hostFunction{}
}

func (table *functionTable) remove(pointer uint32) error {
	table.Lock()
	defer table.Unlock()
	index := pointer - hostFunctions
	if index < uint32(table.imports) || index >= uint32(len(table.entries)) || table.entries[index].run == nil {
		return fmt.Errorf("%w: %#x is no callback, or was freed", ErrBadPointer, pointer)
	}
	table.entries[index], table.free = hostFunction{}, append(table.free, int(index))
	return nil
}

// mostNesting keeps a library that recurses through the host from using up the goroutine's stack.
// The native stack has room for that many on every ISA.
const mostNesting = 10000

// callHost serves the frame of a suspended thread.
func (t *thread) callHost(ctx context.Context) error {
	in, address := t.in, t.address
	header, err := in.window(address, frameSlots, pageRead)
	if err != nil {
		return err
	}
	f, signature := in.functions.find(binary.LittleEndian.Uint32(header)), Signature(binary.LittleEndian.Uint64(header[frameSignature:]))
	in.unmap(header)
	switch {
	case f.run == nil:
		return errors.New("call through a pointer that is not a function, or to a callback that was freed")
	case !f.signature.serves(signature):
		return errors.New("call with a signature that does not match the callback's")
	case t.nesting == mostNesting:
		return fmt.Errorf("stack overflow: callbacks are nested %d deep", mostNesting)
	}
	count := f.signature.parameters()
	slots, err := in.window(address+frameSlots, 8*max(count, 1), pageWrite)
	if err != nil {
		return err
	}
	defer in.unmap(slots)
	first := len(t.arguments)
	for i := range count {
		t.arguments = append(t.arguments, narrow(binary.LittleEndian.Uint64(slots[8*i:]), Kind(f.signature>>(3*i+3)&7)))
	}
	outer := t.unwinding
	t.nesting, t.unwinding = t.nesting+1, false
	result, err := f.run(ctx, in, t.arguments[first:len(t.arguments):len(t.arguments)])
	if t.unwinding && errors.Is(err, ErrUnwinding) {
		err = nil
	}
	t.nesting, t.unwinding, t.arguments = t.nesting-1, outer, t.arguments[:first]
	binary.LittleEndian.PutUint64(slots, result)
	return err
}
