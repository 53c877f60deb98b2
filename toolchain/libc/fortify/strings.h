/* The checks of _FORTIFY_SOURCE for <strings.h>. */

#if defined(__FORTIFY_BSD) || defined(_POSIX_SOURCE) || (defined(_POSIX_C_SOURCE) && _POSIX_C_SOURCE + 0 < 200809L) || \
	(defined(_XOPEN_SOURCE) && _XOPEN_SOURCE + 0 < 700)
__FORTIFY void bcopy(const void *__from, void *__FORTIFY_OBJECT __to, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	(&bcopy)(__from, __to, __n);
}

__FORTIFY void bzero(void *__FORTIFY_OBJECT __to, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	(&bzero)(__to, __n);
}
#endif
