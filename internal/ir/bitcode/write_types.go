package bitcode

import (
	"encoding/binary"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// typeID numbers a type after its members.
func (w *writer) typeID(t *ir.Type) uint64 {
	if id, ok := w.types.ids[t]; ok {
		return id
	}
	if t == nil {
		failf("cannot write a value that has no type")
	}
	if t.Elem != nil {
		w.typeID(t.Elem)
	}
	for _, f := range t.Fields {
		w.typeID(f)
	}
	return w.types.id(t)
}

func (w *writer) writeTypes() {
	w.enter(blockTypes)
	w.record(typeCount, 0, uint64(len(w.types.keys)))
	for _, t := range w.types.keys {
		code := w.typeHead(t)
		for _, f := range t.Fields {
			w.number(w.typeID(f))
		}
		w.emit(code)
	}
	w.end()
}

// typeHead starts a type's record, and returns its code.
func (w *writer) typeHead(t *ir.Type) uint64 {
	switch t.Kind {
	case ir.IntKind:
		w.number(uint64(t.Bits))
		return typeInteger
	case ir.PtrKind:
		w.number(uint64(t.AddrSpace))
		return typePointer
	case ir.ArrayKind:
		w.number(t.Len)
		w.literal(w.typeID(t.Elem))
		return typeArray
	case ir.VectorKind:
		w.number(t.Len, w.typeID(t.Elem))
		return typeVector
	case ir.FuncKind:
		w.literal(bit(t.Variadic), w.typeID(t.Elem))
		return typeFunction
	case ir.StructKind:
		w.literal(bit(t.Packed))
		if t.Name != "" {
			w.text(typeStructName, t.Name)
		}
		if t.Opaque {
			return typeOpaque
		} else if t.Name != "" {
			return typeNamedStruct
		}
		return typeStruct
	}
	for code, plain := range plainTypes {
		if plain == t {
			return code
		}
	}
	failf("cannot write a float of %d bits", t.Bits)
	return 0
}

// attrTables holds attribute groups and lists as the operands of their records, encoded as a string.
type attrTables struct {
	attrGroups, attrLists table[string]
	attrListIDs           map[*ir.AttrList]uint64
}

// attrListID is 0 for a list without attributes.
func (w *writer) attrListID(list *ir.AttrList) uint64 {
	id, ok := w.attrListIDs[list]
	if ok || list == nil {
		return id
	}
	var groups []byte
	add := func(index uint64, set ir.AttrSet) {
		if len(set) > 0 {
			groups = binary.AppendUvarint(groups, w.attrGroups.id(w.encodeAttrGroup(index, set))+1)
		}
	}
	add(attrsOfFunction, list.Func)
	add(0, list.Result)
	for i, set := range list.Params {
		add(uint64(i+1), set)
	}
	if len(groups) > 0 {
		id = w.attrLists.id(string(groups)) + 1
	}
	if w.attrListIDs == nil {
		w.attrListIDs = map[*ir.AttrList]uint64{}
	}
	w.attrListIDs[list] = id
	return id
}

func appendNumbers(key []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		key = binary.AppendUvarint(key, n)
	}
	return key
}

func (w *writer) encodeAttrGroup(index uint64, set ir.AttrSet) string {
	ops := appendNumbers(make([]byte, 0, 64), index)
	cString := func(text string) {
		for i := range len(text) {
			ops = appendNumbers(ops, uint64(text[i]))
		}
		ops = append(ops, 0)
	}
	for _, a := range set {
		switch ops = append(ops, byte(a.Form)); a.Form {
		case ir.FormKey:
			cString(a.Key)
		case ir.FormKeyValue:
			cString(a.Key)
			cString(a.Value)
		case ir.FormInt:
			ops = appendNumbers(ops, uint64(a.Kind), a.Int)
		case ir.FormType:
			ops = appendNumbers(ops, uint64(a.Kind), w.typeID(a.Type))
		default:
			ops = appendNumbers(appendNumbers(ops, uint64(a.Kind)), a.Words...)
		}
	}
	return string(ops)
}

func (w *writer) writeAttributes() {
	if len(w.attrLists.keys) == 0 {
		return
	}
	emit := func(code uint64, ops itemReader) {
		for len(ops) > 0 {
			w.number(ops.number())
		}
		w.emit(code)
	}
	w.enter(blockAttrGroups)
	for id, ops := range w.attrGroups.keys {
		w.number(uint64(id + 1))
		emit(attrGroupEntry, itemReader(ops))
	}
	w.end()
	w.enter(blockAttrLists)
	for _, ops := range w.attrLists.keys {
		emit(attrListEntry, itemReader(ops))
	}
	w.end()
}
