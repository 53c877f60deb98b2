package lower

import (
	"fmt"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// When a string grows, those after it move. If their addresses were numbers in the code, nearly every shard would change. So the
// code names such an address by a symbol, which the link sets. A symbol is named after its place in the function that uses it.
//
// An address from which an access starts stays a number, which llc folds into the access. The linker puts those variables first.

// An Address is the value of such a symbol.
type Address struct {
	Symbol *ir.Global
	Value  uint32
}

// A dataPlace is a variable and an offset. Two of them may be one address, but need not be after an edit.
type dataPlace struct {
	variable *ir.Global
	offset   uint32
}

// symbolFor returns nil unless v is a constant pointer that the link should set. Otherwise its result is that pointer, as an i32.
func (f *function) symbolFor(v *ir.Value) *ir.Value {
	if !f.Relocate || v.Type != ir.Ptr || v.IsLocal() {
		return nil
	}
	g := v.Global
	if v.Op == ir.OpGEP {
		g = v.Args[0].Global
	}
	if g == nil || !g.Constant || g.Init.Op != ir.OpData {
		return nil
	}
	place := dataPlace{g, f.layout.pointer(v) - f.layout.address[g]}
	if uint64(place.offset) > g.Type.Size() { // it may be any number, and not every ISA can relocate all
		return nil
	}
	if f.symbolOf[place] == nil {
		name := fmt.Sprint(nexe.AddressPrefix, len(f.addresses), ".", f.native[f.source].Name)
		symbol := ir.NewGlobal(ir.Variable, name, ir.Array(0, ir.I8))
		symbol.DSOLocal, symbol.Visibility, symbol.Align = true, ir.Hidden, 1
		f.symbolOf[place], f.addresses = symbol, append(f.addresses, Address{symbol, f.layout.pointer(v)})
	}
	return f.Op(ir.OpPtrToInt, ir.I32, f.symbolOf[place].Ref())
}

// hidden keeps llc from seeing a symbol in an access. It would take it for a native address, and for one that no other symbol reaches.
func (f *function) hidden(symbol *ir.Value) *ir.Value {
	return Assembly(&f.Builder, ir.I32, &ir.Asm{Constraints: "=r,0"}, symbol)
}

// passed is escaping, for an operand that leaves the function at once, and so needs no hiding.
func (f *function) passed(v *ir.Value) *ir.Value {
	if symbol := f.symbolFor(v); symbol != nil {
		return symbol
	}
	return f.escaping(v)
}
