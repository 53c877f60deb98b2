package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
)

// The optimizer merges "if (secret) a = 1; else b = 1;" into one store through a chosen address. Splitting undoes
// that: the access is made once for each choice, under a branch that the linearizer then removes.

const (
	deepestAddress = 6
	mostChoices    = 64
)

// splitAddresses splits each access whose address a secret chooses among a few. It reports whether there was one.
func splitAddresses(leaks []taint.Leak, plans map[*ir.Global]*plan) bool {
	accesses := map[*ir.Global]map[*ir.Value]bool{}
	var functions []*ir.Global
	for _, l := range leaks {
		if f := l.Function(); l.Hazard == taint.AddressHazard && (l.At.Op == ir.OpLoad || l.At.Op == ir.OpStore) {
			if accesses[f] == nil {
				accesses[f], functions = map[*ir.Value]bool{}, append(functions, f)
			}
			accesses[f][l.At] = true
		}
	}
	found := false
	for _, f := range functions {
		control := taint.ControlOf(f, plans[f].Findings)
		s := control.Info
		choices := map[*ir.Value]*choice{}
		for v := range f.Instructions() {
			if accesses[f][v] {
				pointer := v.Args[v.PointerIndex()]
				c := findChoice(pointer, plans[f], s, deepestAddress)
				// Otherwise each option would still need a scan.
				if c != nil && (c.at.Type == ir.Ptr || countChoices(pointer, v.Block, plans[f], control, 2*deepestAddress) <= mostChoices) {
					choices[v] = c
				}
				found = found || choices[v] != nil
			}
		}
		for v := range f.Instructions() {
			if c := choices[v]; c != nil && c.at.Op == ir.OpPhi {
				c.numberEdges()
			}
		}
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			if choices[v] == nil {
				return v
			}
			return choices[v].split(b, v)
		})
		// An option may be defined on one side only. What it is on the others must not count as a choice.
		repairs := f.NumValues
		f.RepairSSA()
		changePhiInputs(f, func(phi, input *ir.Value) *ir.Value {
			if phi.ID >= repairs && input.IsZero() {
				return ir.Poison(input.Type)
			}
			return input
		})
	}
	return found
}

func changePhiInputs(f *ir.Global, change func(phi, input *ir.Value) *ir.Value) {
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			for i, a := range phi.Args {
				phi.Args[i] = change(phi, a)
			}
		}
	}
}

// forgetSplits gives a value to the inputs that splitting left without one.
func forgetSplits(f *ir.Global) {
	changePhiInputs(f, func(_, input *ir.Value) *ir.Value {
		if input.Op == ir.OpPoison {
			return ir.Zero(input.Type)
		}
		return input
	})
}

// choice is a value in an address that is one of a few others.
type choice struct {
	at       *ir.Value
	path     []*ir.Value // the computation from at to the address
	selector *ir.Value   // an index into options
	options  []*ir.Value
}

func findChoice(v *ir.Value, p *plan, s *cfg.Info, depth int) *choice {
	if depth == 0 || p.IsSecret[v] == nil || !v.Op.IsPure() && !marks.DescribesPlace(v) {
		return nil
	}
	switch {
	case v.Op == ir.OpSelect && v.Args[0].Type == ir.I1:
		return &choice{at: v, selector: v.Args[0], options: []*ir.Value{v.Args[2], v.Args[1]}}
	case v.Type == ir.I1:
		return &choice{at: v, selector: v, options: []*ir.Value{never, always}}
	case v.Op == ir.OpAnd && v.Args[1].Op == ir.OpConst && v.Type.Bits <= 64 && v.Args[1].Int&(v.Args[1].Int-1) == 0:
		return &choice{at: v, options: []*ir.Value{ir.Zero(v.Type), v.Args[1]}}
	case v.Op == ir.OpPhi:
		given := slices.DeleteFunc(slices.Clone(v.Args), func(a *ir.Value) bool { return a.Op == ir.OpPoison })
		if len(given) < 2 || len(given) > mostChoices || slices.ContainsFunc(v.Targets, func(from *ir.Block) bool { return s.IsBackEdge(from, v.Block) }) {
			return nil
		}
		return &choice{at: v, options: slices.Clone(v.Args)}
	}
	for _, a := range v.Args {
		if c := findChoice(a, p, s, depth-1); c != nil {
			c.path = append(c.path, v)
			return c
		}
	}
	return nil
}

// countChoices is how many values v has for given public ones. It stops counting above mostChoices.
func countChoices(v *ir.Value, at *ir.Block, p *plan, control *taint.Control, depth int) (n int) {
	const many = mostChoices + 1
	if p.IsSecret[v] == nil && control.Escapes(v, at) {
		return many
	} else if p.IsSecret[v] == nil {
		return 1
	}
	c := findChoice(v, p, control.Info, 1)
	switch {
	case depth == 0 || c == nil && (v.Op == ir.OpPhi || !v.Op.IsPure() && !marks.DescribesPlace(v)):
		return many
	case c != nil:
		for i := 0; i < len(c.options) && n < many; i++ {
			n += countChoices(c.options[i], at, p, control, depth-1)
		}
		return min(n, many)
	}
	n = 1
	for i := 0; i < len(v.Args) && n < many; i++ {
		n *= countChoices(v.Args[i], at, p, control, depth-1)
	}
	return min(n, many)
}

// numberEdges makes a phi's selector: the index of the edge that it came by.
func (c *choice) numberEdges() {
	c.selector = c.at.Block.NewPhi(ir.I32)
	for _, from := range c.at.Targets {
		c.selector.AddIncoming(ir.Const32(int64(slices.Index(c.at.Targets, from))), from)
	}
}

func (c *choice) split(b *ir.Builder, access *ir.Value) *ir.Value {
	if c.selector == nil {
		c.selector = b.Compare(ir.NE, c.at, c.options[0])
	}
	dispatch, join, phi := b.Switch(c.selector, nil), b.NewBlock(), &ir.Value{Op: ir.OpPhi, Type: access.Type}
	for i, value := range c.options {
		if value.Op == ir.OpPoison { // an earlier split has left it, on a way that does not lead here
			continue
		}
		if b.Block = b.NewBlock(); dispatch.Targets[0] == nil {
			dispatch.Targets[0] = b.Block
		} else {
			dispatch.AddCase(ir.Const(c.selector.Type, int64(i)), b.Block)
		}
		old := c.at
		for _, v := range append(slices.Clip(c.path), access) {
			copied := *v
			copied.Args = slices.Clone(v.Args)
			if v == access {
				copied.Args[v.PointerIndex()] = value
			} else {
				copied.Args[slices.Index(v.Args, old)] = value
			}
			old, value = v, b.Emit(&copied)
		}
		phi.AddIncoming(value, b.Jump(join).Block)
	}
	if b.Block = join; access.Op == ir.OpStore {
		return nil
	}
	return b.Emit(phi)
}
