package legalize

// This file finds the signs that a program scans its stack for pointers, as a conservative collector does.
// Such a program first has the registers saved, by __builtin_unwind_init or by a setjmp or getcontext that nothing jumps to.

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

const (
	// rootsMetadata is in a module whose values must be on the stack.
	rootsMetadata = "pnacl.stack_roots"
	saveRegisters = "eh.unwind.init"
)

// KeepStackRoots asks that the values of m's functions be on the stack during calls.
func KeepStackRoots(m *ir.Module) { m.SetNamed(rootsMetadata, ir.Tuple()) }

func findStackScans(p *program) {
	flow := &bufferFlow{program: p, uses: map[*ir.Global][][]*ir.Value{}}
	for f := range p.EachFunction() {
		if contains(f, func(v *ir.Value) bool {
			if isSetjmp(v) && setjmpNames[v.CalleeName()] == markContextHelper {
				return p.symbols["setcontext"] == nil && p.symbols["swapcontext"] == nil
			}
			return calledIntrinsic(v) == saveRegisters || isSetjmp(v) && len(v.Args) > 1 && !flow.isJumpedTo(v)
		}) {
			KeepStackRoots(p.Module)
			forbidInlining(f) // the scan starts from its frame, which must lie below its callers'
		}
	}
}

// bufferFlow follows the address of a jmp_buf.
type bufferFlow struct {
	*program
	uses       map[*ir.Global][][]*ir.Value // of the functions seen so far
	globalUses map[*ir.Global][]bufferUse
	inData     map[*ir.Global]bool // whether an initializer holds the address
	escapes    map[*ir.Global]escapeState
}

type bufferUse struct{ user, pointer *ir.Value }

// escapeState is what may become of an address.
type escapeState uint8

const (
	neverJumpedTo escapeState = iota
	escaped
	jumpedTo
)

// isJumpedTo decides by the flow of the address. Where that is lost, it goes by whether the program looks at the result.
func (w *bufferFlow) isJumpedTo(setjmp *ir.Value) bool {
	if !w.lacks(jumpPrimitive) {
		return false
	}
	buffer := setjmp.Args[1]
	for buffer.Op == ir.OpGEP {
		buffer = buffer.Args[0]
	}
	result := escaped
	switch buffer.Op {
	case ir.OpAlloca:
		result = w.follow(w.usesOf(buffer.Block.Func, buffer))
	case ir.OpGlobal:
		result = w.escapeOf(buffer.Global)
	}
	return result == jumpedTo || result == escaped && len(w.usesOf(setjmp.Block.Func, setjmp)) > 0
}

func (w *bufferFlow) usesOf(f *ir.Global, v *ir.Value) (uses []bufferUse) {
	if w.uses[f] == nil {
		w.uses[f] = f.Uses()
	}
	for _, user := range w.uses[f][v.ID] {
		uses = append(uses, bufferUse{user, v})
	}
	return uses
}

func (w *bufferFlow) escapeOf(variable *ir.Global) escapeState {
	if w.escapes == nil {
		w.indexVariables()
	}
	if _, known := w.escapes[variable]; !known {
		if w.escapes[variable] = w.follow(w.globalUses[variable]); w.inData[variable] {
			w.escapes[variable] = max(w.escapes[variable], escaped)
		}
	}
	return w.escapes[variable]
}

func (w *bufferFlow) indexVariables() {
	w.escapes, w.globalUses, w.inData = map[*ir.Global]escapeState{}, map[*ir.Global][]bufferUse{}, map[*ir.Global]bool{}
	for _, g := range w.Globals {
		if g.Init != nil && !g.IsIntrinsic() {
			g.References(func(used *ir.Global) { w.inData[used] = true })
		}
		for v := range g.Instructions() {
			for _, a := range v.Args {
				base := a
				for !base.IsLocal() && len(base.Args) > 0 {
					base = base.Args[0]
				}
				if base.Op == ir.OpGlobal && base.Global.Kind == ir.Variable && !v.Op.IsDebug() {
					w.globalUses[base.Global] = append(w.globalUses[base.Global], bufferUse{v, a})
				}
			}
		}
	}
}

func (w *bufferFlow) follow(work []bufferUse) (result escapeState) {
	work, seen := slices.Clone(work), map[*ir.Value]bool{}
	reach := func(f *ir.Global, v *ir.Value) {
		if !seen[v] {
			seen[v], work = true, append(work, w.usesOf(f, v)...)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		user, pointer := work[0].user, work[0].pointer
		f, callee := user.Block.Func, directCallee(user)
		switch {
		case user.Op == ir.OpLoad, user.Op == ir.OpICmp, user.Op == ir.OpStore && user.Args[0] != pointer, isSetjmp(user):
		case user.Op == ir.OpStore:
			loads, plain := w.loadsOf(user.Args[1])
			if !plain {
				result = escaped
			}
			for _, load := range loads {
				reach(f, load)
			}
		case callee != nil && callee.IsIntrinsic():
			if name := calledIntrinsic(user); (name == "memcpy" || name == "memmove") && user.Args[2] == pointer {
				result = escaped
			} else if user.Type != ir.Void {
				reach(f, user)
			}
		case callee != nil && len(callee.Blocks) > 0:
			if contains(callee, func(v *ir.Value) bool { return v.CalleeName() == jumpPrimitive }) {
				return jumpedTo
			}
			for i, arg := range user.CallArgs() {
				if arg == pointer && i < len(callee.Params) {
					reach(callee, callee.Params[i])
				} else if arg == pointer {
					result = escaped
				}
			}
		case user.Op == ir.OpPhi, user.Op.IsPure():
			reach(f, user)
		default:
			result = escaped
		}
	}
	return result
}

// loadsOf lists the loads of a local variable, if it is only loaded and stored, as unoptimized code keeps a pointer.
func (w *bufferFlow) loadsOf(slot *ir.Value) (loads []*ir.Value, plain bool) {
	if slot.Op != ir.OpAlloca {
		return nil, false
	}
	for _, use := range w.usesOf(slot.Block.Func, slot) {
		switch marked, _ := lifetimeMark(use.user); {
		case use.user.Op == ir.OpLoad:
			loads = append(loads, use.user)
		case marked == nil && (use.user.Op != ir.OpStore || use.user.Args[0] == slot):
			return nil, false
		}
	}
	return loads, true
}
