package legalize

// This file does scalar replacement of aggregates, on values: each struct or array becomes its parts.
//
//	%s = load { i32, ptr }, %from        %a = load i32, %from
//	%b = extractvalue %s, 1              %b = load ptr, %from + 4
//
// Splitting replaces a value with a stand-in: an OpAggregate whose members are the values of its parts. It looks
// like a constant, so one walk serves both, and none is left once every user has taken the parts that it needs.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// mustSplit reports whether a pexe holds a value of this type as its parts.
func mustSplit(t *ir.Type) bool { return t.IsAggregate() || isOddVector(t) }

// splitAggregates replaces struct and array values, and vectors that the ABI lacks, with their parts.
func splitAggregates(p *program) {
	for f := range p.EachFunction() {
		s := &splitter{}
		rewriteFunction(f, func(v *ir.Value) bool {
			return mustSplit(v.Type) || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return mustSplit(a.Type) })
		}, s.split)
		for _, part := range s.phis {
			for i, whole := range part.phi.Args {
				part.phi.Args[i] = memberAt(whole, part.path)
			}
		}
		if s.changed {
			f.RemoveDeadValues(func(v *ir.Value) bool { return v.Op == ir.OpExtractValue || v.Op == ir.OpPhi })
		}
	}
}

type splitter struct {
	phis    []phiPart
	changed bool
}

// phiPart is a phi that still takes whole values, of which it wants the member at path.
type phiPart struct {
	phi  *ir.Value
	path []uint64
}

func (s *splitter) split(b *ir.Builder, v *ir.Value) *ir.Value {
	s.changed = true
	switch v.Op {
	case ir.OpExtractValue:
		return memberAt(v.Args[0], v.Extra.Words)
	case ir.OpExtractElement:
		return v.Args[0].Member(v.Args[1].Int)
	case ir.OpInsertValue:
		return withMember(v.Args[0], v.Extra.Words, v.Args[1])
	case ir.OpInsertElement:
		return withMember(v.Args[0], []uint64{v.Args[2].Int}, v.Args[1])
	case ir.OpFreeze:
		return v.Args[0]
	case ir.OpSelect:
		return fromParts(v.Type, func(at part) *ir.Value {
			return b.Select(v.Args[0], memberAt(v.Args[1], at.path), memberAt(v.Args[2], at.path))
		})
	case ir.OpPhi:
		return fromParts(v.Type, func(at part) *ir.Value {
			phi := b.Phi(at.t)
			phi.Args, phi.Targets = slices.Clone(v.Args), slices.Clone(v.Targets)
			s.phis = append(s.phis, phiPart{phi, at.path})
			return phi
		})
	case ir.OpLoad:
		return fromParts(v.Type, func(at part) *ir.Value {
			return loadBytes(b, at.t, b.Offset(v.Args[0], int64(at.offset)), alignAt(v.Align(), at.offset), v.Flags)
		})
	case ir.OpStore:
		fromParts(v.Args[0].Type, func(at part) *ir.Value {
			storeBytes(b, memberAt(v.Args[0], at.path), b.Offset(v.Args[1], int64(at.offset)), alignAt(v.Align(), at.offset), v.Flags)
			return nil
		})
		return nil
	case ir.OpCmpXchg, ir.OpCall: // these pairs stay, and only extractvalue sees them
		kept := *v
		b.Emit(&kept)
		return fromParts(v.Type, func(at part) *ir.Value { return b.ExtractValue(&kept, at.path[0]) })
	}
	for i, a := range v.Args { // of a debug record
		if mustSplit(a.Type) {
			v.Args[i] = ir.Poison(ir.I32)
		}
	}
	return v
}

// part is a place in a value that is split no further.
type part struct {
	t      *ir.Type
	path   []uint64
	offset uint64
}

// fromParts makes a stand-in of type t.
func fromParts(t *ir.Type, value func(part) *ir.Value) *ir.Value { return part{t: t}.build(value) }

func (at part) build(value func(part) *ir.Value) *ir.Value {
	if !mustSplit(at.t) {
		return value(at)
	}
	members := make([]*ir.Value, at.t.Count())
	for i := range at.t.Count() {
		members[i] = part{at.t.Member(i), append(slices.Clip(at.path), i), at.offset + memberOffset(at.t, i)}.build(value)
	}
	return ir.Aggregate(at.t, members...)
}

// memberOffset is where a member lies in memory. A vector's lanes are packed.
func memberOffset(t *ir.Type, i uint64) uint64 {
	switch t.Kind {
	case ir.StructKind:
		return t.Offset(int(i))
	case ir.VectorKind:
		return i * t.Elem.StoreSize()
	}
	return i * t.Elem.Size()
}

func memberAt(v *ir.Value, path []uint64) *ir.Value {
	for _, i := range path {
		v = v.Member(i)
	}
	return v
}

func withMember(whole *ir.Value, path []uint64, member *ir.Value) *ir.Value {
	if len(path) == 0 {
		return member
	}
	members := make([]*ir.Value, whole.Type.Count())
	for i := range members {
		members[i] = whole.Member(uint64(i))
	}
	members[path[0]] = withMember(members[path[0]], path[1:], member)
	return ir.Aggregate(whole.Type, members...)
}
