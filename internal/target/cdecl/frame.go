package cdecl

import (
	"errors"
	"fmt"
)

// The layout of a frame, which holds a call between a host and a library.
const (
	FrameFunction  = 0  // the function's pointer, in 32 bits
	FrameSignature = 8  // in 64 bits
	FrameArguments = 16 // one slot for each; the result replaces the first
	FrameSlotSize  = 8
	MaxSlots       = 20
)

// FrameSize is the size of a frame with some number of arguments.
func FrameSize(slots int) int { return FrameArguments + FrameSlotSize*max(slots, 1) }

// A Code is the type of a slot.
type Code uint8

// The codes. Their numbers are part of the ABI.
const (
	CodeVoid Code = iota
	CodeI32       // also a pointer
	CodeI64
	CodeFloat
	CodeDouble
	CodeMark // precedes a variadic function's buffer; its slot holds 0
)

// Signature packs the codes of a result and of at most MaxSlots parameters.
func Signature(result Code, slots []Code) uint64 {
	signature := uint64(result)
	for i, code := range slots {
		signature |= uint64(code) << (3 * (i + 1))
	}
	return signature
}

// A Mode says how a C value travels.
type Mode uint8

// The modes.
const (
	// Ignored is for a void result and an empty struct, which have no slot.
	Ignored Mode = iota
	// Direct is for a scalar. The sender extends a narrow integer to 32 bits, as its type's Signed says.
	Direct
	// Unwrapped is for a struct or union that holds one scalar and nothing else. The slot has its bytes, extended with zeros.
	Unwrapped
	// ByAddress is for any other struct or union. The slot points to a copy in the sandbox, which the callee may
	// change. For a result, it points to the room for it, and the frame has no result.
	ByAddress
)

// Passing says how one parameter or the result travels.
type Passing struct {
	Mode Mode
	Code Code // of its slot
	Slot int  // the index among the frame's arguments, unless it is Ignored
}

// A Lowered is a C function type in the terms of a frame.
type Lowered struct {
	Result Passing
	Params []Passing // one for each C parameter
	// Varargs is the slot that points to the buffer of a variadic function, or else -1. In the buffer, each promoted
	// argument is aligned to its size, which is 4 or 8.
	Varargs int
	// Returns and Slots are the codes of the frame's result and arguments, and Signature packs them.
	Returns   Code
	Slots     []Code
	Signature uint64
}

// Lower says how a function of a type, which may be a typedef, is called. It follows clang's ABI for wasm32. The error
// says why no frame can hold the call. The interface must be valid.
func (in *Interface) Lower(function TypeID) (*Lowered, error) {
	t := in.Underlying(function)
	switch t.Kind {
	case Function:
	case Unsupported:
		return nil, fmt.Errorf("its type is not supported: %s", t.Name)
	default:
		return nil, errors.New("it is not a function")
	}
	result, err := in.classify(t.Elem)
	if err != nil {
		return nil, fmt.Errorf("its result %w", err)
	}
	l := &Lowered{Result: result, Returns: result.Code, Varargs: -1}
	if result.Mode == ByAddress {
		l.Returns, l.Slots = CodeVoid, []Code{CodeI32}
	}
	for i, param := range t.Params {
		p, err := in.classify(param)
		if err != nil {
			return nil, fmt.Errorf("its parameter %d %w", i+1, err)
		}
		if p.Mode != Ignored {
			p.Slot, l.Slots = len(l.Slots), append(l.Slots, p.Code)
		}
		l.Params = append(l.Params, p)
	}
	if t.Variadic {
		l.Varargs, l.Slots = len(l.Slots)+1, append(l.Slots, CodeMark, CodeI32)
	}
	if len(l.Slots) > MaxSlots {
		return nil, fmt.Errorf("it needs %d arguments, and a call from or to a host has at most %d", len(l.Slots), MaxSlots)
	}
	l.Signature = Signature(l.Returns, l.Slots)
	return l, nil
}

func (in *Interface) classify(id TypeID) (Passing, error) {
	t, mode := in.Underlying(id), Direct
	if t.IsRecord() {
		if t.Incomplete {
			return Passing{}, fmt.Errorf("has the incomplete type %s %s", t.Kind, t.Name)
		}
		if in.isEmpty(t) {
			return Passing{}, nil
		}
		if t, mode = in.onlyScalar(t), Unwrapped; t == nil {
			return Passing{Mode: ByAddress, Code: CodeI32}, nil
		}
	}
	switch {
	case t.Kind == Void:
		return Passing{}, nil
	case t.Kind == Unsupported:
		return Passing{}, fmt.Errorf("has a type that is not supported: %s", t.Name)
	case t.Kind == Float && t.Size == 4:
		return Passing{Mode: mode, Code: CodeFloat}, nil
	case t.Kind == Float:
		return Passing{Mode: mode, Code: CodeDouble}, nil
	case t.Size == 8:
		return Passing{Mode: mode, Code: CodeI64}, nil
	}
	return Passing{Mode: mode, Code: CodeI32}, nil
}

func (in *Interface) isEmpty(record *Type) bool {
	for _, f := range record.Fields {
		if !in.isEmptyField(f) {
			return false
		}
	}
	return true
}

// isEmptyField goes by size, since an empty struct of C++ takes a byte, and then counts as a field.
func (in *Interface) isEmptyField(f Field) bool {
	t := in.Underlying(f.Type)
	return t.Size == 0 && !t.Incomplete && t.Kind != Unsupported
}

// onlyScalar is the one scalar that fills a struct or union, or nil.
func (in *Interface) onlyScalar(record *Type) (found *Type) {
	for _, f := range record.Fields {
		if in.isEmptyField(f) {
			continue
		}
		t := in.Underlying(f.Type)
		for t.Kind == Array && t.Length == 1 {
			t = in.Underlying(t.Elem)
		}
		if t.IsRecord() {
			t = in.onlyScalar(t)
		}
		if found != nil || t == nil || t.Kind == Array {
			return nil
		}
		found = t
	}
	if found == nil || found.Size != record.Size {
		return nil
	}
	return found
}
