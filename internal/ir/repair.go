package ir

// RepairSSA adds phis wherever new edges have left a use that its definition no longer dominates.
// The use then sees the value's latest definition, or zero if there has been none. Existing phis must
// already have one input for each edge, and the function must have no invoke.
func (g *Global) RepairSSA() {
	g.Prune()
	r := &repair{dom: g.Dominators(), preds: g.Preds(), entering: map[definitionAt]*Value{}}
	index := make([]int32, g.NumValues)
	for _, b := range g.Blocks {
		for i, v := range b.Values {
			index[v.ID] = int32(i)
		}
	}
	for v := range g.Instructions() {
		for i, a := range v.Args {
			switch {
			case r.dom.available(index, v, i):
			case v.Op.IsDebug():
				v.Args[i] = Poison(a.Type)
			case v.Op == OpPhi:
				v.Args[i] = r.atEnd(a, v.Targets[i])
			default:
				v.Args[i] = r.atStart(a, v.Block)
			}
		}
	}
	for i := 0; i < len(r.phis); i++ { // the list grows
		phi := r.phis[i]
		for _, p := range r.preds[phi.Block.ID] {
			phi.AddIncoming(r.atEnd(phi.of, p), p)
		}
	}
	r.install(g)
}

type definitionAt struct {
	value *Value
	block *Block
}

type addedPhi struct {
	*Value
	of *Value
}

type repair struct {
	dom      *DomTree
	preds    [][]*Block
	entering map[definitionAt]*Value
	phis     []addedPhi
}

func (r *repair) atEnd(v *Value, b *Block) *Value {
	if r.dom.Dominates(v.Block, b) {
		return v
	}
	return r.atStart(v, b)
}

func (r *repair) atStart(v *Value, b *Block) *Value {
	for len(r.preds[b.ID]) == 1 {
		if b = r.preds[b.ID][0]; r.dom.Dominates(v.Block, b) {
			return v
		}
	}
	if len(r.preds[b.ID]) == 0 {
		return Zero(v.Type)
	}
	at := definitionAt{v, b}
	if r.entering[at] == nil {
		r.entering[at] = b.Func.Adopt(&Value{Op: OpPhi, Type: v.Type, Block: b})
		r.phis = append(r.phis, addedPhi{r.entering[at], v})
	}
	return r.entering[at]
}

// install puts in their blocks the phis that really choose between values.
func (r *repair) install(g *Global) {
	same := map[*Value]*Value{}
	for changed := true; changed; {
		changed = false
		for _, phi := range r.phis {
			if same[phi.Value] != nil {
				continue
			}
			if only := onlyInput(phi.Value, same); only != nil {
				same[phi.Value], changed = only, true
			}
		}
	}
	added := make([][]*Value, g.NumBlocks)
	for _, phi := range r.phis {
		if same[phi.Value] == nil {
			added[phi.Block.ID] = append(added[phi.Block.ID], phi.Value)
		}
	}
	for _, b := range g.Blocks {
		if len(added[b.ID]) > 0 {
			b.Values = append(added[b.ID], b.Values...)
		}
	}
	g.Replace(same)
}

func onlyInput(phi *Value, same map[*Value]*Value) *Value {
	var only *Value
	for _, a := range phi.Args {
		switch a = resolve(same, a); {
		case a == phi, a == only, only != nil && only.IsZero() && a.IsZero():
		case only == nil:
			only = a
		default:
			return nil
		}
	}
	return only
}
