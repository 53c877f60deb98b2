package instrument

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A body is one function, with all that its annotations plan to change in it.
type body struct {
	*unit
	function  *ir.Global
	uses      [][]*ir.Value
	variables map[*ir.Value]*ir.MD // by address
	hooks     []*hook

	before, after map[*ir.Value][]func(*ir.Builder)
	dropped       map[*ir.Value]bool
	isolated      map[*ir.Block]bool
	protected     map[*ir.Value]bool // locals
	inRegister    map[*ir.Value]bool // those of them that get barriers; the others are volatile
	plain         map[*ir.Value]bool
	leadsToSecret map[*ir.Value]bool // the addresses of secret fields
	everywhere    map[*ir.Value]bool // the locals that count as isolated wherever they are used
}

func (u *unit) newBody(function *ir.Global) *body {
	return &body{
		unit: u, function: function, uses: function.Uses(), variables: declarations(function),
		before: map[*ir.Value][]func(*ir.Builder){}, after: map[*ir.Value][]func(*ir.Builder){}, dropped: map[*ir.Value]bool{},
		isolated: map[*ir.Block]bool{}, protected: map[*ir.Value]bool{},
		inRegister: map[*ir.Value]bool{}, plain: map[*ir.Value]bool{}, everywhere: map[*ir.Value]bool{}, leadsToSecret: map[*ir.Value]bool{},
	}
}

// nameOf spells a function or a variable with its classes and namespaces.
func nameOf(node *ir.MD) string {
	name := node.Get(ir.FieldName).Text()
	for scope := node.Get(ir.FieldScope); scope.Is(ir.DINamespace) || scope.Is(ir.DICompositeType); scope = scope.Get(ir.FieldScope) {
		if outer := scope.Get(ir.FieldName).Text(); outer != "" {
			name = outer + "::" + name
		}
	}
	return name
}

func (b *body) name() string { return nameOf(b.function.DebugNode()) }

// isNote reports whether v says something of a local without using it.
func isNote(v *ir.Value) bool {
	return strings.HasPrefix(v.CalleeName(), "llvm.lifetime.") || strings.HasPrefix(v.CalleeName(), "llvm.var.annotation.")
}

// fitsRegister reports whether address is a scalar local that is only ever read and written whole.
func (b *body) fitsRegister(address *ir.Value) bool {
	return address.Op == ir.OpAlloca && address.Args[0].Op == ir.OpConst && abi.CanCarry(address.Elem) &&
		!slices.ContainsFunc(b.uses[address.ID], func(v *ir.Value) bool {
			isAccess := v.Op == ir.OpLoad || v.Op == ir.OpStore && v.Args[0] != address
			return !isNote(v) && !b.dropped[v] && (!isAccess || v.AccessType() != address.Elem || v.Flags&ir.Volatile != 0)
		})
}

// baseOf is the variable that an address lies in, or whatever pointer it is computed from.
func baseOf(address *ir.Value) *ir.Value {
	for {
		switch name := address.CalleeName(); {
		case address.Op == ir.OpGEP:
			address = address.Args[0]
		case strings.HasPrefix(name, "llvm.threadlocal.address.") || isFieldAnnotation(address) || abi.IsMark(name):
			address = address.Args[1]
		default:
			return address
		}
	}
}

func (b *body) returns() (all []*ir.Value) {
	for _, block := range b.function.Blocks {
		if end := block.Terminator(); end.Op == ir.OpRet {
			all = append(all, end)
		}
	}
	return all
}

// apply makes the planned changes.
func (b *body) apply() {
	if len(b.before)+len(b.after)+len(b.dropped)+len(b.volatile) == 0 {
		return
	}
	b.function.Rewrite(func(to *ir.Builder, v *ir.Value) *ir.Value {
		for _, add := range b.before[v] {
			add(to)
		}
		var result *ir.Value
		switch {
		case v.CalleeName() == hookFunction:
			result = ir.Const32(0)
		case b.dropped[v] && strings.HasPrefix(v.CalleeName(), "llvm.ptr.annotation."):
			result = v.Args[1]
		case !b.dropped[v]:
			result = b.protect(to, v)
		}
		if b.leadsToSecret[v] {
			result = marks.Mark(b.symbols, to, result, abi.MarkPointee)
		}
		for _, add := range b.after[v] {
			add(to)
		}
		if result == v { // protect has placed it
			return nil
		}
		return result
	})
	if node := b.function.DebugNode(); node != nil {
		node.Set(ir.FieldRetainedNodes, ir.Tuple(slices.DeleteFunc(node.Get(ir.FieldRetainedNodes).Members(), isTemporary)...))
	}
}

// declare returns one of the functions of the ABI that annotations use.
func (u *unit) declare(name string, t *ir.Type, attributes *ir.AttrList) *ir.Global {
	f := u.symbols.Declare(name, t)
	f.Attrs = attributes
	return f
}

// readsAll is the effect of a point at which a predicate may read anything.
var readsAll = abi.OpaqueCallWith(1 | 3<<2 | 1<<4)

func (u *unit) point(b *ir.Builder, in *instance, p abi.Point) {
	f := u.declare(abi.IntrinsicPoint, abi.ImportType(abi.IntrinsicPoint), readsAll)
	call := b.Call(f, ir.ConstBits(ir.I64, in.ID), ir.Const32(int64(p)), ir.Const32(1))
	if p.IsQuiet() || p == abi.PointRound || !in.readsMemory() {
		call.Attrs = abi.OpaqueCall
	}
}

// capture records a variable's address, or with byValue its value.
func (u *unit) capture(b *ir.Builder, in *instance, slot int, v *ir.Value, byValue bool) {
	if byValue && v.Type == ir.Ptr {
		v = b.Cast(ir.OpPtrToInt, v, ir.I32)
	}
	v = abi.Carried(b, v)
	name := abi.CapturePrefix + v.Type.Suffix()
	b.Call(u.declare(name, abi.ImportType(name), abi.OpaqueCall), v, ir.ConstBits(ir.I64, in.ID), ir.Const32(int64(slot)))
}
