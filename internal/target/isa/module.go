package isa

import (
	"fmt"
	"slices"
)

// ModuleForm is how the code of a library's module differs from a nexe's. docs/modules.md specifies it.
type ModuleForm struct {
	BaseInDWARF  uint64 // the number of the register that holds the sandbox's base, on a 64-bit ISA
	ReserveBelow uint64 // the size of the guard below the base

	reserved []string // registers that code must not change: the base, and the one in which Go keeps its goroutine
}

// IsHosted reports whether the code runs in a host's process, where the sandbox has a base.
func (t *Target) IsHosted() bool { return t.IsModule && t.Bits == 64 }

// ForModule returns the target for which a library is translated.
func (t *Target) ForModule() (*Target, error) {
	if t.Simulated {
		return nil, fmt.Errorf("a library cannot be translated for %s, which runs only whole programs", t.Name)
	}
	if !t.IsBaseline() && !t.IsWasm() { // an older CPU runs some newer instructions, such as lzcnt, with another meaning
		return nil, fmt.Errorf("a library is translated only for the baseline of %s, since no host checks a module against its CPU: "+
			"name no variant, -mcpu or -mattr", t.Name)
	}
	m := *t
	m.IsModule = true
	for _, register := range t.Module.reserved {
		m.Required = append(slices.Clip(m.Required), "+reserve-"+register)
	}
	return &m, nil
}
