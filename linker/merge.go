package linker

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
)

// merge moves what is live into one module, and points every reference at the definition that prevailed.
func (l *link) merge(context.Context) error {
	slices.SortStableFunc(l.objects, func(a, b *object) int { return cmp.Compare(l.startOrder(a), l.startOrder(b)) })
	l.module = &ir.Module{Triple: objectTriple, DataLayout: objectLayout}
	var lists, pinned, dead []*ir.Global
	var contributors []*object
	var annotations []*ir.MD // of objects whose code is all dead, too
	for _, o := range l.objects {
		before := len(l.module.Globals)
		l.rescueAliasTargets(o)
		lists = append(lists, l.listHooks(o)...)
		for _, g := range o.module.Globals {
			switch s := l.symbols.of[g]; {
			case g.Linkage == ir.Appending:
				lists = append(lists, g)
			case s != nil && s.global != g && s.global != nil:
				g.ReplaceWith(s.global.Ref())
			case !l.live.has(g):
				dead = append(dead, g)
			default:
				l.adopt(o, g, s)
				if l.live.pinned[g] && !l.Relocatable {
					pinned = append(pinned, g)
				}
			}
		}
		if len(l.module.Globals) > before {
			contributors = append(contributors, o)
		}
		annotations = append(annotations, o.module.NamedNodes(abi.AnnotationMetadata)...)
	}
	for _, g := range dead { // debug information may still name it
		g.ReplaceWith(ir.Zero(ir.Ptr))
	}
	l.renameLocals()
	l.mergeNamedMetadata(contributors)
	l.module.SetNamed(abi.AnnotationMetadata, annotations...)
	if err := l.mergeLists(lists, pinned); err != nil {
		return err
	}
	if !l.Relocatable {
		l.adaptMain()
	}
	l.objects, l.members, l.symbols, l.live, l.standIns = nil, nil, nil, nil, nil
	return nil
}

// startOrder gives the order of constructors, in which shared libraries come first.
func (l *link) startOrder(o *object) int {
	if o.shared {
		return math.MinInt + l.Inputs[o.position].SharedRank
	}
	return o.position
}

// adopt adds g to the output, with what all the objects together say about its symbol s, which is nil for a local.
func (l *link) adopt(o *object, g *ir.Global, s *symbol) {
	l.module.Add(g)
	if l.symbols.discarded(o, g) {
		g.Comdat = nil
	}
	if s == nil {
		return
	}
	if !l.Relocatable || symbolName(g.Name) != s.name {
		g.Name = s.name
	}
	switch {
	case s.strength == common:
		g.Align = s.align
	case s.isMissing() && !l.Relocatable: // it has passed the check, so each use that is left is weak
		g.Linkage = ir.ExternWeak
	case s.strength == undefined && s.needed:
		g.Linkage = ir.External
	}
}

// rescueAliasTargets keeps, as a local, each definition that lost its name but that a live alias still stands for.
func (l *link) rescueAliasTargets(o *object) {
	rescued := map[*ir.Global]*ir.Global{}
	for i := 0; i < len(o.module.Globals); i++ { // the list grows
		alias := o.module.Globals[i]
		if alias.Kind != ir.Alias || !l.live.has(alias) || !l.symbols.prevails(alias) {
			continue
		}
		alias.Init = mapGlobals(alias.Init, func(g *ir.Global) *ir.Global {
			if l.symbols.prevails(g) || g.IsDeclaration() {
				return g
			}
			if rescued[g] == nil {
				rescued[g] = o.module.Add(moveToLocal(g))
				l.live.why[rescued[g]] = l.live.why[g]
			}
			return rescued[g]
		})
	}
}

// mapGlobals copies a constant, with other globals in it.
func mapGlobals(v *ir.Value, change func(*ir.Global) *ir.Global) *ir.Value {
	if v.Op == ir.OpGlobal {
		return change(v.Global).Ref()
	}
	changed := *v
	changed.Args = make([]*ir.Value, len(v.Args))
	for i, a := range v.Args {
		changed.Args[i] = mapGlobals(a, change)
	}
	return &changed
}

// moveToLocal gives g's definition to a new local. References to g stay with g.
func moveToLocal(g *ir.Global) *ir.Global {
	local := ir.NewGlobal(g.Kind, g.Name, g.Type)
	local.Linkage, local.DSOLocal, local.Origin = ir.Internal, true, g.Origin
	local.ThreadLocal, local.Align, local.Section, local.Attrs, local.Meta = g.ThreadLocal, g.Align, g.Section, g.Attrs, g.Meta
	local.Constant, local.Init, local.CallConv, local.Personality = g.Constant, g.Init, g.CallConv, g.Personality
	local.Params, local.Blocks, local.NumValues, local.NumBlocks = g.Params, g.Blocks, g.NumValues, g.NumBlocks
	for _, b := range local.Blocks {
		b.Func = local
	}
	return local
}

// renameLocals gives a suffix to each local whose name is taken.
func (l *link) renameLocals() {
	taken := make(map[string]bool, len(l.module.Globals))
	for _, g := range l.module.Globals {
		if !g.Linkage.IsLocal() {
			taken[g.Name] = true
		}
	}
	var clashing []*ir.Global
	for _, g := range l.module.Globals {
		switch {
		case !g.Linkage.IsLocal() || g.Name == "":
		case taken[g.Name] || l.exported[g.Name] || legalize.Provides(g.Name):
			clashing = append(clashing, g)
		default:
			taken[g.Name] = true
		}
	}
	last := map[string]int{}
	for _, g := range clashing {
		for base := g.Name; g.Name == base || taken[g.Name]; {
			last[base]++
			g.Name = base + "." + strconv.Itoa(last[base])
		}
		taken[g.Name] = true
	}
}

// adaptMain makes a main that returns nothing exit with status 0.
func (l *link) adaptMain() {
	main := l.module.Find("main")
	if main == nil || main.Kind != ir.Function || main.IsDeclaration() || main.Type.Elem != ir.Void {
		return
	}
	main.Type = ir.Func(ir.I32, main.Type.Fields...)
	for _, b := range main.Blocks {
		if end := b.Terminator(); end.Op == ir.OpRet {
			end.Args = []*ir.Value{ir.Const32(0)}
		}
	}
}
