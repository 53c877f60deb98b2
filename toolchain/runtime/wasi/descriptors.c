/* The program's descriptors. WASI has no dup, and picks numbers as it likes, so these are numbers in a table of ours. */

enum { NO_HOST = -1, STREAMS = 3 };

struct file;
typedef int transfer_function(struct file *, int access, const struct iovec *parts, size_t count);

struct file {
  int users;
  int host;  /* its descriptor, or NO_HOST */
  int flags; /* as F_GETFL gives them */
  transfer_function *transfer; /* reads and writes in place of the host, or is null */
  struct pipe *pipe;
  uint8_t type;           /* as WASI numbers them; not known of the standard streams */
  bool host_appends;      /* it was opened so */
  uint64_t device, inode; /* once `identify` has been called */
  uint64_t position;      /* in a directory */
};

static struct file streams[STREAMS] = {
    {.users = 1, .host = 0, .flags = O_RDONLY},
    {.users = 1, .host = 1, .flags = O_WRONLY},
    {.users = 1, .host = 2, .flags = O_WRONLY},
};

static struct file files[2 * PNACL_MAX_FILES]; /* a mapping keeps its file after the descriptor is closed */

/* In two parts, so that the module need not hold the zeros of the larger. */
static struct file *first_descriptors[STREAMS] = {streams, streams + 1, streams + 2}, *descriptors[PNACL_MAX_FILES];
static bool closes_on_exec[PNACL_MAX_FILES];

static void (*volatile drop_locks)(struct file *, bool is_last);
static void (*volatile close_pipe)(struct file *);

static struct file **slot_of(int fd) { return (fd < STREAMS ? first_descriptors : descriptors) + fd; }

static struct file *file_of(int fd) { return (unsigned)fd < PNACL_MAX_FILES ? *slot_of(fd) : NULL; }

static struct file *retain(struct file *file) { return file->users++, file; }

/* The standard streams stay open in the host, for the runtime's own messages. */
static int release(struct file *file) {
  if (--file->users) return 0;
  if (drop_locks) drop_locks(file, true);
  if (file->pipe) close_pipe(file);
  return file->host < STREAMS ? 0 : from_host(fd_close(file->host));
}

/* Declares the file behind a descriptor for the rest of a service, and holds the lock. */
#if PNACL_THREADS
static void release_used(struct file **file) {
  if (*file) release(*file);
}
#define USE_FILE(name, fd)                                                                         \
  LOCKED;                                                                                          \
  __attribute__((cleanup(release_used))) struct file *name = file_of(fd);                          \
  if (!name) return -EBADF;                                                                        \
  retain(name)
#else
#define USE_FILE(name, fd)                                                                         \
  struct file *name = file_of(fd);                                                                 \
  if (!name) return -EBADF
#endif

/* PROT_READ asks whether the program's bytes may be written to the file, and PROT_WRITE whether it may be read into them. */
static bool allows(const struct file *file, int access) {
  return !(file->flags & O_PATH) && (file->flags & O_ACCMODE) != (access == PROT_READ ? O_RDONLY : O_WRONLY);
}

static int free_descriptor(int lowest) {
  for (int fd = lowest; fd < PNACL_MAX_FILES; fd++)
    if (!*slot_of(fd)) return fd;
  return -EMFILE;
}

static int install(int fd, struct file *file, bool close_on_exec) {
  *slot_of(fd) = retain(file), closes_on_exec[fd] = close_on_exec;
  return fd;
}

/* It stays free until it is installed. Gives null if there is none. */
static struct file *new_file(int flags) {
  for (struct file *file = files; file < files + COUNT(files); file++)
    if (!file->users) return *file = (struct file){.host = NO_HOST, .flags = flags & (O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC | O_PATH)}, file;
  return NULL;
}

static int close_descriptor(int fd) {
  struct file *file = file_of(fd);
  if (!file) return -EBADF;
  *slot_of(fd) = NULL;
  if (drop_locks) drop_locks(file, false);
  return release(file);
}

int pnacl_service_close(int fd) {
  LOCKED;
  return close_descriptor(fd);
}

int pnacl_service_dup(int fd, int to, int flags) {
  USE_FILE(file, fd);
  if ((unsigned)to >= PNACL_MAX_FILES) return -EBADF;
  if (flags & ~O_CLOEXEC) return -EINVAL;
  if (fd == to) return to;
  close_descriptor(to);
  return install(to, file, flags);
}

static int status_of(const struct file *file, struct filestat *status) {
  *status = (struct filestat){.inode = file->inode, .type = file->type, .links = 1};
  return file->host == NO_HOST ? 0 : from_host(fd_filestat_get(file->host, status));
}

static int identify(struct file *file) {
  struct filestat status;
  if (file->inode) return 0;
  TRY(status_of(file, &status));
  file->device = status.device, file->inode = status.inode;
  return 0;
}

static bool is_same_file(const struct file *a, const struct file *b) { return a->inode == b->inode && a->device == b->device; }
