package linker

import (
	"context"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A native link leaves functions and variables as their compiler made them, and debuggers count on that. Here the optimizer
// sees the whole program, libc included. This file keeps what a debugger needs out of its reach.

var (
	// breakpoints are the functions at which people and gdb's own commands stop. Each runs once, or rarely.
	breakpoints = []string{"main", "exit", "abort", "__assert_fail", "__cxa_throw", "__cxa_rethrow", "__cxa_begin_catch"}
	// allocators gain from inlining, so they stay calls only in a program with debug information.
	allocators = []string{"malloc", "calloc", "realloc", "free"}
)

// debugging is what the phases of this file remember.
type debugging struct {
	publicNames map[string]string // by the name of a definition, as "malloc" for "__libc_malloc"
	exposed     map[string]bool
}

// notePublicNames runs while the aliases are still there. libc defines many functions under a reserved name, and the usual one is an alias.
func (l *link) notePublicNames(context.Context) error {
	l.debugging.publicNames = map[string]string{}
	for _, g := range l.module.Globals {
		if g.Kind != ir.Alias || g.Init.Op != ir.OpGlobal || g.Init.Global.Kind != ir.Function {
			continue
		}
		if name := g.Init.Global.Name; name == "__"+g.Name || name == "__libc_"+g.Name {
			l.debugging.publicNames[name] = g.Name
		}
	}
	return nil
}

// usePublicNames runs last, since lowering finds its helpers by the names of their definitions.
func (l *link) usePublicNames(context.Context) error {
	symbols, hasSecrets := l.module.Symbols(), abi.SecretMode(l.module) != ""
	for _, f := range l.module.Functions() {
		name := l.debugging.publicNames[f.Name]
		if name != "" && symbols.Find(name) == nil && (!hasSecrets || marks.IsModelled(name) == marks.IsModelled(f.Name)) {
			f.Name = name
		}
	}
	return nil
}

// keepDebuggable keeps the usual breakpoints out of line. It also exposes what was compiled with -O0 -g, so that the optimizer
// assumes nothing of its arguments, results and values: a debugger may call such a function, and set such a variable.
func (l *link) keepDebuggable(context.Context) error {
	units := l.module.NamedNodes("llvm.dbg.cu")
	unoptimized := map[*ir.MD]bool{}
	for _, unit := range units {
		for _, variable := range unit.Get(ir.FieldGlobals).Members() {
			unoptimized[variable] = unit.Uint(ir.FieldIsOptimized) == 0
		}
	}
	l.debugging.exposed = map[string]bool{}
	hasSecrets := len(units) > 0 && marks.Present(l.module)
	expose := func(g *ir.Global, as ir.Linkage) {
		if g.Linkage == ir.Internal {
			g.Linkage, g.UnnamedAddr, l.debugging.exposed[g.Name] = as, 0, true
		}
	}
	for _, g := range l.module.Globals {
		attrs := g.Attrs.OfFunc()
		switch name := strings.TrimPrefix(g.Name, "__libc_"); {
		case g.IsDeclaration(), attrs.Has(ir.AttrAlwaysInline):
		case g.Kind == ir.Variable:
			if !g.Constant && unoptimized[ir.FindMeta(g.Meta, "dbg")] {
				expose(g, ir.External)
			}
		case attrs.Has(ir.AttrOptNone) && g.DebugNode() != nil:
			if expose(g, ir.WeakAny); !hasSecrets {
				padPointers(g)
			}
		case slices.Contains(breakpoints, name), len(units) > 0 && slices.Contains(allocators, name):
			if !attrs.Has(ir.AttrNoInline) && l.OptLevel > 0 {
				g.Attrs = g.Attrs.WithFunc(append(slices.Clip(attrs), ir.Attr{Kind: ir.AttrNoInline}))
			}
			if len(units) > 0 {
				expose(g, ir.External)
			}
		}
	}
	describeErrno(l.module)
	return nil
}

func (l *link) hideExposed(context.Context) error {
	for _, g := range l.module.Globals {
		if l.debugging.exposed[g.Name] {
			g.Linkage = ir.Internal
		}
	}
	return nil
}

// padPointers puts four zeros after each pointer variable of a function. For a cast to one of its own types, such as int *,
// gdb reads eight bytes on a 64-bit ISA.
func padPointers(f *ir.Global) {
	declared := map[*ir.Value]bool{}
	for v := range f.Instructions() {
		if v.Op == ir.OpDbgDeclare && len(v.Args) == 1 {
			declared[v.Args[0]] = true
		}
	}
	entry := f.Blocks[0]
	n := slices.IndexFunc(entry.Values, func(v *ir.Value) bool { return v.Op != ir.OpAlloca })
	allocas, body := entry.Values[:n:n], entry.Values[n:]
	entry.Values = allocas
	for _, v := range allocas {
		if count := v.Args[0]; declared[v] && v.Elem == ir.Ptr && count.Op == ir.OpConst && count.Int == 1 {
			b := &ir.Builder{Block: entry}
			v.Elem = ir.Array(2, ir.Ptr)
			b.Store(ir.Const32(0), b.Offset(v, 4), 4)
		}
	}
	entry.Values = append(entry.Values, body...)
}

// describeErrno gives errno, which is a macro and a field of libc's record of a thread, the debug information of a thread-local.
func describeErrno(m *ir.Module) {
	const baseType, fullDebug = 0x24, 1
	units := m.NamedNodes("llvm.dbg.cu")
	first := slices.IndexFunc(units, func(unit *ir.MD) bool { return unit.Uint(ir.FieldEmissionKind) == fullDebug })
	f := m.Find("__errno_location")
	if first < 0 || f == nil || len(f.Blocks) != 1 || len(f.Blocks[0].Terminator().Args) != 1 {
		return
	}
	offset, known := fromThreadPointer(f.Blocks[0].Terminator().Args[0])
	if !known || offset >= 0 {
		return
	}
	unit := units[first]
	variable := ir.NewDistinctDI(ir.DIGlobalVariable, ir.DI{
		ir.FieldScope: unit, ir.FieldName: "errno", ir.FieldIsDefinition: true,
		ir.FieldType: ir.NewDI(ir.DIBasicType, ir.DI{ir.FieldTag: baseType, ir.FieldName: "int", ir.FieldSize: 32, ir.FieldEncoding: ir.DWEncodingSigned}),
	})
	where := ir.NewExpression(abi.DebugThreadPointer, ir.DWOpConstU, uint64(-offset), ir.DWOpMinus)
	located := ir.NewDI(ir.DIGlobalExpression, ir.DI{ir.FieldVar: variable, ir.FieldExpr: where})
	unit.Set(ir.FieldGlobals, ir.Tuple(append(unit.Get(ir.FieldGlobals).Members(), located)...))
}

// fromThreadPointer finds the constant that v adds to the thread pointer.
func fromThreadPointer(v *ir.Value) (offset int64, known bool) {
	for ; v.CalleeName() != abi.IntrinsicThreadPointer; v = v.Args[0] {
		switch hasStep := len(v.Args) == 2 && v.Args[1].Op == ir.OpConst; {
		case v.Op == ir.OpAdd && hasStep:
			offset += v.Args[1].Signed()
		case v.Op == ir.OpGEP && hasStep:
			offset += v.Args[1].Signed() * int64(v.Elem.Size())
		case v.Op != ir.OpPtrToInt && v.Op != ir.OpIntToPtr:
			return 0, false
		}
	}
	return offset, true
}
