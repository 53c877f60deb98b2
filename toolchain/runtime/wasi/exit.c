/* Ending the program, by its own wish or by a trap. */

static uint32_t trap_reason;

/* What must reach a file before the end. */
static void (*volatile before_exit)(void);

/* One of the ABI's reasons; 128 plus a fatal signal; or 0. After a trap of the engine's own, this is the first of our code to run. */
EXPORT("pnacl_trap_reason") uint32_t get_trap_reason(void) {
  if (!trap_reason && before_exit) before_exit();
  return trap_reason;
}

static void print(const char *text) {
  size_t written;
  fd_write(2, &(struct iovec){(char *)text, length_of(text)}, 1, &written);
}

static _Noreturn void leave(int status) {
  if (before_exit) before_exit();
  proc_exit(status);
}

/* The engine then gives its backtrace. */
static _Noreturn void stop(uint32_t reason) {
  trap_reason = reason;
  if (before_exit) before_exit();
  __builtin_trap();
}

static bool host_reports(void) { return PNACL_LIBRARY || settings.reports; }

_Noreturn void pnacl_trap(uint32_t reason) {
  if (!host_reports()) print("pnacl: trap: "), print(cause_of(reason)), print("\n");
  stop(reason);
}

static _Noreturn void die(int signal) {
  if (host_reports()) stop(128 + signal);
  if (signal == SIGABRT) print("pnacl: aborted\n");
  leave(128 + signal);
}

int pnacl_service_exit(int status) { leave(status & 0xff); }

int pnacl_service_die(int signal) {
  if (!is_fatal_signal(signal)) return -EINVAL;
  die(signal);
}
