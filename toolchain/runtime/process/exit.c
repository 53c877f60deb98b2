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

/* Prints the strings as one line, and ends the process. Of several threads, the first speaks. */
#define STOP(status, ...) stop(status, "pnacl: ", (const char *[]){__VA_ARGS__, NULL})

static _Noreturn void stop(int status, const char *prefix, const char **texts) {
  static int speaking;
  struct iovec parts[12] = {{(void *)prefix, length_of(prefix)}};
  size_t count = 1;
  for (; *texts && count < COUNT(parts) - 1; texts++) parts[count++] = (struct iovec){(void *)*texts, length_of(*texts)};
  parts[count++] = (struct iovec){"\n", 1};
  /* The wait has an end, since the speaker may be this very thread, interrupted or stuck on a full pipe. */
  if (__atomic_exchange_n(&speaking, 1, __ATOMIC_RELAXED))
    sys(clock_nanosleep, 1, 0, &(struct pnacl_time){.seconds = 2});
  else
    sys(writev, 2, parts, count);
  leave(status);
}

static _Noreturn void refuse(const char **texts) { stop(STATUS_RUNTIME, "pnacl: error: ", texts); }

static int service_exit(int status) { leave(status); }
