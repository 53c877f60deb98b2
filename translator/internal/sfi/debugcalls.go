package sfi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A debugger calls a function, and reads its result, by the ISA's C convention. Numbers and pointers mostly travel that way
// here too, but structs and variadic arguments never do. DW_CC_nocall makes it refuse where it would be wrong.

func notCallable(subroutine *ir.MD) *ir.MD {
	const noCall = 3
	return ir.NewDI(ir.DISubroutineType, ir.DI{
		ir.FieldFlags: subroutine.Uint(ir.FieldFlags), ir.FieldTypes: subroutine.Get(ir.FieldTypes), ir.FieldCC: noCall,
	})
}

func (m *machine) describeCalls() {
	if m.isX86_32() {
		m.useCConvention()
	}
	for _, f := range m.out.Functions() {
		subprogram := f.DebugNode()
		if subprogram == nil || m.isCallable(f) {
			continue
		}
		for _, md := range []*ir.MD{subprogram, subprogram.Get(ir.FieldDeclaration)} {
			if md.Is(ir.DISubprogram) && md.Get(ir.FieldType) != nil {
				md.Set(ir.FieldType, notCallable(md.Get(ir.FieldType)))
			}
		}
	}
}

func (m *machine) isX86_32() bool { return m.target.IsX86() && m.target.Bits == 32 }

// useCConvention serves x86-32, whose fast convention differs from C's at the first argument. In a program that is built for
// debugging, the functions that are only called by name take C's.
func (m *machine) useCConvention() {
	functions := m.out.Functions()
	if !slices.ContainsFunc(functions, func(f *ir.Global) bool { return f.DebugNode() != nil && f.Attrs.OfFunc().Has(ir.AttrOptNone) }) {
		return
	}
	inTable := map[string]bool{}
	for _, table := range m.image.Tables {
		for _, name := range table.Functions {
			inTable[name] = true
		}
	}
	isWide := func(t *ir.Type) bool { return t.Kind == ir.VectorKind || t.Bits > 64 }
	changed := map[*ir.Global]bool{}
	for _, f := range functions {
		if !f.IsDeclaration() && !inTable[f.Name] && f.Type.Elem.Kind != ir.FloatKind && !isWide(f.Type.Elem) && !slices.ContainsFunc(f.Type.Fields, isWide) {
			f.CallConv, changed[f] = ir.CallC, true
		}
	}
	for _, f := range functions {
		for v := range f.Instructions() {
			if v.Op == ir.OpCall && changed[v.Callee()] {
				v.Int = ir.CallC
			}
		}
	}
}

func (m *machine) isCallable(f *ir.Global) bool {
	const riscvArgumentRegisters = 8
	declared, params, result := f.DebugNode().Get(ir.FieldType).Get(ir.FieldTypes).Members(), f.Type.Fields, f.Type.Elem
	switch {
	case len(declared) != 1+len(params),
		m.target.IsRISCV() && len(params) > riscvArgumentRegisters,
		m.isX86_32() && (result.Kind == ir.FloatKind || f.CallConv != ir.CallC && len(params) > 0):
		return false
	}
	return (declared[0] == nil || scalarType(declared[0]) == result) &&
		slices.EqualFunc(declared[1:], params, func(md *ir.MD, t *ir.Type) bool { return scalarType(md) == t })
}

// scalarType is the type in which a number or a pointer of the source is passed. It is nil for all else.
func scalarType(md *ir.MD) *ir.Type {
	const enumeration, pointer, reference, rvalueReference, pointerToMember = 0x04, 0x0f, 0x10, 0x42, 0x1f
	const deepest = 100 // a damaged pexe may have a cycle
	for range deepest {
		switch tag, size, encoding := md.Uint(ir.FieldTag), md.Uint(ir.FieldSize), md.Uint(ir.FieldEncoding); {
		case tag == pointer, tag == reference, tag == rvalueReference:
			return ir.I32
		case md.Is(ir.DIDerivedType) && tag != pointerToMember: // a typedef or a qualifier
			md = md.Get(ir.FieldBaseType)
		case !md.Is(ir.DIBasicType) && tag != enumeration, encoding == ir.DWEncodingComplex, size > 64:
			return nil
		case encoding == ir.DWEncodingFloat:
			return map[uint64]*ir.Type{32: ir.F32, 64: ir.F64}[size]
		case size <= 32:
			return ir.I32
		default:
			return ir.I64
		}
	}
	return nil
}
