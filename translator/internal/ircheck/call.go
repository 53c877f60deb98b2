package ircheck

import (
	"errors"
	"regexp"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// These touch no memory, and are defined for every operand once their flag, if they have one, is false.
var intrinsics = regexp.MustCompile(`^llvm\.(ctlz|cttz|abs|ctpop|bswap|bitreverse|fsh[lr]|[su](?:min|max)|[su](?:add|sub)\.sat|` +
	`[su](?:add|sub|mul)\.with\.overflow|sqrt|fabs|copysign|fpto[su]i\.sat|returnaddress)(?:\.(?:v\d+)?[if]\d+)*$`)

func intrinsicOf(g *ir.Global) string {
	if match := intrinsics.FindStringSubmatch(g.Name); match != nil {
		return match[1]
	}
	return ""
}

func (f *function) checkCall(v *ir.Value) error {
	if err := checkAttributes(v.Attrs); err != nil {
		return err
	}
	if len(v.CallArgs()) != len(v.Args)-1 {
		return errors.New("it has an operand bundle")
	}
	var t *ir.Type
	var convention uint64
	switch callee := v.Callee(); {
	case callee != nil:
		t, convention = callee.Type, callee.CallConv
		if callee.IsIntrinsic() && slices.Contains([]string{"ctlz", "cttz", "abs", "returnaddress"}, intrinsicOf(callee)) && !v.Args[len(v.Args)-1].IsZero() {
			return errors.New("the intrinsic's last operand is not zero")
		}
	case v.Args[0].Op == ir.OpAsm:
		return f.checkAssembly(v)
	case v.Args[0].Op == ir.OpLoad:
		var err error
		if t, convention, err = f.loadedFunction(v.Args[0]); err != nil {
			return err
		}
	default:
		return errors.New("the callee is neither a function nor a table's entry")
	}
	if v.Elem != t || v.Int != convention {
		return errors.New("the callee has another type or convention")
	}
	if callee := v.Callee(); callee != nil && callee.IsIntrinsic() {
		return nil
	}
	return checkExtension(v.Attrs, t, f.target)
}

// checkExtension makes both ends of every call agree on the top half of a register that holds an i32.
// An end that wrongly believed it extended would use all 64 bits as an address.
func checkExtension(list *ir.AttrList, t *ir.Type, target *isa.Target) error {
	isRight := func(set ir.AttrSet, t *ir.Type) bool {
		return set.Has(ir.AttrSExt) == (t == ir.I32 && target.Confinement == isa.SignExtend)
	}
	ok := isRight(list.OfResult(), t.Elem)
	for i, param := range t.Fields {
		ok = ok && isRight(list.OfParam(i), param)
	}
	if !ok {
		return errors.New("a value is not extended as the ISA's calls require")
	}
	return nil
}

// loadedFunction shows that a load reads one entry of a table, and says how the entry must be called.
func (f *function) loadedFunction(load *ir.Value) (t *ir.Type, convention uint64, err error) {
	if f.loadsFromBlock(load, trapPointer) {
		return trapTypes[nexe.TrapFromSymbol], ir.CallC, nil
	}
	entry := load.Args[0]
	if load.Type != ir.Ptr || entry.Op != ir.OpGEP || entry.Elem != ir.Ptr || len(entry.Args) != 2 ||
		entry.Args[0].Op != ir.OpGlobal && !f.loadsFromBlock(entry.Args[0], servicesPointer) {
		return nil, 0, errors.New("a native address is loaded from something that is not a table")
	}
	table, index := entry.Args[0].Global, entry.Args[1]
	if f.isRuntimeTable(entry.Args[0], nexe.ServicesSymbol, servicesPointer) {
		if index.Op != ir.OpConst || index.Type != ir.I32 || index.Int >= uint64(len(abi.Services)) {
			return nil, 0, errors.New("there is no such service")
		}
		return serviceType(abi.Services[index.Int].Type), ir.CallC, nil
	}
	member := f.tableMember(table)
	if member == nil {
		return nil, 0, errors.New("the table does not hold only the program's functions, of one type")
	}
	if index.Op == ir.OpZExt {
		index = index.Args[0]
	}
	if limit, ok := compares(f.guard(load.Block), ir.UGE, index); !ok || index.Type != ir.I32 || limit > table.Type.Len {
		return nil, 0, errors.New("the index is not checked against the table's length")
	}
	return member.Type, member.CallConv, nil
}

// tableMember returns one of a sound table's functions, or nil.
func (f *function) tableMember(table *ir.Global) *ir.Global {
	if member := f.tables[table]; member != nil {
		return member
	}
	if table.Init == nil || table.Init.Op != ir.OpAggregate || table.Type.Kind != ir.ArrayKind || len(table.Init.Args) == 0 {
		return nil
	}
	first := table.Init.Args[0].Global
	for _, e := range table.Init.Args {
		if e.Op != ir.OpGlobal || len(e.Global.Blocks) == 0 || e.Global.Type != first.Type || e.Global.CallConv != first.CallConv {
			return nil
		}
	}
	f.tables[table] = first
	return first
}

// serviceType is how the runtime sees a service: with addresses of the sandbox as plain numbers.
func serviceType(t *ir.Type) *ir.Type {
	types := append([]*ir.Type{t.Elem}, t.Fields...)
	for i := range types {
		if types[i] == ir.Ptr {
			types[i] = ir.I32
		}
	}
	return ir.Func(types[0], types[1:]...)
}
