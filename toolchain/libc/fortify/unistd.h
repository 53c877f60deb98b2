/* The checks of _FORTIFY_SOURCE for <unistd.h>. */

__FORTIFY ssize_t read(int __fd, void *__FORTIFY_OBJECT __to, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	return (&read)(__fd, __to, __n);
}

__FORTIFY ssize_t pread(int __fd, void *__FORTIFY_OBJECT __to, size_t __n, off_t __offset)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	return (&pread)(__fd, __to, __n, __offset);
}

__FORTIFY ssize_t readlink(const char *__path, char *__FORTIFY_MEMBER __to, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&readlink)(__path, __to, __n);
}

__FORTIFY ssize_t readlinkat(int __dir, const char *__path, char *__FORTIFY_MEMBER __to, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&readlinkat)(__dir, __path, __to, __n);
}

__FORTIFY char *getcwd(char *__FORTIFY_MEMBER __to, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&getcwd)(__to, __n);
}

__FORTIFY size_t confstr(int __name, char *__FORTIFY_MEMBER __to, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&confstr)(__name, __to, __n);
}

__FORTIFY int getlogin_r(char *__FORTIFY_MEMBER __to, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&getlogin_r)(__to, __n);
}

__FORTIFY int gethostname(char *__FORTIFY_MEMBER __to, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&gethostname)(__to, __n);
}

__FORTIFY int getgroups(int __n, gid_t *__FORTIFY_MEMBER __to)
{
	if (__n > 0)
		__FORTIFY_FITS_MEMBER(__to, (size_t)__n);
	return (&getgroups)(__n, __to);
}

#ifdef __FORTIFY_BSD
__FORTIFY int getdomainname(char *__FORTIFY_MEMBER __to, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&getdomainname)(__to, __n);
}
#endif
