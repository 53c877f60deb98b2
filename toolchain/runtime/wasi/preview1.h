/* What the runtime uses of WASI preview 1. Each function returns 0, or one of WASI's error numbers. */

struct iovec {
  char *base;
  size_t length;
};

enum { TYPE_UNKNOWN, TYPE_BLOCK, TYPE_CHARACTER, TYPE_DIRECTORY, TYPE_REGULAR, TYPE_DATAGRAM, TYPE_STREAM, TYPE_LINK };

struct filestat {
  uint64_t device, inode;
  uint8_t type;
  uint64_t links, size, accessed, modified, changed;
};

struct fdstat {
  uint8_t type;
  uint16_t flags;
  uint64_t rights, inherited_rights;
};

/* The name follows it, with no NUL and no padding. */
struct dirent {
  uint64_t next, inode;
  uint32_t name_length;
  uint8_t type;
};

struct prestat {
  uint8_t kind; /* 0 for a directory */
  size_t name_length;
};

enum { EVENT_CLOCK, EVENT_READ };

struct subscription {
  uint64_t tag;
  uint8_t type;
  _Alignas(8) uint32_t source; /* a clock, or a descriptor */
  uint64_t timeout, precision;
  uint16_t flags;
};

struct event {
  uint64_t tag;
  uint16_t error;
  uint8_t type;
  uint64_t bytes;
  uint16_t hung_up;
};

enum { OPEN_CREATE = 1, OPEN_DIRECTORY = 2, OPEN_EXCLUSIVE = 4, OPEN_TRUNCATE = 8, LOOKUP_FOLLOW = 1 };
enum { FD_APPEND = 1, FD_NONBLOCK = 4, FD_SYNC = 16 };
enum { SET_TIME = 1, SET_NOW = 2 }; /* for the time of access; four times these for that of modification */

enum {
  RIGHT_DATASYNC = 1, RIGHT_READ = 2, RIGHT_SEEK = 4, RIGHT_WRITE = 1 << 6, RIGHT_ALLOCATE = 1 << 8, RIGHT_CREATE_FILE = 1 << 10,
  RIGHT_READDIR = 1 << 14, RIGHT_SET_SIZE = 1 << 22, ALL_RIGHTS = (1 << 28) - 1,
};

#define WASI(name) __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name))) name

int WASI(args_sizes_get)(size_t *count, size_t *size);
int WASI(args_get)(char **list, char *text);
int WASI(environ_sizes_get)(size_t *count, size_t *size);
int WASI(environ_get)(char **list, char *text);
int WASI(clock_time_get)(int clock, uint64_t precision, uint64_t *now);
int WASI(random_get)(void *buffer, size_t size);
int WASI(sched_yield)(void);
int WASI(poll_oneoff)(const struct subscription *, struct event *, size_t count, size_t *happened);
_Noreturn void WASI(proc_exit)(int status);

int WASI(fd_close)(int fd);
int WASI(fd_read)(int fd, const struct iovec *, size_t count, size_t *moved);
int WASI(fd_write)(int fd, const struct iovec *, size_t count, size_t *moved);
int WASI(fd_pread)(int fd, const struct iovec *, size_t count, uint64_t offset, size_t *moved);
int WASI(fd_pwrite)(int fd, const struct iovec *, size_t count, uint64_t offset, size_t *moved);
int WASI(fd_seek)(int fd, int64_t offset, int whence, int64_t *position);
int WASI(fd_sync)(int fd);
int WASI(fd_readdir)(int fd, void *buffer, size_t size, uint64_t cookie, size_t *used);
int WASI(fd_fdstat_get)(int fd, struct fdstat *);
int WASI(fd_fdstat_set_flags)(int fd, int flags);
int WASI(fd_filestat_get)(int fd, struct filestat *);
int WASI(fd_filestat_set_size)(int fd, uint64_t size);
int WASI(fd_filestat_set_times)(int fd, uint64_t accessed, uint64_t modified, int which);
int WASI(fd_prestat_get)(int fd, struct prestat *);
int WASI(fd_prestat_dir_name)(int fd, char *name, size_t length);

int WASI(path_open)(int dir, int lookup, const char *, size_t, int how, uint64_t rights, uint64_t inherited, int flags, int *fd);
int WASI(path_filestat_get)(int dir, int lookup, const char *, size_t, struct filestat *);
int WASI(path_filestat_set_times)(int dir, int lookup, const char *, size_t, uint64_t accessed, uint64_t modified, int which);
int WASI(path_create_directory)(int dir, const char *, size_t);
int WASI(path_remove_directory)(int dir, const char *, size_t);
int WASI(path_unlink_file)(int dir, const char *, size_t);
int WASI(path_rename)(int dir, const char *, size_t, int to_dir, const char *, size_t);
int WASI(path_link)(int dir, int lookup, const char *, size_t, int to_dir, const char *, size_t);
int WASI(path_symlink)(const char *target, size_t, int dir, const char *, size_t);
int WASI(path_readlink)(int dir, const char *, size_t, char *buffer, size_t size, size_t *used);

/* Turns the result of one of these into a service's. */
static int from_host(unsigned error) {
  /* In WASI's order, which is that of the names. The last is ENOTCAPABLE. */
  static const uint8_t linux_errors[] = {
      0,  7,  13, 98, 99, 97, 11, 114, 9,  74, 16, 125, 10, 103, 111, 104, 35, 89, 33,  122, 17, 14, 27, 113, 43,  84,
      115, 4, 22, 5,  106, 21, 40, 24, 31, 90, 72, 36,  100, 102, 101, 23, 105, 19, 2,  8,   37, 67, 12, 42,  92,  28,
      38, 107, 20, 39, 131, 88, 95, 25, 6, 75, 130, 1,  32, 71,  93,  91,  34, 30, 29,  3,   116, 110, 26, 18, EACCES,
  };
  return error < COUNT(linux_errors) ? -linux_errors[error] : -EIO;
}
