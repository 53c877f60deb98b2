package linearize

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/taint"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// withoutRepairable drops the leaks that may have a repair.
func withoutRepairable(leaks []taint.Leak) []taint.Leak {
	repairable := []*taint.Hazard{taint.BranchHazard, taint.LoopHazard, taint.ConstantHazard, taint.DivisionHazard, taint.AddressHazard}
	return slices.DeleteFunc(leaks, func(l taint.Leak) bool { return slices.Contains(repairable, l.Hazard) })
}

// isHopeless reports whether a secret has spread through a whole library. Splitting its accesses would only
// multiply code that is refused anyway.
func isHopeless(leaks []taint.Leak) bool {
	const many = 10_000
	return len(leaks) > many && slices.ContainsFunc(leaks, func(l taint.Leak) bool { return l.Hazard == taint.OutputHazard })
}

// Try linearizes m for no ISA in particular, to learn at link time whether a translator could. m is then of no use.
// It returns what each repair of data flow costs.
func Try(m *ir.Module) (costs []*diag.Error, err error) {
	h, err := linearizeProgram(m, (*taint.Analysis).LeaksAtLink, &isa.Target{Bits: 32, IntegerOnly: true})
	if err != nil {
		return nil, err
	}
	return h.costs, nil
}

// Run removes the secret branches of m, and lowers the result as Lower does. It fails if a secret would still show.
func Run(m *ir.Module, target *isa.Target) error {
	h, err := linearizeProgram(m, (*taint.Analysis).Leaks, target)
	if err == nil {
		h.lowerAll(target)
	}
	return err
}

func linearizeProgram(m *ir.Module, refused func(*taint.Analysis) []taint.Leak, target *isa.Target) (*hardener, error) {
	const mostRewrites = 10
	a := taint.Analyse(m)
	plans := plansOf(a)
	for range mostRewrites {
		leaks := a.Leaks()
		if isHopeless(leaks) {
			return nil, taint.Join(taint.Reports(withoutRepairable(leaks)))
		}
		if !separateNests(leaks) && !restorePublicValues(leaks, plans) && !unfold(m, leaks, plans) && !splitAddresses(leaks, plans) {
			break
		}
		a = taint.Analyse(m)
		plans = plansOf(a)
	}
	h := newHardener(m, plans, target)
	h.hasAtomics, h.sharesMemory = !target.IntegerOnly, a.SharesMemory()
	leaks := refused(a)
	h.copyForPublicCalls(a, leaks)
	h.acceptLeaks(a.LeaksAtLink(), func(hazard *taint.Hazard) bool { return hazard == taint.ExchangeHazard })
	counts := map[*ir.Global]int32{}
	for _, f := range m.Functions() {
		counts[f] = f.NumValues
	}
	found := h.repairAll(a, leaks)
	for _, f := range m.Functions() {
		h.markPublic(f, counts[f])
	}
	h.linearizeAll()
	h.keepRecords()
	for _, f := range m.Functions() {
		forgetSplits(f)
	}
	for _, e := range h.errors {
		if !slices.ContainsFunc(found, func(other *diag.Error) bool { return other.Pos == e.Pos }) {
			found = append(found, e)
		}
	}
	return h, taint.Join(taint.InSourceOrder(found))
}

// Lower makes what is branch-free in the IR stay so on target. It leaves secret branches as they are.
func Lower(m *ir.Module, a *taint.Analysis, target *isa.Target) {
	h := newHardener(m, plansOf(a), target)
	h.acceptLeaks(a.LeaksAtLink(), func(hazard *taint.Hazard) bool { return hazard != taint.ConstantHazard })
	for _, f := range m.Functions() {
		h.markPublic(f, f.NumValues)
	}
	h.lowerAll(target)
}

func (h *hardener) lowerAll(target *isa.Target) {
	for f := range h.module.EachFunction() {
		if p := h.plans[f]; p != nil && (h.touched[f] || len(p.IsSecret) > 0) {
			if h.lower(f, p, target); !p.hasLeaks {
				h.markSecret(f, p)
			}
		}
	}
}

// lower makes a function's work on secrets branch-free for the code generator.
func (h *hardener) lower(f *ir.Global, p *plan, target *isa.Target) {
	if h.touched[f] {
		f.RemoveDeadValues(func(v *ir.Value) bool { return v.Op.IsPure() && !v.Op.IsDivision() })
		h.breakUp(f)
	}
	firstNew := f.NumValues
	isSecret := func(v *ir.Value) bool { return p.IsSecret[v] != nil || p.made[v] || v.ID >= firstNew }
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isSecret(v) {
			return v
		}
		return expander{b, h.symbols, target.Bits == 32}.expand(v)
	})
	if target.IsRISCV() {
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			if !isSecret(v) && (v.Op != ir.OpICmp || !h.touched[f]) { // the linearizer compares for a switch
				return v
			}
			return splitter{expander{b, h.symbols, target.Bits == 32}, ir.Int(target.Bits), h.opaque}.split(v)
		})
	}
	masks := map[conjunction]*ir.Value{}
	var mimic *ir.Symbols
	if target.Mimicry {
		mimic = h.symbols
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isSecret(v) {
			return v
		}
		return masker{b, h.symbols.Find(abi.Opaque), masks, mimic}.lower(v)
	})
}

// breakUp cuts the long blocks that linearization makes, on which llc takes quadratic time. It would join them again
// but for a branch, which is never taken.
func (h *hardener) breakUp(f *ir.Global) {
	const longest = 500
	var block *ir.Block
	allocas, length := 0, 0
	for _, v := range f.Blocks[0].Values {
		if v.Op == ir.OpAlloca {
			allocas++
		}
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if b.Block != block {
			block, length = b.Block, 0
		}
		if v.Op == ir.OpAlloca {
			allocas--
		} else if !v.Op.IsDebug() && v.Op != ir.OpPhi && allocas <= 0 {
			length++
		}
		if length > longest {
			stop, next := &ir.Builder{Block: b.NewBlock(), Loc: b.Loc}, b.NewBlock()
			b.BranchRarely(b.Compare(ir.NE, b.Call(h.opaque, ir.Const32(int64(next.ID))), ir.Const32(int64(next.ID))), stop.Block, next)
			stop.Unreachable()
			b.Block = next
		}
		return v
	})
}
