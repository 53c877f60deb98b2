package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/interval"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
)

type callOf struct {
	at       *ir.Value
	function *ir.Global
}

// context is a function at the end of one chain of calls.
type context struct {
	leak.Call
	callees  map[callOf]*context
	blocks   map[blockSite]*object // what it allocates
	userCall *context              // the last on the chain that main or a marked function calls
	inScope  bool                  // it, or a caller, has a secret parameter
	isExempt bool

	control        *leak.Control // nil until it has a secret branch
	branches       map[*ir.Value]leak.Kinds
	secretBranches int
	reported       map[*ir.Value]*leak.Hazard
}

// frame is one call while it runs.
type frame struct {
	*engine
	*function
	*context
	number  int64
	guarded leak.Secrecy // whether it is called

	laterSides []*ir.Block // that wait to run, and will run in linearized code whichever way a branch went
	values     []value     // by ID
	arrivals   []*arrival  // by block ID
	loops      []*progress // those that are running, from the outermost on
	state      state
	current    *ir.Value
	exit       *outcome
	touched    []*object // all that it and its callees have read or written
	locals     []*object
	cycle      *recursion
	effects
}

// effects is what a call has done that keeps its outcome from serving other calls.
type effects struct{ leaks, allocates, recurses bool }

// outcome is the state after a call that returns.
type outcome struct {
	state
	result value
}

func (f *frame) isExcused() bool { return f.context.isExempt && f.guarded.Taint == 0 }

// dependence says if it is a secret that the current instruction runs.
func (f *frame) dependence() leak.Secrecy {
	if f.control == nil {
		return f.guarded
	}
	return f.control.OfBlock(f.current.Block).With(f.guarded)
}

func (f *frame) check(v *ir.Value, own leak.Secrecy) {
	if (v.Op == ir.OpLoad || v.Op == ir.OpStore) && f.operand(v, v.PointerIndex()).Taint == 0 {
		return
	}
	f.report(leak.HazardAt(v, f.flow, func(i int) leak.Secrecy { return f.operand(v, i).Secrecy }, own, f.dependence()))
}

func (f *frame) report(h *leak.Hazard, why leak.Secrecy) {
	if why.Taint == 0 || f.isExcused() {
		return
	}
	if f.leaks = true; f.reported[f.current] != h {
		if f.reported == nil {
			f.reported = map[*ir.Value]*leak.Hazard{}
		}
		f.reported[f.current], f.found = h, append(f.found, leak.Leak{Hazard: h, At: f.current, Why: why.Why, In: &f.Call})
	}
}

func (f *frame) call(v *ir.Value) (value, bool) {
	if facts := &f.instructions[v.ID]; facts.isMark {
		return f.mark(v, facts.mark), true
	}
	args := f.operands(v, 1)
	if callee := v.Callee(); callee != nil {
		return f.callOne(callee, args)
	}
	pointer := f.operand(v, 0)
	callees, mayBeHosts := f.calleesOf(v, pointer)
	before := f.state
	var all *outcome
	add := func(result value, returns bool) {
		if f.current = v; returns {
			all = f.addOutcome(all, outcome{f.state, result}, v.Type)
		}
	}
	guarded := f.guarded
	f.guarded = guarded.With(pointer.Secrecy)
	for _, callee := range callees {
		f.state = f.fork(&before)
		result, returns := f.callOne(callee, args[:len(callee.Type.Fields)])
		if widthOf(callee.Type.Elem) != widthOf(v.Type) {
			result = unknown(v.Type)
		}
		add(result, returns)
	}
	if f.guarded = guarded; mayBeHosts {
		f.state = f.fork(&before)
		f.report(leak.OutputHazard, f.dependence())
		add(f.callHost(args), true)
	} else if len(callees) == 0 { // it is better to go on than to take the rest for dead
		add(unknown(v.Type), true)
	}
	if all == nil {
		return value{}, false
	}
	f.state = all.state
	return all.result.tainted(pointer.Secrecy), true
}

func (f *frame) addOutcome(all *outcome, one outcome, t *ir.Type) *outcome {
	if all == nil {
		return &outcome{one.state, one.result}
	}
	f.merge(join, &all.state, one.state)
	all.result = join.value(all.result, one.result, t)
	return all
}

// calleesOf asks the coarse analysis about a pointer that came from out of sight.
func (f *frame) calleesOf(call *ir.Value, pointer value) (callees []*ir.Global, mayBeHosts bool) {
	for _, t := range f.reach(pointer) {
		if f.contents(t.object) == escaped {
			callees, mayBeHosts = f.coarse.Callees(call)
			callees = slices.Clone(callees)
		} else if g := t.object.global; g != nil && g.Kind == ir.Function && leak.Accepts(g, call) && !slices.Contains(callees, g) {
			callees = append(callees, g)
		}
	}
	return callees, mayBeHosts
}

func (f *frame) callOne(g *ir.Global, args []value) (value, bool) {
	switch {
	case marks.IsCopier(g.Name) && len(args) == 3:
		if f.current.Callee() == nil {
			f.report(leak.AddressHazard, args[0].Secrecy)
			f.report(leak.SizeHazard, args[2].Secrecy)
		}
		f.copy(g.Name, args[0], args[1], args[2])
		return args[0], true
	case marks.IsAllocator(g.Name):
		return f.allocator(g.Name, args), true
	case marks.IsThreadStarter(g.Name) && len(f.coarse.Threads(f.current)) > 0:
		return f.startThreads(f.coarse.Threads(f.current), args), true
	case g.IsDeclaration():
		return f.builtin(g.Name, args)
	}
	for i := range args {
		args[i].Secrecy = args[i].Through(f.current)
	}
	result, returns := f.enter(f.engine.function(g), args, f.dependence().Through(f.current))
	if marks.IsMapper(g.Name) {
		result = f.anyPointer()
	}
	return result, returns
}

func (f *frame) contextOf(callee *function) *context {
	key := callOf{f.current, callee.Global}
	c := f.callees[key]
	if c == nil {
		c = &context{
			Call: leak.Call{Function: callee.Global}, userCall: f.userCall,
			inScope: f.inScope || callee.hasScope, isExempt: f.context.isExempt || callee.isExempt,
		}
		if f.current != nil {
			if c.At, c.Caller = f.current, &f.Call; f.hasSource || f.depth <= 2 {
				c.userCall = c
			}
		}
		if f.callees == nil {
			f.callees = map[callOf]*context{}
		}
		f.callees[key] = c
	}
	return c
}

// enter runs a call if it can be afforded, and else skips it. A call that touches no secret, or that starts a recursion,
// has a small allowance of its own: the tangles of a program, such as iostream, seldom hold its ciphers.
func (f *frame) enter(callee *function, args []value, guarded leak.Secrecy) (value, bool) {
	const deepest = 400
	isRecursive := len(callee.active) > 0
	if isRecursive && callee.active[len(callee.active)-1].cycle != nil {
		return f.recur(callee.active[len(callee.active)-1], args, guarded)
	}
	level, allowance := uncapped, f.allowance()
	if isRecursive {
		level = inRecursion
	} else if !f.coarse.Matters(f.current) {
		level, allowance = apartFromSecrets, 5*allowance
	}
	if f.isSpent() || f.depth == deepest || level != uncapped && callee.isCostly {
		return f.skip(callee, args), true
	} else if level <= f.cap {
		return f.follows(callee, args, guarded)
	}
	before, outer, deadline, start := f.fork(&f.state), f.cap, f.deadline, f.steps
	f.cap, f.deadline = level, min(f.limit, f.steps+allowance)
	result, returns := f.follows(callee, args, guarded)
	isLate := f.steps > f.deadline
	if f.cap, f.deadline = outer, min(f.limit, deadline); !isLate {
		return result, returns
	}
	f.state, callee.isCostly, f.deadline = before, true, min(f.limit, deadline+f.steps-start) // it will not cost that again
	return f.skip(callee, args), true
}

// capLevel is why a call has an allowance. One inside it gets its own only for a later reason.
type capLevel int

const (
	uncapped capLevel = iota
	apartFromSecrets
	inRecursion
)

// follows runs a call, and leaves its outcome in the caller's state. Past the deadline every way ends at once.
func (f *frame) follows(callee *function, args []value, guarded leak.Secrecy) (value, bool) {
	c, facts := f.contextOf(callee), f.state.facts
	key := memoKey{c, f.inScope, args, guarded.Taint}
	if m := f.recall(callee, key); m != nil {
		return m.result, m.returns
	}
	f.frames++
	inner := &frame{engine: f.engine, function: callee, context: c, number: f.frames, guarded: guarded}
	before, start := f.fork(&f.state), f.steps
	f.state.facts = nil
	f.depth++
	callee.active = append(callee.active, inner)
	if len(callee.active) == 1 {
		inner.run(f.state, args)
	} else {
		inner.runRecursively(f.state, args)
	}
	callee.active = callee.active[:len(callee.active)-1]
	f.depth--

	var result value
	if inner.exit != nil {
		if inner.state, result = inner.exit.state, inner.exit.result; c.inScope && !f.inScope {
			result = inner.endScope(result)
		}
		f.state = inner.state
	}
	f.state.facts = facts
	inner.touched = slices.DeleteFunc(inner.touched, func(o *object) bool { return slices.Contains(inner.locals, o) })
	slices.SortFunc(inner.touched, func(a, b *object) int { return int(a.number - b.number) })
	inner.touched = slices.Compact(inner.touched)
	f.inherit(inner.touched, inner.effects)
	f.remember(inner, key, before, result, f.steps-start)
	return result, inner.exit != nil
}

func (f *frame) inherit(touched []*object, e effects) {
	for _, o := range touched {
		f.touch(o)
	}
	if f.steps += int64(len(touched)); len(f.touched) > 2*len(f.objects) {
		slices.SortFunc(f.touched, func(a, b *object) int { return int(a.number - b.number) })
		f.touched = slices.Compact(f.touched)
	}
	f.effects = effects{f.leaks || e.leaks, f.allocates || e.allocates, f.recurses || e.recurses}
}

func (f *frame) run(s state, args []value) {
	defer ir.Blame(f.Global)
	if n := len(f.spare); n > 0 {
		f.values, f.spare = f.spare[n-1], f.spare[:n-1]
		clear(f.values)
	} else {
		f.values = make([]value, f.NumValues)
	}
	f.steps += int64(f.size) / 16
	f.arrivals = make([]*arrival, f.NumBlocks)
	for i, p := range f.Params {
		f.assign(p, args[i])
	}
	f.arrivals[f.Blocks[0].ID] = &arrival{state: s}
	if f.runMembers(f.body); f.exit != nil {
		for _, o := range f.locals {
			f.exit.set(o, nil)
		}
	}
	f.spare = append(f.spare, f.values)
}

func (f *frame) leave(ret *ir.Value) {
	var result value
	if len(ret.Args) > 0 {
		result = f.operand(ret, 0)
	}
	if f.control != nil && len(ret.Args) > 0 {
		result = result.tainted(f.control.OfBlock(ret.Block))
	}
	f.exit = f.addOutcome(f.exit, outcome{f.state, result}, f.Type.Elem)
}

// recursion is the second call of a function that is already running, which stands for all deeper ones too.
type recursion struct {
	entry   state
	args    []value
	assumed *outcome // what the deeper calls are taken to do; nil if they do not return
	merger  merger
	grew    bool
	isUsed  bool
}

func (f *frame) runRecursively(s state, args []value) {
	r := &recursion{entry: s, args: slices.Clone(args), grew: true}
	for f.cycle = r; r.grew && f.steps <= f.deadline; r.merger.widens = true {
		r.grew, f.exit = false, nil
		if f.run(f.fork(&r.entry), slices.Clone(r.args)); !r.isUsed || f.exit == nil {
			continue
		}
		if r.assumed == nil {
			r.assumed, r.grew = &outcome{f.fork(&f.exit.state), f.exit.result}, true
			continue
		}
		result := r.merger.value(r.assumed.result, f.exit.result, f.Type.Elem)
		r.grew = f.merge(r.merger, &r.assumed.state, f.fork(&f.exit.state)) || r.grew || !result.same(&r.assumed.result)
		r.assumed.result = result
	}
}

func (f *frame) recur(head *frame, args []value, guarded leak.Secrecy) (value, bool) {
	r := head.cycle
	r.isUsed, f.recurses = true, true
	r.grew = f.merge(r.merger, &r.entry, f.fork(&f.state)) || r.grew || guarded.Taint&^head.guarded.Taint != 0
	head.guarded = head.guarded.With(guarded)
	for i, p := range head.Params {
		merged := r.merger.value(r.args[i], args[i], p.Type)
		r.grew, r.args[i] = r.grew || !merged.same(&r.args[i]), merged
	}
	if r.assumed == nil {
		return value{}, false
	}
	facts := f.state.facts
	f.merge(join, &f.state, f.fork(&r.assumed.state)) // the assumed state lacks the frames between
	f.state.facts = facts
	return r.assumed.result, true
}

// allocateOnStack gives all calls one object, since it is gone between them. So one call can stand for another.
func (f *frame) allocateOnStack(v *ir.Value) value {
	site := stackSite{v, len(f.active)}
	o := f.stack[site]
	if o == nil {
		size := int64(unbounded)
		if v.Args[0].Op == ir.OpConst {
			size = int64(v.Args[0].Int * v.Elem.Size())
		}
		o = f.newObject(size)
		f.stack[site] = o
	}
	if f.contents(o) == nil {
		f.state.set(o, &contents{epoch: f.state.epoch})
		f.locals = append(f.locals, o)
	} else if f.isVisible(o) {
		f.edit(o).isMany = true
	}
	return value{pointees: []pointee{{object: o, offset: interval.One(0)}}}.tainted(f.operand(v, 0).Secrecy)
}
