package validate

import "math/bits"

// An origin is what a value is counted from.
type origin uint8

const (
	anything origin = iota // nothing is known
	number                 // zero
	sandbox                // its base, in hosted code
	image
	stack // the stack pointer before the call of this function
	thread
	services
	pages

	// These can only be jumped to.
	returnAddress
	service
	trap

	tableEntry // one of the words of a table in the image
	tableJump  // the same, plus the image's address
)

// A value is its origin plus one of low, low + 2^step, ..., high. A register holds that sum modulo its size, so addition needs
// no care for wrapping.
type value struct {
	shape
	low, high int64
}

// shape is apart because Go keeps a struct in registers only if it has at most four fields.
type shape struct {
	origin         origin
	step           uint8
	table, entries int32 // the offset and the length of a table
}

// largest keeps sums and shifts of bounds from overflowing.
const largest = 1 << 40

func exactly(o origin, n int64) value { return value{shape{origin: o, step: 63}, n, n} }

func between(low, high int64) value { return value{shape{origin: number}, low, high}.bounded() }

func (v value) bounded() value {
	if v.low < -largest || v.high > largest {
		return value{}
	}
	return v
}

func (v value) is(o origin, n int64) bool { return v.origin == o && v.low == n && v.high == n }

func (v value) isExact(o origin) bool { return v.origin == o && v.low == v.high }

func (v value) within(low, high int64) bool { return v.low >= low && v.high <= high }

func (v value) isNumberIn(low, high int64) bool { return v.origin == number && v.within(low, high) }

func sum(a, b value) value {
	if a.origin == number || a.origin == image && b.origin == tableEntry {
		a, b = b, a
	}
	switch {
	case a.origin == tableEntry && b.origin == image:
		a.origin = tableJump
	case a.origin == anything || b.origin != number:
		return value{}
	}
	a.low, a.high, a.step = a.low+b.low, a.high+b.high, min(a.step, b.step)
	return a.bounded()
}

func shiftLeft(v value, count uint8) value {
	switch {
	case count == 0:
		return v
	case count > 32 || !v.isNumberIn(-largest>>count, largest>>count):
		return value{}
	}
	return value{shape{origin: number, step: min(v.step+count, 63)}, v.low << count, v.high << count}
}

// The following take the largest number that a register holds with its top bit clear.

func and(a, b value, top int64) value {
	if a.isExact(number) || !b.isNumberIn(0, top) {
		a, b = b, a
	}
	switch {
	case a.isExact(number) && b.isExact(number):
		return exactly(number, a.low&b.low)
	case b.isExact(number) && b.low&(b.low+1) == 0 && a.isNumberIn(0, b.low):
		return a
	case a.isNumberIn(0, top) && (!b.isNumberIn(0, top) || a.high < b.high):
		return multiplesUpTo(a.high, b)
	case b.isNumberIn(0, top):
		return multiplesUpTo(b.high, b)
	}
	return value{}
}

// multiplesUpTo is the numbers up to high that have no lower bit than a constant mask has.
func multiplesUpTo(high int64, mask value) value {
	v := between(0, high)
	if mask.isExact(number) {
		v.step = uint8(min(bits.TrailingZeros64(uint64(mask.low)), 63))
		v.high &= -1 << v.step
	}
	return v
}

func or(a, b value, top int64) value {
	switch {
	case a.isExact(number) && b.isExact(number):
		return exactly(number, a.low|b.low)
	case a.isNumberIn(0, top) && b.isNumberIn(0, top):
		return between(0, 1<<bits.Len64(uint64(a.high|b.high))-1)
	}
	return value{}
}

func shiftRight(v value, count uint8, top int64) value {
	switch {
	case count == 0:
		return v
	case v.isNumberIn(0, top):
		return between(v.low>>count, v.high>>count)
	}
	return between(0, top>>(count-1))
}

// either covers both values.
func either(a, b value) value {
	switch {
	case a == b:
		return a
	case a.origin == number && b.origin == number:
		return between(min(a.low, b.low), max(a.high, b.high))
	}
	return value{}
}
