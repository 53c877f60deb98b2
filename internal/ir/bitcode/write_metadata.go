package bitcode

import "github.com/rules-pnacl/pnacl/internal/ir"

// Metadata is written in four runs, the order that LLVM reads fastest: strings, constants, distinct nodes, and then
// the other nodes, each after those that it refers to. Equal nodes become one, which after a link is most of them.
const (
	runNull = iota
	runStrings
	runConstants
	runDistinct
	runUniqued
	runCount

	runVisiting = runCount // marks a node whose fields are being numbered
)

// An mdHandle is a run and an index in it.
type mdHandle struct {
	run   uint8
	index uint32
}

type metadataTables struct {
	mdHandles   map[*ir.MD]mdHandle
	mdStrings   table[string]
	mdConstants table[handle]
	mdDistinct  []*ir.MD
	mdUniqued   []*ir.MD
	mdByContent map[string]mdHandle
	mdLocations map[ir.Loc]mdHandle // of debug records
	mdStart     [runCount + 1]uint64
	mdStack     []mdVisit
	mdKey       []byte
	inModule    map[*ir.Value]bool
}

type mdVisit struct {
	md   *ir.MD
	next int
}

func (w *writer) numberMetadata() {
	w.mdHandles, w.mdByContent = map[*ir.MD]mdHandle{}, map[string]mdHandle{}
	w.mdLocations, w.inModule = map[ir.Loc]mdHandle{}, map[*ir.Value]bool{}
	finished := 0
	finishDistinct := func() {
		for ; finished < len(w.mdDistinct); finished++ {
			for _, f := range w.mdDistinct[finished].Fields {
				w.visit(f.Ref)
			}
		}
	}
	for _, named := range w.module.Named {
		for _, md := range named.Nodes {
			w.visit(md)
		}
	}
	for _, g := range w.module.Globals {
		finishDistinct()
		for _, a := range g.Meta {
			w.visit(a.MD)
		}
		var last *ir.Loc
		for v := range g.Instructions() {
			if loc := v.Loc; loc != nil && (last == nil || loc.Scope != last.Scope || loc.InlinedAt != last.InlinedAt) {
				w.visit(loc.Scope)
				w.visit(loc.InlinedAt)
				last = loc
			}
			w.visitInstruction(v)
		}
	}
	finishDistinct()
	for run, n := range [...]int{1, len(w.mdStrings.keys), len(w.mdConstants.keys), len(w.mdDistinct), len(w.mdUniqued)} {
		w.mdStart[run+1] = w.mdStart[run] + uint64(n)
	}
}

func (w *writer) visitInstruction(v *ir.Value) {
	for _, a := range v.Meta {
		w.visit(a.MD)
	}
	if v.Op.IsCall() {
		for _, a := range v.Args {
			if a.Op == ir.OpMetadata && len(a.Args) == 0 {
				w.visit(a.Extra.MD[0])
			} else if a.Op == ir.OpMetadata {
				w.internLocated(a.Args)
			}
		}
	}
	if !v.Op.IsDebug() || v.Loc == nil {
		return
	}
	if _, ok := w.mdLocations[*v.Loc]; !ok {
		w.mdLocations[*v.Loc] = w.finishNode(v.Loc.Node())
	}
	for _, md := range v.Extra.MD {
		w.visit(md)
	}
	w.internLocated(v.Args)
}

func (w *writer) internLocated(values []*ir.Value) {
	for _, v := range values {
		if !v.IsLocal() && !isScalar(v) && w.isInModule(v) {
			w.intern(v)
		}
	}
}

// isInModule reports whether a constant can be written without declaring another global.
func (w *writer) isInModule(v *ir.Value) bool {
	if v.Op == ir.OpGlobal {
		_, ok := w.globalIDs[v.Global]
		return ok
	}
	if len(v.Args) == 0 {
		return true
	}
	ok, known := w.inModule[v]
	if !known {
		ok = v.Op != ir.OpBlockAddress || v.Args[0].Global != nil && w.isDefinedHere(v.Args[0].Global)
		for _, a := range v.Args {
			ok = ok && w.isInModule(a)
		}
		w.inModule[v] = ok
	}
	return ok
}

func (w *writer) isDefinedHere(g *ir.Global) bool {
	id, ok := w.globalIDs[g]
	return ok && w.globals[id].Global == g
}

// visit numbers md and the nodes that it reaches, short of the fields of distinct ones. Chains can be as long as
// the file, so it keeps its own stack.
func (w *writer) visit(md *ir.MD) {
	for w.open(md); len(w.mdStack) > 0; {
		top := &w.mdStack[len(w.mdStack)-1]
		if top.next < len(top.md.Fields) {
			top.next++
			w.open(top.md.Fields[top.next-1].Ref)
			continue
		}
		w.mdHandles[top.md] = w.finishNode(top.md)
		w.mdStack = w.mdStack[:len(w.mdStack)-1]
	}
}

func (w *writer) open(md *ir.MD) {
	if md == nil {
		return
	}
	if _, seen := w.mdHandles[md]; seen {
		return
	}
	var h mdHandle
	switch {
	case md.Kind == ir.MDString:
		h = mdHandle{runStrings, uint32(w.mdStrings.id(md.String))}
	case md.Kind == ir.MDValue:
		if w.isInModule(md.Value) {
			h = mdHandle{runConstants, uint32(w.mdConstants.id(w.intern(md.Value)))}
		}
	case md.Distinct:
		h, w.mdDistinct = mdHandle{runDistinct, uint32(len(w.mdDistinct))}, append(w.mdDistinct, md)
	default:
		h, w.mdStack = mdHandle{run: runVisiting}, append(w.mdStack, mdVisit{md: md})
	}
	w.mdHandles[md] = h
}

// finishNode numbers a node that is not distinct, once its fields are numbered or are part of a cycle with it.
func (w *writer) finishNode(md *ir.MD) mdHandle {
	key, inCycle := append(w.mdKey[:0], byte(md.Kind)), false
	for _, f := range md.Fields {
		if f.Ref == nil {
			key = appendNumbers(append(key, runNull), f.Int)
			continue
		}
		h := w.mdHandles[f.Ref]
		key, inCycle = appendNumbers(append(key, h.run), uint64(h.index)), inCycle || h.run == runVisiting
	}
	w.mdKey = key
	h, ok := w.mdByContent[string(key)]
	if !ok {
		h, w.mdUniqued = mdHandle{runUniqued, uint32(len(w.mdUniqued))}, append(w.mdUniqued, md)
		if !inCycle {
			w.mdByContent[string(key)] = h
		}
	}
	return h
}

// optionalMDID is md's id plus one, or 0 for nil.
func (w *writer) optionalMDID(md *ir.MD) uint64 {
	if md == nil {
		return 0
	}
	h := w.mdHandles[md]
	return w.mdStart[h.run] + uint64(h.index)
}

func (w *writer) mdID(md *ir.MD) uint64 {
	id := w.optionalMDID(md)
	if id == 0 {
		failf("cannot write a reference to missing metadata")
	}
	return id - 1
}

func (w *writer) mdCount() uint64 { return w.mdStart[runCount] - 1 }

func (w *writer) writeMetadata() {
	if w.mdCount() == 0 && len(w.module.Named) == 0 {
		return
	}
	w.enter(blockMetadata)
	if len(w.mdStrings.keys) > 0 {
		w.strings(w.mdStrings.keys)
	}
	for _, h := range w.mdConstants.keys {
		t := ir.Ptr
		if h&isConstant != 0 {
			t = w.constants[h&^isConstant].Type
		}
		w.literal(w.typeID(t))
		w.number(w.handleID(h))
		w.emit(mdValue)
	}
	for _, run := range [...][]*ir.MD{w.mdDistinct, w.mdUniqued} {
		for _, md := range run {
			w.writeNode(md)
		}
	}
	for _, named := range w.module.Named {
		w.text(mdName, named.Name)
		for _, md := range named.Nodes {
			w.number(w.mdID(md))
		}
		w.emit(mdNamedNode)
	}
	for id, g := range w.module.Globals {
		if len(g.Meta) > 0 && len(g.Blocks) == 0 {
			w.number(uint64(id))
			w.attachments(g.Meta)
			w.emit(mdGlobalAttachment)
		}
	}
	w.end()
}

func (w *writer) writeNode(md *ir.MD) {
	if md.Kind == ir.MDTuple {
		for _, f := range md.Fields {
			w.number(w.optionalMDID(f.Ref))
		}
		if md.Distinct {
			w.emit(mdDistinctNode)
		} else {
			w.emit(mdNode)
		}
		return
	}
	if md.Kind.Layout() == nil || len(md.Fields) == 0 {
		failf("cannot write metadata of kind %d with %d fields", md.Kind, len(md.Fields))
	}
	w.literal(md.Fields[0].Int | bit(md.Distinct))
	for i := 1; i < len(md.Fields); i++ {
		switch f := md.Fields[i]; {
		case md.Kind == ir.DILocation && i == locationScope:
			w.number(w.mdID(f.Ref))
		case f.Ref != nil:
			w.sparse(w.optionalMDID(f.Ref))
		case f.Int == 1<<32-1 || f.Int == 1<<64-1: // LLVM's ways to say "none"
			w.literal(f.Int)
		default:
			w.sparse(f.Int)
		}
	}
	w.emit(uint64(md.Kind))
}

func (w *writer) attachments(list []ir.Attachment) {
	for _, a := range list {
		w.literal(w.metadataKinds.id(a.Kind))
		w.number(w.mdID(a.MD))
	}
}
