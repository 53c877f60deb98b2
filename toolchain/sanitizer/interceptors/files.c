/* Streams, descriptors, paths, sockets and time. */
#include "interceptors.h"

#include <dirent.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>

/* A closed stream is a freed block. */
#define USES(file) READS(file, 1)
#define FILLS(pointer) ((pointer) ? WRITES(pointer, sizeof *(pointer)) : (void)0)
/* The runtime answers a null path with EFAULT. */
#define NAMES(path) ((path) ? (void)reads_string(path) : (void)0)

CHECKED(FILE *, fopen, (const char *path, const char *mode), (path, mode), NAMES(path); reads_string(mode), )
CHECKED(int, fclose, (FILE * file), (file), USES(file), )
CHECKED(int, fflush, (FILE * file), (file), if (file) USES(file), )
CHECKED(size_t, fread, (void *to, size_t size, size_t count, FILE *file), (to, size, count, file), USES(file), WRITES(to, result * size))
CHECKED(size_t, fwrite, (const void *from, size_t size, size_t count, FILE *file), (from, size, count, file),
	USES(file); READS(from, count * size), )
CHECKED(char *, fgets, (char *to, int room, FILE *file), (to, room, file), USES(file), if (result) WRITES(to, strlen(to) + 1))
CHECKED(int, fputs, (const char *text, FILE *file), (text, file), USES(file); reads_string(text), )
CHECKED(int, puts, (const char *text), (text), reads_string(text), )
CHECKED(ssize_t, getline, (char **line, size_t *room, FILE *file), (line, room, file), USES(file), if (result > 0) WRITES(*line, result + 1))
CHECKED(ssize_t, getdelim, (char **line, size_t *room, int end, FILE *file), (line, room, end, file), USES(file),
	if (result > 0) WRITES(*line, result + 1))

#define MOVED(count) ((count) > 0 ? (size_t)(count) : 0)

CHECKED(ssize_t, read, (int fd, void *to, size_t size), (fd, to, size), , WRITES(to, MOVED(result)))
CHECKED(ssize_t, pread, (int fd, void *to, size_t size, off_t at), (fd, to, size, at), , WRITES(to, MOVED(result)))
CHECKED(ssize_t, write, (int fd, const void *from, size_t size), (fd, from, size), , READS(from, MOVED(result)))
CHECKED(ssize_t, pwrite, (int fd, const void *from, size_t size, off_t at), (fd, from, size, at), , READS(from, MOVED(result)))

static always_inline void check_parts(const struct iovec *parts, int count, size_t left, enum access access)
{
	if (left)
		READS(parts, count * sizeof *parts);
	for (int i = 0; i < count && left; left -= MIN(left, parts[i].iov_len), i++)
		check_range(parts[i].iov_base, MIN(left, parts[i].iov_len), access);
}

CHECKED(ssize_t, readv, (int fd, const struct iovec *parts, int count), (fd, parts, count), , check_parts(parts, count, MOVED(result), WRITE))
CHECKED(ssize_t, writev, (int fd, const struct iovec *parts, int count), (fd, parts, count), , check_parts(parts, count, MOVED(result), READ))
CHECKED(int, pipe, (int fds[2]), (fds), , if (!result) WRITES(fds, 2 * sizeof *fds))
CHECKED(int, poll, (struct pollfd * fds, nfds_t count, int timeout), (fds, count, timeout), , if (result >= 0) WRITES(fds, count * sizeof *fds))
CHECKED(ssize_t, getrandom, (void *to, size_t size, unsigned flags), (to, size, flags), , WRITES(to, MOVED(result)))

CHECKED(int, stat, (const char *path, struct stat *status), (path, status), NAMES(path), if (!result) FILLS(status))
CHECKED(int, lstat, (const char *path, struct stat *status), (path, status), NAMES(path), if (!result) FILLS(status))
CHECKED(int, fstat, (int fd, struct stat *status), (fd, status), , if (!result) FILLS(status))
CHECKED(DIR *, opendir, (const char *path), (path), NAMES(path), )
CHECKED(struct dirent *, readdir, (DIR * directory), (directory), USES(directory), )
CHECKED(char *, getcwd, (char *to, size_t room), (to, room), , if (result) WRITES(result, strlen(result) + 1))
CHECKED(char *, realpath, (const char *path, char *to), (path, to), NAMES(path), if (result) WRITES(result, strlen(result) + 1))
CHECKED(ssize_t, readlink, (const char *path, char *to, size_t room), (path, to, room), NAMES(path), WRITES(to, MOVED(result)))

/* With MSG_TRUNC the result may be more than was stored. */
CHECKED(ssize_t, recv, (int fd, void *to, size_t size, int flags), (fd, to, size, flags), , WRITES(to, MIN(MOVED(result), size)))
CHECKED(ssize_t, recvfrom, (int fd, void *to, size_t size, int flags, struct sockaddr *name, socklen_t *name_size),
	(fd, to, size, flags, name, name_size), , WRITES(to, MIN(MOVED(result), size)))
CHECKED(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags), ,
	if (result > 0) check_parts(message->msg_iov, message->msg_iovlen, result, WRITE))
CHECKED(ssize_t, send, (int fd, const void *from, size_t size, int flags), (fd, from, size, flags), , READS(from, MOVED(result)))
CHECKED(ssize_t, sendto, (int fd, const void *from, size_t size, int flags, const struct sockaddr *name, socklen_t name_size),
	(fd, from, size, flags, name, name_size), , READS(from, MOVED(result)))
CHECKED(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags), ,
	if (result > 0) check_parts(message->msg_iov, message->msg_iovlen, result, READ))

CHECKED(time_t, time, (time_t * now), (now), FILLS(now), )
CHECKED(int, clock_gettime, (clockid_t clock, struct timespec *now), (clock, now), FILLS(now), )
CHECKED(int, gettimeofday, (struct timeval * now, void *zone), (now, zone), FILLS(now), )
CHECKED(struct tm *, localtime_r, (const time_t *when, struct tm *parts), (when, parts), READS(when, sizeof *when); FILLS(parts), )
CHECKED(struct tm *, gmtime_r, (const time_t *when, struct tm *parts), (when, parts), READS(when, sizeof *when); FILLS(parts), )
CHECKED(size_t, strftime, (char *to, size_t room, const char *format, const struct tm *parts), (to, room, format, parts),
	reads_string(format); READS(parts, sizeof *parts), if (result) WRITES(to, result + 1))
