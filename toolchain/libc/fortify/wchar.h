/* The checks of _FORTIFY_SOURCE for <wchar.h>. */

size_t __fortify_wcsnlen(const wchar_t *, size_t) __asm__("wcsnlen");
size_t __fortify_wcrtomb(char *, size_t, wchar_t, mbstate_t *);
wchar_t *__fortify_fgetws(wchar_t *, size_t, FILE *);
void __fortify_wide_format(const wchar_t *);

__FORTIFY wchar_t *wmemcpy(wchar_t *__FORTIFY_OBJECT __to, const wchar_t *__from, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, sizeof *__to);
	return (&wmemcpy)(__to, __from, __n);
}

__FORTIFY wchar_t *wmemmove(wchar_t *__FORTIFY_OBJECT __to, const wchar_t *__from, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, sizeof *__to);
	return (&wmemmove)(__to, __from, __n);
}

__FORTIFY wchar_t *wmemset(wchar_t *__FORTIFY_OBJECT __to, wchar_t __character, size_t __n)
{
	__FORTIFY_FITS_OBJECT(__to, __n, sizeof *__to);
	return (&wmemset)(__to, __character, __n);
}

__FORTIFY wchar_t *wcscpy(wchar_t *__FORTIFY_MEMBER __to, const wchar_t *__from)
{
	__FORTIFY_FITS_MEMBER(__to, wcslen(__from) + 1);
	return (&wcscpy)(__to, __from);
}

__FORTIFY wchar_t *wcsncpy(wchar_t *__FORTIFY_MEMBER __to, const wchar_t *__from, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&wcsncpy)(__to, __from, __n);
}

__FORTIFY wchar_t *wcscat(wchar_t *__FORTIFY_MEMBER __to, const wchar_t *__from)
{
	__FORTIFY_FITS_MEMBER(__to, wcslen(__to) + wcslen(__from) + 1);
	return (&wcscat)(__to, __from);
}

__FORTIFY wchar_t *wcsncat(wchar_t *__FORTIFY_MEMBER __to, const wchar_t *__from, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, wcslen(__to) + __fortify_wcsnlen(__from, __n) + 1);
	return (&wcsncat)(__to, __from, __n);
}

__FORTIFY size_t mbsrtowcs(wchar_t *__FORTIFY_MEMBER __to, const char **__from, size_t __n, mbstate_t *__state)
{
	if (__to)
		__FORTIFY_FITS_MEMBER(__to, __n);
	return (&mbsrtowcs)(__to, __from, __n, __state);
}

__FORTIFY size_t wcsrtombs(char *__FORTIFY_MEMBER __to, const wchar_t **__from, size_t __n, mbstate_t *__state)
{
	if (__to)
		__FORTIFY_FITS_MEMBER(__to, __n);
	return (&wcsrtombs)(__to, __from, __n, __state);
}

__FORTIFY size_t wcrtomb(char *__FORTIFY_MEMBER __to, wchar_t __character, mbstate_t *__state)
{
	size_t __room = __FORTIFY_MEMBER_SIZE(__to);
	return !__to || __room >= 4 ? (&wcrtomb)(__to, __character, __state) : __fortify_wcrtomb(__to, __room, __character, __state);
}

__FORTIFY wchar_t *fgetws(wchar_t *__FORTIFY_MEMBER __to, int __n, FILE *__file)
{
	size_t __room = __FORTIFY_MEMBER_SIZE(__to) / sizeof *__to;
	return __n <= 0 || (size_t)__n <= __room ? (&fgetws)(__to, __n, __file) : __fortify_fgetws(__to, __room, __file);
}

#ifdef __FORTIFY_POSIX
__FORTIFY wchar_t *wcpcpy(wchar_t *__FORTIFY_MEMBER __to, const wchar_t *__from)
{
	__FORTIFY_FITS_MEMBER(__to, wcslen(__from) + 1);
	return (&wcpcpy)(__to, __from);
}

__FORTIFY wchar_t *wcpncpy(wchar_t *__FORTIFY_MEMBER __to, const wchar_t *__from, size_t __n)
{
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&wcpncpy)(__to, __from, __n);
}

__FORTIFY size_t mbsnrtowcs(wchar_t *__FORTIFY_MEMBER __to, const char **__from, size_t __available, size_t __n, mbstate_t *__state)
{
	if (__to)
		__FORTIFY_FITS_MEMBER(__to, __n);
	return (&mbsnrtowcs)(__to, __from, __available, __n, __state);
}

__FORTIFY size_t wcsnrtombs(char *__FORTIFY_MEMBER __to, const wchar_t **__from, size_t __available, size_t __n, mbstate_t *__state)
{
	if (__to)
		__FORTIFY_FITS_MEMBER(__to, __n);
	return (&wcsnrtombs)(__to, __from, __available, __n, __state);
}
#endif

#ifdef _GNU_SOURCE
__FORTIFY wchar_t *fgetws_unlocked(wchar_t *__FORTIFY_MEMBER __to, int __n, FILE *__file)
{
	size_t __room = __FORTIFY_MEMBER_SIZE(__to) / sizeof *__to;
	return __n <= 0 || (size_t)__n <= __room ? (&fgetws_unlocked)(__to, __n, __file) : __fortify_fgetws(__to, __room, __file);
}
#endif

#if _FORTIFY_SOURCE > 1
int swprintf(wchar_t *__FORTIFY_MEMBER, size_t, const wchar_t *, ...) __FORTIFY_IN_LIBC("__fortify_swprintf");
#else
int swprintf(wchar_t *__FORTIFY_MEMBER, size_t, const wchar_t *, ...) __FORTIFY_IN_LIBC("__fortify_swprintf_1");
#endif

__FORTIFY int vswprintf(wchar_t *__FORTIFY_MEMBER __to, size_t __n, const wchar_t *__format, __isoc_va_list __list)
{
	if (_FORTIFY_SOURCE > 1)
		__fortify_wide_format(__format);
	__FORTIFY_FITS_MEMBER(__to, __n);
	return (&vswprintf)(__to, __n, __format, __list);
}

#if _FORTIFY_SOURCE > 1
int wprintf(const wchar_t *__FORTIFY_OBJECT, ...) __FORTIFY_IN_LIBC("__fortify_wprintf");
int fwprintf(FILE *, const wchar_t *__FORTIFY_OBJECT, ...) __FORTIFY_IN_LIBC("__fortify_fwprintf");

__FORTIFY int vwprintf(const wchar_t *__FORTIFY_OBJECT __format, __isoc_va_list __list)
{
	__fortify_wide_format(__format);
	return (&vwprintf)(__format, __list);
}

__FORTIFY int vfwprintf(FILE *__file, const wchar_t *__FORTIFY_OBJECT __format, __isoc_va_list __list)
{
	__fortify_wide_format(__format);
	return (&vfwprintf)(__file, __format, __list);
}
#endif
