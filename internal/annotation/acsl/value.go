package acsl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// A value is a scalar. An integer is extended to 64 bits as its type says, and a float is held as a double.
type value struct {
	t    *Type
	bits uint64
}

// integer wraps bits around, as a conversion to t does.
func integer(t *Type, bits uint64) value { return value{t, extend(bits, 8*t.Size, t.Kind == Signed)} }

func extend(bits uint64, width uint32, isSigned bool) uint64 {
	if isSigned {
		return uint64(int64(bits<<(64-width)) >> (64 - width))
	}
	return bits << (64 - width) >> (64 - width)
}

func floating(t *Type, f float64) value {
	if t.Size == floatType.Size {
		f = float64(float32(f))
	}
	return value{t, math.Float64bits(f)}
}

// stored is the value whose bytes in memory are bits.
func stored(t *Type, bits uint64) value {
	switch {
	case t.Kind != Float:
		return integer(t, bits)
	case t.Size == floatType.Size:
		return floating(t, float64(math.Float32frombits(uint32(bits))))
	}
	return value{t, bits}
}

func truth(b bool) value {
	if b {
		return value{intType, 1}
	}
	return value{intType, 0}
}

func (v value) float() float64 {
	switch v.t.Kind {
	case Float:
		return math.Float64frombits(v.bits)
	case Signed:
		return float64(int64(v.bits))
	}
	return float64(v.bits)
}

func (v value) isTrue() bool { return v.float() != 0 }

func (v value) convert(to *Type) value {
	switch f := v.float(); {
	case to.Kind == Bool:
		return value{to, truth(v.isTrue()).bits}
	case to.Kind == Float:
		return floating(to, f)
	case v.t.Kind != Float:
		return integer(to, v.bits)
	case f >= 1<<63:
		return integer(to, uint64(f))
	default:
		return integer(to, uint64(int64(f)))
	}
}

func (v value) String() string {
	switch v.t.Kind {
	case Float:
		return strconv.FormatFloat(v.float(), 'g', -1, int(8*v.t.Size))
	case Pointer:
		return fmt.Sprintf("%#x", v.bits)
	case Signed:
		return strconv.FormatInt(int64(v.bits), 10)
	}
	return strconv.FormatUint(v.bits, 10)
}

func compare(op string, x, y value) bool {
	t := common(x.t, y.t)
	x, y = x.convert(t), y.convert(t)
	order := cmp.Compare(x.bits, y.bits)
	switch {
	case math.IsNaN(x.float()) || math.IsNaN(y.float()):
		return op == "!="
	case t.Kind == Float:
		order = cmp.Compare(x.float(), y.float())
	case t.Kind == Signed:
		order = cmp.Compare(int64(x.bits), int64(y.bits))
	}
	switch op {
	case "==":
		return order == 0
	case "!=":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	}
	return order >= 0
}

// arithmetic computes in the type t. Integers wrap around, and a shift counts modulo the width.
func arithmetic(op string, t *Type, x, y value) (value, error) {
	switch {
	case isPointer(x.t) && isPointer(y.t):
		return integer(t, uint64(int64(x.bits-y.bits)/int64(x.t.Elem.Size))), nil
	case isPointer(x.t):
		y = value{longType, y.bits * uint64(t.Elem.Size)}
	case isPointer(y.t):
		x = value{longType, x.bits * uint64(t.Elem.Size)}
	}
	x, y = x.convert(t), y.convert(t)
	if a, b := x.float(), y.float(); t.Kind == Float {
		return floating(t, map[string]float64{"+": a + b, "-": a - b, "*": a * b, "/": a / b}[op]), nil
	}
	a, b, count := x.bits, y.bits, y.bits%uint64(8*t.Size)
	switch op {
	case "+":
		a += b
	case "-":
		a -= b
	case "*":
		a *= b
	case "&":
		a &= b
	case "|":
		a |= b
	case "^":
		a ^= b
	case "<<":
		a <<= count
	case ">>":
		a = extend(a>>count, uint32(64-count), t.Kind == Signed)
	default:
		return divide(op, t, a, b)
	}
	return integer(t, a), nil
}

func divide(op string, t *Type, a, b uint64) (value, error) {
	if b == 0 {
		return value{}, errors.New("it divides by zero")
	}
	result := a / b
	if t.Kind == Signed {
		result = uint64(int64(a) / int64(b))
	}
	if op == "%" {
		result = a - result*b
	}
	return integer(t, result), nil
}
