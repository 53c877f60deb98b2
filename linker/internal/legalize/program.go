package legalize

import (
	"fmt"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// program is a module on its way through the passes.
type program struct {
	*ir.Module
	symbols  map[string]*ir.Global // an alias's name leads to its target
	setjmps  map[*ir.Global]*setjmps
	canaries map[*ir.Global]*canaries
	library  bool
	err      error // the first refusal
}

func newProgram(m *ir.Module) *program {
	p := &program{Module: m, symbols: map[string]*ir.Global{}, setjmps: map[*ir.Global]*setjmps{}, canaries: map[*ir.Global]*canaries{}}
	p.library = abi.IsLibrary(m)
	for _, g := range m.Globals {
		if g.Name != "" {
			p.symbols[g.Name] = g
		}
	}
	return p
}

// IR is the module, for the pass runner.
func (p *program) IR() *ir.Module { return p.Module }

// A rule is what ir.Global.Rewrite takes.
type rule = func(b *ir.Builder, v *ir.Value) *ir.Value

// rewrite applies a rule to the instructions that match, and spends little on functions that have none.
func (p *program) rewrite(matches func(*ir.Value) bool, apply rule) {
	for f := range p.EachFunction() {
		rewriteFunction(f, matches, apply)
	}
}

func rewriteFunction(f *ir.Global, matches func(*ir.Value) bool, apply rule) {
	if !contains(f, matches) {
		return
	}
	f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !matches(v) {
			return v
		}
		return apply(b, v)
	})
}

func contains(f *ir.Global, matches func(*ir.Value) bool) bool {
	return slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, matches) })
}

func is(op ir.Op) func(*ir.Value) bool { return func(v *ir.Value) bool { return v.Op == op } }

// refuse records that v, in g, cannot be lowered. v may be nil. The pass goes on, but is the last.
func (p *program) refuse(g *ir.Global, v *ir.Value, cause, wayOut string) {
	if p.err != nil {
		return
	}
	place := "in variable "
	if g.Kind == ir.Function {
		place = "in function "
	}
	place += demangle.Filter(g.Name)
	if g.Origin != "" {
		place += " (" + g.Origin + ")"
	}
	pos := g.Pos()
	if v != nil && v.Loc != nil && v.Pos().Line != 0 {
		pos = v.Pos()
	}
	if pos.Line == 0 {
		place += "; compile with -g to see the line"
	}
	p.err = diag.Errorf(pos, "%s", cause).Note("%s", place).Note("%s", wayOut)
}

// refuseHere is refuse for a rule. It returns what the rule should return.
func (p *program) refuseHere(b *ir.Builder, v *ir.Value, cause, wayOut string) *ir.Value {
	p.refuse(b.Block.Func, v, cause, wayOut)
	return v
}

// define adds an internal variable, under a name that begins with the given one.
func (p *program) define(name string, init *ir.Value, constant bool) *ir.Global {
	unique := name
	for n := len(p.Globals); p.symbols[unique] != nil; n++ {
		unique = fmt.Sprint(name, ".", n)
	}
	g := p.Add(ir.NewGlobal(ir.Variable, unique, init.Type))
	g.Linkage, g.Init, g.Constant = ir.Internal, init, constant
	p.symbols[unique] = g
	return g
}

// provide gives a symbol that the program uses but does not define its address.
func (p *program) provide(name string, address *ir.Value) {
	if p.lacks(name) {
		p.symbols[name].ReplaceWith(address)
	}
}

// lacks reports whether the program declares a name and does not define it.
func (p *program) lacks(name string) bool {
	g := p.symbols[name]
	return g != nil && g.IsDeclaration()
}

// callBuiltin calls a function that needs no definition, since the translator lowers it: an intrinsic or a service.
func (p *program) callBuiltin(b *ir.Builder, name string, result *ir.Type, args ...*ir.Value) *ir.Value {
	t := signature(result, args)
	if p.symbols[name] == nil {
		p.symbols[name] = p.Add(ir.NewGlobal(ir.Function, name, t))
	}
	return b.CallPointer(t, p.symbols[name].Ref(), args...)
}

// callIntrinsic calls an LLVM intrinsic whose result has the type of its first argument.
func (p *program) callIntrinsic(b *ir.Builder, name string, args ...*ir.Value) *ir.Value {
	return p.callBuiltin(b, "llvm."+name+"."+args[0].Type.Suffix(), args[0].Type, args...)
}

// callHelper calls one of the library functions that Helpers lists.
func (p *program) callHelper(b *ir.Builder, name string, result *ir.Type, args ...*ir.Value) *ir.Value {
	name = p.wrapperOf(name)
	t, f, caller := signature(result, args), p.symbols[name], b.Block.Func
	at := &ir.Value{Loc: b.Loc}
	switch {
	case f == nil || f.IsDeclaration():
		p.refuse(caller, at, "this code needs "+name+", which nothing defines", "link with the standard libraries, or define it")
	case f.Type != t:
		p.refuse(caller, at, fmt.Sprintf("this code needs %s to be the standard function, of type %s, but it has type %s", name, t, f.Type),
			"give the program's own "+name+" another name")
	case f == caller:
		p.refuse(caller, at, "this code becomes a call of "+name+", which would call itself without end",
			"compile the definition of "+name+" with -fno-builtin, and do not use its builtin in it")
	default:
		return b.Call(f, args...)
	}
	return b.CallPointer(t, ir.Zero(ir.Ptr), args...)
}

func (p *program) trap(b *ir.Builder, reason abi.Trap) {
	p.callBuiltin(b, abi.IntrinsicTrap, ir.Void, ir.Const32(int64(reason)))
}

func signature(result *ir.Type, args []*ir.Value) *ir.Type {
	params := make([]*ir.Type, len(args))
	for i, a := range args {
		params[i] = a.Type
	}
	return ir.Func(result, params...)
}

// setArgs gives a call other arguments and another type to match.
func setArgs(call *ir.Value, result *ir.Type, args []*ir.Value) {
	call.Args = append([]*ir.Value{call.Args[0]}, args...)
	call.Type, call.Elem, call.Extra = result, signature(result, args), nil
}

// setType gives a function the type that its parameters and this result make.
func setType(f *ir.Global, result *ir.Type) { f.Type = signature(result, f.Params) }

// zeroOrNothing is what a rule returns to drop a value whose result does not matter.
func zeroOrNothing(t *ir.Type) *ir.Value {
	if t == ir.Void {
		return nil
	}
	return ir.Zero(t)
}

// scratch is one stack slot that grows to fit. Its uses in a function must not overlap in time.
type scratch struct{ slot *ir.Value }

// reserve returns the address of at least size bytes.
func (s *scratch) reserve(f *ir.Global, size, align uint64) *ir.Value {
	if s.slot == nil || s.slot.Block.Func != f {
		s.slot = &ir.Value{Op: ir.OpAlloca, Type: ir.Ptr, Elem: ir.I8, Args: []*ir.Value{ir.Const32(0)}}
		f.Blocks[0].Insert(0, s.slot)
	}
	s.slot.Args[0] = allocaSize(max(size, s.slot.Args[0].Int))
	return s.slot.SetAlign(max(align, s.slot.Align()))
}

// layout places values one after another.
type layout struct{ size, align uint64 }

// place returns the offset of the next value.
func (l *layout) place(size, align uint64) uint64 {
	offset := ir.AlignUp(l.size, align)
	l.size, l.align = offset+size, max(l.align, align)
	return offset
}

// alignAt is the alignment of an aligned address plus an offset.
func alignAt(align, offset uint64) uint64 {
	both := max(align, 1) | offset
	return both & -both
}

// atEntry emits code at the start of a function, after its leading allocas.
func atEntry(f *ir.Global, emit func(*ir.Builder)) {
	entry := f.Blocks[0]
	n := 0
	for isStaticAlloca(entry.Values[n]) {
		n++
	}
	rest := entry.Values[n:]
	entry.Values = entry.Values[:n:n]
	emit(&ir.Builder{Block: entry})
	entry.Values = append(entry.Values, rest...)
}

// retypeParams gives some parameters other types. incoming returns a parameter's new type, and recover makes the
// value that the body expects from the new parameter.
func retypeParams(f *ir.Global, incoming func(*ir.Type) *ir.Type, recover func(*ir.Builder, *ir.Value, *ir.Type) *ir.Value) {
	replaced := map[*ir.Value]*ir.Value{}
	atEntry(f, func(b *ir.Builder) {
		for i, old := range f.Params {
			if t := incoming(old.Type); t != old.Type {
				f.Params[i] = f.Adopt(&ir.Value{Op: ir.OpParam, Type: t, Int: old.Int})
				replaced[old] = recover(b, f.Params[i], old.Type)
			}
		}
	})
	f.Replace(replaced)
}

// expandOperands replaces each constant operand that matches with the instructions that expand emits.
func expandOperands(f *ir.Global, matches func(*ir.Value) bool, expand rule) {
	has := func(v *ir.Value) bool { return !v.Op.IsDebug() && slices.ContainsFunc(v.Args, matches) }
	if !contains(f, has) {
		return
	}
	// A phi's operand is computed at the end of the block that it comes from, once for all edges from there.
	type input struct {
		phi   *ir.Value
		index int
	}
	inputs := make([][]input, f.NumBlocks)
	for _, block := range f.Blocks {
		for _, phi := range block.Phis() {
			for i, from := range phi.Targets {
				if matches(phi.Args[i]) {
					inputs[from.ID] = append(inputs[from.ID], input{phi, i})
				}
			}
		}
	}
	for _, block := range f.Blocks {
		values := block.Values
		block.Values = nil
		b := &ir.Builder{Block: block}
		for _, v := range values {
			b.Loc = v.Loc
			for i, a := range v.Args {
				if v.Op != ir.OpPhi && !v.Op.IsDebug() && matches(a) {
					v.Args[i] = expand(b, a)
				}
			}
			if v.Op.IsTerminator() {
				var last input
				for _, in := range inputs[block.ID] {
					if in.phi == last.phi {
						in.phi.Args[in.index] = in.phi.Args[last.index]
					} else {
						in.phi.Args[in.index], last = expand(b, in.phi.Args[in.index]), in
					}
				}
			}
			b.Keep(v)
		}
	}
}
