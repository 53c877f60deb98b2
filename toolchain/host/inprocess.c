/* The runtime in the host's own process. */

__asm__(".section .rodata\n.p2align 4\npnacl_image:\n.incbin \"runtime.elf\"\npnacl_image_end:\n.text\n");
extern const unsigned char pnacl_image[] __attribute__((visibility("hidden"))), pnacl_image_end[] __attribute__((visibility("hidden")));

static const struct pnacl_runtime *runtime;
static const void *unshown_runtime; /* its start, until a debugger has been told of it */

/* The parts of 64-bit ELF that mapping needs. */
struct elf_header {
  unsigned char identity[24];
  uint64_t entry, segments, sections;
  uint32_t flags;
  uint16_t size, segment_size, segment_count;
};

struct elf_segment {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size, size, alignment;
};

static error_t open_runtime(void) {
  enum { PT_LOAD = 1, PF_X = 1 };
  const struct elf_header *header = (const void *)pnacl_image;
  const struct elf_segment *first = (const void *)(pnacl_image + header->segments), *end = first + header->segment_count;
  size_t size = 0;
  for (const struct elf_segment *s = first; s < end; s++)
    if (s->address + s->size > size) size = s->address + s->size;
  char *memory = map(-1, 0, size);
  if (!memory) return system_error("map the runtime", errno);
  for (const struct elf_segment *s = first; s < end; s++) {
    if (s->type != PT_LOAD) continue;
    size_t start = s->address & -page_size();
    memcpy(memory + s->address, pnacl_image + s->offset, s->file_size);
    if (s->flags & PF_X && mprotect(memory + start, s->address + s->size - start, PROT_READ | PROT_EXEC)) {
      error_t error = system_error("map the runtime", errno);
      return munmap(memory, size), error;
    }
  }
  unsigned long auxiliary[] = {AT_PAGESZ, 0, AT_EUID, 0, AT_EGID, 0, AT_HWCAP2, 0, AT_SYSINFO_EHDR, 0, 0, 0};
  for (unsigned long *entry = auxiliary; *entry; entry += 2) entry[1] = getauxval(*entry);
  unshown_runtime = memory;
  STORE(runtime, ((pnacl_open_function *)(memory + header->entry + PNACL_OPEN_OFFSET))(auxiliary));
  return NULL;
}

static error_t runtime_error(const char *text) { return text ? error_of(PNACL_ERROR_REFUSED, "%s", text) : NULL; }

/* A library's code stays mapped, as it would if it were linked in. */
static error_t load_library(pnacl_library *library) {
  LOCK(&global_mutex);
  error_t error = runtime ? NULL : open_runtime();
  if (error || library->image) return error;
  struct pnacl_module_image *image;
  if ((error = runtime_error(runtime->load(library->module, library->module_end - library->module, &image)))) return error;
  library->image = image;
  if (!library->symbols) return NULL;
  if (unshown_runtime) show_to_debugger(next_file(library->symbols), unshown_runtime), unshown_runtime = NULL;
  show_to_debugger(library->symbols, runtime->start_of(image));
  return NULL;
}

static error_t create_in_process(struct instance *in, pnacl_library *library, const char *settings, size_t size) {
  error_t error = load_library(library);
  if (error) return error;
  if (!library->symbols || !is_debugged()) return runtime_error(runtime->create(library->image, settings, size, &in->placement));
  error = runtime_error(runtime->create_for_debugger(library->image, settings, size, &in->placement));
  if (!error && in->placement.memory) explain_base();
  return error;
}

int pnacl_handle_signal(int signal, void *info, void *context) {
  const struct pnacl_runtime *opened = LOAD(runtime);
  return opened && opened->handle_signal(signal, info, context);
}
