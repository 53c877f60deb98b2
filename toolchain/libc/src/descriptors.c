/* System calls on open files. */
#include "interrupt.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <termios.h>

int __after_write(int result)
{
	if (result == -EPIPE && __raise_now)
		__raise_now(SIGPIPE);
	else if (result == -EPIPE && !(__blocked_signals & SIGNAL_BIT(SIGPIPE)) &&
		 __pnacl_signal_disposition(SIGPIPE, PNACL_SIGNAL_UNCHANGED) != PNACL_SIGNAL_IGNORE)
		__pnacl_die(SIGPIPE);
	return result;
}

LINUX(read, int, fd, void *, buffer, size_t, size)
{
	return RESTARTING(__pnacl_read(fd, buffer, size));
}

LINUX(readv, int, fd, const struct pnacl_iovec *, parts, int, count)
{
	return RESTARTING(__pnacl_readv(fd, parts, count));
}

LINUX(write, int, fd, const void *, buffer, size_t, size)
{
	return __after_write(RESTARTING(__pnacl_write(fd, buffer, size)));
}

LINUX(writev, int, fd, const struct pnacl_iovec *, parts, int, count)
{
	return __after_write(RESTARTING(__pnacl_writev(fd, parts, count)));
}

LINUX(pread64, int, fd, void *, buffer, size_t, size, unsigned, low, unsigned, high)
{
	return __pnacl_pread(fd, buffer, size, from_halves(low, high));
}

LINUX(pwrite64, int, fd, const void *, buffer, size_t, size, unsigned, low, unsigned, high)
{
	return __pnacl_pwrite(fd, buffer, size, from_halves(low, high));
}

static long transfer_parts(int writing, int fd, const struct iovec *parts, int count, long long offset)
{
	if (count < 0 || count > IOV_MAX)
		return -EINVAL;
	long total = 0;
	for (const struct iovec *part = parts; part < parts + count; part++) {
		int done = writing ? __pnacl_pwrite(fd, part->iov_base, part->iov_len, offset + total)
				   : __pnacl_pread(fd, part->iov_base, part->iov_len, offset + total);
		if (done < 0)
			return total ?: done;
		total += done;
		if ((size_t)done < part->iov_len)
			break;
	}
	return total;
}

LINUX(preadv, int, fd, const struct iovec *, parts, int, count, unsigned, low, unsigned, high)
{
	return transfer_parts(0, fd, parts, count, from_halves(low, high));
}

LINUX(pwritev, int, fd, const struct iovec *, parts, int, count, unsigned, low, unsigned, high)
{
	return transfer_parts(1, fd, parts, count, from_halves(low, high));
}

LINUX(llseek, int, fd, unsigned, high, unsigned, low, long long *, position, int, whence)
{
	return __pnacl_seek(fd, from_halves(low, high), whence, position);
}

LINUX(ftruncate, int, fd, unsigned, low, unsigned, high)
{
	return __pnacl_truncate(fd, from_halves(low, high));
}

LINUX(fallocate, int, fd, int, mode, unsigned, low, unsigned, high, unsigned, size_low, unsigned, size_high)
{
	return __pnacl_allocate(fd, from_halves(low, high), from_halves(size_low, size_high));
}

/* Advice may be ignored. */
LINUX(fadvise64, int, fd, unsigned, low, unsigned, high, unsigned, size_low, int, size_high, unsigned, advice)
{
	long long position;
	int error = __pnacl_seek(fd, 0, SEEK_CUR, &position);
	return error < 0 ? error : size_high < 0 || advice > POSIX_FADV_NOREUSE ? -EINVAL : 0;
}

LINUX(close, int, fd) { return __pnacl_close(fd); }
LINUX(fsync, int, fd) { return __pnacl_sync(fd, 0); }
LINUX(fdatasync, int, fd) { return __pnacl_sync(fd, 1); }
LINUX(dup, int, fd) { return __pnacl_control(fd, F_DUPFD, 0); }
LINUX(dup3, int, fd, int, to, int, flags) { return fd == to ? -EINVAL : __pnacl_dup(fd, to, flags); }
LINUX(pipe2, int *, fds, int, flags) { return __pnacl_pipe(fds, flags); }
LINUX(flock, int, fd, int, operation) { return RESTARTING(__pnacl_lock_file(fd, operation)); }
LINUX(getdents64, int, fd, void *, buffer, size_t, size) { return __pnacl_read_dir(fd, buffer, size); }

_Static_assert(sizeof(struct flock) == sizeof(struct pnacl_lock), "fcntl passes it on as it is");

LINUX(fcntl, int, fd, int, command, long, argument)
{
	switch (command) {
	case F_SETFL: /* No descriptor can send SIGIO. */
		return argument & O_ASYNC ? -EINVAL : __pnacl_control(fd, command, argument);
	case F_GETLK:
	case F_SETLK:
	case F_SETLKW:
	case F_OFD_GETLK:
	case F_OFD_SETLK:
	case F_OFD_SETLKW:
		return RESTARTING(__pnacl_lock_range(fd, command, (struct pnacl_lock *)argument));
	default:
		return __pnacl_control(fd, command, argument);
	}
}

static int set_nonblocking(int fd, int on)
{
	int flags = __pnacl_control(fd, F_GETFL, 0);
	return flags < 0 ? flags : __pnacl_control(fd, F_SETFL, on ? flags | O_NONBLOCK : flags & ~O_NONBLOCK);
}

/* Setting a terminal's modes can first wait for its output, and drop its input. */
static int settle_terminal(int fd, int when)
{
	struct pnacl_termios modes;
	return __pnacl_terminal_get(fd, &modes) ?: RESTARTING(__pnacl_terminal_set(fd, when, &modes));
}

LINUX(ioctl, int, fd, int, request, void *, argument)
{
	struct pnacl_winsize size;
	switch (request) {
	case TIOCGWINSZ:
		return __pnacl_terminal_size(fd, argument);
	case TCGETS:
		return __pnacl_terminal_get(fd, argument);
	case TCSETS:
	case TCSETSW:
	case TCSETSF:
		return RESTARTING(__pnacl_terminal_set(fd, request - TCSETS, argument));
	case TCSBRK: /* with 1, as tcdrain has it, this sends no break */
		return argument ? settle_terminal(fd, TCSADRAIN) : -EINVAL;
	case TCFLSH:
		return (long)argument == TCIFLUSH ? settle_terminal(fd, TCSAFLUSH) : -EINVAL;
	case FIONREAD: {
		int count = __pnacl_bytes_ready(fd);
		return count < 0 ? count : (*(int *)argument = count, 0);
	}
	case FIONBIO:
		return set_nonblocking(fd, *(int *)argument);
	case FIOCLEX:
	case FIONCLEX:
		return __pnacl_control(fd, F_SETFD, request == FIOCLEX ? FD_CLOEXEC : 0);
	default:
		return __pnacl_terminal_size(fd, &size) ?: -EINVAL;
	}
}
