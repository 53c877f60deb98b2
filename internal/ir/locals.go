package ir

import "slices"

// ForwardLocals replaces each load of a plain local variable by what was stored there, or by zero if nothing was.
// The stores stay, for debuggers. The function must have no invoke.
func (g *Global) ForwardLocals() {
	g.Prune()
	uses, isPlain := g.Uses(), map[*Value]bool{}
	for _, v := range g.Blocks[0].Values {
		if v.Op == OpAlloca && isOnlyAccessed(v, uses[v.ID]) {
			isPlain[v] = true
		}
	}
	if len(isPlain) == 0 {
		return
	}
	r := &repair{preds: g.Preds(), entering: map[definitionAt]*Value{}}
	stored, loaded := map[definitionAt]*Value{}, map[*Value]*Value{}
	current := func(at definitionAt, t *Type) *Value {
		for stored[at] == nil && len(r.preds[at.block.ID]) == 1 {
			at.block = r.preds[at.block.ID][0]
		}
		switch {
		case stored[at] != nil:
			return stored[at]
		case len(r.preds[at.block.ID]) == 0:
			return Zero(t)
		case r.entering[at] == nil:
			r.entering[at] = g.Adopt(&Value{Op: OpPhi, Type: t, Block: at.block})
			r.phis = append(r.phis, addedPhi{r.entering[at], at.value})
		}
		return r.entering[at]
	}
	for _, b := range g.ReversePostorder() { // a block's only predecessor comes before it
		for _, v := range b.Values {
			if v.Op == OpLoad && isPlain[v.Args[0]] {
				loaded[v] = current(definitionAt{v.Args[0], b}, v.Type)
			} else if v.Op == OpStore && isPlain[v.Args[1]] {
				stored[definitionAt{v.Args[1], b}] = v.Args[0]
			}
		}
	}
	for i := 0; i < len(r.phis); i++ { // the list grows
		phi := r.phis[i]
		for _, p := range r.preds[phi.Block.ID] {
			phi.AddIncoming(resolve(loaded, current(definitionAt{phi.of, p}, phi.Type)), p)
		}
	}
	g.Replace(loaded)
	r.install(g)
	g.RemoveValues(func(v *Value) bool { return loaded[v] != nil })
}

// isOnlyAccessed reports whether all that is done with an address is to load and store one type there.
func isOnlyAccessed(address *Value, users []*Value) bool {
	var t *Type
	return !slices.ContainsFunc(users, func(v *Value) bool {
		if v.Op.IsDebug() {
			return false
		}
		if v.Op != OpLoad && (v.Op != OpStore || v.Args[0] == address) || v.Flags&Volatile != 0 || v.Order != NotAtomic {
			return true
		}
		if t == nil {
			t = v.AccessType()
		}
		return t != v.AccessType()
	})
}
