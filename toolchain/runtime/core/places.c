/* Turns a place in the image into functions, files and lines. docs/backtraces.md describes the table of lines, and
 * internal/target/lines writes it. The table and the names are hostile. */

enum { LINES_VERSION = 1, ROWS_IN_BLOCK = 64, MOST_INLINED = 256 };

/* A line of the source, in a function that may have been inlined. */
struct position {
  uint32_t scope, line, column; /* the scope is an offset in the table, or 0 if nothing is known */
};

static uint32_t word_of(struct reader table, word index) {
  struct reader r = read_from(table, 4 * index);
  return read_bytes(&r, 4);
}

static bool has_lines(const struct code *code) { return word_of((struct reader){code->lines, code->lines_end}, 0) == LINES_VERSION; }

static struct position find_position(struct reader table, uint32_t place) {
  struct position found = {0};
  uint32_t block = 1, count = word_of(table, 1); /* the header is as long as a block's entry */
  if (word_of(table, 0) != LINES_VERSION || !count) return found;
  for (; count > 1; count -= count / 2)
    if (word_of(table, 2 * (block + count / 2)) <= place) block += count / 2;
  uint32_t start = word_of(table, 2 * block);
  struct reader r = read_from(table, word_of(table, 2 * block + 1));
  for (uint32_t rows = read_bytes(&r, 1); rows && rows <= ROWS_IN_BLOCK; rows--) {
    uint32_t step = read_leb(&r, false);
    if ((start += step >> 1) > place) break;
    if (step & 1) found.scope = read_leb(&r, false);
    found.line += read_leb(&r, true);
    found.column = read_leb(&r, false);
  }
  return found;
}

/* The start of the build ID and the place, from which `pnacl symbolize` finds the lines that were stripped. */
static void put_reference(struct text *t, const struct program *program, uint32_t place) {
  enum { NOTE_HEADER = 16, SHOWN = 8 };
  struct reader id = read_from(read_from(image_bytes(program), program->build_id), NOTE_HEADER);
  put(t, "(");
  for (int i = 0; i < SHOWN; i++) {
    uint32_t byte = read_bytes(&id, 1);
    put_number(t, byte >> 4, 16), put_number(t, byte & 15, 16);
  }
  put(t, "+0x"), put_number(t, place, 16), put(t, ")");
}

/* Describes the function that lies `depth` inlined calls out from a place. Returns 1 if that was inlined too, or else 0. */
static int describe(const struct code *code, uint32_t place, uint32_t depth, struct pnacl_source *source) {
  const struct program *program = code->program;
  const struct reader table = {code->lines, code->lines_end};
  const char *own_name = function_at(program, (word)program + place);
  if (!own_name || depth > MOST_INLINED) return -EINVAL;
  struct position at, caller = find_position(table, place);
  uint32_t name = 0, file = 0;
  for (uint32_t level = 0; level <= depth; level++) {
    if (level && !caller.scope) return -EINVAL;
    if (!(at = caller).scope) continue;
    struct reader r = read_from(table, at.scope);
    name = read_leb(&r, false), file = read_leb(&r, false);
    caller.scope = read_leb(&r, false), caller.line = read_leb(&r, false), caller.column = read_leb(&r, false);
  }
  struct text function = TEXT(source->function), path = TEXT(source->file), reference = TEXT(source->reference);
  put_printable(&function, name ? read_from(table, name) : (struct reader){(const void *)own_name, image_bytes(program).end});
  if (file) put_printable(&path, read_from(table, file));
  if (program->build_id && !has_lines(code)) put_reference(&reference, program, place);
  source->line = at.line, source->column = at.column;
  return caller.scope && depth < MOST_INLINED;
}

enum { LONGEST_FRAME = sizeof(struct pnacl_source) + 64 }; /* of a line of a backtrace */

static void put_source(struct text *t, const struct pnacl_source *source) {
  put(t, source->function);
  if (*source->reference) put(t, " "), put(t, source->reference);
  if (!*source->file) return;
  put(t, " at "), put(t, source->file);
  if (source->line) put(t, ":"), put_number(t, source->line, 10);
  if (source->line && source->column) put(t, ":"), put_number(t, source->column, 10);
}

static int service_describe_place(uint32_t place, uint32_t depth, address result) {
  struct pnacl_source source = {0};
  struct walk w;
  prepare_own_walk(&w);
  int inlined = describe(w.code, place, depth, &source);
  TRY(inlined);
  TRY(copy_out(result, &source, sizeof source));
  return inlined;
}

static int service_blame(address places, uint32_t count) {
  if (count > PNACL_MAX_BLAMED) return -EINVAL;
  TRY(check(places, 4 * count, PROT_READ));
  *own_blame() = (struct blame){places, count};
  return 0;
}

/* Returns how many places this thread has blamed. */
static uint32_t blamed_places(uint32_t places[PNACL_MAX_BLAMED]) {
  struct blame blame = *own_blame();
  return copy_in(places, blame.places, 4 * blame.count) < 0 ? 0 : blame.count;
}
