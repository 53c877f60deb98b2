package ir

import (
	"iter"
	"slices"
)

// Block is a basic block: phis, then other instructions, then one terminator.
type Block struct {
	ID     int32 // unique in its function, and below NumBlocks
	Name   string
	Func   *Global
	Values []*Value
}

// Define gives a function its parameters and an empty entry block, which it returns.
func (g *Global) Define() *Block {
	g.Params, g.Blocks = nil, nil
	for _, t := range g.Type.Fields {
		g.AddParam(t)
	}
	return g.NewBlock()
}

// AddParam appends a parameter. The caller keeps g.Type in step.
func (g *Global) AddParam(t *Type) *Value {
	p := g.Adopt(&Value{Op: OpParam, Type: t, Int: uint64(len(g.Params))})
	g.Params = append(g.Params, p)
	return p
}

// Adopt gives v an ID in g, and returns it.
func (g *Global) Adopt(v *Value) *Value {
	v.ID = g.NumValues
	g.NumValues++
	return v
}

// NewBlock appends an empty block.
func (g *Global) NewBlock() *Block {
	b := &Block{ID: g.NumBlocks, Func: g}
	g.NumBlocks++
	g.Blocks = append(g.Blocks, b)
	return b
}

// Instructions yields every instruction and debug record, in layout order.
func (g *Global) Instructions() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for _, b := range g.Blocks {
			for _, v := range b.Values {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// Uses lists, by ID, the instructions that use each local value, once for each operand. Debug records do not count.
func (g *Global) Uses() [][]*Value {
	counts, total := make([]int32, g.NumValues), 0
	g.eachUse(func(_, used *Value) { counts[used.ID]++; total++ })
	uses, storage := make([][]*Value, g.NumValues), make([]*Value, total)
	for id, n := range counts {
		uses[id], storage = storage[:0:n], storage[n:]
	}
	g.eachUse(func(user, used *Value) { uses[used.ID] = append(uses[used.ID], user) })
	return uses
}

func (g *Global) eachUse(visit func(user, used *Value)) {
	for v := range g.Instructions() {
		for _, a := range v.Args {
			if a.IsLocal() && !v.Op.IsDebug() {
				visit(v, a)
			}
		}
	}
}

// Replace changes every operand that is a key of with, following chains. It removes no instruction.
func (g *Global) Replace(with map[*Value]*Value) {
	if len(with) == 0 {
		return
	}
	for v := range g.Instructions() {
		for i, a := range v.Args {
			if a.Op == OpMetadata && len(a.Args) == 1 {
				a.Args[0] = resolve(with, a.Args[0])
			}
			v.Args[i] = resolve(with, a)
		}
	}
}

func resolve(with map[*Value]*Value, v *Value) *Value {
	end := v
	for next := with[end]; next != nil; next = with[end] {
		end = next
	}
	for v != end { // shorten the chain, so that many uses of a long one stay linear
		v, with[v] = with[v], end
	}
	return end
}

// RemoveValues takes out the instructions for which drop is true. Debug records that name them lose their location.
func (g *Global) RemoveValues(drop func(*Value) bool) {
	for _, b := range g.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool {
			if !drop(v) {
				return false
			}
			v.Block = nil
			return true
		})
	}
	g.forgetRemoved()
}

func (g *Global) forgetRemoved() {
	for v := range g.Instructions() {
		if !v.Op.IsDebug() {
			continue
		}
		for i, a := range v.Args {
			if a.IsLocal() && a.Op != OpParam && a.Block == nil {
				v.Args[i] = Poison(a.Type)
			}
		}
	}
}

// RemoveDeadValues takes out the instructions that no effect depends on. removable says which have no effect.
func (g *Global) RemoveDeadValues(removable func(*Value) bool) {
	live := make([]bool, g.NumValues)
	var work []*Value
	for v := range g.Instructions() {
		if !v.Op.IsDebug() && !removable(v) {
			live[v.ID], work = true, append(work, v)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, a := range v.Args {
			if a.IsLocal() && !live[a.ID] {
				live[a.ID], work = true, append(work, a)
			}
		}
	}
	g.RemoveValues(func(v *Value) bool { return !live[v.ID] && !v.Op.IsDebug() })
}

// Terminator is the block's last instruction, or nil if it has none yet.
func (b *Block) Terminator() *Value {
	if n := len(b.Values); n > 0 && b.Values[n-1].Op.IsTerminator() {
		return b.Values[n-1]
	}
	return nil
}

// Succs are the terminator's targets, once for each edge.
func (b *Block) Succs() []*Block {
	if t := b.Terminator(); t != nil {
		return t.Targets
	}
	return nil
}

// Phis are the block's leading phis.
func (b *Block) Phis() []*Value {
	n := 0
	for n < len(b.Values) && b.Values[n].Op == OpPhi {
		n++
	}
	return b.Values[:n:n]
}

// Insert puts new instructions before index i.
func (b *Block) Insert(i int, values ...*Value) {
	for _, v := range values {
		b.Func.Adopt(v).Block = b
	}
	b.Values = slices.Insert(b.Values, i, values...)
}

// NewPhi puts a phi without inputs at the start of the block.
func (b *Block) NewPhi(t *Type) *Value {
	phi := &Value{Op: OpPhi, Type: t}
	b.Insert(0, phi)
	return phi
}

// RenamePred makes the block's phis take from one block what they took from another.
func (b *Block) RenamePred(from, to *Block) {
	for _, phi := range b.Phis() {
		for i, t := range phi.Targets {
			if t == from {
				phi.Targets[i] = to
			}
		}
	}
}
