package lower

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

func (f *function) annotation(v *ir.Value, name string) *ir.Value {
	args := v.CallArgs()
	switch {
	case strings.HasPrefix(name, abi.BarrierPrefix):
		return f.barrier(f.escaping(args[0]))
	case name != abi.IntrinsicPoint && args[0].Type == ir.Ptr:
		f.site("m", args[1], args[2], f.value(args[0]))
	case name != abi.IntrinsicPoint:
		f.site("v", args[1], args[2], f.value(args[0]))
	case !abi.Point(args[1].Int).IsQuiet():
		f.site("p", args[0], args[1], f.value(args[2]))
	}
	return nil
}

// registers cuts an integer into parts that fit a register, the lowest first.
func (f *function) registers(x *ir.Value) []*ir.Value {
	if x.Type.Bits <= f.word.Bits {
		return []*ir.Value{x}
	}
	return []*ir.Value{f.Cast(ir.OpTrunc, x, ir.I32), f.Cast(ir.OpTrunc, f.BinaryConst(ir.OpLShr, x, 32), ir.I32)}
}

func (f *function) barrier(x *ir.Value) *ir.Value {
	parts := f.each(f.registers(x), func(part *ir.Value) *ir.Value {
		return f.Cast(ir.OpZExt, Assembly(&f.Builder, part.Type, &ir.Asm{Constraints: "=r,0", SideEffect: true}, part), x.Type)
	})
	if len(parts) == 1 {
		return parts[0]
	}
	return f.Binary(ir.OpOr, parts[0], f.BinaryConst(ir.OpShl, parts[1], 32))
}

func (f *function) site(kind string, annotation, index, x *ir.Value) {
	line := fmt.Sprintf("%s %d %d", kind, annotation.Int, index.Int)
	var operands []*ir.Value
	if x.Op == ir.OpConst {
		line += fmt.Sprint(" =", x.Int)
	} else {
		operands = f.registers(x)
	}
	for i := range operands {
		line = fmt.Sprint(line, " $", i)
	}
	f.machine.Site(&f.Builder, line, kind == "p", operands)
}
