/* There is one scheduling policy, and threads run on any processor. */
#include "port.h"

#include <sched.h>

/* Other policies have their ranges, as for a user of Linux who may not choose them. */
static int priority_bound(int policy, int real_time)
{
	if (policy == SCHED_FIFO || policy == SCHED_RR)
		return real_time;
	return policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE ? 0 : -EINVAL;
}

LINUX(sched_yield) { return __pnacl_yield(); }
LINUX(sched_getscheduler) { return SCHED_OTHER; }
LINUX(sched_get_priority_max, int, policy) { return priority_bound(policy, 99); }
LINUX(sched_get_priority_min, int, policy) { return priority_bound(policy, 1); }
LINUX(sched_getparam, int, id, int *, priority) { return *priority = 0; }
LINUX(sched_setparam, int, id, const int *, priority) { return *priority ? -EINVAL : 0; }

LINUX(sched_setscheduler, int, id, int, policy, const int *, priority)
{
	return policy != SCHED_OTHER ? -EPERM : *priority ? -EINVAL : 0;
}

LINUX(sched_getaffinity, int, id, size_t, size, unsigned char *, processors)
{
	size_t count = __pnacl_cpu_count();
	if (size < (count + 7) / 8)
		return -EINVAL;
	memset(processors, 0, size);
	for (size_t i = 0; i < count; i++)
		processors[i / 8] |= 1 << i % 8;
	return size;
}

/* Only a set that leaves out no processor can be honoured. */
LINUX(sched_setaffinity, int, id, size_t, size, const unsigned char *, processors)
{
	for (size_t i = 0, count = __pnacl_cpu_count(); i < count; i++)
		if (i / 8 >= size || !(processors[i / 8] >> i % 8 & 1))
			return -EPERM;
	return 0;
}
