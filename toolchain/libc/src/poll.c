/* poll, select and pause. */
#include "interrupt.h"

#include <poll.h>
#include <sys/select.h>

static int poll_masked(struct pnacl_pollfd *fds, size_t count, const struct timespec *timeout, const sigset_t *mask)
{
	if (timeout && !valid_time(timeout))
		return -EINVAL;
	/* As on Linux, a descriptor that is ready wins over a signal that only the mask lets in. */
	int ready = mask && __blocked_signals & ~read_set(mask) ? RESTARTING(__pnacl_poll(fds, count, &(struct pnacl_time){0})) : 0;
	if (ready)
		return ready;
	struct pnacl_time storage;
	int64_t deadline = __deadline_after(nanoseconds(timeout));
	return INTERRUPTIBLE(mask ? read_set(mask) & ~UNBLOCKABLE : __blocked_signals,
			     __pnacl_poll(fds, count, service_timeout(__time_until(deadline), &storage)));
}

LINUX(ppoll, struct pnacl_pollfd *, fds, size_t, count, const struct timespec *, timeout, const sigset_t *, mask)
{
	return poll_masked(fds, count, timeout, mask);
}

LINUX(rt_sigsuspend, const sigset_t *, mask) { return poll_masked(0, 0, 0, mask); }

/* For each of select's three sets: what to ask poll, and which answers count. */
static const struct {
	short asked, counted;
} set_events[3] = {
	{POLLIN, POLLIN | POLLHUP | POLLERR},
	{POLLOUT, POLLOUT | POLLERR},
	{POLLPRI, POLLPRI},
};

static int select_with_poll(int limit, fd_set *sets[3], const struct timespec *timeout, const sigset_t *mask)
{
	struct pnacl_pollfd fds[FD_SETSIZE];
	int count = 0;
	for (int fd = 0; fd < limit && fd < FD_SETSIZE; fd++) {
		fds[count] = (struct pnacl_pollfd){.fd = fd};
		for (int set = 0; set < 3; set++)
			if (sets[set] && FD_ISSET(fd, sets[set]))
				fds[count].events |= set_events[set].asked;
		count += fds[count].events != 0;
	}
	int ready = poll_masked(fds, count, timeout, mask);
	if (ready < 0)
		return ready;
	for (int i = 0; i < count; i++)
		if (fds[i].revents & POLLNVAL)
			return -EBADF;
	ready = 0;
	for (int i = 0; i < count; i++) {
		for (int set = 0; set < 3; set++) {
			if (!(fds[i].events & set_events[set].asked))
				continue;
			if (fds[i].revents & set_events[set].counted)
				ready++;
			else
				FD_CLR(fds[i].fd, sets[set]);
		}
	}
	return ready;
}

int pselect(int limit, fd_set *restrict readable, fd_set *restrict writable, fd_set *restrict urgent,
	    const struct timespec *restrict timeout, const sigset_t *restrict mask)
{
	fd_set *sets[] = {readable, writable, urgent};
	return syscall_cp(SYS_pselect6, limit, sets, timeout, mask);
}

LINUX(pselect6, int, limit, fd_set **, sets, const struct timespec *, timeout, const sigset_t *, mask)
{
	return limit < 0 ? -EINVAL : select_with_poll(limit, sets, timeout, mask);
}

int select(int limit, fd_set *restrict readable, fd_set *restrict writable, fd_set *restrict urgent,
	   struct timeval *restrict timeout)
{
	if (!timeout)
		return pselect(limit, readable, writable, urgent, 0, 0);
	if (timeout->tv_sec < 0 || timeout->tv_usec < 0)
		return __syscall_ret(-EINVAL);
	struct timespec converted = {.tv_nsec = timeout->tv_usec % 1000000 * 1000};
	if (__builtin_add_overflow(timeout->tv_sec, timeout->tv_usec / 1000000, &converted.tv_sec))
		converted.tv_sec = INT64_MAX;
	int64_t deadline = __deadline_after(nanoseconds(&converted));
	int ready = pselect(limit, readable, writable, urgent, &converted, 0);
	/* Linux leaves the time that remains, and loops that go on after EINTR count on it. */
	if (deadline != FOREVER) {
		int64_t left = __time_until(deadline);
		*timeout = (struct timeval){left / SECOND, left % SECOND / 1000};
	}
	return ready;
}
