package differential

// The meaning of each operation, as docs/abi.md gives it, in exact arithmetic. It shares no code with the translator.

import (
	"math"
	"math/big"
	"slices"
	"strings"
)

// A scalarModel takes the bits of up to three operands, the first of which has the given width. Its result is then wrapped.
type scalarModel func(bits int, x, y, z *big.Int) *big.Int

type intrinsicModel struct {
	operands int
	model    scalarModel
}

var one = big.NewInt(1)

func power(n int) *big.Int { return new(big.Int).Lsh(one, uint(n)) }

func wrap(x *big.Int, bits int) *big.Int { return new(big.Int).Mod(x, power(bits)) }

func truth(b bool) *big.Int { return big.NewInt(map[bool]int64{true: 1}[b]) }

// A reading takes bits as a signed or an unsigned number.
type reading bool

const (
	signed   reading = true
	unsigned reading = false
)

func readingOf(name string) reading { return name[0] == 's' || name == "fptosi" }

func (r reading) of(x *big.Int, bits int) *big.Int {
	if r == signed && x.Bit(bits-1) == 1 {
		return new(big.Int).Sub(x, power(bits))
	}
	return x
}

func (r reading) clamp(x *big.Int, bits int) *big.Int {
	lowest, beyond := new(big.Int), power(bits)
	if r == signed {
		lowest, beyond = lowest.Neg(power(bits-1)), power(bits-1)
	}
	return lesser(nil, greater(nil, x, lowest), beyond.Sub(beyond, one))
}

type arithmetic func(result, x, y *big.Int) *big.Int

func lesser(_, x, y *big.Int) *big.Int  { return slices.MinFunc(lanes{x, y}, (*big.Int).Cmp) }
func greater(_, x, y *big.Int) *big.Int { return slices.MaxFunc(lanes{x, y}, (*big.Int).Cmp) }

func (r reading) exact(f arithmetic) scalarModel {
	return func(bits int, x, y, _ *big.Int) *big.Int { return f(new(big.Int), r.of(x, bits), r.of(y, bits)) }
}

func (r reading) saturating(f arithmetic) intrinsicModel {
	return intrinsicModel{2, func(bits int, x, y, _ *big.Int) *big.Int { return r.clamp(r.exact(f)(bits, x, y, nil), bits) }}
}

func shiftCount(y *big.Int, bits int) uint {
	return uint(new(big.Int).Mod(y, big.NewInt(int64(bits))).Int64())
}

func (r reading) shift(f func(result, x *big.Int, count uint) *big.Int) scalarModel {
	return func(bits int, x, y, _ *big.Int) *big.Int { return f(new(big.Int), r.of(x, bits), shiftCount(y, bits)) }
}

var integerInstructions = map[string]scalarModel{
	"add": unsigned.exact((*big.Int).Add), "sub": unsigned.exact((*big.Int).Sub), "mul": unsigned.exact((*big.Int).Mul),
	"and": unsigned.exact((*big.Int).And), "or": unsigned.exact((*big.Int).Or), "xor": unsigned.exact((*big.Int).Xor),
	"udiv": unsigned.exact((*big.Int).Quo), "sdiv": signed.exact((*big.Int).Quo),
	"urem": unsigned.exact((*big.Int).Rem), "srem": signed.exact((*big.Int).Rem),
	"shl": unsigned.shift((*big.Int).Lsh), "lshr": unsigned.shift((*big.Int).Rsh), "ashr": signed.shift((*big.Int).Rsh),
}

// onDigits makes the model of a function of a number's binary digits, the highest first.
func onDigits(f func(digits string) *big.Int) intrinsicModel {
	return intrinsicModel{1, func(bits int, x, _, _ *big.Int) *big.Int { return f(new(big.Int).Add(x, power(bits)).Text(2)[1:]) }}
}

func reversing(group int) intrinsicModel {
	return onDigits(func(digits string) *big.Int {
		groups := slices.Collect(slices.Chunk([]byte(digits), group))
		slices.Reverse(groups)
		x, _ := new(big.Int).SetString(string(slices.Concat(groups...)), 2)
		return x
	})
}

func joined(bits int, high, low *big.Int) *big.Int {
	both := new(big.Int).Lsh(high, uint(bits))
	return both.Or(both, low)
}

var integerIntrinsics = map[string]intrinsicModel{
	"ctlz":       onDigits(func(d string) *big.Int { return big.NewInt(int64(len(d) - len(strings.TrimLeft(d, "0")))) }),
	"cttz":       onDigits(func(d string) *big.Int { return big.NewInt(int64(len(d) - len(strings.TrimRight(d, "0")))) }),
	"ctpop":      onDigits(func(d string) *big.Int { return big.NewInt(int64(strings.Count(d, "1"))) }),
	"bswap":      reversing(8),
	"bitreverse": reversing(1),
	"abs":        {1, func(bits int, x, _, _ *big.Int) *big.Int { return new(big.Int).Abs(signed.of(x, bits)) }},
	"fshl": {3, func(n int, x, y, z *big.Int) *big.Int {
		return new(big.Int).Rsh(joined(n, x, y), uint(n)-shiftCount(z, n))
	}},
	"fshr":     {3, func(n int, x, y, z *big.Int) *big.Int { return new(big.Int).Rsh(joined(n, x, y), shiftCount(z, n)) }},
	"smin":     {2, signed.exact(lesser)},
	"smax":     {2, signed.exact(greater)},
	"umin":     {2, unsigned.exact(lesser)},
	"umax":     {2, unsigned.exact(greater)},
	"sadd.sat": signed.saturating((*big.Int).Add),
	"ssub.sat": signed.saturating((*big.Int).Sub),
	"uadd.sat": unsigned.saturating((*big.Int).Add),
	"usub.sat": unsigned.saturating((*big.Int).Sub),
}

func overflows(name string) scalarModel {
	r, f := readingOf(name), map[string]arithmetic{"add": (*big.Int).Add, "sub": (*big.Int).Sub, "mul": (*big.Int).Mul}[name[1:]]
	return func(bits int, x, y, _ *big.Int) *big.Int {
		result := r.exact(f)(bits, x, y, nil)
		return truth(result.Cmp(r.clamp(result, bits)) != 0)
	}
}

func compareIntegers(predicate string) scalarModel {
	r := readingOf(predicate)
	return func(bits int, x, y, _ *big.Int) *big.Int {
		order := r.of(x, bits).Cmp(r.of(y, bits))
		return truth(map[string]bool{
			"eq": order == 0, "ne": order != 0, "gt": order > 0, "ge": order >= 0, "lt": order < 0, "le": order <= 0,
		}[predicate[len(predicate)-2:]])
	}
}

func toFloat(x *big.Int, bits int) float64 {
	if bits == 32 {
		return float64(math.Float32frombits(uint32(x.Uint64())))
	}
	return math.Float64frombits(x.Uint64())
}

// fromFloat rounds f, and makes every NaN the positive quiet one. A double has enough bits to spare that
// rounding twice gives a float the right result of +, -, *, / and sqrt.
func fromFloat(f float64, bits int) *big.Int {
	switch {
	case math.IsNaN(f):
		return big.NewInt(map[int]int64{32: 0x7fc << 20, 64: 0x7ff8 << 48}[bits])
	case bits == 32:
		return big.NewInt(int64(math.Float32bits(float32(f))))
	}
	return new(big.Int).SetUint64(math.Float64bits(f))
}

func rounded(f func(x, y float64) float64) scalarModel {
	return func(bits int, x, y, _ *big.Int) *big.Int {
		return fromFloat(f(toFloat(x, bits), toFloat(y, bits)), bits)
	}
}

var floatInstructions = map[string]scalarModel{
	"fadd": rounded(func(x, y float64) float64 { return x + y }),
	"fsub": rounded(func(x, y float64) float64 { return x - y }),
	"fmul": rounded(func(x, y float64) float64 { return x * y }),
	"fdiv": rounded(func(x, y float64) float64 { return x / y }),
}

func negate(bits int, x, _, _ *big.Int) *big.Int { return new(big.Int).Xor(x, power(bits-1)) }

var floatIntrinsics = map[string]intrinsicModel{
	"sqrt":     {1, func(bits int, x, _, _ *big.Int) *big.Int { return fromFloat(math.Sqrt(toFloat(x, bits)), bits) }},
	"fabs":     {1, func(bits int, x, _, _ *big.Int) *big.Int { return wrap(x, bits-1) }},
	"copysign": {2, func(bits int, x, y, _ *big.Int) *big.Int { return new(big.Int).SetBit(x, bits-1, y.Bit(bits-1)) }},
}

// compareFloats takes a predicate's number, whose bits stand for equal, greater, less and unordered.
func compareFloats(mask int) scalarModel {
	return func(bits int, a, b, _ *big.Int) *big.Int {
		x, y := toFloat(a, bits), toFloat(b, bits)
		return truth(mask>>slices.Index([]bool{x == y, x > y, x < y, true}, true)&1 == 1)
	}
}

func convert(name string, to int) scalarModel {
	r := readingOf(name)
	return func(bits int, x, _, _ *big.Int) *big.Int {
		switch name {
		case "fpext", "fptrunc":
			return fromFloat(toFloat(x, bits), to)
		case "fptosi", "fptoui":
			f := toFloat(x, bits)
			if math.IsNaN(f) {
				return new(big.Int)
			}
			whole, _ := big.NewFloat(max(min(f, 0x1p70), -0x1p70)).Int(nil)
			return r.clamp(whole, to)
		case "sitofp", "uitofp":
			f, _ := new(big.Float).SetPrec(map[int]uint{32: 24, 64: 53}[to]).SetInt(r.of(x, bits)).Float64()
			return fromFloat(f, to)
		}
		return r.of(x, bits)
	}
}
