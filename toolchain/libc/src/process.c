/* What a program learns about itself and its machine. Little of it comes from the host. */
#include "interrupt.h"

#include <grp.h>
#include <pwd.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

LINUX(exit_group, int, status) { return __pnacl_exit(status); }

_Noreturn void abort(void)
{
	if (__raise_now) {
		__change_mask(__blocked_signals & ~SIGNAL_BIT(SIGABRT));
		__raise_now(SIGABRT);
	}
	for (;;)
		__pnacl_die(SIGABRT);
}

static int own_id(pid_t asked)
{
	int own = __pnacl_process_id();
	return !asked || asked == own ? own : -ESRCH;
}

LINUX(getpid) { return __pnacl_process_id(); }
LINUX(getppid) { return 0; } /* as on Linux, for a parent that is out of sight */
LINUX(getpgid, pid_t, id) { return own_id(id); }
LINUX(getsid, pid_t, id) { return own_id(id); }
LINUX(getuid) { return PNACL_USER; }
LINUX(geteuid) { return PNACL_USER; }
LINUX(getgid) { return PNACL_USER; }
LINUX(getegid) { return PNACL_USER; }
LINUX(getgroups) { return 0; }

static int three_ids(unsigned *real, unsigned *effective, unsigned *saved)
{
	*real = *effective = *saved = PNACL_USER;
	return 0;
}

LINUX(getresuid, uid_t *, real, uid_t *, effective, uid_t *, saved) { return three_ids(real, effective, saved); }
LINUX(getresgid, gid_t *, real, gid_t *, effective, gid_t *, saved) { return three_ids(real, effective, saved); }

/* getpwnam, getgrgid and their kin search with these. The user database is empty. */
hidden int __getpw_a(const char *name unused, uid_t id unused, struct passwd *entry unused, char **text unused,
		     size_t *size unused, struct passwd **found)
{
	*found = 0;
	return 0;
}

hidden int __getgr_a(const char *name unused, gid_t id unused, struct group *entry unused, char **text unused,
		     size_t *size unused, char ***members unused, size_t *count, struct group **found)
{
	*count = 0;
	*found = 0;
	return 0;
}

LINUX(uname, struct utsname *, names)
{
	memset(names, 0, sizeof *names);
	strcpy(names->sysname, "PNaCl");
	strcpy(names->nodename, "localhost");
	strcpy(names->release, "1");
	strcpy(names->version, "1");
	strcpy(names->machine, "pnacl");
	return 0;
}

LINUX(sysinfo, struct sysinfo *, info)
{
	struct pnacl_time up;
	__pnacl_clock(CLOCK_MONOTONIC, &up);
	*info = (struct sysinfo){.uptime = up.seconds, .totalram = MEMORY_END, .freeram = MEMORY_END, .procs = 1, .mem_unit = 1};
	return 0;
}

LINUX(getrandom, void *, buffer, size_t, size, unsigned, flags)
{
	return flags & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE) ? -EINVAL : __pnacl_random(buffer, size) ?: (long)size;
}

hidden extern size_t __large_stack_size; /* see large_stack.c */

static rlim_t fixed_limit(int resource)
{
	switch (resource) {
	case RLIMIT_CORE:
	case RLIMIT_MEMLOCK:
		return 0;
	case RLIMIT_STACK:
		return __large_stack_size ?: MAIN_STACK_SIZE;
	case RLIMIT_NOFILE:
		return PNACL_MAX_FILES;
	case RLIMIT_NPROC:
		return PNACL_MAX_THREADS;
	case RLIMIT_AS:
	case RLIMIT_DATA:
		return MEMORY_END;
	default:
		return RLIM_INFINITY;
	}
}

int getrlimit(int resource, struct rlimit *limit)
{
	if (resource < 0 || resource >= RLIMIT_NLIMITS)
		return __syscall_ret(-EINVAL);
	limit->rlim_cur = limit->rlim_max = fixed_limit(resource);
	return 0;
}

int setrlimit(int resource, const struct rlimit *limit)
{
	if (resource < 0 || resource >= RLIMIT_NLIMITS || limit->rlim_cur > limit->rlim_max)
		return __syscall_ret(-EINVAL);
	rlim_t fixed = fixed_limit(resource);
	return limit->rlim_cur == fixed && limit->rlim_max == fixed ? 0 : __syscall_ret(-EPERM);
}
