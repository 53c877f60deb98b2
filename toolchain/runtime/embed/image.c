/* Loading a module, and relocating the runtime itself. Both are ELF files with only relative relocations. */

struct elf_segment {
  uint32_t type;
#if IS_64_BIT
  uint32_t flags;
#endif
  word offset, address, physical_address, file_size, memory_size;
#if !IS_64_BIT
  uint32_t flags;
#endif
  word align;
};

enum { SHARED_OBJECT = 3, LOADED = 1, DYNAMIC = 2, FRAME_INDEX = 0x6474e550, EXECUTABLE = 1, LARGEST_IMAGE = 1 << 30 };

#define FOR_EACH_SEGMENT(each, header)                                                             \
  for (const struct elf_segment *each = (const void *)((const char *)(header) + (header)->segments), \
                                *end_ = each + (header)->segment_count; each < end_; each++)

static bool lies_within(word at, word size, word limit) { return at <= limit && size <= limit - at; }

static bool relocate(unsigned char *start, word size, const struct elf_segment *dynamic) {
  enum { TABLE = IS_64_BIT ? 7 : 17, TABLE_SIZE, ENTRY_WORDS = IS_64_BIT ? 3 : 2 };
  word table = 0, table_size = 0;
  if (!lies_within(dynamic->address, dynamic->memory_size, size) || dynamic->address % sizeof(word)) return false;
  const word *entry = (word *)(start + dynamic->address);
  for (word left = dynamic->memory_size / (2 * sizeof(word)); left && entry[0]; left--, entry += 2) {
    if (entry[0] == TABLE) table = entry[1];
    if (entry[0] == TABLE_SIZE) table_size = entry[1];
  }
  if (!lies_within(table, table_size, size) || table % sizeof(word)) return false;
  entry = (word *)(start + table);
  for (word left = table_size / (ENTRY_WORDS * sizeof(word)); left; left--, entry += ENTRY_WORDS) {
    if (entry[1] != RELATIVE_RELOCATION || !lies_within(entry[0], sizeof(word), size) || entry[0] % sizeof(word)) return false;
    word *place = (word *)(start + entry[0]);
    *place = (word)start + (IS_64_BIT ? entry[2] : *place);
  }
  return true;
}

/* `bias` is what was added to the file's addresses. */
static bool finish_image(struct image *image, const struct elf_header *header, unsigned char *bias, word size) {
  *image = (struct image){.start = bias, .end = bias + size};
  FOR_EACH_SEGMENT(s, header) {
    if (s->type == DYNAMIC && !relocate(bias, size, s)) return false;
    if (s->type == FRAME_INDEX && s->address < size) image->frame_index = bias + s->address;
    if (s->type != LOADED || !(s->flags & EXECUTABLE)) continue;
    if (image->text_start) return false;
    image->text_start = bias + s->address, image->text_end = image->text_start + s->memory_size;
  }
  return image->text_start;
}

static bool is_in_text(const struct image *image, word pc) { return pc >= (word)image->text_start && pc < (word)image->text_end; }

static struct image own_image;
HIDDEN extern const struct elf_header __ehdr_start;
HIDDEN extern const char _end[];

/* On a 32-bit ISA the runtime is only ever a server, at a fixed address. */
static void relocate_runtime(void) {
  unsigned char *bias = IS_64_BIT ? (unsigned char *)&__ehdr_start : NULL;
  finish_image(&own_image, &__ehdr_start, bias, (word)_end - (word)bias);
  __asm__ volatile("" : : : "memory"); /* constants have changed */
}

/* Returns 0 for a damaged file. */
static word image_size(const struct elf_header *header, size_t file_size) {
  word size = 0;
  if (header->segments % sizeof(word) || !lies_within(header->segments, header->segment_count * sizeof(struct elf_segment), file_size))
    return 0;
  FOR_EACH_SEGMENT(s, header) {
    if (s->type != LOADED) continue;
    if (s->address < size || s->file_size > s->memory_size || !lies_within(s->offset, s->file_size, file_size) ||
        !lies_within(s->address, s->memory_size, LARGEST_IMAGE))
      return 0;
    size = round_up(s->address + s->memory_size, PAGE);
  }
  return size;
}

static bool holds(const struct image *image, const void *at, word size) {
  return lies_within((word)at - (word)image->start, size, image->end - image->start);
}

static bool is_sound(const struct image *image, const struct program *p) {
  return p->data_end <= MEMORY_SIZE - STACK_SIZE && p->readonly_end >= DATA_START && p->readonly_end <= p->data_end &&
         (p->readonly_end | p->data_end) % PAGE == 0 && p->data_size <= p->data_end - DATA_START &&
         holds(image, p->data, p->data_size) && p->function_count < LARGEST_IMAGE / sizeof *p->functions &&
         holds(image, p->functions, p->function_count * sizeof *p->functions) && is_in_text(image, (word)p->start) &&
         is_in_text(image, (word)p->thread_main) && is_in_text(image, (word)p->call);
}

/* The record has the page before the image. */
static void unload(struct pnacl_module_image *module) { sys(munmap, module, module->image.end - (unsigned char *)module); }

static const char *place_module(struct pnacl_module_image *module, const struct elf_header *header, word size) {
  unsigned char *start = (unsigned char *)module + PAGE;
  FOR_EACH_SEGMENT(s, header) {
    if (s->type == LOADED) memcpy(start + s->address, (const char *)header + s->offset, s->file_size);
  }
  if (!finish_image(&module->image, header, start, size) || header->entry % sizeof(word) ||
      !lies_within(header->entry, sizeof(struct program), size))
    return "the module is damaged";
  module->program = (const void *)(start + header->entry);
  if (module->program->version != PNACL_MODULE_VERSION) return "the module is of a version that this host does not know";
  if (!is_sound(&module->image, module->program)) return "the module is damaged";
  word text = (word)start + ((module->image.text_start - start) & -PAGE);
  if (sys(mprotect, start, size, PROT_READ) < 0 ||
      sys(mprotect, text, (word)module->image.text_end - text, PROT_READ | PROT_EXEC) < 0)
    return "the system does not let this program make code executable";
  return NULL;
}

static const char *load(const void *bytes, size_t file_size, struct pnacl_module_image **result) {
  const struct elf_header *header = bytes;
  if (file_size < sizeof *header || !after(bytes, "\177ELF") || header->type != SHARED_OBJECT) return "the file is not a module";
  if (header->machine != ELF_MACHINE || header->identity[4] != 1 + IS_64_BIT) return "the module is for another ISA";
  word size = image_size(header, file_size);
  if (!size) return "the module is damaged";
  long mapping = host_map(0, PAGE + size, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
  if (failed(mapping)) return "there is no memory for the module";
  const char *error = place_module((void *)mapping, header, size);
  if (error) sys(munmap, mapping, PAGE + size);
  else *result = (void *)mapping;
  return error;
}
