package legalize

import (
	"math"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// lowerAllocas makes every alloca count bytes, and moves those of a fixed size to the start of the entry block.
// A size beyond 32 bits becomes the largest, so that it overflows the stack and does not wrap.
func lowerAllocas(p *program) {
	for f := range p.EachFunction() {
		rewriteFunction(f, is(ir.OpAlloca), func(b *ir.Builder, v *ir.Value) *ir.Value {
			count, each := v.Args[0], min(v.Elem.Size(), math.MaxUint32)
			if v.SetAlign(max(v.Align(), 1)); v.Align() > abi.MaxAlign {
				p.refuseAlignment(f, v, v.Align())
			}
			v.Elem = ir.I8
			switch {
			case count.Op == ir.OpConst:
				v.Args[0] = allocaSize(min(count.Int, math.MaxUint32) * each)
			case each != 1 || count.Type != ir.I32:
				largest := ir.Const(ir.I64, math.MaxUint32)
				if count = b.Resize(ir.OpZExt, count, ir.I64); v.Args[0].Type.Bits > 32 {
					count = p.callIntrinsic(b, "umin", count, largest)
				}
				size := b.BinaryConst(ir.OpMul, count, int64(each))
				v.Args[0] = b.Cast(ir.OpTrunc, p.callIntrinsic(b, "umin", size, largest), ir.I32)
			}
			return v
		})
		var static, rest []*ir.Value
		for _, v := range f.Blocks[0].Values {
			if isStaticAlloca(v) {
				static = append(static, v)
			} else {
				rest = append(rest, v)
			}
		}
		f.Blocks[0].Values = append(static, rest...)
	}
}

func allocaSize(size uint64) *ir.Value { return ir.ConstBits(ir.I32, min(size, math.MaxUint32)) }

func isStaticAlloca(v *ir.Value) bool {
	return v.Op == ir.OpAlloca && v.Args[0].Op == ir.OpConst && v.Block == v.Block.Func.Blocks[0]
}
