package bitcode

import (
	"cmp"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// functionTables numbers the values and blocks of the function that is being written.
type functionTables struct {
	function *ir.Global
	next     uint64 // the id of the next value

	locals      []numbered[ir.Value] // by ID
	localBlocks []numbered[ir.Block]
	scalarSlots map[scalar]*scalarSlot // of the whole module
	scalars     []*scalarSlot
	scalarList  []*ir.Value

	// The function's own metadata: values, and after them the lists of values that debug records hold.
	localMD  table[uint64] // of value ids
	mdTypes  []*ir.Type
	argLists map[*ir.Value]uint64
}

// numbered keeps the thing beside its number, so that one from another function cannot pass for it.
type numbered[T any] struct {
	owner *T
	id    uint64
}

type scalarSlot struct {
	value    *ir.Value
	typeID   uint64
	function *ir.Global // the last one to use it
	id       uint64
}

func (w *writer) writeBodies() {
	w.scalarSlots = map[scalar]*scalarSlot{}
	for _, g := range w.module.Globals {
		if len(g.Blocks) > 0 {
			w.writeBody(g)
		}
	}
}

func (w *writer) writeBody(g *ir.Global) {
	w.function = g
	w.enter(blockFunction)
	w.record(funcBlockCount, 0, uint64(len(g.Blocks)))
	first := w.numberLocals()
	w.writeConstantBlock(w.scalarList)
	w.next = first
	w.writeLocalMetadata()

	w.next = first
	var last *ir.Loc
	for _, b := range g.Blocks {
		if b.Terminator() == nil {
			w.cannotWrite("a block has no terminator")
		}
		waiting := 0 // debug records come after their instruction
		for i, v := range b.Values {
			if v.Op.IsDebug() {
				continue
			}
			w.writeInstruction(v)
			w.next += bit(v.Type != ir.Void)
			if v.Loc != nil {
				w.writeLocation(v.Loc, last)
				last = v.Loc
			}
			for _, record := range b.Values[waiting:i] {
				w.writeDebugRecord(record)
			}
			waiting = i + 1
		}
	}
	w.writeNames()
	w.writeAttachments()
	w.end()
}

func (w *writer) cannotWrite(why string) { failf("cannot write %s: %s", w.function.Name, why) }

func resized[T any](s []T, n int32) []T { return slices.Grow(emptied(s), int(n))[:n] }

// numberLocals numbers parameters, scalar constants, instructions and blocks. It returns the first instruction's id.
func (w *writer) numberLocals() (first uint64) {
	g := w.function
	w.locals, w.localBlocks = resized(w.locals, g.NumValues), resized(w.localBlocks, g.NumBlocks)
	w.next = uint64(len(w.globals) + len(w.constants))
	define := func(v *ir.Value) {
		if v.ID >= g.NumValues || w.locals[v.ID].owner != nil {
			w.cannotWrite("a " + v.Op.String() + " has no ID of its own")
		}
		w.locals[v.ID] = numbered[ir.Value]{v, w.next}
		w.next++
	}
	if len(g.Params) != len(g.Type.Fields) {
		w.cannotWrite("its parameters do not match its type")
	}
	for _, p := range g.Params {
		define(p)
	}
	first = w.next
	for i, b := range g.Blocks {
		if b.ID >= g.NumBlocks {
			w.cannotWrite("a block has no ID of its own")
		}
		w.localBlocks[b.ID] = numbered[ir.Block]{b, uint64(i)}
		for _, v := range b.Values {
			if v.Type != ir.Void && !v.Op.IsDebug() {
				define(v)
			}
		}
	}

	w.collectScalars()
	for _, slot := range w.scalars {
		slot.id, w.scalarList = first, append(w.scalarList, slot.value)
		first++
	}
	for i := range w.locals {
		if l := &w.locals[i]; l.owner != nil && l.owner.Op != ir.OpParam {
			l.id += uint64(len(w.scalars))
		}
	}
	return first
}

func (w *writer) collectScalars() {
	w.scalars, w.scalarList = w.scalars[:0], w.scalarList[:0]
	for v := range w.function.Instructions() {
		for _, a := range v.Args {
			if a.Op == ir.OpMetadata && len(a.Args) > 0 {
				a = w.located(a.Args[0])
			} else if v.Op.IsDebug() {
				a = w.located(a)
			}
			if !isScalar(a) {
				continue
			}
			slot := w.scalarSlots[scalarOf(a)]
			if slot == nil {
				slot = &scalarSlot{value: a, typeID: w.typeID(a.Type)}
				w.scalarSlots[scalarOf(a)] = slot
			}
			if slot.function != w.function {
				slot.function, w.scalars = w.function, append(w.scalars, slot)
			}
		}
	}
	// Small numbers of common types come last, where they are nearest, and in the same order in every function.
	slices.SortStableFunc(w.scalars, func(a, b *scalarSlot) int {
		return cmp.Or(cmp.Compare(b.typeID, a.typeID), cmp.Compare(b.value.Int, a.value.Int))
	})
}

func (w *writer) isDefined(v *ir.Value) bool {
	return int(v.ID) < len(w.locals) && w.locals[v.ID].owner == v
}

// located is what metadata says in place of v: poison, if v is no longer there.
func (w *writer) located(v *ir.Value) *ir.Value {
	if v.IsLocal() && !w.isDefined(v) || !v.IsLocal() && !w.isInModule(v) {
		return ir.Poison(v.Type)
	}
	return v
}

func (w *writer) valueID(v *ir.Value) uint64 {
	switch {
	case v.IsLocal():
		if !w.isDefined(v) {
			w.cannotWrite("it uses a " + v.Op.String() + " that is not in it")
		}
		return w.locals[v.ID].id
	case isScalar(v):
		return w.scalarSlots[scalarOf(v)].id
	case v.Op == ir.OpMetadata && len(v.Args) > 0:
		return w.localMDID(v.Args[0])
	case v.Op == ir.OpMetadata:
		return w.mdID(v.Extra.MD[0])
	}
	return w.constantID(v)
}

func (w *writer) blockID(b *ir.Block) uint64 {
	if b == nil || int(b.ID) >= len(w.localBlocks) || w.localBlocks[b.ID].owner != b {
		w.cannotWrite("it names a block that is not in it")
	}
	return w.localBlocks[b.ID].id
}

func (w *writer) writeNames() {
	entered := false
	name := func(code, id uint64, name string) {
		if !entered {
			w.enter(blockValueNames)
			entered = true
		}
		w.number(id)
		w.chars(name)
		w.emit(code)
	}
	value := func(v *ir.Value) {
		if v.Name() != "" && w.isDefined(v) {
			name(nameOfValue, w.valueID(v), v.Name())
		}
	}
	for _, p := range w.function.Params {
		value(p)
	}
	for i, b := range w.function.Blocks {
		if b.Name != "" {
			name(nameOfBlock, uint64(i), b.Name)
		}
		for _, v := range b.Values {
			value(v)
		}
	}
	if entered {
		w.end()
	}
}

func (w *writer) writeAttachments() {
	entered := false
	finish := func(list []ir.Attachment) {
		if !entered {
			w.enter(blockAttachments)
			entered = true
		}
		w.attachments(list)
		w.emit(mdAttachment)
	}
	if len(w.function.Meta) > 0 {
		finish(w.function.Meta)
	}
	index := uint64(0)
	for v := range w.function.Instructions() {
		if v.Op.IsDebug() {
			continue
		}
		if len(v.Meta) > 0 {
			w.number(index)
			finish(v.Meta)
		}
		index++
	}
	if entered {
		w.end()
	}
}
