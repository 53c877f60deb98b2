enum {
  NR_arch_prctl = 158, NR_clock_gettime = 228, NR_clock_nanosleep = 230, NR_clone = 56,
  NR_close = 3, NR_exit = 60, NR_exit_group = 231, NR_faccessat2 = 439, NR_fallocate = 285,
  NR_fchdir = 81, NR_fchmod = 91, NR_fchmodat = 268, NR_fcntl = 72, NR_fdatasync = 75,
  NR_flock = 73, NR_fstatfs = 138, NR_fsync = 74, NR_ftruncate = 77, NR_futex = 202, NR_getcwd = 79,
  NR_getdents64 = 217, NR_getitimer = 36, NR_getpid = 39, NR_getrandom = 318, NR_getrusage = 98,
  NR_ioctl = 16, NR_kill = 62, NR_landlock_add_rule = 445, NR_landlock_create_ruleset = 444,
  NR_landlock_restrict_self = 446, NR_linkat = 265, NR_lseek = 8, NR_mkdirat = 258,
  NR_mknodat = 259, NR_mmap = 9, NR_mprotect = 10, NR_msync = 26, NR_munmap = 11, NR_openat = 257,
  NR_pipe2 = 293, NR_ppoll = 271, NR_prctl = 157, NR_pread64 = 17, NR_prlimit64 = 302,
  NR_pwrite64 = 18, NR_read = 0, NR_readlinkat = 267, NR_readv = 19, NR_renameat2 = 316,
  NR_restart_syscall = 219, NR_rt_sigaction = 13, NR_rt_sigpending = 127, NR_rt_sigprocmask = 14,
  NR_rt_sigreturn = 15, NR_rt_sigtimedwait = 128, NR_sched_getaffinity = 204, NR_sched_yield = 24,
  NR_seccomp = 317, NR_setitimer = 38, NR_sigaltstack = 131, NR_statx = 332, NR_symlinkat = 266,
  NR_tgkill = 234, NR_timer_create = 222, NR_timer_settime = 223, NR_umask = 95, NR_unlinkat = 263,
  NR_utimensat = 280, NR_write = 1, NR_writev = 20,
  NR_timer_delete = 226,
  NR_accept4 = 288, NR_bind = 49, NR_connect = 42, NR_getpeername = 52, NR_getsockname = 51,
  NR_getsockopt = 55, NR_listen = 50, NR_recvmsg = 47, NR_sendmsg = 46, NR_setsockopt = 54,
  NR_shutdown = 48, NR_socket = 41, NR_socketpair = 53,
};

#define AUDIT_ARCH 0xc000003e
#define CONTEXT_PC 21
#define NEEDS_SIGNAL_RESTORER

enum { CONTEXT_SP = 20, CONTEXT_FP = 15, CONTEXT_LINK = CONTEXT_PC, DWARF_SP = 7, DWARF_FP = 6 };

#define READ_PLACE(pc, sp, fp, link)                                                               \
  __asm__ volatile("1: lea 1b(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2; xor %3, %3" : "=r"(pc), "=r"(sp), "=r"(fp), "=r"(link) : : "cc")

__asm__(ASM_FUNCTION(_start)
        ".cfi_startproc; .cfi_undefined %rip\n"
        "xor %ebp, %ebp; mov %rsp, %rdi; and $-16, %rsp; call pnacl_main; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_syscall)
        ".cfi_startproc\n"
        "mov %rcx, %r10\n"
        SYSCALL_BEGIN "mov 16(%rsp), %rax; cmpl $0, (%rax); jne 1f; mov 8(%rsp), %rax; syscall\n"
        SYSCALL_END "ret\n"
        "1: mov $-85, %rax; ret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_clone)
        "mov %r8, %r9; mov %rcx, %r8; mov %rdx, %r10; mov $56, %eax; syscall\n"
        "test %eax, %eax; jz 1f; ret\n"
        "1: mov %rsp, %rdi; mov %r9, %rsi; jmp pnacl_switch_stack\n");

__asm__(ASM_FUNCTION(pnacl_enter)
        ".cfi_startproc; sub $72, %rsp; .cfi_def_cfa_offset 80\n"
        "mov %rbx, 24(%rsp); mov %r12, 32(%rsp); mov %r13, 40(%rsp); mov %r14, 48(%rsp); mov %r15, 56(%rsp)\n"
        "mov %rbp, 64(%rsp); .cfi_offset %rbp, -16\n"
        "call *%rsi\n"
        "mov 24(%rsp), %rbx; mov 32(%rsp), %r12; mov 40(%rsp), %r13; mov 48(%rsp), %r14; mov 56(%rsp), %r15\n"
        "mov 64(%rsp), %rbp; add $72, %rsp; .cfi_def_cfa_offset 8; .cfi_restore %rbp; ret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_switch_stack)
        ".cfi_startproc; .cfi_undefined %rip\n"
        "xor %ebp, %ebp; mov %rdi, %rsp; call *%rsi; .cfi_endproc; nop\n");

/* The nop above keeps a debugger, which looks just before a return address, from ending its backtrace here. */
__asm__(ASM_FUNCTION(pnacl_signal_return)
        "mov $15, %rax; syscall\n");

static word tls_handle(word *pointer) { return pointer[7] = (word)pointer; }

static inline word get_tls(void) { return *(const __seg_fs word *)56; }

static void set_tls(word handle) {
  enum { SET_FS = 0x1002 };
  sys(arch_prctl, SET_FS, handle);
}
