package secret

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/abi"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// The parts of libc that are modelled and not analysed: each of their calls is then a context of its own.
var (
	allocators = []string{
		"malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free",
		// In libc, those are aliases of these.
		"__libc_malloc", "__libc_calloc", "__libc_realloc", "__libc_aligned_alloc", "__libc_free",
	}
	copiers = []string{"memcpy", "memmove", "memset"}
)

func isService(name string) bool {
	return slices.ContainsFunc(abi.Services, func(s abi.Service) bool { return s.Name == name })
}

func (in *instance) call(v *ir.Value) (result fact) {
	if kind, ok := markOf(v); ok {
		return in.mark(v, kind)
	}
	for _, callee := range in.targetsOf(v) {
		switch {
		case slices.Contains(copiers, callee.Name) && len(v.Args) == 4:
			result.join(in.copier(v, callee.Name))
		case slices.Contains(allocators, callee.Name):
			result.join(in.allocator(v, callee.Name))
		case callee.IsDeclaration():
			result.join(in.machine(v, callee.Name))
		default:
			result.join(in.enter(v, callee))
		}
	}
	return result
}

func (in *instance) targetsOf(call *ir.Value) (functions []*ir.Global) {
	if callee := call.Callee(); callee != nil {
		return []*ir.Global{callee}
	}
	pointer := in.operand(call, 0)
	for _, t := range pointer.targets {
		if f := t.object.function; f != nil && accepts(f, call) && !slices.Contains(functions, f) {
			functions = append(functions, f)
		}
	}
	if pointer.anywhere {
		in.analysis.held.watch(in)
		listed := functions
		for _, f := range in.analysis.functions {
			if accepts(f, call) && !slices.Contains(listed, f) {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

// accepts reports whether an indirect call that reaches f gives it all its arguments.
func accepts(f *ir.Global, call *ir.Value) bool {
	params := f.Type.Fields
	return len(params) < len(call.Args) && slices.EqualFunc(params, call.Elem.Fields[:len(params)], interchangeable)
}

func interchangeable(a, b *ir.Type) bool {
	return a == b || a == ir.Ptr && b == ir.I32 || a == ir.I32 && b == ir.Ptr
}

func (in *instance) enter(call *ir.Value, f *ir.Global) fact {
	callee := in.callees[callOf{call, f}]
	if callee == nil {
		c := context{function: f, scope: in.scope, sites: [contextDepth]*ir.Value{call}}
		copy(c.sites[1:], in.sites[:])
		if pointer := in.operand(call, 0); pointer.anywhere || len(pointer.targets) > mostCallees {
			c.sites = [contextDepth]*ir.Value{}
		}
		if callee = in.recursion(f); callee == nil {
			known := len(in.analysis.instances)
			if callee = in.analysis.instance(c); len(in.analysis.instances) > known {
				callee.firstUse, callee.firstAt = in, call
			}
		}
		callee.callers = append(callee.callers, in)
		in.callees[callOf{call, f}] = callee
	}
	for i, p := range f.Params {
		argument := in.operand(call, 1+i)
		if argument.secrecy = argument.through(call); callee.facts[p.ID].join(argument) {
			in.analysis.wake(callee)
		}
	}
	if whether := in.whether(call); whether.taint&^callee.guarded.taint != 0 {
		callee.guarded = callee.guarded.with(whether.through(call))
		in.analysis.wake(callee)
	}
	result := callee.result
	result.secrecy = in.live(result.secrecy)
	return result
}

// recursion finds f among the callers. A recursive call gets no context of its own.
func (in *instance) recursion(f *ir.Global) *instance {
	for outer := in; outer != nil && outer.scope == in.scope; outer = outer.firstUse {
		if outer.function == f {
			return outer
		}
	}
	return nil
}

func (in *instance) mark(v *ir.Value, kind abi.Mark) fact {
	value, source := in.operand(v, 1), secrecy{lasting, &step{at: v}}
	if kind&abi.MarkScoped != 0 {
		source.taint = scoped
	}
	switch kind &^ abi.MarkScoped {
	case abi.MarkPublic:
		value.secrecy = secrecy{}
		return value.viewed(secrecy{taint: declassified})
	case abi.MarkValue:
		value.secrecy = in.live(source).with(value.secrecy)
	case abi.MarkPointee:
		if len(value.targets) == 0 || value.anywhere {
			value.targets = append(in.reach(fact{}, 1), value.targets...)
		}
		return value.viewed(source)
	case abi.MarkObject:
		in.store(value, unbounded, fact{secrecy: in.live(source)})
	case abi.MarkPointerObject:
		in.store(value, 1, fact{targets: in.reach(fact{}, 1)})
		for _, t := range value.targets {
			if t.object.lends.taint == 0 {
				t.object.lends = source
				in.analysis.wake(t.object.readers...)
				in.analysis.share(t.object, t.object.cells...)
			}
		}
	}
	return value
}

func (in *instance) copier(call *ir.Value, name string) fact {
	to, size := in.operand(call, 1), int64(unbounded)
	if length := call.Args[3]; length.Op == ir.OpConst {
		size = int64(min(length.Int, unbounded))
	}
	written := in.whether(call).with(in.operands(call, 1).secrecy)
	in.store(to, size, fact{secrecy: written.through(call)})
	if name != "memset" {
		in.copy(call, to, in.operand(call, 2), size)
	}
	return to
}

func (in *instance) allocator(call *ir.Value, name string) fact {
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

// machine is a call of a service or an intrinsic.
func (in *instance) machine(call *ir.Value, name string) fact {
	arguments := in.operands(call, 1)
	if !strings.HasPrefix(name, "__pnacl_") {
		return arguments
	}
	if thread := in.analysis.thread; thread != nil && strings.Contains(name, "thread") {
		if thread.facts[thread.function.Params[0].ID].join(fact{targets: arguments.targets, anywhere: arguments.anywhere}) {
			in.analysis.wake(thread)
		}
	}
	return fact{}
}
