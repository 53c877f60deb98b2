// Package mimicry turns the secret selects of a sandboxed program into Architectural Mimicry for RV32.
//
// The linearizer has marked the sides of secret branches, which sides.go puts behind activating branches. The selects and
// guarded stores of a block that share a condition are gathered into a region: the instructions that the processor runs or
// mimics, behind activating branches for what no side has tested. A region is one statement of inline assembly.
// All other code is llc's, and qualify.go makes it persistent wherever it may run in mimicry mode.
package mimicry

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// mostMembers keeps a region's operands, three to a member and nine others, within the registers.
const mostMembers = 4

// region is work that counts only if its condition is met.
type region struct {
	condition
	stores  []*guardedStore
	choices []choice
	loc     *ir.Loc
}

// choice is a secret select: active if the region's condition is met, and else passive.
type choice struct{ result, active, passive *ir.Value }

// function is the state of converting one body.
type function struct {
	ir.Builder
	uses     [][]*ir.Value
	lives    lifetimes
	masks    map[*ir.Value]int // how often each pointer is confined
	open     []*region         // gathered, and not yet emitted
	replaced map[*ir.Value]*ir.Value

	hasModes bool  // the mode changes or matters outside regions, so each must stay in its place
	side     *side // the innermost one here
	sides    int
}

// Apply replaces every secret select in m.
func Apply(m *ir.Module) {
	var withSides []*ir.Global
	for _, g := range m.Functions() {
		hasChoices, hasModes := false, false
		for v := range g.Instructions() {
			hasChoices, hasModes = hasChoices || isChoice(v), hasModes || isAboutMode(v)
		}
		if hasChoices || hasModes {
			convert(g, hasModes)
		}
		if hasModes {
			withSides = append(withSides, g)
		}
	}
	leaveBeforeTraps(withSides)
	m.Remove(func(g *ir.Global) bool { return g.IsDeclaration() && strings.HasPrefix(g.Name, abi.HardeningPrefix) })
}

func isChoice(v *ir.Value) bool {
	return v.Op == ir.OpSelect && ir.FindMeta(v.Meta, abi.SecretChoice) != nil
}

func convert(g *ir.Global, hasModes bool) {
	g.Prune()
	f := &function{uses: g.Uses(), lives: findLifetimes(g), masks: countMasks(g), replaced: map[*ir.Value]*ir.Value{}, hasModes: hasModes}
	sides := make([]*side, g.NumBlocks)
	for _, b := range g.ReversePostorder() {
		f.side = sides[b.ID]
		f.block(b)
		for _, next := range b.Succs() {
			sides[next.ID] = f.side
		}
	}
	g.Replace(f.replaced)
	g.RemoveDeadValues(func(v *ir.Value) bool { return v.Op.IsPure() || v.CalleeName() == abi.IsStandardMode })
	f.readModes(g)
	g.RepairSSA() // a debug record may now precede its value
}

// block holds each region back for as long as nothing needs it, so that more can join.
func (f *function) block(b *ir.Block) {
	values := b.Values
	stores, absorbed := f.findGuardedStores(values)
	b.Values, f.Block = nil, b
	for _, v := range values {
		switch store := stores[v]; {
		case absorbed[v]:
			v.Block = nil // so that a debug record loses it
		case v.Op.IsDebug():
			f.Keep(v)
		case isAboutMode(v):
			f.emitIf(func(*region) bool { return true })
			switch f.Loc = v.Loc; v.CalleeName() {
			case abi.BeginSide:
				f.beginSide(v.Args[1])
			case abi.EndSide:
				f.endSide()
			default:
				f.Keep(v)
			}
		case store != nil:
			store.condition = f.simplified(store.condition)
			f.emitIf(func(r *region) bool {
				return r.defines(store.value) || len(r.stores) > 0 && r.condition != store.condition
			})
			r := f.regionFor(store.condition, v)
			r.stores = append(r.stores, store)
		case isChoice(v):
			f.emitIf(func(r *region) bool { return slices.ContainsFunc(v.Args, r.defines) })
			when, c := f.cheaperReading(v)
			r := f.regionFor(when, v)
			r.choices = append(r.choices, c)
		default:
			f.emitIf(func(r *region) bool {
				return v.Op.IsTerminator() || slices.ContainsFunc(v.Args, r.defines) || len(r.stores) > 0 && !v.Op.IsPure()
			})
			f.Keep(v)
		}
	}
}

func (r *region) defines(v *ir.Value) bool {
	return slices.ContainsFunc(r.choices, func(c choice) bool { return c.result == v })
}

func (f *function) emitIf(isDue func(*region) bool) {
	f.open = slices.DeleteFunc(f.open, func(r *region) bool {
		if !isDue(r) {
			return false
		}
		f.emit(r)
		return true
	})
}

func (f *function) findOpen(when condition) int {
	return slices.IndexFunc(f.open, func(r *region) bool { return r.condition == when })
}

// regionFor returns an open region that has room for member.
func (f *function) regionFor(when condition, member *ir.Value) *region {
	f.emitIf(func(r *region) bool { return r.condition == when && len(r.stores)+len(r.choices) == mostMembers })
	if i := f.findOpen(when); i >= 0 {
		return f.open[i]
	}
	f.open = append(f.open, &region{condition: when, loc: member.Loc})
	return f.open[len(f.open)-1]
}

// cheaperReading decides which arm of a select the region computes, over the other.
func (f *function) cheaperReading(v *ir.Value) (condition, choice) {
	instructions := func(when condition, c choice) (n int) {
		if f.findOpen(when) < 0 {
			n += f.costOfTesting(when)
		}
		if c.active.IsLocal() && !f.movesInside(c.active) {
			n++
		}
		if c.passive.IsLocal() && f.lives.outlasts(c.passive, v, f.uses) {
			n++
		}
		return n
	}
	met, yes := conditionOf(v.Args[0], true), choice{v, v.Args[1], v.Args[2]}
	if simple := f.simplified(met); f.side != nil || simple != met || len(f.side.remaining(met, deepestConjunction)) > 1 { // a mimicked choice must leave the old value
		return simple, yes
	}
	unmet, no := conditionOf(v.Args[0], false), choice{v, v.Args[2], v.Args[1]}
	if instructions(unmet, no) < instructions(met, yes) {
		return unmet, no
	}
	return met, yes
}

// movesInside reports whether v is one instruction that only regions need. They then compute it where it belongs.
func (f *function) movesInside(v *ir.Value) bool {
	return isOneInstruction(v) && !slices.ContainsFunc(f.uses[v.ID], func(user *ir.Value) bool { return !isChoice(user) })
}
