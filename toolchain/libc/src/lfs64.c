/* glibc's names for the calls with 64-bit offsets, which all calls have here. The headers make
   them macros; these serve objects that declare one themselves, or bind to it by name. */
#define _BSD_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

int versionsort(const struct dirent **, const struct dirent **);

/* Each is weak, since a program may have its own. */
#define ALSO_64(result, name, parameters, ...) weak result name##64 parameters { return name(__VA_ARGS__); }

typedef const char *text;
typedef const struct dirent *entry;
typedef int visitor(text, const struct stat *, int), deep_visitor(text, const struct stat *, int, struct FTW *);
typedef int error_handler(text, int), filter(entry), order(entry *, entry *);

ALSO_64(int, alphasort, (entry *a, entry *b), a, b)
ALSO_64(int, creat, (text path, mode_t mode), path, mode)
ALSO_64(int, fgetpos, (FILE *file, fpos_t *position), file, position)
ALSO_64(FILE *, fopen, (text path, text mode), path, mode)
ALSO_64(FILE *, freopen, (text path, text mode, FILE *file), path, mode, file)
ALSO_64(int, fseeko, (FILE *file, off_t offset, int whence), file, offset, whence)
ALSO_64(int, fsetpos, (FILE *file, const fpos_t *position), file, position)
ALSO_64(int, fstat, (int fd, struct stat *info), fd, info)
ALSO_64(int, fstatat, (int fd, text path, struct stat *info, int flags), fd, path, info, flags)
ALSO_64(int, fstatfs, (int fd, struct statfs *info), fd, info)
ALSO_64(int, fstatvfs, (int fd, struct statvfs *info), fd, info)
ALSO_64(off_t, ftello, (FILE *file), file)
ALSO_64(int, ftruncate, (int fd, off_t size), fd, size)
ALSO_64(int, ftw, (text path, visitor *visit, int limit), path, visit, limit)
ALSO_64(int, getdents, (int fd, struct dirent *entries, size_t size), fd, entries, size)
ALSO_64(int, glob, (text pattern, int flags, error_handler *failed, glob_t *found), pattern, flags, failed, found)
ALSO_64(int, lockf, (int fd, int command, off_t size), fd, command, size)
ALSO_64(off_t, lseek, (int fd, off_t offset, int whence), fd, offset, whence)
ALSO_64(int, lstat, (text path, struct stat *info), path, info)
ALSO_64(int, mkostemp, (char *name, int flags), name, flags)
ALSO_64(int, mkostemps, (char *name, int suffix, int flags), name, suffix, flags)
ALSO_64(int, mkstemp, (char *name), name)
ALSO_64(int, mkstemps, (char *name, int suffix), name, suffix)
ALSO_64(int, nftw, (text path, deep_visitor *visit, int limit, int flags), path, visit, limit, flags)
ALSO_64(int, posix_fadvise, (int fd, off_t offset, off_t size, int advice), fd, offset, size, advice)
ALSO_64(int, posix_fallocate, (int fd, off_t offset, off_t size), fd, offset, size)
ALSO_64(ssize_t, pread, (int fd, void *buffer, size_t size, off_t offset), fd, buffer, size, offset)
ALSO_64(ssize_t, preadv, (int fd, const struct iovec *parts, int count, off_t offset), fd, parts, count, offset)
ALSO_64(ssize_t, pwrite, (int fd, const void *buffer, size_t size, off_t offset), fd, buffer, size, offset)
ALSO_64(ssize_t, pwritev, (int fd, const struct iovec *parts, int count, off_t offset), fd, parts, count, offset)
ALSO_64(struct dirent *, readdir, (DIR *dir), dir)
ALSO_64(int, scandir, (text path, struct dirent ***list, filter *keep, order *compare), path, list, keep, compare)
ALSO_64(int, stat, (text path, struct stat *info), path, info)
ALSO_64(int, statfs, (text path, struct statfs *info), path, info)
ALSO_64(int, statvfs, (text path, struct statvfs *info), path, info)
ALSO_64(int, truncate, (text path, off_t size), path, size)
ALSO_64(int, versionsort, (entry *a, entry *b), a, b)

weak void globfree64(glob_t *found) { globfree(found); }
weak int readdir64_r(DIR *dir, struct dirent *storage, struct dirent **next) { return readdir_r(dir, storage, next); }

static mode_t mode_if_any(int flags, va_list rest)
{
	return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

weak int open64(text path, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	mode_t mode = mode_if_any(flags, rest);
	va_end(rest);
	return open(path, flags, mode);
}

weak int openat64(int fd, text path, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	mode_t mode = mode_if_any(flags, rest);
	va_end(rest);
	return openat(fd, path, flags, mode);
}
