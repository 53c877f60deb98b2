package wasm

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// Program is what the back end needs to know beside the lowered IR.
type Program struct {
	names    map[string]string // by symbol: how a backtrace names a function
	sites    []string
	hasDWARF bool
}

// Lower translates the functions of pexe that can run, and adds what the runtime expects of them.
func Lower(pexe *ir.Module, layout *lower.Layout, target *isa.Target, isAnnotated bool) (*ir.Module, *Program, error) {
	out := &ir.Module{Source: "pexe", Triple: target.Triple, DataLayout: target.DataLayout}
	m := &machine{Program: &Program{names: map[string]string{}}, out: out, symbols: out.Symbols()}
	hasDebug := len(pexe.NamedNodes("llvm.dbg.cu")) > 0
	if m.hasDWARF = hasDebug || isAnnotated; !m.hasDWARF {
		m.bias = nullRange
	}
	m.defineThreadWords()
	lower.AdoptInlinedLines(pexe)
	program := lower.NewProgram(pexe, layout, target, m, out)

	start := m.entry("pnacl_enter_start")
	m.copyData(start, layout)
	m.enter(start, program, pexe.Find(abi.EntryStart))
	m.enter(m.entry("pnacl_enter_thread", ir.I32), program, pexe.Find(abi.EntryThread))
	var exports uint32
	if target.IsModule {
		m.enter(m.entry("pnacl_enter_call", ir.I32), program, pexe.Find(abi.EntryCall))
		exports = layout.Address(pexe.Find(abi.ExportTable))
	}
	m.constant("pnacl_program", ir.Aggregate(ir.Array(4, ir.I32),
		ir.Const32(m.bias), ir.Const32(int64(layout.ReadOnlyEnd)), ir.Const32(int64(layout.DataEnd)), ir.Const32(int64(exports))), 4)

	for _, f := range program.Finish() {
		if err := checkParameters(f); err != nil {
			return nil, nil, err
		}
		m.names[program.Function(f).Name] = lower.DisplayName(f.Name)
	}
	if hasDebug {
		// The variables' places hang on this symbol, which the linker must not drop.
		holder := program.DescribeVariables(nil)
		used := out.Add(ir.NewGlobal(ir.Variable, "llvm.used", ir.Array(1, ir.Ptr)))
		used.Init, used.Linkage, used.Section = ir.Aggregate(used.Type, holder.Ref()), ir.Appending, "llvm.metadata"
	}
	return out, m.Program, nil
}

// checkParameters applies the limit of JavaScript's engines. A value of over 64 bits may be passed in parts.
func checkParameters(f *ir.Global) error {
	const most = 1000 - 2 // for a result's address, and an adapter's pointer
	var parts uint64
	for _, t := range f.Type.Fields {
		if t.Kind == ir.VectorKind && t.Width() != 128 {
			parts += t.Len
		} else {
			parts += (t.Size() + 7) / 8
		}
	}
	if parts <= most {
		return nil
	}
	return diag.Errorf(f.Pos(), "%s has too many parameters for WebAssembly, which allows %d", lower.DisplayName(f.Name), most).
		Note("pass them in a struct")
}

// entry starts a function that the runtime calls.
func (m *machine) entry(symbol string, params ...*ir.Type) *ir.Builder {
	return &ir.Builder{Block: m.out.Add(m.NewFunction(symbol, ir.Func(ir.Void, params...), nil)).Define()}
}

// enter ends an entry with the call of the pexe's own function. A missing one traps.
func (m *machine) enter(b *ir.Builder, program *lower.Program, f *ir.Global) {
	if f == nil {
		m.Trap(b, ir.Const32(int64(abi.TrapNotAFunction)))
		return
	}
	b.Call(program.Function(f), b.Block.Func.Params...)
	b.Return(nil)
}

// copyData puts the initial values of the variables in place. wasm-ld can place data only in one stretch, the runtime's.
func (m *machine) copyData(b *ir.Builder, layout *lower.Layout) {
	const longestGap = 256 // of zeros within one copy
	type run struct {
		at   uint64
		data []byte
	}
	var runs []*run
	layout.EachPiece(func(at uint64, data []byte) {
		if n := len(runs); n == 0 || at > runs[n-1].at+uint64(len(runs[n-1].data))+longestGap {
			runs = append(runs, &run{at: at})
		}
		last := runs[len(runs)-1]
		last.data = append(append(last.data, make([]byte, at-last.at-uint64(len(last.data)))...), data...)
	})
	memcpy := m.symbols.Declare("llvm.memcpy.p0.p0.i32", ir.Func(ir.Void, ir.Ptr, ir.Ptr, ir.I32, ir.I1))
	for i, r := range runs {
		from := m.constant(fmt.Sprint("pnacl.data.", i), ir.Bytes(r.data), 1)
		b.Call(memcpy, m.Address(b, ir.Const32(int64(abi.DataStart+r.at))), from.Ref(), ir.Const32(int64(len(r.data))), ir.Zero(ir.I1))
	}
}

// defineThreadWords makes the globals, and the functions through which the runtime and a host reach them by number.
func (m *machine) defineThreadWords() {
	get := &ir.Builder{Block: m.out.Add(m.NewFunction("pnacl_thread_word", ir.Func(ir.I32, ir.I32), nil)).Define()}
	set := m.entry("pnacl_set_thread_word", ir.I32, ir.I32)
	which, value, found := set.Block.Func.Params[0], set.Block.Func.Params[1], ir.Const32(0)
	for i := range int64(nexe.ThreadWordsSize / 4) {
		word := m.out.Add(ir.NewGlobal(ir.Variable, fmt.Sprint("pnacl.word.", i), ir.I32))
		word.Init, word.Visibility, word.DSOLocal = ir.Const32(0), ir.Hidden, true
		word.MoveTo(globalSpace)
		m.words = append(m.words, word)
		found = get.Select(get.Compare(ir.EQ, get.Block.Func.Params[0], ir.Const32(i)), get.Load(ir.I32, word.Ref(), 4), found)
		set.Store(set.Select(set.Compare(ir.EQ, which, ir.Const32(i)), value, set.Load(ir.I32, word.Ref(), 4)), word.Ref(), 4)
	}
	get.Return(found)
	set.Return(nil)
}
