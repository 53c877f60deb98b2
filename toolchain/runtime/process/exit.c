/* Ending the process. */

/* A word outside the sandbox, at a known address, that only a broken sandbox lets a program change. */
#define CANARY 0x7972616e61634e50
volatile uint64_t pnacl_canary = CANARY;

static _Noreturn void leave(int status) {
  static const char complaint[] = "pnacl: error: the runtime's own memory was overwritten\n";
  if (pnacl_canary != CANARY) {
    sys(write, 2, complaint, sizeof complaint - 1);
    status = STATUS_RUNTIME;
  }
  for (;;) sys(exit_group, status);
}

static int speaking;
static bool has_spoken; /* and lets the other threads go on */

/* The wait has an end, since the speaker may be this very thread, interrupted or stuck on a full pipe. */
static void await_speaker(void) { sys(clock_nanosleep, 1, 0, &(struct pnacl_time){.seconds = 2}); }

/* Prints the strings as one line, and returns true. Of several threads, only the first speaks. */
static bool speak(const char *prefix, const char **texts) {
  struct iovec parts[12] = {{(void *)prefix, length_of(prefix)}};
  size_t count = 1;
  for (; *texts && count < COUNT(parts) - 1; texts++) parts[count++] = (struct iovec){(void *)*texts, length_of(*texts)};
  parts[count++] = (struct iovec){"\n", 1};
  if (__atomic_exchange_n(&speaking, 1, __ATOMIC_RELAXED)) return await_speaker(), false;
  return sys(writev, 2, parts, count), true;
}

static _Noreturn void refuse(const char **texts) {
  speak("pnacl: error: ", texts);
  leave(STATUS_RUNTIME);
}

static int service_exit(int status) {
  /* Another thread may be amid its backtrace. */
  if (__atomic_load_n(&speaking, __ATOMIC_RELAXED) && !__atomic_load_n(&has_spoken, __ATOMIC_SEQ_CST)) await_speaker();
  leave(status);
}
