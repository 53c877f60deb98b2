package bitcode

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// producer names the writer and the version of its output. LLVM only quotes it in messages.
const producer = "pnacl 1"

// Write encodes m.Globals and the metadata that they reach. Their bodies must be loaded.
//
// A global that code or data refers to, but that is not in m.Globals, becomes an external declaration. One that only
// metadata or a debug record refers to is left out. Write does not change the IR, and equal modules give equal bytes.
func Write(m *ir.Module) (data []byte, err error) {
	defer catch(&err)
	w := &writer{
		stream:        stream{byKey: map[string]int{}},
		module:        m,
		globalIDs:     make(map[*ir.Global]uint64, len(m.Globals)),
		globalsByName: make(map[string]uint64, len(m.Globals)),
	}
	w.numberGlobals()
	w.numberMetadata()

	// Types, attributes and other names get their numbers on first use, so their tables are made last.
	w.blocks = []uint64{blockModule}
	bodies := w.aside(w.writeBodies)
	globals := w.aside(w.writeGlobals)
	constants := w.aside(w.writeConstants)
	metadata := w.aside(w.writeMetadata)
	attributes := w.aside(w.writeAttributes)
	w.blocks = nil

	w.enter(blockIdentification)
	w.text(identProducer, producer)
	w.record(identEpoch, 0, 0)
	w.end()

	w.enter(blockModule)
	w.record(modVersion, 0, moduleVersion)
	w.writeTypes()
	w.place(attributes)
	w.writeHeader()
	w.place(globals, constants)
	w.writeNameTables()
	w.place(metadata, bodies)
	w.end()

	w.enter(blockStrtab)
	w.blob(onlyRecord, w.strtab)
	w.end()
	return w.encode(), nil
}

type writer struct {
	stream
	module *ir.Module

	// The record that is being put together.
	ops  []uint64
	mask uint32

	globals       []symbol // m.Globals, then the outsiders
	globalIDs     map[*ir.Global]uint64
	globalsByName map[string]uint64
	strtab        []byte

	sections, comdatNames, metadataKinds, bundleTags table[string]
	comdats                                          []*ir.Comdat
	types                                            table[*ir.Type]

	attrTables
	constantTables
	metadataTables
	functionTables
}

type symbol struct {
	*ir.Global
	name   string
	offset uint64 // of the name in the string table
}

// A table numbers things in the order in which they are first seen.
type table[K comparable] struct {
	ids  map[K]uint64
	keys []K
}

func (t *table[K]) id(key K) uint64 {
	id, ok := t.ids[key]
	if !ok {
		if t.ids == nil {
			t.ids = map[K]uint64{}
		}
		id = uint64(len(t.keys))
		t.ids[key], t.keys = id, append(t.keys, key)
	}
	return id
}

// number adds operands to the record.
func (w *writer) number(ops ...uint64) { w.ops = append(w.ops, ops...) }

// literal adds operands that tend to be the same in many records.
func (w *writer) literal(ops ...uint64) {
	for _, op := range ops {
		w.mask |= 1 << len(w.ops)
		w.ops = append(w.ops, op)
	}
}

// sparse adds operands that are often zero.
func (w *writer) sparse(ops ...uint64) {
	for _, op := range ops {
		if op == 0 {
			w.mask |= 1 << len(w.ops)
		}
		w.ops = append(w.ops, op)
	}
}

func (w *writer) chars(text string) {
	for i := range len(text) {
		w.ops = append(w.ops, uint64(text[i]))
	}
}

// emit finishes the record.
func (w *writer) emit(code uint64) {
	w.record(code, w.mask, w.ops...)
	w.ops, w.mask = w.ops[:0], 0
}
