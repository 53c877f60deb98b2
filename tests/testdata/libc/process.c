#include "check.h"

#include <assert.h>
#include <fenv.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>

SUITE(clocks) {
  struct timespec t;
  struct timeval now;
  double start = seconds();
  CHECK(!nanosleep(&(struct timespec){.tv_nsec = 10000000}, 0) && !usleep(5000));
  CHECK(!select(0, 0, 0, 0, &(struct timeval){0, 5000}) && seconds() - start >= 0.02);
  FAILS(nanosleep(&(struct timespec){.tv_nsec = 1000000000}, 0), EINVAL);
  FAILS(clock_gettime(77, &t), EINVAL);
  CHECK(!clock_gettime(CLOCK_REALTIME, &t) && t.tv_sec > 1700000000);
  t.tv_nsec += t.tv_nsec < 990000000 ? 10000000 : 0;
  CHECK(!clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &t, 0) && !gettimeofday(&now, 0));
  CHECK(now.tv_sec > t.tv_sec || now.tv_usec >= t.tv_nsec / 1000);

  struct rusage usage;
  struct tms ticks;
  for (clock_t first = clock(); clock() - first < CLOCKS_PER_SEC / 30;) {}
  CHECK(!getrusage(RUSAGE_SELF, &usage) && (timerisset(&usage.ru_utime) || timerisset(&usage.ru_stime)));
  CHECK(times(&ticks) != -1 && ticks.tms_utime + ticks.tms_stime > 0);

  char text[40];
  CHECK(!setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1));
  tzset();
  CHECK(strftime(text, sizeof text, "%F %T %Z", localtime(&(time_t){4117996800})) && !strcmp(text, "2100-06-30 02:00:00 CEST"));
}

SUITE(entropy) {
  char first[32] = "", second[32] = "";
  CHECK(!getentropy(first, sizeof first) && getrandom(second, sizeof second, 0) == sizeof second);
  CHECK(memcmp(first, second, sizeof first) && memcmp(first, first + 16, 16) && memcmp(second, second + 16, 16));
}

SUITE(assertion) { assert(getpid() == 0); }

#ifdef __pnacl__
_Static_assert(sizeof(struct stat) == 112 && sizeof(time_t) == 8 && sizeof(off_t) == 8, "layouts are frozen");
_Static_assert(_Generic(SIZE_MAX, size_t: 1) && _Generic(sizeof 0, uintptr_t: 1) && _Generic(L'x', wchar_t: 1), "as clang has them");
_Static_assert(FE_ALL_EXCEPT == 0 && ENOTEMPTY == 39, "no flags; Linux's generic numbers");

SUITE(machine) {
  struct utsname names;
  struct rlimit limit;
  char text[16];
  CHECK(!uname(&names) && !strcmp(names.sysname, "PNaCl") && getuid() == 1000 && !getpwuid(1000));
  CHECK(getpagesize() == 65536 && sysconf(_SC_PHYS_PAGES) == 16384 && sysconf(_SC_NPROCESSORS_ONLN) >= 1);
  CHECK(!getrlimit(RLIMIT_STACK, &limit) && limit.rlim_cur == 8 << 20 && !setrlimit(RLIMIT_STACK, &limit));
  FAILS(setrlimit(RLIMIT_NOFILE, &limit), EPERM);
  FAILS(system("true"), ENOSYS);
  CHECK(!system(0) && !popen("true", "r") && errno == ENOSYS);
  CHECK(fegetround() == FE_TONEAREST && !fesetround(FE_TONEAREST) && fesetround(0x400));
  CHECK(sprintf(text, "%" PRIxPTR, (uintptr_t)255) == 2);
}
#endif
