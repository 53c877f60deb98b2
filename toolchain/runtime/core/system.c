/* The services that ask about the system, and those for time. */

static int service_yield(void) { return sys(sched_yield, 0); }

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

static int service_arguments(address buffer, uint32_t size) { return copy_strings(self->arguments, buffer, size); }

static int service_environment(address buffer, uint32_t size) { return copy_strings(self->variables, buffer, size); }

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
    int filled = sys(getrandom, native(buffer), size, 0);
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
