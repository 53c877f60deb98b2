/* Robust mutexes between processes. Nothing wakes a waiter when the owner's process dies, so
   waiters look for themselves. muslEdits makes musl's mutexes call here. */
#include "port.h"

enum { ROBUST_AND_SHARED = 4 | 128, PATIENCE = SECOND / 20 };

static int may_be_abandoned(const pthread_mutex_t *mutex)
{
	return (mutex->_m_type & ROBUST_AND_SHARED) == ROBUST_AND_SHARED;
}

/* Returns the lock's word. */
hidden int __recover_mutex(pthread_mutex_t *mutex)
{
	if (unlikely(may_be_abandoned(mutex)) && mutex->_m_lock)
		__pnacl_futex_recover(&mutex->_m_lock);
	return mutex->_m_lock;
}

hidden int __wait_for_mutex(pthread_mutex_t *mutex, int seen, const struct timespec *deadline, int private)
{
	if (may_be_abandoned(mutex) && (!deadline || valid_time(deadline))) {
		struct timespec soon;
		__clock_gettime(CLOCK_REALTIME, &soon);
		int64_t next_look = nanoseconds(&soon) + PATIENCE;
		if (next_look < nanoseconds(deadline)) {
			soon = (struct timespec){.tv_sec = next_look / SECOND, .tv_nsec = next_look % SECOND};
			__timedwait(&mutex->_m_lock, seen, CLOCK_REALTIME, &soon, private);
			return 0;
		}
	}
	return __timedwait(&mutex->_m_lock, seen, CLOCK_REALTIME, deadline, private);
}
