/* System calls on paths, and on what the file system knows about a file. */
#include "interrupt.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>

LINUX(openat, int, dir, const char *, path, int, flags, mode_t, mode)
{
	return RESTARTING(__pnacl_open(dir, path, flags & ~O_LARGEFILE, mode));
}

static struct timespec to_timespec(struct pnacl_time t)
{
	return (struct timespec){.tv_sec = t.seconds, .tv_nsec = t.nanoseconds};
}

static const char *path_or_dir(int dir, const char *path, int flags)
{
	if (!(flags & AT_EMPTY_PATH) || *path)
		return path;
	return dir == AT_FDCWD ? "." : 0;
}

static int get_status(int dir, const char *path, struct stat *result, int flags)
{
	struct pnacl_stat s;
	int error = __pnacl_stat(dir, path, &s, flags & ~(AT_EMPTY_PATH | AT_NO_AUTOMOUNT));
	if (error)
		return error;
	*result = (struct stat){
		.st_dev = s.device,
		.st_ino = s.inode,
		.st_mode = s.mode,
		.st_nlink = s.links,
		.st_uid = s.uid,
		.st_gid = s.gid,
		.st_size = s.size,
		.st_blksize = 4096,
		.st_blocks = s.blocks,
		.st_atim = to_timespec(s.accessed),
		.st_mtim = to_timespec(s.modified),
		.st_ctim = to_timespec(s.changed),
	};
	return 0;
}

LINUX(fstat, int, fd, struct stat *, result) { return get_status(fd, 0, result, 0); }

LINUX(newfstatat, int, dir, const char *, path, struct stat *, result, int, flags)
{
	return get_status(dir, path_or_dir(dir, path, flags), result, flags);
}

static int get_file_system(int dir, const char *path, struct statfs *result)
{
	struct pnacl_statfs s;
	int error = __pnacl_statfs(dir, path, &s);
	if (error)
		return error;
	*result = (struct statfs){
		.f_bsize = s.block_size,
		.f_frsize = s.block_size,
		.f_blocks = s.blocks,
		.f_bfree = s.free_blocks,
		.f_bavail = s.available_blocks,
		.f_files = s.files,
		.f_ffree = s.free_files,
		.f_namelen = NAME_MAX,
		.f_flags = s.read_only ? ST_RDONLY : 0,
	};
	return 0;
}

LINUX(statfs, const char *, path, struct statfs *, result) { return get_file_system(AT_FDCWD, path, result); }
LINUX(fstatfs, int, fd, struct statfs *, result) { return get_file_system(fd, 0, result); }

LINUX(utimensat, int, dir, const char *, path, const struct timespec *, times, int, flags)
{
	struct pnacl_time converted[2];
	for (int i = 0; times && i < 2; i++)
		converted[i] = (struct pnacl_time){times[i].tv_sec, times[i].tv_nsec};
	return __pnacl_set_times(dir, path, times ? converted : 0, flags);
}

LINUX(truncate, const char *, path, unsigned, low, unsigned, high)
{
	struct pnacl_stat s;
	if (from_halves(low, high) < 0)
		return -EINVAL;
	/* Opening a FIFO would wake its reader. */
	if (!__pnacl_stat(AT_FDCWD, path, &s, 0) && S_ISFIFO(s.mode))
		return -EINVAL;
	int fd = __pnacl_open(AT_FDCWD, path, O_WRONLY | O_NONBLOCK, 0);
	if (fd < 0)
		return fd;
	int result = __pnacl_truncate(fd, from_halves(low, high));
	__pnacl_close(fd);
	return result;
}

/* As for any unprivileged user, only a change that changes nothing is allowed. */
static int change_owner(int dir, const char *path, uid_t user, gid_t group, int flags)
{
	struct stat s;
	int error = get_status(dir, path, &s, flags);
	if (error)
		return error;
	return (user == (uid_t)-1 || user == s.st_uid) && (group == (gid_t)-1 || group == s.st_gid) ? 0 : -EPERM;
}

LINUX(fchown, int, fd, uid_t, user, gid_t, group) { return change_owner(fd, 0, user, group, 0); }

LINUX(fchownat, int, dir, const char *, path, uid_t, user, gid_t, group, int, flags)
{
	return change_owner(dir, path_or_dir(dir, path, flags), user, group, flags);
}

LINUX(fchmod, int, fd, mode_t, mode) { return __pnacl_chmod(fd, 0, mode, 0); }
LINUX(fchmodat, int, dir, const char *, path, mode_t, mode) { return __pnacl_chmod(dir, path, mode, 0); }

/* musl's version needs /proc for AT_SYMLINK_NOFOLLOW. */
int fchmodat(int dir, const char *path, mode_t mode, int flags)
{
	return __syscall_ret(__pnacl_chmod(dir, path, mode, flags));
}

/* The real user is the effective one. musl's version would start a process to compare them. */
int faccessat(int dir, const char *path, int mode, int flags)
{
	return __syscall_ret(__pnacl_access(dir, path, mode, flags & ~AT_EACCESS));
}

LINUX(faccessat, int, dir, const char *, path, int, mode) { return __pnacl_access(dir, path, mode, 0); }
LINUX(chdir, const char *, path) { return __pnacl_chdir(AT_FDCWD, path); }
LINUX(fchdir, int, fd) { return __pnacl_chdir(fd, 0); }
LINUX(getcwd, char *, buffer, size_t, size) { return __pnacl_getcwd(buffer, size); }
LINUX(umask, mode_t, mask) { return __pnacl_umask(mask); }
LINUX(mkdirat, int, dir, const char *, path, mode_t, mode) { return __pnacl_mkdir(dir, path, mode); }
LINUX(unlinkat, int, dir, const char *, path, int, flags) { return __pnacl_unlink(dir, path, flags); }
LINUX(symlinkat, const char *, target, int, dir, const char *, path) { return __pnacl_symlink(target, dir, path); }

LINUX(mknodat, int, dir, const char *, path, mode_t, mode)
{
	if (S_ISFIFO(mode))
		return __pnacl_mkfifo(dir, path, mode & ~S_IFMT);
	if (mode & S_IFMT && !S_ISREG(mode))
		return -EPERM;
	int fd = __pnacl_open(dir, path, O_WRONLY | O_CREAT | O_EXCL | O_NONBLOCK, mode & ~S_IFMT);
	if (fd == -EISDIR) /* the path ends in a slash, which mkfifo refuses with the right error */
		return __pnacl_mkfifo(dir, path, 0);
	return fd < 0 ? fd : __pnacl_close(fd);
}

LINUX(renameat, int, dir, const char *, path, int, to_dir, const char *, to)
{
	return __pnacl_rename(dir, path, to_dir, to, 0);
}

LINUX(linkat, int, dir, const char *, path, int, to_dir, const char *, to, int, flags)
{
	return __pnacl_link(dir, path, to_dir, to, flags);
}

LINUX(readlinkat, int, dir, const char *, path, char *, buffer, size_t, size)
{
	return __pnacl_readlink(dir, path, buffer, size);
}
