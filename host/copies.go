package host

import (
	"context"
	"encoding/binary"
	"fmt"
)

// copies are the Go values that one call has put in the library's memory: the small ones on its stack, the rest on its heap.
type copies struct {
	*thread
	top, bottom uint32 // of the stack that is left
	allocated   []uint32
}

// stackForCopies is at most a quarter of the stack that is left.
const stackForCopies = 64 << 10

func (t *thread) callWithCopies(ctx context.Context, function uint32, signature Signature, args []Value) (result uint64, err error) {
	c := copies{thread: t, top: t.stackPointer}
	c.bottom = c.top - min(stackForCopies, (c.top-min(t.stackLimit, c.top))/4)
	// These hold only bits. Appending an argument itself would move what it points to from the caller's stack to the heap.
	var placedStorage [8]Value
	var restStorage [8]uint64
	placed, rest := placedStorage[:0], restStorage[:0]
	for i := 0; i < len(args) && err == nil; i++ {
		bits := args[i].bits
		if args[i].mode == variadic {
			bits, rest, err = c.placeVariadic(ctx, args[i].rest(), rest, i)
		} else if args[i].mode != plain || args[i].owner != nil && args[i].owner != t.in {
			bits, err = c.place(ctx, args[i], i)
		}
		placed = append(placed, Bits(bits))
	}
	if err == nil {
		result, err = t.callBelow(ctx, c.top, function, signature, placed)
	}
	for i := 0; i < len(args) && err == nil; i++ {
		if args[i].mode == variadic {
			rest, err = c.copyBackVariadic(args[i].rest(), rest)
		} else if args[i].mode != plain {
			err = c.copyBack(args[i], placed[i].bits)
		}
	}
	for _, address := range c.allocated {
		// free is the library's code too, so it gets a time of its own. A failure shows at the next call.
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		_, _ = t.callBelow(cleanup, t.stackPointer, t.in.exports[exportFree], SignatureOf(None, I32), []Value{Bits(uint64(address))})
		cancel()
	}
	return result, err
}

// place returns the bits that stand for an argument.
func (c *copies) place(ctx context.Context, v Value, index int) (uint64, error) {
	switch {
	case v.owner != nil && v.owner != c.in:
		return 0, fmt.Errorf("%w: argument %d", ErrForeignPointer, index+1)
	case v.mode == plain:
		return v.bits, nil
	case v.mode == invalid:
		return 0, fmt.Errorf("pnacl: argument %d: %s", index+1, string(v.data()))
	case v.mode == resultPointer:
		v = dataValue(copyIn, make([]byte, 4))
	}
	size := int(v.bits)
	if v.mode == text || v.mode == textInOut {
		size++
	}
	address, err := c.reserve(ctx, size)
	if err != nil {
		return 0, err
	}
	memory, err := c.in.window(address, size, pageWrite)
	if err != nil {
		return 0, err
	}
	clear(memory[copy(memory, v.data()):])
	c.in.unmap(memory)
	return uint64(address), nil
}

func (c *copies) reserve(ctx context.Context, size int) (uint32, error) {
	if size >= memorySize {
		return 0, ErrOutOfMemory
	}
	if address := (c.top - uint32(max(size, 1))) &^ 15; address >= c.bottom && address < c.top {
		c.top = address
		return address, nil
	}
	address, err := c.callBelow(ctx, c.top, c.in.exports[exportMalloc], SignatureOf(I32, I32), []Value{Bits(uint64(size))})
	if err == nil && address == 0 {
		err = ErrOutOfMemory
	}
	if err == nil {
		c.allocated = append(c.allocated, uint32(address))
	}
	return uint32(address), err
}

// placeVariadic packs the arguments as a C caller would, and appends the bits of each to placed.
func (c *copies) placeVariadic(ctx context.Context, args []any, placed []uint64, index int) (uint64, []uint64, error) {
	buffer := make([]byte, 0, 64)
	for i, arg := range args {
		v, isWide := promote(arg)
		bits, err := c.place(ctx, v, index+i-1)
		if err != nil {
			return 0, placed, err
		}
		if placed = append(placed, bits); isWide {
			buffer = binary.LittleEndian.AppendUint64(append(buffer, make([]byte, len(buffer)%8)...), bits)
		} else {
			buffer = binary.LittleEndian.AppendUint32(buffer, uint32(bits))
		}
	}
	address, err := c.place(ctx, dataValue(copyIn, buffer), index)
	return address, placed, err
}

// copyBackVariadic returns what is left of placed.
func (c *copies) copyBackVariadic(args []any, placed []uint64) ([]uint64, error) {
	for i, arg := range args {
		v, _ := promote(arg)
		if err := c.copyBack(v, placed[i]); err != nil {
			return nil, err
		}
	}
	return placed[len(args):], nil
}

func (c *copies) copyBack(v Value, address uint64) error {
	size := int(v.bits)
	if v.mode == resultPointer {
		size = 4
	} else if v.mode != copyInOut && v.mode != textInOut {
		return nil
	}
	memory, err := c.in.window(uint32(address), size, pageRead)
	if err != nil {
		return err
	}
	if v.mode == resultPointer {
		*(*pointer)(v.target) = pointer{c.in, binary.LittleEndian.Uint32(memory)}
	} else {
		copy(v.data(), memory)
	}
	c.in.unmap(memory)
	return nil
}
