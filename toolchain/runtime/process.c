/* The services for the process as a whole, and for time. */

static int service_exit(int status) { leave(status); }

static int copy_strings(char **strings, address buffer, uint32_t size) {
  uint32_t total = 0;
  for (char **s = strings; *s; s++) total += length_of(*s) + 1;
  for (; *strings && total <= size; strings++) {
    uint32_t length = length_of(*strings) + 1;
    TRY(copy_out(buffer, *strings, length));
    buffer += length;
  }
  return total;
}

static int service_arguments(address buffer, uint32_t size) { return copy_strings(host.arguments, buffer, size); }

static int service_environment(address buffer, uint32_t size) { return copy_strings(host.variables, buffer, size); }

static int service_process_id(void) { return sys(getpid, 0); }

static int service_cpu_count(void) {
  word mask[1024 / sizeof(word)] = {0};
  int count = 0;
  sys(sched_getaffinity, 0, sizeof mask, mask);
  for (size_t i = 0; i < COUNT(mask); i++)
    for (; mask[i]; mask[i] >>= 1) count += mask[i] & 1;
  return count ? count : 1;
}

static int service_random(address buffer, uint32_t size) {
  TRY(check(buffer, size, PROT_WRITE));
  while (size) {
    int filled = sys(getrandom, buffer, size, 0);
    if (filled == -EINTR) continue;
    TRY(filled);
    buffer += filled, size -= filled;
  }
  return 0;
}

static int service_clock(int clock, address now) {
  struct pnacl_time time = {0};
  if ((unsigned)clock > 3) return -EINVAL; /* other numbers name other processes' clocks */
  TRY(read_clock(clock, &time));
  return copy_out(now, &time, sizeof time);
}

static int copy_out_timeval(address to, struct timeval time) {
  return copy_out(to, &(struct pnacl_time){time.seconds, time.microseconds * 1000}, sizeof(struct pnacl_time));
}

/* Rounds up to microseconds, and down to what every ISA's kernel takes. */
static int copy_in_timeval(struct timeval *to, address from) {
  struct pnacl_time time;
  TRY(copy_time(&time, from));
  long microseconds = ((long)time.nanoseconds + 999) / 1000;
  if (time.seconds >= INT32_MAX) *to = (struct timeval){INT32_MAX, 0};
  else *to = (struct timeval){time.seconds + microseconds / 1000000, microseconds % 1000000};
  return 0;
}

static int service_interval_timer(int which, address given, address old) {
  enum { FIRST = sizeof(struct pnacl_time) }; /* the offset of pnacl_timer's second field */
  struct { struct timeval repeat, first; } timer, before;
  if ((unsigned)which > 2) return -EINVAL;
  if (given) {
    TRY(copy_in_timeval(&timer.repeat, given));
    TRY(copy_in_timeval(&timer.first, given + FIRST));
  }
  TRY(given ? sys(setitimer, which, &timer, &before) : sys(getitimer, which, &before));
  if (!old) return 0;
  TRY(copy_out_timeval(old, before.repeat));
  return copy_out_timeval(old + FIRST, before.first);
}

static int service_cpu_times(address user, address system) {
  struct { struct timeval user, system; long counters[14]; } usage;
  TRY(sys(getrusage, 0, &usage));
  TRY(copy_out_timeval(user, usage.user));
  return copy_out_timeval(system, usage.system);
}

static int service_sleep(int clock, int absolute, address time, address left) {
  struct pnacl_time wanted, remaining = {0};
  if ((unsigned)clock > 1) return -EINVAL;
  TRY(copy_time(&wanted, time));
  int result = blocking_sys(clock_nanosleep, clock, absolute != 0, &wanted, &remaining);
  if (result == -EINTR && left && !absolute) TRY(copy_out(left, &remaining, sizeof remaining));
  return result;
}
