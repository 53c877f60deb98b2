package host

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
)

// Call calls an exported function, and returns the bits of its result. The library traps if the signature is not the
// function's. A generated package has a typed method for each function, which is easier to use.
//
// If ctx ends during the call, the instance fails. A callback gets ctx as its own context.
func (in *Instance) Call(ctx context.Context, function Export, signature Signature, args ...Value) (uint64, error) {
	if int64(function) >= int64(len(in.exports)-firstExport) {
		return 0, errNoExport(function)
	}
	// The usual call is the only one under way, and has only numbers and pointers. It goes as call would, without the layers.
	address, t := in.exports[firstExport+function], &in.main
	if in.memory == nil || !in.arePlain(signature, args) || in.hasOtherThreads.Load() || !t.owner.CompareAndSwap(0, goroutine()) {
		return in.call(ctx, address, signature, args)
	}
	const room = frameSlots + 8*maxParameters
	at := (t.stackPointer - room) &^ 15
	if ctx.Done() != nil || in.closer.Load() != 0 || in.failure.Load() != nil || at < t.stackLimit || at > memorySize-room ||
		in.shared.pages[at/pageSize]&in.shared.pages[(at+room-1)/pageSize]&pageWrite == 0 || in.shared.pages[at/pageSize]&pageUnshared != 0 {
		return t.callAndRelease(ctx, address, signature, args)
	}
	frame := (*[room]byte)(in.memory[at:])
	writeFrame(frame[:], address, signature, args)
	t.address, t.command = at, commandCall
	if in.backend.enter(0); t.event != eventReturned {
		return t.finishAndRelease(ctx, frame[:], signature)
	}
	result := narrow(binary.LittleEndian.Uint64(frame[frameSlots:]), Kind(signature&7))
	t.release()
	return result, nil
}

func (in *Instance) arePlain(signature Signature, args []Value) bool {
	for i := range args {
		if args[i].mode != plain || args[i].owner != nil && args[i].owner != in {
			return false
		}
	}
	return len(args) == signature.parameters() && len(args) <= maxParameters
}

func (t *thread) callAndRelease(ctx context.Context, function uint32, signature Signature, args []Value) (uint64, error) {
	defer t.release()
	if err := t.in.admit(false); err != nil {
		return 0, err
	}
	return t.callBelow(ctx, t.stackPointer, function, signature, args)
}

func (t *thread) finishAndRelease(ctx context.Context, frame []byte, signature Signature) (uint64, error) {
	defer t.release()
	if err := t.serveEvents(ctx); err != nil {
		return 0, err
	}
	return narrow(binary.LittleEndian.Uint64(frame[frameSlots:]), Kind(signature&7)), nil
}

func writeFrame(frame []byte, function uint32, signature Signature, args []Value) {
	binary.LittleEndian.PutUint32(frame, function)
	binary.LittleEndian.PutUint64(frame[frameSignature:], uint64(signature))
	for i := range args {
		binary.LittleEndian.PutUint64(frame[frameSlots+8*i:], args[i].bits)
	}
}

func errNoExport(export Export) error {
	return fmt.Errorf("pnacl: the library has no export number %d", export)
}

// CallPointer is Call, for a function pointer.
func (in *Instance) CallPointer(ctx context.Context, function Pointer, signature Signature, args ...Value) (uint64, error) {
	v := PassAny(function)
	if v.owner != nil && v.owner != in {
		return 0, ErrForeignPointer
	}
	return in.call(ctx, uint32(v.bits), signature, args)
}

// Address is the address of an exported variable, or the pointer to an exported function.
func (in *Instance) Address(export Export) (uint32, error) {
	if int64(export) >= int64(len(in.exports)-firstExport) {
		return 0, errNoExport(export)
	}
	return in.exports[firstExport+export], nil
}

func (in *Instance) call(ctx context.Context, function uint32, signature Signature, args []Value) (uint64, error) {
	if len(args) != signature.parameters() || len(args) > maxParameters {
		return 0, fmt.Errorf("pnacl: the call has %d arguments, and its signature %d parameters", len(args), signature.parameters())
	}
	t, nested, err := in.acquire(ctx)
	if err != nil {
		return 0, err
	}
	if !nested {
		defer t.release()
	}
	for i := range args {
		if args[i].owner != nil && args[i].owner != in {
			return 0, fmt.Errorf("%w: argument %d", ErrForeignPointer, i+1)
		}
		if args[i].mode != plain {
			return t.callWithCopies(ctx, function, signature, args)
		}
	}
	return t.callBelow(ctx, t.stackPointer, function, signature, args)
}

// errNoStack is no failure of the instance: nothing has run.
var errNoStack = errors.New("pnacl: stack overflow: the library's stack has no room for another call")

// callBelow makes a call whose frame lies below top. Only the bits of the arguments count.
func (t *thread) callBelow(ctx context.Context, top, function uint32, signature Signature, args []Value) (uint64, error) {
	size := uint32(frameSlots + 8*max(len(args), 1))
	address := (top - size) &^ 15
	if address < t.stackLimit || address > top {
		return 0, errNoStack
	}
	frame, err := t.in.window(address, int(size), pageWrite)
	if err != nil {
		return 0, err
	}
	writeFrame(frame, function, signature, args)
	t.address = address
	var result uint64
	if err = t.watched(ctx, commandCall); err == nil {
		result = narrow(binary.LittleEndian.Uint64(frame[frameSlots:]), Kind(signature&7))
	}
	t.in.unmap(frame)
	return result, err
}

// narrow drops what a slot holds beside a value of that kind.
func narrow(slot uint64, kind Kind) uint64 {
	switch kind {
	case I64, F64:
		return slot
	case I32, F32:
		return uint64(uint32(slot))
	}
	return 0
}
