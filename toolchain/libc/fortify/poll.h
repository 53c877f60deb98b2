/* The checks of _FORTIFY_SOURCE for <poll.h>. */

__FORTIFY int poll(struct pollfd *__FORTIFY_MEMBER __fds, nfds_t __n, int __timeout)
{
	__FORTIFY_FITS_MEMBER(__fds, __n);
	return (&poll)(__fds, __n, __timeout);
}

#ifdef __FORTIFY_BSD
__FORTIFY int ppoll(struct pollfd *__FORTIFY_MEMBER __fds, nfds_t __n, const struct timespec *__timeout, const sigset_t *__mask)
{
	__FORTIFY_FITS_MEMBER(__fds, __n);
	return (&ppoll)(__fds, __n, __timeout, __mask);
}
#endif
