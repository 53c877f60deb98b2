/* The checks of _FORTIFY_SOURCE for <stdlib.h>. */

__FORTIFY size_t mbstowcs(wchar_t *__FORTIFY_MEMBER __to, const char *__from, size_t __n)
{
	if (__to)
		__FORTIFY_FITS_MEMBER(__to, __n);
	return (&mbstowcs)(__to, __from, __n);
}

__FORTIFY size_t wcstombs(char *__FORTIFY_MEMBER __to, const wchar_t *__from, size_t __n)
{
	if (__to)
		__FORTIFY_FITS_MEMBER(__to, __n);
	return (&wcstombs)(__to, __from, __n);
}

__FORTIFY int wctomb(char *__FORTIFY_MEMBER __to, wchar_t __character)
{
	if (__to)
		__FORTIFY_FITS_MEMBER(__to, MB_CUR_MAX);
	return (&wctomb)(__to, __character);
}

#ifdef __FORTIFY_XOPEN
__FORTIFY char *realpath(const char *__path, char *__FORTIFY_MEMBER __to)
{
	if (__to)
		__FORTIFY_FITS_MEMBER(__to, 4096); /* PATH_MAX */
	return (&realpath)(__path, __to);
}
#endif
