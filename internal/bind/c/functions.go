package c

import (
	"fmt"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
)

// This file writes the bodies of calls and callbacks, which are much the same in both languages.

// A value is a parameter or a result that has a slot.
type value struct {
	cdecl.Passing
	*cdecl.Type
	name string
}

func (w *writer) parameters(f *function, given []string) (values []value) {
	for i, name := range w.parameterNames(given, len(f.Params)) {
		if passing := f.lowered.Params[i]; passing.Mode != cdecl.Ignored {
			values = append(values, value{passing, w.in.Underlying(f.Params[i]), name})
		}
	}
	return values
}

func (w *writer) result(f *function) (_ value, exists bool) {
	return value{f.lowered.Result, w.in.Underlying(f.Elem), "pnacl_got"}, f.lowered.Result.Mode != cdecl.Ignored
}

// spell is the host's type for a value.
func (w *writer) spell(v value) string {
	switch {
	case v.IsRecord():
		return w.qualified(w.records[v.Type].name)
	case v.Kind == cdecl.Pointer && w.cxx:
		return "pnacl::ptr<" + w.target(v.Elem, v.Const) + ">"
	case v.Kind == cdecl.Pointer:
		return "pnacl_ptr"
	case v.Kind == cdecl.Bool && w.cxx:
		return "bool"
	case v.Kind == cdecl.Bool:
		return "int"
	}
	return number(v.Type)
}

// try writes a step of a callback that may fail. In C++ it throws.
func (w *writer) try(format string, args ...any) {
	if call := fmt.Sprintf(format, args...); w.cxx {
		w.line("  pnacl::detail::check(%s);", call)
	} else {
		w.line("  if ((pnacl_failure = %s)) return pnacl_failure;", call)
	}
}

func (w *writer) declareZeroed(v value) {
	if w.cxx {
		w.line("  %s %s{};", w.spell(v), v.name)
	} else {
		w.line("  %s %s;\n  __builtin_memset(&%[2]s, 0, sizeof %[2]s);", w.spell(v), v.name)
	}
}

func (w *writer) clearPaddingOf(v value) {
	if v.Mode != cdecl.Ignored && v.IsRecord() && w.records[v.Type].padded {
		w.line("  %s_clear_padding(&%s);", w.records[v.Type].name.c, v.name)
	}
}

// toSlot is the pnacl_value of anything but a pointer.
func (w *writer) toSlot(v value) string {
	switch {
	case v.Mode == cdecl.ByAddress:
		return fmt.Sprintf("pnacl_pointer(pnacl_in(&%s, sizeof %[1]s))", v.name)
	case v.Mode == cdecl.Unwrapped || v.Kind == cdecl.Float || v.Size == 8:
		return fmt.Sprintf("pnacl_bytes(&%s, sizeof %[1]s)", v.name)
	case v.Kind == cdecl.Bool:
		return "pnacl_int32(!!" + v.name + ")"
	}
	return "pnacl_int32(" + v.name + ")"
}

// fromSlot sets a value that does not travel by address. The slot is the library's, so only the value's own bits count.
func (w *writer) fromSlot(v value, slot string) {
	switch {
	case v.Kind == cdecl.Pointer && w.cxx:
		w.line("  %s = %s(pnacl_slot_ptr(pnacl_box, %s));", v.name, w.spell(v), slot)
	case v.Kind == cdecl.Pointer:
		w.line("  %s = pnacl_slot_ptr(pnacl_box, %s);", v.name, slot)
	case v.Kind == cdecl.Bool:
		w.line("  %s = (%s & 0xff) != 0;", v.name, slot)
	default:
		w.line("  __builtin_memcpy(&%s, &%s, sizeof %[1]s);", v.name, slot)
	}
}

// call writes a function of C or a method of C++ that calls an export, or else a pointer of the function's type.
func (w *writer) call(own string, f *function, export *symbol) {
	var given, declared []string
	if export != nil {
		given = export.Parameters
	}
	parameters := w.parameters(f, given)
	if w.line(""); export != nil {
		w.declaration(export)
	}
	if !w.cxx {
		declared = append(declared, "pnacl_sandbox pnacl_box")
	}
	if export == nil && w.cxx {
		declared = append(declared, "const pnacl::ptr<"+w.qualified(f.name)+"> &pnacl_callee")
	} else if export == nil {
		declared = append(declared, "pnacl_ptr pnacl_callee")
	}
	for _, p := range parameters {
		if p.Kind == cdecl.Pointer && w.cxx {
			declared = append(declared, "const pnacl::arg<"+w.target(p.Elem, p.Const)+"> &"+p.name)
		} else {
			declared = append(declared, w.spell(p)+" "+p.name)
		}
	}
	result, returns := w.result(f)
	w.callHead(own, declared, f)
	w.line("  %s;", w.either("const pnacl_error *pnacl_failure = NULL", "const pnacl_sandbox pnacl_box = handle()"))
	if returns {
		w.declareZeroed(result)
	}
	// In C the result is stored after an error too, and never before the call, since it may be an argument's memory.
	step := w.either("  if (!pnacl_failure) pnacl_failure = %s;", "  check(%s);")
	if count := len(f.lowered.Slots); export != nil {
		w.line("  static const pnacl_target pnacl_goal = {&%s, %d, %d, %#o};", w.symbol, export.number, count, f.lowered.Signature)
	} else {
		w.line("  pnacl_ref pnacl_stored;")
		w.line(step, "pnacl_ref_of(pnacl_box, pnacl_callee"+w.either("", ".raw()")+", &pnacl_stored)")
		w.line("  const pnacl_target pnacl_goal = {%s, pnacl_stored.address, %d, %#o};", w.either("NULL", "nullptr"), count, f.lowered.Signature)
	}
	arguments := w.arguments(f, parameters)
	w.line("  uint64_t pnacl_slot = 0;")
	w.line(step, "pnacl_call(pnacl_box, &pnacl_goal, "+arguments+", &pnacl_slot)")
	if returns && result.Mode != cdecl.ByAddress {
		w.fromSlot(result, "pnacl_slot")
	}
	if returns {
		w.line("  %s pnacl_got;", w.either("if (pnacl_result) *pnacl_result =", "return"))
	}
	w.line("%s}", w.either("  return pnacl_failure;\n", ""))
}

// declaration shows an export as the library declares it. Nothing in its text may end the comment, or join the next line to it.
func (w *writer) declaration(s *symbol) {
	w.line("/* %s */", commentBreakers.Replace(bind.Printable(bind.Declare(w.in, s.Symbol))))
}

var commentBreakers = strings.NewReplacer("/", "|", "?", "_", `\`, "|")

func (w *writer) either(c, cxx string) string { return w.pick(name{c, cxx}) }

func (w *writer) callHead(own string, declared []string, f *function) {
	result, returns := w.result(f)
	if f.Variadic {
		declared = append(declared, w.either("const pnacl_value *pnacl_rest, size_t pnacl_count", "const pnacl_Rest &...pnacl_given"))
	}
	if !w.cxx {
		if returns {
			declared = append(declared, w.spell(result)+" *pnacl_result")
		}
		w.line("static inline PNACL_CHECKED const pnacl_error *%s(%s) {", own, strings.Join(declared, ", "))
		return
	}
	head := "void"
	if returns {
		head = w.spell(result)
	}
	if f.Variadic {
		head = "template <class... pnacl_Rest> " + head
	}
	w.line("%s %s(%s) const {", head, own, strings.Join(declared, ", "))
	if f.Variadic {
		w.line("  const size_t pnacl_count = sizeof...(pnacl_given);")
		w.line("  const pnacl_value pnacl_rest[] = {pnacl::vararg(pnacl_given).value()..., {}};")
	}
}

// arguments declares the array of a call's arguments, if it has any, and names it.
func (w *writer) arguments(f *function, parameters []value) string {
	var slots []string
	if f.lowered.Result.Mode == cdecl.ByAddress {
		slots = append(slots, "pnacl_pointer(pnacl_inout(&pnacl_got, sizeof pnacl_got))")
	}
	for _, p := range parameters {
		if w.clearPaddingOf(p); p.Kind == cdecl.Pointer {
			slots = append(slots, w.either("pnacl_pointer("+p.name+")", p.name+".value(*this)"))
		} else {
			slots = append(slots, w.toSlot(p))
		}
	}
	if f.Variadic {
		slots = append(slots, "pnacl_int32(0)", "pnacl_variadic(pnacl_rest, pnacl_count)")
	}
	if slots == nil {
		return w.either("NULL", "nullptr")
	}
	w.line("  const pnacl_value pnacl_arguments[] = {%s};", strings.Join(slots, ", "))
	return "pnacl_arguments"
}

// callbackParameters has a pointer to the buffer of any variadic arguments.
func (w *writer) callbackParameters(f *function) (types []string) {
	for _, p := range w.parameters(f, nil) {
		types = append(types, w.spell(p))
	}
	if f.Variadic {
		types = append(types, w.either("pnacl_ptr", "pnacl::ptr<const void>"))
	}
	return types
}

// callbackBody passes pnacl_slots to a function of the host, and its result to pnacl_slot.
func (w *writer) callbackBody(f *function) {
	var arguments []string
	w.line("  (void)pnacl_box, (void)pnacl_slots, (void)pnacl_slot;")
	for _, p := range w.parameters(f, nil) {
		w.declareZeroed(p)
		if slot := fmt.Sprintf("pnacl_slots[%d]", p.Slot); p.Mode == cdecl.ByAddress {
			w.try("pnacl_read(pnacl_slot_ptr(pnacl_box, %s), &%s, sizeof %[2]s)", slot, p.name)
		} else {
			w.fromSlot(p, slot)
		}
		arguments = append(arguments, p.name)
	}
	if f.Variadic {
		arguments = append(arguments, fmt.Sprintf("%s(pnacl_slot_ptr(pnacl_box, pnacl_slots[%d]))", w.either("", "pnacl::ptr<const void>"), f.lowered.Varargs))
	}
	result, returns := w.result(f)
	switch list := strings.Join(arguments, ", "); {
	case w.cxx && returns:
		w.line("  %s pnacl_got = pnacl_body(%s);", w.spell(result), list)
	case w.cxx:
		w.line("  pnacl_body(%s);", list)
	default:
		if returns {
			w.declareZeroed(result)
			arguments = append(arguments, "&pnacl_got")
		}
		w.try("((%s *)pnacl_f->target)(%s)", f.name.c, strings.Join(append([]string{"pnacl_f->user", "pnacl_box"}, arguments...), ", "))
	}
	switch w.clearPaddingOf(result); {
	case !returns:
	case result.Mode == cdecl.ByAddress:
		w.try("pnacl_write(pnacl_slot_ptr(pnacl_box, pnacl_slots[0]), &pnacl_got, sizeof pnacl_got)")
	case result.Kind == cdecl.Pointer:
		w.try("pnacl_ptr_slot(pnacl_box, pnacl_got%s, pnacl_slot)", w.either("", ".raw()"))
	default:
		w.line("  *pnacl_slot = %s.bits;", w.toSlot(result))
	}
}
