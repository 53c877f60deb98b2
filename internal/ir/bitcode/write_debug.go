package bitcode

import "github.com/rules-pnacl/pnacl/internal/ir"

// locatedValues is the operands of a debug record without an assignment's address.
func locatedValues(record *ir.Value) []*ir.Value {
	if record.Op == ir.OpDbgAssign {
		return record.Args[:len(record.Args)-1]
	}
	return record.Args
}

// isSimple reports whether a debug record can name its value directly, without metadata around it.
func (w *writer) isSimple(record *ir.Value) bool {
	return record.Op == ir.OpDbgValue && record.Flags&ir.ArgList == 0 && w.valueID(w.located(record.Args[0])) < w.next
}

// localMDID is the id of the function's metadata that wraps v.
func (w *writer) localMDID(v *ir.Value) uint64 {
	index := w.localMD.id(w.valueID(w.located(v)))
	if index == uint64(len(w.mdTypes)) {
		w.mdTypes = append(w.mdTypes, v.Type)
	}
	return w.mdCount() + index
}

// writeLocalMetadata writes the metadata that wraps the function's values. It advances w.next.
func (w *writer) writeLocalMetadata() {
	w.localMD, w.mdTypes, w.argLists = table[uint64]{}, w.mdTypes[:0], nil
	var lists []*ir.Value
	for v := range w.function.Instructions() {
		if !v.Op.IsDebug() {
			w.next += bit(v.Type != ir.Void)
			for _, a := range v.Args {
				if a.Op == ir.OpMetadata {
					w.valueID(a)
				}
			}
			continue
		}
		if v.Flags&ir.ArgList == 0 && v.Op != ir.OpDbgLabel && len(v.Args) != 1+int(bit(v.Op == ir.OpDbgAssign)) {
			w.cannotWrite("a debug record has the wrong number of values")
		}
		// What is simple now stays so when the record is written, one instruction later.
		if v.Loc == nil || w.isSimple(v) {
			continue
		}
		for _, a := range v.Args {
			w.localMDID(a)
		}
		if v.Flags&ir.ArgList != 0 {
			lists = append(lists, v)
		}
	}
	if len(w.mdTypes) == 0 && len(lists) == 0 {
		return
	}

	w.enter(blockMetadata)
	for i, id := range w.localMD.keys {
		w.literal(w.typeID(w.mdTypes[i]))
		w.number(id)
		w.emit(mdValue)
	}
	w.argLists = make(map[*ir.Value]uint64, len(lists))
	for i, v := range lists {
		w.argLists[v] = w.mdCount() + uint64(len(w.mdTypes)+i)
		for _, a := range locatedValues(v) {
			w.number(w.localMDID(a))
		}
		w.emit(mdArgList)
	}
	w.end()
}

func (w *writer) writeLocation(loc, last *ir.Loc) {
	if last != nil && *loc == *last {
		w.emit(funcSameLocation)
		return
	}
	w.number(uint64(loc.Line), uint64(loc.Column), w.mdID(loc.Scope)+1)
	w.sparse(w.optionalMDID(loc.InlinedAt), bit(loc.Implicit), loc.AtomGroup)
	w.literal(uint64(loc.AtomRank))
	w.emit(funcLocation)
}

// writeDebugRecord leaves out a record that has lost its location, since LLVM cannot hold one.
func (w *writer) writeDebugRecord(v *ir.Value) {
	if v.Loc == nil {
		return
	}
	location := w.mdLocations[*v.Loc]
	w.number(w.mdStart[location.run]+uint64(location.index)-1, w.mdID(v.Extra.MD[0]))
	if v.Op == ir.OpDbgLabel {
		w.emit(funcDebugLabel)
		return
	}
	w.number(w.mdID(v.Extra.MD[1]))
	switch {
	case w.isSimple(v):
		w.operand(w.located(v.Args[0]))
		w.emit(funcDebugSimpleValue)
		return
	case v.Flags&ir.ArgList != 0:
		w.number(w.argLists[v])
	default:
		w.number(w.localMDID(v.Args[0]))
	}
	switch v.Op {
	case ir.OpDbgAssign:
		w.number(w.mdID(v.Extra.MD[2]), w.mdID(v.Extra.MD[3]), w.localMDID(v.Args[len(v.Args)-1]))
		w.emit(funcDebugAssign)
	case ir.OpDbgDeclare:
		w.emit(funcDebugDeclare)
	default:
		w.emit(funcDebugValue)
	}
}
