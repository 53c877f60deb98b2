package c

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// hideMacros keeps the macros of other headers, such as the library's own, from the names that have no prefix.
func (w *writer) hideMacros() (restore func()) {
	names := slices.Sorted(maps.Keys(w.bareNames))
	if !w.cxx {
		names = w.fieldNames()
	}
	for _, name := range names {
		w.line("#pragma push_macro(\"%s\")\n#undef %[1]s", name)
	}
	w.line("#pragma GCC diagnostic push\n#ifndef __clang__\n#pragma GCC diagnostic ignored \"-Wpacked-not-aligned\"\n#endif")
	return func() {
		w.line("\n#pragma GCC diagnostic pop")
		for _, name := range names {
			w.line("#pragma pop_macro(\"%s\")", name)
		}
	}
}

func (w *writer) fieldNames() (names []string) {
	for _, r := range w.recordOrder {
		for _, f := range r.fields {
			names = append(names, f.name)
		}
	}
	for _, s := range w.imports {
		if s.function != nil {
			names = append(names, s.name.c)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *writer) cHeader() []byte {
	w.line("/* The library's functions, in a sandbox. Each returns null or an error, and stores any result through its last")
	w.line(" * argument, unless that is null. pnacl_host.h has the rest. */")
	w.line("#ifndef PNACL_BOUND_%s_H\n#define PNACL_BOUND_%[1]s_H\n\n#include \"pnacl_host.h\"\n", w.namespace)
	restore := w.hideMacros()
	w.line("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\nextern pnacl_library %s;\n", w.symbol)
	for _, c := range w.constants {
		w.constant(c)
	}
	for _, a := range w.numbers {
		w.line("typedef %s %s;", number(a.of), a.name.c)
	}
	for _, r := range w.recordOrder {
		w.line("typedef %s %s %[2]s;", r.Kind, r.name.c)
	}
	for _, r := range w.recordOrder {
		w.record(r)
	}
	for _, f := range w.functionOrder {
		if f.lowered != nil {
			w.cCallback(f)
			w.line("\nstatic inline PNACL_CHECKED const pnacl_error *%s_new(pnacl_sandbox pnacl_box, %[1]s *pnacl_body, void *pnacl_user, pnacl_ptr *pnacl_result) {", f.name.c)
			w.line("  const pnacl_function pnacl_f = %s;", cFunction(f, "pnacl_body", "pnacl_user", "NULL"))
			w.line("  return pnacl_new_callback(pnacl_box, &pnacl_f, pnacl_result);\n}")
			w.call(f.name.c+"_call", f, nil)
		}
	}
	w.line("")
	for _, a := range w.aliases {
		if f := w.functions[a.of]; f != nil {
			w.line("typedef %s %s;\n#define %[2]s_new %[1]s_new\n#define %[2]s_call %[1]s_call", f.name.c, a.name.c)
		} else {
			w.line("typedef %s %s;", w.records[a.of].name.c, a.name.c)
		}
	}
	w.cConstructor()
	for _, s := range w.exports {
		if s.function != nil {
			w.call(s.name.c, s.function, s)
			continue
		}
		w.line("\n/* The address of the variable. */")
		w.line("static inline PNACL_CHECKED const pnacl_error *%s(pnacl_sandbox pnacl_box, pnacl_ptr *pnacl_result) {", s.name.c)
		w.line("  return pnacl_address(pnacl_box, &%s, %d, pnacl_result);\n}", w.symbol, s.number)
	}
	w.line("\n#ifdef __cplusplus\n}\n#endif")
	restore()
	w.line("#endif")
	return w.Bytes()
}

// cCallback declares the type of a host's function, and what runs one.
func (w *writer) cCallback(f *function) {
	types := append([]string{"void *", "pnacl_sandbox"}, w.callbackParameters(f)...)
	if result, returns := w.result(f); returns {
		types = append(types, w.spell(result)+" *")
	}
	w.line("\ntypedef const pnacl_error *%s(%s);", f.name.c, strings.Join(types, ", "))
	w.line("static inline const pnacl_error *%s_run(const pnacl_function *pnacl_f, pnacl_sandbox pnacl_box, const uint64_t *pnacl_slots, uint64_t *pnacl_slot) {", f.name.c)
	w.line("  const pnacl_error *pnacl_failure;")
	w.callbackBody(f)
	w.line("  return NULL;\n}")
}

func cFunction(f *function, body, user, name string) string {
	return fmt.Sprintf("{%#o, %s ? %s_run : NULL, (void (*)(void))%[2]s, %[4]s, NULL, %s}", f.lowered.Signature, body, f.name.c, user, name)
}

// unboundImport fails the instance if the library calls it.
const unboundImport = "{0, pnacl_unbound_import, 0, 0, 0, 0}"

func (w *writer) cConstructor() {
	const head = "\nstatic inline PNACL_CHECKED const pnacl_error *%s_new(%sconst pnacl_options *pnacl_given, pnacl_sandbox *pnacl_result) {"
	if w.imports == nil {
		w.line(head, w.namespace, "")
		w.line("  return pnacl_new(&%s, pnacl_given, NULL, pnacl_result);\n}", w.symbol)
		return
	}
	for _, s := range w.imports {
		if s.function != nil {
			w.cCallback(s.function)
		}
	}
	w.line("\n/* What the library needs of its host. Each function gets `user` first. */\ntypedef struct %s_imports {", w.namespace)
	for _, s := range w.imports {
		if s.function != nil {
			w.line("  %s *%s;", s.function.name.c, s.name.c)
		}
	}
	w.line("  void *user;\n} %s_imports;", w.namespace)
	w.line(head, w.namespace, w.namespace+"_imports pnacl_imports, ")
	w.line("  const pnacl_function pnacl_functions[] = {")
	for _, s := range w.imports {
		if s.function == nil {
			w.line("    %s,", unboundImport)
		} else {
			w.line("    %s,", cFunction(s.function, "pnacl_imports."+s.name.c, "pnacl_imports.user", `"`+ascii(s.Name)+`"`))
		}
	}
	w.line("  };\n  (void)pnacl_imports;\n  return pnacl_new(&%s, pnacl_given, pnacl_functions, pnacl_result);\n}", w.symbol)
}
