package c

import "strings"

func (w *writer) cxxHeader() []byte {
	w.line("// The library as the class %s::library, whose methods throw pnacl::error. Its constants are", w.namespace)
	w.line("// the macros of %s.h, and pnacl_host.hpp has the rest.", w.namespace)
	w.line("#ifndef PNACL_BOUND_%s_HPP\n#define PNACL_BOUND_%[1]s_HPP\n\n#include \"pnacl_host.hpp\"\n#include \"%[1]s.h\"\n", w.namespace)
	restore := w.hideMacros()
	w.line("\nnamespace %s {\n", w.namespace)
	w.cxxNamesOfTypes()
	for _, r := range w.recordOrder {
		w.record(r)
	}
	w.line("\n}  // namespace %s\n", w.namespace)
	for _, r := range w.recordOrder {
		if r.isOpaque() {
			continue
		}
		w.line("template <> struct pnacl::detail::layout<%s> {\n  static constexpr bool plain = true, padded = %t;", w.qualified(r.name), r.padded)
		if r.padded {
			w.line("  static constexpr void (*clear_padding)(void *) = %s_clear_padding;", r.name.c)
		}
		w.line("};")
	}
	w.line("\nnamespace %s {", w.namespace)
	for _, f := range w.functionOrder {
		if f.lowered != nil {
			w.cxxTraits(f)
		}
	}
	w.cxxImports()
	w.cxxClass()
	w.line("\n}  // namespace %s", w.namespace)
	restore()
	w.line("#endif")
	return w.Bytes()
}

func (w *writer) cxxNamesOfTypes() {
	for _, r := range w.recordOrder {
		w.line("%s %s;", r.Kind, r.name.cxx)
	}
	for _, f := range w.functionOrder {
		if f.lowered != nil {
			w.line("struct %s;\nusing %s = pnacl::function<%[1]s>;", f.traits, f.name.cxx)
		}
	}
	for _, a := range w.aliases {
		if f := w.functions[a.of]; f != nil {
			w.line("using %s = %s;", a.name.cxx, f.name.cxx)
		} else {
			w.line("using %s = %s;", a.name.cxx, w.records[a.of].name.cxx)
		}
	}
}

// cxxTraits is what pnacl::function needs to know of a function type.
func (w *writer) cxxTraits(f *function) {
	returned := "void"
	if result, returns := w.result(f); returns {
		returned = w.spell(result)
	}
	w.line("\nstruct %s {\nusing type = std::function<%s(%s)>;", f.traits, returned, strings.Join(w.callbackParameters(f), ", "))
	w.line("static constexpr uint64_t signature = %#o;", f.lowered.Signature)
	w.line("static void run(const type &pnacl_body, pnacl_sandbox pnacl_box, const uint64_t *pnacl_slots, uint64_t *pnacl_slot) {")
	w.callbackBody(f)
	w.line("}\n};")
}

func (w *writer) cxxImports() {
	if w.imports == nil {
		return
	}
	for _, s := range w.imports {
		if s.function != nil {
			w.cxxTraits(s.function)
		}
	}
	w.line("\n// What the library needs of its host.\nstruct imports {")
	for _, s := range w.imports {
		if s.function != nil {
			w.line("  %s::type %s;", s.function.traits, s.name.cxx)
		}
	}
	w.line("};")
}

func (w *writer) cxxClass() {
	imports := ""
	if w.imports != nil {
		imports = "[[maybe_unused]] const imports &pnacl_imports, "
	}
	w.line("\nclass library : public pnacl::sandbox {\npublic:")
	w.line("explicit library(%spnacl::options pnacl_given = {}) : sandbox(std::move(pnacl_given)) {", imports)
	w.line("  pnacl_start(&%s, [&]([[maybe_unused]] const auto &pnacl_state) {\n    return std::vector<pnacl_function>{", w.symbol)
	for _, s := range w.imports {
		if s.function == nil {
			w.line("      pnacl_function%s,", unboundImport)
		} else {
			w.line("      pnacl::detail::enclose<%s>(pnacl_imports.%s, pnacl_state, \"%s\"),", s.function.traits, s.name.cxx, ascii(s.Name))
		}
	}
	w.line("    };\n  });\n}")
	for _, f := range w.functionOrder {
		if f.lowered != nil {
			w.call("call", f, nil)
		}
	}
	for _, s := range w.exports {
		if s.function != nil {
			w.call(s.name.cxx, s.function, s)
			continue
		}
		pointer := "pnacl::ptr<" + w.target(s.Type, false) + ">"
		w.line("\n// The address of the variable.\n%s %s() const {\n  pnacl_ptr pnacl_got;", pointer, s.name.cxx)
		w.line("  check(pnacl_address(handle(), &%s, %d, &pnacl_got));\n  return %s(pnacl_got);\n}", w.symbol, s.number, pointer)
	}
	w.line("};")
}
