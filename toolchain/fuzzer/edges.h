// Names for the edges of the program. In the place of an edge's address, linker/fuzzing.go puts that of its description.
namespace fuzzer {

struct Edge {
  const char *Function, *File; // File is empty without -g
  int Line;
};

// Takes the part of __sanitizer_symbolize_pc's format that libFuzzer uses.
static void DescribeEdge(void *Address, const char *Format, char *Out, size_t Room) {
  // libFuzzer adds one, as to make a return address.
  const Edge &E = *reinterpret_cast<const Edge *>(reinterpret_cast<uintptr_t>(Address) & -alignof(Edge));
  const std::string File = *E.File ? E.File : "??", Line = std::to_string(E.Line);
  std::string Text;
  for (char Number[16]; *Format; Format++) {
    switch (*Format == '%' ? *++Format : 0) {
    case 'p': Text.append(Number, snprintf(Number, sizeof Number, "%p", static_cast<const void *>(&E))); break;
    case 'F': Text += std::string("in ") + E.Function; break;
    case 'L': Text += File + ":" + Line; break;
    case 's': Text += File; break;
    case 'l': Text += Line; break;
    default: Text += *Format;
    }
  }
  snprintf(Out, Room, "%s", Text.c_str());
}

static void UseEdgeDescriptions() {
  EF->__sanitizer_symbolize_pc = DescribeEdge;
  EF->__sanitizer_get_module_and_offset_for_pc = [](void *, char *, size_t, void **) { return 0; };
}

} // namespace fuzzer
