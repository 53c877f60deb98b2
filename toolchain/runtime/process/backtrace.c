/* Printing a backtrace on the standard error. */

static struct code code;

static void prepare_own_walk(struct walk *w) {
  const struct thread *thread = this_thread();
  w->code = &code, w->work = 0;
  w->stack_bottom = (word)stack_bottom(thread), w->stack_size = thread->mapping ? thread->stack_size : 0;
}

static struct blame *own_blame(void) { return &this_thread()->blame; }

/* An ELF file's section of that name, or null. The file may be anyone's. */
static const struct elf_section *find_section(struct reader file, const char *name) {
  const struct elf_header *header = (const void *)file.at;
  if (!holds(file, header, sizeof *header) || header->sections % sizeof(word)) return NULL;
  const struct elf_section *sections = (const void *)(file.at + header->sections);
  if (!holds(file, sections, header->section_count * sizeof *sections) || header->section_names >= header->section_count) return NULL;
  struct reader names = read_from(file, sections[header->section_names].offset);
  for (const struct elf_section *s = sections; s < sections + header->section_count; s++) {
    struct reader own = read_from(names, s->name);
    if (holds(own, own.at, length_of(name) + 1) && !compare((const char *)own.at, name))
      return lies_within(s->offset, s->size, file.end - file.at) ? s : NULL;
  }
  return NULL;
}

/* The table of lines is a section of debug information, so that any tool strips it. It is mapped at the start, since the
 * process can open its file only until it is confined. No page of it is read until a backtrace needs it. */
static void map_lines(void) {
  if (!pnacl_image.build_id) return;
  int fd = host_open(AT_FDCWD, host.executable, O_RDONLY, 0);
  if (fd < 0) return;
  int64_t size = 0;
  long file = host_seek(fd, 0, SEEK_END, &size) < 0 || size > INT32_MAX ? -EINVAL : host_map(0, size, PROT_READ, MAP_PRIVATE, fd, 0);
  sys(close, fd);
  if (failed(file)) return;
  const struct elf_section *found = find_section((struct reader){(void *)file, (void *)(file + (word)size)}, ".debug_pnacl_lines");
  word start = found ? found->offset : 0, end = found ? start + found->size : 0, kept = round_up(end, host.page_size);
  code.lines = (void *)(file + start), code.lines_end = (void *)(file + end);
  sys(munmap, file, start & -host.page_size);
  if (kept < (word)size) sys(munmap, file + kept, (word)size - kept);
}

static void print_text(const char *start, struct text text) { sys(write, 2, start, text.at - start); }

/* Prints a line for each function at a place, and counts them in `number`. */
static void print_place(uint32_t place, uint32_t *number) {
  struct pnacl_source source;
  char line[LONGEST_FRAME];
  for (int depth = 0, inlined = 1; inlined && (inlined = describe(&code, place, depth, &source)) >= 0; depth++) {
    struct text text = TEXT(line);
    put(&text, "    #"), put_number(&text, (*number)++, 10), put(&text, " "), put_source(&text, &source), put(&text, "\n");
    print_text(line, text);
  }
}

static void print_omitted(uint32_t count) {
  char line[48];
  struct text text = TEXT(line);
  put(&text, "    ... "), put_number(&text, count, 10), put(&text, count == 1 ? " more call\n" : " more calls\n");
  if (count) print_text(line, text);
}

/* Of a deep stack, it prints the innermost calls, and then each place once. That leaves the way into a recursion. */
static void print_backtrace(const struct walk *start) {
  enum { DEEP = 64, INNERMOST = 8, MOST_SHOWN = 128 };
  struct walk w = *start, trial = w;
  bool deep = walk_stack(&trial, NULL, DEEP + 1) > DEEP;
  uint32_t shown[MOST_SHOWN], count = 0, omitted = 0, number = 0, places[64];
  for (uint32_t found; (found = walk_stack(&w, places, COUNT(places)));)
    for (uint32_t *place = places; place < places + found; place++) {
      bool omit = count == MOST_SHOWN;
      for (uint32_t i = count; deep && count >= INNERMOST && i && !omit; i--) omit = shown[i - 1] == *place;
      if (omit) {
        omitted++;
        continue;
      }
      print_omitted(omitted), omitted = 0;
      print_place(shown[count++] = *place, &number);
    }
  print_omitted(omitted);
}

static __attribute__((noinline)) void report_abort(void) {
  uint32_t places[PNACL_MAX_BLAMED], count = blamed_places(places), number = 0;
  if (!speak("pnacl: ", (const char *[]){"aborted", count ? " by an exception that was thrown here" : NULL, NULL})) return;
  for (uint32_t i = 0; i < count; i++) print_place(places[i], &number);
  if (count) return;
  struct walk w;
  prepare_own_walk(&w);
  start_here(&w);
  print_backtrace(&w);
}
