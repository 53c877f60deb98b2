package flow

// Some memory is out of sight: what the program reaches by a number, and what other threads, a library's host or a
// skipped call can reach. Such an object has escaped. Nothing is known of its numbers, a pointer from it leads to the
// memory that has no name, and the coarse analysis says whether a read of it is secret.

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Coarse is an analysis that has already covered the whole program, and errs towards a secret.
type Coarse interface {
	// Secrets gives the secrecy of each value of a function, by ID, in all its calls together.
	Secrets(f *ir.Global) []leak.Secrecy
	// Copies is the secrecy of what a call of memcpy may read.
	Copies(call *ir.Value) leak.Secrecy
	// Callees lists the functions that a call may reach, and says whether it may also lead to a library's host.
	Callees(call *ir.Value) (functions []*ir.Global, mayBeHosts bool)
	// Matters reports whether a call, with all that it calls, may touch a secret.
	Matters(call *ir.Value) bool
	// Cover asks that the coarse results stand for a call and all that it calls.
	Cover(call *ir.Value)
	// Covers reports whether they stand for some call of a function.
	Covers(f *ir.Global) bool
	// HostCalls lists the functions that a library's host may call.
	HostCalls() []*ir.Global
}

// escaped is the contents of each object that has escaped.
var escaped = &contents{isMany: true}

func (e *engine) anyPointer() value {
	v := unknown(ir.Ptr)
	v.targets = e.unnamed
	return v
}

// anything is a value that comes from out of sight.
func (e *engine) anything(t *ir.Type) value {
	if leak.Interchangeable(t, ir.Ptr) {
		return e.anyPointer()
	}
	return unknown(t)
}

// coarsely is the part of a coarse secrecy that can hold in this call.
func (f *frame) coarsely(s leak.Secrecy) leak.Secrecy {
	if s = s.Turned(leak.Field, leak.Lasting); !f.inScope {
		return s.Only(leak.Lasting)
	}
	return s
}

// unseen is what the current instruction reads from memory that has escaped.
func (f *frame) unseen(size int32) cell {
	s := f.bounds[f.current.ID]
	if f.current.Op == ir.OpCall {
		s = f.coarse.Copies(f.current)
	}
	c := cell{span: span{0, size}, value: value{Secrecy: f.coarsely(s)}}
	if size >= 4 {
		c.targets = f.unnamed
	}
	return c
}

// escape gives up some objects in a state, and all that they lead to.
func (f *frame) escape(s *state, targets []target) {
	var isSeen map[*object]bool // of constants, which stay as they are
	for work := append([]target(nil), targets...); len(work) > 0; f.steps++ {
		o := work[len(work)-1].object
		work = work[:len(work)-1]
		f.touch(o)
		in := f.peek(s.root, o)
		if in == nil || in == escaped || isSeen[o] {
			continue
		}
		if !o.isFixed() {
			s.set(o, escaped)
		} else if isSeen == nil {
			isSeen = map[*object]bool{o: true}
		} else {
			isSeen[o] = true
		}
		for i := range in.cells {
			work = append(work, in.cells[i].targets...)
		}
	}
}

// globalsOf lists the variables that a function, or one that it calls, may name.
func (e *engine) globalsOf(root *ir.Global) []target {
	if known, isKnown := e.named[root]; isKnown {
		return known
	}
	var found []target
	isSeen, work := map[*ir.Global]bool{root: true}, []*ir.Global{root}
	for i := 0; i < len(work); i++ { // the list grows
		for _, g := range e.usedBy(work[i]) {
			if e.steps++; isSeen[g] {
				continue
			}
			if isSeen[g] = true; g.Kind == ir.Function {
				work, e.threading[root] = append(work, g), e.threading[root] || g.Name == "__pnacl_thread_create"
			} else {
				found = append(found, target{object: e.global(g)})
			}
		}
	}
	e.named[root] = found
	return found
}

// usedBy lists the variables that a function names, and the functions that it may call.
func (e *engine) usedBy(f *ir.Global) []*ir.Global {
	used, isKnown := e.used[f]
	if isKnown {
		return used
	}
	isSeen := map[*ir.Global]bool{}
	add := func(g *ir.Global) {
		if !isSeen[g] {
			isSeen[g], used = true, append(used, g)
		}
	}
	for v := range f.Instructions() {
		for _, a := range v.Args {
			if a.Op == ir.OpGlobal && a.Global.Kind == ir.Variable && !v.Op.IsDebug() {
				add(a.Global)
			}
		}
		if v.Op == ir.OpCall {
			callees, _ := e.coarse.Callees(v)
			for _, g := range callees {
				add(g)
			}
		}
	}
	e.used[f] = used
	return used
}

func (e *engine) startsThreads(f *ir.Global) bool {
	e.globalsOf(f)
	return e.threading[f]
}

// callUnseen is a call of code that is not followed. It may do anything with its arguments.
func (f *frame) callUnseen(args []value) value {
	for _, a := range args {
		f.escape(&f.state, a.targets)
	}
	return f.anything(f.current.Type).tainted(f.coarsely(f.bounds[f.current.ID]))
}

// skip leaves a call to the coarse analysis.
func (f *frame) skip(callee *function, args []value) value {
	f.coarse.Cover(f.current)
	if f.startsThreads(callee.Global) {
		f.startThread(args)
	}
	f.escape(&f.state, f.globalsOf(callee.Global))
	f.setUnwinding(unknown(ir.I32))
	return f.callUnseen(args)
}

// startThread runs a thread at once, on a copy of the state. All that both can reach has escaped, so the order of
// their steps does not matter.
func (f *frame) startThread(args []value) {
	main := f.module.Find(abi.EntryThread)
	if main == nil {
		return
	}
	f.callUnseen(args)
	f.escape(&f.state, f.globalsOf(main))
	creator := f.fork(&f.state)
	if thread := f.engine.function(main); len(thread.active) == 0 { // one that a thread starts can do no more than that can
		// It is not part of this call, whose allowance would cut it short.
		isCapped, deadline, start := f.isCapped, f.deadline, f.steps
		f.isCapped, f.deadline = false, f.limit
		f.setUnwinding(value{number: interval.One(0)})
		f.follows(thread, []value{f.anyPointer()}, f.dependence())
		f.isCapped, f.deadline = isCapped, min(f.limit, deadline+f.steps-start)
	}
	f.state = creator
}

// runLibrary runs each function that the host may call. It may do so in any order and from any thread, so all
// variables have escaped.
func (f *frame) runLibrary() {
	for _, g := range f.module.Globals {
		if g.Kind == ir.Variable {
			f.escape(&f.state, pointerTo(f.global(g)).targets)
		}
	}
	start := f.state
	for _, g := range f.coarse.HostCalls() {
		args := make([]value, len(g.Params))
		for i, p := range g.Params {
			args[i] = f.anything(p.Type)
		}
		f.state = f.fork(&start)
		f.follows(f.engine.function(g), args, leak.Secrecy{})
	}
}
