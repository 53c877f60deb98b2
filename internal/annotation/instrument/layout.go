package instrument

import (
	"debug/dwarf"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/internal/secret/marks"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// A span is some bytes of a type. Size 0 means all that follow.
type span struct{ offset, size uint64 }

// layouts knows where types have secret fields.
type layouts struct {
	isMarked func(member *ir.MD) bool
	known    map[*ir.MD][]span
}

func newLayouts(isMarked func(*ir.MD) bool) *layouts { return &layouts{isMarked, map[*ir.MD][]span{}} }

// mostSpans bounds the marks of one variable. Past it, one span goes from the first secret to the last.
const mostSpans = 16

func (l *layouts) secrets(t *ir.MD) (spans []span) {
	t = bare(t)
	if known, isKnown := l.known[t]; isKnown || t == nil {
		return known
	}
	size := t.Uint(ir.FieldSize) / 8
	switch {
	case isRecord(t):
		for _, member := range t.Get(ir.FieldElements).Members() {
			spans = append(spans, shifted(l.ofMember(member), member.Uint(ir.FieldOffset)/8)...)
		}
	case tagOf(t) == dwarf.TagArrayType:
		each, stride := l.secrets(t.Get(ir.FieldBaseType)), bare(t.Get(ir.FieldBaseType)).Uint(ir.FieldSize)/8
		if len(each) > 0 && (size == 0 || size > stride*mostSpans) {
			spans = []span{{0, size}}
			break
		}
		for at := uint64(0); len(each) > 0 && at < size; at += stride {
			spans = append(spans, shifted(each, at)...)
		}
	}
	if len(spans) > mostSpans {
		first := slices.MinFunc(spans, func(a, b span) int { return int(a.offset) - int(b.offset) }).offset
		spans = []span{{first, size - first}}
	}
	l.known[t] = spans
	return spans
}

// ofMember counts from the start of the member. The address in a secret pointer is public.
func (l *layouts) ofMember(member *ir.MD) []span {
	switch t := member.Get(ir.FieldBaseType); {
	case isField(member) && l.isMarked(member) && !isPointer(t):
		return []span{{0, member.Uint(ir.FieldSize) / 8}}
	case isField(member), tagOf(member) == dwarf.TagInheritance && member.Uint(ir.FieldFlags)&isVirtual == 0:
		return l.secrets(t)
	}
	return nil
}

// behind gives the secret fields that a pointer or a reference leads to.
func (l *layouts) behind(t *ir.MD) []span {
	if !isPointer(t) {
		return nil
	}
	return l.secrets(bare(t).Get(ir.FieldBaseType))
}

func shifted(spans []span, by uint64) (moved []span) {
	for _, s := range spans {
		moved = append(moved, span{s.offset + by, s.size})
	}
	return moved
}

func markSpans(symbols *ir.Symbols, to *ir.Builder, address *ir.Value, spans []span) {
	for _, s := range spans {
		marks.Mark(symbols, to, to.GEP(ir.I8, address, ir.Const32(int64(s.offset))), abi.MarkField.Sized(s.size))
	}
}

// markPointee keeps an access, and marks the pointer that it has loaded or stored.
func markPointee(symbols *ir.Symbols, to *ir.Builder, access *ir.Value, spans []span) {
	if to.Keep(access); access.Op == ir.OpStore {
		access = access.Args[0]
	}
	if access.Type == ir.Ptr && !access.IsZero() {
		markSpans(symbols, to, access, spans)
	}
}

// markVariables says which bytes are secret fields, of each variable and behind each pointer variable.
// They are then secret also where nothing names them.
func (u *unit) markVariables() {
	if len(u.secretFields) == 0 {
		return
	}
	l := newLayouts(func(member *ir.MD) bool { return u.secretFields[nameOfField(member, int(member.Uint(ir.FieldLine)))] })
	for _, g := range u.module.Globals {
		if spans := l.secrets(g.DebugNode().Get(ir.FieldType)); g.Kind == ir.Variable && g.ThreadLocal == 0 && len(spans) > 0 {
			u.atStart = append(u.atStart, func(to *ir.Builder) { markSpans(u.symbols, to, g.Ref(), spans) })
		}
	}
	for _, b := range u.order {
		b.function.Rewrite(func(to *ir.Builder, v *ir.Value) *ir.Value {
			var variable *ir.MD
			switch {
			case v.Op == ir.OpDbgDeclare && len(v.Args) == 1 && v.Args[0].IsLocal():
				markSpans(u.symbols, to, v.Args[0], l.secrets(v.Extra.MD[0].Get(ir.FieldType)))
			case v.Op != ir.OpLoad && v.Op != ir.OpStore:
			case v.Args[v.PointerIndex()].Op == ir.OpGlobal:
				variable = v.Args[v.PointerIndex()].Global.DebugNode()
			case v.Op == ir.OpStore:
				variable = b.variables[v.Args[1]]
			}
			if spans := l.behind(variable.Get(ir.FieldType)); len(spans) > 0 {
				markPointee(u.symbols, to, v, spans)
				return nil
			}
			return v
		})
	}
}

// markFields replaces the tags of fields by what the analysis must know of each use.
func (f *File) markFields(m *ir.Module) {
	if len(f.fields) == 0 {
		return
	}
	symbols, takesSecret := m.Symbols(), map[*ir.Value]bool{}
	for _, t := range f.targets(m) {
		if t.site.isSecret() {
			if takesSecret[variableAt(t.value)] = true; len(t.site.bodies) > 0 {
				takesSecret[t.call.Block.Func.Ref()] = true
			}
		}
	}
	for _, function := range m.Functions() {
		function.Prune()
		for v := range function.Instructions() { // the code must use a site's tag, so ours goes first
			for w := v; f.fieldAt(w) != nil && isFieldAnnotation(w.Args[1]) && f.fieldAt(w.Args[1]) == nil; w = w.Args[1] {
				w.Args[2], w.Args[1].Args[2] = w.Args[1].Args[2], w.Args[2]
			}
		}
		uses, isPart, pointee := function.Uses(), map[*ir.Value]bool{}, map[*ir.Value][]span{}
		for v := range function.Instructions() {
			if d := f.fieldAt(v); d != nil {
				isPart[v] = d.size > 0 && mayLeaveField(v, d.isArray, uses, takesSecret)
				for _, user := range uses[v.ID] {
					if (user.Op == ir.OpLoad || user.Op == ir.OpStore) && user.Args[user.PointerIndex()] == v {
						pointee[user] = d.pointee
					}
				}
			}
		}
		function.Rewrite(func(to *ir.Builder, v *ir.Value) *ir.Value {
			d := f.fieldAt(v)
			if len(pointee[v]) > 0 {
				markPointee(symbols, to, v, pointee[v])
				return nil
			} else if d == nil {
				return v
			}
			address := v.Args[1]
			if d.isSecret {
				marks.Mark(symbols, to, address, abi.MarkField.Sized(d.size))
			} else if d.isBeside {
				address = marks.Mark(symbols, to, address, abi.MarkBeside)
			}
			if part := abi.MarkPart.Sized(d.size); isPart[v] && part.Size() > 0 {
				address = marks.Mark(symbols, to, address, part)
			}
			return address
		})
	}
	m.Remove(func(g *ir.Global) bool {
		return strings.HasPrefix(textOf(g.Ref()), fieldTagPrefix) && g.Section == "llvm.metadata"
	})
}

func variableAt(address *ir.Value) *ir.Value {
	if address.Op == ir.OpGlobal {
		return address.Global.Ref()
	}
	return address
}

// mayLeaveField reports whether the analysis would take an address in a field for one anywhere in its struct:
// that of an array with an unknown index, and any that becomes a secret pointer.
func mayLeaveField(address *ir.Value, isArray bool, uses [][]*ir.Value, takesSecret map[*ir.Value]bool) bool {
	return slices.ContainsFunc(uses[address.ID], func(v *ir.Value) bool {
		switch callee := v.Callee(); {
		case v.Op == ir.OpGEP:
			return isArray && slices.ContainsFunc(v.Args[1:], (*ir.Value).IsLocal) || mayLeaveField(v, isArray, uses, takesSecret)
		case isFieldAnnotation(v):
			return mayLeaveField(v, isArray, uses, takesSecret)
		case v.Op == ir.OpStore:
			return v.Args[0] == address && (isArray || takesSecret[variableAt(v.Args[1])])
		case strings.HasPrefix(v.CalleeName(), "llvm.mem"):
			return isArray && v.Args[3].IsLocal()
		case isOrdinaryCall(v):
			return isArray || callee != nil && (takesSecret[callee.Ref()] || callee.IsDeclaration())
		}
		return isArray && (v.Op == ir.OpPhi || v.Op == ir.OpSelect)
	})
}
