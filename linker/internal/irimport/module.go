// Package irimport turns the IR that people and Go programs write, with github.com/llir/llvm, into ours: whole
// modules, and the bodies of asm expressions.
//
// llir's typed pointers all become ptr. Metadata and hints are left out, and anything else that has no counterpart
// is an error.
package irimport

import (
	"fmt"
	"strings"

	"github.com/llir/llvm/asm"
	llir "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// An importer reports a problem by panicking, as llir does with most ill-formed IR. guard catches both.
type importer struct {
	types   map[types.Type]*ir.Type
	values  map[value.Value]*ir.Value
	blocks  map[*llir.Block]*ir.Block
	comdats map[string]*ir.Comdat
	place   string // the global being imported, for messages
}

func newImporter() *importer {
	return &importer{
		types: map[types.Type]*ir.Type{}, values: map[value.Value]*ir.Value{},
		blocks: map[*llir.Block]*ir.Block{}, comdats: map[string]*ir.Comdat{},
	}
}

func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func (im *importer) guard(err *error) {
	switch problem := recover(); {
	case problem == nil:
	case im.place == "":
		*err = fmt.Errorf("%v", problem)
	default:
		*err = fmt.Errorf("in %s: %v", im.place, problem)
	}
}

// Parse imports a module written in llir's dialect, which is that of LLVM 14. It refuses to lose debug
// information or the payload of a NaN.
func Parse(name, text string) (_ *ir.Module, err error) {
	defer newImporter().guard(&err)
	refuseNaNPayloads(text)
	parsed, err := asm.ParseString(name, text)
	if err != nil {
		return nil, err
	}
	if parsed.NamedMetadataDefs["llvm.dbg.cu"] != nil {
		fail("debug information is not imported")
	}
	return Module(parsed)
}

// Module imports a whole module, and checks it.
func Module(from *llir.Module) (_ *ir.Module, err error) {
	im := newImporter()
	defer im.guard(&err)
	if len(from.IFuncs) > 0 {
		fail("an ifunc needs a dynamic loader; choose with pnacl_has_feature instead")
	}
	m := &ir.Module{
		Source: from.SourceFilename, Triple: from.TargetTriple, DataLayout: from.DataLayout,
		Asm: strings.Join(from.ModuleAsms, "\n"),
	}
	for _, v := range from.Globals {
		m.Add(im.declareVariable(v))
	}
	intrinsics := map[string]*ir.Value{} // several of llir's may differ only in the types of their pointers
	for _, f := range from.Funcs {
		g := im.declareFunction(f)
		if known := intrinsics[g.Name]; known != nil {
			im.values[f] = known
		} else if m.Add(g); g.IsIntrinsic() {
			intrinsics[g.Name] = g.Ref()
		}
	}
	for _, a := range from.Aliases {
		g := m.Add(im.declare(a, ir.Alias, a.GlobalName, a.Type().(*types.PointerType).ElemType, a.Linkage))
		g.ThreadLocal = threadLocal(a.TLSModel)
	}
	im.defineAll(from)
	im.place = ""
	return m, ir.Check(m)
}

func (im *importer) defineAll(from *llir.Module) {
	for _, f := range from.Funcs { // first, since a variable may hold the address of a label
		im.declareBody(f, im.values[f].Global)
	}
	for _, v := range from.Globals {
		if im.place = v.Ident(); v.Init != nil {
			im.values[v].Global.Init = im.value(v.Init)
		}
	}
	for _, a := range from.Aliases {
		im.place = a.Ident()
		im.values[a].Global.Init = im.value(a.Aliasee)
	}
	for _, f := range from.Funcs {
		im.place = f.Ident()
		im.defineBody(f, im.values[f].Global)
	}
}

var linkages = map[enum.Linkage]ir.Linkage{
	enum.LinkageAppending: ir.Appending, enum.LinkageAvailableExternally: ir.AvailableExternally,
	enum.LinkageCommon: ir.Common, enum.LinkageInternal: ir.Internal, enum.LinkagePrivate: ir.Private,
	enum.LinkageLinkOnce: ir.LinkOnceAny, enum.LinkageLinkOnceODR: ir.LinkOnceODR,
	enum.LinkageWeak: ir.WeakAny, enum.LinkageWeakODR: ir.WeakODR, enum.LinkageExternWeak: ir.ExternWeak,
}

var typedPointerSuffix = lazy.MustCompile(`\.p0[a-z]\w*`)

// modernName spells an intrinsic as LLVM does now that pointers have no types.
func modernName(name string) string {
	if !strings.HasPrefix(name, "llvm.") {
		return name
	}
	return typedPointerSuffix.ReplaceAllString(name, ".p0")
}

func (im *importer) declare(from value.Value, kind ir.GlobalKind, name string, t types.Type, linkage enum.Linkage) *ir.Global {
	im.place = from.Ident()
	g := ir.NewGlobal(kind, modernName(name), im.typeOf(t))
	g.Linkage = linkages[linkage]
	if name == "" { // what has no name cannot be linked to
		g.Linkage = ir.Private
	}
	g.DSOLocal = g.Linkage.IsLocal()
	im.values[from] = g.Ref()
	return g
}

func (im *importer) declareVariable(v *llir.Global) *ir.Global {
	g := im.declare(v, ir.Variable, v.GlobalName, v.ContentType, v.Linkage)
	g.Constant, g.ExternallyInitialized, g.ThreadLocal = v.Immutable, v.ExternallyInitialized, threadLocal(v.TLSModel)
	g.Align, g.Section, g.Comdat, g.UnnamedAddr = uint64(v.Align), v.Section, im.comdat(v.Comdat), unnamedAddr[v.UnnamedAddr]
	return g
}

func (im *importer) declareFunction(f *llir.Func) *ir.Global {
	g := im.declare(f, ir.Function, f.GlobalName, f.Sig, f.Linkage)
	if f.GC != "" || f.Prefix != nil || f.Prologue != nil {
		fail("gc, prefix and prologue are not portable")
	}
	g.Align, g.Section, g.Comdat, g.UnnamedAddr = uint64(f.Align), f.Section, im.comdat(f.Comdat), unnamedAddr[f.UnnamedAddr]
	g.CallConv = convention(f.CallingConv)
	g.Attrs = &ir.AttrList{Func: functionAttributes(f.FuncAttrs), Result: flagAttributes(f.ReturnAttrs)}
	for _, p := range f.Params {
		g.Attrs.Params = append(g.Attrs.Params, im.paramAttributes(p.Attrs, p.Type()))
	}
	return g
}

var unnamedAddr = map[enum.UnnamedAddr]uint8{
	enum.UnnamedAddrUnnamedAddr: ir.GlobalUnnamedAddr, enum.UnnamedAddrLocalUnnamedAddr: ir.LocalUnnamedAddr,
}

func threadLocal(model enum.TLSModel) uint8 {
	if model == enum.TLSModelNone {
		return 0
	}
	return ir.GeneralDynamic
}

func convention(c enum.CallingConv) uint64 {
	switch c {
	case enum.CallingConvNone, enum.CallingConvC:
		return ir.CallC
	case enum.CallingConvFast, enum.CallingConvCold:
	default:
		fail("the calling convention %v is not portable; use ccc or fastcc", c)
	}
	return uint64(c)
}

func (im *importer) comdat(c *llir.ComdatDef) *ir.Comdat {
	if c == nil {
		return nil
	}
	if im.comdats[c.Name] == nil {
		im.comdats[c.Name] = &ir.Comdat{Name: c.Name, Selection: uint8(c.Kind) + 1} // the same order, but from 1
	}
	return im.comdats[c.Name]
}
