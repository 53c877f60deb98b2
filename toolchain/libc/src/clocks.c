/* Reading clocks, sleeping, and the futexes that every timed wait rests on. */
#include "interrupt.h"

#include <sys/resource.h>
#include <sys/times.h>

/* The runtime's clock that serves for `clock`, or -EINVAL. */
static int basic_clock(clockid_t clock)
{
	switch (clock) {
	case CLOCK_REALTIME:
	case CLOCK_REALTIME_COARSE:
		return CLOCK_REALTIME;
	case CLOCK_MONOTONIC:
	case CLOCK_MONOTONIC_COARSE:
	case CLOCK_MONOTONIC_RAW:
	case CLOCK_BOOTTIME:
		return CLOCK_MONOTONIC;
	case CLOCK_PROCESS_CPUTIME_ID:
	case CLOCK_THREAD_CPUTIME_ID:
		return clock;
	default:
		return -EINVAL;
	}
}

LINUX(clock_gettime, clockid_t, clock, struct timespec *, result)
{
	struct pnacl_time t;
	int error = basic_clock(clock) < 0 ? -EINVAL : __pnacl_clock(basic_clock(clock), &t);
	if (!error)
		*result = (struct timespec){.tv_sec = t.seconds, .tv_nsec = t.nanoseconds};
	return error;
}

/* musl falls back on this only if clock_gettime is missing. */
LINUX(gettimeofday) { return -ENOSYS; }

LINUX(clock_getres, clockid_t, clock, struct timespec *, result)
{
	if (basic_clock(clock) < 0)
		return -EINVAL;
	if (result)
		*result = (struct timespec){.tv_nsec = 1};
	return 0;
}

static int64_t now(int clock)
{
	struct pnacl_time t;
	__pnacl_clock(clock, &t);
	return t.seconds * SECOND + t.nanoseconds;
}

int64_t __deadline_after(int64_t duration)
{
	int64_t deadline;
	return duration == FOREVER || __builtin_add_overflow(now(CLOCK_MONOTONIC), duration, &deadline) ? FOREVER : deadline;
}

int64_t __time_until(int64_t deadline)
{
	int64_t left = deadline == FOREVER ? FOREVER : deadline - now(CLOCK_MONOTONIC);
	return left > 0 ? left : 0;
}

static int sleep_until(int clock, int64_t deadline)
{
	struct pnacl_time when = {deadline / SECOND, deadline % SECOND};
	return INTERRUPTIBLE(__blocked_signals, __pnacl_sleep(clock, 1, &when, 0));
}

static int sleep_for(const struct timespec *duration, struct timespec *remaining)
{
	if (!valid_time(duration))
		return -EINVAL;
	int64_t deadline = __deadline_after(nanoseconds(duration));
	int result = sleep_until(CLOCK_MONOTONIC, deadline);
	if (result && remaining) {
		int64_t left = __time_until(deadline);
		*remaining = (struct timespec){.tv_sec = left / SECOND, .tv_nsec = left % SECOND};
	}
	return result;
}

LINUX(nanosleep, const struct timespec *, duration, struct timespec *, remaining)
{
	return sleep_for(duration, remaining);
}

LINUX(clock_nanosleep, clockid_t, clock, int, flags, const struct timespec *, when, struct timespec *, remaining)
{
	int basic = basic_clock(clock);
	if (basic < 0 || !valid_time(when))
		return -EINVAL;
	if (basic > CLOCK_MONOTONIC)
		return -ENOTSUP;
	return flags & TIMER_ABSTIME ? sleep_until(basic, nanoseconds(when)) : sleep_for(when, remaining);
}

/* Whoever waits on a futex tests its word and its deadline again, so 0 serves as a restart. */
static int futex_wait(volatile int *word, int expected, int64_t duration)
{
	struct pnacl_time storage;
	int result = __pnacl_futex_wait(word, expected, service_timeout(duration, &storage));
	return should_restart(&result) ? 0 : result;
}

LINUX(futex, volatile int *, word, int, operation, int, value, long, extra, volatile int *, other)
{
	switch (operation & ~FUTEX_PRIVATE) {
	case FUTEX_WAIT:
		return futex_wait(word, value, nanoseconds((const struct timespec *)extra));
	case FUTEX_WAKE:
		return __pnacl_futex_wake(word, value);
	case FUTEX_REQUEUE:
		return __pnacl_futex_requeue(word, value, extra, other);
	default:
		return -ENOTSUP; /* priority inheritance */
	}
}

static struct timeval to_timeval(struct pnacl_time t)
{
	return (struct timeval){t.seconds, (long)t.nanoseconds / 1000};
}

int getrusage(int who, struct rusage *usage)
{
	struct pnacl_time user = {0}, system = {0};
	if (who == RUSAGE_SELF)
		__pnacl_cpu_times(&user, &system);
	else if (who == RUSAGE_THREAD)
		__pnacl_clock(CLOCK_THREAD_CPUTIME_ID, &user);
	else if (who != RUSAGE_CHILDREN)
		return __syscall_ret(-EINVAL);
	*usage = (struct rusage){.ru_utime = to_timeval(user), .ru_stime = to_timeval(system)};
	return 0;
}

#define TICK (SECOND / 100)

static clock_t ticks(struct pnacl_time t)
{
	return (t.seconds * SECOND + t.nanoseconds) / TICK;
}

LINUX(times, struct tms *, usage)
{
	struct pnacl_time user, system;
	__pnacl_cpu_times(&user, &system);
	if (usage)
		*usage = (struct tms){.tms_utime = ticks(user), .tms_stime = ticks(system)};
	return now(CLOCK_MONOTONIC) / TICK & LONG_MAX;
}
