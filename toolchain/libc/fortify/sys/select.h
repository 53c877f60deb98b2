/* The checks of _FORTIFY_SOURCE for <sys/select.h>. */

__FORTIFY_STOPS void __fortify_bad_fd(void);

__FORTIFY_INLINE unsigned long __fortify_fd_word(long __fd)
{
	if (__fd < 0 || __fd >= FD_SETSIZE)
		__fortify_bad_fd();
	return (unsigned long)__fd / (8 * sizeof(long));
}

#undef FD_SET
#undef FD_CLR
#undef FD_ISSET
#define __FORTIFY_FD_BIT(fd) (1UL << ((fd) % (8 * sizeof(long))))
#define FD_SET(fd, set) ((set)->fds_bits[__fortify_fd_word(fd)] |= __FORTIFY_FD_BIT(fd))
#define FD_CLR(fd, set) ((set)->fds_bits[__fortify_fd_word(fd)] &= ~__FORTIFY_FD_BIT(fd))
#define FD_ISSET(fd, set) (!!((set)->fds_bits[__fortify_fd_word(fd)] & __FORTIFY_FD_BIT(fd)))
