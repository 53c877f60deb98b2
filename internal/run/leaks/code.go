package leaks

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// function is one of the program's, or all the code that has no symbol.
type function struct {
	name       string
	start, end uint64
	chosen     bool // its calls are compared
}

func (f *function) holds(pc uint64) bool { return pc >= f.start && pc < f.end }

// code is the program's own part of a nexe, which leaves out the runtime.
type code struct {
	function
	functions []*function // by address
}

// readCode chooses the functions of a name, or all the code if that is empty.
func readCode(data []byte, name string) (*code, error) {
	file, err := nexe.Open(data)
	if err != nil {
		return nil, err
	}
	start, size := file.Code()
	c := &code{function: function{name: "a function with no symbol", start: start, end: start + size, chosen: name == ""}}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, s := range symbols {
		if s.Kind != nexe.Function || !c.holds(s.Address) {
			continue
		}
		symbol, _, _ := strings.Cut(s.Name, ".")
		f := &function{name: demangle.Filter(symbol, demangle.NoParams), start: s.Address, end: s.Address + s.Size}
		f.chosen = c.chosen || f.name == name || symbol == name
		c.functions, names = append(c.functions, f), append(names, f.name)
	}
	slices.SortFunc(c.functions, func(a, b *function) int { return cmp.Compare(a.start, b.start) })
	switch {
	case c.chosen || slices.ContainsFunc(c.functions, func(f *function) bool { return f.chosen }):
		return c, nil
	case len(names) == 0:
		return nil, fmt.Errorf("--function %s: the nexe has no symbols; name its pexe", name)
	}
	missing := diag.Errorf(diag.Pos{}, "--function %s: the nexe has no such function", name)
	if near := diag.Nearest(name, names); near != "" {
		missing.Note("did you mean %s?", near)
	}
	return nil, missing.Note("if it was inlined, give it __attribute__((noinline))")
}

func (c *code) functionAt(pc uint64) *function {
	i := sort.Search(len(c.functions), func(i int) bool { return c.functions[i].end > pc })
	if i < len(c.functions) && c.functions[i].holds(pc) {
		return c.functions[i]
	}
	return &c.function
}

// place is an instruction, and the calls that led to it.
type place struct {
	pc       uint64
	function *function
	compared bool // this is a chosen function, or it was called from one
	caller   *place
	depth    int
}

// move follows control to pc. A trace shows no calls, but a function is entered at its start and returned to elsewhere.
// Where that misleads, as with tail calls, more is compared and never less.
func (p *place) move(c *code, pc uint64) {
	const deepest = 1 << 18
	if p.function != nil && p.function != &c.function && p.function.holds(pc) {
		p.pc = pc
		return
	}
	next := place{pc: pc, function: c.functionAt(pc)}
	next.compared = p.compared || next.function.chosen
	if pc == next.function.start && p.function != nil && p.depth < deepest {
		caller := *p
		next.caller, next.depth = &caller, p.depth+1
	} else if pc != next.function.start {
		for caller := p.caller; caller != nil; caller = caller.caller {
			if caller.function == next.function {
				next.compared, next.caller, next.depth = caller.compared, caller.caller, caller.depth
				break
			}
		}
	}
	*p = next
}
