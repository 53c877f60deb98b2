/* host inside|separate ROUNDS|briefly: runs its tests with instances in its own process, or in others. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "shapes.h"

#include "other_sandbox.h"
#include "shapes_sandbox.h"

#define S(name) shapes_sandbox_##name
#define OK(call) expect(__LINE__, call, 0, "")
#define FAILS(call, code, text) expect(__LINE__, call, PNACL_ERROR_##code, text)

static const pnacl_error *expect(int line, const pnacl_error *e, int code, const char *text) {
  if (e ? (int)e->code == code && strstr(e->message, text) : !code) return e;
  fprintf(stderr, "host.c:%d: want %d \"%s\", got %d \"%s\"\n%s\n", line, code, text, e ? (int)e->code : 0, e ? e->message : "", e ? e->backtrace : "");
  _Exit(1);
}

static int separate;
static int32_t n;

static const pnacl_error *twice(void *user, pnacl_sandbox s, int32_t x, int32_t *result) { return (void)user, (void)s, *result = 2 * x, NULL; }

static const pnacl_error *try_start(pnacl_options options, pnacl_sandbox *s) {
  options.separate_process = separate;
  return S(new)((S(imports)){.host_twice = twice}, &options, s);
}

static pnacl_sandbox start_with(pnacl_options options) {
  pnacl_sandbox s;
  return OK(try_start(options, &s)), s;
}

static pnacl_sandbox start(void) { return start_with((pnacl_options){0}); }

/* Enough calls that the next ones take the short way. */
static pnacl_sandbox warm(pnacl_sandbox s) {
  for (int i = 0; i < 40; i++) OK(S(nothing)(s));
  return s;
}

static pnacl_ptr visitor_of(pnacl_sandbox s, S(visitor) *f, void *user) {
  pnacl_ptr p;
  return OK(S(visitor_new)(s, f, user, &p)), p;
}

static void check_string(pnacl_ptr p, const char *want) {
  char *text;
  OK(pnacl_read_string(p, 100, &text));
  CHECK(!strcmp(text, want));
  free(text);
}

static void check_values(pnacl_sandbox s) {
  double d;
  int64_t sum;
  int truth;
  uint32_t size;
  char text[64] = "abc";
  S(point) p;
  S(wrapped) w;
  pnacl_ptr at;
  OK(S(add)(s, 2, 3, &n)), CHECK(n == 5);
  OK(S(mix)(s, -1, 65535, 1ll << 40, 0.5f, 0.25, 256, &d)), CHECK(d == (1ll << 40) + 65535.75);
  OK(S(is_green)(s, shapes_sandbox_GREEN, &truth)), CHECK(truth == 1);
  OK(S(moved)(s, (S(point)){3, 1.5, 9}, (S(wrapped)){2}, &p)), CHECK(p.tag == -3 && p.x == 3.5 && p.y == 10);
  OK(S(half)(s, (S(wrapped)){3}, &w)), CHECK(w.only == 1.5);
  memset(&p, 0xff, sizeof p);
  OK(S(sum_of_padding)(s, p, &n)), CHECK(n == 0);
  S(flags) f = {5, -100, 3, 1ull << 39};
  OK(S(sum_flags)(s, pnacl_in(&f, sizeof f), (S(tight)){1, 1000}, (S(either)){.text[6] = '!'}, &sum)), CHECK(sum == (1ll << 39) + 909 + '!');
  OK(S(upper)(s, pnacl_inout(text, 2), 2)), CHECK(!strcmp(text, "ABc"));
  OK(S(measure)(s, pnacl_string("four"), &size)), CHECK(size == 4);
  memcpy(&size, "abc", 4), OK(S(measure)(s, pnacl_in(&size, 4), &size)), CHECK(size == 3);
  pnacl_value rest[] = {pnacl_int32(-1), pnacl_double(2.5), pnacl_pointer(pnacl_string("x")), pnacl_int64(1ll << 33)};
  OK(S(format)(s, pnacl_inout(text, sizeof text), sizeof text, pnacl_string("%d %g %s %lld"), rest, 4, NULL)), CHECK(!strcmp(text, "-1 2.5 x 8589934592"));
  OK(S(counter)(s, &at)), OK(pnacl_read(at, &n, sizeof n)), CHECK(n == 40);
  OK(S(through_import)(s, 4, &n)), CHECK(n == 8);
  CHECK(shapes_sandbox_SHAPES_LEVEL == SHAPES_LEVEL && shapes_sandbox_SHAPES_MASK == SHAPES_MASK);
}

static void test_values(void) {
  pnacl_sandbox s = start();
  check_values(s), check_values(warm(s));
  OK(pnacl_close(s));
}

static void test_memory(void) {
  enum { LARGE = 3 << 20 };
  pnacl_sandbox s = start_with((pnacl_options){.memory_limit = 32 << 20}), t = start();
  pnacl_ptr p, q;
  pnacl_ref ref;
  S(node) node;
  char *text, *large = memset(malloc(LARGE), 'a', LARGE);
  int could;
  for (int i = 0; i < 12; i++) OK(S(upper)(s, pnacl_inout(large, LARGE), 1)); /* more than the limit, unless the copies are freed */
  CHECK(large[0] == 'A' && large[LARGE - 1] == 'a');
  OK(S(can_allocate)(s, 64 << 20, &could)), CHECK(!could);
  FAILS(pnacl_alloc(s, NULL, 64 << 20, &p), NO_MEMORY, "out of memory");
  OK(S(make_node)(s, pnacl_string("first"), pnacl_out_ptr(&p), NULL));
  OK(pnacl_read(p, &node, sizeof node)), CHECK(node.size == 5 && node.next.address == p.address);
  check_string(pnacl_at(s, node.name), "first");
  OK(S(visitor_call)(s, pnacl_at(s, node.visit), 6, pnacl_null(), &n)), CHECK(n == -6);

  OK(S(greeting)(s, &q)), check_string(q, "hello");
  FAILS(pnacl_read_string(q, 4, &text), BAD_POINTER, "longer than 4");
  FAILS(pnacl_read(pnacl_null(), &n, 4), BAD_POINTER, "null");
  FAILS(pnacl_read(pnacl_offset(p, 512 << 20), &n, 4), BAD_POINTER, "not all mapped");
  FAILS(pnacl_read(pnacl_offset(p, 1ll << 32), &n, 4), BAD_POINTER, "outside");
  FAILS(pnacl_write(p, large, SIZE_MAX), BAD_POINTER, "outside");
  FAILS(pnacl_read(pnacl_string("host"), &n, 4), MISUSE, "only a call");
  FAILS(S(measure)(t, q, NULL), FOREIGN_POINTER, "another instance");
  FAILS(S(measure)(warm(t), q, NULL), FOREIGN_POINTER, "another instance");
  FAILS(pnacl_ref_of(t, q, &ref), FOREIGN_POINTER, "another instance");
  OK(pnacl_close(s)), OK(pnacl_close(t));
  pnacl_sandbox later = start(); /* it has the record of a closed one */
  FAILS(S(nothing)(t), CLOSED, "closed");
  FAILS(pnacl_read(p, &n, 4), CLOSED, "closed");
  FAILS(pnacl_close(t), CLOSED, "closed");
  FAILS(S(nothing)((pnacl_sandbox){0}), CLOSED, "never made");
  OK(pnacl_close(later));
  free(large);
}

static void test_two_libraries(void) {
  pnacl_sandbox s = start(), other;
  OK(other_sandbox_new(&(pnacl_options){.separate_process = separate}, &other));
  OK(other_sandbox_add(other, 1, 2, &n)), CHECK(n == 103);
  FAILS(other_sandbox_add(warm(s), 1, 2, &n), MISUSE, "another library");
  OK(pnacl_close(other)), OK(pnacl_close(s));
  FAILS(S(new)((S(imports)){0}, NULL, &s), MISUSE, "imports host_twice");
}

#define VISITOR(name) \
  static const pnacl_error *name(__attribute__((unused)) void *user, __attribute__((unused)) pnacl_sandbox s, __attribute__((unused)) int32_t x, \
                                 __attribute__((unused)) pnacl_ptr context, __attribute__((unused)) int32_t *result)

VISITOR(descend) { return x ? S(visit)(s, *(pnacl_ptr *)user, x - 1, context, result) : NULL; }
VISITOR(jump) { return S(raise_error)(s, 17); }
VISITOR(throws) { return FAILS(S(throw_error)(s, 23), UNWINDING, "unwinding"), NULL; }
VISITOR(refuse) { return pnacl_fail("not today"); }
VISITOR(add_ten) { return S(add)(s, x, 10, result); }
VISITOR(close_own) { return pnacl_close(s); }
VISITOR(call_another) { return S(add)(warm(*(pnacl_sandbox *)user), x, x, result); }
VISITOR(announce) { return CHECK(write(*(int *)user, "", 1) == 1), NULL; }

static const pnacl_error *step(void *user, pnacl_sandbox s, S(point) p, pnacl_ptr text, S(point) *result) {
  uint32_t size;
  const pnacl_error *e = S(measure)(s, text, &size);
  return (void)user, p.y += size, *result = p, e;
}

static void test_callbacks(void) {
  pnacl_sandbox s = warm(start()), t = start();
  pnacl_ptr self = visitor_of(s, descend, &self), f;
  S(point) p;
  OK(S(visit)(s, self, 500, pnacl_null(), &n)), CHECK(n == 501);
  OK(S(protect)(s, visitor_of(s, jump, NULL), &n)), CHECK(n == 17);
  OK(S(catching)(s, visitor_of(s, throws, NULL), &n)), CHECK(n == 23);
  OK(S(in_threads)(s, visitor_of(s, add_ten, NULL), 4, &n)), CHECK(n == 44);
  OK(S(visit)(warm(s), visitor_of(s, call_another, &t), 4, pnacl_null(), &n)), CHECK(n == 9);
  OK(S(transform_step_new)(s, step, NULL, &f)), OK(S(transform)(s, f, (S(point)){1, 2, 3}, &p)), CHECK(p.x == 2 && p.y == 6);
  FAILS(S(visit)(s, self, 1 << 30, pnacl_null(), &n), CALLBACK, "nested");
  OK(pnacl_close(s));

  f = visitor_of(t, refuse, NULL);
  CHECK(strstr(FAILS(S(visit)(t, f, 0, pnacl_null(), &n), CALLBACK, "not today")->backtrace, "visit"));
  OK(pnacl_close(t));
  s = start(), f = visitor_of(s, refuse, NULL);
  OK(pnacl_free(f)), FAILS(pnacl_free(f), BAD_POINTER, "was freed");
  FAILS(S(visit)(s, f, 0, pnacl_null(), &n), CALLBACK, "was freed"), OK(pnacl_close(s));
  s = start(), OK(S(transform_step_new)(s, step, NULL, &f));
  FAILS(S(visit)(s, f, 0, pnacl_null(), &n), CALLBACK, "signature"), OK(pnacl_close(s));

  s = start(), FAILS(S(visit)(s, visitor_of(s, close_own, NULL), 0, pnacl_null(), &n), CLOSED, "closed it");
  s = warm(start()), FAILS(S(visit)(s, visitor_of(s, close_own, NULL), 0, pnacl_null(), &n), CLOSED, "closed it");
  s = start(), FAILS(S(in_threads)(s, visitor_of(s, close_own, NULL), 1, &n), CLOSED, "closed it");
}

static void end_failed(pnacl_sandbox s) { FAILS(S(add)(s, 1, 2, &n), FAILED, "takes no more calls"), CHECK(n == 0), OK(pnacl_close(s)); }

static void test_failures(void) {
  pnacl_sandbox s;
  CHECK(strstr(FAILS(S(crash)(s = warm(start()), pnacl_null()), TRAPPED, "trap")->backtrace, "crash")), end_failed(s);
  FAILS(S(recurse)(s = start(), 0, &n), TRAPPED, "stack overflow"), end_failed(s);
  CHECK(FAILS(S(quit)(s = start(), 3), EXITED, "status 3")->status == 3), end_failed(s);
  FAILS(S(fail_assertion)(s = start()), SIGNALLED, "counter < 0"), end_failed(s);
  FAILS(S(throw_error)(s = start(), 1), SIGNALLED, "signal 6"), end_failed(s);
  OK(pnacl_set_time_limit(s = warm(start()), 1000000)), OK(S(nothing)(s)), OK(pnacl_set_time_limit(s, 30));
  FAILS(S(spin)(s, pnacl_null()), TIME_LIMIT, "time limit"), end_failed(s);
}

struct job { pnacl_sandbox s; int pipe[2], code; };

static void *spin_until_stopped(void *argument) {
  struct job *job = argument;
  return expect(__LINE__, S(spin)(warm(job->s), visitor_of(job->s, announce, job->pipe + 1)), job->code, "stopped"), NULL;
}

static void *bump_often(void *argument) {
  for (int i = 0; i < (separate ? 50 : 5000); i++) OK(S(bump)(*(pnacl_sandbox *)argument, NULL));
  return NULL;
}

static void *bump_until_closed(void *argument) {
  const pnacl_error *e;
  while (!(e = S(bump)(*(pnacl_sandbox *)argument, NULL))) {}
  return CHECK(e->code == PNACL_ERROR_CLOSED), NULL;
}

/* The threads start with every signal blocked, as a server's often do. */
static pthread_t spawn(void *(*run)(void *), void *argument) {
  pthread_t thread;
  sigset_t all, old;
  sigfillset(&all), pthread_sigmask(SIG_SETMASK, &all, &old);
  CHECK(!pthread_create(&thread, NULL, run, argument));
  return pthread_sigmask(SIG_SETMASK, &old, NULL), thread;
}

static void *crash_one(void *unused) {
  pnacl_sandbox s = start();
  return FAILS(S(crash)(s, pnacl_null()), TRAPPED, "trap"), OK(pnacl_close(s)), unused;
}

/* It may be interrupted at any point of its way in. */
static void *spin_at_once(void *argument) {
  struct job *job = argument;
  warm(job->s), __atomic_store_n(&job->code, 1, __ATOMIC_SEQ_CST);
  return CHECK(strstr(S(spin)(job->s, pnacl_null())->message, "interrupted")), NULL;
}

static void test_early_interruptions(int rounds) {
  for (int i = 0; i < rounds; i++) {
    struct job job = {start(), {0}, 0};
    pthread_t thread = spawn(spin_at_once, &job);
    while (!__atomic_load_n(&job.code, __ATOMIC_SEQ_CST)) sched_yield();
    OK(pnacl_interrupt(job.s)), pthread_join(thread, NULL), end_failed(job.s);
  }
}

static void test_threads(void) {
  pthread_t threads[6];
  pnacl_sandbox s = warm(start());
  for (int i = 0; i < 6; i++) threads[i] = spawn(bump_often, &s);
  for (int i = 0; i < 6; i++) pthread_join(threads[i], NULL);
  OK(S(bump)(s, &n)), CHECK(n == 41 + 6 * (separate ? 50 : 5000));
  for (int i = 0; i < 3; i++) threads[i] = spawn(bump_until_closed, &s);
  usleep(5000), OK(pnacl_close(s));
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  pthread_join(spawn(crash_one, NULL), NULL);

  for (int closes = 0; closes < 2; closes++) {
    struct job job = {start(), {0}, closes ? PNACL_ERROR_CLOSED : PNACL_ERROR_INTERRUPTED};
    CHECK(!pipe(job.pipe));
    pthread_t thread = spawn(spin_until_stopped, &job);
    CHECK(read(job.pipe[0], &n, 1) == 1);
    OK(S(add)(job.s, 1, 1, &n)), CHECK(n == 2);
    OK(closes ? pnacl_close(job.s) : pnacl_interrupt(job.s));
    pthread_join(thread, NULL), close(job.pipe[0]), close(job.pipe[1]);
    if (!closes) end_failed(job.s);
  }
}

static ptrdiff_t collect(void *text, void *data, size_t size) { return strncat(text, data, size), (ptrdiff_t)size; }

static void test_outside(void) {
  char output[64] = "", path[64] = "a:b=c.XXXXXX";
  int in[2], out[2];
  pnacl_ptr p;
  CHECK(!pipe(in) && write(in[1], "abc", 3) == 3 && !close(in[1]) && mkdtemp(path));
  pnacl_dir dirs[] = {{path, "/rw", 1}, {"/usr", "/ro", 0}};
  const char *variables[] = {"A=1", "A=2", NULL};
  pnacl_sandbox s = start_with((pnacl_options){pnacl_descriptor(in[0]), pnacl_stream_function(collect, output), .dirs = dirs, 2, variables});
  OK(S(echo)(s, &n)), CHECK(n == 3 && !strcmp(output, "ABC"));
  OK(S(variable)(s, pnacl_string("A"), &p)), check_string(p, "2");
  OK(S(variable)(s, pnacl_string("PATH"), &p)), CHECK(pnacl_is_null(p));
  OK(S(write_file)(s, pnacl_string("/rw/file"), &n)), CHECK(n == 1 && !access(strcat(path, "/file"), F_OK));
  OK(pnacl_close(s)), CHECK(!strcmp(output, "ABCbye")), close(in[0]);

  *strrchr(path, '/') = 0, dirs[0].writable = 0;
  s = start_with((pnacl_options){.dirs = dirs, 2});
  OK(S(write_file)(s, pnacl_string("/rw/second"), &n)), CHECK(n == 0), OK(pnacl_close(s));
  FAILS(try_start((pnacl_options){.dirs = &(pnacl_dir){"absent", "/a", 0}, 1}, &s), REFUSED, "absent");
  FAILS(try_start((pnacl_options){.variables = (const char *[]){"PNACL_DIRS=.", NULL}}, &s), MISUSE, "PNACL_");

  /* A pipe without a reader does not end the host, and one without data does not hold it. */
  CHECK(!pipe(in) && !pipe(out) && !close(out[0]) && write(in[1], "abc", 3) == 3 && !close(in[1]));
  s = start_with((pnacl_options){.input = pnacl_descriptor(in[0]), .output = pnacl_descriptor(out[1])});
  FAILS(S(echo)(s, &n), SIGNALLED, "signal 13"), end_failed(s), close(in[0]), close(out[1]);
  CHECK(!pipe(in));
  OK(pnacl_set_time_limit(s = start_with((pnacl_options){.input = pnacl_descriptor(in[0])}), 30));
  FAILS(S(echo)(s, &n), TIME_LIMIT, "time limit"), end_failed(s), close(in[0]), close(in[1]);
}

static int only_child(void) {
  char path[300];
  int child = 0, parent;
  DIR *processes = opendir("/proc");
  for (struct dirent *entry; (entry = readdir(processes));) {
    snprintf(path, sizeof path, "/proc/%s/stat", entry->d_name);
    FILE *file = atoi(entry->d_name) ? fopen(path, "r") : NULL;
    if (file && fscanf(file, "%*d (%*[^)]) %*c %d", &parent) == 1 && parent == getpid()) CHECK(!child), child = atoi(entry->d_name);
    if (file) fclose(file);
  }
  return closedir(processes), CHECK(child > 0), child;
}

static void test_lost_process(void) {
  pnacl_sandbox s = start();
  CHECK(!kill(only_child(), SIGKILL));
  CHECK(strstr(S(spin)(s, pnacl_null())->message, "process ended by signal 9")), end_failed(s);
  signal(SIGCHLD, SIG_IGN); /* the kernel then reaps it */
  OK(S(nothing)(s = start())), OK(pnacl_close(s));
  signal(SIGCHLD, SIG_DFL);
}

static sigjmp_buf recovery;
static struct sigaction replaced;
static int *volatile nowhere;

static void recover(int signal, siginfo_t *info, void *context) { (void)signal, (void)info, (void)context, siglongjmp(recovery, 1); }
static void chain(int signal, siginfo_t *info, void *context) { replaced.sa_sigaction(signal, info, context); }

static void ask_first(int signal, siginfo_t *info, void *context) {
  if (!pnacl_handle_signal(signal, info, context)) siglongjmp(recovery, 2);
}

static void handle(void (*handler)(int, siginfo_t *, void *), struct sigaction *old) {
  CHECK(!sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK}, old));
}

/* The library's fault is an error, and the host's own goes to that handler. */
static void check_faults(pnacl_sandbox s, int handler) {
  FAILS(S(crash)(s, pnacl_null()), TRAPPED, "trap"), OK(pnacl_close(s));
  int got = sigsetjmp(recovery, 1);
  if (!got) *nowhere = 1;
  CHECK(got == handler);
}

/* It must be the first to make an instance. */
static void test_signals(void) {
  handle(recover, NULL);
  pnacl_sandbox a = start(), b = start(), c = start();
  check_faults(a, 1);
  handle(chain, &replaced), check_faults(b, 1);
  handle(ask_first, NULL), check_faults(c, 2);
  handle(recover, NULL), check_faults(start(), 1);
  signal(SIGSEGV, SIG_DFL);
}

static void raise_again(int signal) {
  static int calls;
  calls++ ? _Exit(1) : (void)raise(signal);
}

/* A handler that was set for one signal only does not get the second. */
static void test_one_shot_handler(void) {
  int status;
  pid_t child = fork();
  if (!child) {
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = raise_again, .sa_flags = SA_RESETHAND}, NULL);
    OK(pnacl_close(start())), raise(SIGPIPE), _Exit(2);
  }
  CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
}

static void test_stop_after_ignoring_its_signal(void) {
  pnacl_sandbox s = start();
  signal(SIGURG, SIG_IGN);
  OK(pnacl_set_time_limit(s, 30)), FAILS(S(spin)(s, pnacl_null()), TIME_LIMIT, "time limit"), end_failed(s);
}

static int count_entries(const char *path) {
  int count = 0;
  DIR *dir = opendir(path);
  while (readdir(dir)) count++;
  return closedir(dir), count;
}

static int count_mappings(void) {
  int count = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  for (int c; (c = getc(maps)) != EOF;) count += c == '\n';
  return fclose(maps), count;
}

static void churn(int rounds) {
  for (int i = 0; i < rounds; i++) {
    pnacl_sandbox s = start();
    if (i % 8 == 0) OK(S(in_threads)(s, visitor_of(s, add_ten, NULL), 2, &n)), pthread_join(spawn(crash_one, NULL), NULL);
    if (i % 2) FAILS(S(crash)(s, pnacl_null()), TRAPPED, "trap");
    OK(pnacl_close(s));
  }
}

static void test_nothing_leaks(int rounds) {
  churn(2);
  int mappings = count_mappings(), descriptors = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
  churn(rounds);
  for (int i = 0; i < 3000 && count_entries("/proc/self/task") > threads; i++) usleep(10000);
  CHECK(count_entries("/proc/self/task") <= threads && count_entries("/proc/self/fd") == descriptors);
  CHECK(count_mappings() <= mappings + 16); /* libc keeps a few stacks and arenas */
  CHECK(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void test_many_alive(int count) {
  pnacl_sandbox *all = calloc(count, sizeof *all);
  for (int i = 0; i < count; i++) all[i] = start();
  for (int i = 0; i < count; i++) OK(S(bump)(all[i], &n)), CHECK(n == 41);
  for (int i = 0; i < count; i++) OK(pnacl_close(all[i]));
  free(all);
}

/* For qemu, in which an instance's addresses take a second to reserve. */
static void test_briefly(void) {
  handle(recover, NULL);
  pnacl_sandbox s = start(), t = start();
  pnacl_ptr self = visitor_of(s, descend, &self);
  check_values(s), check_values(warm(s));
  OK(S(visit)(s, self, 20, pnacl_null(), &n)), CHECK(n == 21);
  OK(S(protect)(s, visitor_of(s, jump, NULL), &n)), CHECK(n == 17);
  OK(S(catching)(s, visitor_of(s, throws, NULL), &n)), CHECK(n == 23);
  OK(S(in_threads)(s, visitor_of(s, add_ten, NULL), 2, &n)), CHECK(n == 22);
  pthread_join(spawn(bump_often, &s), NULL);
  check_faults(s, 1);
  OK(pnacl_set_time_limit(t, 30)), FAILS(S(spin)(t, pnacl_null()), TIME_LIMIT, "time limit"), end_failed(t);
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  separate = !strcmp(argv[1], "separate");
  if (!strcmp(argv[2], "briefly")) return test_briefly(), puts("passed"), 0;
  test_signals();
  test_one_shot_handler();
  test_stop_after_ignoring_its_signal();
  test_values();
  test_memory();
  test_two_libraries();
  test_callbacks();
  test_failures();
  test_threads();
  test_early_interruptions(atoi(argv[2]) / 8);
  test_outside();
  if (separate) test_lost_process();
  test_nothing_leaks(atoi(argv[2]));
  test_many_alive(atoi(argv[2]));
  puts("passed");
}
