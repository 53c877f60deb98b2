package abi

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Pointers is a series of evenly spaced function pointers.
type Pointers struct {
	First, Count uint64
	Shift        int // neighbours are 1<<Shift apart
}

// At is the pointer with an index.
func (p Pointers) At(index uint64) uint64 { return p.First + index<<p.Shift }

// Group is the address-taken functions of one signature. Their pointers are one series, so that one
// comparison checks both that a pointer is a function's and that its type fits.
type Group struct {
	Pointers
	Signature *ir.Type
	Functions []*ir.Global
	// Read has ParametersRead for each function. It is nil where a call may leave out nothing: in version 1, and in a
	// pexe with secrets, since the analysis of those follows no other calls.
	Read []int
}

// NumberFunctions gives functions their pointers. It returns the groups, and all pointers as one series for each spacing.
func NumberFunctions(pexe *ir.Module, version int) (groups []*Group, all []Pointers) {
	taken, bySignature := pexe.AddressTaken(), map[*ir.Type]*Group{}
	lenient := version > 1 && len(pexe.NamedNodes(SecretMetadata)) == 0
	for _, f := range pexe.Functions() {
		if !taken[f] {
			continue
		}
		s := Signature(f.Type)
		if bySignature[s] == nil {
			bySignature[s] = &Group{Signature: s}
			groups = append(groups, bySignature[s])
		}
		g := bySignature[s]
		g.Functions, g.Count = append(g.Functions, f), g.Count+1
		if version > 1 {
			g.Shift = max(g.Shift, bits.Len64(f.Align)-1)
		}
		if lenient {
			g.Read = append(g.Read, ParametersRead(f))
		}
	}
	slices.SortStableFunc(groups, func(a, b *Group) int { return cmp.Compare(a.Shift, b.Shift) })
	next, high := uint64(FirstFunction), uint64(MemorySize)
	if IsLibrary(pexe) {
		high = HostFunctions + MaxHostFunctions
	}
	for _, g := range groups {
		g.First = ir.AlignUp(next, 1<<g.Shift)
		if version > 1 && g.First < MemorySize && g.At(g.Count) > DataStart {
			g.First = high // no function's pointer may equal a variable's
		}
		if n := len(all); n > 0 && g.First == next && all[n-1].Shift == g.Shift {
			all[n-1].Count += g.Count
		} else {
			all = append(all, g.Pointers)
		}
		next = g.At(g.Count)
	}
	return groups, all
}

func verifyPointers(pexe *ir.Module, version int) error {
	if !slices.ContainsFunc(pexe.Globals, func(g *ir.Global) bool { return g.Kind == ir.Function && g.Align > 1 }) {
		return nil // MaxGlobals of them fit
	}
	_, all := NumberFunctions(pexe, version)
	if slices.ContainsFunc(all, func(p Pointers) bool { return p.At(p.Count) > MaxFunctionPointer }) {
		return fmt.Errorf("the alignments of its functions spread their pointers beyond %#x", uint32(MaxFunctionPointer))
	}
	return nil
}

// Signature is a function type in which pointers are i32, as they are in memory and between functions.
func Signature(t *ir.Type) *ir.Type {
	word := func(t *ir.Type) *ir.Type {
		if t == ir.Ptr {
			return ir.I32
		}
		return t
	}
	params := make([]*ir.Type, len(t.Fields))
	for i, p := range t.Fields {
		params[i] = word(p)
	}
	return ir.Func(word(t.Elem), params...)
}

// Index emits the place of an i32 in the series that starts at first. A number between two of its pointers
// has low bits, which the rotation turns into a place beyond any series' end.
func Index(b *ir.Builder, pointer, first *ir.Value, shift int) *ir.Value {
	offset := b.Binary(ir.OpSub, pointer, first)
	if shift == 0 {
		return offset
	}
	return b.Binary(ir.OpOr, b.BinaryConst(ir.OpLShr, offset, int64(shift)), b.BinaryConst(ir.OpShl, offset, int64(32-shift)))
}
