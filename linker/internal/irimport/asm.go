package irimport

// The body of an asm expression is wrapped in the text of a function, which llir parses. That function is imported
// beside the one that holds the expression, which then calls it; LLVM inlines it later.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/llir/ll"
	"github.com/llir/llvm/asm"
	llir "github.com/llir/llvm/ir"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/linker/internal/legalize"
)

// Expander replaces the asm expressions in the functions of one module.
type Expander struct {
	Module  *ir.Module
	symbols *ir.Symbols
	added   map[string]*ir.Global
}

// Expand replaces each asm expression of f that is not an empty barrier. It appends to the module a function for
// each, and a declaration for each new name that they use.
func (e *Expander) Expand(f *ir.Global) error {
	if !hasAsm(f) {
		return nil
	}
	if e.symbols == nil {
		e.symbols, e.added = e.Module.Symbols(), map[string]*ir.Global{}
	}
	for v := range f.Instructions() {
		if !isAsm(v) || isBarrier(v) {
			continue
		}
		body, err := e.compile(v)
		if err != nil {
			return e.explain(f, v, err)
		}
		body.Name, body.Origin = fmt.Sprintf("%s.asm.%d", f.Name, v.ID), f.Origin
		v.Args[0], v.Attrs, v.Meta, v.Flags = e.Module.Add(body).Ref(), nil, nil, 0
	}
	return nil
}

var errCPUAssembly = errors.New("CPU assembly is not portable")

func (e *Expander) explain(f *ir.Global, call *ir.Value, cause error) error {
	pos, where := call.Loc.Pos(), ""
	if pos.Line == 0 {
		pos, where = diag.Pos{File: e.Module.Source}, " in function "+f.Name
	}
	if !errors.Is(cause, errCPUAssembly) {
		return diag.Errorf(pos, "the LLVM IR of an asm expression%s is wrong: %v", where, cause)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(asWritten(call.Args[0].Extra.Asm.Text)), "\n")
	return diag.Errorf(pos, "%v: %q%s", cause, strings.TrimSpace(first), where).
		Note("write it in C, leave it out with #ifndef __pnacl__, or make its body LLVM IR, as in").
		Note(`asm("%%0 = call i32 @llvm.ctpop.i32(i32 %%1)" : "=r"(n) : "r"(x))`)
}

// compile makes a function that has the type of an asm call, and does what its body says.
func (e *Expander) compile(call *ir.Value) (_ *ir.Global, err error) {
	im := newImporter()
	defer im.guard(&err)
	text := call.Args[0].Extra.Asm.Text
	if !looksLikeIR.MatchString(text) {
		return nil, errCPUAssembly
	}
	refuseNaNPayloads(text)
	t := newTemplate(call)
	parsed, err := asm.ParseString("asm", t.module())
	if syntax := (ll.SyntaxError{}); errors.As(err, &syntax) {
		return nil, fmt.Errorf("cannot parse %q", t.sourceLine(syntax.Line))
	} else if err != nil {
		return nil, errors.New(t.restoreNames(err.Error()))
	}
	source := parsed.Funcs[0]
	t.checkWrittenTypes(im, source)
	undeclared := map[*ir.Global]bool{}
	for _, declared := range parsed.Funcs[1:] {
		g := ir.NewGlobal(ir.Variable, modernName(declared.GlobalName), ir.I8)
		im.values[declared], undeclared[g] = g.Ref(), true
	}

	f := ir.NewGlobal(ir.Function, "asm", call.Elem)
	f.Linkage, f.DSOLocal = ir.Internal, true
	f.Attrs = &ir.AttrList{Func: ir.AttrSet{{Kind: ir.AttrAlwaysInline}}}
	im.declareBody(source, f)
	im.defineBody(source, f)
	finish(im, t, source, f)
	typeCallees(f, undeclared)
	check := &ir.Module{Globals: []*ir.Global{f}}
	for _, declared := range parsed.Funcs[1:] {
		check.Add(im.values[declared].Global)
	}
	if err := ir.Check(check); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "malformed IR in asm: "))
	}
	for _, g := range check.Globals[1:] {
		e.bind(g)
	}
	return f, nil
}

// finish ends the function with the delivery of its outputs, and honours a clobber of memory.
func finish(im *importer, t *template, source *llir.Func, f *ir.Global) {
	last := f.Blocks[len(f.Blocks)-1]
	last.Values = last.Values[:len(last.Values)-1]
	if slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return b != last && b.Terminator().Op == ir.OpRet }) {
		fail("it cannot return; branch to a label at its end instead")
	}
	b, named := &ir.Builder{Block: last}, namedValues(source)
	outputs := make([]*ir.Value, len(t.operands))
	for i, o := range t.operands {
		switch {
		case t.assigned[i]:
			if outputs[i] = im.values[named[outputName(i)]]; outputs[i].Type != o.typ {
				fail("it gives %%%d a value of type %v, but that operand has type %v", i, outputs[i].Type, o.typ)
			}
		case o.input >= 0:
			outputs[i] = convert(b, f.Params[o.input], o.typ)
		case o.output && !o.inMemory():
			fail("it never assigns to the output %%%d", i)
		}
	}
	result := deliver(b, f.Type.Elem, t.operands, outputs, f.Params)
	if clobbersMemory(t.call) {
		memoryBarrier(b)
		entry := f.Blocks[0]
		body := entry.Values
		entry.Values = nil
		memoryBarrier(&ir.Builder{Block: entry})
		entry.Values = append(entry.Values, body...)
	}
	b.Return(result)
}

// typeCallees makes a function of each undeclared name that f calls, with the type of the call.
func typeCallees(f *ir.Global, undeclared map[*ir.Global]bool) {
	for v := range f.Instructions() {
		if !v.Op.IsCall() || !undeclared[v.Args[0].Global] {
			continue
		}
		g := v.Args[0].Global
		if g.Kind == ir.Function && g.Type != v.Elem {
			fail("it calls @%s with two types, %v and %v", g.Name, g.Type, v.Elem)
		}
		g.Kind, g.Type = ir.Function, v.Elem
		if g.IsIntrinsic() {
			checkIntrinsic(g)
		}
	}
}

// checkIntrinsic checks an intrinsic's name, and its type as far as that is known without LLVM.
func checkIntrinsic(g *ir.Global) {
	if !legalize.Lowers(g.Name) {
		fail("the portable machine has no intrinsic @%s", g.Name)
	}
	if t := abi.ImportType(g.Name); t != nil && t != g.Type {
		fail("@%s has the type %v, but is called as %v", g.Name, t, g.Type)
	}
	suffix := g.Name[strings.LastIndex(g.Name, ".")+1:]
	used := slices.ContainsFunc(append([]*ir.Type{g.Type.Elem}, g.Type.Fields...), func(t *ir.Type) bool { return t.Suffix() == suffix })
	if typeSuffix.MatchString(suffix) && !used {
		fail("@%s is for %s, but is called as %v", g.Name, suffix, g.Type)
	}
}

// bind points a name in an asm body at the module's global of that name, or else declares it there.
func (e *Expander) bind(g *ir.Global) {
	known := e.symbols.Find(g.Name)
	if known == nil {
		known = e.added[g.Name]
	}
	switch {
	case known == nil:
		e.added[g.Name] = e.Module.Add(g)
	case g.IsIntrinsic() && g.Type != known.Type:
		fail("@%s has the type %v, but is called as %v", g.Name, known.Type, g.Type)
	default:
		g.ReplaceWith(known.Ref())
	}
}
