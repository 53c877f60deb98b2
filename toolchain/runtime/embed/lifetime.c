/* Making and destroying an instance. See state.c for its layout. */

#define GIB ((word)1 << 30)

/* The record, its settings with a pointer for every two bytes at most, and then what the host shares. */
enum { LARGEST_SETTINGS = 1 << 20, SHARED_AT = 6 << 20, RECORD_SIZE = SHARED_AT + 3 * PAGE };

_Static_assert(sizeof(struct pnacl_instance) + 5 * LARGEST_SETTINGS < SHARED_AT && SHARED_AT + sizeof(struct pnacl_shared) <= RECORD_SIZE, "");

/* All instances borrow it. */
static int null_device = -1;

#if IS_64_BIT
static struct pnacl_instance *reserve_addresses(void) {
  const word unit = 4 * GIB, record = round_up(PNACL_RESERVE, PAGE), size = PNACL_RESERVE_BELOW + unit + record + RECORD_SIZE;
  long start = host_map(0, size, PROT_NONE, ANONYMOUS, -1, 0);
  if (failed(start)) return NULL;
  char *base = (char *)round_up(start + PNACL_RESERVE_BELOW, unit);
  struct pnacl_instance *in = (void *)(base + record);
  if (sys(mprotect, in, RECORD_SIZE, PROT_READ | PROT_WRITE) < 0) return sys(munmap, start, size), NULL;
  in->base = base, in->reservation = (char *)start, in->reservation_size = size;
  return in;
}

/* The kernel keeps the lowest page empty, and has all that lies below. */
static struct pnacl_instance *reserve_lowest_addresses(void) {
  const word record = round_up(PNACL_RESERVE, PAGE), size = record + RECORD_SIZE - DATA_START;
  long start = host_map(DATA_START, size, PROT_NONE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (failed(start)) return NULL;
  struct pnacl_instance *in = (void *)record;
  if (start != DATA_START || sys(mprotect, in, RECORD_SIZE, PROT_READ | PROT_WRITE) < 0) return sys(munmap, start, size), NULL;
  in->reservation = (char *)start, in->reservation_size = size;
  return in;
}
#else
#define reserve_lowest_addresses() NULL

/* The link puts this after the room for the module, so that qemu keeps its own stack out of that. */
__attribute__((section("pnacl_anchor"), used, retain)) static const char anchor = 1;

/* A server's only instance has base 0. The runtime has its ELF header there, as a placeholder. */
static struct pnacl_instance *reserve_addresses(void) {
  if (host_map(DATA_START, PNACL_RESERVE - DATA_START, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) != DATA_START) return NULL;
  if (host_map(FIXED_ADDRESS - PAGE, LARGEST_IMAGE + 2 * PAGE, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) != FIXED_ADDRESS - PAGE) return NULL;
  if (host.vdso < FIXED_ADDRESS + LARGEST_IMAGE + PAGE) host.vdso = 0;
  long record = host_map(0, RECORD_SIZE, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
  return failed(record) ? NULL : (void *)record;
}
#endif

static void keep_settings(struct pnacl_instance *in, const char *settings, size_t size) {
  static char *const arguments[] = {"library", NULL};
  char **list = (char **)(in->settings + round_up(size + 1, sizeof(char *)));
  memcpy(in->settings, settings, size);
  in->settings[size] = 0;
  in->core.arguments = (char **)arguments, in->core.variables = list;
  for (char *text = in->settings; text < in->settings + size; text += length_of(text) + 1)
    if (*text) *list++ = text;
  *list = NULL;
}

static const char settings_too_large[] = "the library's variables and directories take more than 1 MiB";

static void furnish(struct pnacl_instance *in, struct pnacl_module_image *module, struct pnacl_shared *shared,
                    const char *settings, size_t size) {
  in->shared = shared, in->module = module, in->core.program = module->code.program, in->memory_file = -1;
  keep_settings(in, settings, size);
  *owner_of((word)in->base) = in;
  catch_signals();
}

/* The addresses, the record and the first native stack of an instance that was destroyed. Faulting those
 * in is much of the cost of a new one. */
static struct pnacl_instance *spare;

static const char *create_instance(struct pnacl_module_image *module, const char *settings, size_t size, struct pnacl_placement *result, bool low) {
  if (size > LARGEST_SETTINGS) return settings_too_large;
  if (null_device < 0) return "cannot open /dev/null";
  struct pnacl_instance *in = low ? reserve_lowest_addresses() : NULL;
  if (!in) in = __atomic_exchange_n(&spare, NULL, __ATOMIC_ACQUIRE) ?: reserve_addresses();
  if (!in) return "there are no addresses left for another instance: close some, or lift the limit on virtual memory (ulimit -v)";
  furnish(in, module, (void *)((char *)in + SHARED_AT), settings, size);
  *result = (struct pnacl_placement){in, in->shared, (unsigned char *)in->base};
  return NULL;
}

static const char *create(struct pnacl_module_image *module, const char *settings, size_t size, struct pnacl_placement *result) {
  return create_instance(module, settings, size, result, false);
}

static const char *create_for_debugger(struct pnacl_module_image *module, const char *settings, size_t size, struct pnacl_placement *result) {
  return create_instance(module, settings, size, result, true);
}

static const void *start_of(const struct pnacl_module_image *module) { return module->code.program; }

static void confine_server(void);

/* Libraries that leak descriptors must leave the host some: the last quarter, or 256. */
static void spare_descriptors(void) {
  struct { uint64_t soft, hard; } limit;
  if (sys(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) == 0 && limit.soft <= INT32_MAX)
    self->host_ceiling = limit.soft - (limit.soft < 1024 ? limit.soft / 4 : 256);
}

/* The rest, on the instance's first thread. */
static void set_up_instance(void) {
  struct pnacl_instance *in = this_thread()->instance;
  self->pages = in->shared->pages, self->umask = 022;
  in->shared->exports = self->program->exports;
  for (int fd = 0; fd < 3; fd++) {
    self->descriptors[fd].file = new_file(null_device, NULL, true);
    self->descriptors[fd].file->stream = fd + 1;
  }
  fill_sandbox();
  open_grants();
  choose_environment();
  in->memory_file >= 0 ? confine_server() : spare_descriptors();
}

static void free_stack(struct thread *thread) {
  if (!thread) return;
  *is_stack((word)thread) = false;
  sys(munmap, thread->mapping, 2 * NATIVE_STACK);
}

/* Zeroing the part that every instance uses costs less than faulting it in again. */
static bool clear_stack(struct thread *thread) {
  word bottom = ((word)thread & -NATIVE_STACK) + NATIVE_GUARD, kept = ((word)thread - (16 << 10)) & -host.page_size;
  memset((void *)kept, 0, (word)thread - kept);
  return !failed(host_map(bottom, kept - bottom, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0));
}

/* The sandbox gets new pages and the stack is cleared, so nothing of one library is left for the next. */
static bool keep_as_spare(struct pnacl_instance *in) {
  struct pnacl_instance *none = NULL;
  struct thread *first = in->threads[0];
  if (__atomic_load_n(&spare, __ATOMIC_RELAXED) || !in->base || !first || !clear_stack(first) ||
      failed(host_map((word)in->base, MEMORY_SIZE, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0)))
    return false;
  memset(&in->module, 0, in->core.paths - (char *)&in->module);
  memset((void *)in->threads, 0, sizeof in->threads);
  memset(in->shared, 0, offsetof(struct pnacl_shared, pages) + MEMORY_SIZE / PAGE);
  in->threads[0] = first, in->stack_count = 1;
  reset_thread(first, in, 0);
  return __atomic_compare_exchange_n(&spare, &none, in, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

static void destroy(struct pnacl_instance *in) {
  close_files(in);
  *owner_of((word)in->base) = NULL;
  for (uint32_t channel = 1; channel < in->stack_count; channel++) free_stack(in->threads[channel]);
  if (keep_as_spare(in)) return;
  free_stack(in->threads[0]);
  sys(munmap, in->reservation, in->reservation_size);
}

HIDDEN const struct pnacl_runtime *pnacl_open(const word *auxiliary) {
  static const struct pnacl_runtime functions = {
      load, unload, create, enter, stop, destroy, handle_signal, enter_tentatively, proceed, create_for_debugger, start_of};
  relocate_runtime();
  read_auxiliary_vector(auxiliary);
  identify_executable("/proc/self/exe");
  null_device = host_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
  open_zones();
  sys(getrandom, &last_thread_id, sizeof last_thread_id, 0);
  return &functions;
}

__asm__(".text\n.p2align 4\n.globl pnacl_entry\npnacl_entry:\n" JUMP "_start\n.p2align 4\n" JUMP "pnacl_open\n");
