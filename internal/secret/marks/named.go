package marks

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A route is a value that leads to marked bytes after some loads.
type route struct {
	*ir.Value
	loads int
}

const mostLoads = 3

// Named lists the variables of an unoptimized file that pnacl_secret may be given, and those that hold a pointer on
// the way there. It follows pointers backwards through variables and direct calls, but not through the heap.
func Named(m *ir.Module) (variables []*ir.Value) {
	var work []route
	flowsInto := map[*ir.Value][]route{} // by parameter, variable or function; loads is added to that of the route
	for _, f := range m.Functions() {
		for v := range f.Instructions() {
			switch name := v.CalleeName(); {
			case name == abi.SecretBytes && IsOfBytes(v):
				work = append(work, route{v.Args[1], 0})
			case v.Op == ir.OpStore:
				to := VariableOf(v.Args[1])
				flowsInto[to] = append(flowsInto[to], route{v.Args[0], -1})
			case strings.HasPrefix(name, "llvm.memcpy."):
				to := VariableOf(v.Args[1])
				flowsInto[to] = append(flowsInto[to], route{v.Args[2], 0})
			case v.Op == ir.OpRet && len(v.Args) == 1:
				flowsInto[f.Ref()] = append(flowsInto[f.Ref()], route{v.Args[0], 0})
			case v.Callee() != nil:
				args := v.CallArgs()
				for i, p := range v.Callee().Params[:min(len(args), len(v.Callee().Params))] {
					flowsInto[p] = append(flowsInto[p], route{args[i], 0})
				}
			}
		}
	}
	seen, isListed := map[route]bool{}, map[*ir.Value]bool{}
	for len(work) > 0 {
		r := work[len(work)-1]
		work = work[:len(work)-1]
		if r.Value = VariableOf(r.Value); seen[r] || r.loads < 0 || r.loads > mostLoads {
			continue
		}
		seen[r] = true
		follow := func(routes ...route) {
			for _, next := range routes {
				work = append(work, route{next.Value, r.loads + next.loads})
			}
		}
		switch {
		case r.Op == ir.OpAlloca, r.Op == ir.OpGlobal && r.Global.Kind == ir.Variable:
			if !isListed[r.Value] {
				isListed[r.Value], variables = true, append(variables, r.Value)
			}
			if r.Op == ir.OpGlobal && r.Global.Init != nil {
				follow(route{r.Global.Init, -1})
			}
			if r.loads > 0 {
				follow(flowsInto[r.Value]...)
			}
		case r.Op == ir.OpParam:
			follow(flowsInto[r.Value]...)
		case r.Op == ir.OpLoad:
			follow(route{r.Args[0], 1})
		case r.Callee() != nil:
			follow(flowsInto[r.Callee().Ref()]...)
		case r.IsConstant() || slices.Contains([]ir.Op{ir.OpPhi, ir.OpSelect, ir.OpIntToPtr, ir.OpPtrToInt}, r.Op):
			for _, a := range r.Args {
				follow(route{a, 0})
			}
		}
	}
	return variables
}

// HideConstants makes a variable of each constant that pnacl_secret names. The optimizer would copy its value into the code.
func HideConstants(m *ir.Module) {
	for _, v := range Named(m) {
		if v.Op == ir.OpGlobal {
			v.Global.Constant = false
		}
	}
}
