// Package ctypes finds the C types of a library's interface, in debug information or else in LLVM's types.
package ctypes

import (
	"fmt"
	"math/bits"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A Table gathers the types of one interface. A type that several objects describe is in it once.
type Table struct {
	cdecl.Interface
	byKey   map[string]cdecl.TypeID
	byNode  map[use]cdecl.TypeID
	byTag   map[string][]tagged // the structs and unions of each name
	waiting []record            // for their fields
	state   []state             // of each type, for layOut
	settled int                 // how many types layOut has seen
}

// NewTable makes a table whose first type is void.
func NewTable() *Table {
	t := &Table{byKey: map[string]cdecl.TypeID{}, byNode: map[use]cdecl.TypeID{}, byTag: map[string][]tagged{}}
	t.Version = cdecl.Version
	t.intern(cdecl.Type{Kind: cdecl.Void})
	return t
}

const void cdecl.TypeID = 0

func (t *Table) add(c cdecl.Type) cdecl.TypeID {
	t.Types, t.state = append(t.Types, c), append(t.state, fresh)
	return cdecl.TypeID(len(t.Types) - 1)
}

func (t *Table) intern(c cdecl.Type) cdecl.TypeID {
	key := fmt.Sprint(c)
	id, ok := t.byKey[key]
	if !ok {
		id = t.add(c)
		t.byKey[key] = id
	}
	return id
}

func (t *Table) pointer(to cdecl.TypeID, constant bool) cdecl.TypeID {
	return t.intern(cdecl.Type{Kind: cdecl.Pointer, Size: 4, Align: 4, Elem: to, Const: constant})
}

func (t *Table) scalar(kind cdecl.Kind, name string, size uint64, signed bool) cdecl.TypeID {
	return t.intern(cdecl.Type{Kind: kind, Name: name, Size: uint32(size), Align: uint32(size), Signed: signed})
}

// unsupported stands for a type that C lacks, or that the interface cannot describe.
func (t *Table) unsupported(what string, size, align uint64) cdecl.TypeID {
	const longest = 200
	quoted := fmt.Sprintf("%+.*q", longest, what)
	return t.intern(cdecl.Type{Kind: cdecl.Unsupported, Name: quoted[1 : len(quoted)-1], Size: uint32(size), Align: uint32(align)})
}

// Unknown is the type of a function that no host can call, for a reason.
func (t *Table) Unknown(why string) cdecl.TypeID {
	return t.intern(cdecl.Type{Kind: cdecl.Function, Elem: t.unsupported(why, 0, 0)})
}

// largestAlign is the most that a type of some size can be aligned to without saying so.
func largestAlign(size uint64) uint64 { return 1 << bits.TrailingZeros64(size|16) }

type state uint8

const (
	fresh state = iota
	open
	done
)

// settle fills in the fields of the records that were met, and then what depends on them.
func (t *Table) settle() {
	for i := 0; i < len(t.waiting); i++ { // the list grows
		t.fillFields(t.waiting[i])
	}
	t.waiting = nil
	for ; t.settled < len(t.Types); t.settled++ {
		t.layOut(cdecl.TypeID(t.settled))
	}
}

// layOut finds sizes and alignments, of which debug information states only some. It reports whether the type
// does not lead back to one that is open.
func (t *Table) layOut(id cdecl.TypeID) bool {
	if t.state[id] != fresh {
		return t.state[id] == done
	}
	t.state[id] = open
	c, ok := t.Types[id], true
	switch c.Kind {
	case cdecl.Pointer:
		// A struct may hold a callback that takes that struct by value. The interface has no such cycles.
		if (t.Types[c.Elem].Name == "" || !t.Underlying(c.Elem).IsRecord()) && !t.layOut(c.Elem) {
			c.Elem = t.unsupported("a type that holds this pointer", 0, 0)
		}
	case cdecl.Typedef, cdecl.Array:
		ok = t.layOut(c.Elem)
		elem := t.Types[c.Elem]
		if c.Size, c.Align = elem.Size, max(c.Align, elem.Align); c.Kind == cdecl.Array {
			c.Size, c.Align = elem.Size*c.Length, max(c.Align, 1)
		}
	case cdecl.Function:
		ok = t.layOut(c.Elem)
		for _, param := range c.Params {
			ok = ok && t.layOut(param)
		}
	case cdecl.Struct, cdecl.Union:
		for _, f := range c.Fields {
			ok = ok && t.layOut(f.Type)
		}
		if ok && !c.Incomplete {
			c.Align = max(c.Align, t.naturalAlign(&c))
		}
	}
	if t.state[id] = fresh; ok {
		t.Types[id], t.state[id] = c, done
	}
	return ok
}

// naturalAlign is that of a record's fields, or less if their offsets or its size show that it is packed.
func (t *Table) naturalAlign(c *cdecl.Type) uint32 {
	align, limit := uint32(1), c.Size
	for _, f := range c.Fields {
		wanted := max(t.Types[f.Type].Align, 1)
		if align = max(align, wanted); f.Bits == 0 && f.Offset%wanted != 0 {
			limit |= f.Offset
		}
	}
	return 1 << bits.TrailingZeros32(limit|align)
}

// definition is the function or variable behind any aliases.
func definition(g *ir.Global) *ir.Global {
	for g.Kind == ir.Alias && g.Init.Op == ir.OpGlobal {
		g = g.Init.Global
	}
	return g
}
