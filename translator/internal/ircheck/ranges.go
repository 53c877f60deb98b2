package ircheck

import "github.com/rules-pnacl/pnacl/internal/ir"

// interval is the signed values from low to high. Its ends are kept far from overflow.
type interval struct{ low, high int64 }

const far = 1 << 44

var (
	anything = interval{-far, far}
	nothing  = interval{far, -far}
)

func (i interval) known() bool { return i.low > -far && i.high < far && i.low <= i.high }

func (i interval) join(j interval) interval { return interval{min(i.low, j.low), max(i.high, j.high)} }

// plus is i + j * scale.
func (i interval) plus(j interval, scale uint64) interval {
	if !i.known() || !j.known() || scale > 1<<16 {
		return anything
	}
	return interval{i.low + j.low*int64(scale), i.high + j.high*int64(scale)}
}

// ranges holds, by ID, what the phis and selects of the native word's type can be.
type ranges struct {
	word    *ir.Type
	choices []interval
}

func isChoice(v *ir.Value) bool { return v.IsLocal() && (v.Op == ir.OpPhi || v.Op == ir.OpSelect) }

// findRanges ends, because a choice only gathers ranges that do not depend on any other value.
func findRanges(g *ir.Global, word *ir.Type) ranges {
	r := ranges{word, make([]interval, g.NumValues)}
	var work []*ir.Value
	gather := func(choice, input *ir.Value) {
		if joined := r.choices[choice.ID].join(coarsen(r.of(input))); joined != r.choices[choice.ID] {
			r.choices[choice.ID], work = joined, append(work, choice)
		}
	}
	for i := range r.choices {
		r.choices[i] = nothing
	}
	for v := range g.Instructions() {
		for _, a := range v.Args {
			if isChoice(v) && v.Type == word && a.Type == word {
				gather(v, a)
			}
		}
	}
	uses := g.Uses()
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, user := range uses[v.ID] {
			if isChoice(user) && user.Type == word {
				gather(user, v)
			}
		}
	}
	return r
}

// coarsen rounds outward to a few ends, so that a choice grows only a few times however many constants it has.
func coarsen(i interval) interval {
	switch {
	case i == nothing:
		return i
	case i.low >= 0 && i.high < 1<<30:
		return interval{0, 1<<30 - 1}
	case i.low >= 0 && i.high < 1<<31:
		return interval{0, 1<<31 - 1}
	case i.low >= 0 && i.high < 1<<32:
		return interval{0, 1<<32 - 1}
	case i.low >= -1<<31 && i.high < 1<<31:
		return interval{-1 << 31, 1<<31 - 1}
	}
	return anything
}

// of bounds an integer of the native word's type.
func (r ranges) of(v *ir.Value) interval {
	switch {
	case v.Type != r.word:
	case v.Op == ir.OpConst && v.Signed() > -far && v.Signed() < far:
		return interval{v.Signed(), v.Signed()}
	case !v.IsLocal():
	case isChoice(v):
		return r.choices[v.ID]
	case v.Op == ir.OpZExt && v.Args[0].Type.Bits <= 32:
		return interval{0, possibleBits(v.Args[0], lookBack)}
	case v.Op == ir.OpSExt && v.Args[0].Type.Bits <= 32:
		return interval{-1 << (v.Args[0].Type.Bits - 1), 1<<(v.Args[0].Type.Bits-1) - 1}
	case v.Type == ir.I32 && possibleBits(v, lookBack) < 1<<31:
		return interval{0, possibleBits(v, lookBack)}
	case v.Op == ir.OpAnd && v.Args[1].Op == ir.OpConst && v.Args[1].Signed() >= 0 && v.Args[1].Signed() < far:
		return interval{0, v.Args[1].Signed()}
	}
	return anything
}

const lookBack = 3

// possibleBits has each bit set that may be set in v, an integer of at most 32 bits.
func possibleBits(v *ir.Value, steps int) int64 {
	all := int64(1)<<v.Type.Bits - 1
	operand := func(i int) int64 { return possibleBits(v.Args[i], steps-1) }
	switch {
	case v.Op == ir.OpConst:
		return int64(v.Int) & all
	case !v.IsLocal() || steps == 0:
	case v.Op == ir.OpZExt:
		return operand(0)
	case v.Op == ir.OpAnd:
		return operand(0) & operand(1)
	case v.Op == ir.OpOr, v.Op == ir.OpXor:
		return operand(0) | operand(1)
	case v.Op == ir.OpLShr && v.Args[1].Op == ir.OpConst:
		return operand(0) >> v.Args[1].Int
	}
	return all
}
