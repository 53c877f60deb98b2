package isa

import (
	"fmt"
	"slices"
)

// ModuleForm is how the code of a library's module differs from a nexe's. docs/modules.md specifies it.
type ModuleForm struct {
	StackPointer string // the register, as LLVM names it; "" if the ISA has no modules
	Base         string // the register that holds the sandbox's base, or SegmentGS; "" if the base is 0
	BaseInDWARF  uint64 // that register's number
	ReserveBelow uint64 // the size of the guard below the base

	reserved   []string // registers that code must not change: the base, and the one in which Go keeps its goroutine
	codeFlags  []string // for llc
	clangFlags []string
}

// SegmentGS is the Base of x86-64, where it is no ordinary register.
const SegmentGS = "gs"

// ForModule returns the target for which a library is translated.
func (t *Target) ForModule() (*Target, error) {
	if t.Module.StackPointer == "" {
		return nil, fmt.Errorf("a library cannot be translated for %s, which runs only whole programs", t.Name)
	}
	if !t.IsBaseline() { // an older CPU runs some newer instructions, such as lzcnt, with another meaning
		return nil, fmt.Errorf("a library is translated only for the baseline of %s, since no host checks a module against its CPU: "+
			"name no variant, -mcpu or -mattr", t.Name)
	}
	m := *t
	m.IsModule = true
	m.CodeFlags = slices.DeleteFunc(slices.Clone(t.CodeFlags), func(flag string) bool { return flag == "-relocation-model=static" || flag == "-relocation-model=pic" })
	m.CodeFlags = slices.Concat(m.CodeFlags, []string{"-relocation-model=pic"}, t.Module.codeFlags)
	m.clangFlags = slices.Concat(t.clangFlags, []string{"-fPIC", "-fasynchronous-unwind-tables"}, t.Module.clangFlags)
	for _, register := range t.Module.reserved {
		m.Required = append(slices.Clip(m.Required), "+reserve-"+register)
		m.clangFlags = append(m.clangFlags, "-ffixed-"+register)
	}
	return &m, nil
}
