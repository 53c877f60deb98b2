package lower

import (
	"math"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// This file canonicalizes NaNs. ISAs disagree on the bits of a NaN that arithmetic makes, and the ABI says that it is
// the canonical one: positive and quiet, with no payload. A NaN that is only moved must keep its bits.
//
// A test after each operation would be slow. More arithmetic cannot tell one NaN from another, so the test is made
// only where bits can be seen: in a store, a call, a return, a bitcast or copysign. A forward data-flow analysis finds,
// for each value, whether its NaNs may come from arithmetic, from a move, or from either.
//
//	%p = fmul double %a, %b            %p = fmul double %a, %b
//	%s = fadd double %p, %c       =>   %s = fadd double %p, %c
//	ret double %s                      %nan = fcmp uno double %s, %s
//	                                   ret double (select %nan, the canonical NaN, %s)

// origin says where a NaN in a value may have come from.
type origin uint8

const (
	never    origin = 0
	moved    origin = 1 // its bits are right
	computed origin = 2 // its bits must be replaced
	// A value that may be either is computed twice: plainly for arithmetic, and as a canonical copy.
	// Whichever is not needed is dead.
	mixed = moved | computed
)

type nans struct {
	origins     []origin    // by source ID
	canonical   []*ir.Value // by source ID
	isCanonical []bool      // by source ID: a computed value whose translation has had its bits put right
}

func findNaNs(f *ir.Global, uses [][]*ir.Value) nans {
	n := nans{make([]origin, f.NumValues), make([]*ir.Value, f.NumValues), make([]bool, f.NumValues)}
	var work []*ir.Value
	raise := func(v *ir.Value, by origin) {
		if changesSign(v) && by&computed != 0 {
			by = mixed
		}
		if v.Type.Scalar().Kind == ir.FloatKind && n.origins[v.ID]|by != n.origins[v.ID] {
			n.origins[v.ID] |= by
			work = append(work, v)
		}
	}
	for _, p := range f.Params {
		raise(p, moved)
	}
	for v := range f.Instructions() {
		switch {
		case v.Op == ir.OpSIToFP, v.Op == ir.OpUIToFP:
		case v.Op.IsBinary(), v.Op == ir.OpFPExt, v.Op == ir.OpFPTrunc, strings.HasPrefix(v.CalleeName(), "llvm.sqrt."):
			raise(v, computed)
		case passesOn(v):
			for _, a := range v.Args {
				if !a.IsLocal() {
					raise(v, n.origin(a))
				}
			}
		default:
			raise(v, moved)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, user := range uses[v.ID] {
			if passesOn(user) {
				raise(user, n.origins[v.ID])
			}
		}
	}
	return n
}

func changesSign(v *ir.Value) bool {
	name := v.CalleeName()
	return v.Op == ir.OpFNeg || strings.HasPrefix(name, "llvm.fabs.") || strings.HasPrefix(name, "llvm.copysign.")
}

// passesOn reports whether v's NaNs are those of its operands.
func passesOn(v *ir.Value) bool {
	switch v.Op {
	case ir.OpPhi, ir.OpSelect, ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffle:
		return true
	}
	return changesSign(v)
}

func (n nans) origin(v *ir.Value) origin {
	switch {
	case v.IsLocal():
		return n.origins[v.ID]
	case v.Type.Scalar().Kind != ir.FloatKind:
		return never
	case v.Type.Kind == ir.VectorKind:
		all := never
		for lane := range v.Type.Len {
			all |= n.origin(v.Member(lane))
		}
		return all
	case v.Type == ir.F32 && math.IsNaN(float64(math.Float32frombits(uint32(v.Int)))), v.Type == ir.F64 && math.IsNaN(math.Float64frombits(v.Int)):
		return moved
	}
	return never
}

func (f *function) computeCanonical(v *ir.Value) {
	if f.nans.origin(v) == mixed {
		f.nans.canonical[v.ID] = f.compute(v, f.canonicalized)
	}
}

// canonicalized is the translation of an operand whose bits can be seen.
func (f *function) canonicalized(v *ir.Value) *ir.Value {
	switch f.nans.origin(v) {
	case mixed:
		return f.nans.canonical[v.ID]
	case computed:
		if !f.nans.isCanonical[v.ID] {
			return f.canonicalize(f.value(v))
		}
	}
	return f.value(v)
}

func (f *function) canonicalize(plain *ir.Value) *ir.Value {
	nan := uint64(0x7ff8 << 48)
	if plain.Type.Scalar() == ir.F32 {
		nan = 0x7fc0 << 16
	}
	fixed := f.Select(f.Compare(ir.FUNO, plain, plain), ir.ConstBits(plain.Type, nan), plain)
	if plain.Type.Kind != ir.VectorKind {
		fixed.Meta = ir.Rarely
	}
	return fixed
}

// canonicalizeStores puts right the value of a store, and with the same test those of the next stores that are ready.
// The test is a branch, which keeps the repair out of a loop's way.
func (f *function) canonicalizeStores(store *ir.Value) {
	const window = 32
	// Only a value of this block is sure to have passed the test at each later use. A mere choice between
	// results is left out, since a secret may have made it.
	needs := func(v *ir.Value) bool {
		return v.IsLocal() && v.Block == store.Block && v.Type == store.Args[0].Type && f.nans.origin(v) == computed &&
			!passesOn(v) && f.values[v.ID] != nil && !f.nans.isCanonical[v.ID]
	}
	if f.target.SelectsFloats || f.target.IntegerOnly || !needs(store.Args[0]) {
		return
	}
	var batch []*ir.Value
	for _, v := range f.ahead[:min(len(f.ahead), window)] {
		if v.Op == ir.OpStore && needs(v.Args[0]) {
			batch, f.nans.isCanonical[v.Args[0].ID] = append(batch, v.Args[0]), true
		}
	}
	plain := f.each(batch, f.value)
	mayBeNaN := f.mayBeNaN(plain)
	usual, rare, join := f.Block, f.NewBlock(), f.NewBlock()
	f.BranchRarely(mayBeNaN, rare, join)
	f.Block = rare
	fixed := f.each(plain, f.canonicalize)
	f.Jump(join)
	f.Block = join
	for i, v := range batch {
		phi := f.Phi(v.Type)
		phi.AddIncoming(plain[i], usual)
		phi.AddIncoming(fixed[i], rare)
		f.values[v.ID] = phi
	}
}

// mayBeNaN is true if any lane of any value is NaN: that makes a sum NaN, and one comparison tests two sums.
func (f *function) mayBeNaN(values []*ir.Value) *ir.Value {
	t := values[0].Type
	if needs, ok := f.target.Features["simd128"]; t.Kind == ir.VectorKind && (!ok || needs != "") {
		var lanes []*ir.Value
		for _, v := range values {
			for lane := range t.Len {
				lanes = append(lanes, f.ExtractElement(v, lane))
			}
		}
		return f.mayBeNaN(lanes)
	}
	for len(values) > 2 {
		values = append(slices.Clip(values[2:]), f.Binary(ir.OpFAdd, values[0], values[1]))
	}
	unordered := f.Compare(ir.FUNO, values[0], values[len(values)-1])
	if t.Kind != ir.VectorKind {
		return unordered
	}
	mask := f.Cast(ir.OpBitcast, unordered, ir.Int(int(t.Len)))
	return f.Compare(ir.NE, mask, ir.Zero(mask.Type))
}
