/* The program's pages. WebAssembly can neither protect one nor give it back, so these services only keep count,
 * and make a page zero when it is mapped again. */

enum { MAPPED = 1, CHARGED = 2, USED = 4 }; /* the state of a page; one that was never USED is still zero */

static uint8_t pages[MEMORY_SIZE / PAGE];
static uint32_t pages_charged;

/* Ends the shared mappings in a range. */
static void (*volatile unshare)(address at, uint32_t size);

static int check_pages(address at, uint32_t size, int protection) {
  bool valid = size && (at | size) % PAGE == 0 && at >= pnacl_program.data_end && at < MEMORY_SIZE && size <= MEMORY_SIZE - at;
  return !valid ? -EINVAL : protection & PROT_EXEC ? -EACCES : protection & ~(PROT_READ | PROT_WRITE) ? -EINVAL : 0;
}

static uint32_t pages_without(uint8_t flag, address at, uint32_t size) {
  uint32_t count = 0;
  for (uint32_t page = at / PAGE; page < (at + size) / PAGE; page++) count += !(pages[page] & flag);
  return count;
}

static int check_limit(address at, uint32_t size) {
  uint32_t needed = (pnacl_program.data_end - DATA_START) / PAGE + pages_charged + pages_without(CHARGED, at, size);
  return settings.most_pages && needed > settings.most_pages ? -ENOMEM : 0;
}

/* Writing to the parts that are zero already would make the host find memory for them. */
static void clear_page(uint32_t page) {
  enum { HOST_PAGE = 4096, WORDS = HOST_PAGE / sizeof(uint64_t) };
  for (uint64_t *part = linear(page * PAGE), *end = part + PAGE / sizeof *part; part < end; part += WORDS) {
    size_t i = 0;
    while (i < WORDS && !(part[i] | part[i + 1] | part[i + 2] | part[i + 3])) i += 4;
    if (i < WORDS) __builtin_memset(part, 0, HOST_PAGE);
  }
}

static void mark(uint32_t page, uint8_t state) {
  pages_charged += !!(state & CHARGED) - !!(pages[page] & CHARGED);
  pages[page] = state;
}

static int map_zeros(address at, uint32_t size, int protection) {
  TRY(check_pages(at, size, protection));
  if (protection) TRY(check_limit(at, size));
  if (unshare) unshare(at, size);
  for (uint32_t page = at / PAGE; page < (at + size) / PAGE; page++) {
    if (pages[page] & USED || page >= (MEMORY_SIZE - STACK_SIZE) / PAGE) clear_page(page);
    mark(page, MAPPED | USED | (protection ? CHARGED : 0));
  }
  return 0;
}

/* A translator may call this for a `map` whose flags are MAP_PRIVATE | MAP_ANONYMOUS, so that the module lacks the code for files. */
int pnacl_map_zeros(address at, uint32_t size, int protection) {
  LOCKED;
  return map_zeros(at, size, protection);
}

int pnacl_service_heap_start(void) { return pnacl_program.data_end; }

static int unmap(address at, uint32_t size) {
  TRY(check_pages(at, size, 0));
  if (unshare) unshare(at, size);
  for (uint32_t page = at / PAGE; page < (at + size) / PAGE; page++) mark(page, pages[page] & USED);
  return 0;
}

int pnacl_service_unmap(address at, uint32_t size) {
  LOCKED;
  return unmap(at, size);
}

static int (*volatile allow_shared_writes)(address at, uint32_t size);

int pnacl_service_protect(address at, uint32_t size, int protection) {
  TRY(check_pages(at, size, protection));
  LOCKED;
  if (pages_without(MAPPED, at, size)) return -ENOMEM;
  if (!protection) return 0;
  TRY(check_limit(at, size));
  if (protection & PROT_WRITE && allow_shared_writes) TRY(allow_shared_writes(at, size));
  for (uint32_t page = at / PAGE; page < (at + size) / PAGE; page++) mark(page, pages[page] | CHARGED);
  return 0;
}
