package instrument

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A hook is a call that the rewriting added, with what clang made of the names beside it.
type hook struct {
	site  *site
	point abi.Point
	call  *ir.Value
	names []*binding
}

// A binding is what a name in a predicate stands for. A variable has an address or a value, and a type has neither.
type binding struct {
	use     *acsl.Expr
	t       *ir.MD
	address *ir.Value
	value   *ir.Value // which never changes

	slot    int
	byValue bool // the value is read from address, so that the variable can live in a register
	atEntry bool // it is a parameter, whose value at the entry counts
}

func isTemporary(variable *ir.MD) bool {
	name := variable.Get(ir.FieldName).Text()
	return strings.HasPrefix(name, typePrefix) || strings.HasPrefix(name, valuePrefix)
}

func (b *body) readHooks() error {
	temporaries := map[string]*ir.Value{}
	for v := range b.function.Instructions() {
		switch {
		case v.Op == ir.OpDbgDeclare && isTemporary(v.Extra.MD[0]):
			temporaries[v.Extra.MD[0].Get(ir.FieldName).Text()], b.dropped[v] = v.Args[0], true
		case v.CalleeName() == hookFunction:
			b.hooks, b.dropped[v] = append(b.hooks, &hook{site: b.sites[v.Args[1].Int], point: abi.Point(v.Args[2].Int), call: v}), true
		}
	}
	for _, h := range b.hooks {
		for i, use := range b.namesAt(h.site, h.point) {
			pointer := temporaries[temporary(typePrefix, h.site, h.point, i)]
			if pointer == nil {
				return b.fault(h.site, -1, "the function has no debug information, by which names are resolved", "take its nodebug attribute away")
			}
			name := &binding{use: use, t: b.variables[pointer].Get(ir.FieldType).Get(ir.FieldBaseType)}
			b.drop(pointer)
			if use.Op == acsl.OpName && !b.resolve(name, temporaries[temporary(valuePrefix, h.site, h.point, i)]) {
				return b.fault(h.site, use.At, use.Name+" is no variable or constant that a predicate can read", "name a bit-field as this->"+use.Name)
			}
			h.names = append(h.names, name)
		}
	}
	return nil
}

func (b *body) drop(local *ir.Value) {
	b.dropped[local] = true
	for _, v := range b.uses[local.ID] {
		b.dropped[v] = true
	}
}

// initializer is the one store or copy that fills a local, or nil.
func (b *body) initializer(local *ir.Value) (found *ir.Value) {
	for _, v := range b.uses[local.ID] {
		if v.Op == ir.OpStore && v.Args[1] == local || strings.HasPrefix(v.CalleeName(), "llvm.memcpy.") && v.Args[1] == local {
			found = v
		}
	}
	return found
}

// resolve reads what a name stands for from the way in which clang filled the temporary: in C with a copy, and in C++
// with a reference.
func (b *body) resolve(name *binding, copy *ir.Value) bool {
	filled := b.initializer(copy)
	switch t := typeOf(name.t); {
	case b.CXX:
		name.address = filled.Args[0]
		if a := name.address; a.Op == ir.OpAlloca && b.variables[a] == nil { // what is no variable was given a place
			value := b.initializer(a)
			if value == nil || !value.Args[0].IsConstant() && name.use.Name != "this" {
				return false
			}
			name.address, name.value = nil, value.Args[0]
		} else if g := a.Global; g != nil && g.Constant && g.Init != nil && g.Init.Op == ir.OpConst { // it may have no definition
			name.address, name.value = nil, g.Init
		}
	case t.Kind == acsl.Array, t.Kind == acsl.Opaque && t.Size == 0:
		if name.address = filled.Args[0]; name.address.Op == ir.OpGEP && name.address.Args[0].Op == ir.OpAlloca {
			name.address = name.address.Args[0] // which, unlike its decayed form, is known in the whole function
		}
	case filled != nil && filled.Op == ir.OpCall:
		name.address = filled.Args[2]
	case !t.IsScalar(): // clang has folded it, or copied it in parts
		name.address = copy
		for _, v := range b.uses[copy.ID] {
			b.dropped[v] = isNote(v)
		}
		return true
	default:
		v := filled.Args[0]
		for ; v.IsLocal() && (v.Op.IsCast() || v.Op == ir.OpICmp); v = v.Args[0] {
			b.dropped[v] = true
		}
		if v.Op == ir.OpLoad {
			name.address, b.dropped[v] = v.Args[0], true
		} else if name.value = filled.Args[0]; !name.value.IsConstant() {
			return false
		}
	}
	if name.address != nil && strings.HasPrefix(name.address.CalleeName(), "llvm.threadlocal.address.") {
		name.address = name.address.Args[1]
	}
	b.drop(copy)
	return true
}

// bind gives an instance the names of a hook in the function b.
func (b *body) bind(in *instance, h *hook) {
	for _, original := range h.names {
		name, list := new(*original), &in.Variables
		if name.use.Op != acsl.OpName {
			list = &in.Types
		}
		described := &annotation.Name{Name: name.use.Name, Type: typeOf(name.t)}
		if name.slot = slices.IndexFunc(*list, func(n *annotation.Name) bool { return n.Name == described.Name }); name.slot < 0 {
			name.slot, *list = len(*list), append(*list, described)
		}
		switch {
		case name.value != nil && (name.value.Op == ir.OpConst || name.value.IsZero()):
			(*list)[name.slot].Constant = new(name.value.Int)
			continue
		case name.address != nil && name.address.Op == ir.OpAlloca && abi.CanCarry(name.address.Elem) && described.Type.IsScalar():
			name.atEntry = in.kind == annotation.Function && b.variables[name.address].Uint(ir.FieldArg) > 0
			name.byValue = (name.atEntry || b.fitsRegister(name.address)) && !takesAddress(in.contract, described.Name)
		case name.value == nil && name.address == nil:
			continue
		}
		in.names[h.point] = append(in.names[h.point], name)
	}
}

func takesAddress(c *acsl.Contract, name string) (takes bool) {
	for _, clause := range c.Clauses {
		clause.Test.Walk(func(e *acsl.Expr) bool {
			takes = takes || e.Op == "&" && len(e.Args) == 1 && e.Args[0].Op == acsl.OpName && e.Args[0].Name == name
			return true
		})
	}
	return takes
}

func (in *instance) readsMemory() bool {
	for _, names := range in.names {
		if slices.ContainsFunc(names, func(name *binding) bool { return !name.byValue }) {
			return true
		}
	}
	return slices.ContainsFunc(in.Variables, func(v *annotation.Name) bool { return v.Type.Elem != nil || !v.Type.IsScalar() })
}

// captureAll reads all the values first, so that their captures stand side by side.
func (u *unit) captureAll(b *ir.Builder, in *instance, names []*binding) {
	values := make([]*ir.Value, len(names))
	for i, name := range names {
		if values[i] = name.value; name.byValue {
			values[i] = b.Load(name.address.Elem, name.address, name.address.Align())
		} else if name.address != nil {
			values[i] = name.address
		}
	}
	for i, name := range names {
		u.capture(b, in, name.slot, values[i], values[i] != name.address)
	}
}
