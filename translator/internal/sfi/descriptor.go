package sfi

import (
	"strings"
	"unicode"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// describe lowers the program, and defines the descriptor, from which the runtime loads and starts it.
func (m *machine) describe(pexe *ir.Module, layout *lower.Layout, program *lower.Program) *ir.Global {
	number := func(n uint64) *ir.Value { return ir.ConstBits(ir.I32, n) }
	fields := [nexe.DescriptorFields]*ir.Value{
		nexe.FieldVersion:     number(nexe.ModuleVersion),
		nexe.FieldReadOnlyEnd: number(layout.ReadOnlyEnd),
		nexe.FieldDataEnd:     number(layout.DataEnd),
		nexe.FieldExports:     number(0),
		nexe.FieldStart:       m.entry(pexe, program, abi.EntryStart),
		nexe.FieldThreadMain:  m.entry(pexe, program, abi.EntryThread, ir.I32),
		nexe.FieldCall:        ir.Zero(ir.Ptr),
	}
	if m.target.IsModule {
		fields[nexe.FieldCall] = m.entry(pexe, program, abi.EntryCall, ir.I32)
		fields[nexe.FieldExports] = number(uint64(layout.Address(pexe.Find(abi.ExportTable))))
	}
	functions, image := m.nameFunctions(program, program.Finish()), layout.Image()
	fields[nexe.FieldDataSize], fields[nexe.FieldData] = number(uint64(len(image))), m.constant("pnacl.data", ir.Bytes(image)).Ref()
	fields[nexe.FieldFunctionCount], fields[nexe.FieldFunctions] = number(functions.Type.Len), m.constant("pnacl.functions", functions).Ref()

	types := make([]*ir.Type, len(fields))
	for i, field := range fields {
		types[i] = field.Type
	}
	return m.constant(nexe.DescriptorSymbol, ir.Aggregate(ir.Struct(types...), fields[:]...))
}

// entry lets the runtime call one of the pexe's entry points with the C convention. A missing one traps.
func (m *machine) entry(pexe *ir.Module, program *lower.Program, name string, params ...*ir.Type) *ir.Value {
	wrapper := m.out.Add(m.NewFunction("pnacl.enter."+name, ir.Func(ir.Void, params...), nil))
	wrapper.CallConv = ir.CallC
	b := &ir.Builder{Block: wrapper.Define()}
	if f := pexe.Find(name); f != nil {
		b.Return(m.Call(b, program.Function(f).Ref(), wrapper.Type, wrapper.Params))
	} else {
		m.Trap(b, ir.Const32(int64(abi.TrapNotAFunction)))
	}
	return wrapper.Ref()
}

// nameFunctions makes the pairs of a function's code and its name.
func (m *machine) nameFunctions(program *lower.Program, functions []*ir.Global) *ir.Value {
	var names []byte
	offsets := make([]int, len(functions))
	for i, f := range functions {
		offsets[i], names = len(names), append(append(names, displayName(f.Name)...), 0)
	}
	text := m.constant("pnacl.names", ir.Bytes(names))
	pair := ir.Struct(ir.Ptr, ir.Ptr)
	pairs := make([]*ir.Value, len(functions))
	for i, f := range functions {
		pairs[i] = ir.Aggregate(pair, program.Function(f).Ref(), ir.ConstOffset(text.Ref(), int64(offsets[i])))
	}
	return ir.Aggregate(ir.Array(uint64(len(pairs)), pair), pairs...)
}

func (m *machine) constant(name string, init *ir.Value) *ir.Global {
	g := m.out.Add(ir.NewGlobal(ir.Variable, name, init.Type))
	g.Init, g.Constant, g.Visibility, g.DSOLocal, g.Align = init, true, ir.Hidden, true, m.word.Size()
	return g
}

// displayName is how a trap names a function: demangled, and with nothing that a terminal would obey.
func displayName(name string) string {
	const longestLog2 = 10
	if len(name) < 1<<longestLog2 {
		name = demangle.Filter(name, demangle.NoRust, demangle.MaxLength(longestLog2))
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, name[:min(len(name), 1<<longestLog2)])
}
