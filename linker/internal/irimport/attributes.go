package irimport

import (
	"fmt"

	llir "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/types"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// keptFlags are the attributes that change a meaning or steer inlining. LLVM infers the others again.
var keptFlags = map[string]ir.AttrKind{
	"alwaysinline": ir.AttrAlwaysInline, "cold": ir.AttrCold, "inlinehint": ir.AttrInlineHint, "minsize": ir.AttrMinSize,
	"noinline": ir.AttrNoInline, "noreturn": ir.AttrNoReturn, "nounwind": ir.AttrNoUnwind, "optnone": ir.AttrOptNone,
	"optsize": ir.AttrOptSize, "returns_twice": ir.AttrReturnsTwice, "signext": ir.AttrSExt, "zeroext": ir.AttrZExt,
	"null_pointer_is_valid": ir.AttrNullPointerIsValid,
}

func flagAttributes[A fmt.Stringer](attributes []A) (set ir.AttrSet) {
	for _, a := range attributes {
		if kind, ok := keptFlags[a.String()]; ok && !set.Has(kind) {
			set = append(set, ir.Attr{Form: ir.FormFlag, Kind: kind})
		}
	}
	return set
}

func functionAttributes(attributes []llir.FuncAttribute) ir.AttrSet {
	var flat []llir.FuncAttribute
	for _, a := range attributes {
		if group, ok := a.(*llir.AttrGroupDef); ok {
			flat = append(flat, group.FuncAttrs...)
		} else {
			flat = append(flat, a)
		}
	}
	return flagAttributes(flat)
}

func (im *importer) paramAttributes(attributes []llir.ParamAttribute, param types.Type) ir.AttrSet {
	set := flagAttributes(attributes)
	pointee := func(kind ir.AttrKind, t types.Type) {
		if t == nil {
			t = param.(*types.PointerType).ElemType
		}
		set = append(set, ir.Attr{Form: ir.FormType, Kind: kind, Type: im.typeOf(t)})
	}
	for _, a := range attributes {
		switch a := a.(type) {
		case llir.Byval:
			pointee(ir.AttrByVal, a.Typ)
		case llir.SRet:
			pointee(ir.AttrSRet, a.Typ)
		case llir.Align:
			set = append(set, ir.Attr{Form: ir.FormInt, Kind: ir.AttrAlign, Int: uint64(a)})
		case llir.InAlloca, llir.Preallocated:
			fail("the attribute %v is not portable", a)
		}
	}
	return set
}
