enum {
  NR_clock_gettime = 403, NR_clock_nanosleep = 407, NR_clone = 120, NR_close = 6, NR_exit = 1,
  NR_exit_group = 252, NR_faccessat2 = 439, NR_fallocate = 324, NR_fchdir = 133, NR_fchmod = 94,
  NR_fchmodat = 306, NR_fcntl = 221, NR_fdatasync = 148, NR_flock = 143, NR_fstatfs = 269,
  NR_fsync = 118, NR_ftruncate = 194, NR_futex = 422, NR_getcwd = 183, NR_getdents64 = 220,
  NR_getitimer = 105, NR_getpid = 20, NR_getrandom = 355, NR_getrusage = 77, NR_ioctl = 54,
  NR_kill = 37, NR_landlock_add_rule = 445, NR_landlock_create_ruleset = 444,
  NR_landlock_restrict_self = 446, NR_linkat = 303, NR_lseek = 140, NR_mkdirat = 296,
  NR_mknodat = 297, NR_mmap = 192, NR_mprotect = 125, NR_msync = 144, NR_munmap = 91,
  NR_openat = 295, NR_pipe2 = 331, NR_ppoll = 414, NR_prctl = 172, NR_pread64 = 180,
  NR_prlimit64 = 340, NR_pwrite64 = 181, NR_read = 3, NR_readlinkat = 305, NR_readv = 145,
  NR_renameat2 = 353, NR_restart_syscall = 0, NR_rt_sigaction = 174, NR_rt_sigpending = 176,
  NR_rt_sigprocmask = 175, NR_rt_sigreturn = 173, NR_rt_sigtimedwait = 421,
  NR_sched_getaffinity = 242, NR_sched_yield = 158, NR_seccomp = 354, NR_set_thread_area = 243,
  NR_setitimer = 104, NR_sigaltstack = 186, NR_statx = 383, NR_symlinkat = 304, NR_tgkill = 270,
  NR_timer_create = 259, NR_timer_settime = 409, NR_umask = 60, NR_unlinkat = 301,
  NR_utimensat = 412, NR_write = 4, NR_writev = 146,
  NR_timer_delete = 263,
  NR_accept4 = 364, NR_bind = 361, NR_connect = 362, NR_getpeername = 368, NR_getsockname = 367,
  NR_getsockopt = 365, NR_listen = 363, NR_recvmsg = 372, NR_sendmsg = 370, NR_setsockopt = 366,
  NR_shutdown = 373, NR_socket = 359, NR_socketpair = 360,
};

#define AUDIT_ARCH 0x40000003
#define CONTEXT_PC 19
#define NEEDS_SIGNAL_RESTORER

enum { CONTEXT_SP = 12, CONTEXT_FP = 11, CONTEXT_LINK = CONTEXT_PC, DWARF_SP = 4, DWARF_FP = 5 };

#define READ_PLACE(pc, sp, fp, link)                                                               \
  __asm__ volatile("1: mov $1b, %0; mov %%esp, %1; mov %%ebp, %2; xor %3, %3" : "=r"(pc), "=r"(sp), "=r"(fp), "=r"(link) : : "cc")

__asm__(ASM_FUNCTION(_start)
        ".cfi_startproc; .cfi_undefined %eip\n"
        "xor %ebp, %ebp; mov %esp, %eax; and $-16, %esp; sub $12, %esp; push %eax; call pnacl_main; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_syscall)
        ".cfi_startproc\n"
        ".irp r,ebx,esi,edi,ebp\npush %\\r; .cfi_adjust_cfa_offset 4; .cfi_rel_offset %\\r, 0\n.endr\n"
        "mov 20(%esp), %ebx; mov 24(%esp), %ecx; mov 28(%esp), %edx; mov 32(%esp), %esi\n"
        "mov 36(%esp), %edi; mov 40(%esp), %ebp\n"
        SYSCALL_BEGIN "mov 48(%esp), %eax; cmpl $0, (%eax); mov $-85, %eax; jne 1f; mov 44(%esp), %eax; int $0x80\n"
        SYSCALL_END "1:\n.irp r,ebp,edi,esi,ebx\npop %\\r; .cfi_adjust_cfa_offset -4; .cfi_restore %\\r\n.endr\nret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_clone)
        "push %ebx; push %esi; push %edi; push %ebp\n"
        "mov 20(%esp), %ebx; mov 24(%esp), %ecx; mov 28(%esp), %edx; mov 32(%esp), %esi\n"
        "mov %edx, %edi; mov 36(%esp), %ebp; mov $120, %eax; int $0x80\n"
        "test %eax, %eax; jz 1f\n"
        "pop %ebp; pop %edi; pop %esi; pop %ebx; ret\n"
        "1: push %ebp; push %ecx; call pnacl_switch_stack\n");

__asm__(ASM_FUNCTION(pnacl_enter)
        ".cfi_startproc; sub $44, %esp; .cfi_def_cfa_offset 48\n"
        "mov %ebx, 28(%esp); mov %esi, 32(%esp); mov %edi, 36(%esp); mov %ebp, 40(%esp); .cfi_offset %ebp, -8\n"
        "mov 48(%esp), %eax; mov %eax, (%esp); call *52(%esp)\n"
        "mov 28(%esp), %ebx; mov 32(%esp), %esi; mov 36(%esp), %edi; mov 40(%esp), %ebp\n"
        "add $44, %esp; .cfi_def_cfa_offset 4; .cfi_restore %ebp; ret; .cfi_endproc\n");

__asm__(ASM_FUNCTION(pnacl_switch_stack)
        ".cfi_startproc; .cfi_undefined %eip\n"
        "xor %ebp, %ebp; mov 4(%esp), %eax; mov 8(%esp), %ecx\n"
        "lea -12(%eax), %esp; push %eax; call *%ecx; .cfi_endproc; nop\n");

/* The nop above keeps a debugger, which looks just before a return address, from ending its backtrace here. */
__asm__(ASM_FUNCTION(pnacl_signal_return)
        "mov $173, %eax; int $0x80\n");

static word tls_segment = -1; /* the kernel picks one for the main thread, and all threads use it */

/* The handle is a segment descriptor. */
static word tls_handle(word *pointer) {
  enum { WHOLE_SPACE = 0xfffff, USABLE_32_BIT_IN_PAGES = 0x51 };
  word *descriptor = pointer + 11;
  descriptor[0] = tls_segment;
  descriptor[1] = pointer[15] = (word)pointer;
  descriptor[2] = WHOLE_SPACE;
  descriptor[3] = USABLE_32_BIT_IN_PAGES;
  return (word)descriptor;
}

static inline word get_tls(void) { return *(const __seg_gs word *)60; }

static void set_tls(word handle) {
  sys(set_thread_area, handle);
  tls_segment = *(word *)handle;
  __asm__ volatile("mov %w0, %%gs" : : "r"(tls_segment << 3 | 3) : "memory");
}
