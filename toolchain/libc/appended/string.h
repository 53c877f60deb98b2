
/* PNaCl: as with glibc, _GNU_SOURCE brings basename. It is the one of <libgen.h>. */
#if defined(_GNU_SOURCE) && !defined(__cplusplus)
#if __STDC_VERSION__ > 201710L
char *(basename)(char *);
#else
char *(basename)();
#endif
#endif
