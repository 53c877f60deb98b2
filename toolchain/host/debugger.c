/* Showing a library that has debug information to a debugger. */

/* gdb's JIT interface, which lldb has too. A program with a JIT of its own has these two already. */
struct jit_entry {
  struct jit_entry *next, *previous;
  const void *file;
  uint64_t size;
};

PNACL_PUBLIC struct {
  uint32_t version, action;
  struct jit_entry *relevant, *first;
} __jit_debug_descriptor = {.version = 1};

PNACL_PUBLIC __attribute__((noinline)) void __jit_debug_register_code(void) { __asm__ volatile("" : : : "memory"); }

/* An ELF file for address 0. Its bytes follow the offsets of the addresses in it, and the next such file follows those. */
struct symbol_file {
  uint64_t size, count, offsets[];
};

static const void *bytes_of(const struct symbol_file *file) { return file->offsets + file->count; }

static const struct symbol_file *next_file(const struct symbol_file *file) { return (const void *)((const char *)bytes_of(file) + ((file->size + 7) & -8)); }

/* The caller holds global_mutex. Without memory, the debugger just has no symbols. */
static void show_to_debugger(const struct symbol_file *file, const void *start) {
  enum { REGISTER = 1 };
  struct jit_entry *entry = malloc(sizeof *entry + file->size);
  if (!entry) return;
  char *copy = memcpy(entry + 1, bytes_of(file), file->size);
  for (uint64_t i = 0, address; i < file->count; i++) {
    memcpy(&address, copy + file->offsets[i], sizeof address);
    address += (uintptr_t)start;
    memcpy(copy + file->offsets[i], &address, sizeof address);
  }
  *entry = (struct jit_entry){__jit_debug_descriptor.first, NULL, copy, file->size};
  if (entry->next) entry->next->previous = entry;
  __jit_debug_descriptor.first = __jit_debug_descriptor.relevant = entry;
  __jit_debug_descriptor.action = REGISTER;
  __jit_debug_register_code();
}

/* The text must be zeroed, and stays so if the file cannot be read. */
static void read_start(const char *path, char *text, size_t size) {
  int file = open(path, O_CLOEXEC);
  if (file >= 0) read(file, text, size - 1), close(file);
}

/* An instance at address 0 lies where the host's null pointers lead, so no other tracer counts, and a privileged host never
 * has one. The variable is for a debugger that has another name, attaches later, or works through qemu. */
static bool is_debugged(void) {
  static const char field[] = "\nTracerPid:\t";
  if (getauxval(AT_SECURE)) return false;
  const char *setting = getenv("PNACL_DEBUGGER");
  if (setting) return *setting == '1';
  char status[1024] = "", path[32], name[16] = "";
  read_start("/proc/self/status", status, sizeof status);
  const char *tracer = strstr(status, field);
  if (!tracer || *(tracer += sizeof field - 1) == '0') return false;
  snprintf(path, sizeof path, "/proc/%.*s/comm", (int)strspn(tracer, "0123456789"), tracer);
  read_start(path, name, sizeof name);
  return !strncmp(name, "gdb", 3) || !strncmp(name, "lldb", 4);
}

static void explain_base(void) {
  static const char note[] = "pnacl: warning: an instance does not lie at address 0, so in its frames a debugger follows pointers to the wrong memory\n"
                             "  only one instance at a time can, in a program that is position-independent; see docs/debugging.md\n";
  static uint32_t explained;
  if (SWAP_IF(explained, 0, 1)) write_quietly(2, note, sizeof note - 1);
}
