/* The system call numbers that Linux gives to its newer 64-bit ISAs. */
enum {
  NR_clock_gettime = 113, NR_clock_nanosleep = 115, NR_clone = 220, NR_close = 57, NR_exit = 93,
  NR_exit_group = 94, NR_faccessat2 = 439, NR_fallocate = 47, NR_fchdir = 50, NR_fchmod = 52,
  NR_fchmodat = 53, NR_fcntl = 25, NR_fdatasync = 83, NR_flock = 32, NR_fstatfs = 44, NR_fsync = 82,
  NR_ftruncate = 46, NR_futex = 98, NR_getcwd = 17, NR_getdents64 = 61, NR_getitimer = 102,
  NR_getpid = 172, NR_getrandom = 278, NR_getrusage = 165, NR_ioctl = 29, NR_kill = 129,
  NR_landlock_add_rule = 445, NR_landlock_create_ruleset = 444, NR_landlock_restrict_self = 446,
  NR_linkat = 37, NR_lseek = 62, NR_mkdirat = 34, NR_mknodat = 33, NR_mmap = 222, NR_mprotect = 226,
  NR_msync = 227, NR_munmap = 215, NR_openat = 56, NR_pipe2 = 59, NR_ppoll = 73, NR_prctl = 167,
  NR_pread64 = 67, NR_prlimit64 = 261, NR_pwrite64 = 68, NR_read = 63, NR_readlinkat = 78,
  NR_readv = 65, NR_renameat2 = 276, NR_restart_syscall = 128, NR_rt_sigaction = 134,
  NR_rt_sigpending = 136, NR_rt_sigprocmask = 135, NR_rt_sigreturn = 139, NR_rt_sigtimedwait = 137,
  NR_sched_getaffinity = 123, NR_sched_yield = 124, NR_seccomp = 277, NR_setitimer = 103,
  NR_sigaltstack = 132, NR_statx = 291, NR_symlinkat = 36, NR_tgkill = 131, NR_timer_create = 107,
  NR_timer_settime = 110, NR_umask = 166, NR_unlinkat = 35, NR_utimensat = 88, NR_write = 64,
  NR_writev = 66,
};
