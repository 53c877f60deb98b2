package toolchain

import "strings"

// muslLeftOut names the files under musl's src that libc.a does without; see matchesAny.
var muslLeftOut = strings.Fields(muslReplaced + muslUnusable)

// muslReplaced is what the port does in its own way.
const muslReplaced = `
	env/__init_tls env/__libc_start_main env/__reset_tls env/__stack_chk_fail exit/abort exit/abort_lock exit/exit
	locale/iconv_close network/resolvconf dirent/seekdir dirent/telldir internal/vdso internal/version
	malloc/* !malloc/memalign !malloc/posix_memalign !malloc/reallocarray
	math/ceil math/ceilf math/copysign math/copysignf math/fabs math/fabsf math/floor math/floorf math/fmaf
	math/rint math/rintf math/sqrt math/sqrtf math/sqrt_data math/trunc math/truncf
	misc/getrlimit misc/getrusage misc/nftw misc/setrlimit mman/* passwd/getgr_a passwd/getpw_a process/system
	setjmp/* signal/siglongjmp signal/sigsetjmp* signal/sigaction signal/raise signal/restore signal/sigaltstack
	signal/sigtimedwait signal/sigwait
	select/pselect select/select signal/[gs]etitimer thread/pthread_kill unistd/faccessat
	stat/fchmodat stdio/popen stdio/pclose stdio/tmpfile stdlib/qsort stdlib/qsort_nr
	string/bcmp string/explicit_bzero string/memchr string/memcmp string/memcpy string/memmove string/memset
	string/stpcpy string/strchrnul string/strcmp string/strlen string/strncmp time/strptime
	thread/__set_thread_area thread/__tls_get_addr thread/__unmapself thread/clone thread/default_attr
	thread/pthread_cancel thread/pthread_getattr_np thread/pthread_[gs]etname_np thread/pthread_sigmask
`

// muslUnusable is what cannot work here. Being absent, it fails the probes of configure scripts.
const muslUnusable = `
	aio/* ipc/* ldso/* mq/* process/*
	legacy/daemon legacy/getloadavg legacy/getpass
	linux/* !linux/flock !linux/getdents !linux/getrandom !linux/gettid !linux/sysinfo !linux/utimes
	misc/forkpty misc/getauxval misc/initgroups misc/login_tty misc/mntent misc/openpty misc/ptsname misc/pty
	misc/setdomainname misc/[gs]etpriority misc/syscall misc/syslog misc/wordexp
	network/getifaddrs network/if_* network/netlink network/sockatmark
	passwd/getgrouplist passwd/nscd_query sched/sched_getcpu sched/sched_rr_get_interval
	signal/killpg signal/sigqueue stat/__xstat termios/tcgetsid
	thread/sem_open thread/sem_unlink thread/synccall thread/pthread_getcpuclockid
	time/clock_getcpuclockid time/clock_settime time/timer_*
	unistd/acct unistd/nice unistd/set* unistd/sync unistd/tc[gs]etpgrp unistd/ttyname*
`

// linuxHeaders are not installed, as probes take a header for the promise of its functions.
var linuxHeaders = strings.Fields(`
	aio.h link.h mqueue.h pty.h scsi/* netpacket/*
	sys/acct.h sys/auxv.h sys/cachectl.h sys/epoll.h sys/eventfd.h sys/fanotify.h sys/fsuid.h sys/inotify.h
	sys/io.h sys/kd.h sys/klog.h sys/membarrier.h sys/mount.h sys/mtio.h sys/personality.h sys/prctl.h
	sys/procfs.h sys/ptrace.h sys/quota.h sys/reboot.h sys/reg.h sys/sendfile.h sys/signalfd.h sys/soundcard.h
	sys/swap.h sys/timerfd.h sys/timex.h sys/user.h sys/vt.h sys/xattr.h
	bits/hwcap.h bits/io.h bits/kd.h bits/link.h bits/ptrace.h bits/reg.h bits/soundcard.h bits/vt.h
`)

// StandInPrefix starts the name of what libc has in the place of a function that it lacks; see libc/src/absent.c.
const StandInPrefix = "__absent_"

var absentFunctions = []struct{ names, reason string }{
	{`fork _Fork vfork clone daemon forkpty exec[lv] exec[lv][ep] execvpe fexecve posix_spawn* wordexp wordfree
		wait wait[34] waitid waitpid`,
		"a sandboxed program cannot start other processes; use threads"},
	{`dlopen dlsym dlvsym dlclose dlerror dladdr dlinfo dl_iterate_phdr`,
		"a pexe is one whole program and cannot load code; link the library statically"},
	{`getifaddrs freeifaddrs if_nametoindex if_indextoname if_nameindex if_freenameindex`,
		"the host's network interfaces are hidden; use addresses"},
	{`sockatmark`, "the place of urgent data is not known; send it in line"},
	{`openlog syslog vsyslog closelog setlogmask`,
		"the sandbox cannot reach the system log; write to stderr"},
	{`shm_open shm_unlink sem_open sem_close sem_unlink shmget shmat shmdt shmctl semget semop semtimedop semctl
		msgget msgsnd msgrcv msgctl ftok mq_* memfd_create`,
		"the sandbox shares no named objects with other processes; map a file with MAP_SHARED"},
	{`aio_* lio_listio`, "there is no asynchronous I/O; call pread and pwrite from a thread"},
	{`epoll_* eventfd* signalfd timerfd_* inotify_* fanotify_*`, "it exists only on Linux; use poll and pipes"},
	{`sendfile splice vmsplice tee copy_file_range preadv2 pwritev2`, "it exists only on Linux; use read and write"},
	{`syscall prctl ptrace getauxval personality unshare setns sched_getcpu sched_rr_get_interval getloadavg
		membarrier statx renameat2 prlimit fallocate readahead *etxattr *listxattr *removexattr
		[gs]etmntent getmntent_r addmntent endmntent hasmntopt sync_file_range name_to_handle_at open_by_handle_at
		process_vm_readv process_vm_writev`,
		"a portable program cannot talk to the Linux kernel; use the POSIX functions"},
	{`brk sbrk mremap remap_file_pages`, "libc lays out the address space; use malloc, realloc or mmap"},
	{`mlock mlock2 munlock mlockall munlockall mincore`, "the sandbox cannot pin or inspect the host's memory"},
	{`timer_create timer_delete timer_[gs]ettime timer_getoverrun sigqueue`,
		"signals are not queued; use setitimer, raise or a thread"},
	{`clock_getcpuclockid pthread_getcpuclockid`,
		"only the caller's own CPU time can be read; use CLOCK_PROCESS_CPUTIME_ID or CLOCK_THREAD_CPUTIME_ID"},
	{`set[ug]id sete[ug]id setre[ug]id setres[ug]id setgroups initgroups getgrouplist setsid setpgid setpgrp killpg
		tc[gs]etpgrp tcgetsid nice [gs]etpriority chroot mount umount sethostname setdomainname clock_settime
		settimeofday stime adjtime acct vhangup sync syncfs`,
		"a sandboxed program has no say over users, other processes or the machine"},
	{`pthread_mutexattr_[gs]etprioceiling`, "threads have no priorities"},
	{`openpty posix_openpt grantpt unlockpt ptsname ptsname_r login_tty ttyname ttyname_r getpass`,
		"the sandbox cannot open terminals; use the standard streams"},
}

// WhyAbsent says why libc lacks a function that other C libraries have, and what to use instead.
// It returns "" for any other name.
func WhyAbsent(symbol string) string {
	for _, group := range absentFunctions {
		if matchesAny(strings.Fields(group.names), symbol) {
			return group.reason
		}
	}
	return ""
}
