/* What the host library uses of its libc and of Linux. It is declared here so that an archive can be built
 * for any ISA without that ISA's headers. All of it has the same binary form in glibc and in musl; where
 * those differ, as in off_t, the library makes the system call itself. */

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined __x86_64__
enum { NR_mmap = 9, NR_ftruncate = 77, NR_gettid = 186, NR_futex = 202, NR_memfd_create = 319, NR_membarrier = 324,
       NR_prlimit64 = 302, NR_rt_sigtimedwait = 128 };
#elif defined __i386__
enum { NR_mmap = 192, NR_ftruncate = 93, NR_gettid = 224, NR_futex = 240, NR_memfd_create = 356, NR_membarrier = 375,
       NR_prlimit64 = 340, NR_rt_sigtimedwait = 177 };
#elif defined __arm__
enum { NR_mmap = 192, NR_ftruncate = 93, NR_gettid = 224, NR_futex = 240, NR_memfd_create = 385, NR_membarrier = 389,
       NR_prlimit64 = 369, NR_rt_sigtimedwait = 177 };
#else
enum { NR_mmap = 222, NR_ftruncate = 46, NR_gettid = 178, NR_futex = 98, NR_memfd_create = 279, NR_membarrier = 283,
       NR_prlimit64 = 261, NR_rt_sigtimedwait = 137 };
#endif
enum { NR_close_range = 436 };

#define IS_64_BIT (__SIZEOF_POINTER__ == 8)

enum { EINTR = 4, EIO = 5, ENOEXEC = 8, EAGAIN = 11, EFAULT = 14, EPIPE = 32 };
enum { SIGILL = 4, SIGTRAP = 5, SIGBUS = 7, SIGFPE = 8, SIGKILL = 9, SIGSEGV = 11, SIGPIPE = 13, SIGURG = 23, SIGXFSZ = 25 };
enum { SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK, SS_DISABLE = 2 };
enum { PROT_NONE, PROT_READ, PROT_WRITE, PROT_EXEC = 4, MAP_SHARED = 1, MAP_PRIVATE = 2, MAP_ANONYMOUS = 0x20 };
enum { AT_PAGESZ = 6, AT_EUID = 12, AT_EGID = 14, AT_SECURE = 23, AT_HWCAP2 = 26, AT_EXECFN = 31, AT_SYSINFO_EHDR = 33 };
enum { O_CLOEXEC = 02000000, F_DUPFD = 0, F_ADD_SEALS = 1033, F_SEAL_SEAL = 1, F_SEAL_SHRINK = 2, X_OK = 1 };
enum { MFD_CLOEXEC = 1, MFD_ALLOW_SEALING = 2, POLLIN = 1, POLLOUT = 4, FUTEX_WAIT = 0, FUTEX_WAKE = 1 };
enum { P_PID = 1, WEXITED = 4, WNOWAIT = 0x1000000, CLD_EXITED = 1, CLOCK_MONOTONIC = 1, RLIMIT_FSIZE = 1, RLIMIT_STACK = 3 };
enum { MEMBARRIER_PRIVATE_EXPEDITED = 8, MEMBARRIER_REGISTER_PRIVATE_EXPEDITED = 16 };

typedef unsigned long pthread_t;
typedef struct { long opaque[16]; } pthread_mutex_t, pthread_attr_t; /* a zeroed mutex is ready */
typedef struct { uint32_t bits[32]; } __attribute__((aligned(8))) sigset_t;
typedef struct { void *start; int flags; size_t size; } stack_t;
typedef struct { int signal, error, code; struct { int pid, uid, status; long rest[32]; } child; } siginfo_t;
struct timespec { long seconds, nanoseconds; };
struct pollfd { int descriptor; short events, returned; };

int *__errno_location(void);
#define errno (*__errno_location())

void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
void *memchr(const void *, int, size_t);
size_t strlen(const char *), strcspn(const char *, const char *);
char *strstr(const char *, const char *);
int strncmp(const char *, const char *, size_t);
char *strerror(int), *strsignal(int), *getenv(const char *);
int snprintf(char *, size_t, const char *, ...) __attribute__((format(printf, 3, 4)));
int vsnprintf(char *, size_t, const char *, va_list);
long syscall(long, ...);
unsigned long getauxval(unsigned long);
ptrdiff_t read(int, void *, size_t), write(int, const void *, size_t);
int open(const char *, int, ...), close(int), dup2(int, int), pipe2(int *, int), fcntl(int, int, ...), access(const char *, int);
int poll(struct pollfd *, unsigned long, int), munmap(void *, size_t), mprotect(void *, size_t, int);
int clock_gettime(int, struct timespec *), usleep(unsigned);
int getpid(void), setpgid(int, int), kill(int, int), waitid(int, int, siginfo_t *, int);
int vfork(void) __attribute__((returns_twice));
int execve(const char *, const char *const *, const char *const *);
_Noreturn void _exit(int);
int sigaltstack(const stack_t *, stack_t *), sigfillset(sigset_t *), pthread_sigmask(int, const sigset_t *, sigset_t *);
int pthread_mutex_lock(pthread_mutex_t *), pthread_mutex_unlock(pthread_mutex_t *);
int pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int pthread_join(pthread_t, void **), pthread_detach(pthread_t);
pthread_t pthread_self(void);
int pthread_attr_init(pthread_attr_t *), pthread_attr_destroy(pthread_attr_t *), pthread_attr_setstacksize(pthread_attr_t *, size_t);
int pthread_getattr_np(pthread_t, pthread_attr_t *), pthread_attr_getstack(const pthread_attr_t *, void **, size_t *);
int pthread_key_create(unsigned *, void (*)(void *)), pthread_setspecific(unsigned, const void *);
int pthread_atfork(void (*)(void), void (*)(void), void (*)(void));

enum { AF_INET = 2, AF_INET6 = 10, SOCK_STREAM = 1 };
struct addrinfo { int flags, family, type, protocol; unsigned size; const char *address; char *name; struct addrinfo *next; };
/* Weak, since glibc warns of any static program that brings in its name lookup. */
__attribute__((weak)) int getaddrinfo(const char *, const char *, const struct addrinfo *, struct addrinfo **);
__attribute__((weak)) void freeaddrinfo(struct addrinfo *);
const char *inet_ntop(int, const void *, char *, unsigned);
size_t strspn(const char *, const char *);
