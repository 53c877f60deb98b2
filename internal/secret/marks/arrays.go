package marks

// A pexe has no structs, so an index of unknown size would seem to reach every field. The last step that still knows
// the types marks the arrays that are fields. It learns of them from the types of variables, from the addresses of
// fields in unoptimized code, and from what clang tells the optimizer about aliases (TBAA).

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// array is a field. A first one has the address of a struct around it, so a pointer to it may mean all of that.
type array struct {
	offset, size uint64
	isFirst      bool
}

// mostArrays bounds the marks for one struct.
const mostArrays = 48

func arraysOfType(t *ir.Type, at uint64, found []array) []array {
	if t.Kind == ir.ArrayKind && t.Len == 1 {
		return arraysOfType(t.Elem, at, found)
	}
	if t.Kind != ir.StructKind || strings.HasPrefix(t.Name, "union.") {
		return found
	}
	for i, field := range t.Fields {
		isUnion := strings.HasPrefix(field.Name, "union.")
		// A short array at the end may stand for a longer one. Without a name, the type is that of an initializer.
		if (field.Kind == ir.ArrayKind || isUnion) && t.Name != "" && field.Size() > 1 && (i < len(t.Fields)-1 || field.Len > 1) && len(found) < mostArrays {
			found = append(found, array{at + t.Offset(i), field.Size(), i == 0})
		}
		if field.Kind == ir.StructKind {
			found = arraysOfType(field, at+t.Offset(i), found)
		}
	}
	return found
}

// arraysOfTBAA reads a struct's node: its name, then the type and offset of each field. An array has the type of char.
func arraysOfTBAA(node *ir.MD, at uint64, depth int, found []array) []array {
	const deepest = 8
	for i := 1; node != nil && i+1 < len(node.Fields) && depth < deepest && len(found) < mostArrays; i += 2 {
		offset, _ := node.Ref(i + 1).Number()
		if node.Ref(i).Ref(0).Text() != "omnipotent char" {
			found = arraysOfTBAA(node.Ref(i), at+offset, depth+1, found)
		} else if i+3 < len(node.Fields) {
			if next, _ := node.Ref(i + 3).Number(); next > offset+1 {
				found = append(found, array{at + offset, next - offset, i == 1})
			}
		}
	}
	return found
}

// structAt says what an instruction shows of a struct: its arrays, and that it starts at some distance from an address.
func structAt(v *ir.Value) (address *ir.Value, distance int64, arrays []array) {
	switch tag := ir.FindMeta(v.Meta, "tbaa"); {
	case v.Op == ir.OpAlloca:
		return v, 0, arraysOfType(v.Elem, 0, nil)
	case v.Op == ir.OpGEP && v.Type == ir.Ptr && len(v.Args) > 2 && v.Args[1].IsZero() && v.Elem.Kind == ir.StructKind:
		field := v.Elem.Offset(int(v.Args[2].Int))
		return v.Args[0], 0, slices.DeleteFunc(arraysOfType(v.Elem, 0, nil), func(a array) bool { return a.offset != field })
	case tag != nil && v.PointerIndex() >= 0 && len(tag.Fields) >= 3:
		offset, _ := tag.Ref(2).Number()
		address, distance = v.Args[v.PointerIndex()], -int64(offset)
		for address.Op == ir.OpGEP && address.Elem == ir.I8 && len(address.Args) == 2 && address.Args[1].Op == ir.OpConst {
			address, distance = address.Args[0], distance+address.Args[1].Signed()
		}
		return address, distance, arraysOfTBAA(tag.Ref(0), 0, 0, nil)
	}
	return nil, 0, nil
}

func markArray(symbols *ir.Symbols, b *ir.Builder, address *ir.Value, distance int64, a array) {
	kind := abi.MarkArray
	if a.isFirst {
		kind = abi.MarkFirstArray
	}
	if distance += int64(a.offset); distance != 0 {
		address = b.GEP(ir.I8, address, ir.Const32(distance))
	}
	if kind = kind.Sized(a.size); kind.Size() > 0 {
		Mark(symbols, b, address, kind)
	}
}

// Arrays marks the arrays in the structs of an optimized program that has secrets.
func Arrays(m *ir.Module) {
	if !Present(m) {
		return
	}
	type place struct {
		address *ir.Value
		offset  int64
	}
	symbols := m.Symbols()
	for _, f := range m.Functions() {
		f.Prune()
		dominators, marked := f.Dominators(), map[place][]*ir.Block{}
		mark := func(b *ir.Builder, address *ir.Value, distance int64, arrays []array) {
			for _, a := range arrays {
				at := place{address, distance + int64(a.offset)}
				if !slices.ContainsFunc(marked[at], func(earlier *ir.Block) bool { return dominators.Dominates(earlier, b.Block) }) {
					marked[at] = append(marked[at], b.Block)
					markArray(symbols, b, address, distance, a)
				}
			}
		}
		f.Rewrite(func(b *ir.Builder, v *ir.Value) *ir.Value {
			address, distance, arrays := structAt(v)
			if v.Op == ir.OpAlloca {
				b.Keep(v)
				mark(b, address, distance, arrays)
				return nil
			}
			if mark(b, address, distance, arrays); v.Op == ir.OpPhi || v.Op == ir.OpLandingPad || v.Op.IsDebug() {
				return v
			}
			for _, a := range v.Args {
				if g := VariableOf(a).Global; a.IsConstant() && g != nil && g.Kind == ir.Variable && !g.Constant && g.ThreadLocal == 0 {
					mark(b, g.Ref(), 0, arraysOfType(g.Type, 0, nil))
				}
			}
			return v
		})
	}
}
