package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Check finds the first way in which m is not well-formed: in its shape, its types or its dominance.
// It skips bodies that are not loaded. Passes may rely on all that it checks.
func Check(m *Module) error {
	c := &checker{constants: map[*Value]bool{}, members: make(map[*Global]bool, len(m.Globals))}
	names := make(map[string]bool, len(m.Globals))
	for _, g := range m.Globals {
		if g.Name != "" && names[g.Name] {
			return fmt.Errorf("malformed IR: two globals are named %s", g.Name)
		}
		names[g.Name], c.members[g] = true, true
	}
	for _, g := range m.Globals {
		if err := c.global(g); err != nil {
			return fmt.Errorf("malformed IR in %s: %w", g.Name, err)
		}
	}
	return nil
}

// maxConstantDepth bounds the nesting of constants, and so the recursion of every pass over them.
const maxConstantDepth = 1000

type checker struct {
	constants map[*Value]bool
	members   map[*Global]bool
}

func (c *checker) global(g *Global) error {
	switch {
	case g.Type == nil || g.Kind == Function && g.Type.Kind != FuncKind:
		return fmt.Errorf("it cannot have the type %v", g.Type)
	case g.Align&(g.Align-1) != 0:
		return errors.New("its alignment is not a power of two")
	case g.Kind == Alias && (g.Init == nil || g.Init.Type != Ptr):
		return errors.New("an alias needs a pointer as its target")
	case g.Kind == Variable && g.Init != nil && g.Init.Type != g.Type:
		return fmt.Errorf("a variable of type %v has an initializer of type %v", g.Type, g.Init.Type)
	case g.Kind == Function && g.Init != nil, g.Kind != Function && len(g.Blocks) > 0:
		return errors.New("it is both a function and a variable")
	}
	for _, v := range [...]*Value{g.Init, g.Personality} {
		if v != nil {
			if err := c.constant(v, 0); err != nil {
				return err
			}
		}
	}
	if len(g.Blocks) == 0 {
		return nil
	}
	return c.body(g)
}

func (c *checker) constant(v *Value, depth int) error {
	switch {
	case v == nil || v.Type == nil || v.Op == OpInvalid || !v.IsConstant():
		return errors.New("a constant is missing, or holds something that is not constant")
	case v.Op == OpGlobal && !c.members[v.Global]:
		return fmt.Errorf("it uses %s, which is not in the module", v.Global.Name)
	case depth > maxConstantDepth:
		return fmt.Errorf("constants nest more than %d deep", maxConstantDepth)
	case len(v.Args) > 0 && c.constants[v]:
		return nil
	}
	for _, a := range v.Args {
		if err := c.constant(a, depth+1); err != nil {
			return err
		}
	}
	if !wellTyped(v, nil) {
		return illTyped(v)
	}
	if len(v.Args) > 0 {
		c.constants[v] = true
	}
	return nil
}

// placement is where each value of a function is defined, by ID.
type placement struct {
	values []*Value
	index  []int32
	blocks []*Block
}

func place(g *Global) (*placement, error) {
	p := &placement{make([]*Value, g.NumValues), make([]int32, g.NumValues), make([]*Block, g.NumBlocks)}
	define := func(v *Value, index int) error {
		if v == nil || v.Type == nil || !v.IsLocal() || v.ID < 0 || v.ID >= g.NumValues || p.values[v.ID] != nil {
			return errors.New("a value is incomplete, stands twice, or shares its ID")
		}
		p.values[v.ID], p.index[v.ID] = v, int32(index)
		return nil
	}
	if len(g.Params) != len(g.Type.Fields) {
		return nil, fmt.Errorf("it has %d parameters and the type %v", len(g.Params), g.Type)
	}
	for i, v := range g.Params {
		if err := define(v, 0); err != nil {
			return nil, err
		}
		if v.Op != OpParam || v.Type != g.Type.Fields[i] {
			return nil, fmt.Errorf("parameter %d does not fit the type %v", i, g.Type)
		}
	}
	for _, b := range g.Blocks {
		if b.Func != g || b.ID >= g.NumBlocks || p.blocks[b.ID] != nil {
			return nil, errors.New("a block stands twice, or belongs to another function")
		}
		p.blocks[b.ID] = b
		for i, v := range b.Values {
			if err := define(v, i); err != nil {
				return nil, err
			}
			switch {
			case v.Block != b || v.Op == OpParam:
				return nil, fmt.Errorf("%v does not belong to its block", v.Op)
			case v.Op.IsTerminator() && i != len(b.Values)-1:
				return nil, fmt.Errorf("%v stands in the middle of a block", v.Op)
			case v.Op == OpPhi && i > 0 && b.Values[i-1].Op != OpPhi:
				return nil, errors.New("a phi stands after another instruction")
			}
		}
		if b.Terminator() == nil {
			return nil, errors.New("a block has no terminator")
		}
	}
	for v := range g.Instructions() {
		for _, t := range v.Targets {
			if t == nil || t.ID >= g.NumBlocks || p.blocks[t.ID] != t {
				return nil, fmt.Errorf("%v names a block that is not in the function", v.Op)
			}
		}
	}
	return p, nil
}

func (c *checker) body(g *Global) error {
	p, err := place(g)
	if err != nil {
		return err
	}
	preds := g.Preds()
	if entry := g.Blocks[0]; len(preds[entry.ID]) > 0 || len(entry.Phis()) > 0 {
		return errors.New("the entry block has a predecessor or a phi")
	}
	for v := range g.Instructions() {
		for _, a := range v.Args {
			if err := c.operand(p, v, a); err != nil {
				return err
			}
		}
		if !wellTyped(v, g) {
			return illTyped(v)
		}
	}
	if err := checkPhis(g, preds); err != nil {
		return err
	}
	dom := g.Dominators()
	for v := range g.Instructions() {
		for i, a := range v.Args {
			if !v.Op.IsDebug() && !dom.available(p.index, v, i) {
				return fmt.Errorf("%v uses the result of %v where that may not have run", v.Op, a.Op)
			}
		}
	}
	return nil
}

func (c *checker) operand(p *placement, user, a *Value) error {
	switch {
	case a == nil || a.Type == nil:
		return fmt.Errorf("%v lacks an operand", user.Op)
	case a.IsLocal():
		if a.ID < 0 || int(a.ID) >= len(p.values) || p.values[a.ID] != a {
			return fmt.Errorf("%v uses the result of %v, which is not in the function", user.Op, a.Op)
		}
		return nil
	case a.Op == OpAsm, a.Op == OpMetadata:
		if !user.Op.IsCall() && !user.Op.IsDebug() {
			return fmt.Errorf("%v cannot have %v as an operand", user.Op, a.Op)
		}
		return nil
	case user.Op.IsDebug(): // it may name a global that has been stripped
		return nil
	}
	return c.constant(a, 0)
}

// available reports whether operand i of user is defined on every path to it. index is each value's place in its block.
func (d *DomTree) available(index []int32, user *Value, i int) bool {
	a, at := user.Args[i], user.Block
	if !a.IsLocal() || a.Op == OpParam {
		return true
	}
	if user.Op == OpPhi {
		at = user.Targets[i]
	}
	switch {
	case a.Op == OpInvoke: // its result exists only along the normal edge
		return d.Dominates(a.Targets[0], at) && d.Dominates(a.Block, at) || user.Op == OpPhi && at == a.Block && user.Block == a.Targets[0]
	case a.Block == at && user.Op != OpPhi:
		return index[a.ID] < index[user.ID] || !d.Reaches(at)
	}
	return d.Dominates(a.Block, at)
}

func checkPhis(g *Global, preds [][]*Block) error {
	edges := make([]int, g.NumBlocks)
	for _, b := range g.Blocks {
		for _, phi := range b.Phis() {
			for _, p := range preds[b.ID] {
				edges[p.ID]++
			}
			for _, t := range phi.Targets {
				edges[t.ID]--
			}
			if len(phi.Targets) != len(preds[b.ID]) || slices.ContainsFunc(phi.Targets, func(t *Block) bool { return edges[t.ID] != 0 }) {
				return errors.New("a phi does not have one input for each edge into its block")
			}
		}
	}
	return nil
}

func illTyped(v *Value) error {
	const shown = 8
	operands := make([]*Type, 0, shown)
	for _, a := range v.Args[:min(len(v.Args), shown)] {
		operands = append(operands, a.Type)
	}
	return fmt.Errorf("%v of type %v cannot have the operands %v", v.Op, v.Type, operands)
}
