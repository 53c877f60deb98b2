// Package interval has strided intervals: the sets Low, Low+Stride, ... High of the numbers that an integer may hold.
//
// An integer of n bits is its number modulo 2^n, so one set serves its signed and its unsigned reading. Low is kept in
// the signed range, and High may pass it. A set of 64 bits stays within the signed range.
package interval

import (
	"math"
	"math/bits"
)

// Set is empty if it is the zero Set.
type Set struct {
	Low, High int64
	stride    uint32 // 1 in a set of one number
}

// Widest is the most bits of which a set tells anything.
const Widest = 64

// One is the set of n alone.
func One(n int64) Set { return Set{n, n, 1} }

// Range is all numbers from low to high.
func Range(low, high int64) Set { return strided(low, high, 1) }

func strided(low, high int64, stride uint64) Set {
	if low > high {
		return Set{}
	}
	if stride > math.MaxUint32 {
		stride = min(stride&-stride, 1<<31)
	}
	if stride > 1 {
		high -= int64(uint64(high-low) % stride)
	}
	if low == high || stride == 0 {
		stride = 1
	}
	return Set{low, high, uint32(stride)}
}

// All is every number of some width.
func All(width int) Set {
	if width >= Widest {
		return Set{math.MinInt64, math.MaxInt64, 1}
	}
	return Set{-1 << (width - 1), 1<<(width-1) - 1, 1}
}

// Const is the set of one number, given by its bits.
func Const(n uint64, width int) Set { return One(int64(n<<(Widest-width)) >> (Widest - width)) }

// IsEmpty reports whether the set has no number.
func (s Set) IsEmpty() bool { return s.stride == 0 }

// IsOne reports whether it has just one.
func (s Set) IsOne() bool { return s.Low == s.High && s.stride != 0 }

// Stride is the distance between its numbers, or 0 if there are no two.
func (s Set) Stride() uint64 {
	if s.Low == s.High {
		return 0
	}
	return uint64(s.stride)
}

// Span is the distance from Low to High.
func (s Set) Span() uint64 { return uint64(s.High - s.Low) }

// Bits is the one number of a set, without a sign.
func (s Set) Bits(width int) uint64 { return uint64(s.Low) << (Widest - width) >> (Widest - width) }

// Has reports whether an integer of some width may hold n.
func (s Set) Has(n int64, width int) bool {
	distance := uint64(n-s.Low) << (Widest - width) >> (Widest - width)
	return !s.IsEmpty() && distance <= s.Span() && distance%uint64(s.stride) == 0
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (s Set) shifted(by int64) Set { return Set{s.Low + by, s.High + by, s.stride} }

// residues is the numbers from low to high with the low bits that all of s share.
func (s Set) residues(low, high int64) Set {
	stride := min(uint64(1)<<bits.TrailingZeros32(s.stride), (uint64(high-low)>>1)+1)
	return strided(low+int64(uint64(s.Low-low)&(stride-1)), high, stride)
}

// Wrap takes the numbers modulo 2^width.
func (s Set) Wrap(width int) Set {
	switch {
	case s.IsEmpty() || width >= Widest:
		return s
	case s.IsOne():
		return Const(uint64(s.Low), width)
	case s.Span() >= 1<<width-uint64(s.stride) || s.Span() >= 1<<width || width > Widest-3:
		if all := All(width); s.Low >= all.Low && s.High <= all.High {
			return s
		} else if s.Span() >= 1<<width || s.stride&(s.stride-1) == 0 || width > Widest-3 {
			return s.residues(all.Low, all.High)
		}
	}
	return s.shifted(Const(uint64(s.Low), width).Low - s.Low)
}

// Signed is the set as signed numbers.
func (s Set) Signed(width int) Set {
	if all := All(width); s.High > all.High {
		return s.residues(all.Low, all.High)
	}
	return s
}

// Unsigned is the set as unsigned numbers. It fails for those past 2^63.
func (s Set) Unsigned(width int) (_ Set, ok bool) {
	switch {
	case width >= Widest-1:
		return s, s.Low >= 0
	case s.Low >= 0 && s.High < 1<<width:
		return s, true
	case s.High < 0:
		return s.shifted(1 << width), true
	}
	return s.residues(0, 1<<width-1), true
}

// Hull has all of both, without wrapping.
func (s Set) Hull(t Set) Set {
	switch {
	case s.IsEmpty():
		return t
	case t.IsEmpty() || s == t:
		return s
	}
	low := min(s.Low, t.Low)
	return strided(low, max(s.High, t.High), gcd(gcd(s.Stride(), t.Stride()), uint64(max(s.Low, t.Low)-low)))
}

// Join has all of both, going round the shorter way.
func (s Set) Join(t Set, width int) Set { return s.around(t, width).Wrap(width) }

func (s Set) around(t Set, width int) Set {
	best := s.Hull(t)
	if width <= Widest-3 && !s.IsEmpty() && !t.IsEmpty() && best.Span() >= 1<<(width-1) {
		for _, by := range [...]int64{-1 << width, 1 << width} {
			if other := s.Hull(t.shifted(by)); other.Span() < best.Span() {
				best = other
			}
		}
	}
	return best
}

// Widen is Join, but that an end which moves goes on to the next of some limits, or just before it. So a loop's
// counter comes to rest after few rounds.
func (s Set) Widen(t Set, width int, limits []int64) Set {
	joined := s.around(t, width)
	if joined == s || s.IsEmpty() || joined.IsOne() {
		return joined
	}
	all, stride := All(width), int64(joined.stride)
	low, high := joined.Low, joined.High
	if high > s.High {
		if high = all.High; joined.High > high {
			return joined.residues(all.Low, all.High)
		}
		for _, limit := range limits {
			if limit > joined.High {
				high = min(high, limit-1)
			} else if limit == joined.High {
				high = limit
			}
		}
	}
	if low < s.Low {
		if low = all.Low; joined.Low < low {
			return joined.residues(all.Low, all.High)
		}
		for _, limit := range append(limits[:len(limits):len(limits)], 0) {
			if limit < joined.Low {
				low = max(low, limit+1)
			} else if limit == joined.Low {
				low = limit
			}
		}
		low += int64(uint64(joined.Low-low) % uint64(stride))
	}
	return strided(low, high, uint64(stride)).Wrap(width)
}

// Within keeps the numbers from low to high, without wrapping.
func (s Set) Within(low, high int64) Set {
	if s.IsEmpty() || low > s.High {
		return Set{}
	}
	if low <= s.Low {
		low = s.Low
	} else {
		low = s.High - int64(uint64(s.High-low)/uint64(s.stride)*uint64(s.stride))
	}
	return strided(low, min(high, s.High), uint64(s.stride))
}
