package sandbox

import (
	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// The operations that hardening adds to a pexe after it has been verified.
const (
	// Opaque is i32(i32). It returns its argument, of which the code generator then knows nothing.
	Opaque = abi.HardeningPrefix + "opaque"
	// PageRights is i32(ptr). It says what the page of an address allows.
	PageRights = abi.HardeningPrefix + "page_rights"

	// Choose starts the names of T(i1, T, T), for T of 8, 16 or 32 bits. It becomes a select with the metadata
	// SecretChoice, which a later pass must replace: the checker refuses it.
	Choose       = abi.HardeningPrefix + "choose."
	SecretChoice = "pnacl.secret"

	PageReadable = 1
	PageWritable = 2
)

// hardening translates a call of one of those, or returns nil.
func (f *function) hardening(v *ir.Value) *ir.Value {
	switch v.CalleeName() {
	case Opaque:
		return f.assembly(v.Type, &ir.Asm{Constraints: "=r,0"}, f.value(v.Args[1]))
	case Choose + "i8", Choose + "i16", Choose + "i32":
		chosen := f.Op(ir.OpSelect, v.Type, f.each(v.CallArgs(), f.value)...)
		chosen.Meta = ir.SetMeta(nil, SecretChoice, ir.Tuple())
		return chosen
	case PageRights:
		const pageBits = 16
		if f.pages == nil {
			f.pages = f.out.Add(ir.NewGlobal(ir.Variable, "pnacl_pages", ir.Array(1<<(32-pageBits), ir.I8)))
			f.pages.DSOLocal = true
		}
		page := f.Cast(ir.OpZExt, f.BinaryConst(ir.OpLShr, f.narrow(v.Args[1]), pageBits), f.word)
		return f.Cast(ir.OpZExt, f.Load(ir.I8, f.GEP(ir.I8, f.pages.Ref(), page), 1), ir.I32)
	}
	return nil
}

func (f *function) assembly(result *ir.Type, text *ir.Asm, args ...*ir.Value) *ir.Value {
	t := ir.Func(result, typesOf(args)...)
	return f.CallPointer(t, &ir.Value{Op: ir.OpAsm, Type: ir.Ptr, Elem: t, Extra: &ir.Extra{Asm: text}}, args...)
}

func typesOf(values []*ir.Value) []*ir.Type {
	types := make([]*ir.Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}
