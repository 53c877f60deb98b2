package legalize

import "github.com/rules-pnacl/pnacl/internal/ir"

// The attributes of LLVM 22 that only this file needs, numbered as in bitcode.
const (
	attrNoRecurse    ir.AttrKind = 48
	attrAllocSize    ir.AttrKind = 51
	attrSpeculatable ir.AttrKind = 53
	attrNoCallback   ir.AttrKind = 71
	attrAllocKind    ir.AttrKind = 82
)

// isEffect reports whether an attribute of a function sums up what its body does.
func isEffect(a ir.Attr) bool {
	switch a.Kind {
	case ir.AttrMemory, ir.AttrNoReturn, ir.AttrWillReturn, ir.AttrNoFree, ir.AttrNoSync,
		attrNoRecurse, attrAllocSize, attrSpeculatable, attrNoCallback, attrAllocKind:
		return true
	}
	return false
}

// passing keeps only the attributes that say how the parameters and the result travel.
func passing(attrs *ir.AttrList) *ir.AttrList {
	filter := func(set ir.AttrSet) ir.AttrSet {
		return set.Without(func(a ir.Attr) bool {
			return a.Kind != ir.AttrSExt && a.Kind != ir.AttrZExt && a.Kind != ir.AttrByVal && (a.Kind != ir.AttrAlign || !set.Has(ir.AttrByVal))
		})
	}
	kept := &ir.AttrList{Result: filter(attrs.OfResult())}
	if attrs != nil {
		for _, set := range attrs.Params {
			kept.Params = append(kept.Params, filter(set))
		}
	}
	return kept
}

func forbidInlining(f *ir.Global) {
	rest := f.Attrs.OfFunc().Without(func(a ir.Attr) bool { return a.Kind == ir.AttrAlwaysInline || a.Kind == ir.AttrNoInline })
	f.Attrs = f.Attrs.WithFunc(append(ir.AttrSet{{Kind: ir.AttrNoInline}}, rest...))
}
