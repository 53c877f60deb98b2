package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Leaks lists the places where a secret shows, once for each context.
func (a *Analysis) Leaks() []Leak {
	return slices.DeleteFunc(a.LeaksAtLink(), func(l Leak) bool { return l.Hazard == ExchangeHazard })
}

// LeaksAtLink adds the atomic operations that compare, of which most ISAs make a loop with a branch.
// A translator does not look for them, since it must take the pexes of every release.
func (a *Analysis) LeaksAtLink() []Leak {
	a.refine()
	return slices.Clone(a.leaks)
}

// MarkedConstants reports each pnacl_secret that may be given a constant. The file with the mark has made a variable
// of those that it knew of. Any other may have been copied into the code, where no mark can follow it.
func (a *Analysis) MarkedConstants() (found []*diag.Error) {
	isReported := map[*object]bool{}
	for _, in := range a.instances {
		for v := range in.function.Instructions() {
			if v.CalleeName() != abi.SecretBytes {
				continue
			}
			for _, t := range in.operand(v, 1).pointees {
				if o := t.object; o.isFixed && o.function == nil && !o.isEmptyString && !t.isImprecise && !isReported[o] {
					isReported[o], found = true, append(found, Leak{Hazard: leak.MarkedConstantHazard, At: v, In: in.chain}.ReportOf(o.global))
				}
			}
		}
	}
	return found
}

func (a *Analysis) coarseLeaks(instances []*instance) (found []Leak) {
	for _, in := range instances {
		for v := range in.function.Instructions() {
			if h, why := in.hazardAt(v); why.Taint != 0 && !in.isExcused() {
				found = append(found, Leak{Hazard: h, At: v, Why: why.Why, In: in.chain})
			}
		}
	}
	return found
}

func (in *instance) hazardAt(v *ir.Value) (*Hazard, leak.Secrecy) {
	if v.Op == ir.OpCall && in.mayCallHost(v) && in.dependence(v).Taint != 0 {
		return OutputHazard, in.dependence(v)
	}
	return leak.HazardAt(v, in.control.Info, func(i int) leak.Secrecy { return in.operand(v, i).Secrecy }, in.values[v.ID].Secrecy, in.dependence(v))
}
