package bitcode

import (
	"fmt"
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// numberGlobals gives ids to the globals, and to the constants that go in the module's block.
func (w *writer) numberGlobals() {
	for i, g := range w.module.Globals {
		if g.Lazy != nil {
			failf("cannot write %s: its body is not loaded", g.Name)
		}
		w.globalIDs[g], w.globals = uint64(i), append(w.globals, symbol{Global: g, name: g.Name})
		if !g.Linkage.IsLocal() && g.Name != "" {
			if _, taken := w.globalsByName[g.Name]; taken {
				failf("cannot write two globals named %s", g.Name)
			}
			w.globalsByName[g.Name] = uint64(i)
		}
	}
	for _, g := range w.module.Globals {
		for _, v := range [...]*ir.Value{g.Init, g.Personality} {
			if v != nil {
				w.intern(v)
			}
		}
		for _, b := range g.Blocks {
			for _, v := range b.Values {
				w.internOperands(g, v)
			}
		}
	}
	w.renameLocals()
}

func (w *writer) internOperands(g *ir.Global, v *ir.Value) {
	for _, a := range v.Args {
		if a == nil {
			failf("cannot write %s: a %s lacks an operand", g.Name, v.Op)
		}
		if !a.IsLocal() && !isScalar(a) && a.Op != ir.OpMetadata && !v.Op.IsDebug() {
			w.intern(a)
		}
	}
}

// globalID declares g if it is not in the module.
func (w *writer) globalID(g *ir.Global) uint64 {
	id, ok := w.globalIDs[g]
	if ok {
		return id
	}
	if g.Name == "" {
		failf("cannot declare a global that has no name")
	}
	if id, ok = w.globalsByName[g.Name]; !ok {
		id = uint64(len(w.globals))
		w.globals, w.globalsByName[g.Name] = append(w.globals, symbol{Global: declarationOf(g), name: g.Name}), id
	} else if g.Linkage.IsLocal() {
		failf("cannot declare the local %s: another global has that name", g.Name)
	}
	w.globalIDs[g] = id
	return id
}

func declarationOf(g *ir.Global) *ir.Global {
	decl := &ir.Global{
		Kind: ir.Variable, Name: g.Name, Type: g.Type, Visibility: g.Visibility, ThreadLocal: g.ThreadLocal,
		UnnamedAddr: g.UnnamedAddr, DSOLocal: g.DSOLocal, Align: g.Align, Attrs: g.Attrs, Constant: g.Constant, CallConv: g.CallConv,
		AddrSpace: g.AddrSpace,
	}
	if g.Type.Kind == ir.FuncKind {
		decl.Kind = ir.Function
	}
	if g.Linkage == ir.ExternWeak {
		decl.Linkage = ir.ExternWeak
	} else if g.Linkage.IsLocal() {
		decl.Visibility, decl.DSOLocal = ir.Hidden, true
	}
	return decl
}

// renameLocals settles clashes here, where the local gives way. LLVM would rename whichever global comes second.
func (w *writer) renameLocals() {
	suffix := 0
	for i := range w.globals {
		s := &w.globals[i]
		if !s.Linkage.IsLocal() || s.name == "" {
			continue
		}
		for _, taken := w.globalsByName[s.name]; taken; _, taken = w.globalsByName[s.name] {
			suffix++
			s.name = fmt.Sprint(s.Name, ".", suffix)
		}
		w.globalsByName[s.name] = uint64(i)
	}
}

func (w *writer) symbolName(name string) {
	w.number(uint64(len(w.strtab)), uint64(len(name)))
	w.strtab = append(w.strtab, name...)
}

func (w *writer) writeGlobals() {
	for i, s := range w.globals {
		g := s.Global
		w.globals[i].offset = uint64(len(w.strtab))
		linkage, visibility, align := linkageCodes[g.Linkage], uint64(g.Visibility), uint64(bits.Len64(g.Align))
		threadLocal, unnamedAddr, dsoLocal := uint64(g.ThreadLocal), uint64(g.UnnamedAddr), bit(g.DSOLocal)
		w.symbolName(s.name)
		w.number(w.typeID(g.Type))
		switch g.Kind {
		case ir.Variable:
			w.literal(bit(g.Constant) | 2 | uint64(g.AddrSpace)<<2)
			w.sparse(w.optionalConstantID(g.Init))
			w.literal(linkage, align, w.sectionID(g), visibility, threadLocal, unnamedAddr, bit(g.ExternallyInitialized), 0)
			w.sparse(w.comdatID(g), w.attrListID(g.Attrs))
			w.literal(dsoLocal)
			w.emit(modVariable)
		case ir.Function:
			w.literal(g.CallConv, bit(len(g.Blocks) == 0), linkage)
			w.sparse(w.attrListID(g.Attrs))
			w.literal(align, w.sectionID(g), visibility, 0, unnamedAddr, 0, 0)
			w.sparse(w.comdatID(g))
			w.literal(0, w.optionalConstantID(g.Personality), dsoLocal)
			w.emit(modFunction)
		case ir.Alias:
			if g.Init == nil {
				failf("cannot write the alias %s: it has no target", g.Name)
			}
			w.literal(0)
			w.number(w.constantID(g.Init))
			w.literal(linkage, visibility, 0, threadLocal, unnamedAddr, dsoLocal)
			w.emit(modAlias)
		}
	}
}

func (w *writer) sectionID(g *ir.Global) uint64 {
	if g.Section == "" {
		return 0
	}
	return w.sections.id(g.Section) + 1
}

func (w *writer) comdatID(g *ir.Global) uint64 {
	if g.Comdat == nil || g.IsDeclaration() {
		return 0
	}
	id := w.comdatNames.id(g.Comdat.Name)
	if id == uint64(len(w.comdats)) {
		w.comdats = append(w.comdats, g.Comdat)
	}
	return id + 1
}

func (w *writer) writeHeader() {
	optional := func(code uint64, text string) {
		if text != "" {
			w.text(code, text)
		}
	}
	optional(modTriple, w.module.Triple)
	optional(modDataLayout, w.module.DataLayout)
	optional(modAsm, w.module.Asm)
	optional(modSourceFilename, w.module.Source)
	for _, name := range w.sections.keys {
		w.text(modSectionName, name)
	}
	for _, c := range w.comdats {
		if id, ok := w.globalsByName[c.Name]; ok {
			w.number(w.globals[id].offset, uint64(len(c.Name)))
		} else {
			w.symbolName(c.Name)
		}
		w.literal(uint64(c.Selection))
		w.emit(modComdat)
	}
}

func (w *writer) writeNameTables() {
	if len(w.metadataKinds.keys) > 0 {
		w.enter(blockMetadataKinds)
		for id, name := range w.metadataKinds.keys {
			w.number(uint64(id))
			w.chars(name)
			w.emit(mdKind)
		}
		w.end()
	}
	if len(w.bundleTags.keys) > 0 {
		w.enter(blockBundleTags)
		for _, tag := range w.bundleTags.keys {
			w.text(onlyRecord, tag)
		}
		w.end()
	}
}
