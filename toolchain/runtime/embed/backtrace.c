/* Names the functions on a native stack, by the call frame information in .eh_frame. That costs the
 * running code nothing. Only the stack pointer, the frame pointer and the return address are followed.
 * The tables are the module's, so every read is checked, and whatever is not understood ends the walk. */

struct reader {
  const unsigned char *at, *end;
};

static word read_bytes(struct reader *r, unsigned count) {
  word value = 0;
  for (unsigned i = 0; i < count && r->at < r->end; i++) value |= (word)*r->at++ << 8 * i;
  return value;
}

static long read_leb(struct reader *r, bool is_signed) {
  word value = 0, byte = 0x80;
  unsigned shift = 0;
  for (; byte & 0x80 && shift < WORD_BITS; shift += 7) value |= ((byte = read_bytes(r, 1)) & 0x7f) << shift;
  return is_signed && byte & 0x40 && shift < WORD_BITS ? value | (word)-1 << shift : value;
}

/* The body of the CIE or FDE at `at`. */
static struct reader read_record(const struct image *image, const unsigned char *at) {
  if (!holds(image, at, 4)) return (struct reader){0};
  struct reader r = {at, image->end};
  word length = read_bytes(&r, 4);
  return holds(image, r.at, length) ? (struct reader){r.at, r.at + length} : (struct reader){0};
}

/* lld's index is sorted pairs of 32-bit offsets from its start: a function, and its FDE. */
static const unsigned char *find_description(const struct image *image, word pc, word *function) {
  const unsigned char *index = image->frame_index;
  if (!index || (word)index % 4 || !holds(image, index, 12)) return NULL;
  const int32_t *table = (const int32_t *)index + 3;
  uint32_t count = table[-1];
  if (!count || count > LARGEST_IMAGE / 8 || !holds(image, table, 8 * count)) return NULL;
  for (; count > 1; count -= count / 2)
    if ((word)index + table[count / 2 * 2] <= pc) table += count / 2 * 2;
  *function = (word)index + table[0];
  return *function <= pc ? index + table[1] : NULL;
}

/* The canonical frame address is a register plus an offset. A saved register is at an offset from it, or 0. */
struct frame_rules {
  long base, offset, saved_fp, saved_link;
};

struct frame_program {
  long code_unit, data_unit, link;
  word left; /* bytes of code before the instruction that is wanted */
  struct frame_rules rules, remembered;
};

static void save_register(struct frame_program *p, long number, long offset) {
  if (number == DWARF_FP) p->rules.saved_fp = offset * p->data_unit;
  if (number == p->link) p->rules.saved_link = offset * p->data_unit;
}

static bool run_frame_program(struct frame_program *p, struct reader r) {
  while (r.at < r.end) {
    word op = read_bytes(&r, 1), advance = 0;
    long number;
    switch (op < 0x40 ? op : op & 0xc0) {
    case 0x00: break;                                              /* nop */
    case 0x40: advance = op & 0x3f; break;                         /* advance_loc */
    case 0x02: case 0x03: case 0x04: advance = read_bytes(&r, 1 << (op - 2)); break;
    case 0x80: save_register(p, op & 0x3f, read_leb(&r, false)); break; /* offset */
    case 0x05: case 0x11: number = read_leb(&r, false), save_register(p, number, read_leb(&r, op == 0x11)); break;
    case 0xc0: save_register(p, op & 0x3f, 0); break;              /* restore */
    case 0x06: case 0x07: case 0x08: save_register(p, read_leb(&r, false), 0); break;
    case 0x0a: p->remembered = p->rules; break;
    case 0x0b: p->rules = p->remembered; break;
    case 0x0c: p->rules.base = read_leb(&r, false), p->rules.offset = read_leb(&r, false); break; /* def_cfa */
    case 0x0d: p->rules.base = read_leb(&r, false); break;
    case 0x0e: p->rules.offset = read_leb(&r, false); break;
    case 0x2e: read_leb(&r, false); break;                         /* GNU_args_size */
    default: return false;
    }
    if ((advance *= p->code_unit) > p->left) break;
    p->left -= advance;
  }
  return true;
}

/* Takes the form of CIE that LLVM writes: augmentation "zR", with 32-bit addresses. */
static bool find_rules(const struct image *image, word pc, word *function, struct frame_rules *rules) {
  struct reader fde = read_record(image, find_description(image, pc, function));
  const unsigned char *own = fde.at;
  struct reader cie = read_record(image, own - read_bytes(&fde, 4));
  read_bytes(&fde, 4);
  if (!fde.at || !cie.at || pc - *function >= read_bytes(&fde, 4) || read_leb(&fde, false)) return false;
  if (read_bytes(&cie, 4) || read_bytes(&cie, 4) != (1 | 'z' << 8 | 'R' << 16)) return false;
  struct frame_program p = {.left = pc - *function};
  p.code_unit = read_leb(&cie, false), p.data_unit = read_leb(&cie, true), p.link = read_bytes(&cie, 1);
  read_bytes(&cie, 2);
  bool understood = run_frame_program(&p, cie) && run_frame_program(&p, fde);
  *rules = p.rules;
  return understood;
}

static bool read_stack(const struct thread *thread, word at, word *value) {
  if (at % sizeof(word) || at >= (word)thread || at < ((word)thread & -NATIVE_STACK) + NATIVE_GUARD) return false;
  *value = *(word *)at;
  return true;
}

/* Adds a line for one of the library's own functions. */
static char *name_function(const struct pnacl_module_image *module, word pc, char *line, const char *end) {
  const char *name = function_at(module->program, pc);
  if (!name || !*name || after(name, "__pnacl_")) return line;
  while (*name && line < end - 2) *line++ = *name++;
  if (line < end - 1) *line++ = '\n';
  return line;
}

/* `link` is the return address of a function that has not saved it. */
static void write_backtrace(const struct thread *thread, struct place at, word link) {
  enum { MOST_FRAMES = 64 };
  const struct pnacl_module_image *module = thread->instance->module;
  char *line = thread->instance->shared->backtrace, *end = line + sizeof thread->instance->shared->backtrace;
  for (int depth = 0; depth < MOST_FRAMES; depth++) {
    word pc = at.pc - (depth > 0), function; /* a call may be its function's last instruction */
    struct frame_rules rules;
    line = name_function(module, pc, line, end);
    if (!find_rules(is_in_text(&own_image, pc) ? &own_image : &module->image, pc, &function, &rules)) return;
    if (rules.base != DWARF_SP && rules.base != DWARF_FP) return;
    at.sp = (rules.base == DWARF_SP ? at.sp : at.fp) + rules.offset;
    at.pc = link, link = 0;
    if (rules.saved_link && !read_stack(thread, at.sp + rules.saved_link, &at.pc)) return;
    if (rules.saved_fp && !read_stack(thread, at.sp + rules.saved_fp, &at.fp)) return;
  }
}
