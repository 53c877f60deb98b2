package ir

import "slices"

// Clone copies a function, outside any module. t is the copy's type, which may add parameters at the end.
// values holds, by ID, the copy of each parameter and instruction.
func (g *Global) Clone(t *Type) (made *Global, values []*Value) {
	made = NewGlobal(Function, g.Name, t)
	made.Linkage, made.Attrs, made.CallConv = g.Linkage, g.Attrs, g.CallConv
	made.NumValues, made.NumBlocks = g.NumValues, g.NumBlocks
	debug := &scopeCloner{g.DebugNode(), map[*MD]*MD{}}
	made.Meta = SetMeta(g.Meta, "dbg", debug.node(debug.subprogram))

	values = make([]*Value, g.NumValues)
	blocks := make([]*Block, g.NumBlocks)
	duplicate := func(v *Value) *Value {
		copied := *v
		values[v.ID] = &copied
		return &copied
	}
	for _, p := range g.Params {
		made.Params = append(made.Params, duplicate(p))
	}
	for _, extra := range t.Fields[len(g.Params):] {
		made.AddParam(extra)
	}
	for _, b := range g.Blocks {
		blocks[b.ID] = &Block{ID: b.ID, Func: made}
		made.Blocks = append(made.Blocks, blocks[b.ID])
		for _, v := range b.Values {
			(&Builder{Block: blocks[b.ID]}).Keep(duplicate(v))
		}
	}
	for v := range made.Instructions() {
		v.Args, v.Targets = slices.Clone(v.Args), slices.Clone(v.Targets)
		for i, a := range v.Args {
			if a.IsLocal() {
				v.Args[i] = values[a.ID]
			}
		}
		for i, target := range v.Targets {
			v.Targets[i] = blocks[target.ID]
		}
		debug.instruction(v)
	}
	return made, values
}

// scopeCloner copies the debug nodes that belong to one function, since no two functions may share them.
type scopeCloner struct {
	subprogram *MD
	copies     map[*MD]*MD
}

func (c *scopeCloner) instruction(v *Value) {
	if v.Loc != nil {
		loc := *v.Loc
		loc.Scope, loc.InlinedAt = c.node(loc.Scope), c.node(loc.InlinedAt)
		v.Loc = &loc
	}
	if v.Op.IsDebug() {
		v.Extra = &Extra{MD: append([]*MD{c.node(v.Extra.MD[0])}, v.Extra.MD[1:]...)}
	}
}

func (c *scopeCloner) node(md *MD) *MD {
	if md == nil || md != c.subprogram && !md.Is(DILocation) && (md.Is(DISubprogram) || md.Subprogram() != c.subprogram) {
		return md
	}
	if c.copies[md] == nil {
		made := &MD{Kind: md.Kind, Distinct: md.Distinct, Fields: slices.Clone(md.Fields)}
		c.copies[md] = made
		if md == c.subprogram {
			made.Set(FieldRetainedNodes, Tuple())
			return made
		}
		made.Set(FieldScope, c.node(md.Get(FieldScope)))
		if md.Is(DILocation) && md.Get(FieldInlinedAt) != nil {
			made.Set(FieldInlinedAt, c.node(md.Get(FieldInlinedAt)))
		}
	}
	return c.copies[md]
}
