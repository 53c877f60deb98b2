/* Requests that are easy to accept and then ignore. */
#include "check.h"

#include <fcntl.h>
#include <ftw.h>
#include <locale.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

static int seen[8], deepest;

static int count(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)path, (void)status;
  seen[type]++;
  if (place->level > deepest) deepest = place->level;
  return 0;
}

static int remove_here(const char *path, const struct stat *status, int type, struct FTW *place) {
  struct stat here;
  CHECK(!lstat(path + place->base, &here) && here.st_ino == status->st_ino);
  return type == FTW_D ? 0 : unlink(path + place->base);
}

static int remove_path(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)place;
  return type == FTW_DP ? rmdir(path) : 7;
}

SUITE(walks) {
  char path[100] = "walked", file[110];
  for (int level = 0; level < 30; level++, strcat(path, "/d")) {
    sprintf(file, "%s/file", path);
    CHECK(!mkdir(path, 0700) && !close(creat(file, 0600)));
  }
  CHECK(!symlink("absent", "walked/broken"));
  CHECK(!nftw("walked", count, 2, 0) && seen[FTW_D] == 30 && seen[FTW_F] == 30 && seen[FTW_SLN] == 1 && deepest == 30);
  CHECK(!symlink("..", "walked/d/up") && !nftw("walked/", count, 1, FTW_DEPTH) && seen[FTW_DP] == 30 && seen[FTW_F] == 60);
  CHECK(nftw("walked", remove_path, 4, FTW_DEPTH | FTW_PHYS) == 7);
  CHECK(!nftw("./walked", remove_here, 4, FTW_CHDIR | FTW_PHYS) && !nftw("walked", remove_path, 4, FTW_DEPTH));
  FAILS(nftw("walked", count, 4, 0), ENOENT);
}

SUITE(requests) {
  char byte;
  int ends[2];
  cpu_set_t processors;
  struct sysinfo machine;
  CHECK(!setlocale(LC_ALL, "no_such") && !setlocale(LC_CTYPE, "xx_XX.ISO-8859-1") && !newlocale(LC_ALL_MASK, "no_such", 0));
  CHECK(MB_CUR_MAX == 1 && setlocale(LC_ALL, "C.utf8") && MB_CUR_MAX > 1 && setlocale(LC_ALL, "POSIX"));
  FAILS(getrandom(&byte, 1, 0x100), EINVAL);
  FAILS(getpgid(0x7ffffff0), ESRCH);
  FAILS(getsid(0x7ffffff0), ESRCH);
  CHECK(sched_get_priority_min(SCHED_FIFO) == 1 && sched_get_priority_max(SCHED_RR) == 99 && !sched_get_priority_max(SCHED_OTHER));
  FAILS(sched_get_priority_max(77), EINVAL);
  FAILS(sched_getaffinity(0, 0, &processors), EINVAL);
  CHECK(!sched_getaffinity(0, sizeof processors, &processors) && !sched_setaffinity(0, sizeof processors, &processors));
  CHECK(!sysinfo(&machine) && machine.uptime > 0);
  int fd = open(".", O_RDONLY);
  CHECK(!pipe(ends) && posix_fadvise(ends[0], 0, 0, POSIX_FADV_NORMAL) == ESPIPE && posix_fadvise(-1, 0, 0, 0) == EBADF);
  CHECK(!posix_fadvise(fd, 0, 0, POSIX_FADV_NOREUSE) && posix_fadvise(fd, 0, 0, 77) == EINVAL);
#ifdef __pnacl__
  FAILS(fcntl(ends[0], F_SETFL, O_ASYNC), EINVAL);
  CPU_ZERO(&processors);
  FAILS(sched_setaffinity(0, sizeof processors, &processors), EPERM);
  static const int lacking[] = {_SC_ASYNCHRONOUS_IO, _SC_MEMLOCK, _SC_MEMLOCK_RANGE, _SC_MESSAGE_PASSING, _SC_RAW_SOCKETS,
                                _SC_REALTIME_SIGNALS, _SC_SHARED_MEMORY_OBJECTS, _SC_SPAWN, _SC_SHELL, _SC_XOPEN_SHM};
  for (size_t i = 0; i < sizeof lacking / sizeof *lacking; i++) FAILS(sysconf(lacking[i]), 0);
  CHECK(sysconf(_SC_THREAD_THREADS_MAX) == 1024);
#endif
  CHECK(!close(fd) && !close(ends[0]) && !close(ends[1]));
}

SUITE(own_locale) { CHECK(setlocale(LC_ALL, "") && setlocale(LC_CTYPE, "fr_FR.UTF-8") && MB_CUR_MAX > 1); }
SUITE(named_locale) { CHECK(setlocale(LC_ALL, "de_DE.UTF-8") && setlocale(LC_ALL, "fr_FR.utf8") && MB_CUR_MAX > 1); }
