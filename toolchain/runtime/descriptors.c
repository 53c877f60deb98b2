/* The program's descriptors. They are numbers in a table of ours, so the program cannot name the
 * runtime's own or inherited ones. A service holds a count on each file it uses: otherwise another
 * thread could close the file, and the host's number could come to mean something else. */

struct file {
  int host;
  int users;
  const struct name *grant; /* that it was opened under; null for streams, pipes and devices */
};

static mutex files_mutex;
static struct file files[2 * PNACL_MAX_FILES];
static struct descriptor {
  struct file *file;
  bool close_on_exec; /* only remembered: there is no exec */
} descriptors[PNACL_MAX_FILES];

static struct file *retain(struct file *file) {
  if (file) __atomic_add_fetch(&file->users, 1, __ATOMIC_RELAXED);
  return file;
}

/* Gives close's result. */
static int release(struct file *file) {
  if (!file) return 0;
  int fd = file->host;
  return __atomic_sub_fetch(&file->users, 1, __ATOMIC_ACQ_REL) == 0 ? sys(close, fd) : 0;
}

static void release_held(struct file **file) { release(*file); }

/* Marks a variable whose file is released at the end of the block. */
#define HELD __attribute__((cleanup(release_held)))

/* Takes over a host descriptor, or passes on the error in its place. */
static int adopt(int fd, const struct name *grant, struct file **result) {
  TRY(fd);
  for (struct file *file = files; file < files + COUNT(files); file++) {
    int unused = 0;
    if (__atomic_load_n(&file->users, __ATOMIC_RELAXED) == 0 &&
        __atomic_compare_exchange_n(&file->users, &unused, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
      file->host = fd;
      file->grant = grant;
      *result = file;
      return 0;
    }
  }
  sys(close, fd);
  return -ENFILE;
}

static struct file *file_of(int fd) {
  if ((unsigned)fd >= PNACL_MAX_FILES) return NULL;
  HOLD(&files_mutex);
  return retain(descriptors[fd].file);
}

/* Declares the file behind a descriptor for the rest of a service. */
#define USE_FILE(file, fd)                                                                         \
  HELD struct file *file = file_of(fd);                                                            \
  if (!file) return -EBADF

static int new_descriptor(struct file *file, int lowest, bool close_on_exec) {
  HOLD(&files_mutex);
  for (int fd = lowest; fd < PNACL_MAX_FILES; fd++) {
    if (descriptors[fd].file) continue;
    descriptors[fd] = (struct descriptor){retain(file), close_on_exec};
    return fd;
  }
  return -EMFILE;
}

/* Returns the file that was there, for the caller to release. */
static struct file *replace_descriptor(int fd, struct file *file, bool close_on_exec) {
  HOLD(&files_mutex);
  struct file *old = descriptors[fd].file;
  descriptors[fd] = (struct descriptor){retain(file), close_on_exec};
  return old;
}

static void open_standard_streams(void) {
  struct pnacl_pollfd streams[3] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
  sys(ppoll, streams, COUNT(streams), &(struct pnacl_time){0});
  for (int fd = 0; fd < 3; fd++) {
    /* If a file later took the place of a closed stream, a trap's message could land in it. */
    if (streams[fd].revents & POLLNVAL) host_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
    adopt(fd, NULL, &descriptors[fd].file);
  }
  retain(descriptors[2].file); /* for traps, whatever the program closes */
}

static int service_close(int fd) {
  struct file *file = (unsigned)fd < PNACL_MAX_FILES ? replace_descriptor(fd, NULL, false) : NULL;
  return file ? release(file) : -EBADF;
}

static int service_dup(int fd, int to, int flags) {
  USE_FILE(file, fd);
  if ((unsigned)to >= PNACL_MAX_FILES) return -EBADF;
  if (flags & ~O_CLOEXEC) return -EINVAL;
  if (fd != to) release(replace_descriptor(to, file, flags));
  return to;
}

static int service_control(int fd, int command, int argument) {
  USE_FILE(file, fd);
  switch (command) {
  case F_DUPFD:
  case F_DUPFD_CLOEXEC:
    if ((unsigned)argument >= PNACL_MAX_FILES) return -EINVAL;
    return new_descriptor(file, argument, command == F_DUPFD_CLOEXEC);
  case F_GETFD:
  case F_SETFD: {
    HOLD(&files_mutex);
    if (command == F_GETFD) return descriptors[fd].close_on_exec;
    descriptors[fd].close_on_exec = argument & 1;
    return 0;
  }
  case F_GETFL: {
    int flags = sys(fcntl, file->host, F_GETFL);
    return flags < 0 ? flags : flags & (O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC | O_PATH);
  }
  case F_SETFL:
    return sys(fcntl, file->host, F_SETFL, argument & (O_APPEND | O_NONBLOCK));
  }
  return -EINVAL;
}
