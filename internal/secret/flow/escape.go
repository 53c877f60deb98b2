package flow

// Some memory is out of sight: what the program reaches by a number, and what other threads, a library's host or a
// skipped call can reach. Such an object has escaped. Nothing is known of its numbers, a pointer from it leads to the
// memory that has no name, and the coarse analysis says whether a read of it is secret, once any secret has been lost
// from sight.

import (
	"cmp"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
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
	// Threads lists the functions that a call may start threads in, if it is one of pthread_create.
	Threads(call *ir.Value) []*ir.Global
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
	v.pointees = e.unnamed
	return v
}

// anything is a value that comes from out of sight.
func (e *engine) anything(t *ir.Type) value {
	if t == ir.Ptr {
		return e.anyPointer()
	}
	return unknown(t)
}

// lose records that a secret may be out of sight.
func (f *frame) lose(s *state) {
	if f.touch(f.lost); f.peek(s.root, f.lost) == nil {
		s.set(f.lost, escaped)
	}
}

// giveAway is for a value that goes out of sight.
func (f *frame) giveAway(v value) {
	if v.Taint != 0 {
		f.lostBy = cmp.Or(f.lostBy, v.Why)
		f.lose(&f.state)
	}
	f.escape(&f.state, v.pointees)
}

// coarsely is the part of a coarse secrecy that can hold in this call.
func (f *frame) coarsely(s leak.Secrecy, isHosts bool) leak.Secrecy {
	if f.contents(f.lost) == nil && !isHosts {
		return leak.Secrecy{}
	}
	if f.lostBy != nil && !isHosts { // the coarse way is often one that cannot be taken
		s.Why = f.lostBy
	}
	if s = s.Turned(leak.Field, leak.Lasting); !f.inScope {
		return s.Only(leak.Lasting)
	}
	return s
}

// unseen is what the current instruction reads from memory that has escaped.
func (f *frame) unseen(o *object, size int32) cell {
	s := f.bounds[f.current.ID]
	if f.current.Op == ir.OpCall {
		s = f.coarse.Copies(f.current)
	}
	c := cell{span: span{0, size}, value: value{Secrecy: f.coarsely(s, o.isHosts)}}
	if size >= 4 && o.isHosts {
		c.pointees = f.host.memory
	} else if size >= 4 {
		c.pointees = f.unnamed
	}
	return c
}

// escape gives up some objects in a state, and all that they lead to.
func (f *frame) escape(s *state, pointees []pointee) { f.escapeTo(s, pointees, false) }

func (f *frame) escapeTo(s *state, pointees []pointee, isToHost bool) {
	var isSeen map[*object]bool // of constants, which stay as they are
	for work := append([]pointee(nil), pointees...); len(work) > 0; f.steps++ {
		o := work[len(work)-1].object
		if work[len(work)-1].view.Taint&^leak.Returned != 0 && !isToHost {
			f.lose(s)
		}
		work = work[:len(work)-1]
		f.touch(o)
		in := f.peek(s.root, o)
		if in == escaped && o.isHosts != isToHost { // the two kinds of memory now lead to each other
			f.lose(s)
		}
		if in == nil || in == escaped || isSeen[o] {
			continue
		}
		if isToHost && !o.isHosts && (!o.isFixed() || o.global.Kind == ir.Function) {
			o.isHosts, f.host.grew = true, f.host.grew || o.isFixed()
		}
		if !o.isFixed() {
			s.set(o, escaped)
		} else if isSeen == nil {
			isSeen = map[*object]bool{o: true}
		} else {
			isSeen[o] = true
		}
		work = f.release(s, in, work, isToHost)
	}
}

// release adds to a list what the contents of an escaping object lead to.
func (f *frame) release(s *state, in *contents, pointees []pointee, isToHost bool) []pointee {
	if !isToHost && (len(in.declared) > 0 || in.loadedView.Taint != 0 || slices.ContainsFunc(in.cells, func(c cell) bool { return c.Taint != 0 })) {
		f.lose(s)
	}
	for i := range in.cells {
		pointees = append(pointees, in.cells[i].pointees...)
	}
	return pointees
}

// globalsOf lists the variables that a function, or one that it calls, may name.
func (e *engine) globalsOf(root *ir.Global) []pointee {
	if known, isKnown := e.named[root]; isKnown {
		return known
	}
	var found []pointee
	isSeen, work := map[*ir.Global]bool{root: true}, []*ir.Global{root}
	for i := 0; i < len(work); i++ { // the list grows
		used := e.usedBy(work[i])
		e.reachesMarks[root] = e.reachesMarks[root] || e.reachesMarks[work[i]]
		for _, g := range used {
			if e.steps++; isSeen[g] {
				continue
			}
			if isSeen[g] = true; g.Kind == ir.Function {
				work = append(work, g)
			} else {
				found = append(found, pointee{object: e.global(g)})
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
		if e.reachesMarks[f] = e.reachesMarks[f] || marks.StartsSecret(v); v.Op == ir.OpCall {
			callees, _ := e.coarse.Callees(v)
			for _, g := range slices.Concat(callees, e.coarse.Threads(v)) {
				add(g)
			}
		}
	}
	e.used[f] = used
	return used
}

// callUnseen is a call of code that is not followed. It may do anything with its arguments.
func (f *frame) callUnseen(args []value) value {
	for _, a := range args {
		f.giveAway(a)
	}
	f.giveAway(value{Secrecy: f.dependence()})
	return f.anything(f.current.Type).tainted(f.coarsely(f.bounds[f.current.ID], false))
}

// skip leaves a call to the coarse analysis.
func (f *frame) skip(callee *function, args []value) value {
	if f.escape(&f.state, f.globalsOf(callee.Global)); f.reachesMarks[callee.Global] {
		f.lose(&f.state)
	}
	f.setUnwinding(unknown(ir.I32))
	result := f.callUnseen(args)
	if f.contents(f.lost) != nil {
		f.coarse.Cover(f.current)
	}
	return result
}

// startThreads is pthread_create. Each thread that it may start runs at once, on a copy of the state. All that both can
// reach has escaped, so the order of their steps does not matter.
func (f *frame) startThreads(functions []*ir.Global, args []value) value {
	call := f.current
	f.lose(&f.state) // at any time
	f.escape(&f.state, f.globalsOf(call.Callee()))
	if main := f.module.Find(abi.EntryThread); main != nil {
		f.escape(&f.state, f.globalsOf(main))
	}
	for _, g := range functions {
		f.escape(&f.state, f.globalsOf(g))
	}
	result := f.callUnseen(args)
	for _, g := range functions {
		creator := f.fork(&f.state)
		f.setUnwinding(value{number: interval.One(0)})
		f.enter(f.engine.function(g), args[len(args)-1:][:len(g.Params)], f.dependence())
		f.state = creator
	}
	f.report(leak.OutputHazard, f.dependence())
	return result
}
