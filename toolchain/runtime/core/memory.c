/* The sandbox's pages, and the checks on every pointer that a service receives.
 *
 * Safety rests on the range check alone: the sandbox holds nothing of the runtime's. The table of
 * pages turns a bad pointer into EFAULT on every ISA; a thread that unmaps a page after the check
 * only earns a trap. */

enum { MAPPED = 8, CHARGED = 16, SHARED = 32 }; /* with PROT_READ and PROT_WRITE, the state of a page */
enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static int check(address at, uint32_t size, int access) {
  if (at > MEMORY_SIZE || size > MEMORY_SIZE - at) return -EFAULT;
  if (size == 0) return 0;
  for (uint32_t page = at / PAGE; page <= (at + size - 1) / PAGE; page++)
    if (!(self->pages[page] & access)) return -EFAULT;
  return 0;
}

/* The barrier stops the compiler from reading the program's memory again in place of the copy. */
static int copy_in(void *to, address from, uint32_t size) {
  TRY(check(from, size, PROT_READ));
  memcpy(to, native(from), size);
  __asm__ volatile("" : : "r"(to) : "memory");
  return 0;
}

static int copy_out(address to, const void *from, uint32_t size) {
  TRY(check(to, size, PROT_WRITE));
  memcpy(native(to), from, size);
  return 0;
}

static int copy_path(char to[PNACL_MAX_PATH], address from) {
  for (uint32_t i = 0; i < PNACL_MAX_PATH; i++, from++) {
    if (i == 0 || from % PAGE == 0) TRY(check(from, 1, PROT_READ));
    if (!(to[i] = *(volatile char *)native(from))) return i ? 0 : -ENOENT;
  }
  return -ENAMETOOLONG;
}

/* Copies a time, and checks it here because 32-bit kernels ignore the top of the nanoseconds. */
static int copy_time(struct pnacl_time *to, address from) {
  TRY(copy_in(to, from, sizeof *to));
  return to->seconds < 0 || (uint64_t)to->nanoseconds >= 1000000000 ? -EINVAL : 0;
}

static int check_futex(address at, int access) { return at % 4 ? -EINVAL : check(at, 4, access); }

/* A private futex is faster, and no other process can see it. */
static int futex_scope(address at) { return self->pages[at / PAGE] & SHARED ? 0 : FUTEX_PRIVATE; }

static bool within_limit(uint64_t more) {
  if (self->memory_limit && self->memory_charged + more > self->memory_limit) release_idle_stacks();
  return !self->memory_limit || self->memory_charged + more <= self->memory_limit;
}

static uint32_t pages_without(uint8_t flag, address at, uint32_t size) {
  uint32_t count = 0;
  for (uint32_t page = at / PAGE; page < (at + size) / PAGE; page++) count += !(self->pages[page] & flag);
  return count;
}

/* A page counts against the limit from when it is first accessible until it is replaced. */
static void mark(address at, uint32_t size, uint8_t state, uint8_t kept) {
  if (state & PROT_READ) state |= CHARGED;
  for (uint32_t page = at / PAGE; page < (at + size) / PAGE; page++) {
    if (self->pages[page] & CHARGED) self->memory_charged -= PAGE;
    self->pages[page] = (self->pages[page] & kept) | state;
    if (self->pages[page] & CHARGED) self->memory_charged += PAGE;
  }
}

/* Nothing native may move into the sandbox, so its pages are only ever replaced, never freed. */
static void clear(address at, uint32_t size) {
  if (map_zeros(at, size, PROT_NONE) < 0) REFUSE("the kernel would not take back the program's memory");
  mark(at, size, 0, 0);
}

/* Gives the program its variables and its stack, in addresses that are reserved already. */
static void fill_sandbox(void) {
  uint32_t data_size = self->program->data_end - DATA_START;
  uint32_t readonly_size = self->program->readonly_end - DATA_START;
  if ((data_size && map_zeros(DATA_START, data_size, PROT_READ | PROT_WRITE) < 0) ||
      map_zeros(MEMORY_SIZE - STACK_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) < 0)
    REFUSE("there is no memory for the program's variables and stack");
  memcpy(native(DATA_START), in_image(self->program, self->program->data), self->program->data_size);
  if (readonly_size && sys(mprotect, native(DATA_START), readonly_size, PROT_READ) < 0)
    REFUSE("cannot protect the program's constants");
  mark(DATA_START, data_size, MAPPED | PROT_READ | PROT_WRITE, 0);
  mark(DATA_START, readonly_size, MAPPED | PROT_READ, 0);
  mark(MEMORY_SIZE - STACK_SIZE, STACK_SIZE, MAPPED | PROT_READ | PROT_WRITE, 0);

  self->memory_limit = memory_limit_setting();
  if (self->memory_limit) self->memory_limit += STACK_SIZE; /* the main stack is free */
  if (!within_limit(0)) REFUSE("the program's data alone is larger than PNACL_MEMORY_LIMIT");
}

static int check_pages(address at, uint32_t size) {
  bool valid = size && (at | size) % PAGE == 0 && at >= self->program->data_end && at < MEMORY_SIZE;
  return valid && size <= MEMORY_SIZE - at ? 0 : -EINVAL;
}

/* Some ISAs cannot make a page write-only, so none does. */
static int portable_protection(int protection) {
  if (protection & PROT_EXEC) return -EACCES;
  if (protection & ~(PROT_READ | PROT_WRITE)) return -EINVAL;
  return protection ? protection | PROT_READ : PROT_NONE;
}

/* qemu before 8.1 cuts a 32-bit ISA's offset to 32 bits, and so finds the file's first page at a
 * multiple of 4 GiB past its end. An empty file cannot show that, but those versions have no vDSO. */
static int check_wide_offsets(address scratch, int fd, uint64_t file_size) {
  if (!file_size) return host.vdso ? 0 : -EOVERFLOW;
  long result = host_map((word)native(scratch), host.page_size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, (file_size | UINT32_MAX) + 1);
  if (failed(result)) return result;
  return sys(futex, native(scratch), FUTEX_WAIT_PRIVATE, 0, &(struct pnacl_time){0}) == -EFAULT ? 0 : -EOVERFLOW;
}

static int map_file(address at, uint32_t size, int protection, int sharing, int fd, int64_t offset) {
  struct statx status;
  TRY(host_stat(fd, "", &status));
  if (!IS_64_BIT && offset >> 32) TRY(check_wide_offsets(at, fd, status.size));
  long result = host_map((word)native(at), size, protection, sharing | MAP_FIXED, fd, offset);
  if (failed(result)) return result;
  /* The rest of a file's last page reads as zeros, and our pages are larger than the host's.
   * A shared mapping is left alone: the file may yet grow into it. */
  uint64_t present = status.size - offset;
  if (sharing == MAP_SHARED || (status.mode & S_IFMT) != S_IFREG || present >= size) return 0;
  word start = round_up(present, host.page_size), end = round_up(present, PAGE);
  return start < end ? map_zeros(at + start, end - start, protection) : 0;
}

static int service_heap_start(void) { return self->program->data_end; }

static int service_map(address at, uint32_t size, int protection, int flags, int fd, int64_t offset) {
  int sharing = flags & MAP_TYPE;
  TRY(check_pages(at, size));
  TRY(protection = portable_protection(protection));
  if ((sharing != MAP_SHARED && sharing != MAP_PRIVATE) || offset < 0) return -EINVAL;
  HELD struct file *file = flags & MAP_ANONYMOUS ? NULL : file_of(fd);
  if (!file && !(flags & MAP_ANONYMOUS)) return -EBADF;
  if (file && file->family) return -ENODEV;

  HOLD(&self->memory_mutex);
  if (protection && !within_limit(pages_without(CHARGED, at, size) * PAGE)) return -ENOMEM;
  int error = file ? map_file(at, size, protection, sharing, file->host, offset) : map_zeros(at, size, protection);
  if (error)
    clear(at, size); /* the kernel may have left a hole */
  else
    mark(at, size, MAPPED | protection | (file ? file_page_state() | (sharing == MAP_SHARED ? SHARED : 0) : 0), 0);
  return error;
}

static int service_unmap(address at, uint32_t size) {
  TRY(check_pages(at, size));
  HOLD(&self->memory_mutex);
  clear(at, size);
  return 0;
}

static int service_protect(address at, uint32_t size, int protection) {
  TRY(check_pages(at, size));
  TRY(protection = portable_protection(protection));
  HOLD(&self->memory_mutex);
  if (pages_without(MAPPED, at, size)) return -ENOMEM;
  if (protection && !within_limit(pages_without(CHARGED, at, size) * PAGE)) return -ENOMEM;
  int error = sys(mprotect, native(at), size, protection);
  if (!error)
    mark(at, size, MAPPED | protection, CHARGED | SHARED | file_page_state());
  else if (protection)
    mark(at, size, CHARGED, 0xff); /* it may have succeeded on the first pages */
  return error;
}

static int service_sync_map(address at, uint32_t size, int flags) {
  TRY(check_pages(at, size));
  return pages_without(MAPPED, at, size) ? -ENOMEM : sys(msync, native(at), size, flags);
}
