// Package flow follows secrets through a program in the order in which it runs. It is the precise half of the
// analysis, and package taint the half that always ends.
//
// It is an abstract interpreter. It starts at the entry point, and runs each call anew, so every chain of calls has
// its own values and its own blocks of the heap. A value is a taint, a strided interval and some pointees (value.go).
// Memory has a state at each point, exact to the byte (cells.go, memory.go), and a store to a known place replaces
// what was there (access.go). A branch whose condition is known goes one way. So a program with fixed sizes is
// followed much as it runs, and where sizes are unknown the intervals bound what an index reaches.
//
//	memcpy(buf, key, 64)             bytes 0 to 63 of buf are secret
//	pnacl_public(buf, 32)            now only 32 to 63 are
//	c->buf[c->fill++] = buf[40]      fill is 0 to 63, so the fields after c->buf stay public
//
// control.go runs blocks and loops, facts.go learns from branches, and calls.go and memo.go run calls. marks.go has the
// sources, system.go the heap and the services, and escape.go what is left to the coarse analysis: other threads,
// and calls that cost too much. host.go stands in for the caller of a library.
package flow

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Result is what the analysis found, outside the calls that it has left to the coarse one.
type Result struct {
	IsComplete bool // if not, it says nothing
	Leaks      []leak.Leak
	// Secrets has, for each function that can run and by the ID of each value, a way by which a secret reaches it.
	// That of a branch is its condition's.
	Secrets map[*ir.Global][]*leak.Step
	Steps   int64
}

// budget is after how many steps all further calls are skipped. A step is about one instruction.
const budget = 24_000_000

// engine is the state of one analysis.
type engine struct {
	module        *ir.Module
	coarse        Coarse
	steps         int64
	limit         int64 // at which it gives up
	deadline      int64 // at which it gives up the current call
	cap           capLevel
	epoch, frames int64
	depth         int
	functions     map[*ir.Global]*function
	repairs       bool // the program is to be linearized
	mayBeDecoy    bool // code may run that the source would not, and survive its bad accesses
	linearized    map[*ir.Value]bool
	limits        [16]int64 // the constants of the latest comparisons, at which widening stops
	found         []leak.Leak

	objects      []*object
	globals      map[*ir.Global]*object
	stack        map[stackSite]*object
	revelations  map[*ir.Value]revelations
	unnamed      []pointee  // what the program reaches by a number: its arguments, mapped pages and thread-locals
	lost         *object    // alive once a secret has gone out of sight
	lostBy       *leak.Step // the way of the first
	reachesMarks map[*ir.Global]bool
	unwinding    *object
	host         *host      // nil in a program
	escaping     []escaping // found by a merge
	named        map[*ir.Global][]pointee
	used         map[*ir.Global][]*ir.Global
}

// isSpent reports whether all further calls are skipped. Among thousands of leaks a few false ones matter little,
// unless each is to be repaired.
func (e *engine) isSpent() bool {
	const many = 2000
	return e.steps > budget || e.steps > budget/8 && len(e.found) > many && !e.repairs
}

func (e *engine) giveUp() { e.deadline, e.limit = 0, 0 }

// allowance is how many steps a loop may spend round by round. It shrinks as the budget runs out.
func (e *engine) allowance() int64 {
	const most = 60_000
	return most >> (8 * e.steps / budget)
}

// Analyse follows the secrets of a legalized program. It leaves the program as it is.
func Analyse(m *ir.Module, coarse Coarse) (r Result) {
	// Linearization changes a function for all its calls. A branch that is secret in one then runs both its sides in the
	// others too, so what its condition says there may not be used.
	linearized := map[*ir.Value]bool{}
	for again := true; again; {
		e := newEngine(m, coarse, linearized)
		e.run()
		r, again = Result{IsComplete: e.steps <= e.limit, Steps: r.Steps + e.steps}, false
		if !r.IsComplete {
			return r
		}
		r.Leaks, r.Secrets = e.found, map[*ir.Global][]*leak.Step{}
		for g, f := range e.functions {
			r.Secrets[g] = f.secrets
			for _, b := range f.flow.Order {
				if v := b.Terminator(); !linearized[v] && (f.secrets[v.ID] != nil || f.bounds[v.ID].Taint != 0 && coarse.Covers(g)) {
					linearized[v], again = true, again || f.instructions[v.ID].wasPublic && e.repairs
				}
			}
		}
	}
	return r
}

func newEngine(m *ir.Module, coarse Coarse, linearized map[*ir.Value]bool) *engine {
	const limit = budget + budget/4
	e := &engine{
		module: m, coarse: coarse, limit: limit, deadline: limit, functions: map[*ir.Global]*function{}, linearized: linearized, mayBeDecoy: len(linearized) > 0,
		repairs: abi.SecretMode(m) == "linearize",
		globals: map[*ir.Global]*object{}, stack: map[stackSite]*object{}, revelations: map[*ir.Value]revelations{},
		named: map[*ir.Global][]pointee{}, reachesMarks: map[*ir.Global]bool{}, used: map[*ir.Global][]*ir.Global{},
	}
	e.unnamed, e.unwinding = []pointee{{object: e.newObject(unbounded), offset: anyOffset}}, e.newObject(4)
	e.unnamed[0].object.initial, e.unwinding.initial = escaped, &contents{cells: []cell{{span: span{0, 4}, form: zeroed}}}
	if e.lost = e.newObject(0); abi.IsLibrary(m) {
		e.host = &host{memory: []pointee{{object: e.newObject(unbounded), offset: anyOffset}}}
		e.host.memory[0].object.initial, e.host.memory[0].object.isHosts = escaped, true
	}
	return e
}

func (e *engine) run() {
	e.frames++
	outside := &frame{engine: e, context: &context{}, number: e.frames}
	outside.state = e.fork(&state{})
	if outside.markGlobals(e.module); e.host != nil {
		outside.runLibrary()
	} else if start := e.module.Find(abi.EntryStart); start != nil {
		outside.follows(e.function(start), nil, leak.Secrecy{})
	}
}
