// Package flow follows secrets through a program in the order in which it runs. It is the precise half of the
// analysis, and package taint the half that always ends.
//
// It is an abstract interpreter. It starts at the entry point, and runs each call anew, so every chain of calls has
// its own values and its own blocks of the heap. A value is a taint, a strided interval and some targets (value.go).
// Memory has a state at each point, exact to the byte (cells.go, memory.go), and a store to a known place replaces
// what was there (access.go). A branch whose condition is known goes one way. So a program with fixed sizes is
// followed much as it runs, and where sizes are unknown the intervals bound what an index reaches.
//
//	memcpy(buf, key, 64)             bytes 0 to 63 of buf are secret
//	pnacl_public(buf, 32)            now only 32 to 63 are
//	c->buf[c->fill++] = buf[40]      fill is 0 to 63, so the fields after c->buf stay public
//
// control.go runs blocks and loops, facts.go learns from branches, and calls.go and memo.go run calls. marks.go has the
// sources, system.go the heap and the services, and host.go the caller of a library.
package flow

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Obstacle is why a program cannot be followed.
type Obstacle string

// The obstacles.
const (
	TooLarge   Obstacle = "has too many ways to run"
	HasThreads Obstacle = "starts threads"
)

type gaveUp struct{ Obstacle }

// Result is what the analysis found. If there is an obstacle, it has nothing else.
type Result struct {
	Obstacle Obstacle
	Leaks    []leak.Leak
	// Secrets has, for each function that can run and by the ID of each value, a way by which a secret reaches it.
	// That of a branch is its condition's.
	Secrets map[*ir.Global][]*leak.Step
	Steps   int64
}

// budget bounds the steps of one analysis. A step is about one instruction.
const budget = 60_000_000

// engine is the state of one analysis.
type engine struct {
	steps, budget int64
	epoch, frames int64
	depth         int
	functions     map[*ir.Global]*function
	addressed     []*ir.Global // the functions that have pointers
	linearized    map[*ir.Value]bool
	limits        [16]int64 // the constants of the latest comparisons, at which widening stops
	found         []leak.Leak

	objects       []*object
	globals       map[*ir.Global]*object
	stack         map[stackSite]*object
	revelations   map[*ir.Value]revelations
	nameless      *object // what the program reaches by a number: its arguments, and shared pages
	threadStorage *object
	unwinding     *object
	host          *host // nil in a program
}

// allowance is how many steps a loop may spend round by round. It shrinks as the budget runs out.
func (e *engine) allowance() int64 {
	const most = 60_000
	return most >> (16 * e.steps / e.budget)
}

// Analyse follows the secrets of a legalized program. It leaves the program as it is.
func Analyse(m *ir.Module) (r Result) {
	// Linearization changes a function for all its calls. A branch that is secret in one then runs both its sides in the
	// others too, so what its condition says there may not be used.
	linearized := map[*ir.Value]bool{}
	for again := true; again; {
		e := newEngine(m, linearized)
		obstacle := e.run(m)
		r, again = Result{Obstacle: obstacle, Steps: r.Steps + e.steps}, false
		if r.Obstacle != "" {
			return r
		}
		r.Leaks, r.Secrets = e.found, map[*ir.Global][]*leak.Step{}
		for g, f := range e.functions {
			r.Secrets[g] = f.secrets
			for _, b := range f.flow.Order {
				if v := b.Terminator(); f.secrets[v.ID] != nil && !linearized[v] {
					linearized[v], again = true, again || f.instructions[v.ID].wasPublic && abi.SecretMode(m) == "linearize"
				}
			}
		}
	}
	return r
}

func newEngine(m *ir.Module, linearized map[*ir.Value]bool) *engine {
	e := &engine{
		budget: budget, functions: map[*ir.Global]*function{}, linearized: linearized,
		globals: map[*ir.Global]*object{}, stack: map[stackSite]*object{}, revelations: map[*ir.Value]revelations{},
	}
	e.nameless, e.threadStorage, e.unwinding = e.newVague(), e.newVague(), e.newObject(4)
	e.unwinding.initial = &contents{cells: []cell{{span: span{0, 4}, form: zeroed}}}
	isAddressed := map[*ir.Global]bool{}
	for _, g := range m.Globals {
		if g.Kind == ir.Variable {
			g.References(func(used *ir.Global) { isAddressed[used] = true })
		}
		for v := range g.Instructions() {
			for i, a := range v.Args {
				isAddressed[a.Global] = isAddressed[a.Global] || i > 0 || v.Op != ir.OpCall
			}
		}
	}
	e.addressed = slices.DeleteFunc(m.Functions(), func(g *ir.Global) bool { return !isAddressed[g] })
	return e
}

func (e *engine) run(m *ir.Module) (obstacle Obstacle) {
	defer func() {
		cause := recover()
		if blamed, ok := cause.(ir.FunctionPanic); ok {
			if _, ok := blamed.Cause.(gaveUp); ok {
				cause = blamed.Cause
			}
		}
		if stop, ok := cause.(gaveUp); ok {
			obstacle = stop.Obstacle
		} else if cause != nil {
			panic(cause)
		}
	}()
	e.frames++
	outside := &frame{engine: e, context: &context{}, number: e.frames}
	outside.state = e.fork(&state{})
	if outside.markGlobals(m); abi.IsLibrary(m) {
		outside.runLibrary(m)
	} else {
		outside.enter(e.function(m.Find(abi.EntryStart)), nil, leak.Secrecy{})
	}
	return ""
}
