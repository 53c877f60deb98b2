package fold

// One walk in reverse postorder finds the integers that are constant. It keeps track of the edges that constant
// conditions rule out, so a phi counts only the inputs that can arrive. What comes round a loop counts as unknown.

import "github.com/rules-pnacl/pnacl/internal/ir"

type propagation struct {
	known []*ir.Value // by value ID: the constant, or nil
	dead  []bool      // by block ID
	only  []*ir.Block // by block ID: the one successor that it can go to, or nil
}

// Constants replaces each integer that has only one possible value by that value.
func Constants(f *ir.Global) {
	p := propagation{make([]*ir.Value, f.NumValues), make([]bool, f.NumBlocks), make([]*ir.Block, f.NumBlocks)}
	tree, preds := f.Dominators(), f.Preds()
	replaced := map[*ir.Value]*ir.Value{}
	for i, b := range tree.Order {
		p.dead[b.ID] = i > 0
		for _, from := range preds[b.ID] {
			if !tree.Dominates(b, from) && p.canGo(from, b) {
				p.dead[b.ID] = false
			}
		}
		if p.dead[b.ID] {
			continue
		}
		for _, v := range b.Values {
			if c := p.evaluate(v); c != nil {
				p.known[v.ID], replaced[v] = c, c
			}
		}
		if end := b.Terminator(); len(end.Args) > 0 {
			p.only[b.ID] = destination(end, p.constant(end.Args[0]))
		}
	}
	if len(replaced) > 0 {
		f.Replace(replaced)
		f.RemoveValues(func(v *ir.Value) bool { return replaced[v] != nil })
	}
}

func (p *propagation) canGo(from, to *ir.Block) bool {
	return !p.dead[from.ID] && (p.only[from.ID] == nil || p.only[from.ID] == to)
}

// constant is the value of v if it is known to be an integer of at most 64 bits, or else nil.
func (p *propagation) constant(v *ir.Value) *ir.Value {
	if v.IsLocal() {
		return p.known[v.ID]
	}
	return literal(v)
}

func literal(v *ir.Value) *ir.Value {
	if v.Op == ir.OpConst && isWord(v.Type) {
		return v
	}
	return nil
}

func isWord(t *ir.Type) bool { return t != nil && t.Kind == ir.IntKind && t.Bits <= 64 }

func (p *propagation) evaluate(v *ir.Value) *ir.Value {
	if !isWord(v.Type) || len(v.Args) == 0 {
		return nil
	}
	x := p.constant(v.Args[0])
	switch {
	case v.Op == ir.OpPhi:
		return p.phi(v)
	case v.Op == ir.OpLoad:
		return load(v)
	case v.Op == ir.OpICmp && v.Args[0].Type == ir.Ptr:
		return compareWithNull(v.Pred, v.Args[0], v.Args[1])
	case v.Op == ir.OpICmp:
		return compare(v.Pred, x, p.constant(v.Args[1]))
	case v.Op.IsBinary():
		return arithmetic(v.Op, x, p.constant(v.Args[1]))
	case x == nil:
		return nil
	case v.Op == ir.OpSelect:
		return p.constant(v.Args[2-x.Int])
	case v.Op == ir.OpTrunc, v.Op == ir.OpZExt, v.Op == ir.OpFreeze:
		return ir.ConstBits(v.Type, x.Int)
	case v.Op == ir.OpSExt:
		return ir.Const(v.Type, x.Signed())
	}
	return nil
}

func (p *propagation) phi(v *ir.Value) (result *ir.Value) {
	for i, input := range v.Args {
		if input == v || !p.canGo(v.Targets[i], v.Block) {
			continue
		}
		c := p.constant(input)
		if c == nil || result != nil && result.Int != c.Int {
			return nil
		}
		result = c
	}
	return result
}

// load folds the read of a whole constant variable.
func load(v *ir.Value) *ir.Value {
	g := v.Args[0].Global
	if g == nil || v.Flags&ir.Volatile != 0 || v.Order != ir.NotAtomic ||
		!g.Constant || g.ExternallyInitialized || !g.Linkage.IsLocal() || g.Init == nil || g.Type != v.Type {
		return nil
	}
	return literal(g.Init)
}

// compareWithNull knows that what the program defines has an address.
func compareWithNull(pred ir.Pred, x, y *ir.Value) *ir.Value {
	if x.Op == ir.OpZero {
		x, y = y, x
	}
	defined := x.Op == ir.OpGlobal && x.Global.Kind != ir.Alias && !x.Global.IsDeclaration()
	if pred != ir.EQ && pred != ir.NE || y.Op != ir.OpZero || !defined && x.Op != ir.OpZero {
		return nil
	}
	return ir.Bool(defined == (pred == ir.NE))
}
