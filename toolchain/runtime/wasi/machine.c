/* The translated code, and the pointers and times that it hands to a service. */

extern const struct {
  uint32_t bias;
  address read_only_end, data_end, exports;
} pnacl_program;

void pnacl_enter_start(void), pnacl_enter_thread(address argument), pnacl_enter_call(address frame);

enum { STACK_POINTER, STACK_LIMIT, THREAD_POINTER, UNWINDING };
uint32_t pnacl_thread_word(int which);
void pnacl_set_thread_word(int which, uint32_t value);

#define EXPORT(name) __attribute__((export_name(name)))
#define UNUSED __attribute__((unused))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* What a host has said through pnacl_configure. */
static struct {
  uint32_t most_pages, cpus;
  bool reports; /* it words traps and fatal signals itself */
} settings;

static void *linear(address at) { return (void *)(at - pnacl_program.bias); }

/* Gives null for a bad pointer. A page that is not mapped counts as good, as it does for the program's own accesses. */
static void *reach(address at, uint32_t size, int access) {
  address lowest = access == PROT_WRITE ? pnacl_program.read_only_end : DATA_START;
  if (!size) at = lowest;
  return at >= lowest && at <= MEMORY_SIZE && size <= MEMORY_SIZE - at ? linear(at) : NULL;
}

/* Each declares a pointer to the program's memory for the rest of a service. */
#define BYTES(name, at, size, access)                                                              \
  char *name = reach(at, size, access);                                                            \
  if (!name) return -EFAULT
#define IN(type, name, at)                                                                         \
  const type *name = reach(at, sizeof(type), PROT_READ);                                           \
  if (!name) return -EFAULT
#define OUT(type, name, at)                                                                        \
  type *name = reach(at, sizeof(type), PROT_WRITE);                                                \
  if (!name) return -EFAULT

#include "../core/text.c"

#define SECOND 1000000000
#define FOREVER INT64_MAX

/* Gives nanoseconds, FOREVER for null, or an error. */
static int64_t read_time(address at) {
  if (!at) return FOREVER;
  IN(struct pnacl_time, time, at);
  if (time->seconds < 0 || (uint64_t)time->nanoseconds >= SECOND) return -EINVAL;
  return time->seconds < FOREVER / SECOND ? time->seconds * SECOND + time->nanoseconds : FOREVER;
}

#define TIME(name, at)                                                                             \
  int64_t name = read_time(at);                                                                    \
  if (name < 0) return name

static struct pnacl_time split_time(uint64_t time) { return (struct pnacl_time){time / SECOND, time % SECOND}; }

static int64_t now_on(int clock) {
  uint64_t time = 0;
  clock_time_get(clock, 1, &time);
  return time;
}

static int64_t deadline_after(int64_t time) { return time > FOREVER / 2 ? FOREVER : now_on(CLOCK_MONOTONIC) + time; }

static int64_t time_until(int64_t deadline, int clock) {
  int64_t left = deadline == FOREVER ? FOREVER : deadline - now_on(clock);
  return MAX(left, 0);
}
