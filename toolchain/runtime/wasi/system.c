/* The services that ask about the system, and those for time. */

enum { PROCESS_ID = 2 }; /* WASI has none, and 1 would be init's */

/* Declares `text`, with the host's arguments or environment, and `total`, its size. A host in JavaScript may count
 * UTF-16 for the size, and then write UTF-8. */
#define HOST_STRINGS(kind)                                                                         \
  size_t count = 0, total = 0;                                                                     \
  kind##_sizes_get(&count, &total);                                                                \
  char *list[count + 1], text[3 * total + 1];                                                      \
  total = count && !kind##_get(list, text) ? list[count - 1] + length_of(list[count - 1]) + 1 - text : 0

static int copy_if_fits(address buffer, uint32_t size, const char *text, uint32_t total) {
  if (total > size) return total;
  BYTES(to, buffer, total, PROT_WRITE);
  return __builtin_memcpy(to, text, total), total;
}

int pnacl_service_arguments(address buffer, uint32_t size) {
  HOST_STRINGS(args);
  return copy_if_fits(buffer, size, text, total);
}

int pnacl_service_environment(address buffer, uint32_t size) {
  HOST_STRINGS(environ);
  return copy_if_fits(buffer, size, text, total);
}

int pnacl_service_sanitizer_options(uint32_t which, address buffer, uint32_t size) {
  static const char *const names[] = {"ASAN_OPTIONS=", "LSAN_OPTIONS=", "UBSAN_OPTIONS="};
  if (which >= COUNT(names)) return -EINVAL;
  HOST_STRINGS(environ);
  for (size_t i = 0; total && i < count; i++) {
    const char *value = after(list[i], names[which]);
    if (value && *value) return copy_if_fits(buffer, size, value, length_of(value) + 1);
  }
  return 0;
}

int pnacl_service_process_id(void) { return PROCESS_ID; }

int pnacl_service_thread_id(void) { return PROCESS_ID + (this_thread() - threads); }

int pnacl_service_cpu_count(void) { return PNACL_THREADS && settings.cpus ? settings.cpus : 1; }

int pnacl_service_yield(void) { return PNACL_THREADS ? from_host(sched_yield()) : 0; }

int pnacl_service_random(address buffer, uint32_t size) {
  BYTES(to, buffer, size, PROT_WRITE);
  return from_host(random_get(to, size));
}

/* Where the host has no clock for CPU time, the time since the first reading stands in, as in wasi-libc. */
static int read_clock(int clock, uint64_t *time) {
  static uint64_t first;
  int error = clock_time_get(clock, 1, time);
  if (clock <= CLOCK_MONOTONIC || (!error && *time)) return from_host(error);
  LOCKED;
  error = clock_time_get(CLOCK_MONOTONIC, 1, time);
  *time -= first = first ?: *time;
  return from_host(error);
}

int pnacl_service_clock(int clock, address result) {
  uint64_t time;
  if ((unsigned)clock > CLOCK_THREAD_CPU) return -EINVAL;
  OUT(struct pnacl_time, now, result);
  TRY(read_clock(clock, &time));
  return *now = split_time(time), 0;
}

int pnacl_service_cpu_times(address user, address system) {
  OUT(struct pnacl_time, in_system, system);
  *in_system = (struct pnacl_time){0};
  return pnacl_service_clock(CLOCK_PROCESS_CPU, user);
}

int pnacl_service_sleep(int clock, int absolute, address given, address left) {
  if ((unsigned)clock > CLOCK_MONOTONIC) return -EINVAL;
  if (!given) return -EFAULT;
  TIME(deadline, given);
  if (!absolute) deadline = deadline_after(deadline), clock = CLOCK_MONOTONIC;
  LOCKED;
  int result = -ETIMEDOUT;
  for (int64_t time; result == -ETIMEDOUT;) {
    if (!(time = time_until(deadline, clock))) return 0;
    result = block(&deadline, time);
  }
  if (result == -EINTR && left && !absolute) {
    OUT(struct pnacl_time, remaining, left);
    *remaining = split_time(time_until(deadline, clock));
  }
  return result;
}
