/* Shared by the programs here. Each holds many cases, and runs the one that its first argument names. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "services.h"

enum { PAGE = 64 << 10, MEMORY = 1 << 30, FREE = 0x30000000 /* far from the heap and the stacks */ };

extern const char *root;           /* holds granted (the working directory), readonly and secret */
extern unsigned long long canary;  /* the native address of a word of the runtime's */

void add_case(const char *name, void (*run)(void));

/* The test reads the outcome from the source: "ok", "confined", a trap's cause, or "status N".
 * Settings for the runtime may follow it. */
#define CASE(name, ...)                                                                            \
  static void name(void);                                                                          \
  __attribute__((constructor)) static void add_##name(void) { add_case(#name, name); }             \
  static void name(void)

void expect(long long got, long long want, const char *text, const char *file, int line);
#define EQUAL(got, want) expect((long long)(got), (long long)(want), #got, __FILE__, __LINE__)
#define HOLDS(condition) EQUAL(!!(condition), 1)
/* For a libc call, and then for a service. */
#define FAILS(call, error) expect((call) == -1 ? errno : 0, error, #call, __FILE__, __LINE__)
#define REFUSED(call, error) EQUAL(call, -(error))

/* A value that the optimizer cannot know. */
#define OPAQUE(value) ({ volatile __typeof__((value) + 0) hidden_ = (value); hidden_; })
#define AT(address) ((void *)OPAQUE((uintptr_t)(address)))

char *in_root(const char *path);
void put(const char *path, const char *text);
/* The first line of a file, or "" if it cannot be read. */
const char *get(const char *path);
#define HAS(path, text) EQUAL(strcmp(get(path), text), 0)
