/* What the files of the port share. musl's own internal headers are on the path too. */
#ifndef PNACL_PORT_H
#define PNACL_PORT_H

#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h> /* before musl makes `syscall` a macro */

#include "lock.h"
#include "pthread_impl.h"
#include "services.h"
#include "whole_program.h"

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define always_inline inline __attribute__((__always_inline__))
#define noinline __attribute__((__noinline__))
#define runs_once __attribute__((__minsize__)) /* and so is made small, not fast */
#define unused __attribute__((__unused__))

/* LINUX(close, int, fd) { ... } defines the system call that musl makes as SYS_close.
   It returns a result or -errno. */
#define LINUX(name, ...)                                                \
	LINUX_(__linux_##name, linux_##name, __VA_OPT__(__VA_ARGS__,)   \
	       long, _1, long, _2, long, _3, long, _4, long, _5, long, _6, )
#define LINUX_(entry, body, A, a, B, b, C, c, D, d, E, e, F, f, ...)    \
	static long body(A, B, C, D, E, F);                             \
	long entry(long p, long q, long r, long s, long t, long u)      \
	{                                                               \
		return body((A)p, (B)q, (C)r, (D)s, (E)t, (F)u);        \
	}                                                               \
	static long body(A a unused, B b unused, C c unused, D d unused, E e unused, F f unused)

static inline long long from_halves(unsigned low, unsigned high)
{
	return (unsigned long long)high << 32 | low;
}

/* From the bottom: the program's data, the first thread's TLS, the heap growing up, mappings
   growing down, the arguments and environment, a guard, and the main stack. */
enum {
	MEMORY_END = 1 << 30,
	MAIN_STACK_SIZE = 8 << 20,
	ARGUMENTS_END = MEMORY_END - MAIN_STACK_SIZE - PAGE_SIZE,
	ARGUMENTS_START = MEMORY_END - 2 * MAIN_STACK_SIZE,
};

/* `unit` is a power of two. */
static inline size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) & -unit;
}

hidden extern uintptr_t __heap_start;

/* Returns the calling thread's cached blocks. Null in a program without malloc. */
hidden weak void __release_thread_cache(void);

/* What __pnacl_thread_main is given. */
struct thread_start {
	int (*function)(void *);
	void *argument;
};

/* Times, in nanoseconds. Durations too long for this are taken as FOREVER. */
#define SECOND 1000000000LL
#define FOREVER INT64_MAX

static inline int valid_time(const struct timespec *t)
{
	return t->tv_sec >= 0 && t->tv_nsec >= 0 && t->tv_nsec < SECOND;
}

static inline int64_t nanoseconds(const struct timespec *t)
{
	return !t || t->tv_sec >= FOREVER / SECOND ? FOREVER : t->tv_sec * SECOND + t->tv_nsec;
}

/* Returns what a service takes for a timeout: `storage`, or null for FOREVER. */
static inline const struct pnacl_time *service_timeout(int64_t duration, struct pnacl_time *storage)
{
	*storage = (struct pnacl_time){duration / SECOND, duration % SECOND};
	return duration == FOREVER ? 0 : storage;
}

/* Deadlines are on the monotonic clock. */
hidden int64_t __deadline_after(int64_t duration);
hidden int64_t __time_until(int64_t deadline);

#endif
