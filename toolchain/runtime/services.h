/* The services: all that a program can ask of the world outside its sandbox. libc and the runtime
 * both include this file. A released service never changes or moves; new ones go at the end.
 *
 * Every service returns a value >= 0, or -errno. Error numbers, signal numbers, clocks and flags
 * (O_*, AT_*, F_*, LOCK_*, PROT_*, MAP_*, MS_*, POLL*, SEEK_*, S_*, DT_*, UTIME_*) have Linux's
 * generic values, as in musl's arch/generic, on every ISA. A service behaves like the Linux call
 * of a similar name unless its comment says otherwise. Structs have no hidden padding.
 *
 * `dir` is a directory descriptor or AT_FDCWD. Where a comment says "or dir itself", a null path
 * means the descriptor `dir`, which may then be of any kind. */
#ifndef PNACL_SERVICES_H
#define PNACL_SERVICES_H

enum {
  PNACL_MAX_FILES = 1024, /* descriptors are numbered below this, lowest free first */
  PNACL_MAX_THREADS = 1024, /* besides the main one */
  PNACL_MAX_PATH = 4096,  /* with the final NUL */
  PNACL_MAX_HOST_NAME = 256, /* likewise */
  PNACL_MAX_BLAMED = 64,
  PNACL_USER = 1000,      /* stat's uid and gid for whoever runs the program */
  PNACL_OTHER_USER = 65534,
};

enum { PNACL_SIGNAL_DEFAULT, PNACL_SIGNAL_IGNORE, PNACL_SIGNAL_RECORD, PNACL_SIGNAL_UNCHANGED };

struct pnacl_time {
  long long seconds, nanoseconds;
};

struct pnacl_timer {
  struct pnacl_time repeat, first;
};

/* siginfo's si_code and si_pid. */
struct pnacl_origin {
  int code, process;
};

/* Where a thread receives signals. To post one, write its origin, add 1 to its count, and set
 * alert to 1; if alert was 0, also add 1 to the program's count of alerts. */
struct pnacl_inbox {
  volatile int alert;
  struct {
    volatile int count;
    struct pnacl_origin origin;
  } signals[64]; /* from signal 1 */
};

struct pnacl_iovec {
  unsigned base, length;
};

struct pnacl_stat {
  unsigned long long device, inode;
  unsigned mode, links, uid, gid;
  long long size, blocks; /* blocks of 512 bytes */
  struct pnacl_time accessed, modified, changed;
};

struct pnacl_statfs {
  unsigned long long blocks, free_blocks, available_blocks, files, free_files;
  unsigned block_size, read_only;
};

/* Linux's dirent64. Records are 8-aligned; seeking a directory to `next` resumes after this one. */
struct pnacl_dirent {
  unsigned long long inode;
  long long next;
  unsigned short length;
  unsigned char type;
  char name[];
};

/* musl's struct flock. */
struct pnacl_lock {
  short type, whence;
  int reserved;
  long long start, length;
  int process, reserved2;
};

struct pnacl_pollfd {
  int fd;
  short events, revents;
};

struct pnacl_winsize {
  unsigned short rows, columns, width, height;
};

/* The first 36 bytes of musl's struct termios. */
struct pnacl_termios {
  unsigned input, output, control, local;
  unsigned char line, characters[19];
};

/* A sockaddr_in, sockaddr_in6 or sockaddr_un; or nothing, of size 0. */
struct pnacl_address {
  unsigned size;
  unsigned char bytes[112];
};

/* A socket option's int, its struct linger, or its seconds and microseconds. */
struct pnacl_option {
  int first, second;
};

/* IPv4 addresses are mapped into IPv6's. The name may be empty, and any port is 0. */
struct pnacl_grant {
  unsigned char ip[16];
  unsigned port;
  char name[PNACL_MAX_HOST_NAME];
};

/* A function and a line. The texts are printable UTF-8, and what is not known is empty or 0. If the lines were stripped,
 * `reference` stands for them, and `pnacl symbolize` reads it. */
struct pnacl_source {
  unsigned line, column;
  char function[1028], file[1028], reference[36];
};

/* X(name, parameters), in the order of the service table. */
#define PNACL_SERVICES(X)                                                                          \
  /* Ends every thread. */                                                                         \
  X(exit, (int status))                                                                            \
  /* Ends the process as if killed by the signal, without a core file. */                          \
  X(die, (int signal))                                                                             \
  /* Return the size of all the NUL-terminated strings, and copy them only if they fit. */         \
  X(arguments, (char *buffer, unsigned size))                                                      \
  X(environment, (char *buffer, unsigned size))                                                    \
  X(process_id, (void))                                                                            \
  X(cpu_count, (void))                                                                             \
  /* Fills the whole buffer, and returns 0. */                                                     \
  X(random, (void *buffer, unsigned size))                                                         \
  /* Says what a signal sent from outside does (HUP, INT, QUIT, USR1, USR2, TERM or WINCH).        \
   * RECORD sets bit signal-1 of *pending, wakes its futex, and may fail a blocked service with    \
   * EINTR. SIGPIPE never arrives: the write fails with EPIPE. */                                  \
  X(signal_action, (int signal, int action, volatile unsigned *pending))                           \
                                                                                                   \
  /* Clocks: 0 real time, 1 monotonic, 2 process CPU, 3 thread CPU. */                             \
  X(clock, (int clock, struct pnacl_time *now))                                                    \
  X(cpu_times, (struct pnacl_time *user, struct pnacl_time *system))                               \
  /* clock_nanosleep on clock 0 or 1; `left` may be null. */                                       \
  X(sleep, (int clock, int absolute, const struct pnacl_time *time, struct pnacl_time *left))      \
                                                                                                   \
  /* Addresses and sizes are multiples of 64 KiB, between heap_start() and the main stack's end.   \
   * map always replaces what is there, and returns 0. PROT_EXEC is refused with EACCES, and       \
   * going past the memory limit with ENOMEM. */                                                   \
  X(heap_start, (void))                                                                            \
  X(map, (void *address, unsigned size, int protection, int flags, int fd, long long offset))      \
  X(unmap, (void *address, unsigned size))                                                         \
  X(protect, (void *address, unsigned size, int protection))                                       \
  X(sync_map, (void *address, unsigned size, int flags))                                           \
                                                                                                   \
  /* Runs __pnacl_thread_main(argument) on a new thread, and returns 0. libc picks thread ids. */  \
  X(thread_create, (void *stack_top, void *stack_limit, void *thread_pointer, void *argument))     \
  /* Ends this thread, the main one too. Unless `word` is null, stores 0 there and wakes all its   \
   * waiters. Does not touch the thread's stack, which may be unmapped already. */                 \
  X(thread_exit, (volatile int *word))                                                             \
  X(yield, (void))                                                                                 \
  /* Futexes are private to the process. `timeout` is relative, or null. */                        \
  X(futex_wait, (volatile int *word, int expected, const struct pnacl_time *timeout))              \
  X(futex_wake, (volatile int *word, int count))                                                   \
  X(futex_requeue, (volatile int *word, int wake, int move, volatile int *to))                     \
                                                                                                   \
  X(open, (int dir, const char *path, int flags, unsigned mode))                                   \
  X(close, (int fd))                                                                               \
  X(read, (int fd, void *buffer, unsigned size))                                                   \
  X(write, (int fd, const void *buffer, unsigned size))                                            \
  X(readv, (int fd, const struct pnacl_iovec *parts, int count))                                   \
  X(writev, (int fd, const struct pnacl_iovec *parts, int count))                                  \
  X(pread, (int fd, void *buffer, unsigned size, long long offset))                                \
  X(pwrite, (int fd, const void *buffer, unsigned size, long long offset))                         \
  X(seek, (int fd, long long offset, int whence, long long *position))                             \
  X(truncate, (int fd, long long size))                                                            \
  X(allocate, (int fd, long long offset, long long size))                                          \
  X(sync, (int fd, int data_only))                                                                 \
  /* fcntl's F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL and F_SETFL. */                   \
  X(control, (int fd, int command, int argument))                                                  \
  /* dup2, with dup3's flags. */                                                                   \
  X(dup, (int fd, int to, int flags))                                                              \
  X(pipe, (int *fds, int flags))                                                                   \
  /* `timeout` is relative, or null. */                                                            \
  X(poll, (struct pnacl_pollfd *fds, unsigned count, const struct pnacl_time *timeout))            \
  /* fcntl's F_GETLK, F_SETLK and F_SETLKW (5 to 7, or 12 to 14) and their F_OFD_ forms. */        \
  X(lock_range, (int fd, int command, struct pnacl_lock *lock))                                    \
  /* flock. */                                                                                     \
  X(lock_file, (int fd, int operation))                                                            \
  /* TIOCGWINSZ, which serves as isatty; tcgetattr; tcsetattr. */                                  \
  X(terminal_size, (int fd, struct pnacl_winsize *size))                                           \
  X(terminal_get, (int fd, struct pnacl_termios *modes))                                           \
  X(terminal_set, (int fd, int when, const struct pnacl_termios *modes))                           \
                                                                                                   \
  /* getdents64. */                                                                                \
  X(read_dir, (int fd, void *buffer, unsigned size))                                               \
  /* These five act on a path, or dir itself. flags is 0 or AT_SYMLINK_NOFOLLOW. */                \
  X(stat, (int dir, const char *path, struct pnacl_stat *result, int flags))                       \
  X(statfs, (int dir, const char *path, struct pnacl_statfs *result))                              \
  X(chmod, (int dir, const char *path, unsigned mode, int flags))                                  \
  X(set_times, (int dir, const char *path, const struct pnacl_time *times, int flags))             \
  X(chdir, (int dir, const char *path))                                                            \
  /* Returns the length with the final NUL. */                                                     \
  X(getcwd, (char *buffer, unsigned size))                                                         \
  X(umask, (unsigned mask))                                                                        \
  X(access, (int dir, const char *path, int mode, int flags))                                      \
  X(mkdir, (int dir, const char *path, unsigned mode))                                             \
  X(mkfifo, (int dir, const char *path, unsigned mode))                                            \
  X(unlink, (int dir, const char *path, int flags))                                                \
  /* renameat2; flags is 0 or RENAME_NOREPLACE. */                                                 \
  X(rename, (int dir, const char *path, int to_dir, const char *to, int flags))                    \
  X(link, (int dir, const char *path, int to_dir, const char *to, int flags))                      \
  X(symlink, (const char *target, int dir, const char *path))                                      \
  X(readlink, (int dir, const char *path, char *buffer, unsigned size))                            \
                                                                                                   \
  /* Since version 2. A set has bit n-1 for signal n. Signals 32 to 34 are not the program's.      \
   * signal_inbox gives this thread an inbox, and returns the thread's number. While its alert is  \
   * not 0, a service that may block does nothing, and fails with ERESTART. */                     \
  X(signal_inbox, (struct pnacl_inbox *inbox, volatile int *alerts))                               \
  /* Returns the action that was there, at first an inherited IGNORE. RECORD posts the signal to   \
   * a thread that does not block it, and fails that thread's blocked service with EINTR. A fault  \
   * stays a trap, and SIGPIPE never arrives. */                                                   \
  X(signal_disposition, (int signal, int action))                                                  \
  /* Sets this thread's mask. The signals of faults arrive even so. */                             \
  X(signal_mask, (unsigned long long blocked))                                                     \
  X(signal_pending, (unsigned long long *set))                                                     \
  /* sigtimedwait. `timeout` is relative, or null. */                                              \
  X(signal_wait, (unsigned long long set, const struct pnacl_time *timeout, struct pnacl_origin *))\
  /* kill, of this process. Under a time limit, a signal that could stop it gives EPERM. */        \
  X(signal_process, (int signal))                                                                  \
  /* Fails the service in which the thread of that number is blocked, if any, with EINTR. */       \
  X(interrupt_thread, (int thread))                                                                \
  /* setitimer; or getitimer, if `timer` is null. */                                               \
  X(interval_timer, (int which, const struct pnacl_timer *timer, struct pnacl_timer *old))         \
  /* gettid: no living thread of any process has the same ID. */                                   \
  X(thread_id, (void))                                                                             \
  /* For a robust lock in a shared mapping. If its low 30 bits name a thread that has ended,       \
   * replaces them with bit 30, as Linux does, and returns 1. */                                   \
  X(futex_recover, (volatile int *word))                                                           \
  /* Calls a function of a library's host, as docs/modules.md says. In a program it traps. */      \
  X(call_host, (void *frame))                                                                      \
  /* FIONREAD. */                                                                                  \
  X(bytes_ready, (int fd))                                                                         \
                                                                                                   \
  /* Sockets: TCP, UDP and Unix. What is not granted gives EACCES. flags are O_CLOEXEC and         \
   * O_NONBLOCK, or MSG_*. A result that is null is not stored. SIGPIPE never arrives. */          \
  X(socket, (int family, int type, int flags))                                                     \
  X(socket_pair, (int type, int flags, int *fds))                                                  \
  X(bind, (int fd, const void *name, unsigned size))                                               \
  X(listen, (int fd, int backlog))                                                                 \
  X(accept, (int fd, int flags, struct pnacl_address *peer))                                       \
  X(connect, (int fd, const void *name, unsigned size))                                            \
  X(shutdown, (int fd, int how))                                                                   \
  X(socket_name, (int fd, int of_peer, struct pnacl_address *name))                                \
  X(send, (int fd, const struct pnacl_iovec *, int count, int flags, const void *to, int size))    \
  X(receive, (int fd, const struct pnacl_iovec *, int, int flags, struct pnacl_address *, int *))  \
  /* setsockopt; or getsockopt, if `value` is null. The timeouts are options 20 and 21. */         \
  X(socket_option, (int fd, int level, int name, const struct pnacl_option *value, void *result))  \
  /* The network grants, from 0; past the last, ENOENT. */                                         \
  X(granted_address, (unsigned index, struct pnacl_grant *grant))                                  \
                                                                                                   \
  /* Backtraces. A place is a word that stands for an instruction, and differs between ISAs.       \
   * call_stack stores those of the calls in progress, from its own outwards, but for the first    \
   * `skip` and those in functions named __pnacl_*. It returns how many it stored. */              \
  X(call_stack, (unsigned *places, unsigned most, unsigned skip))                                  \
  /* The function that lies `depth` inlined calls out from a place. Returns 1 if that one was      \
   * inlined too, and 0 for the last. */                                                           \
  X(describe_place, (unsigned place, unsigned depth, struct pnacl_source *source))                 \
  /* If this thread goes on to die by SIGABRT, its backtrace is what is then in `places`. */       \
  X(blame, (const unsigned *places, unsigned count))                                               \
  /* After it has reported a trap, the runtime sets the word to 1, wakes its futex, and lets the   \
   * other threads run for 10 seconds, in which one may exit. In a library it gives ENOSYS. */     \
  X(watch_traps, (volatile int *word))                                                             \
  /* Like `environment`, for the value of ASAN_OPTIONS, LSAN_OPTIONS or UBSAN_OPTIONS (0 to 2),    \
   * which need no grant. It returns 0 for one that is unset or empty, and in a library. */        \
  X(sanitizer_options, (unsigned which, char *buffer, unsigned size))

#ifndef PNACL_RUNTIME
#define PNACL_DECLARE_SERVICE(name, parameters) int __pnacl_##name parameters;
PNACL_SERVICES(PNACL_DECLARE_SERVICE)
#undef PNACL_DECLARE_SERVICE
#endif

#endif
