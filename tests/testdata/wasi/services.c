/* What the runtime builds on top of WASI. A nexe passes the same checks, so Linux judges them. */
#include "../libc/check.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

static int holds(const char *path, const char *text) {
  char found[64] = "";
  int fd = open(path, O_RDONLY);
  return read(fd, found, sizeof found - 1) >= 0 && !close(fd) && !strcmp(found, text);
}

static int count_entries(const char *path) {
  int count = 0;
  DIR *dir = opendir(path);
  while (dir && readdir(dir)) count++;
  return dir && !closedir(dir) ? count : -1;
}

SUITE(files) {
  char top[PATH_MAX], path[PATH_MAX + 64], byte;
  struct stat s;
  CHECK(getcwd(top, sizeof top) && !mkdir("caf\xc3\xa9 1", 0755) && !chdir("caf\xc3\xa9 1"));
  FAILS(mkdir("../caf\xc3\xa9 1", 0755), EEXIST);
  int fd = open("a", O_WRONLY | O_CREAT | O_EXCL, 0644), appender = open("a", O_WRONLY | O_APPEND);
  CHECK(fd == 3 && appender == 4 && dup(fd) == 5 && !close(fd) && write(5, "one", 3) == 3 && write(appender, "two", 3) == 3);
  FAILS(read(appender, &byte, 1), EBADF);
  FAILS(write(appender, (void *)8, 1), EFAULT);
  FAILS(open("a/b", O_RDONLY), ENOTDIR);
  FAILS(open("absent/../a", O_RDONLY), ENOENT);
  CHECK(holds("a", "onetwo") && !fstat(5, &s) && S_ISREG(s.st_mode) && s.st_size == 6 && !close(5) && !close(appender));

  int dir = open(".", O_RDONLY);
  sprintf(path, "%s/moved", top);
  CHECK(!rename("../caf\xc3\xa9 1", path) && holds("a", "onetwo") && !fstatat(dir, "a", &s, 0) && !strcmp(getcwd(0, 0), path));
  for (int i = 0; i < 300; i++) sprintf(path, "file number %d", i), CHECK(!close(creat(path, 0644)));
  CHECK(count_entries(".") == 303);
  for (int i = 0; i < 300; i++) sprintf(path, "file number %d", i), CHECK(!unlink(path));
  CHECK(!unlink("a") && !chdir(top) && !rmdir("moved") && !mkdir("moved", 0755));
  FAILS(openat(dir, "b", O_RDWR | O_CREAT, 0644), ENOENT);
  CHECK(!rmdir("moved") && !close(dir));
  FAILS(open("/no/such/file", O_RDONLY), ENOENT);
  CHECK((fd = open("/dev/zero", O_RDWR)) == 3 && read(fd, &byte, 1) == 1 && !byte && !close(fd) && holds("/dev/null", ""));
}

SUITE(maps) {
  enum { SIZE = 1 << 16, RW = PROT_READ | PROT_WRITE };
  char *zeros = mmap(0, SIZE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), text[5] = "";
  zeros[SIZE - 1] = 1;
  CHECK(!munmap(zeros, SIZE) && mmap(zeros, SIZE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == zeros && !zeros[SIZE - 1]);
  int fd = open("mapped", O_RDWR | O_CREAT, 0644);
  CHECK(write(fd, "file", 4) == 4);
  char *shared = mmap(0, 4, RW, MAP_SHARED, fd, 0);
  shared[0] = 'm';
  CHECK(holds("mapped", "mile") && pwrite(fd, "a", 1, 1) == 1 && !strcmp(shared, "male"));
  shared[3] = 't';
  CHECK(!munmap(shared, 4) && pread(fd, text, 4, 0) == 4 && !strcmp(text, "malt") && !close(fd) && !unlink("mapped"));
}

SUITE(locks) {
  int fd = open("locked", O_RDWR | O_CREAT, 0644), other = open("locked", O_RDWR);
  struct flock range = {.l_type = F_WRLCK, .l_len = 10}, middle = {.l_type = F_UNLCK, .l_start = 4, .l_len = 2};
  CHECK(!fcntl(fd, F_OFD_SETLK, &range) && !fcntl(fd, F_OFD_SETLK, &middle));
  FAILS(fcntl(other, F_SETLK, &range), EAGAIN);
  middle.l_type = F_WRLCK;
  CHECK(!fcntl(other, F_SETLK, &middle) && !flock(fd, LOCK_EX));
  FAILS(flock(other, LOCK_SH | LOCK_NB), EAGAIN);
  CHECK(!close(fd) && !fcntl(other, F_SETLK, &range) && !flock(other, LOCK_EX | LOCK_NB) && !close(other) && !unlink("locked"));
}

SUITE(time) {
  double start = seconds();
  CHECK(!usleep(20000) && seconds() - start >= 0.02 && clock() >= 0);
  CHECK(labs((long)(time(0) - atoll(getenv("NOW")))) < 3600);
}

SUITE(entropy) {
  static char first[100000], second[sizeof first];
  CHECK(getrandom(first, sizeof first, 0) == sizeof first && read(open("/dev/urandom", O_RDONLY), second, sizeof second) == sizeof second);
  CHECK(memcmp(first + 90000, second + 90000, 16));
}

static jmp_buf back;
static volatile int handled;

static void handle(int signal) { handled = signal; }

__attribute__((noinline)) static void jump(int depth) { depth ? jump(depth - 1), (void)puts("returned") : longjmp(back, 7); }

SUITE(control) {
  sigset_t set;
  int ends[2];
  char text[4] = "";
  if (setjmp(back) != 7) jump(10);
  CHECK(signal(SIGUSR1, handle) != SIG_ERR && !sigemptyset(&set) && !sigaddset(&set, SIGUSR1) && !sigprocmask(SIG_BLOCK, &set, 0));
  CHECK(!kill(getpid(), SIGUSR1) && !handled && !sigprocmask(SIG_UNBLOCK, &set, 0) && handled == SIGUSR1);
  CHECK(!pipe(ends) && poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 5) == 0 && write(ends[1], "abc", 3) == 3);
  CHECK(read(ends[0], text, 4) == 3 && !strcmp(text, "abc"));
}

SUITE(input) {
  char line[20];
  CHECK(poll(&(struct pollfd){0, POLLIN, 0}, 1, 60000) == 1 && fgets(line, sizeof line, stdin) && !strcmp(line, "typed\n"));
  CHECK(!strcmp(getenv("WORD"), "caf\xc3\xa9"));
}

static int ends[2];

static void *feed(void *argument) {
  static char bytes[100000];
  CHECK(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
  return argument;
}

static void *leave(void *argument) { pthread_exit(argument); }

/* More of them than one thread of the host will serve. */
SUITE(threads) {
  pthread_t threads[4];
  char bytes[4096];
  void *result;
  CHECK(!pipe(ends));
  for (int i = 0; i < 4; i++) CHECK(!(errno = pthread_create(threads + i, 0, feed, 0)));
  for (int left = 400000; left;) left -= read(ends[0], bytes, sizeof bytes);
  for (int i = 0; i < 4; i++) CHECK(!pthread_join(threads[i], 0));
  for (intptr_t i = 0; i < 600; i++) CHECK(!pthread_create(threads, 0, leave, (void *)i) && !pthread_join(*threads, &result) && result == (void *)i);
}
