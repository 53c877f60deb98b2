package bitcode

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A moduleReader holds what only the module block needs.
type moduleReader struct {
	*decoder
	module     *ir.Module
	versioned  bool
	attrGroups map[uint64]attrGroup
	sections   []string
	comdats    []*ir.Comdat
	waiting    []*body // the definitions whose blocks are still to come
	links      []link
}

// A link is a global's reference to a constant, which comes later in the file.
type link struct {
	from *ir.Global
	slot **ir.Value
	id   uint64
	want *ir.Type
}

func (d *decoder) readModule() *ir.Module {
	r := moduleReader{decoder: d, module: &ir.Module{}, attrGroups: map[uint64]attrGroup{}}
	d.enter()
	for e := d.next(); e != atEnd; e = d.next() {
		if e == atBlock {
			r.readBlock()
		} else {
			r.readModuleRecord()
		}
	}
	if len(r.waiting) > 0 {
		malformed("function %s has no body", r.waiting[0].name)
	}
	for _, l := range r.links {
		if *l.slot = d.definedValue(l.id); (*l.slot).Type != l.want || !(*l.slot).IsConstant() {
			malformed("%s needs a constant of type %s, and has one of type %s", l.from.Name, l.want, (*l.slot).Type)
		}
	}
	d.measureAll(d.values)
	d.globalValues, d.globalNodes, d.globalExtents = slices.Clone(d.values), slices.Clone(d.nodes), d.extents
	return r.module
}

func (r *moduleReader) readBlock() {
	switch r.code {
	case blockInfo:
		r.readBlockInfo()
	case blockTypes:
		r.readTypes()
	case blockAttrGroups:
		r.eachRecord(r.readAttrGroup)
	case blockAttrLists:
		r.eachRecord(r.readAttrList)
	case blockConstants:
		r.readConstants()
	case blockMetadata:
		r.readMetadata(r.module)
	case blockMetadataKinds:
		r.eachRecord(r.readMetadataKind)
	case blockBundleTags:
		r.eachRecord(func() { r.bundleTags = append(r.bundleTags, r.onlyText()) })
	case blockFunction:
		if len(r.waiting) == 0 {
			malformed("a body belongs to no function")
		}
		r.waiting[0].start = cursor{data: r.data, pos: r.pos, scope: r.scope, blockInfo: r.blockInfo, code: blockFunction}
		r.waiting = r.waiting[1:]
		r.skip()
	case blockValueNames, blockUseLists, blockThinSummary, blockFullSummary, blockSyncScopes:
		r.skip() // indexes and hints; an instruction with a sync scope of its own is refused
	default:
		r.unknownBlock()
	}
}

func (r *moduleReader) readModuleRecord() {
	switch m := r.module; r.code {
	case modVersion:
		if r.versioned = r.op(0) == moduleVersion; !r.versioned {
			failf("the module has version %d, not %d: %s", r.op(0), moduleVersion, olderLLVM)
		}
	case modTriple:
		m.Triple = r.text(0)
	case modDataLayout:
		m.DataLayout = r.text(0)
	case modAsm:
		m.Asm = r.text(0)
	case modSourceFilename:
		m.Source = r.text(0)
	case modSectionName:
		r.sections = append(r.sections, r.text(0))
	case modComdat:
		r.comdats = append(r.comdats, &ir.Comdat{Name: r.symbolName(), Selection: uint8(r.atMost(r.op(2), 5, "comdat selection"))})
	case modVariable:
		r.readVariable()
	case modFunction:
		r.readFunction()
	case modAlias:
		r.readAlias()
	case modNamesOffset, modHash:
	default:
		r.unknownRecord()
	}
}

func (r *moduleReader) symbolName() string {
	offset, size := r.op(0), r.op(1)
	if total := uint64(len(r.strtab)); offset > total || size > total-offset {
		r.badRecord("has a name outside the string table")
	}
	r.spend(int(size))
	return r.strtab[offset : offset+size]
}

// newGlobal reads what the three kinds of global have in common, from the operands given.
func (r *moduleReader) newGlobal(kind ir.GlobalKind, visibility, unnamedAddr, dsoLocal int) *ir.Global {
	if !r.versioned || len(r.values) > len(r.module.Globals) {
		r.badRecord("is out of place")
	}
	g := r.module.Add(ir.NewGlobal(kind, r.symbolName(), r.typeOf(r.op(2))))
	linkage := slices.Index(linkageCodes[:], r.op(5))
	if linkage < 0 {
		r.badRecord("has the unknown linkage %d", r.op(5))
	}
	g.Linkage = ir.Linkage(linkage)
	g.Visibility = uint8(r.atMost(r.optional(visibility), ir.Protected, "visibility"))
	g.UnnamedAddr = uint8(r.atMost(r.optional(unnamedAddr), ir.LocalUnnamedAddr, "kind of unnamed_addr"))
	g.DSOLocal = r.optional(dsoLocal) != 0 || g.Linkage.IsLocal() || g.Visibility != 0 && g.Linkage != ir.ExternWeak
	r.values = append(r.values, g.Ref())
	return g
}

func (r *moduleReader) readPlacement(g *ir.Global, align, section, comdat int) {
	g.Align = r.alignment(r.op(align))
	if id := r.op(section); id != 0 {
		g.Section = lookup(r.decoder, r.sections, id-1, "section")
		r.spend(len(g.Section))
	}
	if id := r.optional(comdat); id != 0 {
		g.Comdat = lookup(r.decoder, r.comdats, id-1, "comdat")
		r.spend(len(g.Comdat.Name))
	}
}

func (d *decoder) alignment(code uint64) uint64 { return 1 << d.atMost(code, 33, "alignment") >> 1 }

func (r *moduleReader) threadLocal(i int) uint8 {
	return uint8(r.atMost(r.optional(i), ir.LocalExec, "thread-local model"))
}

// refuse fails if a global has a property that the IR cannot hold.
func refuse(g *ir.Global, code uint64, property string) {
	if code != 0 {
		failf("%s has %s, which the portable machine does not support: compile without it", g.Name, property)
	}
}

func (r *moduleReader) readVariable() {
	g := r.newGlobal(ir.Variable, 8, 10, 15)
	if r.op(3)&2 == 0 || !isData(g.Type) {
		r.badRecord("is a variable of type %s", g.Type)
	}
	g.Constant, g.ThreadLocal, g.ExternallyInitialized = r.op(3)&1 != 0, r.threadLocal(9), r.optional(11) != 0
	g.Attrs = r.attrList(r.optional(14))
	r.readPlacement(g, 6, 7, 13)
	if id := r.op(4); id != 0 {
		r.links = append(r.links, link{g, &g.Init, id - 1, g.Type})
	}
	refuse(g, r.op(3)>>2, "an address space")
	refuse(g, r.optional(12), "a DLL storage class")
	refuse(g, r.optional(17), "a partition")
	refuse(g, r.optional(18)&^0b1011, "sanitizer metadata") // only a memory tag matters once clang's passes have run
	refuse(g, r.optional(19), "a code model")
}

func (r *moduleReader) readFunction() {
	id := uint64(len(r.values))
	g := r.newGlobal(ir.Function, 9, 11, 17)
	if g.Type.Kind != ir.FuncKind {
		r.badRecord("is a function of type %s", g.Type)
	}
	g.CallConv, g.Attrs = r.atMost(r.op(3), maxCallConv, "calling convention"), r.attrList(r.op(6))
	r.readPlacement(g, 7, 8, 14)
	if id := r.optional(16); id != 0 {
		r.links = append(r.links, link{g, &g.Personality, id - 1, ir.Ptr})
	}
	if r.op(4) == 0 {
		b := &body{file: r.file, name: g.Name, signature: g.Type}
		g.Lazy, r.bodies[id], r.waiting = b.load, b, append(r.waiting, b)
	}
	refuse(g, r.optional(10), "a garbage collector")
	refuse(g, r.optional(12), "prologue data")
	refuse(g, r.optional(13), "a DLL storage class")
	refuse(g, r.optional(15), "prefix data")
	refuse(g, r.optional(18), "an address space")
	refuse(g, r.optional(20), "a partition")
}

func (r *moduleReader) readAlias() {
	g := r.newGlobal(ir.Alias, 6, 9, 10)
	g.ThreadLocal = r.threadLocal(8)
	r.links = append(r.links, link{g, &g.Init, r.op(4), ir.Ptr})
	refuse(g, r.op(3), "an address space")
	refuse(g, r.optional(7), "a DLL storage class")
	refuse(g, r.optional(12), "a partition")
}
