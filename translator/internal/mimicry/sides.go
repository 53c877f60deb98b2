package mimicry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A side starts with activating branches, and ends at their label. Whatever llc puts between the two, with the functions
// that it calls, may run in mimicry mode. qualify.go makes all that persistent.

const (
	sideLabel = ".Lside."
	// leaveMimicry clears the counter of activations: csrwi 0x7ff, 0.
	leaveMimicry = 0x7ff05073
)

// side is one that has begun, and not yet ended.
type side struct {
	holds []condition // whenever the processor is in standard mode
	label string
	outer *side
}

func (s *side) implies(c condition) bool {
	for ; s != nil; s = s.outer {
		if slices.Contains(s.holds, c) {
			return true
		}
	}
	return c.outcome && c.bit.CalleeName() == abi.IsStandardMode
}

func isConjunction(c condition) bool {
	return c.bit.Op == ir.OpAnd && c.outcome || c.bit.Op == ir.OpOr && !c.outcome
}

func (c condition) part(i int) condition { return conditionOf(c.bit.Args[i], c.outcome) }

const deepestConjunction = 6

func conjuncts(c condition, depth int) []condition {
	if !isConjunction(c) || depth == 0 {
		return []condition{c}
	}
	return slices.Concat([]condition{c}, conjuncts(c.part(0), depth-1), conjuncts(c.part(1), depth-1))
}

// remaining lists the parts of a condition that the mode does not tell.
func (s *side) remaining(c condition, depth int) []condition {
	if s.implies(c) {
		return nil
	} else if isConjunction(c) && depth > 0 {
		if parts := slices.Concat(s.remaining(c.part(0), depth-1), s.remaining(c.part(1), depth-1)); !slices.Equal(parts, []condition{c.part(0), c.part(1)}) {
			return parts
		}
	}
	return []condition{c}
}

// simplified is what a region must test. Its bit is nil if that is nothing.
func (f *function) simplified(c condition) condition {
	switch parts := f.side.remaining(c, deepestConjunction); len(parts) {
	case 0:
		return condition{}
	case 1:
		return parts[0]
	}
	return c
}

func isAboutMode(v *ir.Value) bool {
	name := v.CalleeName()
	return name == abi.BeginSide || name == abi.EndSide || name == abi.IsStandardMode
}

func (f *function) beginSide(bit *ir.Value) {
	c, a := conditionOf(bit, true), &assembler{function: f}
	f.sides++
	label := fmt.Sprint(sideLabel, f.Block.Func.Name, ".", f.sides)
	for _, test := range f.tests(f.simplified(c)) {
		b := f.unless(test)
		a.line(".insn b %#x, %d, %v, %v, %s", activatingBranch, b.funct3, a.read(b.x), a.read(b.y), label)
	}
	a.line("# %s", label)
	a.call(false).Attrs = neverCopied
	f.side = &side{conjuncts(c, deepestConjunction), label, f.side}
}

func (f *function) endSide() {
	f.statement(f.side.label + ":").Attrs = neverCopied
	f.side = f.side.outer
}

var neverCopied = &ir.AttrList{Func: ir.AttrSet{{Kind: ir.AttrConvergent}}}

func (f *function) statement(text string) *ir.Value {
	a := &assembler{function: f}
	a.line("%s", text)
	return a.call(false)
}

// readModes puts each question about the mode that is left in a register.
func (f *function) readModes(g *ir.Global) {
	g.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.CalleeName() != abi.IsStandardMode {
			return v
		}
		f.Builder = *b
		a := &assembler{function: f}
		a.compute(a.output(ir.Const32(0)), ir.Const32(1))
		return b.Compare(ir.NE, a.call(false), ir.Const32(0))
	})
}

// leaveBeforeTraps lets the runtime start in standard mode, in all that the functions with sides may call.
func leaveBeforeTraps(withSides []*ir.Global) {
	for g := range ir.Reachable(withSides...) {
		for _, b := range g.Blocks {
			if n := len(b.Values); n > 1 && b.Values[n-1].Op == ir.OpUnreachable {
				trap := slices.Clone(b.Values[n-2:])
				b.Values = b.Values[:n-2]
				f := &function{Builder: ir.Builder{Block: b, Loc: trap[0].Loc}, hasModes: true}
				f.statement(fmt.Sprintf(".insn %#x", leaveMimicry))
				b.Values = append(b.Values, trap...)
			}
		}
	}
}

// Lengthen lets the sides of a shard be longer than a branch reaches: each then ends at a jump that stands at its start.
// It reports whether there is a side.
func Lengthen(shard *ir.Module) (changed bool) {
	for _, g := range shard.Functions() {
		for v := range g.Instructions() {
			if v.Op != ir.OpCall || v.Args[0].Op != ir.OpAsm {
				continue
			}
			asm := v.Args[0].Extra.Asm
			if branches, number, ok := strings.Cut(asm.Text, "# "+sideLabel); ok {
				asm.Text, changed = fmt.Sprintf("%sj 1f\n%s: j %[2]s.after\n1:", branches, sideLabel+number), true
			} else if label, ok := strings.CutSuffix(asm.Text, ":"); ok && strings.HasPrefix(label, sideLabel) {
				asm.Text = fmt.Sprintf("j %s\n%[1]s.after:", label)
			}
		}
	}
	return changed
}
