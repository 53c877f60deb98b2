/* Walks a native stack by the call frame information in .eh_frame, which costs the running code nothing. Only the stack
 * pointer, the frame pointer and the return address are followed. An image's tables are hostile, so every read is checked,
 * and whatever is not understood ends the walk.
 *
 * The walk yields places. A place is the offset in the image of a byte of an instruction: one that trapped, or a call. */

/* The runtime's own .eh_frame_hdr. The link defines it. */
HIDDEN extern const unsigned char pnacl_frame_index[];

static struct reader image_bytes(const struct program *program) {
  return (struct reader){(const void *)program, (const void *)in_image(program, program->size)};
}

/* The body of the CIE or FDE at `at`. */
static struct reader read_record(struct reader bounds, const unsigned char *at) {
  if (!at || !holds(bounds, at, 4)) return (struct reader){0};
  struct reader r = {at, bounds.end};
  word length = read_bytes(&r, 4);
  return holds(bounds, r.at, length) ? (struct reader){r.at, r.at + length} : (struct reader){0};
}

/* The index is sorted pairs of 32-bit offsets from its start: a function, and its FDE. */
static const unsigned char *find_description(struct reader bounds, const unsigned char *index, word pc, word *function) {
  if (!index || (word)index % 4 || !holds(bounds, index, 12)) return NULL;
  const int32_t *table = (const int32_t *)index + 3;
  uint32_t count = table[-1];
  if (!count || count > LARGEST_IMAGE / 8 || !holds(bounds, table, 8 * count)) return NULL;
  for (; count > 1; count -= count / 2)
    if ((word)index + table[count / 2 * 2] <= pc) table += count / 2 * 2;
  *function = (word)index + table[0];
  return *function <= pc ? index + table[1] : NULL;
}

/* The canonical frame address is a register plus an offset. A saved register is at an offset from it, or 0. */
struct frame_rules {
  uint32_t base, offset;
  int16_t saved_fp, saved_link;
};

struct frame_program {
  uint32_t code_unit, data_unit, link;
  word left; /* bytes of code before the instruction that is wanted */
  struct frame_rules rules, remembered;
};

static void save_register(struct frame_program *p, uint32_t number, uint32_t offset) {
  if (number == DWARF_FP) p->rules.saved_fp = offset * p->data_unit;
  if (number == p->link) p->rules.saved_link = offset * p->data_unit;
}

static bool run_frame_program(struct frame_program *p, struct reader r) {
  while (r.at < r.end) {
    uint32_t op = read_bytes(&r, 1), advance = 0, number;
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

/* Takes the form of CIE that LLVM and GCC write: augmentation "zR", with 32-bit addresses. */
static bool find_rules(struct walk *w, struct reader bounds, const unsigned char *index, struct frame_rules *rules) {
  enum { MOST_WORK = 64 << 20, SEARCH = 32 }; /* in bytes of tables, so that no image can make a walk last long */
  word function = 0;
  struct reader fde = read_record(bounds, find_description(bounds, index, w->at.pc, &function));
  if (!fde.at) return false;
  const unsigned char *own = fde.at;
  struct reader cie = read_record(bounds, own - read_bytes(&fde, 4));
  read_bytes(&fde, 4);
  if (!cie.at || w->at.pc - function >= read_bytes(&fde, 4) || read_leb(&fde, false)) return false;
  if (read_bytes(&cie, 4) || read_bytes(&cie, 4) != (1 | 'z' << 8 | 'R' << 16)) return false;
  if (w->work > MOST_WORK) return false;
  w->work += SEARCH + (cie.end - cie.at) + (fde.end - fde.at);
  struct frame_program p = {.left = w->at.pc - function};
  p.code_unit = read_leb(&cie, false), p.data_unit = read_leb(&cie, true), p.link = read_bytes(&cie, 1);
  read_bytes(&cie, 2);
  bool understood = run_frame_program(&p, cie) && run_frame_program(&p, fde);
  *rules = p.rules;
  return understood && (rules->base == DWARF_SP || rules->base == DWARF_FP);
}

enum { UNWINDS = 1, FROM_FP = 2, LISTED = 4 }; /* the flags of a step */

/* Threads share the cache without a lock. An entry of which they wrote parts fails its check. */
static inline __attribute__((always_inline)) uint32_t check_of(uint32_t place, struct step s) {
  return place + s.offset * 0x9e3779b1 + s.saved * 0x85ebca6b + s.flags * 0xc2b2ae35;
}

/* The translator's stubs have no name, and libc's hidden workings have that prefix. */
static bool is_listed(const char *name) { return name && *name && !after(name, "__pnacl_"); }

static __attribute__((noinline)) struct step find_step(struct walk *w) {
  const struct reader anywhere = {NULL, (const void *)UINTPTR_MAX};
  const struct program *program = w->code->program;
  const char *name = function_at(program, w->at.pc);
  struct frame_rules r = {0};
  bool found = name ? program->frame_index && find_rules(w, image_bytes(program), (const void *)in_image(program, program->frame_index), &r)
                    : find_rules(w, anywhere, pnacl_frame_index, &r) || find_rules(w, anywhere, vdso_frame_index(), &r);
  return (struct step){.offset = r.offset, .saved = (uint16_t)r.saved_fp | (uint32_t)r.saved_link << 16,
                       .flags = (found ? UNWINDS : 0) | (r.base == DWARF_FP ? FROM_FP : 0) | (is_listed(name) ? LISTED : 0)};
}

/* Goes on for up to `most` places, and returns how many it found. `places` may be null. */
static uint32_t walk_stack(struct walk *w, uint32_t *places, uint32_t most) {
  word pc = w->at.pc, sp = w->at.sp, fp = w->at.fp, link = w->link;
  const word image = (word)w->code->program, bottom = w->stack_bottom, size = w->stack_size;
  volatile struct step *const steps = w->code->steps;
  uint32_t count = 0;
#define ON_STACK(at) ((at) % sizeof(word) == 0 && (at) - bottom < size)
  while (pc && count < most) {
    uint32_t place = pc - image;
    volatile struct step *known = steps + place % COUNT(w->code->steps);
    struct step s = {known->check, known->offset, known->saved, known->flags};
    if (__builtin_expect(s.check != check_of(place, s), 0)) {
      w->at.pc = pc, s = find_step(w);
      if (s.flags & UNWINDS) known->offset = s.offset, known->saved = s.saved, known->flags = s.flags, known->check = check_of(place, s);
    }
    if (s.flags & LISTED) {
      if (places) places[count] = place;
      count++;
    }
    word frame = (s.flags & FROM_FP ? fp : sp) + s.offset, fp_at = frame + (int16_t)s.saved, link_at = frame + ((int32_t)s.saved >> 16);
    /* Each frame lies above the last, but for a first one whose return address is still in its register. */
    if (link_at != frame) link = frame > sp && frame - bottom <= size && ON_STACK(link_at) ? *(word *)link_at : 0;
    if (fp_at != frame && ON_STACK(fp_at)) fp = *(word *)fp_at;
    pc = s.flags & UNWINDS && link ? link - 1 : 0; /* a call may be its function's last instruction */
    sp = frame, link = 0;
  }
#undef ON_STACK
  w->at = (struct place){pc, sp, fp}, w->link = link;
  return count;
}

/* The walk is good until the function that this is inlined into returns. */
static inline __attribute__((always_inline)) void start_here(struct walk *w) { READ_PLACE(w->at.pc, w->at.sp, w->at.fp, w->link); }

static void start_at_signal(struct walk *w, const word *context) {
  w->at = (struct place){context[CONTEXT_PC], context[CONTEXT_SP], context[CONTEXT_FP]};
  w->link = CONTEXT_LINK == CONTEXT_PC ? 0 : context[CONTEXT_LINK];
}

static int service_call_stack(address places, uint32_t most, uint32_t skip) {
  if (places % 4) return -EINVAL;
  TRY(most > MEMORY_SIZE / 4 ? -EFAULT : check(places, 4 * most, PROT_WRITE));
  struct walk w;
  prepare_own_walk(&w);
  start_here(&w);
  if (skip) walk_stack(&w, NULL, skip);
  return walk_stack(&w, native(places), most);
}
