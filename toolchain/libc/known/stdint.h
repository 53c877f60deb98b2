/* libarchive does not link if its probes find no way to start a process. With this it calls fork, which fails,
   and it reports that it cannot run the outside filter. */
#if defined(ARCHIVE_PLATFORM_H_INCLUDED) && !defined(HAVE_FORK)
#define HAVE_FORK 1
#endif
