/* What the kernel keeps for a whole process, and each instance must have for itself. */

static int service_umask(unsigned mask) { return __atomic_exchange_n(&self->umask, mask & 0777, __ATOMIC_RELAXED); }

static int host_path_of(int fd, char path[PNACL_MAX_PATH]) {
  struct statx status;
  char handle[HANDLE_PATH_SIZE];
  int length = sys(readlinkat, AT_FDCWD, handle_path(fd, handle), path, PNACL_MAX_PATH);
  if (length == -ENOENT) return -EOPNOTSUPP; /* /proc is not mounted */
  TRY(length);
  TRY(host_stat(fd, "", &status));
  if (length == PNACL_MAX_PATH) return -ENAMETOOLONG;
  path[length] = 0;
  return !status.links ? -ENOENT : *path == '/' ? 0 : -EACCES;
}

/* The standard streams are the host's to serve. In all else they are the null device. */
static int transfer_stream(const struct file *file, int access, address buffer, uint32_t size) {
  int number = file->stream - 1;
  if ((number == 0) != (access == PROT_WRITE)) return -EBADF;
  return size ? ask_host(number ? PNACL_WRITE : PNACL_READ, buffer, size, number) : 0;
}

/* A POSIX lock belongs to the process, so it would not keep two instances apart, and closing a file would
 * drop the host's own. An instance so takes all its locks on a file through one description of it. */

static struct locked_file *find_locked(struct pnacl_instance *in, const struct statx *status) {
  uint64_t device = (uint64_t)status->major << 32 | status->minor;
  struct locked_file *entry = in->locked;
  while (entry < in->locked + in->locked_count && (entry->device != device || entry->inode != status->inode)) entry++;
  if (entry == in->locked + LOCKED_FILES) return NULL;
  if (entry == in->locked + in->locked_count) *entry = (struct locked_file){device, status->inode, NULL};
  return entry;
}

static int hold_locks(const struct file *file, struct file **holder) {
  struct pnacl_instance *in = this_thread()->instance;
  struct statx status;
  char handle[HANDLE_PATH_SIZE];
  TRY(host_stat(file->host, "", &status));
  if (!file->grant || (status.mode & S_IFMT) != S_IFREG) return -EINVAL;
  HOLD(&in->locks_mutex);
  struct locked_file *entry = find_locked(in, &status);
  if (!entry) return -ENOLCK;
  if (!entry->holder) {
    int fd = is_writable(file) ? host_open(AT_FDCWD, handle_path(file->host, handle), O_RDWR, 0) : -EROFS;
    TRY(adopt(fd < 0 ? sys(fcntl, file->host, F_DUPFD_CLOEXEC, 0) : fd, NULL, &entry->holder));
    in->locked_count++;
  }
  *holder = retain(entry->holder);
  return 0;
}

/* `command` is F_GETLK, F_SETLK or F_SETLKW, counted from 0. */
static int lock_for_program(const struct file *file, int command, struct flock *lock) {
  enum { READ_LOCK, WRITE_LOCK, O_WRONLY = 1, SEEK_CUR = 1 };
  HELD struct file *holder = NULL;
  int flags = sys(fcntl, file->host, F_GETFL), forbidding = lock->type == READ_LOCK ? O_WRONLY : O_RDONLY;
  if (flags & O_PATH || (command && lock->type <= WRITE_LOCK && (flags & O_ACCMODE) == forbidding)) return -EBADF;
  if (lock->whence == SEEK_CUR) {
    int64_t position;
    TRY(host_seek(file->host, 0, SEEK_CUR, &position));
    if (__builtin_add_overflow(lock->start, position, &lock->start)) return -EOVERFLOW;
    lock->whence = 0;
  }
  TRY(hold_locks(file, &holder));
  return blocking_sys(fcntl, holder->host, F_OFD_GETLK + command, lock);
}

/* As in POSIX, closing any descriptor of a file drops all the locks on it. */
static void drop_locks(const struct file *file) {
  enum { UNLOCK = 2 };
  struct pnacl_instance *in = this_thread()->instance;
  struct statx status;
  if (!file || !file->grant || !in->locked_count || host_stat(file->host, "", &status) < 0) return;
  HOLD(&in->locks_mutex);
  struct locked_file *entry = find_locked(in, &status);
  if (!entry || !entry->holder) return;
  sys(fcntl, entry->holder->host, F_OFD_GETLK + 1, &(struct flock){.type = UNLOCK});
  release(entry->holder);
  *entry = in->locked[--in->locked_count];
}

/* In a server the sandbox is a file that the host maps too. */
static int map_zeros(address at, uint32_t size, int protection) {
  enum { PUNCH_HOLE = 3 };
  int file = this_thread()->instance->memory_file;
  if (file >= 0) TRY(sys(fallocate, file, PUNCH_HOLE, WIDE((uint64_t)at), WIDE((uint64_t)size)));
  long result = host_map((word)native(at), size, protection, (file < 0 ? ANONYMOUS : MAP_SHARED) | MAP_FIXED, file, file < 0 ? 0 : at);
  return failed(result) ? result : 0;
}

static uint8_t file_page_state(void) { return this_thread()->instance->memory_file < 0 ? 0 : PNACL_PAGE_UNSHARED; }

/* The host's own variables are not the library's. */
static int service_sanitizer_options(uint32_t which, address buffer, uint32_t size) { return (void)buffer, (void)size, which > 2 ? -EINVAL : 0; }
