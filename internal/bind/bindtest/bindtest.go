// Package bindtest makes inputs for the tests of the generators.
package bindtest

import (
	"math/rand/v2"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// RandomInterface is valid, though C could not always declare it.
func RandomInterface(r *rand.Rand, names []string) *cdecl.Interface {
	in := &cdecl.Interface{Version: cdecl.Version, Types: []cdecl.Type{
		{Kind: cdecl.Int, Name: "int", Size: 4, Align: 4, Signed: true},
		{Kind: cdecl.Void}, {Kind: cdecl.Bool, Size: 1, Align: 1}, {Kind: cdecl.Int, Name: "char", Size: 1, Align: 1, Signed: true},
		{Kind: cdecl.Float, Name: "double", Size: 8, Align: 8}, {Kind: cdecl.Unsupported, Name: "vector", Size: 16, Align: 16},
	}}
	name := func() string { return names[r.IntN(len(names))] }
	optionalName := func() string { return []string{name(), name(), ""}[r.IntN(3)] }
	id := func() cdecl.TypeID { return cdecl.TypeID(r.IntN(len(in.Types))) }
	try := func(change func()) {
		before := *in
		if change(); in.Validate() != nil {
			*in = before
		}
	}
	for range 60 {
		t := cdecl.Type{Kind: cdecl.Pointer, Size: 4, Align: 4, Elem: id()}
		switch element := in.Types[t.Elem]; r.IntN(7) {
		case 0:
			t = cdecl.Type{Kind: cdecl.Typedef, Name: name(), Elem: t.Elem, Size: element.Size, Align: element.Align}
		case 1:
			length := r.Uint32N(3)
			t = cdecl.Type{Kind: cdecl.Array, Elem: t.Elem, Length: length, Size: length * element.Size, Align: element.Align}
		case 2:
			t = cdecl.Type{Kind: cdecl.Enum, Name: optionalName(), Size: 2, Align: 2, Signed: r.IntN(2) == 0, Enumerators: []cdecl.Constant{{Name: name(), Value: int64(r.Uint64())}}}
		case 3:
			t = cdecl.Type{Kind: cdecl.Function, Elem: t.Elem, Params: []cdecl.TypeID{id(), id()}[:r.IntN(3)], Variadic: r.IntN(4) == 0}
		case 4, 5:
			t = cdecl.Type{Kind: []cdecl.Kind{cdecl.Struct, cdecl.Union}[r.IntN(2)], Name: optionalName(), Align: 1 << r.IntN(4)}
			for range r.IntN(4) {
				f := cdecl.Field{Name: optionalName(), Type: id(), Offset: t.Size + 4*r.Uint32N(2)}
				if t.Size = f.Offset + in.Types[f.Type].Size; r.IntN(5) == 0 {
					f.Offset, f.Bits = 8*f.Offset, 1
				}
				t.Fields = append(t.Fields, f)
			}
		}
		try(func() { in.Types = append(in.Types, t) })
	}
	for range 40 {
		s := cdecl.Symbol{Name: name(), Type: id()}
		for range in.Underlying(s.Type).Params {
			s.Parameters = append(s.Parameters, optionalName())
		}
		try(func() { in.Imports = append(in.Imports, s) })
		s.Name = name()
		try(func() { in.Exports = append(in.Exports, s) })
		try(func() {
			in.Constants = append(in.Constants, cdecl.Constant{Name: name(), Value: -1, Unsigned: r.IntN(2) == 0})
		})
	}
	return in
}
