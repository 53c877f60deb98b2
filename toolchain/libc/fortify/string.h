/* The checks of _FORTIFY_SOURCE for <string.h>. */

size_t __fortify_strnlen(const char *, size_t) __asm__("strnlen");

__FORTIFY_LIKE(__builtin_memcpy, 1, 2, 3)
__FORTIFY void *memcpy(void *__FORTIFY_OBJECT __to, const void *__from, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	return (&memcpy)(__to, __from, __n);
}

__FORTIFY_LIKE(__builtin_memmove, 1, 2, 3)
__FORTIFY void *memmove(void *__FORTIFY_OBJECT __to, const void *__from, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	return (&memmove)(__to, __from, __n);
}

__FORTIFY_LIKE(__builtin_memset, 1, 2, 3)
__FORTIFY void *memset(void *__FORTIFY_OBJECT __to, int __byte, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	return (&memset)(__to, __byte, __n);
}

__FORTIFY_LIKE(__builtin_strcpy, 1, 2)
__FORTIFY char *strcpy(char *__FORTIFY_MEMBER __to, const char *__from)
{
	__FORTIFY_FITS_MEMBER(__to, strlen(__from) + 1);
	return (&strcpy)(__to, __from);
}

__FORTIFY_LIKE(__builtin_strncpy, 1, 2, 3)
__FORTIFY char *strncpy(char *__FORTIFY_MEMBER __to, const char *__from, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&strncpy)(__to, __from, __n);
}

__FORTIFY char *strcat(char *__FORTIFY_MEMBER __to, const char *__from)
{
	__FORTIFY_FITS_MEMBER(__to, strlen(__to) + strlen(__from) + 1);
	return (&strcat)(__to, __from);
}

__FORTIFY char *strncat(char *__FORTIFY_MEMBER __to, const char *__from, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, strlen(__to) + __fortify_strnlen(__from, __n) + 1);
	return (&strncat)(__to, __from, __n);
}

#ifdef __FORTIFY_POSIX
__FORTIFY char *stpcpy(char *__FORTIFY_MEMBER __to, const char *__from)
{
	__FORTIFY_FITS_MEMBER(__to, strlen(__from) + 1);
	return (&stpcpy)(__to, __from);
}

__FORTIFY char *stpncpy(char *__FORTIFY_MEMBER __to, const char *__from, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&stpncpy)(__to, __from, __n);
}
#endif

#ifdef __FORTIFY_BSD
__FORTIFY size_t strlcpy(char *__FORTIFY_MEMBER __to, const char *__from, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&strlcpy)(__to, __from, __n);
}

__FORTIFY size_t strlcat(char *__FORTIFY_MEMBER __to, const char *__from, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&strlcat)(__to, __from, __n);
}

__FORTIFY void explicit_bzero(void *__FORTIFY_OBJECT __to, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	(&explicit_bzero)(__to, __n);
}
#endif

#ifdef _GNU_SOURCE
__FORTIFY_LIKE(__builtin_mempcpy, 1, 2, 3)
__FORTIFY void *mempcpy(void *__FORTIFY_OBJECT __to, const void *__from, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, 1);
	return (&mempcpy)(__to, __from, __n);
}
#endif
