package instrument

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func (u *unit) planVariable(t target) error {
	g := t.value.Global
	switch {
	case t.site.kind != annotation.Variable || g != nil && g.IsDeclaration():
		return nil
	case g != nil:
		return u.planGlobal(t.site, g)
	}
	b := u.bodies[t.call.Block.Func]
	b.dropped[t.call] = true
	if t.site.isField {
		return b.planField(t)
	}
	return b.planLocal(t)
}

// newVariable makes an instance whose first variable is the annotated one. b holds that, or is nil for a global.
func (u *unit) newVariable(s *site, node *ir.MD, b *body) (*instance, error) {
	if node == nil {
		return nil, u.fault(s, -1, "the variable has no debug information, by which its type is known", "take the nodebug attribute away")
	}
	in := u.newInstance(s, nameOf(node), nameOf(node.Get(ir.FieldScope).Subprogram()))
	t := typeOf(node.Get(ir.FieldType))
	if isReference(node.Get(ir.FieldType)) && s.contract.IsExecutable() {
		return nil, u.fault(s, -1, "a reference cannot have an invariant", "annotate the variable that it refers to, or the function")
	}
	in.Variables = []*annotation.Name{{Name: s.declaredAs(node.Get(ir.FieldName).Text()), Type: t}}
	if !s.contract.IsExecutable() {
		return in, u.finish(in)
	}
	for _, other := range u.order {
		i := slices.IndexFunc(other.hooks, func(h *hook) bool { return h.site == s })
		if i < 0 || !s.isGlobal && other.function.DebugNode() != node.Get(ir.FieldScope).Subprogram() {
			continue
		}
		other.bind(in, other.hooks[i])
		for _, name := range in.names[abi.PointEnter] {
			if v := cmp.Or(name.address, name.value); v.IsLocal() && (b == nil || v.Op != ir.OpAlloca && v.Op != ir.OpParam) {
				return nil, u.fault(s, name.use.At, name.use.Name+" cannot be read wherever "+in.Name+" is written", "state this in an annotation of a statement or a function")
			}
		}
		return in, u.finish(in)
	}
	return nil, u.fault(s, -1, "a variable that is declared here cannot have an invariant", "declare it in a statement of its own")
}

func liesInVariable(address, variable *ir.Value) bool {
	base := baseOf(address)
	return base == variable || base.Global != nil && base.Global == variable.Global
}

// assigns reports whether an instruction changes a variable by its name.
func assigns(v, variable *ir.Value) bool {
	if v.Op == ir.OpCall && strings.HasPrefix(v.CalleeName(), "llvm.mem") {
		return liesInVariable(v.Args[1], variable)
	}
	return v.Op != ir.OpLoad && v.PointerIndex() >= 0 && liesInVariable(v.Args[v.PointerIndex()], variable)
}

// initializes also counts a constructor, or a call that puts its result there.
func initializes(v, variable *ir.Value) bool {
	return assigns(v, variable) || isOrdinaryCall(v) && len(v.CallArgs()) > 0 && liesInVariable(v.CallArgs()[0], variable)
}

// afterWrites plans something after each assignment to a variable, but for the instructions to skip.
func (b *body) afterWrites(variable *ir.Value, skip []*ir.Value, add func(*ir.Builder)) {
	for v := range b.function.Instructions() {
		if assigns(v, variable) && !slices.Contains(skip, v) {
			b.after[v] = append(b.after[v], add)
		}
	}
}

// initializerOf lists what fills a variable between two instructions. Until the last, it is only half made.
func (b *body) initializerOf(variable, from, to *ir.Value) (writes []*ir.Value) {
	isBetween := false
	for v := range b.function.Instructions() {
		if isBetween = v == from || isBetween && v != to; isBetween && initializes(v, variable) {
			writes = append(writes, v)
		}
	}
	return writes
}

// constructs reports whether b is the code that C++ runs before main to initialize a global.
func (b *body) constructs(g *ir.Global) bool {
	return strings.HasPrefix(b.function.Name, "__cxx_global_var_init") && len(b.initializerOf(g.Ref(), b.function.Blocks[0].Values[0], nil)) > 0
}

// isMadeLater reports whether a name's value is not yet there when the program starts.
func (u *unit) isMadeLater(name *binding) bool {
	g := baseOf(cmp.Or(name.address, name.value)).Global
	return g != nil && name.address != nil && (u.CXX && g.IsDeclaration() || slices.ContainsFunc(u.order, func(b *body) bool { return b.constructs(g) }))
}

func (u *unit) planGlobal(s *site, g *ir.Global) error {
	in, err := u.newVariable(s, g.DebugNode(), nil)
	if err != nil {
		return err
	}
	if g.ThreadLocal != 0 && s.contract.Has(acsl.OpSecret) {
		return u.fault(s, -1, "a thread-local cannot be secret", "read it through a secret pointer, or into a secret local")
	}
	awaitsFirstUse := u.CXX && g.Init.IsZero() && (!s.isGlobal || g.ThreadLocal != 0)
	isReady := !awaitsFirstUse && !u.isMadeLater(&binding{address: g.Ref()}) && !slices.ContainsFunc(in.names[abi.PointEnter], u.isMadeLater)
	u.atStart = append(u.atStart, func(b *ir.Builder) {
		u.point(b, in, abi.PointLeave|abi.PointQuiet) // it only shows that the annotation is in the program
		u.capture(b, in, 0, g.Ref(), false)
		if isReady {
			u.testInvariants(b, in)
		}
		if s.contract.Has(acsl.OpSecret) {
			_, object := secretKinds(in.Variables[0].Type)
			marks.Mark(u.symbols, b, g.Ref(), object)
			g.Constant = false // or its value would be folded into the code
		}
	})
	if s.contract.Has(acsl.OpSensitive) {
		u.volatile[g] = true
	}
	if s.contract.IsExecutable() {
		for _, b := range u.order {
			b.watchGlobal(in, g)
		}
	}
	return nil
}

func (b *body) watchGlobal(in *instance, g *ir.Global) {
	test := func(to *ir.Builder) { b.testInvariants(to, in) }
	if !b.constructs(g) {
		b.afterWrites(g.Ref(), nil, test)
		return
	}
	for _, end := range b.returns() {
		b.before[end] = append(b.before[end], test)
	}
}

// planExtern marks a secret that another file defines, so that the optimizer keeps this file's reads of it.
func (u *unit) planExtern(s *site, g *ir.Global) {
	if g.Kind != ir.Variable || g.ThreadLocal != 0 || !s.contract.Has(acsl.OpSecret) {
		return
	}
	kind := abi.MarkObject
	if g.Type == ir.Ptr {
		kind = abi.MarkPointerObject | abi.MarkMemory
	}
	u.atStart = append(u.atStart, func(b *ir.Builder) { marks.Mark(u.symbols, b, g.Ref(), kind) })
}

func (b *body) planLocal(t target) error {
	node, address := b.variables[t.value], t.value
	in, err := b.newVariable(t.site, node, b)
	if err != nil {
		return err
	}
	isParameter, inRegister := node.Uint(ir.FieldArg) > 0, b.fitsRegister(address)
	locate := func(to *ir.Builder) {
		if t.site.contract.IsExecutable() {
			b.testInvariants(to, in)
		} else {
			b.captureAll(to, in, []*binding{{address: address, byValue: inRegister}})
		}
	}
	// A parameter is written before the others are, which its invariant may name.
	start, parts := t.call, []*ir.Value(nil)
	if i := slices.IndexFunc(b.hooks, func(h *hook) bool { return h.site == t.site }); isParameter && i >= 0 {
		start = b.hooks[i].call
	} else if i >= 0 && !in.Variables[0].Type.IsScalar() {
		end := b.hooks[i].call
		if parts = b.initializerOf(address, start, end); len(parts) > 0 {
			b.before[end] = append(b.before[end], locate)
		}
	}
	b.before[start] = append(b.before[start], func(to *ir.Builder) {
		if b.point(to, in, abi.PointEnter|abi.PointQuiet); isParameter || !inRegister && !t.site.contract.IsExecutable() {
			locate(to)
		}
	})
	if inRegister || t.site.contract.IsExecutable() {
		isStarted := !isParameter
		b.after[start] = append(b.after[start], func(*ir.Builder) { isStarted = true })
		b.afterWrites(address, parts, func(to *ir.Builder) {
			if isStarted {
				locate(to)
			}
		})
	}
	for _, end := range b.returns() {
		b.before[end] = append(b.before[end], func(to *ir.Builder) { b.point(to, in, abi.PointLeave|abi.PointQuiet) })
	}
	b.everywhere[address] = b.everywhere[address] || t.site.contract.Has(acsl.OpSensitive)
	if t.site.contract.Has(acsl.OpSecret) {
		b.planSecret(t, node, inRegister)
	}
	return nil
}

// planSecret marks each value that is stored in a local, and the local itself if it can be reached in other ways.
func (b *body) planSecret(t target, node *ir.MD, inRegister bool) {
	value, object := secretKinds(typeOf(node.Get(ir.FieldType)))
	if node.Uint(ir.FieldArg) > 0 {
		value, object = value|abi.MarkScoped|abi.MarkMemory, object|abi.MarkScoped|abi.MarkMemory
	}
	if isReference(node.Get(ir.FieldType)) {
		value = value.Sized(uint64(typeOf(node.Get(ir.FieldType)).Elem.Size))
	}
	declared := &ir.Loc{Line: uint32(node.Uint(ir.FieldLine)), Scope: node.Get(ir.FieldScope)}
	mark := func(to *ir.Builder, v *ir.Value, kind abi.Mark) *ir.Value {
		return marks.Mark(b.symbols, &ir.Builder{Block: to.Block, Loc: declared}, v, kind)
	}
	for _, v := range b.uses[t.value.ID] {
		if v.Op == ir.OpStore && v.Args[1] == t.value && v.AccessType() == t.value.Elem && abi.CanCarry(v.AccessType()) {
			b.before[v] = append(b.before[v], func(to *ir.Builder) { v.Args[0] = mark(to, v.Args[0], value) })
		}
	}
	if !inRegister {
		b.before[t.call] = append(b.before[t.call], func(to *ir.Builder) { mark(to, t.value, object) })
	}
}

// secretKinds gives the marks for a value of a type, and for a variable of it. Of a pointer, what it leads to is secret.
func secretKinds(t *acsl.Type) (value, object abi.Mark) {
	if t.Kind == acsl.Pointer {
		return abi.MarkPointee | abi.MarkMemory, abi.MarkPointerObject | abi.MarkMemory
	}
	return abi.MarkValue, abi.MarkObject
}

func (b *body) planField(t target) error {
	name, _ := b.declaredName(t.site.first)
	in := b.newInstance(t.site, name, "")
	if err := b.finish(in); err != nil {
		return err
	}
	uses := b.uses[t.call.ID]
	isPointer := len(uses) > 0 && !slices.ContainsFunc(uses, func(v *ir.Value) bool {
		return v.PointerIndex() < 0 || v.AccessType() != ir.Ptr || v.Args[v.PointerIndex()] != t.call
	})
	b.leadsToSecret[t.call] = !isPointer
	for _, v := range uses {
		if isPointer && v.Type == ir.Ptr {
			b.after[v] = append(b.after[v], func(to *ir.Builder) { b.markUses(to, v, abi.MarkPointee|abi.MarkMemory) })
		} else if isPointer && v.Op == ir.OpStore {
			b.after[v] = append(b.after[v], func(to *ir.Builder) { marks.Mark(b.symbols, to, v.Args[0], abi.MarkPointee|abi.MarkMemory) })
		}
	}
	b.before[t.call] = append(b.before[t.call], func(to *ir.Builder) { b.point(to, in, abi.PointEnter|abi.PointQuiet) })
	end := t.call.Block.Terminator()
	b.before[end] = append(b.before[end], func(to *ir.Builder) { b.point(to, in, abi.PointLeave|abi.PointQuiet) })
	return nil
}

// markUses gives the users of v, which stays, its marked value.
func (b *body) markUses(to *ir.Builder, v *ir.Value, kind abi.Mark) {
	marked := marks.Mark(b.symbols, to, v, kind)
	for _, user := range b.uses[v.ID] {
		for i, a := range user.Args {
			if a == v {
				user.Args[i] = marked
			}
		}
	}
}
