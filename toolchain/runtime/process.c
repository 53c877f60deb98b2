/* The services for the process as a whole, and for time. */

static int service_exit(int status) { leave(status); }

static int service_die(int signal) {
  bool survivable = (signal >= SIGCHLD && signal <= SIGURG) || signal == SIGWINCH;
  if (signal < 1 || signal > SIGRTMAX || survivable) return -EINVAL;
  if (pnacl_canary != CANARY) leave(STATUS_RUNTIME);
  /* qemu would add a line to the standard error. */
  sys(close, 2);
  /* It also renumbers the real-time signals, so those end with the status that a shell would show. */
  if (signal < 32) {
    host_on_signal(signal, SIG_DFL, 0);
    sys(kill, sys(getpid, 0), signal);
    sys(clock_nanosleep, 1, 0, &(struct pnacl_time){.seconds = 1}); /* another thread may take it */
  }
  leave(128 + signal);
}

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

static volatile address pending_words[32];

static void record_signal(int signal) {
  address at = pending_words[signal];
  if (check_futex(at, PROT_WRITE) < 0) return;
  __atomic_fetch_or((uint32_t *)native(at), 1u << (signal - 1), __ATOMIC_SEQ_CST);
  sys(futex, at, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static int service_signal_action(int signal, int action, address pending) {
  const uint32_t from_outside =
      1 << SIGHUP | 1 << SIGINT | 1 << SIGQUIT | 1 << SIGUSR1 | 1 << SIGUSR2 | 1 << SIGTERM | 1 << SIGWINCH;
  if ((unsigned)signal >= COUNT(pending_words) || !(from_outside >> signal & 1)) return -EINVAL;
  switch (action) {
  case PNACL_SIGNAL_DEFAULT: host_on_signal(signal, SIG_DFL, 0); return 0;
  case PNACL_SIGNAL_IGNORE: host_on_signal(signal, SIG_IGN, 0); return 0;
  case PNACL_SIGNAL_RECORD:
    TRY(check_futex(pending, PROT_WRITE));
    pending_words[signal] = pending;
    host_on_signal(signal, (void *)record_signal, 0);
    return 0;
  }
  return -EINVAL;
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
  int result = sys(clock_nanosleep, clock, absolute != 0, &wanted, &remaining);
  if (result == -EINTR && left && !absolute) TRY(copy_out(left, &remaining, sizeof remaining));
  return result;
}
