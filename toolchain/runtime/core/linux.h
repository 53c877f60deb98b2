/* What the runtime uses of Linux's interface. A file in arch/ adds what depends on the ISA:
 *
 *   NR_*                    system call numbers; on 32-bit ISAs those with 64-bit times and offsets
 *   CONTEXT_*               the indexes of PC, SP, FP and LINK in a ucontext, seen as words; without a link register, LINK is PC
 *   DWARF_SP, DWARF_FP      the numbers of those two in call frame information
 *   READ_PLACE              reads those four registers
 *   _start                  calls pnacl_main with the kernel's stack pointer
 *   pnacl_syscall           makes a system call, or returns -ERESTART if *unless is not 0. The code
 *                           from SYSCALL_BEGIN to SYSCALL_END tests and calls, and may start over.
 *   pnacl_clone             starts a thread, which calls entry(stack) on that stack
 *   pnacl_switch_stack      calls entry(stack) on that stack
 *   pnacl_signal_return     calls rt_sigreturn, if NEEDS_SIGNAL_RESTORER
 *   pnacl_enter             calls the sandbox's code, with ENTRY_ARGUMENTS bytes of stack that it may write. Afterwards
 *                           it trusts only the stack pointer and the registers that the validator reserves.
 *   tls_handle              makes what clone takes for a thread pointer, and may use the last 24 of the 64 bytes there
 *   set_tls, get_tls        install a handle in this thread; give its thread pointer
 *
 * A backtrace passes through pnacl_syscall and pnacl_enter, and ends at _start and pnacl_switch_stack, so those have call
 * frame information. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef unsigned long word;
typedef void thread_entry(void *stack);

#define HIDDEN __attribute__((visibility("hidden")))
HIDDEN long pnacl_syscall(word a, word b, word c, word d, word e, word f, word number, const volatile int *unless);
HIDDEN extern const char pnacl_syscall_begin[], pnacl_syscall_end[];
HIDDEN long pnacl_clone(word flags, void *stack, volatile int *id, word tls, thread_entry *entry);
HIDDEN _Noreturn void pnacl_switch_stack(void *stack, thread_entry *entry);
HIDDEN void pnacl_signal_return(void);
HIDDEN void pnacl_enter(word argument, const void *code);

static const int never = 0;

#define sys(name, ...) SYSCALL(NR_##name, &never, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SYSCALL(number, unless, a, b, c, d, e, f, ...)                                             \
  pnacl_syscall((word)(a), (word)(b), (word)(c), (word)(d), (word)(e), (word)(f), number, unless)

/* Opens a function in a file-level asm statement. The gap is for gdb, which runs copied instructions just after _start. */
#define ASM_FUNCTION(name) ".text\n.p2align 7\n.globl " #name "\n.type " #name ",%function\n" #name ":\n"
#define SYSCALL_BEGIN ".globl pnacl_syscall_begin\npnacl_syscall_begin:\n"
#define SYSCALL_END ".globl pnacl_syscall_end\npnacl_syscall_end:\n"

#include PNACL_ARCH_HEADER

#define IS_64_BIT (__SIZEOF_LONG__ == 8)

/* WIDE passes a 64-bit argument; ODD_WIDE passes one that would start in an odd register. */
#if IS_64_BIT
#define WIDE(x) (x)
#else
#define WIDE(x) (uint32_t)(x), (uint32_t)((uint64_t)(x) >> 32)
#endif
#ifndef ODD_WIDE
#define ODD_WIDE WIDE
#endif

enum {
  EPERM = 1, ENOENT = 2, ESRCH = 3, EINTR = 4, EBADF = 9, EAGAIN = 11, ENOMEM = 12, EACCES = 13, EFAULT = 14,
  EBUSY = 16, EEXIST = 17, ENODEV = 19, ENOTDIR = 20, EISDIR = 21, EINVAL = 22, ENFILE = 23,
  EMFILE = 24, ETXTBSY = 26, ESPIPE = 29, EROFS = 30, ERANGE = 34, ENAMETOOLONG = 36, ENOLCK = 37,
  ENOSYS = 38, ENOTEMPTY = 39,
  ELOOP = 40, EOVERFLOW = 75, ENOTSOCK = 88, ENOPROTOOPT = 92, EPROTONOSUPPORT = 93, EOPNOTSUPP = 95,
  EAFNOSUPPORT = 97, EADDRINUSE = 98, ECONNREFUSED = 111,
};

enum {
  O_RDONLY = 0, O_RDWR = 2, O_ACCMODE = 3, O_CREAT = 0100, O_EXCL = 0200, O_NOCTTY = 0400,
  O_TRUNC = 01000, O_APPEND = 02000, O_NONBLOCK = 04000, O_DSYNC = 010000, O_DIRECTORY = 0200000,
  O_NOFOLLOW = 0400000, O_CLOEXEC = 02000000, O_SYNC = 04010000, O_PATH = 010000000,
  O_TMPFILE = 020000000,
#ifdef ARM_OPEN_FLAGS
  HOST_DIRECTORY = 040000, HOST_NOFOLLOW = 0100000, HOST_LARGEFILE = 0400000,
#else
  HOST_DIRECTORY = O_DIRECTORY, HOST_NOFOLLOW = O_NOFOLLOW, HOST_LARGEFILE = 0100000,
#endif
};

enum {
  AT_FDCWD = -100, AT_SYMLINK_NOFOLLOW = 0x100, AT_REMOVEDIR = 0x200, AT_EACCESS = 0x200,
  AT_SYMLINK_FOLLOW = 0x400, AT_EMPTY_PATH = 0x1000, RENAME_NOREPLACE = 1, W_OK = 2, SEEK_END = 2,
};

enum {
  F_DUPFD = 0, F_GETFD = 1, F_SETFD = 2, F_GETFL = 3, F_SETFL = 4, F_GETLK = 5, F_SETLKW = 7,
  F_GETLK64 = 12, F_SETLKW64 = 14, F_OFD_GETLK = 36, F_OFD_SETLKW = 38, F_DUPFD_CLOEXEC = 1030,
  TCGETS = 0x5401, TCSETS = 0x5402, TCSETSF = 0x5404, TIOCGWINSZ = 0x5413, FIONREAD = 0x541b, POLLNVAL = 0x20,
};

enum { S_IFMT = 0170000, S_IFIFO = 010000, S_IFDIR = 040000, S_IFREG = 0100000, S_IFLNK = 0120000, S_IFSOCK = 0140000 };

enum {
  AF_UNIX = 1, AF_INET = 2, AF_INET6 = 10, SOCK_STREAM = 1, SOCK_DGRAM = 2, SOCK_SEQPACKET = 5,
  SOL_IP = 0, SOL_SOCKET = 1, SOL_TCP = 6, SOL_IPV6 = 41, SO_TYPE = 3, SO_LINGER = 13, SO_RCVTIMEO = 20, SO_SNDTIMEO = 21,
  MSG_OOB = 1, MSG_PEEK = 2, MSG_DONTROUTE = 4, MSG_TRUNC = 0x20, MSG_DONTWAIT = 0x40, MSG_EOR = 0x80,
  MSG_WAITALL = 0x100, MSG_CONFIRM = 0x800, MSG_NOSIGNAL = 0x4000, MSG_MORE = 0x8000, MSG_FASTOPEN = 0x20000000,
};

enum {
  PROT_NONE = 0, PROT_READ = 1, PROT_WRITE = 2, PROT_EXEC = 4, MAP_SHARED = 1, MAP_PRIVATE = 2,
  MAP_TYPE = 0xf, MAP_FIXED = 0x10, MAP_ANONYMOUS = 0x20, MAP_NORESERVE = 0x4000,
  MAP_FIXED_NOREPLACE = 0x100000,
};

enum {
  SIGHUP = 1, SIGINT = 2, SIGQUIT = 3, SIGILL = 4, SIGTRAP = 5, SIGABRT = 6, SIGBUS = 7, SIGFPE = 8, SIGKILL = 9,
  SIGUSR1 = 10, SIGSEGV = 11, SIGUSR2 = 12, SIGPIPE = 13, SIGTERM = 15, SIGCHLD = 17, SIGSTOP = 19,
  SIGTTOU = 22, SIGURG = 23, SIGXFSZ = 25, SIGWINCH = 28, SIGRTMIN = 32, SIGRTMAX = 64,
  SA_SIGINFO = 4, SA_RESTORER = 0x4000000, SA_ONSTACK = 0x8000000, SA_RESTART = 0x10000000,
  SA_NODEFER = 0x40000000,
};
#define SIGNAL_BIT(signal) ((uint64_t)1 << ((signal) - 1))
#define SIG_DFL ((void *)0)
#define SIG_IGN ((void *)1)

enum {
  FUTEX_WAIT = 0, FUTEX_WAKE = 1, FUTEX_REQUEUE = 3, FUTEX_TRYLOCK_PI = 8, FUTEX_PRIVATE = 128,
  FUTEX_WAIT_PRIVATE = FUTEX_WAIT | FUTEX_PRIVATE, FUTEX_WAKE_PRIVATE = FUTEX_WAKE | FUTEX_PRIVATE,
};

enum { KERNEL_THREAD_IDS = 1 << 22 }; /* all are below this */

/* VM, FS, FILES, SIGHAND, THREAD, SYSVSEM, SETTLS, PARENT_SETTID and CHILD_CLEARTID. */
enum { CLONE_AS_THREAD = 0x3d0f00 };

enum { AUX_PAGE_SIZE = 6, AUX_EUID = 12, AUX_EGID = 14, AUX_HWCAP = 16, AUX_HWCAP2 = 26 };
enum { AUX_EXECUTABLE = 31, AUX_VDSO = 33 };
enum { RLIMIT_CORE = 4, RLIMIT_NOFILE = 7, PROC_SUPER_MAGIC = 0x9fa0 };

struct sigaction {
  void *handler;
  word flags;
#ifndef NO_SIGNAL_RESTORER
  void (*restorer)(void);
#endif
  uint32_t mask[2];
  uint32_t late_mask[2]; /* qemu 7.2 takes RISC-V to have a restorer, and so looks here */
};

struct siginfo {
  int signal, error, code;
  union {
    word fault;
    int sender;
  };
  word rest[28];
};

struct signal_stack {
  void *base;
  int flags;
  size_t size;
};

struct iovec {
  void *base;
  size_t length;
};

/* The storage comes first, so that an initializer of 0 clears it all. It is longer than any path, which so ends in a NUL. */
union socket_address {
  uint8_t storage[128];
  uint16_t family;
  struct { uint16_t family; uint8_t port[2], ip[4], zeros[8]; } ipv4;
  struct { uint16_t family; uint8_t port[2]; uint32_t flow; uint8_t ip[16]; uint32_t scope; } ipv6;
  struct { uint16_t family; char path[108]; } local;
};

struct message {
  union socket_address *name;
  uint32_t name_size;
  struct iovec *parts;
  size_t count;
  void *control;
  size_t control_size;
  int flags;
};

struct flock {
  short type, whence;
  int64_t start, length;
  int process;
};

struct statx {
  uint32_t mask, block_size;
  uint64_t attributes;
  uint32_t links, uid, gid;
  uint16_t mode, unused;
  uint64_t inode, size, blocks, attributes_mask;
  struct statx_time {
    int64_t seconds;
    uint32_t nanoseconds, unused;
  } accessed, born, changed, modified;
  uint32_t special_major, special_minor, major, minor;
  uint64_t spare[14];
};

struct statfs {
  word type, block_size;
  uint64_t blocks, free_blocks, available_blocks, files, free_files;
  int id[2];
  word name_length, fragment_size, flags, spare[4];
};

static bool failed(long result) { return (word)result >= (word)-4095; }

static long host_map(word at, word size, int protection, int flags, int fd, uint64_t offset) {
  if (!IS_64_BIT && (offset % 4096 || offset >> 44)) return -EINVAL;
  return sys(mmap, at, size, protection, flags, fd, IS_64_BIT ? offset : offset / 4096);
}

enum { HOST_ALWAYS = HOST_LARGEFILE | O_NOCTTY | O_CLOEXEC };

static int host_open(int dir, const char *name, int flags, unsigned mode) {
  return sys(openat, dir, name, flags | HOST_ALWAYS, mode);
}

/* Never follows a last symbolic link. The empty name is dir itself. */
static int host_stat(int dir, const char *name, struct statx *result) {
  enum { BASIC_STATS = 0x7ff };
  return sys(statx, dir, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, BASIC_STATS, result);
}

static int host_seek(int fd, int64_t offset, int whence, int64_t *reached) {
#if IS_64_BIT
  return (*reached = sys(lseek, fd, offset, whence)) < 0 ? *reached : 0;
#else
  return sys(lseek, fd, offset >> 32, offset, reached, whence);
#endif
}

/* The path by which the kernel finds a descriptor's very file. */
enum { HANDLE_PATH_SIZE = 40 };

static const char *handle_path(int fd, char path[HANDLE_PATH_SIZE]) {
  static const char folder[] = "/proc/thread-self/fd/";
  char *start = path + HANDLE_PATH_SIZE;
  *--start = 0;
  do *--start = '0' + fd % 10; while (fd /= 10);
  return __builtin_memcpy(start - (sizeof folder - 1), folder, sizeof folder - 1);
}

/* Whether a thread has yet to enter the kernel, or will do so again. */
static bool is_in_syscall(word pc) { return pc >= (word)pnacl_syscall_begin && pc < (word)pnacl_syscall_end; }

static int host_statfs(int fd, struct statfs *result) {
  return IS_64_BIT ? sys(fstatfs, fd, result) : sys(fstatfs, fd, sizeof *result, result);
}

/* For a handler with work to do: on x86, qemu 7.2 starts it on a stack that is not aligned. */
#if defined(__x86_64__) || defined(__i386__)
#define HANDLER __attribute__((force_align_arg_pointer))
#else
#define HANDLER
#endif

/* Returns the handler that was there. While the new one runs, the signals in `blocked` wait. */
static void *host_on_signal(int signal, void *handler, word flags, uint64_t blocked) {
  struct sigaction old = {0}, action = {
      .handler = handler, .flags = flags | SA_SIGINFO | SA_ONSTACK,
      .mask = {blocked, blocked >> 32}, .late_mask = {blocked, blocked >> 32}};
#ifdef NEEDS_SIGNAL_RESTORER
  action.flags |= SA_RESTORER;
  action.restorer = pnacl_signal_return;
#endif
  sys(rt_sigaction, signal, &action, &old, sizeof action.mask);
  return old.handler;
}

static int host_block_signals(uint64_t blocked) {
  enum { SET_MASK = 2 };
  return sys(rt_sigprocmask, SET_MASK, &blocked, 0, sizeof blocked);
}
