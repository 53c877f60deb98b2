package flow

// A library's host may call its functions in any order, also from inside a call of the host. So each runs on the join
// of all states that the host has had control in, until that no longer grows. The host's memory, and all that it has
// been given, is left to the coarse analysis. It is kept apart from the rest that is out of sight, since most
// libraries put secrets there.

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

type host struct {
	memory []pointee
	state  state
	merger merger
	grew   bool // the state, or the set of its functions
}

func (h *host) anything(t *ir.Type) value {
	v := unknown(t)
	if t == ir.Ptr {
		v.pointees = h.memory
	} else {
		v.home = h.memory[0].object // in case it is made a pointer
	}
	return v
}

// yield is where the host gets control, and some values.
func (f *frame) yield(given ...value) {
	for _, v := range given {
		f.escapeTo(&f.state, v.pointees, true)
	}
	h := f.host
	h.grew = f.merge(h.merger, &h.state, f.fork(&f.state)) || h.grew
}

func (f *frame) callHost(args []value) value {
	f.yield(args...)
	facts := f.state.facts
	f.merge(join, &f.state, f.fork(&f.host.state))
	f.state.facts, f.recurses = facts, true // as a recursive call does, it depends on more than its own state
	return f.host.anything(f.current.Type)
}

func (f *frame) runLibrary() {
	h := f.host
	if entry := f.module.Find(abi.EntryCall); entry != nil { // it only unpacks a frame, and is not followed
		f.escape(&f.state, f.globalsOf(entry))
	}
	for _, name := range abi.Entries(true) {
		if g := f.module.Find(name); g != nil && g.Kind == ir.Variable {
			f.escapeTo(&f.state, pointerTo(f.global(g)).pointees, true)
		}
	}
	start := f.module.Find(abi.EntryStart)
	h.state = f.fork(&f.state)
	if _, returns := f.follows(f.engine.function(start), nil, leak.Secrecy{}); returns && !f.recurses {
		h.state = f.state
	} else if returns {
		f.yield()
	}
	for h.grew = true; h.grew && f.steps <= f.limit; h.merger.widens = true {
		h.grew = false
		for _, g := range f.coarse.HostCalls() {
			// Once memory is lost, the host may have been given a function from there.
			if g == start || !f.global(g).isHosts && f.peek(h.state.root, f.lost) == nil {
				continue
			}
			args := make([]value, len(g.Params))
			for i, p := range g.Params {
				args[i] = h.anything(p.Type)
			}
			f.state = f.fork(&h.state)
			if result, returns := f.follows(f.engine.function(g), args, leak.Secrecy{}); returns {
				f.yield(result)
			}
		}
	}
}
