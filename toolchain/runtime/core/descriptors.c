/* The program's descriptors. They are numbers in a table of ours, so the program cannot name the
 * runtime's own or inherited ones. A service holds a count on each file it uses: otherwise another
 * thread could close the file, and the host's number could come to mean something else. */

static struct file *retain(struct file *file) {
  if (file) __atomic_add_fetch(&file->users, 1, __ATOMIC_RELAXED);
  return file;
}

static int close_file(const struct file *file) {
  if (file->directory >= 0) sys(close, file->directory);
  return file->borrowed ? 0 : sys(close, file->host);
}

/* Gives close's result. */
static int release(struct file *file) {
  if (!file) return 0;
  int users = __atomic_load_n(&file->users, __ATOMIC_ACQUIRE);
  while (users > 1)
    if (__atomic_compare_exchange_n(&file->users, &users, users - 1, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return 0;
  struct file last = *file; /* the entry is free from the next line on */
  __atomic_store_n(&file->users, 0, __ATOMIC_RELEASE);
  return close_file(&last);
}

static void release_held(struct file **file) { release(*file); }

/* Marks a variable whose file is released at the end of the block. */
#define HELD __attribute__((cleanup(release_held)))

/* Returns null if all entries are in use. */
static struct file *new_file(int fd, const struct name *grant, bool borrowed) {
  for (int i = 0; i < (int)COUNT(self->files); i++) {
    struct file *file = self->files + i;
    int unused = 0;
    if (__atomic_load_n(&file->users, __ATOMIC_RELAXED) == 0 &&
        __atomic_compare_exchange_n(&file->users, &unused, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
      file->host = fd, file->grant = grant, file->borrowed = borrowed, file->stream = 0;
      file->family = file->type = 0, file->serves = false, file->directory = -1, file->mutex = UNLOCKED;
      if (i >= self->file_count) __atomic_fetch_max(&self->file_count, i + 1, __ATOMIC_RELAXED);
      return file;
    }
  }
  return NULL;
}

/* Takes over a host descriptor, or passes on the error in its place. */
static int adopt(int fd, const struct name *grant, struct file **result) {
  TRY(fd);
  bool allowed = !self->host_ceiling || fd < self->host_ceiling;
  if ((*result = allowed ? new_file(fd, grant, false) : NULL)) return 0;
  sys(close, fd);
  return -ENFILE;
}

static struct file *file_of(int fd) {
  if ((unsigned)fd >= PNACL_MAX_FILES) return NULL;
  HOLD(&self->files_mutex);
  return retain(self->descriptors[fd].file);
}

/* Declares the file behind a descriptor for the rest of a service. */
#define USE_FILE(file, fd)                                                                         \
  HELD struct file *file = file_of(fd);                                                            \
  if (!file) return -EBADF

static int new_descriptor(struct file *file, int lowest, bool close_on_exec) {
  HOLD(&self->files_mutex);
  for (int fd = lowest; fd < PNACL_MAX_FILES; fd++) {
    if (self->descriptors[fd].file) continue;
    self->descriptors[fd] = (struct descriptor){retain(file), close_on_exec};
    return fd;
  }
  return -EMFILE;
}

/* Returns the file that was there, for the caller to release. */
static struct file *replace_descriptor(int fd, struct file *file, bool close_on_exec) {
  HOLD(&self->files_mutex);
  struct file *old = self->descriptors[fd].file;
  self->descriptors[fd] = (struct descriptor){retain(file), close_on_exec};
  return old;
}

static int service_close(int fd) {
  struct file *file = (unsigned)fd < PNACL_MAX_FILES ? replace_descriptor(fd, NULL, false) : NULL;
  if (!file) return -EBADF;
  drop_locks(file);
  return release(file);
}

static int service_dup(int fd, int to, int flags) {
  USE_FILE(file, fd);
  if ((unsigned)to >= PNACL_MAX_FILES) return -EBADF;
  if (flags & ~O_CLOEXEC) return -EINVAL;
  HELD struct file *old = fd != to ? replace_descriptor(to, file, flags) : NULL;
  if (old) drop_locks(old);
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
    HOLD(&self->files_mutex);
    if (command == F_GETFD) return self->descriptors[fd].close_on_exec;
    self->descriptors[fd].close_on_exec = argument & 1;
    return 0;
  }
  case F_GETFL: {
    int flags = sys(fcntl, file->host, F_GETFL);
    return flags < 0 ? flags : flags & (O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC | O_PATH);
  }
  case F_SETFL:
    if (file->borrowed) return 0;
    return sys(fcntl, file->host, F_SETFL, argument & (O_APPEND | O_NONBLOCK));
  }
  return -EINVAL;
}
