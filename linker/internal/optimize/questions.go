package optimize

// libc asks about the whole program by calling the functions of toolchain/libc/arch/whole_program.h, whose bodies give
// the answer that is always safe. This pass puts the true answer in place of each call. The passes after it then remove
// the locks of a program with one thread, or the floats of a printf that is given no format for one.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A question finds the answer to one call.
type question func(f *facts, call *ir.Value) *ir.Value

var questions = map[string]question{
	"__may_have_threads":      func(f *facts, _ *ir.Value) *ir.Value { return truth(f.threads) },
	"__may_have_constructors": func(f *facts, _ *ir.Value) *ir.Value { return truth(f.Find("llvm.global_ctors") != nil) },
	"__may_have_destructors":  func(f *facts, _ *ir.Value) *ir.Value { return truth(f.Find("llvm.global_dtors") != nil) },
	"__may_use_parameters":    func(_ *facts, call *ir.Value) *ir.Value { return truth(usesParameters(call.Args[1].Global)) },
	"__may_read_elsewhere":    func(f *facts, call *ir.Value) *ir.Value { return truth(f.isReadElsewhere(call)) },
	"__format_parts":          func(f *facts, call *ir.Value) *ir.Value { return ir.Const32(f.formatParts(call)) },
}

func truth(yes bool) *ir.Value {
	if yes {
		return ir.Const32(1)
	}
	return ir.Const32(0)
}

// facts is what the answers are drawn from.
type facts struct {
	*program
	threads bool
	calls   map[*ir.Global][]*ir.Value // by callee
	uses    map[*ir.Global][]*ir.Value // all else that names a global: an instruction, or nil for an initializer
	formats map[*ir.Value]int64
}

func answerQuestions(p *program) {
	f := gatherFacts(p)
	answers := map[*ir.Global]map[*ir.Value]*ir.Value{} // by the function that asks
	for _, g := range p.Globals {
		ask := questions[g.Name]
		for _, call := range f.calls[g] {
			if ask == nil || call.Op != ir.OpCall {
				continue
			}
			if answers[call.Block.Func] == nil {
				answers[call.Block.Func] = map[*ir.Value]*ir.Value{}
			}
			// At level 0 a debugger may ask for anything. The call still goes, or main would count as called through a pointer.
			if answers[call.Block.Func][call] = ir.Const32(-1); p.level > 0 {
				answers[call.Block.Func][call] = ask(f, call)
			}
		}
	}
	for asker, answer := range answers {
		asker.Replace(answer)
		asker.RemoveValues(func(v *ir.Value) bool { return answer[v] != nil })
	}
}

func gatherFacts(p *program) *facts {
	f := &facts{p, p.hasThreads(), map[*ir.Global][]*ir.Value{}, map[*ir.Global][]*ir.Value{}, map[*ir.Value]int64{}}
	var user *ir.Value
	note := func(v *ir.Value) {
		if v.Op == ir.OpGlobal {
			f.uses[v.Global] = append(f.uses[v.Global], user)
		}
	}
	inInitializers := map[*ir.Value]bool{}
	for _, g := range p.Globals {
		if user = nil; g.Init != nil {
			g.Init.Leaves(inInitializers, note)
		}
		for user = range g.Instructions() {
			for i, a := range user.Args {
				switch {
				case a.IsLocal() || user.Op.IsDebug():
				case i == 0 && user.Callee() != nil && user.Elem == a.Global.Type:
					f.calls[a.Global] = append(f.calls[a.Global], user)
				default:
					a.Leaves(nil, note)
				}
			}
		}
	}
	return f
}

// hasThreads counts on the module to hold only what is live. A host may call a library from any number of threads.
func (p *program) hasThreads() bool {
	return p.exported[abi.EntryCall] || p.Find("__pnacl_thread_create") != nil
}

// usesParameters counts debug records too, so that a debugger shows the true arguments.
func usesParameters(f *ir.Global) bool {
	if f == nil || len(f.Blocks) == 0 || f.Type.Variadic {
		return true
	}
	for v := range f.Instructions() {
		if slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return a.Op == ir.OpParam }) {
			return true
		}
	}
	return false
}

func (f *facts) isReadElsewhere(call *ir.Value) bool {
	variable := call.Args[1].Global
	if variable == nil || !variable.Linkage.IsLocal() {
		return true
	}
	return slices.ContainsFunc(f.uses[variable], func(user *ir.Value) bool {
		if user == nil {
			return true
		}
		isWrite := user.Op == ir.OpStore && user.Args[1].Global == variable && user.Args[0].IsLocal()
		asks := slices.ContainsFunc(f.calls[call.Callee()], func(c *ir.Value) bool { return c.Block.Func == user.Block.Func })
		return !isWrite && !asks
	})
}
