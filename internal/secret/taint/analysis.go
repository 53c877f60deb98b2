// Package taint finds the values that depend on a secret, and the places where that shows.
//
// It is a forward abstract interpretation of the whole program: a taint analysis and an inclusion-based (Andersen)
// points-to analysis in one. Each SSA value has an abstractValue: the kinds of secret that it depends on, and the
// pointees, ranges of objects, to which it may point. An object is a variable, or all that one call site allocates.
// Memory is flow-insensitive: a range of an object holds the join of all that is ever stored there.
//
//	%k = call @pnacl.secret.i32(%x, MarkValue)     secret: the mark is a source
//	store %k, %slot                                bytes 0 to 3 of the object slot are secret
//	%v = load %slot                                secret, by data flow
//	%c = icmp eq %v, 0                             secret
//	br %c, %a, %b                                  a leak: a secret branch
//	%r = phi [1, %a], [2, %b]                      secret, by control dependence
//	load (getelementptr @table, %r)                a leak: a secret address
//
// A function is analysed once for each chain of up to four calls that leads to it (call strings, or k-CFA), so a
// helper that serves both secret and public data does not mix them. A worklist holds these instances, and starts with
// the entry points. An instance is evaluated in reverse postorder until none of its values grows. It goes back on the
// list when an argument, a callee's result or an object that it has read grows. Values only grow, and a range that
// grows is widened to its limit at once, so this ends. It is done three times: to find where pointers lead, to let
// those that still lead nowhere point to unknown memory, and to follow the secrets.
//
// Package leak has the sinks, and the implicit flows, as a GPU compiler's divergence analysis finds them. summary.go and the budgets
// below bound the work, at the price of precision. host.go stands in for the caller
// of a library. What this finds, package flow may then clear: see refine.go.
package taint

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/cfg"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// The phases. Each starts from the values of the one before.
const (
	pointing = iota // where pointers lead
	guessing        // a pointer that still leads nowhere was made from a number
	tainting        // where secrets flow
)

const (
	contextDepth = 4
	// Past this many analysed values, further callers of a function share one instance of it.
	// Code under a secret parameter has a budget of its own.
	contextBudget = 40_000
	// The budgets are multiplied by this before a leak is reported, and for a repair, which goes over all that an
	// access may touch.
	fullEffort = 12
	// The same for one function in one scope, so that a large one with many callers does not use it all.
	functionBudget = 4_000
	mostContexts   = 32
	// A call through a pointer with more pointees than this gives its callees no context.
	mostCallees = 4
)

// Analysis is the result for one program.
type Analysis struct {
	memory
	refinement
	effort            int   // multiplies the budgets
	clock             int64 // counts the changes to objects
	isCut             bool  // a budget has run out
	phase             int
	cfgs              map[*ir.Global]*cfg.Info
	sizes             map[*ir.Global]int
	allocates         map[*ir.Global]bool
	hasScope          map[*ir.Global]bool
	isExempt          map[*ir.Global]bool
	instances         []*instance
	instancesOf       map[*ir.Global][]*instance
	byContext         map[context]*instance
	spent             map[bool]int
	spentOn           map[context]int // by contexts without sites
	queue             []*instance
	uninitialized     []*ir.Global
	thread            *instance
	threadArguments   abstractValue
	host              *host // nil in a program
	mapsShared        bool  // other processes may see some of its pages
	declassifications map[*ir.Value]*declassification
	between           map[*ir.Value]map[point]bool // by the mark of a declassification
}

type context struct {
	function *ir.Global
	scope    *ir.Global // the outermost function with a secret parameter, among the callers
	sites    [contextDepth]*ir.Value
	origin   *ir.Value // the call into the C++ library that may lead to an allocation here
	isExempt bool      // the function is, or one among the callers
}

type callOf struct {
	at       *ir.Value
	function *ir.Global
}

// instance is a function in one context.
type instance struct {
	context
	analysis            *Analysis
	values              []abstractValue // by ID; that of a branch is its condition's
	result              abstractValue
	guarded             leak.Secrecy // whether it is called
	control             *Control
	callers             []*instance
	callees             map[callOf]*instance
	firstUse            *instance  // the caller that made it
	chain               *leak.Call // the calls that first led to it, for messages
	queued              bool
	isCovered           bool // the refinement has skipped a call that leads here
	isCalledFromOutside bool
	round               int32     // how often it has been gone through
	grewIn              []int32   // by ID: the round
	evaluatedIn         int       // 1 + the phase of its last round, or 0 if a condition has become secret since
	startedAt           int64     // when its last round began
	current             *ir.Value // the instruction that is being evaluated
}

// Analyse follows the secrets of a legalized program. It leaves the program as it is.
func Analyse(m *ir.Module) *Analysis {
	a := &Analysis{}
	if abi.SecretMode(m) == "linearize" {
		a.analyse(m, fullEffort)
	} else {
		a.analyse(m, 1)
	}
	return a
}

func (a *Analysis) analyse(m *ir.Module, effort int) {
	*a = Analysis{
		sizes:      map[*ir.Global]int{},
		effort:     effort,
		refinement: refinement{module: m},
		memory:     memory{globals: map[*ir.Global]*object{}, sites: map[site]*object{}},
		cfgs:       map[*ir.Global]*cfg.Info{}, hasScope: map[*ir.Global]bool{}, byContext: map[context]*instance{},
		spent: map[bool]int{}, spentOn: map[context]int{}, isExempt: map[*ir.Global]bool{}, instancesOf: map[*ir.Global][]*instance{},
		declassifications: map[*ir.Value]*declassification{}, between: map[*ir.Value]map[point]bool{},
	}
	a.unknown.summary, a.allocates = &a.summary, findAllocating(m)
	for _, f := range m.Functions() {
		a.isExempt[f] = marks.IsExempt(f)
		for v := range f.Instructions() {
			if marks.IsScoped(v) {
				a.hasScope[f] = true
			}
		}
	}
	a.enterFromOutside(m)
	for a.phase = pointing; a.phase <= tainting; a.phase++ {
		if a.phase == tainting {
			a.findLaterStores()
		}
		a.wake(a.instances...)
		for len(a.queue) > 0 || a.runHost() {
			in := a.queue[0]
			a.queue, in.queued = a.queue[1:], false
			in.run()
			a.initializeGlobals()
			a.mergePending()
		}
	}
}

func (a *Analysis) wake(instances ...*instance) {
	for _, in := range instances {
		if !in.queued {
			in.queued, a.queue = true, append(a.queue, in)
		}
	}
}

func (a *Analysis) instance(c context) *instance {
	if c.scope == nil && a.hasScope[c.function] {
		c.scope = c.function
	}
	c.isExempt = c.isExempt || a.isExempt[c.function]
	shared := context{function: c.function, scope: c.scope, isExempt: c.isExempt}
	if a.byContext[c] == nil && (a.spent[c.scope != nil] > contextBudget*a.effort || a.spentOn[shared] > functionBudget) {
		c, a.isCut = shared, a.isCut || a.spent[c.scope != nil] > contextBudget*a.effort
	}
	if a.byContext[c] == nil {
		f := c.function
		if a.cfgs[f] == nil {
			a.cfgs[f], a.sizes[f] = cfg.Of(f), sizeForBudget(f)
		}
		in := &instance{context: c, analysis: a, values: make([]abstractValue, f.NumValues), control: leak.NewControl(a.cfgs[f]), callees: map[callOf]*instance{}}
		in.chain, in.grewIn = &leak.Call{Function: f}, make([]int32, f.NumValues)
		a.byContext[c], a.instances = in, append(a.instances, in)
		a.instancesOf[f] = append(a.instancesOf[f], in)
		a.spent[c.scope != nil] += a.sizes[f]
		a.spentOn[shared] += max(a.sizes[f], functionBudget/mostContexts)
		a.wake(in)
	}
	return a.byContext[c]
}

// sizeForBudget leaves out debug records and marks, so that -g changes no result, and a translator finds what the link did.
func sizeForBudget(f *ir.Global) (size int) {
	for v := range f.Instructions() {
		if _, isMark := marks.Of(v); !isMark && !v.Op.IsDebug() {
			size++
		}
	}
	return size
}

func (in *instance) run() {
	defer ir.Blame(in.function)
	hasCycle := len(in.control.Loops) > 0 || in.control.Irreducible
	for again := true; again; {
		again = false
		isAllStale := in.evaluatedIn != in.analysis.phase+1
		in.evaluatedIn = in.analysis.phase + 1
		since := in.startedAt
		in.round, in.startedAt = in.round+1, in.analysis.clock
		for _, b := range in.control.Order {
			for _, v := range b.Values {
				if v.Op.IsDebug() || !isAllStale && !in.isStale(v, since) {
					continue
				}
				in.current = v
				next := in.evaluate(v)
				if next.Taint&^in.values[v.ID].Taint != 0 {
					next.Secrecy = next.Through(v)
				}
				if !in.values[v.ID].join(next) {
					continue
				}
				if in.grewIn[v.ID], again = in.round, again || hasCycle; cfg.IsBranch(v) {
					in.control.AddBranch(b, in.values[v.ID].Secrecy)
					isAllStale, in.evaluatedIn = true, 0
				}
			}
		}
	}
}

// isStale reports whether anything that v depends on may have grown since it was last evaluated.
func (in *instance) isStale(v *ir.Value, since int64) bool {
	for _, a := range v.Args {
		if a.IsLocal() && (in.grewIn[a.ID] >= in.round || v.Op == ir.OpPhi && in.grewIn[a.ID] == in.round-1) {
			return true
		}
	}
	switch {
	case v.Op == ir.OpGEP: // it may look past its base
		return v.Args[0].Op == ir.OpGEP && v.Args[0].Flags&ir.InBounds == 0 && in.isStale(v.Args[0], since)
	case v.Op == ir.OpCall:
		return !marks.DescribesPlace(v)
	case v.PointerIndex() != 0: // it reads no memory
		return false
	}
	a, pointer := in.analysis, in.operand(v, 0)
	return len(pointer.pointees) == 0 || pointer.anywhere || slices.ContainsFunc(pointer.pointees, func(t pointee) bool {
		return t.object.changedAt > since || t.object.isCollapsed && a.unknownStores.changedAt > since
	})
}

// live is the part of a mark's secrecy that holds here and now.
func (in *instance) live(s leak.Secrecy) leak.Secrecy {
	switch {
	case in.analysis.phase < tainting:
		return leak.Secrecy{}
	case in.scope == nil:
		return s.Only(leak.Lasting | leak.Field)
	}
	return s.Only(leak.Lasting | leak.Field | leak.Scoped | leak.Passing)
}

// operand is what is known of operand i of v.
func (in *instance) operand(v *ir.Value, i int) abstractValue {
	switch a := v.Args[i]; {
	case a.Op == ir.OpGlobal:
		return in.analysis.global(a.Global)
	case a.IsLocal():
		f := in.values[a.ID]
		f.Secrecy = f.With(in.control.OfEscape(a, v.Block))
		return f
	}
	return abstractValue{}
}

func (in *instance) operands(v *ir.Value, from int) (all abstractValue) {
	for i := from; i < len(v.Args); i++ {
		all.join(in.operand(v, i))
	}
	return all
}

// isExcused reports whether what leaks here is known. That a secret decides whether it runs at all is not.
func (in *instance) isExcused() bool { return in.isExempt && in.guarded.Taint == 0 }

// dependence says if it is a secret that v runs.
func (in *instance) dependence(v *ir.Value) leak.Secrecy {
	return in.control.OfBlock(v.Block).With(in.guarded)
}

func (in *instance) evaluate(v *ir.Value) abstractValue {
	switch v.Op {
	case ir.OpCall:
		return in.call(v)
	case ir.OpAlloca:
		return in.allocate(v)
	case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
		return in.access(v)
	case ir.OpGEP:
		return in.address(v)
	case ir.OpRet:
		result := in.operands(v, 0)
		if result.Secrecy = result.With(in.control.OfBlock(v.Block)); in.result.join(result) {
			in.analysis.wake(in.callers...)
		}
		return abstractValue{}
	}

	all := in.operands(v, 0)
	if v.Op == ir.OpAdd || v.Op == ir.OpSub || v.Op == ir.OpMul || v.Op == ir.OpXor { // no copy of a struct does this
		all.Secrecy = all.Turned(leak.Field, leak.Lasting)
	}
	switch v.Op {
	case ir.OpPhi:
		all.Secrecy = all.With(in.control.OfPhi(v))
	case ir.OpIntToPtr:
		if len(all.pointees) == 0 {
			all.pointees = in.reach(all, 1)
		}
	case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor:
		if v.Op == ir.OpSub && v.Args[0].Op == ir.OpPtrToInt && v.Args[1].Op == ir.OpPtrToInt { // a length
			return abstractValue{Secrecy: all.Secrecy}
		}
		if v.Op == ir.OpAdd && v.Args[1].Op == ir.OpConst && v.Type == ir.I32 && v.Args[0].Op != ir.OpAdd && v.Args[0].Op != ir.OpSub {
			return all.moved(v.Args[1].Signed(), v.Args[1].Signed())
		}
		return all.moved(-unbounded, unbounded)
	case ir.OpICmp, ir.OpFCmp, ir.OpBr, ir.OpSwitch, ir.OpMul, ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem:
		return abstractValue{Secrecy: all.Secrecy}
	}
	return all
}

// address takes steps that may leave their object as one. The optimizer makes (table + x) + 128 of table[128 + x].
func (in *instance) address(v *ir.Value) abstractValue {
	if v.Args[0].Op == ir.OpZero {
		return in.operand(v, 1)
	}
	secrecy := in.operand(v, 0).With(in.operand(v, 1).Secrecy)
	var low, high int64
	for ; ; v = v.Args[0] {
		from, to := IndexRange(v.Args[1], v.Flags&ir.NUW != 0)
		low, high = max(low+from*int64(v.Elem.Size()), -unbounded), min(high+to*int64(v.Elem.Size()), unbounded)
		if inner := v.Args[0]; inner.Op != ir.OpGEP || inner.Flags&ir.InBounds != 0 || inner.Args[0].Op == ir.OpZero {
			break
		}
	}
	base := in.operand(v, 0)
	base.Secrecy = secrecy
	return base.moved(low, high)
}

// IndexRange bounds an index by its last operation.
func IndexRange(index *ir.Value, unsigned bool) (low, high int64) {
	switch {
	case index.Op == ir.OpConst:
		return index.Signed(), index.Signed()
	case index.Op == ir.OpZExt:
		return 0, 1<<index.Args[0].Type.Bits - 1
	case (index.Op == ir.OpAnd || index.Op == ir.OpURem) && index.Args[1].Op == ir.OpConst && index.Args[1].Signed() >= 0:
		return 0, index.Args[1].Signed()
	case unsigned:
		return 0, unbounded
	}
	return -unbounded, unbounded
}

func (in *instance) access(v *ir.Value) (loaded abstractValue) {
	at, size := v.PointerIndex(), int64(v.AccessType().StoreSize())
	pointer := in.operand(v, at)
	if v.Op != ir.OpStore {
		loaded = in.load(pointer, size)
		loaded.Secrecy = loaded.With(pointer.Secrecy)
	}
	if v.Op != ir.OpLoad {
		value := in.operand(v, 0)
		if v.Op != ir.OpStore {
			value = in.operands(v, 1)
		}
		value.Secrecy = value.With(pointer.Secrecy).With(in.control.OfBlock(v.Block).AsCondition())
		if !InOwnFrame(v.Args[at]) {
			value.Secrecy = value.With(in.guarded.AsCondition())
		}
		value.Secrecy = value.Through(v)
		in.store(pointer, size, value)
	}
	return loaded
}

// InOwnFrame reports whether a pointer leads into its function's frame, which is gone after a call that did not count.
func InOwnFrame(pointer *ir.Value) bool { return marks.VariableOf(pointer).Op == ir.OpAlloca }
