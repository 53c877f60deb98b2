/* Interval timers. */
#include "interrupt.h"

#include <sys/time.h>

static struct timeval to_timeval(struct pnacl_time t)
{
	return (struct timeval){t.seconds, (long)t.nanoseconds / 1000};
}

/* Microseconds that are out of range stay so, for the runtime to refuse. */
static struct pnacl_time from_timeval(struct timeval t)
{
	return (struct pnacl_time){t.tv_sec, t.tv_usec >= 0 && t.tv_usec < 1000000 ? t.tv_usec * 1000 : -1};
}

int setitimer(int which, const struct itimerval *restrict timer, struct itimerval *restrict old)
{
	struct pnacl_timer next, before;
	if (timer)
		next = (struct pnacl_timer){from_timeval(timer->it_interval), from_timeval(timer->it_value)};
	int error = __pnacl_interval_timer(which, timer ? &next : 0, &before);
	/* A signal from the old timer must not be handled after the program has stopped it. */
	if (is_alerted())
		take_interrupts();
	if (!error && old)
		*old = (struct itimerval){to_timeval(before.repeat), to_timeval(before.first)};
	return __syscall_ret(error);
}

int getitimer(int which, struct itimerval *timer)
{
	return setitimer(which, 0, timer);
}
