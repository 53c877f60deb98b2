package c

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// A record is a struct or union, laid out so that every host's compiler agrees with the library.
type record struct {
	name name
	*cdecl.Type
	given    []string // its names in the library
	isLaid   bool
	align    uint32
	packed   bool // its fields are not where a compiler would put them
	fields   []field
	trailing []constant // the offsets of fields without a size
	holes    [][2]uint64
	padded   bool // it has holes, or a field of it has
}

// A field takes the bits from start to end.
type field struct {
	cdecl.Field
	name       string
	start, end uint64
}

// isOpaque says that a host only ever has pointers to it.
func (r *record) isOpaque() bool { return r.Size == 0 }

// element is what an array of any rank holds, and how many of them.
func (m *model) element(id cdecl.TypeID) (t *cdecl.Type, count uint32) {
	for t, count = m.in.Underlying(id), 1; t.Kind == cdecl.Array; t = m.in.Underlying(t.Elem) {
		count *= t.Length
	}
	return t, count
}

// alignOf is the alignment of a type as the headers spell it.
func (m *model) alignOf(id cdecl.TypeID) uint32 {
	switch t, _ := m.element(id); {
	case t.IsRecord():
		return m.records[t].align
	case t.Kind == cdecl.Unsupported:
		return 1
	default:
		return t.Size
	}
}

func (m *model) layOut(id cdecl.TypeID, fallback string) {
	t := m.in.Underlying(id)
	if t.Kind == cdecl.Array {
		m.layOut(t.Elem, fallback)
	}
	if !t.IsRecord() {
		return
	}
	if m.records[t] == nil {
		m.nameType(fallback, id)
	}
	r := m.records[t]
	if r.isLaid {
		return
	}
	const largest = 4096
	r.isLaid, r.align = true, max(1, min(t.Align, t.Size&-t.Size, largest))
	names, unnamed, end := newScope(r.name.cxx), 0, uint64(0)
	for _, f := range sortedFields(m.in, t) {
		text := f.Name
		if text == "" && f.Bits > 0 {
			continue
		} else if text == "" {
			unnamed++
			text = fmt.Sprint("unnamed", unnamed)
		}
		// Names would grow with the square of the depth.
		whole := fmt.Sprintf("%.200s_%s", r.given[0], text)
		m.layOut(f.Type, whole)
		m.nameUse(whole, f.Type)
		member, _ := m.element(f.Type)
		switch what := "the field " + r.given[0] + "." + text; {
		case f.start == f.end:
			r.trailing = append(r.trailing, constant{m.prefixed(whole + "_offset"), cdecl.Constant{Value: int64(f.Offset)}})
			continue
		case t.Kind == cdecl.Struct && f.start < end, t.Kind == cdecl.Union && f.start > 0:
			m.refuse(what, "it overlaps another")
			continue
		case member.Kind == cdecl.Unsupported && f.Bits > 0:
			m.refuse(what, "its type is not supported: "+member.Name)
			continue
		case member.Kind == cdecl.Unsupported:
			m.refuse(what, "its type is not supported, so it is an array of bytes: "+member.Name)
		}
		if f.start > end {
			r.holes = append(r.holes, [2]uint64{end, f.start})
		}
		align := m.alignOf(f.Type)
		r.packed = r.packed || f.Bits > 0 || align > r.align || f.Offset%align != 0
		r.padded = r.padded || t.Kind == cdecl.Struct && member.IsRecord() && m.records[member].padded
		f.name, end = m.bare(names, text), max(end, f.end)
		r.fields = append(r.fields, f)
	}
	if size := 8 * uint64(t.Size); end < size {
		r.holes = append(r.holes, [2]uint64{end, size})
	}
	r.padded = r.padded || len(r.holes) > 0
	m.recordOrder = append(m.recordOrder, r)
}

func sortedFields(in *cdecl.Interface, t *cdecl.Type) []field {
	fields := make([]field, len(t.Fields))
	for i, f := range t.Fields {
		start, size := 8*uint64(f.Offset), 8*uint64(in.Underlying(f.Type).Size)
		if f.Bits > 0 {
			start, size = uint64(f.Offset), uint64(f.Bits)
		}
		fields[i] = field{Field: f, start: start, end: start + size}
	}
	slices.SortStableFunc(fields, func(a, b field) int { return cmp.Compare(a.start, b.start) })
	return fields
}

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) / unit * unit }

func (w *writer) record(r *record) {
	for _, c := range r.trailing {
		if !w.cxx {
			w.constant(c)
		}
	}
	if r.isOpaque() {
		return
	}
	own := w.pick(r.name)
	w.line("\n%s %s {", r.Kind, own)
	var end uint64
	natural := uint32(1)
	for _, f := range r.fields {
		align, attribute := w.alignOf(f.Type), ""
		if r.packed {
			align = 1
		} else if align == 8 { // x86-32 would align it to 4
			attribute = " PNACL_ALIGNED(8)"
		}
		if r.Kind == cdecl.Struct && (f.Bits > 0 || roundUp(end, 8*uint64(align)) != f.start) {
			w.gap(r, end, f.start)
		}
		if t := w.in.Underlying(f.Type); f.Bits > 0 {
			w.line("  __extension__ %s %s : %d;", integer(t.Signed, max(t.Size, 4)), f.name, f.Bits)
		} else {
			base, dimensions := w.stored(f.Type, false)
			w.line("  %s %s%s%s;", base, f.name, dimensions, attribute)
		}
		end, natural = max(end, f.end), max(natural, align)
	}
	if size := 8 * uint64(r.Size); roundUp(end, 8*uint64(r.align)) != size {
		if r.Kind == cdecl.Union {
			end = 0
		}
		w.line("  uint8_t pnacl_tail[%d];", (size-end)/8)
	}
	attributes := ""
	if r.packed {
		attributes = " PNACL_PACKED"
	}
	if natural != r.align {
		attributes += fmt.Sprintf(" PNACL_ALIGNED(%d)", r.align)
	}
	w.line("}%s;", attributes)
	w.line("PNACL_ASSERT(sizeof(%s) == %d);", own, r.Size)
	for _, f := range r.fields {
		if f.Bits == 0 && f.Offset > 0 {
			w.line("PNACL_ASSERT(offsetof(%s, %s) == %d);", own, f.name, f.Offset)
		}
	}
	if r.padded && !w.cxx {
		w.clearPadding(r)
	}
}

// gap fills the bits between two fields. Where it can, it uses bit-fields without a name, which an initializer skips.
func (w *writer) gap(r *record, start, end uint64) {
	const largestUnnamed = 128
	if !r.packed || end-start > largestUnnamed {
		w.line("  uint8_t pnacl_gap%d[%d];", start, (end-roundUp(start, 8))/8)
		start = end &^ 7
	}
	for ; start < end; start += min(end-start, 32) {
		w.line("  unsigned : %d;", min(end-start, 32))
	}
}

// clearPadding writes the function that keeps the host's stale bytes from the library.
func (w *writer) clearPadding(r *record) {
	w.line("static inline void %s_clear_padding(void *pnacl_record) {", r.name.c)
	w.line("  uint8_t *pnacl_byte = (uint8_t *)pnacl_record;")
	for _, hole := range r.holes {
		for start, end := hole[0], hole[1]; start < end; {
			if whole := (end - start) / 8; start%8 == 0 && whole > 0 {
				w.line("  __builtin_memset(pnacl_byte + %d, 0, %d);", start/8, whole)
				start += 8 * whole
				continue
			}
			count := min(end-start, 8-start%8)
			w.line("  pnacl_byte[%d] &= %#x;", start/8, ^(uint8(1<<count-1) << (start % 8)))
			start += count
		}
	}
	for _, f := range r.fields {
		if t, count := w.element(f.Type); r.Kind == cdecl.Struct && t.IsRecord() && w.records[t].padded {
			w.line("  for (size_t pnacl_i = 0; pnacl_i < %d; pnacl_i++) %s_clear_padding(pnacl_byte + %d + pnacl_i * %d);", count, w.records[t].name.c, f.Offset, t.Size)
		}
	}
	w.line("}")
}

func (w *writer) pick(n name) string {
	if w.cxx {
		return n.cxx
	}
	return n.c
}

// qualified is a type's name, which no member can hide.
func (w *writer) qualified(n name) string {
	if w.cxx {
		return "::" + w.namespace + "::" + n.cxx
	}
	return n.c
}

func integer(signed bool, size uint32) string {
	if signed {
		return fmt.Sprintf("int%d_t", 8*size)
	}
	return fmt.Sprintf("uint%d_t", 8*size)
}

// number spells a type by its size. A stored bool is a byte, since the library may put anything there.
func number(t *cdecl.Type) string {
	switch {
	case t.Kind == cdecl.Float && t.Size == 4:
		return "float"
	case t.Kind == cdecl.Float:
		return "double"
	}
	return integer(t.Signed, t.Size)
}

// stored spells a type as it lies in memory. The sign of a char differs by host, so only text has that type.
func (w *writer) stored(id cdecl.TypeID, isText bool) (base, dimensions string) {
	switch t := w.in.Underlying(id); {
	case t.Kind == cdecl.Array:
		base, dimensions = w.stored(t.Elem, true)
		return base, fmt.Sprintf("[%d]%s", t.Length, dimensions)
	case t.Kind == cdecl.Unsupported:
		return "uint8_t", fmt.Sprintf("[%d]", t.Size)
	case t.IsRecord():
		return w.qualified(w.records[t].name), ""
	case t.Kind == cdecl.Pointer && w.cxx:
		return "pnacl::ref<" + w.target(t.Elem, t.Const) + ">", ""
	case t.Kind == cdecl.Pointer:
		return "pnacl_ref", ""
	case isText && t.Kind == cdecl.Int && t.Name == "char" && t.Size == 1:
		return "char", ""
	default:
		return number(t), ""
	}
}

// target spells what a pointer of C++ points to. For an array, that is its elements.
func (w *writer) target(id cdecl.TypeID, isConst bool) string {
	t := w.in.Underlying(id)
	for ; t.Kind == cdecl.Array; t = w.in.Underlying(id) {
		id = t.Elem
	}
	text := "void"
	if f := w.functions[t]; f != nil && f.lowered != nil {
		return w.qualified(f.name)
	} else if t.Kind != cdecl.Void && t.Kind != cdecl.Function && t.Kind != cdecl.Unsupported {
		text, _ = w.stored(id, true)
	}
	if isConst {
		return "const " + text
	}
	return text
}

func (w *writer) constant(c constant) {
	var text string
	switch {
	case c.Unsigned:
		text = fmt.Sprint(uint64(c.Value), "u")
	case c.Value == -1<<63 || c.Value == -1<<31:
		text = fmt.Sprint(c.Value+1, " - 1")
	default:
		text = fmt.Sprint(c.Value)
	}
	if strings.HasPrefix(text, "-") {
		text = "(" + text + ")"
	}
	w.line("#define %s %s", c.name, text)
}
