/* libc's tests. They are compiled natively too, so that glibc judges what they expect. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno), _Exit(1)))
#define FAILS(call, error) (errno = 0, CHECK((call) == -1 && errno == (error)))

/* Each suite adds itself to the list that main.c chooses from. */
void add_suite(const char *name, void (*run)(void));
#define SUITE(name)                                                                              \
  static void suite_##name(void);                                                                \
  __attribute__((constructor)) static void add_##name(void) { add_suite(#name, suite_##name); } \
  static void suite_##name(void)

static inline uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return *state >> 33;
}

static inline double seconds(void) {
  struct timespec t;
  CHECK(!clock_gettime(CLOCK_MONOTONIC, &t));
  return t.tv_sec + t.tv_nsec / 1e9;
}
