// Package shadow makes a pexe follow its own secrets as it runs, as MemorySanitizer follows uninitialized memory.
// It shares no code with the static analysis, so each can judge the other.
//
// Each value and each byte of memory has a shadow, with a bit set for each bit that depends on a secret. The shadow of
// memory lies at the address with one bit flipped, which leaves the program half of its addresses. Arguments and
// results pass their shadows through variables, so there may be only one thread.
//
//	%x = load i32, %p          %x = load i32, %p          %sx = load i32, (%p xor flip)
//	%c = icmp eq %x, 0         %c = icmp eq %x, 0         %sc = icmp ne %sx, 0
//	br %c, ...                 br %c, ...                 call check(%sc, site)
//
// Only data flow is followed: a branch on a secret is reported, and what it assigns is not secret for that.
// The program writes its findings to its standard output as records, which Read picks out.
package shadow

import (
	"errors"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/leak"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// Options say what to check.
type Options struct {
	Chosen []*ir.Global // if there are any, only their calls are checked
	Wiped  bool         // look for secrets in memory after each of those calls, or else at the end
}

// Program is an instrumented pexe.
type Program struct {
	*ir.Module
	Options
	runtime
	symbols   *ir.Symbols
	sites     []site
	variables []*ir.Global
	tags      map[*ir.Value]uint32 // of the variables that are marked
}

// site is an instruction that a record may name: a sink, or a call.
type site struct {
	function *ir.Global
	at       *ir.Value
	hazard   *leak.Hazard
}

// A pointer's address has 30 bits, and a secret in it is sure to reach a low one. So the top bits of its shadow are free
// to say what the marks on it mean.
const (
	readsSecret  = 1 << 31
	readsPublic  = 1 << 30
	writesSecret = 1 << 29
	writesPublic = 1 << 28
	addressBits  = 1<<28 - 1

	holdsSecretPointer = 1 // only in Program.tags
)

// Instrument changes a verified pexe.
func Instrument(m *ir.Module, o Options) (*Program, error) {
	switch {
	case abi.IsLibrary(m):
		return nil, errors.New("a library cannot be run; link a program that calls its functions")
	case !marks.Present(m):
		return nil, errors.New("the program marks no secret\n  mark one with pnacl_secret, or give two inputs whose traces are to be compared")
	}
	p := &Program{Module: m, Options: o, symbols: m.Symbols(), tags: map[*ir.Value]uint32{}}
	functions := m.Functions()
	for _, g := range m.Globals {
		if g.Kind == ir.Variable {
			p.variables = append(p.variables, g)
		}
		for v := range g.Instructions() {
			if mark, _ := marks.Of(v); mark.Kind() == abi.MarkObject {
				p.tags[marks.VariableOf(v.Args[1])] |= writesSecret
			} else if mark.Kind() == abi.MarkPointerObject {
				p.tags[marks.VariableOf(v.Args[1])] |= holdsSecretPointer
			}
		}
	}
	p.addRuntime()
	for _, f := range functions {
		p.instrument(f)
	}
	p.finishRuntime()
	marks.Drop(m, func(abi.Mark) bool { return true })
	m.SetNamed(abi.SecretMetadata)
	return p, ir.Check(m)
}

func (p *Program) addSite(f *ir.Global, at *ir.Value, h *leak.Hazard) *ir.Value {
	p.sites = append(p.sites, site{f, at, h})
	return ir.Const32(int64(len(p.sites) - 1))
}
