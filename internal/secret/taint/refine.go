package taint

// Both analyses err towards a secret, so a value is one only if both say so. This one is quick and always ends, and
// runs first. Only if it finds a leak does package flow run, which asks this one about all that it cannot see.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/flow"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

type refinement struct {
	module    *ir.Module
	isRefined bool
	leaks     []Leak
	precise   *flow.Result // nil if it did not run
}

// Coarse leaves out the refinement, for a caller that would rather have more secrets than wait.
func (a *Analysis) Coarse() *Analysis {
	a.isRefined, a.leaks = true, a.coarseLeaks(a.instances)
	return a
}

func (a *Analysis) refine() {
	if a.isRefined || len(a.Coarse().leaks) == 0 {
		return
	}
	result := flow.Analyse(a.module, newOracle(a))
	if a.precise = &result; result.IsComplete {
		isFound := map[*ir.Value]bool{}
		for _, l := range a.leaks {
			isFound[l.At] = true
		}
		a.leaks = slices.DeleteFunc(result.Leaks, func(l Leak) bool { return !isFound[l.At] })
	} else {
		a.leaks = nil
	}
	covered := slices.DeleteFunc(slices.Clone(a.instances), func(in *instance) bool { return !in.isCovered && result.IsComplete })
	for _, l := range a.coarseLeaks(covered) {
		l.IsCoarse = true
		a.leaks = append(a.leaks, l)
	}
	if len(a.leaks) > 0 && a.isCut && a.effort < fullEffort {
		a.analyse(a.module, fullEffort)
		a.refine()
	}
}

// confirms reports whether the refinement, too, takes v for a secret.
func (in *instance) confirms(v *ir.Value) bool {
	precise := in.analysis.precise
	if precise == nil || !precise.IsComplete || in.isCovered {
		return true
	}
	secrets := precise.Secrets[in.function]
	return int(v.ID) < len(secrets) && secrets[v.ID] != nil
}

// oracle is the analysis as a flow.Coarse.
type oracle struct {
	*Analysis
	entered map[*ir.Value][]*instance // by call
	matters map[*ir.Value]bool
	copies  map[*ir.Value]leak.Secrecy
	callees map[*ir.Value][]*ir.Global
}

func newOracle(a *Analysis) *oracle {
	o := &oracle{a, map[*ir.Value][]*instance{}, map[*ir.Value]bool{}, map[*ir.Value]leak.Secrecy{}, map[*ir.Value][]*ir.Global{}}
	work := slices.DeleteFunc(slices.Clone(a.instances), func(in *instance) bool { return !in.touchesSecrets() })
	matters := map[*instance]bool{}
	for i := 0; i < len(work); i++ { // the list grows
		if in := work[i]; !matters[in] {
			matters[in], work = true, append(work, in.callers...)
		}
	}
	for _, in := range a.instances {
		for call, callee := range in.callees {
			o.entered[call.at], o.matters[call.at] = append(o.entered[call.at], callee), o.matters[call.at] || matters[callee]
		}
	}
	return o
}

// touchesSecrets also counts the marks and the copies, which have no secret result.
func (in *instance) touchesSecrets() bool {
	if slices.ContainsFunc(in.values, func(v abstractValue) bool { return v.Taint != 0 }) {
		return true
	}
	for v := range in.function.Instructions() {
		if marks.IsSource(v) || v.CalleeName() == abi.PublicBytes || marks.IsCopier(v.CalleeName()) && in.copied(v).Taint != 0 {
			return true
		}
	}
	return false
}

// copied is the secrecy of what a call reads, if it copies.
func (in *instance) copied(call *ir.Value) leak.Secrecy {
	from, size := 1, int64(unbounded) // as realloc does
	if len(call.Args) == 4 {
		from, size = 2, sizeOf(call.Args[3])
	} else if len(call.Args) == 1 {
		return leak.Secrecy{}
	}
	in.current = call
	return in.load(in.operand(call, from), size).Secrecy
}

func (o *oracle) Secrets(f *ir.Global) []leak.Secrecy {
	all := make([]leak.Secrecy, f.NumValues)
	for _, in := range o.instancesOf[f] {
		for id := range in.values {
			all[id] = all[id].With(in.values[id].Secrecy)
		}
	}
	return all
}

func (o *oracle) Copies(call *ir.Value) leak.Secrecy {
	all, isKnown := o.copies[call]
	if !isKnown {
		for _, in := range o.instancesOf[call.Block.Func] {
			all = all.With(in.copied(call))
		}
		o.copies[call] = all
	}
	return all
}

func (o *oracle) Callees(call *ir.Value) (functions []*ir.Global, mayBeHosts bool) {
	if callee := call.Callee(); callee != nil {
		return []*ir.Global{callee}, false
	}
	instances := o.instancesOf[call.Block.Func]
	if _, isKnown := o.callees[call]; !isKnown {
		isListed := map[*ir.Global]bool{}
		for _, in := range instances {
			for _, f := range in.calleesOf(call) {
				if !isListed[f] {
					isListed[f], functions = true, append(functions, f)
				}
			}
		}
		o.callees[call] = functions
	}
	return o.callees[call], o.host != nil && slices.ContainsFunc(instances, func(in *instance) bool { return in.mayCallHost(call) })
}

func (o *oracle) Threads(call *ir.Value) (functions []*ir.Global) {
	if !startsThread(call) {
		return nil
	}
	for _, in := range o.instancesOf[call.Block.Func] {
		for _, f := range in.threadFunctions(call) {
			if !slices.Contains(functions, f) {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

func (o *oracle) Matters(call *ir.Value) bool { return o.matters[call] }

func (o *oracle) Cover(call *ir.Value) {
	for work := slices.Clone(o.entered[call]); len(work) > 0; {
		in := work[len(work)-1]
		if work = work[:len(work)-1]; !in.isCovered {
			in.isCovered = true
			for _, callee := range in.callees {
				work = append(work, callee)
			}
		}
	}
}

func (o *oracle) Covers(f *ir.Global) bool {
	return slices.ContainsFunc(o.instancesOf[f], func(in *instance) bool { return in.isCovered })
}

func (o *oracle) HostCalls() (functions []*ir.Global) {
	for _, in := range o.instances {
		if in.isCalledFromOutside {
			functions = append(functions, in.function)
		}
	}
	return functions
}
