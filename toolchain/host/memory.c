/* Checked access to a library's memory. */

static error_t bad_access(uint32_t address, size_t size, const char *why) {
  if (!address) return error_of(PNACL_ERROR_BAD_POINTER, "bad pointer: it is null");
  return error_of(PNACL_ERROR_BAD_POINTER, "bad pointer: the %zu bytes at %#x %s", size, address, why);
}

/* Gives the memory itself, if the library may use all of it in that way; then call close_window. If another
 * thread takes a page away meanwhile, the runtime fails the instance. The size is not 0. */
static error_t open_window(const struct instance *in, uint32_t address, size_t size, uint8_t right, unsigned char **window) {
  if (address >= PNACL_MEMORY_SIZE || size > PNACL_MEMORY_SIZE - address) return bad_access(address, size, "lie outside the library's memory");
  for (uint32_t page = address / PNACL_PAGE_SIZE; page <= (address + size - 1) / PNACL_PAGE_SIZE; page++) {
    uint8_t state = in->placement.shared->pages[page];
    if (state & PNACL_PAGE_UNSHARED) return bad_access(address, size, "are in a file that the library's own process has mapped");
    if (!(state & right)) return bad_access(address, size, state & PNACL_PAGE_READ ? "are read-only" : "are not all mapped");
  }
  if (IS_64_BIT) return *window = in->placement.memory + address, NULL;
  size_t skipped = address % page_size();
  unsigned char *pages = map(in->server->file, address - skipped, skipped + size);
  if (!pages) return no_host_memory();
  return *window = pages + skipped, NULL;
}

static void close_window(unsigned char *window, size_t size) {
  if (IS_64_BIT) return;
  size_t skipped = (uintptr_t)window % page_size();
  munmap(window - skipped, skipped + size);
}

typedef void user_t(void *user, void *memory, size_t size);

static error_t use_memory(struct instance *in, uint32_t address, size_t size, uint8_t right, user_t *use, void *user) {
  unsigned char *window;
  if (!size) return NULL;
  bool had_failed = has_failed(in);
  error_t error = open_window(in, address, size, right, &window);
  if (error) return error;
  use(user, window, size);
  close_window(window, size);
  /* A page may have gone, and have read as zeros. */
  return !had_failed && LOAD(in->placement.shared->failure) == PNACL_TRAPPED ? failure_of(in, false) : NULL;
}

static void read_bytes(void *to, void *memory, size_t size) { memmove(to, memory, size); }
static void write_bytes(void *from, void *memory, size_t size) { from ? memmove(memory, from, size) : memset(memory, 0, size); }

static error_t copy_from(struct instance *in, uint32_t address, void *to, size_t size) {
  return use_memory(in, address, size, PNACL_PAGE_READ, read_bytes, to);
}

/* It writes zeros if there is nothing to copy. */
static error_t copy_to(struct instance *in, uint32_t address, const void *from, size_t size) {
  return use_memory(in, address, size, PNACL_PAGE_WRITE, write_bytes, (void *)from);
}

static error_t check_place(pnacl_ptr p) {
  if (p.kind != PNACL_IS_POINTER) return error_of(PNACL_ERROR_MISUSE, "a copied argument is not in the library's memory: only a call takes one");
  return p.owner ? NULL : bad_access(0, 0, "");
}

static error_t use_pointer(pnacl_ptr p, size_t size, uint8_t right, user_t *use, void *user) {
  if (!size) return NULL;
  error_t error = check_place(p);
  if (error) return error;
  HOLD(in, p.owner);
  if ((error = prepare_for(in))) return error;
  struct caller *me = current;
  me->borrowings++;
  error = use_memory(in, p.address, size, right, use, user);
  me->borrowings--;
  return error;
}

const pnacl_error *pnacl_read(pnacl_ptr from, void *to, size_t size) { return use_pointer(from, size, PNACL_PAGE_READ, read_bytes, to); }
const pnacl_error *pnacl_write(pnacl_ptr to, const void *from, size_t size) { return use_pointer(to, size, PNACL_PAGE_WRITE, write_bytes, (void *)from); }

const pnacl_error *pnacl_access(pnacl_ptr p, size_t size, int writes, user_t *use, void *user) {
  return use_pointer(p, size, writes ? PNACL_PAGE_WRITE : PNACL_PAGE_READ, use, user);
}

static void measure(void *length, void *memory, size_t size) {
  char *end = memchr(memory, 0, size);
  *(size_t *)length = end ? (size_t)(end - (char *)memory) : size;
}

const pnacl_error *pnacl_read_string(pnacl_ptr from, size_t longest, char **result) {
  size_t length = 0;
  error_t error;
  *result = NULL;
  for (size_t size = 0, found = 0; found == size; length += found) {
    pnacl_ptr at = pnacl_offset(from, length);
    size = PNACL_PAGE_SIZE - at.address % PNACL_PAGE_SIZE;
    if ((error = use_pointer(at, size, PNACL_PAGE_READ, measure, &found))) return error;
    if (length + found > longest) return error_of(PNACL_ERROR_BAD_POINTER, "bad pointer: the string at %#x is longer than %zu bytes", from.address, longest);
  }
  char *text = malloc(length + 1);
  if (!text) return no_host_memory();
  if ((error = pnacl_read(from, text, length))) return free(text), error;
  text[length] = 0;
  return *result = text, NULL;
}

static bool is_foreign(uint64_t id, uint64_t owner, uint32_t address) { return address && owner != id; }

static error_t foreign_pointer(void) { return error_of(PNACL_ERROR_FOREIGN_POINTER, "the pointer belongs to another instance"); }

const pnacl_error *pnacl_ref_of(pnacl_sandbox sandbox, pnacl_ptr p, pnacl_ref *result) {
  result->address = 0;
  if (p.kind != PNACL_IS_POINTER) return check_place(p);
  if (is_foreign(sandbox.id, p.owner, p.address)) return foreign_pointer();
  return result->address = p.address, NULL;
}
