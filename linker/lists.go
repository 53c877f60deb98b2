package linker

// Some things are joined across objects instead of resolved: globals with appending linkage, and named metadata.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

const (
	constructorList = "llvm.global_ctors"
	destructorList  = "llvm.global_dtors"
	usedList        = "llvm.used"
	pinnedList      = "llvm.compiler.used"
	moduleFlags     = "llvm.module.flags"
)

func entriesOf(list *ir.Global) []*ir.Value {
	entries := make([]*ir.Value, list.Type.Count())
	for i := range entries {
		entries[i] = list.Init.Member(uint64(i))
	}
	return entries
}

func setEntries(list *ir.Global, entries []*ir.Value) {
	list.Type = ir.Array(uint64(len(entries)), list.Type.Elem)
	list.Init = ir.Aggregate(list.Type, entries...)
}

// dropDiscardedEntries removes the constructors, and the marks of use, that belong to a copy that another object
// has already supplied. Otherwise a C++ inline variable would be initialized once for each object.
func (l *link) dropDiscardedEntries(o *object, list *ir.Global) {
	setEntries(list, slices.DeleteFunc(entriesOf(list), func(entry *ir.Value) bool {
		var owner *ir.Value
		switch list.Name {
		case constructorList, destructorList:
			owner = entry.Member(2)
		case usedList, pinnedList:
			owner = entry
		}
		return owner != nil && owner.Op == ir.OpGlobal && l.symbols.discarded(o, owner.Global)
	}))
}

// mergeLists joins the appending globals of each name, and tells LLVM to keep the pinned globals.
func (l *link) mergeLists(lists, pinned []*ir.Global) error {
	if len(pinned) > 0 {
		list := ir.NewGlobal(ir.Variable, pinnedList, ir.Array(0, ir.Ptr))
		list.Linkage, list.Section = ir.Appending, "llvm.metadata"
		refs := make([]*ir.Value, len(pinned))
		for i, g := range pinned {
			refs[i] = g.Ref()
		}
		setEntries(list, refs)
		lists = append(lists, list)
	}
	first, entries := map[string]*ir.Global{}, map[string][]*ir.Value{}
	for _, list := range lists {
		if first[list.Name] == nil {
			first[list.Name] = l.module.Add(list)
		}
		if list.Type.Elem != first[list.Name].Type.Elem {
			return diag.Errorf(diag.Pos{File: list.Origin}, "%s has type %s, which cannot be appended to %s from %s",
				list.Name, list.Type, first[list.Name].Type, first[list.Name].Origin)
		}
		entries[list.Name] = append(entries[list.Name], entriesOf(list)...)
		list.ReplaceWith(first[list.Name].Ref())
	}
	for name, list := range first {
		setEntries(list, entries[name])
	}
	l.module.Remove(func(g *ir.Global) bool { return first[g.Name] == g && g.IsIntrinsic() && g.Type.Len == 0 })
	return nil
}

func (l *link) mergeNamedMetadata(objects []*object) {
	var names []string
	nodes := map[string][]*ir.MD{}
	for _, o := range objects {
		for _, list := range o.module.Named {
			if _, known := nodes[list.Name]; !known {
				names = append(names, list.Name)
			}
			for _, node := range list.Nodes {
				nodes[list.Name] = l.addNode(o, list.Name, nodes[list.Name], node)
			}
		}
	}
	for _, name := range names {
		l.module.SetNamed(name, nodes[name]...)
	}
	l.listComponents(objects)
}

func (l *link) addNode(o *object, list string, nodes []*ir.MD, node *ir.MD) []*ir.MD {
	switch list {
	case moduleFlags:
		if node.Ref(1).Text() == "CG Profile" { // it is for native linkers, and may name functions that are dropped
			return nodes
		}
		i := slices.IndexFunc(nodes, func(flag *ir.MD) bool { return flag.Ref(1).Text() == node.Ref(1).Text() })
		if i >= 0 {
			nodes[i] = l.mergeFlag(o, nodes[i], node)
			return nodes
		}
	case "llvm.ident", "llvm.errno.tbaa": // every object says the same
		if slices.ContainsFunc(nodes, func(known *ir.MD) bool { return sameMetadata(known, node, 8) }) {
			return nodes
		}
	}
	return append(nodes, node)
}

// sameMetadata compares two nodes to a depth. What lies deeper counts as different.
func sameMetadata(a, b *ir.MD, depth int) bool {
	if a == b || a == nil || b == nil || depth == 0 {
		return a == b
	}
	x, xIsNumber := a.Number()
	y, yIsNumber := b.Number()
	return a.Kind == b.Kind && a.String == b.String && (a.Value == b.Value || xIsNumber && yIsNumber && x == y) &&
		slices.EqualFunc(a.Fields, b.Fields, func(f, g ir.MDField) bool {
			return f.Int == g.Int && sameMetadata(f.Ref, g.Ref, depth-1)
		})
}

// How a module flag merges, as LLVM numbers it.
const (
	flagMustMatch    = 1
	flagOverride     = 4
	flagAppend       = 5
	flagAppendUnique = 6
	flagMax          = 7
	flagMin          = 8
)

// mergeFlag combines two flags of one name. Each is !{behaviour, name, value}.
func (l *link) mergeFlag(o *object, old, added *ir.MD) *ir.MD {
	behaviour, _ := added.Ref(0).Number()
	oldValue, _ := old.Ref(2).Number()
	value, _ := added.Ref(2).Number()
	switch {
	case old.Ref(2) == nil || added.Ref(2) == nil:
	case behaviour == flagOverride, behaviour == flagMax && value > oldValue, behaviour == flagMin && value < oldValue:
		return added
	case behaviour == flagAppend, behaviour == flagAppendUnique:
		joined := &ir.MD{Kind: ir.MDTuple, Fields: slices.Concat(old.Ref(2).Fields, added.Ref(2).Fields)}
		return ir.Tuple(old.Ref(0), old.Ref(1), joined)
	case behaviour == flagMustMatch && value != oldValue && !slices.Contains(l.clashes, added.Ref(1).Text()):
		l.clashes = append(l.clashes, added.Ref(1).Text())
		l.warn("%s was compiled with %s %d, and an earlier object with %d", o.name, added.Ref(1).Text(), value, oldValue)
	}
	return old
}
