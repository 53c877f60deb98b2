/* What a program learns about itself and its machine. Little of it comes from the host. */
#include "interrupt.h"

#include <grp.h>
#include <pwd.h>
#include <sched.h>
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

LINUX(getpid) { return __pnacl_process_id(); }
LINUX(getppid) { return 0; } /* as on Linux, for a parent that is out of sight */
LINUX(getpgid) { return __pnacl_process_id(); }
LINUX(getsid) { return __pnacl_process_id(); }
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
	*info = (struct sysinfo){.totalram = MEMORY_END, .freeram = MEMORY_END, .procs = 1, .mem_unit = 1};
	return 0;
}

LINUX(getrandom, void *, buffer, size_t, size) { return __pnacl_random(buffer, size) ?: (long)size; }

static rlim_t fixed_limit(int resource)
{
	switch (resource) {
	case RLIMIT_CORE:
	case RLIMIT_MEMLOCK:
		return 0;
	case RLIMIT_STACK:
		return MAIN_STACK_SIZE;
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

/* There is one scheduling policy, and threads run on any processor. */
LINUX(sched_yield) { return __pnacl_yield(); }
LINUX(sched_getscheduler) { return SCHED_OTHER; }
LINUX(sched_get_priority_max) { return 0; }
LINUX(sched_get_priority_min) { return 0; }
LINUX(sched_setaffinity) { return -EPERM; }
LINUX(sched_getparam, int, id, int *, priority) { return *priority = 0; }
LINUX(sched_setparam, int, id, const int *, priority) { return *priority ? -EINVAL : 0; }

LINUX(sched_setscheduler, int, id, int, policy, const int *, priority)
{
	return policy != SCHED_OTHER ? -EPERM : *priority ? -EINVAL : 0;
}

LINUX(sched_getaffinity, int, id, size_t, size, unsigned char *, processors)
{
	size_t count = __pnacl_cpu_count();
	memset(processors, 0, size);
	for (size_t i = 0; i < count && i / 8 < size; i++)
		processors[i / 8] |= 1 << i % 8;
	return size;
}
