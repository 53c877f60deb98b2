/* The kernel's own clock_gettime, which needs no system call. */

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

/* Its .eh_frame_hdr, or null. It is loaded as it lies in its file. */
static const unsigned char *vdso_frame_index(void) {
  enum { FRAME_INDEX = 0x6474e550 };
  const struct elf_header *header = (void *)host.vdso;
  for (unsigned i = 0; header && i < header->segment_count; i++) {
    const struct elf_segment *segment = (const struct elf_segment *)(host.vdso + header->segments) + i;
    if (segment->type == FRAME_INDEX) return (void *)(host.vdso + segment->offset);
  }
  return NULL;
}
