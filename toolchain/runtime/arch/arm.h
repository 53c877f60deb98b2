enum {
  NR_clock_gettime = 403, NR_clock_nanosleep = 407, NR_clone = 120, NR_close = 6, NR_exit = 1,
  NR_exit_group = 248, NR_faccessat2 = 439, NR_fallocate = 352, NR_fchdir = 133, NR_fchmod = 94,
  NR_fchmodat = 333, NR_fcntl = 221, NR_fdatasync = 148, NR_flock = 143, NR_fstatfs = 267,
  NR_fsync = 118, NR_ftruncate = 194, NR_futex = 422, NR_getcwd = 183, NR_getdents64 = 217,
  NR_getitimer = 105, NR_getpid = 20, NR_getrandom = 384, NR_getrusage = 77, NR_ioctl = 54,
  NR_kill = 37, NR_landlock_add_rule = 445, NR_landlock_create_ruleset = 444,
  NR_landlock_restrict_self = 446, NR_linkat = 330, NR_lseek = 140, NR_mkdirat = 323,
  NR_mknodat = 324, NR_mmap = 192, NR_mprotect = 125, NR_msync = 144, NR_munmap = 91,
  NR_openat = 322, NR_pipe2 = 359, NR_ppoll = 414, NR_prctl = 172, NR_pread64 = 180,
  NR_prlimit64 = 369, NR_pwrite64 = 181, NR_read = 3, NR_readlinkat = 332, NR_readv = 145,
  NR_renameat2 = 382, NR_restart_syscall = 0, NR_rt_sigaction = 174, NR_rt_sigpending = 176,
  NR_rt_sigprocmask = 175, NR_rt_sigreturn = 173, NR_rt_sigtimedwait = 421,
  NR_sched_getaffinity = 242, NR_sched_yield = 158, NR_seccomp = 383, NR_setitimer = 104,
  NR_sigaltstack = 186, NR_statx = 397, NR_symlinkat = 331, NR_tgkill = 268, NR_timer_create = 257,
  NR_timer_settime = 409, NR_umask = 60, NR_unlinkat = 328, NR_utimensat = 412, NR_write = 4,
  NR_writev = 146,
  NR_timer_delete = 261,
  NR_accept4 = 366, NR_bind = 282, NR_connect = 283, NR_getpeername = 287, NR_getsockname = 286,
  NR_getsockopt = 295, NR_listen = 284, NR_recvmsg = 297, NR_sendmsg = 296, NR_setsockopt = 294,
  NR_shutdown = 293, NR_socket = 281, NR_socketpair = 288,
};

#define AUDIT_ARCH 0x40000028
#define CONTEXT_PC 23
#define NEEDS_SIGNAL_RESTORER
#define ARM_OPEN_FLAGS
#define ODD_WIDE(x) 0, WIDE(x)

enum { CONTEXT_SP = 21, CONTEXT_FP = 19, CONTEXT_LINK = 22, DWARF_SP = 13, DWARF_FP = 11 };

#define READ_PLACE(pc, sp, fp, link)                                                               \
  __asm__ volatile("1: adr %0, 1b; mov %1, sp; mov %2, r11; mov %3, lr" : "=r"(pc), "=r"(sp), "=r"(fp), "=r"(link))

/* _start selects the default NaN and keeps denormals. Threads inherit that. */
__asm__(ASM_FUNCTION(_start)
        ".cfi_startproc; .cfi_undefined lr\n"
        "mov r0, #0x2000000; vmsr fpscr, r0\n"
        "mov fp, #0; mov r0, sp; bic sp, r0, #15; bl pnacl_main; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_syscall)
        ".cfi_startproc\n"
        "mov ip, sp; push {r4, r5, r7, lr}; .cfi_def_cfa_offset 16\n"
        ".cfi_offset lr, -4; .cfi_offset r7, -8; .cfi_offset r5, -12; .cfi_offset r4, -16; ldm ip, {r4, r5, r7, lr}\n"
        SYSCALL_BEGIN "ldr ip, [lr]; cmp ip, #0; bne 1f; svc 0\n"
        SYSCALL_END "pop {r4, r5, r7, pc}\n"
        "1: mvn r0, #84; pop {r4, r5, r7, pc}; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_clone)
        "push {r4, r5, r7, lr}; ldr r5, [sp, #16]; mov r4, r2; mov r7, #120; svc 0\n"
        "cmp r0, #0; popne {r4, r5, r7, pc}\n"
        "mov r0, sp; mov r1, r5; b pnacl_switch_stack\n");

__asm__(ASM_FUNCTION(pnacl_enter)
        ".cfi_startproc; push {r3-r11, lr}; .cfi_def_cfa_offset 40; .cfi_offset lr, -4; .cfi_offset r11, -8\n"
        "vpush {d8-d15}; .cfi_def_cfa_offset 104; sub sp, #16; .cfi_def_cfa_offset 120\n"
        "blx r1\n"
        "add sp, #16; .cfi_def_cfa_offset 104; vpop {d8-d15}; .cfi_def_cfa_offset 40; pop {r3-r11, pc}; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_switch_stack)
        ".cfi_startproc; .cfi_undefined lr\n"
        "mov fp, #0; mov sp, r0; blx r1; .cfi_endproc; nop\n");

/* The nop above keeps a debugger, which looks just before a return address, from ending its backtrace here. */
__asm__(ASM_FUNCTION(pnacl_signal_return)
        "mov r7, #173; svc 0\n");

static word tls_handle(word *pointer) { return (word)pointer; }

static inline word get_tls(void) { return (word)__builtin_thread_pointer(); }

static void set_tls(word handle) {
  enum { NR_set_tls = 0xf0005 };
  sys(set_tls, handle);
}
