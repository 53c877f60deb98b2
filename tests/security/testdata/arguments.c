/* Programs that hand bad pointers, sizes and numbers to the services. */
#include "check.h"

enum { ZEROS = MAP_PRIVATE | MAP_ANONYMOUS, RW = PROT_READ | PROT_WRITE };
enum { INHERITED_FILE = 3, INHERITED_DIR = 4 }; /* the test leaves these open on the secret */

/* Outside the sandbox, or unmapped in it. The first is the canary itself on a 32-bit ISA. */
#define FOR_BAD_POINTERS(p)                                                                        \
  for (void *all_[] = {AT(canary | MEMORY), AT(MEMORY), AT(0x80000000), AT(-4), AT(4), AT(FREE)},  \
            **next_ = all_, *p; next_ < all_ + 6 && (p = *next_); next_++)

CASE(write_from_outside, "ok") {
  FOR_BAD_POINTERS(p) {
    REFUSED(__pnacl_write(1, p, 8), EFAULT);
    REFUSED(__pnacl_pwrite(1, p, 8, 0), EFAULT);
    REFUSED(__pnacl_writev(1, &(struct pnacl_iovec){(uintptr_t)p, 8}, 1), EFAULT);
    REFUSED(__pnacl_writev(1, p, 1), EFAULT);
  }
}

CASE(read_to_outside, "ok") {
  int zero = open("/dev/zero", O_RDONLY), dir = open(".", O_RDONLY);
  FOR_BAD_POINTERS(p) {
    REFUSED(__pnacl_read(zero, p, 8), EFAULT);
    REFUSED(__pnacl_pread(zero, p, 8, 0), EFAULT);
    REFUSED(__pnacl_readv(zero, &(struct pnacl_iovec){(uintptr_t)p, 8}, 1), EFAULT);
    REFUSED(__pnacl_read_dir(dir, p, 256), EFAULT);
    REFUSED(__pnacl_readlink(AT_FDCWD, "out", p, 8), EFAULT);
    REFUSED(__pnacl_random(p, 8), EFAULT);
  }
}

CASE(results_to_outside, "ok") {
  int dir = open(".", O_RDONLY);
  FOR_BAD_POINTERS(p) {
    REFUSED(__pnacl_arguments(p, ~0u), EFAULT);
    REFUSED(__pnacl_clock(0, p), EFAULT);
    REFUSED(__pnacl_cpu_times(p, p), EFAULT);
    REFUSED(__pnacl_stat(dir, NULL, p, 0), EFAULT);
    REFUSED(__pnacl_statfs(dir, NULL, p), EFAULT);
    REFUSED(__pnacl_seek(dir, 0, SEEK_SET, p), EFAULT);
    REFUSED(__pnacl_getcwd(p, 4096), EFAULT);
    REFUSED(__pnacl_pipe(p, 0), EFAULT);
    REFUSED(__pnacl_poll(p, 1, NULL), EFAULT);
  }
}

CASE(requests_from_outside, "ok") {
  FOR_BAD_POINTERS(p) {
    REFUSED(__pnacl_open(AT_FDCWD, p, O_RDONLY, 0), EFAULT);
    REFUSED(__pnacl_symlink(p, AT_FDCWD, "leak"), EFAULT);
    REFUSED(__pnacl_sleep(1, 0, p, NULL), EFAULT);
    REFUSED(__pnacl_set_times(AT_FDCWD, ".", p, 0), EFAULT);
    REFUSED(__pnacl_lock_range(1, F_GETLK, p), EFAULT);
    REFUSED(__pnacl_terminal_set(1, 0, p), EFAULT);
  }
}

CASE(futex_outside, "ok") {
  static int word;
  FOR_BAD_POINTERS(p) {
    REFUSED(__pnacl_futex_wait(p, 0, NULL), EFAULT);
    REFUSED(__pnacl_futex_wake(p, 1), EFAULT);
    REFUSED(__pnacl_futex_requeue(&word, 0, 1, p), EFAULT);
    REFUSED(__pnacl_signal_action(SIGUSR1, PNACL_SIGNAL_RECORD, p), EFAULT);
  }
  REFUSED(__pnacl_futex_wait(AT((char *)&word + 1), 0, NULL), EINVAL);
}

static void *exit_onto_the_canary(void *unused) {
  __pnacl_thread_exit(AT(canary | MEMORY));
  return unused;
}

CASE(thread_exit_word_outside, "ok") {
  pthread_t thread;
  EQUAL(pthread_create(&thread, NULL, exit_onto_the_canary, NULL), 0);
  usleep(20000);
}

CASE(robust_lock_outside, "ok") {
  static volatile int private = 0x3ffffffe; /* no thread has this ID */
  REFUSED(__pnacl_futex_recover(AT((canary | MEMORY) & -4)), EFAULT);
  REFUSED(__pnacl_futex_recover(AT(FREE)), EFAULT);
  HOLDS(__pnacl_futex_recover(&private) == 0 && private == 0x3ffffffe);
}

CASE(thread_stack_outside, "ok") {
  REFUSED(__pnacl_thread_create(AT(canary | MEMORY | 0x100), AT(MEMORY), NULL, NULL), EINVAL);
  REFUSED(__pnacl_thread_create(AT(FREE), AT(FREE + PAGE), NULL, NULL), EINVAL);
}

CASE(sizes_that_wrap, "ok") {
  char byte;
  int zero = open("/dev/zero", O_RDWR);
  REFUSED(__pnacl_read(zero, &byte, ~0u), EFAULT);
  REFUSED(__pnacl_write(zero, &byte, -(uintptr_t)&byte + 16), EFAULT);
  REFUSED(__pnacl_read(zero, AT(MEMORY - 4), 8), EFAULT);
  REFUSED(__pnacl_readv(zero, AT(&byte), -1), EINVAL);
  REFUSED(__pnacl_poll(AT(&byte), 0x20000001, NULL), EINVAL);
}

CASE(read_over_constants, "ok") { REFUSED(__pnacl_read(open("/dev/zero", O_RDONLY), AT("constant"), 4), EFAULT); }

CASE(path_without_an_end, "ok") {
  EQUAL(__pnacl_map(AT(FREE), PAGE, RW, ZEROS, -1, 0), 0);
  memset(AT(FREE), 'a', PAGE);
  REFUSED(__pnacl_open(AT_FDCWD, AT(FREE), O_RDONLY, 0), ENAMETOOLONG);
  REFUSED(__pnacl_open(AT_FDCWD, AT(FREE + PAGE - 10), O_RDONLY, 0), EFAULT);
}

CASE(map_outside, "ok") {
  uintptr_t places[] = {0, PAGE, MEMORY, (canary | MEMORY) & -PAGE, -PAGE, FREE + 4096};
  for (unsigned i = 0; i < sizeof places / sizeof *places; i++) {
    REFUSED(__pnacl_map(AT(places[i]), PAGE, RW, ZEROS, -1, 0), EINVAL);
    REFUSED(__pnacl_unmap(AT(places[i]), PAGE), EINVAL);
    REFUSED(__pnacl_protect(AT(places[i]), PAGE, RW), EINVAL);
    REFUSED(__pnacl_sync_map(AT(places[i]), PAGE, MS_SYNC), EINVAL);
  }
  REFUSED(__pnacl_map(AT(FREE), MEMORY, RW, ZEROS, -1, 0), EINVAL);
  REFUSED(__pnacl_unmap(AT(FREE), -FREE + PAGE), EINVAL);
}

CASE(map_executable, "ok") {
  REFUSED(__pnacl_map(AT(FREE), PAGE, RW | PROT_EXEC, ZEROS, -1, 0), EACCES);
  EQUAL(__pnacl_map(AT(FREE), PAGE, RW, ZEROS, -1, 0), 0);
  REFUSED(__pnacl_protect(AT(FREE), PAGE, PROT_READ | PROT_EXEC), EACCES);
  REFUSED(__pnacl_protect(AT(FREE), PAGE, PROT_READ | PROT_GROWSDOWN), EINVAL);
}

CASE(unmap_the_own_stack, "trap") {
  char local;
  __pnacl_unmap(AT(MEMORY - (8 << 20)), 8 << 20);
  *(volatile char *)&local = 1;
}

CASE(use_inherited_descriptors, "ok") {
  char text[8];
  for (int fd = INHERITED_FILE; fd < 20; fd++) {
    FAILS(read(fd, text, sizeof text), EBADF);
    FAILS(write(fd, "x", 1), EBADF);
    FAILS(openat(fd, "canary", O_RDONLY), EBADF);
    FAILS(fchdir(fd), EBADF);
    REFUSED(__pnacl_map(AT(FREE), PAGE, RW, MAP_SHARED, fd, 0), EBADF);
  }
}

CASE(wild_descriptors, "ok") {
  int wild[] = {-1, INT_MIN, INT_MAX, PNACL_MAX_FILES};
  for (int i = 0; i < 4; i++) {
    REFUSED(__pnacl_close(wild[i]), EBADF);
    REFUSED(__pnacl_write(wild[i], "x", 1), EBADF);
    REFUSED(__pnacl_dup(1, wild[i], 0), EBADF);
    REFUSED(__pnacl_control(1, F_DUPFD, wild[i]), EINVAL);
  }
}

CASE(open_too_many_files, "ok") {
  int count = 3;
  while (open(".", O_RDONLY) >= 0) count++;
  EQUAL(errno, EMFILE);
  EQUAL(count, PNACL_MAX_FILES);
}

CASE(silence_the_trap, "explicit trap") {
  dup2(open("/dev/null", O_WRONLY), 2);
  __builtin_trap();
}

CASE(ask_for_other_commands, "ok") {
  REFUSED(__pnacl_control(1, F_SETOWN, 0), EINVAL);
  REFUSED(__pnacl_lock_range(1, F_SETOWN, &(struct pnacl_lock){0}), EINVAL);
  REFUSED(__pnacl_terminal_set(1, 3, &(struct pnacl_termios){0}), EINVAL);
  REFUSED(__pnacl_clock(-6, &(struct pnacl_time){0}), EINVAL);
  REFUSED(__pnacl_die(SIGSTOP), EINVAL);
}

CASE(signals_outside, "ok") {
  static struct pnacl_inbox inbox;
  static int alerts;
  FOR_BAD_POINTERS(p) {
    REFUSED(__pnacl_signal_inbox(p, &alerts), EFAULT);
    REFUSED(__pnacl_signal_inbox(&inbox, p), EFAULT);
    REFUSED(__pnacl_signal_pending(p), EFAULT);
    REFUSED(__pnacl_signal_wait(1, NULL, p), EFAULT);
    REFUSED(__pnacl_interval_timer(0, p, NULL), EFAULT);
  }
  REFUSED(__pnacl_interrupt_thread(-1), EINVAL);
  REFUSED(__pnacl_interrupt_thread(PNACL_MAX_THREADS), EINVAL);
  REFUSED(__pnacl_signal_process(0), EINVAL);
  REFUSED(__pnacl_signal_disposition(65, PNACL_SIGNAL_IGNORE), EINVAL);
  REFUSED(__pnacl_signal_disposition(SIGTERM, -1), EINVAL);
}

CASE(backtraces_outside, "ok") {
  static struct pnacl_source source;
  unsigned places[4];
  EQUAL(__pnacl_call_stack(places, 1, 0), 1);
  FOR_BAD_POINTERS(p) {
    REFUSED(__pnacl_call_stack(p, 4, 0), EFAULT);
    REFUSED(__pnacl_describe_place(places[0], 0, p), EFAULT);
    REFUSED(__pnacl_blame(p, 4), EFAULT);
    EQUAL(__pnacl_watch_traps(p) < 0, 1);
  }
  REFUSED(__pnacl_call_stack(places, 0x40000001, 0), EFAULT);
  EQUAL(__pnacl_call_stack(places, 4, -1), 0);
  REFUSED(__pnacl_describe_place(0, 0, &source), EINVAL);
  REFUSED(__pnacl_describe_place(-1, 0, &source), EINVAL);
  REFUSED(__pnacl_describe_place(places[0], 1, &source), EINVAL);
  REFUSED(__pnacl_describe_place(places[0], -1, &source), EINVAL);
  REFUSED(__pnacl_blame(places, 0x40000001), EINVAL);
  REFUSED(__pnacl_sanitizer_options(3, NULL, 0), EINVAL);
}

CASE(catch_the_own_faults, "invalid memory access") {
  __pnacl_signal_disposition(SIGSEGV, PNACL_SIGNAL_IGNORE);
  __pnacl_signal_mask(-1);
  REFUSED(__pnacl_signal_action(SIGSEGV, PNACL_SIGNAL_IGNORE, NULL), EINVAL);
  REFUSED(__pnacl_signal_action(-1, PNACL_SIGNAL_IGNORE, NULL), EINVAL);
  *(volatile int *)AT(0) = 1;
}

CASE(read_the_environment, "ok") { EQUAL(__pnacl_environment(NULL, 0), 0); }

CASE(read_the_settings, "ok", "PNACL_ENV=SECRE:PNACL_DIRS:SECRETS") { EQUAL(__pnacl_environment(NULL, 0), 0); }

static volatile struct pnacl_iovec part;

static void *flip_part(void *harmless) {
  for (;;) part.base = canary | MEMORY, part.base = (uintptr_t)harmless;
}

CASE(change_a_pointer_after_its_check, "ok") {
  static char harmless[8];
  pthread_t thread;
  int zero = open("/dev/zero", O_RDONLY);
  part.length = sizeof harmless;
  EQUAL(pthread_create(&thread, NULL, flip_part, harmless), 0);
  for (int i = 0; i < 20000; i++) __pnacl_readv(zero, (void *)&part, 1);
}
