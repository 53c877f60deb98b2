package ctypes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// Describe gives the best type that an object has for one of its functions or variables, whose body must be loaded.
func (t *Table) Describe(name string, g *ir.Global) cdecl.Symbol {
	g = definition(g)
	node := g.DebugNode()
	switch declared := node.Get(ir.FieldType); {
	case g.Type.Kind != ir.FuncKind && declared != nil:
		return cdecl.Symbol{Name: name, Type: t.FromDebug(declared)}
	case g.Type.Kind != ir.FuncKind:
		return cdecl.Symbol{Name: name, Type: t.fromValueType(g.Type, nil)}
	case hasPrototype(declared):
		// A definition in the old style takes promoted arguments, unlike its type.
		if id := t.FromDebug(declared); t.Fits(id, g) {
			return t.Symbol(name, id, parameterNames(g))
		}
	}
	return t.Symbol(name, t.fromSignature(g), nil)
}

// Symbol makes a symbol with one name for each parameter.
func (t *Table) Symbol(name string, id cdecl.TypeID, parameters []string) cdecl.Symbol {
	s := cdecl.Symbol{Name: name, Type: id, Parameters: make([]string, len(t.Underlying(id).Params))}
	for i := range min(len(parameters), len(s.Parameters)) {
		if cdecl.IsIdentifier(parameters[i]) {
			s.Parameters[i] = parameters[i]
		}
	}
	return s
}

func parameterNames(f *ir.Global) []string {
	subprogram := f.DebugNode()
	variables := subprogram.Get(ir.FieldRetainedNodes).Members()
	for v := range f.Instructions() {
		if v.Op.IsDebug() && v.Extra != nil {
			variables = append(variables, v.Extra.MD...)
		}
	}
	names := make([]string, len(subprogram.Get(ir.FieldType).Get(ir.FieldTypes).Members()))
	for _, v := range variables {
		if n := v.Uint(ir.FieldArg); n > 0 && n <= uint64(len(names)) && v.Get(ir.FieldScope) == subprogram {
			names[n-1] = nameOf(v)
		}
	}
	return names
}

// fromSignature makes do with LLVM's types, which know nothing of what a pointer points to, nor the sign of a wide integer.
func (t *Table) fromSignature(f *ir.Global) cdecl.TypeID {
	if LacksPrototype(f) {
		return t.Unknown("a function without a prototype")
	}
	c := cdecl.Type{Kind: cdecl.Function, Elem: t.fromValueType(f.Type.Elem, f.Attrs.OfResult()), Variadic: f.Type.Variadic}
	for i, param := range f.Type.Fields {
		if attrs := f.Attrs.OfParam(i); attrs.Has(ir.AttrSRet) {
			c.Elem = t.fromValueType(param, attrs)
		} else {
			c.Params = append(c.Params, t.fromValueType(param, attrs))
		}
	}
	return t.intern(c)
}

// LacksPrototype reports whether a function was declared as "int f()" in old C.
func LacksPrototype(f *ir.Global) bool {
	_, ok := f.Attrs.OfFunc().Lookup("no-prototype")
	return ok && f.IsDeclaration()
}

var integerNames = map[*ir.Type]string{ir.I8: "char", ir.I16: "short", ir.I32: "int", ir.I64: "long long"}

func (t *Table) fromValueType(v *ir.Type, attrs ir.AttrSet) cdecl.TypeID {
	const wayOut = "; give the link its header"
	switch name := integerNames[v]; {
	case attrs.Has(ir.AttrByVal) || attrs.Has(ir.AttrSRet):
		return t.unsupported("a struct whose fields are not known"+wayOut, 0, 0)
	case v.Kind == ir.VectorKind:
		return t.unsupported("a vector", v.Size(), v.Align())
	case v == ir.Int(128):
		return t.unsupported("__int128", v.Size(), v.Align())
	case v == ir.Void:
		return void
	case v == ir.Ptr:
		return t.pointer(void, false)
	case v == ir.I1:
		return t.scalar(cdecl.Bool, "", 1, false)
	case v == ir.F32:
		return t.scalar(cdecl.Float, "float", 4, false)
	case v == ir.F64:
		return t.scalar(cdecl.Float, "double", 8, false)
	case name != "" && (v.Bits >= 32 || attrs.Has(ir.AttrSExt)):
		return t.scalar(cdecl.Int, name, v.Size(), true)
	case name != "" && attrs.Has(ir.AttrZExt):
		return t.scalar(cdecl.Int, "unsigned "+name, v.Size(), false)
	}
	return t.unsupported("a type that is not known"+wayOut, v.Size(), v.Align())
}

// Fits reports whether the frames of a C function type are right for a function. So they are if there are none.
func (t *Table) Fits(id cdecl.TypeID, f *ir.Global) bool {
	lowered, err := t.Lower(id)
	if err != nil {
		return true
	}
	f = definition(f)
	widen := func(v *ir.Type) *ir.Type {
		if v.Kind == ir.IntKind && v.Bits < 32 {
			return ir.I32
		}
		return v
	}
	var params []*ir.Type
	var byAddress []int
	for i, param := range f.Type.Fields {
		if params = append(params, widen(param)); f.Attrs.OfParam(i).Has(ir.AttrByVal) || f.Attrs.OfParam(i).Has(ir.AttrSRet) {
			byAddress = append(byAddress, i)
		}
	}
	if f.Type.Variadic {
		params = append(params, abi.VariadicMark, ir.Ptr)
	}
	var wanted []int
	for _, p := range append([]cdecl.Passing{lowered.Result}, lowered.Params...) {
		if p.Mode == cdecl.ByAddress {
			wanted = append(wanted, p.Slot)
		}
	}
	signature, ok := abi.FrameSignature(ir.Func(widen(f.Type.Elem), params...))
	return ok && signature == lowered.Signature && slices.Equal(byAddress, wanted)
}

// Shape says how an object passes a function's arguments, or how large a variable is, in words for a message.
// Two objects agree about a function if its shapes are equal.
func Shape(g *ir.Global) string {
	if g = definition(g); g.Type.Kind != ir.FuncKind {
		return fmt.Sprintf("a variable of %d bytes", g.Type.Size())
	}
	result, params := spell(g.Type.Elem, nil), []string{}
	for i, param := range g.Type.Fields {
		if attrs := g.Attrs.OfParam(i); attrs.Has(ir.AttrSRet) {
			result = spell(param, attrs)
		} else {
			params = append(params, spell(param, attrs))
		}
	}
	if g.Type.Variadic {
		params = append(params, "...")
	}
	return fmt.Sprintf("a function from (%s) to %s", strings.Join(params, ", "), result)
}

func spell(v *ir.Type, attrs ir.AttrSet) string {
	for _, kind := range [...]ir.AttrKind{ir.AttrByVal, ir.AttrSRet} {
		if a := attrs.Get(kind); a != nil && a.Type != nil {
			return fmt.Sprintf("a struct of %d bytes", a.Type.Size())
		}
	}
	if v == ir.Ptr {
		v = ir.I32
	}
	return v.String()
}

// FromHeader describes a symbol by its declaration, of which g is clang's translation.
func (t *Table) FromHeader(name string, node *ir.MD, g *ir.Global, parameters []string) cdecl.Symbol {
	id := t.FromDebug(node)
	for g.Type.Kind == ir.FuncKind && t.Types[id].Kind == cdecl.Typedef {
		id = t.Types[id].Elem
	}
	if g.Type.Kind == ir.FuncKind && !t.Fits(id, g) { // as with a transparent union
		id = t.Unknown("a function whose arguments are passed in an unusual way")
	}
	return t.Symbol(name, id, parameters)
}

// AddConstants leaves out a macro that has the name of an enumerator, as in "#define RED RED".
func (t *Table) AddConstants(constants []cdecl.Constant) {
	enumerators := map[string]bool{}
	for _, c := range t.Types {
		for _, e := range c.Enumerators {
			enumerators[e.Name] = true
		}
	}
	t.Constants = slices.DeleteFunc(slices.Clone(constants), func(c cdecl.Constant) bool { return enumerators[c.Name] })
}

// IsOpenEnded reports whether a variable may be larger than its type says, as with "extern char name[]".
func (t *Table) IsOpenEnded(id cdecl.TypeID) bool {
	c := t.Underlying(id)
	if n := len(c.Fields); n > 0 {
		c = t.Underlying(c.Fields[n-1].Type)
	}
	return c.Incomplete
}
