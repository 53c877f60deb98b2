/* The checks of _FORTIFY_SOURCE for <fcntl.h>. */

__FORTIFY_STOPS void __fortify_no_mode(const char *);

__FORTIFY int open(const char *__FORTIFY_OBJECT __path, int __flags)
{
	if (__flags & O_CREAT || (__flags & O_TMPFILE) == O_TMPFILE)
		__fortify_no_mode("open");
	return (&open)(__path, __flags);
}

__FORTIFY int openat(int __dir, const char *__FORTIFY_OBJECT __path, int __flags)
{
	if (__flags & O_CREAT || (__flags & O_TMPFILE) == O_TMPFILE)
		__fortify_no_mode("openat");
	return (&openat)(__dir, __path, __flags);
}
