/* Thread cancellation. It acts at cancellation points; if it is asynchronous, at safepoints too. */
#include "interrupt.h"

/* musl's condition variables mask cancellation, to hear of it by ECANCELED and lock their mutex first. */
static long act_on_request(pthread_t self)
{
	if (self->canceldisable == PTHREAD_CANCEL_ENABLE)
		pthread_exit(PTHREAD_CANCELED);
	self->canceldisable = PTHREAD_CANCEL_DISABLE;
	return -ECANCELED;
}

/* Takes the place of musl's version, which only makes the call. */
hidden long __syscall_cp_c(long call, long a, long b, long c, long d, long e, long f)
{
	pthread_t self = __pthread_self();
	if (self->canceldisable == PTHREAD_CANCEL_DISABLE || call == SYS_close)
		return __syscall(call, a, b, c, d, e, f);
	__safepoints_off++, __cancellable = 1;
	long result = self->cancel ? -EINTR : __syscall(call, a, b, c, d, e, f);
	__safepoints_off--, __cancellable = 0;
	return result == -EINTR && self->cancel ? act_on_request(self) : result;
}

void __testcancel(void)
{
	pthread_t self = __pthread_self();
	if (self->cancel && self->canceldisable == PTHREAD_CANCEL_ENABLE)
		act_on_request(self);
}

int pthread_cancel(pthread_t thread)
{
	sigset_t mask;
	__block_all_sigs(&mask);
	__safepoints_off++;
	LOCK(thread->killlock);
	a_store(&thread->cancel, 1);
	if (thread->tid)
		__alert_thread(thread);
	UNLOCK(thread->killlock);
	__safepoints_off--;
	__restore_sigs(&mask);
	__alert_thread(__pthread_self());
	__pnacl_safepoint();
	return 0;
}
