/* The checks of _FORTIFY_SOURCE for <stdio.h>. */

char *__fortify_fgets(char *, size_t, FILE *);
char *__fortify_gets(char *, size_t);
int __fortify_vsprintf(char *, size_t, const char *, __isoc_va_list);
void __fortify_format(const char *);

__FORTIFY char *fgets(char *__FORTIFY_MEMBER __to, int __n, FILE *__file)
{
	size_t __room = __FORTIFY_MEMBER_SIZE(__to);
	return __n <= 0 || (size_t)__n <= __room ? (&fgets)(__to, __n, __file) : __fortify_fgets(__to, __room, __file);
}

__FORTIFY size_t fread(void *__FORTIFY_OBJECT __to, size_t __each, size_t __n, FILE *__file)
{
	if (__each)
		__FORTIFY_FITS_OBJECT(__to, __n, __each);
	return (&fread)(__to, __each, __n, __file);
}

#if __STDC_VERSION__ < 201112L
__FORTIFY char *gets(char *__FORTIFY_MEMBER __to)
{
	return __fortify_gets(__to, __FORTIFY_MEMBER_SIZE(__to));
}
#endif

#ifdef __FORTIFY_BSD
__FORTIFY size_t fread_unlocked(void *__FORTIFY_OBJECT __to, size_t __each, size_t __n, FILE *__file)
{
	if (__each)
		__FORTIFY_FITS_OBJECT(__to, __n, __each);
	return (&fread_unlocked)(__to, __each, __n, __file);
}
#endif

#ifdef _GNU_SOURCE
__FORTIFY char *fgets_unlocked(char *__FORTIFY_MEMBER __to, int __n, FILE *__file)
{
	size_t __room = __FORTIFY_MEMBER_SIZE(__to);
	return __n <= 0 || (size_t)__n <= __room ? (&fgets_unlocked)(__to, __n, __file) : __fortify_fgets(__to, __room, __file);
}
#endif

#if _FORTIFY_SOURCE > 1
int sprintf(char *__FORTIFY_MEMBER, const char *, ...) __FORTIFY_IN_LIBC("__fortify_sprintf") __FORTIFY_FORMAT(2, 3);
int snprintf(char *__FORTIFY_MEMBER, size_t, const char *, ...) __FORTIFY_IN_LIBC("__fortify_snprintf") __FORTIFY_FORMAT(3, 4);
#else
int sprintf(char *__FORTIFY_MEMBER, const char *, ...) __FORTIFY_IN_LIBC("__fortify_sprintf_1") __FORTIFY_FORMAT(2, 3);
int snprintf(char *__FORTIFY_MEMBER, size_t, const char *, ...) __FORTIFY_IN_LIBC("__fortify_snprintf_1") __FORTIFY_FORMAT(3, 4);
#endif

__FORTIFY_FORMAT(2, 0)
__FORTIFY int vsprintf(char *__FORTIFY_MEMBER __to, const char *__format, __isoc_va_list __list)
{
	if (_FORTIFY_SOURCE > 1)
		__fortify_format(__format);
	return __fortify_vsprintf(__to, __FORTIFY_MEMBER_SIZE(__to), __format, __list);
}

__FORTIFY_FORMAT(3, 0)
__FORTIFY int vsnprintf(char *__FORTIFY_MEMBER __to, size_t __n, const char *__format, __isoc_va_list __list)
{
	if (_FORTIFY_SOURCE > 1)
		__fortify_format(__format);
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&vsnprintf)(__to, __n, __format, __list);
}

#if _FORTIFY_SOURCE > 1
int printf(const char *__FORTIFY_OBJECT, ...) __FORTIFY_IN_LIBC("__fortify_printf") __FORTIFY_FORMAT(1, 2);
int fprintf(FILE *, const char *__FORTIFY_OBJECT, ...) __FORTIFY_IN_LIBC("__fortify_fprintf") __FORTIFY_FORMAT(2, 3);

__FORTIFY_FORMAT(1, 0)
__FORTIFY int vprintf(const char *__FORTIFY_OBJECT __format, __isoc_va_list __list)
{
	__fortify_format(__format);
	return (&vprintf)(__format, __list);
}

__FORTIFY_FORMAT(2, 0)
__FORTIFY int vfprintf(FILE *__file, const char *__FORTIFY_OBJECT __format, __isoc_va_list __list)
{
	__fortify_format(__format);
	return (&vfprintf)(__file, __format, __list);
}
#endif

#if _FORTIFY_SOURCE > 1 && defined(__FORTIFY_POSIX)
int dprintf(int, const char *__FORTIFY_OBJECT, ...) __FORTIFY_IN_LIBC("__fortify_dprintf") __FORTIFY_FORMAT(2, 3);

__FORTIFY_FORMAT(2, 0)
__FORTIFY int vdprintf(int __fd, const char *__FORTIFY_OBJECT __format, __isoc_va_list __list)
{
	__fortify_format(__format);
	return (&vdprintf)(__fd, __format, __list);
}
#endif

#if _FORTIFY_SOURCE > 1 && defined(__FORTIFY_BSD)
int asprintf(char **, const char *__FORTIFY_OBJECT, ...) __FORTIFY_IN_LIBC("__fortify_asprintf") __FORTIFY_FORMAT(2, 3);

__FORTIFY_FORMAT(2, 0)
__FORTIFY int vasprintf(char **__result, const char *__FORTIFY_OBJECT __format, __isoc_va_list __list)
{
	__fortify_format(__format);
	return (&vasprintf)(__result, __format, __list);
}
#endif
