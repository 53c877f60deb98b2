package linker

// Constructors come from attributes, which clang gathers in a list, and from pointers that a program puts in the
// ELF sections itself. The merge turns the second kind into the first, so that one list has the native order.

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

const defaultPriority = 65535

var entryType = ir.Struct(ir.I32, ir.Ptr, ir.Ptr)

// hookSections are the sections of pointers to functions. The two old ones count their priorities, and run, the other way.
var hookSections = []struct {
	name, list string
	priority   int64 // without a suffix
	reversed   bool
}{
	{".preinit_array", constructorList, -1, false},
	{".init_array", constructorList, defaultPriority, false},
	{".fini_array", destructorList, defaultPriority, false},
	{".ctors", constructorList, defaultPriority, true},
	{".dtors", destructorList, defaultPriority, true},
}

// listHooks takes an object's live variables out of those sections, and returns their pointers as lists.
func (l *link) listHooks(o *object) (lists []*ir.Global) {
	for _, section := range hookSections {
		var entries []*ir.Value
		for _, g := range o.module.Globals {
			suffix, found := strings.CutPrefix(g.Section, section.name)
			if !found || suffix != "" && suffix[0] != '.' || g.Kind != ir.Variable || !l.live.has(g) || !l.keptDefinition(o, g) {
				continue
			}
			priority := section.priority
			if n, err := strconv.ParseUint(strings.TrimPrefix(suffix, "."), 10, 16); err == nil && priority >= 0 {
				if priority = int64(n); section.reversed {
					priority = defaultPriority - priority
				}
			}
			g.Section = ""
			g.Init.Leaves(nil, func(v *ir.Value) {
				if v.Op == ir.OpGlobal {
					entries = append(entries, ir.Aggregate(entryType, ir.Const32(priority), v, ir.Zero(ir.Ptr)))
				}
			})
		}
		if len(entries) == 0 {
			continue
		}
		if section.reversed {
			slices.Reverse(entries)
		}
		list := ir.NewGlobal(ir.Variable, section.list, ir.Array(0, entryType))
		list.Linkage, list.Origin = ir.Appending, o.name
		setEntries(list, entries)
		lists = append(lists, list)
	}
	return lists
}

// rankConstructors sorts both lists, and gives each entry a priority of its own. Among equals, LLVM would run
// a later constructor at link time, and so before an earlier one that it cannot run.
func (l *link) rankConstructors(context.Context) error {
	for _, name := range [...]string{constructorList, destructorList} {
		list := l.module.Find(name)
		if list == nil {
			continue
		}
		entries := entriesOf(list)
		slices.SortStableFunc(entries, func(a, b *ir.Value) int { return cmp.Compare(a.Member(0).Signed(), b.Member(0).Signed()) })
		for i, e := range entries {
			entries[i] = ir.Aggregate(entryType, ir.Const32(int64(i+1)), e.Member(1), e.Member(2))
		}
		setEntries(list, entries)
	}
	return nil
}
