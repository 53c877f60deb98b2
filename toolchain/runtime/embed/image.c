/* Loading a module's image, and relocating the runtime itself. */

static bool is_in_text(const struct image *image, word pc) { return pc >= (word)image->text_start && pc < (word)image->text_end; }

static struct image own_image;
HIDDEN extern const struct elf_header __ehdr_start;

/* The runtime has only relative relocations, each of three words. */
static void relocate(unsigned char *start, const word *dynamic) {
  enum { TABLE = 7, TABLE_SIZE };
  word table = 0, table_size = 0;
  for (; dynamic[0]; dynamic += 2) {
    if (dynamic[0] == TABLE) table = dynamic[1];
    if (dynamic[0] == TABLE_SIZE) table_size = dynamic[1];
  }
  for (const word *entry = (word *)(start + table); entry < (word *)(start + table + table_size); entry += 3)
    *(word *)(start + entry[0]) = (word)start + entry[2];
}

/* On a 32-bit ISA the runtime is only ever a server, at a fixed address. */
static void relocate_runtime(void) {
  enum { LOADED = 1, DYNAMIC = 2, EXECUTABLE = 1 };
  unsigned char *bias = IS_64_BIT ? (unsigned char *)&__ehdr_start : NULL;
  __asm__("" : "+r"(bias)); /* or the compiler would drop the stores, as ones to a constant */
  const struct elf_segment *first = (const void *)((const char *)&__ehdr_start + __ehdr_start.segments);
  for (const struct elf_segment *s = first; s < first + __ehdr_start.segment_count; s++) {
    unsigned char *at = (unsigned char *)((word)bias + s->address);
    if (IS_64_BIT && s->type == DYNAMIC) relocate(bias, (word *)at);
    if (s->type == LOADED && s->flags & EXECUTABLE) own_image.text_start = at, own_image.text_end = at + s->memory_size;
  }
  __asm__ volatile("" : : : "memory"); /* constants have changed */
}

/* The record starts the mapping, which has room to align the image. */
static void unload(struct pnacl_module_image *module) { sys(munmap, module, 2 * PAGE + module->size); }

/* The host has had the image validated. These checks only catch one that was meant for another runtime. */
static const char *load(const void *bytes, size_t size, struct pnacl_module_image **result) {
  struct program header;
  if (size < sizeof header || size > LARGEST_IMAGE) return "the module is damaged";
  memcpy(&header, bytes, sizeof header);
  if (header.version != IMAGE_VERSION) return "the module is of a version that this host does not know";
  if (header.size > size || !header.call) return "the module is damaged";
  if (compare(header.isa, PNACL_ISA)) return "the module is for another ISA";

  long mapping = host_map(IS_64_BIT ? 0 : FIXED_ADDRESS - PAGE, 2 * PAGE + size, PROT_READ | PROT_WRITE, ANONYMOUS | (IS_64_BIT ? 0 : MAP_FIXED), -1, 0);
  if (failed(mapping)) return "there is no memory for the module";
  /* Code may compute addresses in it by their low bits, so it starts at a multiple of PAGE. */
  unsigned char *start = (unsigned char *)round_up(mapping, PAGE) + PAGE, *text = start + (header.text & -host.page_size);
  struct pnacl_module_image *module = (void *)mapping;
  memcpy(start, bytes, size);
  module->image = (struct image){start + header.text, start + header.size};
  module->size = size, module->code.program = (void *)start;
  word lines = round_up(header.size, PAGE);
  if (lines < size) module->code.lines = start + lines, module->code.lines_end = start + size;
  if (sys(mprotect, start, size, PROT_READ) < 0 || sys(mprotect, text, module->image.text_end - text, PROT_READ | PROT_EXEC) < 0)
    return unload(module), "the system does not let this program make code executable";
  *result = module;
  return NULL;
}
