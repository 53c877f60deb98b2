/* Stand-ins for the functions that cannot work here. No probe finds them, since __absent_NAME is not
   NAME; the linker binds the one to the other in a real program. toolchain/absent.go has the reasons.

   A stand-in declares only the parameters that it reads, as a call may pass extra arguments. */
#include "port.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <syslog.h>

#define ABSENT(name, ...) long __absent_##name(__VA_ARGS__)
#define RETURNS(name, result) ABSENT(name, void) { return result; }
#define FAILS(name, error) RETURNS(name, __syscall_ret(-(error)))
#define GIVES_NULL(name, error) RETURNS(name, (errno = error, 0))
#define SUCCEEDS(name) RETURNS(name, 0)

/* Processes. Preparing to start one does no harm. */
FAILS(fork, ENOSYS) FAILS(_Fork, ENOSYS) FAILS(vfork, ENOSYS) FAILS(clone, ENOSYS) FAILS(daemon, ENOSYS)
FAILS(forkpty, ENOSYS) FAILS(execl, ENOSYS) FAILS(execle, ENOSYS) FAILS(execlp, ENOSYS) FAILS(execv, ENOSYS)
FAILS(execve, ENOSYS) FAILS(execvp, ENOSYS) FAILS(execvpe, ENOSYS) FAILS(fexecve, ENOSYS)
FAILS(wait, ECHILD) FAILS(wait3, ECHILD) FAILS(wait4, ECHILD) FAILS(waitid, ECHILD) FAILS(waitpid, ECHILD)
RETURNS(posix_spawn, ENOSYS) RETURNS(posix_spawnp, ENOSYS)
SUCCEEDS(posix_spawn_file_actions_init) SUCCEEDS(posix_spawn_file_actions_destroy)
SUCCEEDS(posix_spawn_file_actions_addopen) SUCCEEDS(posix_spawn_file_actions_addclose)
SUCCEEDS(posix_spawn_file_actions_adddup2) SUCCEEDS(posix_spawn_file_actions_addchdir_np)
SUCCEEDS(posix_spawn_file_actions_addfchdir_np) SUCCEEDS(posix_spawnattr_init) SUCCEEDS(posix_spawnattr_destroy)

#define SPAWN_ATTRIBUTE(name) SUCCEEDS(posix_spawnattr_set##name) RETURNS(posix_spawnattr_get##name, ENOSYS)
SPAWN_ATTRIBUTE(flags) SPAWN_ATTRIBUTE(pgroup) SPAWN_ATTRIBUTE(sigmask) SPAWN_ATTRIBUTE(sigdefault)
SPAWN_ATTRIBUTE(schedparam) SPAWN_ATTRIBUTE(schedpolicy)

RETURNS(wordexp, -1 /* WRDE_NOSYS */) SUCCEEDS(wordfree)

/* Loading code. */
static _Thread_local int load_failed;

#define CANNOT_LOAD(name, result) RETURNS(name, (load_failed = 1, result))
CANNOT_LOAD(dlopen, 0) CANNOT_LOAD(dlsym, 0) CANNOT_LOAD(dlvsym, 0) CANNOT_LOAD(dlclose, -1) CANNOT_LOAD(dlinfo, -1)
RETURNS(dladdr, 0) RETURNS(dl_iterate_phdr, 0)

ABSENT(dlerror, void)
{
	int failed = load_failed;
	load_failed = 0;
	return failed ? (long)"a portable executable cannot load code" : 0;
}

/* The host's network interfaces. */
FAILS(getifaddrs, ENOSYS) SUCCEEDS(freeifaddrs) GIVES_NULL(if_nametoindex, ENODEV) GIVES_NULL(if_indextoname, ENXIO)
GIVES_NULL(if_nameindex, ENOSYS) SUCCEEDS(if_freenameindex) FAILS(sockatmark, ENOTTY)

/* The system log. Only the copy that LOG_PERROR asks for is written. */
static const char *log_name;
static int log_options, log_mask = 0xff;

ABSENT(openlog, const char *name, int options) { return log_name = name, log_options = options, 0; }
ABSENT(closelog, void) { return log_name = 0, 0; }

ABSENT(setlogmask, int mask)
{
	int before = log_mask;
	log_mask = mask ?: before;
	return before;
}

static long write_log(int priority, const char *format, va_list arguments)
{
	char line[1024];
	if (!(log_options & LOG_PERROR) || !(log_mask & LOG_MASK(priority & LOG_PRIMASK)))
		return 0;
	int error = errno;
	vsnprintf(line, sizeof line, format, arguments);
	dprintf(2, "%s: %s%s", log_name ?: program_invocation_short_name, line, *line && line[strlen(line) - 1] == '\n' ? "" : "\n");
	errno = error;
	return 0;
}

ABSENT(vsyslog, int priority, const char *format, va_list arguments) { return write_log(priority, format, arguments); }

void __absent_syslog(int priority, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	write_log(priority, format, arguments);
	va_end(arguments);
}

/* Objects shared by name. */
FAILS(shm_open, ENOSYS) FAILS(shm_unlink, ENOENT) GIVES_NULL(sem_open, ENOSYS) FAILS(sem_close, EINVAL)
FAILS(sem_unlink, ENOENT) FAILS(shmget, ENOSYS) FAILS(shmat, ENOSYS) FAILS(shmdt, ENOSYS) FAILS(shmctl, ENOSYS)
FAILS(semget, ENOSYS) FAILS(semop, ENOSYS) FAILS(semtimedop, ENOSYS) FAILS(semctl, ENOSYS) FAILS(msgget, ENOSYS)
FAILS(msgsnd, ENOSYS) FAILS(msgrcv, ENOSYS) FAILS(msgctl, ENOSYS) FAILS(ftok, ENOSYS) FAILS(memfd_create, ENOSYS)

/* Linux's own. */
FAILS(splice, ENOSYS) FAILS(vmsplice, ENOSYS) FAILS(tee, ENOSYS) FAILS(copy_file_range, ENOSYS)
FAILS(syscall, ENOSYS) FAILS(unshare, ENOSYS) FAILS(setns, ENOSYS) FAILS(sched_getcpu, ENOSYS)
FAILS(sched_rr_get_interval, ENOSYS) FAILS(getloadavg, ENOSYS) FAILS(prlimit, ENOSYS) FAILS(fallocate, EOPNOTSUPP)
SUCCEEDS(readahead) FAILS(sync_file_range, ENOSYS) FAILS(name_to_handle_at, ENOSYS) FAILS(open_by_handle_at, ENOSYS)
FAILS(process_vm_readv, ENOSYS) FAILS(process_vm_writev, ENOSYS)
GIVES_NULL(setmntent, ENOENT) RETURNS(getmntent, 0) RETURNS(getmntent_r, 0) RETURNS(addmntent, 1)
RETURNS(endmntent, 1) RETURNS(hasmntopt, 0)

/* Memory. Locking must fail, as a program may count on it to keep a secret off the disk. */
FAILS(brk, ENOMEM) FAILS(sbrk, ENOMEM) FAILS(mremap, ENOMEM) FAILS(remap_file_pages, ENOSYS) FAILS(mincore, ENOSYS)
FAILS(mlock, EPERM) FAILS(mlock2, EPERM) FAILS(mlockall, EPERM) SUCCEEDS(munlock) SUCCEEDS(munlockall)

/* Timers and clocks. */
FAILS(timer_create, ENOSYS) FAILS(timer_delete, EINVAL) FAILS(timer_gettime, EINVAL) FAILS(timer_settime, EINVAL)
FAILS(timer_getoverrun, EINVAL) FAILS(sigqueue, ENOSYS)
RETURNS(clock_getcpuclockid, ENOSYS) RETURNS(pthread_getcpuclockid, ENOSYS)

/* Users, other processes and the machine. As for a user of Linux, a request that changes nothing succeeds. */
static int is_kept(unsigned id) { return id == PNACL_USER || id == -1u; }
static long allow_if(int harmless) { return __syscall_ret(harmless ? 0 : -EPERM); }

#define SETS_IDS(kind)                                                                                  \
	ABSENT(set##kind, unsigned id) { return allow_if(id == PNACL_USER); }                           \
	ABSENT(sete##kind, unsigned id) { return allow_if(id == PNACL_USER); }                          \
	ABSENT(setre##kind, unsigned a, unsigned b) { return allow_if(is_kept(a) && is_kept(b)); }      \
	ABSENT(setres##kind, unsigned a, unsigned b, unsigned c) { return allow_if(is_kept(a) && is_kept(b) && is_kept(c)); }
SETS_IDS(uid) SETS_IDS(gid)

ABSENT(getgrouplist, const char *user unused, gid_t group, gid_t *groups, int *count)
{
	int fits = *count >= 1;
	if (fits)
		*groups = group;
	*count = 1;
	return fits ? 1 : -1;
}

/* The program already leads its own group and session, as getpgid and getsid say. */
ABSENT(setpgid, pid_t id, pid_t group) { return allow_if((!id || id == getpid()) && (!group || group == getpid())); }
SUCCEEDS(setpgrp) FAILS(setsid, EPERM) FAILS(killpg, EPERM)
FAILS(tcgetpgrp, ENOTTY) FAILS(tcsetpgrp, ENOTTY) FAILS(tcgetsid, ENOTTY)
FAILS(setgroups, EPERM) FAILS(initgroups, EPERM) FAILS(chroot, EPERM) FAILS(sethostname, EPERM)
FAILS(setdomainname, EPERM) FAILS(clock_settime, EPERM) FAILS(settimeofday, EPERM) FAILS(stime, EPERM)
FAILS(adjtime, EPERM) FAILS(acct, EPERM) FAILS(vhangup, EPERM) SUCCEEDS(sync) FAILS(syncfs, ENOSYS)

/* A lower priority is a hint, so it is only remembered. */
static int niceness;

static int check_own(int which, id_t who)
{
	if (which != PRIO_PROCESS && which != PRIO_PGRP && which != PRIO_USER)
		return -EINVAL;
	return !who || who == (which == PRIO_USER ? PNACL_USER : (id_t)getpid()) ? 0 : -ESRCH;
}

static int set_niceness(long long value, int refusal)
{
	if (value < niceness)
		return refusal;
	niceness = value < NZERO ? value : NZERO - 1;
	return 0;
}

ABSENT(getpriority, int which, id_t who) { return __syscall_ret(check_own(which, who)) ?: niceness; }
ABSENT(setpriority, int which, id_t who, int value) { return __syscall_ret(check_own(which, who) ?: set_niceness(value, -EACCES)); }
ABSENT(nice, int step) { return __syscall_ret(set_niceness((long long)niceness + step, -EPERM)) ?: niceness; }

RETURNS(pthread_mutexattr_getprioceiling, ENOTSUP) RETURNS(pthread_mutexattr_setprioceiling, ENOTSUP)

/* Terminals. */
static int why_unnamed(int fd) { return isatty(fd) ? ENODEV : errno; }

FAILS(openpty, ENOENT) FAILS(posix_openpt, ENOENT) FAILS(grantpt, EINVAL) FAILS(unlockpt, EINVAL)
GIVES_NULL(ptsname, ENOTTY) RETURNS(ptsname_r, ENOTTY) FAILS(login_tty, EPERM) GIVES_NULL(getpass, ENXIO)
ABSENT(ttyname, int fd) { return errno = why_unnamed(fd), 0; }
ABSENT(ttyname_r, int fd) { return why_unnamed(fd); }
