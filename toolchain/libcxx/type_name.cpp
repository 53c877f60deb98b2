// Names the type of an uncaught exception. libc++abi would use its demangler, and so add far
// more to every C++ program than the rest of the runtime. This reads the usual names: built-in
// types, pointers, and classes with their scopes and template arguments. Others stay mangled.
#include <stdlib.h>
#include <string.h>

namespace {

class Reader {
public:
  explicit Reader(const char *mangled) : rest(mangled) {}

  char *read() { return type() && !*rest && length < sizeof text ? strndup(text, length) : nullptr; }

private:
  const char *rest;
  char text[512];
  size_t length = 0;

  bool skip(const char *prefix) {
    size_t size = strlen(prefix);
    bool found = !strncmp(rest, prefix, size);
    rest += found ? size : 0;
    return found;
  }

  bool write(const char *words, size_t limit = sizeof text) {
    for (; limit && *words && length < sizeof text; limit--)
      text[length++] = *words++;
    return length < sizeof text;
  }

  bool built_in() {
    static const char *const names[] = {
        "vvoid",  "bbool",           "cchar", "asigned char",   "hunsigned char", "wwchar_t",
        "sshort", "tunsigned short", "iint",  "junsigned int",  "llong",          "munsigned long",
        "ffloat", "ddouble",         "elong double", "xlong long", "yunsigned long long",
    };
    for (const char *name : names)
      if (*rest == *name)
        return rest++, write(name + 1);
    return false;
  }

  bool name() {
    if (skip("St"))
      write("std::");
    size_t size = 0;
    while (*rest >= '0' && *rest <= '9' && size < sizeof text)
      size = size * 10 + *rest++ - '0';
    if (!size || strnlen(rest, size) < size)
      return false;
    if (strncmp(rest, "_GLOBAL__N", 10))
      write(rest, size);
    else
      write("(anonymous namespace)");
    rest += size;
    return !skip("I") || list("<", ", ", &Reader::type, ">");
  }

  bool list(const char *open, const char *separator, bool (Reader::*item)(), const char *close) {
    for (const char *before = open; !skip("E"); before = separator)
      if (!write(before) || !(this->*item)())
        return false;
    return write(close);
  }

  bool type() {
    if (skip("J")) // a pack of template arguments
      return list("", ", ", &Reader::type, "");
    if (skip("P"))
      return type() && write("*");
    if (skip("K"))
      return type() && write(" const");
    if (skip("NSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEEE"))
      return write("std::string");
    return skip("N") ? list("", "::", &Reader::name, "") : built_in() || name();
  }
};

} // namespace

// The build gives libc++abi's terminate handler this in the place of __cxa_demangle.
extern "C" char *__pnacl_type_name(const char *mangled, char *, size_t *, int *) { return Reader(mangled).read(); }
