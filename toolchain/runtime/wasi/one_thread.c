/* What threads.c gives, for a module without threads. Nothing can end a wait early here. */

static struct thread {
  address inbox, alerts;
  uint64_t blocked_signals;
} threads[1];

enum { thread_count = 1 };

#define LOCKED (void)0
#define UNLOCKED(call) (call)

static struct thread *this_thread(void) { return threads; }
static bool is_running(const struct thread *thread UNUSED) { return true; }
static void interrupt(struct thread *thread UNUSED) {}
static void wake_all(const void *key UNUSED) {}

static int block(const void *key UNUSED, int64_t time) {
  struct subscription clock = {.type = EVENT_CLOCK, .source = CLOCK_MONOTONIC, .timeout = MIN(time, FOREVER / 2)};
  struct event event;
  size_t count;
  return from_host(poll_oneoff(&clock, &event, 1, &count)) ?: -ETIMEDOUT;
}

int pnacl_service_futex_wait(address at, int expected, address timeout) {
  IN(int, word, at);
  TIME(time, timeout);
  return at % 4 ? -EINVAL : *word != expected ? -EAGAIN : block(word, time);
}

int pnacl_service_futex_wake(address at UNUSED, int count UNUSED) { return 0; }

int pnacl_service_futex_requeue(address at UNUSED, int wake UNUSED, int move UNUSED, address to UNUSED) { return 0; }

int pnacl_service_thread_create(address top UNUSED, address limit UNUSED, address pointer UNUSED, address argument UNUSED) {
  static bool told;
  if (!told) print("pnacl: this module has no threads: translate with --arch wasm32-threads, for a host that has wasi-threads\n");
  told = true;
  return -EAGAIN;
}

int pnacl_service_thread_exit(address clear_word UNUSED) { leave(0); }
