/* The parts of ELF that the runtime reads, in the ISA's own width. */

struct elf_header {
  unsigned char identity[16];
  uint16_t type, machine;
  uint32_t version;
  word entry, segments, sections;
  uint32_t flags;
  uint16_t size, segment_size, segment_count, section_size, section_count, section_names;
};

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
