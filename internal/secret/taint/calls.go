package taint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// findAllocating finds the functions from which direct calls lead to an allocator.
func findAllocating(m *ir.Module) map[*ir.Global]bool {
	found, callers := map[*ir.Global]bool{}, map[*ir.Global][]*ir.Global{}
	var work []*ir.Global
	for _, f := range m.Functions() {
		if marks.IsAllocator(f.Name) && !strings.HasSuffix(f.Name, "free") {
			work = append(work, f)
		}
		for v := range f.Instructions() {
			if callee := v.Callee(); callee != nil {
				callers[callee] = append(callers[callee], f)
			}
		}
	}
	for i := 0; i < len(work); i++ { // the list grows
		if f := work[i]; !found[f] {
			found[f], work = true, append(work, callers[f]...)
		}
	}
	return found
}

func (in *instance) call(v *ir.Value) (result abstractValue) {
	if kind, ok := marks.Of(v); ok {
		return in.mark(v, kind)
	}
	if v.CalleeName() == abi.SecretBytes { // without a time, pnacl_public can say nothing
		in.store(in.operand(v, 1), sizeOf(v.Args[2]), abstractValue{Secrecy: in.live(leak.Secrecy{Taint: leak.Lasting, Why: leak.Source(v)})})
	}
	if in.mayCallHost(v) {
		result = in.callHost(v)
	}
	for _, callee := range in.calleesOf(v) {
		switch {
		case marks.IsCopier(callee.Name) && len(v.Args) == 4:
			result.join(in.copier(v, callee.Name))
		case marks.IsAllocator(callee.Name):
			result.join(in.allocator(v, callee.Name))
		case callee.IsDeclaration():
			result.join(in.builtin(v, callee.Name))
		case startsThread(v):
			result.join(in.startThread(v))
		case marks.IsMapper(callee.Name):
			result.join(in.mapper(v, callee))
		default:
			result.join(in.enter(v, callee, v.Args[1:]))
		}
	}
	return result
}

func (in *instance) calleesOf(call *ir.Value) []*ir.Global {
	if callee := call.Callee(); callee != nil {
		return []*ir.Global{callee}
	}
	return in.functionsAt(in.operand(call, 0), call)
}

// functionsAt lists the targets of a pointer that fit a call.
func (in *instance) functionsAt(pointer abstractValue, call *ir.Value) (functions []*ir.Global) {
	for _, t := range pointer.pointees {
		if f := t.object.function; f != nil && leak.Accepts(f, call) && !slices.Contains(functions, f) {
			functions = append(functions, f)
		}
	}
	if pointer.anywhere {
		in.analysis.held.watch(in)
		listed := functions
		for _, f := range in.analysis.functions {
			if leak.Accepts(f, call) && !slices.Contains(listed, f) {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

// enter passes some of the call's operands to f.
func (in *instance) enter(call *ir.Value, f *ir.Global, args []*ir.Value) abstractValue {
	callee := in.callees[callOf{call, f}]
	if callee == nil {
		c := context{function: f, scope: in.scope, isExempt: in.isExempt, sites: [contextDepth]*ir.Value{call}}
		copy(c.sites[1:], in.sites[:])
		if in.analysis.allocates[f] && (in.origin != nil || marks.IsOfCXXLibrary(f.Name)) {
			c.origin = cmp.Or(in.origin, call)
		}
		if pointer := in.operand(call, 0); pointer.anywhere || len(pointer.pointees) > mostCallees {
			c.sites, c.origin = [contextDepth]*ir.Value{}, nil
		}
		if callee = in.recursion(f); callee == nil {
			known := len(in.analysis.instances)
			if callee = in.analysis.instance(c); len(in.analysis.instances) > known {
				callee.firstUse, callee.chain.At, callee.chain.Caller = in, call, in.chain
			}
		}
		callee.callers = append(callee.callers, in)
		in.callees[callOf{call, f}] = callee
	}
	for i, p := range f.Params[:min(len(f.Params), len(args))] {
		argument := in.operand(call, slices.Index(call.Args, args[i]))
		argument.Secrecy = argument.Through(call)
		callee.pass(p, argument)
	}
	if dependence := in.dependence(call); dependence.Taint&^callee.guarded.Taint != 0 {
		callee.guarded = callee.guarded.With(dependence.Through(call))
		callee.evaluatedIn = 0
		in.analysis.wake(callee)
	}
	result := callee.result
	if result.Secrecy = in.live(result.Secrecy); in.scope == nil && callee.scope != nil {
		result = result.asResult()
	}
	return result
}

// pass adds to a parameter, for the next round.
func (in *instance) pass(p *ir.Value, argument abstractValue) {
	if in.values[p.ID].join(argument) {
		in.grewIn[p.ID] = in.round + 1
		in.analysis.wake(in)
	}
}

// recursion finds f among the callers. A recursive call gets no context of its own.
func (in *instance) recursion(f *ir.Global) *instance {
	for outer := in; outer != nil && outer.scope == in.scope && outer.isExempt == in.isExempt; outer = outer.firstUse {
		if outer.function == f {
			return outer
		}
	}
	return nil
}

func sizeOf(length *ir.Value) int64 {
	if length.Op == ir.OpConst {
		return int64(min(length.Int, unbounded))
	}
	return unbounded
}

func (in *instance) copier(call *ir.Value, name string) abstractValue {
	to, size := in.operand(call, 1), sizeOf(call.Args[3])
	written := in.dependence(call).AsCondition().With(in.operands(call, 1).Secrecy)
	in.store(to, size, abstractValue{Secrecy: written.Through(call)})
	if name != "memset" {
		in.copy(call, to, in.operand(call, 2), size)
	}
	return to
}

func (in *instance) allocator(call *ir.Value, name string) abstractValue {
	block := in.allocate(call)
	switch {
	case len(call.Args) == 1: // the optimizer has moved constant arguments into the function
	case strings.HasSuffix(name, "realloc"):
		block.join(in.operand(call, 1))
	case name == "posix_memalign":
		in.store(in.operand(call, 1), 4, block)
	}
	return block
}

// mapper adds an object to the unknown one, so that a mark on these pages does not speak of all others.
func (in *instance) mapper(call *ir.Value, f *ir.Global) abstractValue {
	const arguments, mapShared = 6, 1
	if args := call.CallArgs(); len(args) != arguments || args[3].Op != ir.OpConst || args[3].Int&mapShared != 0 {
		in.analysis.mapsShared = true
	}
	pages := in.enter(call, f, call.Args[1:])
	pages.join(abstractValue{pointees: []pointee{{object: &in.analysis.unknown, high: unbounded}}})
	pages.join(in.allocate(call))
	return pages
}

// builtin is a call of a service or an intrinsic.
func (in *instance) builtin(call *ir.Value, name string) abstractValue {
	arguments := in.operands(call, 1)
	if !strings.HasPrefix(name, "__pnacl_") {
		return arguments
	}
	if thread := in.analysis.thread; thread != nil && strings.Contains(name, "thread") {
		thread.pass(thread.function.Params[0], abstractValue{pointees: arguments.pointees, anywhere: arguments.anywhere})
	}
	return abstractValue{}
}
