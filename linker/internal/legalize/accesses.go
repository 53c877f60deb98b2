package legalize

import "github.com/rules-pnacl/pnacl/internal/ir"

// widenAccesses makes loads and stores move whole bytes: an i1, an i17 or a vector of i1 goes as a wider integer.
func widenAccesses(p *program) {
	p.rewrite(func(v *ir.Value) bool { return (v.Op == ir.OpLoad || v.Op == ir.OpStore) && hasOddBits(v.AccessType()) },
		func(b *ir.Builder, v *ir.Value) *ir.Value {
			if v.Op == ir.OpLoad {
				return loadBytes(b, v.Type, v.Args[0], v.Align(), v.Flags)
			}
			storeBytes(b, v.Args[0], v.Args[1], v.Align(), v.Flags)
			return nil
		})
}

func hasOddBits(t *ir.Type) bool { return t.Scalar().Bits%8 != 0 }

func loadBytes(b *ir.Builder, t *ir.Type, pointer *ir.Value, align uint64, flags ir.Flags) *ir.Value {
	if hasOddBits(t) {
		bytes := loadBytes(b, ir.Int(int(8*t.StoreSize())), pointer, align, flags)
		return b.Cast(ir.OpBitcast, b.Cast(ir.OpTrunc, bytes, ir.Int(int(t.Width()))), t)
	}
	load := b.Load(t, pointer, align)
	load.Flags = flags
	return load
}

func storeBytes(b *ir.Builder, v, pointer *ir.Value, align uint64, flags ir.Flags) {
	if t := v.Type; hasOddBits(t) {
		v = b.Cast(ir.OpZExt, b.Cast(ir.OpBitcast, v, ir.Int(int(t.Width()))), ir.Int(int(8*t.StoreSize())))
	}
	b.Store(v, pointer, align).Flags = flags
}
