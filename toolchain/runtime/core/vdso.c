/* The kernel's own clock_gettime, which needs no system call. */

struct elf_header {
  unsigned char identity[16];
  uint16_t type, machine;
  uint32_t version;
  word entry, segments, sections;
  uint32_t flags;
  uint16_t size, segment_size, segment_count, section_size, section_count;
};

struct elf_section {
  uint32_t name, type;
  word flags, address, offset, size;
  uint32_t link, info;
  word align, entry_size;
};

struct elf_symbol {
  uint32_t name;
#if IS_64_BIT
  uint32_t kind_and_section;
#endif
  word value;
};

typedef int clock_reader(int clock, struct pnacl_time *now);

static int read_clock_slowly(int clock, struct pnacl_time *now) { return sys(clock_gettime, clock, now); }

static clock_reader *find_clock_reader(void) {
  enum { DYNAMIC_SYMBOLS = 11 };
  const struct elf_header *header = (void *)host.vdso;
  for (unsigned i = 0; header && i < header->section_count; i++) {
    const struct elf_section *sections = (void *)(host.vdso + header->sections), *table = sections + i;
    for (word at = 0; table->type == DYNAMIC_SYMBOLS && at < table->size; at += table->entry_size) {
      const struct elf_symbol *symbol = (void *)(host.vdso + table->offset + at);
      const char *name = (char *)host.vdso + sections[table->link].offset + symbol->name;
      name = after(name, "__vdso_") ?: after(name, "__kernel_");
      if (name && !compare(name, IS_64_BIT ? "clock_gettime" : "clock_gettime64"))
        return (clock_reader *)(host.vdso + table->offset - table->address + symbol->value);
    }
  }
  return read_clock_slowly;
}

static int read_clock(int clock, struct pnacl_time *now) {
  static clock_reader *found;
  clock_reader *reader = __atomic_load_n(&found, __ATOMIC_RELAXED);
  if (!reader) __atomic_store_n(&found, reader = find_clock_reader(), __ATOMIC_RELAXED);
  return reader(clock, now);
}
