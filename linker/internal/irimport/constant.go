package irimport

import (
	"math"
	"slices"
	"strings"

	llir "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

const widestInteger = 1 << 23 // LLVM's own limit

func (im *importer) typeOf(from types.Type) *ir.Type {
	t, known := im.types[from]
	if known && t == nil {
		fail("the type %s contains itself", from.Name())
	}
	if !known {
		im.types[from] = nil
		t = im.newType(from)
		im.types[from] = t
	}
	return t
}

func (im *importer) newType(from types.Type) *ir.Type {
	switch t := from.(type) {
	case *types.VoidType:
		return ir.Void
	case *types.MetadataType:
		return ir.Metadata
	case *types.IntType:
		if t.BitSize > 0 && t.BitSize <= widestInteger {
			return ir.Int(int(t.BitSize))
		}
	case *types.FloatType:
		if f := map[types.FloatKind]*ir.Type{types.FloatKindFloat: ir.F32, types.FloatKindDouble: ir.F64}[t.Kind]; f != nil {
			return f
		}
	case *types.PointerType:
		if t.AddrSpace == 0 {
			return ir.Ptr
		}
	case *types.ArrayType:
		return ir.Array(t.Len, im.typeOf(t.ElemType))
	case *types.VectorType:
		if !t.Scalable && t.Len > 0 {
			return ir.Vector(t.Len, im.typeOf(t.ElemType))
		}
	case *types.StructType:
		return ir.Intern(ir.Type{Kind: ir.StructKind, Name: t.TypeName, Packed: t.Packed, Opaque: t.Opaque, Fields: im.typesOf(t.Fields)})
	case *types.FuncType:
		return ir.Intern(ir.Type{Kind: ir.FuncKind, Elem: im.typeOf(t.RetType), Fields: im.typesOf(t.Params), Variadic: t.Variadic})
	}
	fail("the portable machine has no type %v", from)
	return nil
}

func (im *importer) typesOf(from []types.Type) []*ir.Type {
	list := make([]*ir.Type, len(from))
	for i, t := range from {
		list[i] = im.typeOf(t)
	}
	return list
}

// value finds an operand that is already known, or imports a constant.
func (im *importer) value(from value.Value) *ir.Value {
	if known := im.values[from]; known != nil {
		return known
	}
	switch v := from.(type) {
	case nil:
		fail("an operand is missing")
	case *llir.Arg:
		return im.value(v.Value)
	case *constant.Index:
		return im.value(v.Constant)
	case *llir.Func, *llir.Global, *llir.Alias:
		fail("%s is not in the module", v.Ident())
	case *llir.InlineAsm:
		text := &ir.Asm{Text: v.Asm, Constraints: v.Constraint, SideEffect: v.SideEffect}
		return &ir.Value{Op: ir.OpAsm, Type: ir.Ptr, Elem: im.typeOf(v.Typ.(*types.PointerType).ElemType), Extra: &ir.Extra{Asm: text}}
	case constant.Constant:
		im.values[from] = im.constant(v)
		return im.values[from]
	}
	fail("the operand %s is not defined in the function", from.Ident())
	return nil
}

func (im *importer) constant(from constant.Constant) *ir.Value {
	t := im.typeOf(from.Type())
	switch c := from.(type) {
	case *constant.Int:
		return ir.ConstBig(t, c.X)
	case *constant.Float:
		return floatConstant(t, c)
	case *constant.Null, *constant.ZeroInitializer:
		return ir.Zero(t)
	case *constant.Undef:
		return &ir.Value{Op: ir.OpUndef, Type: t}
	case *constant.Poison:
		return ir.Poison(t)
	case *constant.CharArray:
		return ir.Bytes(slices.Clone(c.X))
	case *constant.Array:
		return ir.Aggregate(t, im.constants(c.Elems...)...)
	case *constant.Vector:
		return ir.Aggregate(t, im.constants(c.Elems...)...)
	case *constant.Struct:
		return ir.Aggregate(t, im.constants(c.Fields...)...)
	case *constant.BlockAddress:
		block := im.blocks[c.Block.(*llir.Block)]
		return &ir.Value{Op: ir.OpBlockAddress, Type: t, Args: im.constants(c.Func), Int: uint64(block.ID), Targets: []*ir.Block{block}}
	}
	return im.expression(from, t)
}

// expression imports the constant expressions that LLVM still has.
func (im *importer) expression(from constant.Constant, t *ir.Type) *ir.Value {
	v := &ir.Value{Op: opOf(from), Flags: ir.ConstantExpr, Type: t}
	switch c := from.(type) {
	case *constant.ExprGetElementPtr:
		v.Elem, v.Args = im.typeOf(c.ElemType), append(im.constants(c.Src), im.constants(c.Indices...)...)
	case *constant.ExprBitCast:
		if v.Args = im.constants(c.From); v.Args[0].Type == t {
			return v.Args[0]
		}
	case *constant.ExprPtrToInt:
		v.Args = im.constants(c.From)
	case *constant.ExprIntToPtr:
		v.Args = im.constants(c.From)
	case *constant.ExprTrunc:
		v.Args = im.constants(c.From)
	case *constant.ExprAdd:
		v.Args = im.constants(c.X, c.Y)
	case *constant.ExprSub:
		v.Args = im.constants(c.X, c.Y)
	case *constant.ExprXor:
		v.Args = im.constants(c.X, c.Y)
	default:
		fail("LLVM no longer has the constant %s; compute it with an instruction", from.Ident())
	}
	return v
}

func (im *importer) constants(from ...constant.Constant) []*ir.Value {
	list := make([]*ir.Value, len(from))
	for i, c := range from {
		list[i] = im.value(c)
	}
	return list
}

var notFinite = lazy.MustCompile(`\b0x[7Ff][Ff]{2}([[:xdigit:]]{13})\b`)

func refuseNaNPayloads(text string) {
	for _, match := range notFinite.FindAllStringSubmatch(text, -1) {
		if fraction := strings.TrimRight(match[1], "0"); fraction != "" && fraction != "8" {
			fail("the NaN %s would lose its payload; bitcast it from an integer", match[0])
		}
	}
}

// floatConstant gives a NaN its sign only: llir has lost the payload.
func floatConstant(t *ir.Type, c *constant.Float) *ir.Value {
	if !c.NaN {
		f, _ := c.X.Float64()
		return ir.ConstFloat(t, f)
	}
	const quietNaN = 0x7ff8 << 48
	f := math.Float64frombits(quietNaN)
	if c.X != nil && c.X.Signbit() {
		f = math.Copysign(f, -1)
	}
	return ir.ConstFloat(t, f)
}
