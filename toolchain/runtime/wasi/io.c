/* The services that move data. `access` is to the program's memory: PROT_WRITE when a file is read. */

enum { MAX_PARTS = 1024, HERE = -1 };

/* Keeps shared mappings in step with bytes that have moved at an offset, or up to HERE. With no parts, the file has been cut there. */
static void (*volatile mirror)(struct file *, int access, const struct iovec *parts, size_t moved, int64_t offset);

static int locate_parts(struct iovec *located, const struct pnacl_iovec *parts, uint32_t count, int access) {
  for (uint32_t i = 0, total = 0; i < count; i++) {
    BYTES(base, parts[i].base, parts[i].length, access);
    if ((total += parts[i].length) > INT32_MAX) return -EINVAL;
    located[i] = (struct iovec){base, parts[i].length};
  }
  return 0;
}

static int read_host(struct file *file, const struct iovec *parts, size_t count) {
  size_t moved;
  if (file->type == TYPE_DIRECTORY) return -EISDIR;
  TRY(from_host(UNLOCKED(fd_read(file->host, parts, count, &moved))));
  if (mirror) mirror(file, PROT_WRITE, parts, moved, HERE);
  return moved;
}

static int write_host(struct file *file, const struct iovec *parts, size_t count) {
  size_t moved;
  TRY(from_host(UNLOCKED(fd_write(file->host, parts, count, &moved))));
  if (mirror) mirror(file, PROT_READ, parts, moved, HERE);
  return moved;
}

/* Inlined, so that a program that only writes does not import fd_read. */
__attribute__((always_inline)) static int transfer(int fd, int access, const struct pnacl_iovec *parts, uint32_t count) {
  USE_FILE(file, fd);
  if (!allows(file, access)) return -EBADF;
  if (count > MAX_PARTS) return -EINVAL;
  if (!parts) return -EFAULT;
  struct iovec located[count + 1];
  TRY(locate_parts(located, parts, count, access));
  if (!count) return 0;
  if (file->transfer) return file->transfer(file, access, located, count);
  return access == PROT_WRITE ? read_host(file, located, count) : write_host(file, located, count);
}

static int read_parts(int fd, const struct pnacl_iovec *parts, uint32_t count) { return transfer(fd, PROT_WRITE, parts, count); }

static int write_parts(int fd, const struct pnacl_iovec *parts, uint32_t count) { return transfer(fd, PROT_READ, parts, count); }

int pnacl_service_read(int fd, address buffer, uint32_t size) { return read_parts(fd, &(struct pnacl_iovec){buffer, size}, 1); }

int pnacl_service_write(int fd, address buffer, uint32_t size) { return write_parts(fd, &(struct pnacl_iovec){buffer, size}, 1); }

int pnacl_service_readv(int fd, address parts, uint32_t count) { return read_parts(fd, reach(parts, 8 * count, PROT_READ), count); }

int pnacl_service_writev(int fd, address parts, uint32_t count) { return write_parts(fd, reach(parts, 8 * count, PROT_READ), count); }

/* Hosts give all sorts of errors for a stream that has no position. */
static int seek_host(const struct file *file, int64_t offset, int whence, int64_t *position) {
  int error = from_host(fd_seek(file->host, offset, whence, position));
  return error && error != -EINVAL && file->type != TYPE_REGULAR ? -ESPIPE : error;
}

__attribute__((always_inline)) static int transfer_at(int fd, int access, address buffer, uint32_t size, int64_t offset) {
  size_t moved;
  if (offset < 0) return -EINVAL;
  USE_FILE(file, fd);
  if (file->pipe) return -ESPIPE;
  if (!allows(file, access)) return -EBADF;
  BYTES(base, buffer, size, access);
  struct iovec part = {base, size};
  if (file->host == NO_HOST) return file->transfer(file, access, &part, 1);
  if (file->type == TYPE_DIRECTORY) return -EISDIR;
  if (file->type != TYPE_REGULAR) TRY(seek_host(file, 0, SEEK_CUR, &(int64_t){0}));
  TRY(from_host(UNLOCKED((access == PROT_WRITE ? fd_pread : fd_pwrite)(file->host, &part, 1, offset, &moved))));
  if (mirror) mirror(file, access, &part, moved, offset);
  return moved;
}

int pnacl_service_pread(int fd, address buffer, uint32_t size, int64_t offset) { return transfer_at(fd, PROT_WRITE, buffer, size, offset); }

int pnacl_service_pwrite(int fd, address buffer, uint32_t size, int64_t offset) { return transfer_at(fd, PROT_READ, buffer, size, offset); }

int pnacl_service_seek(int fd, int64_t offset, int whence, address result) {
  int64_t reached = 0;
  USE_FILE(file, fd);
  if (file->flags & O_PATH) return -EBADF;
  if ((unsigned)whence > SEEK_END) return -EINVAL;
  if (file->pipe) return -ESPIPE;
  if (file->type == TYPE_DIRECTORY) reached = file->position = offset + (whence == SEEK_SET ? 0 : file->position);
  else if (file->host != NO_HOST) TRY(seek_host(file, offset, whence, &reached));
  if (!result) return 0;
  OUT(int64_t, position, result);
  return *position = reached, 0;
}

static int resize(struct file *file, int64_t size) {
  TRY(from_host(fd_filestat_set_size(file->host, size)));
  if (mirror) mirror(file, PROT_READ, NULL, 0, size);
  return 0;
}

int pnacl_service_truncate(int fd, int64_t size) {
  USE_FILE(file, fd);
  return size < 0 || file->host == NO_HOST || !allows(file, PROT_READ) ? -EINVAL : resize(file, size);
}

/* It makes the file long enough, as hosts do for fd_allocate, which some lack. No blocks are set aside. */
int pnacl_service_allocate(int fd, int64_t offset, int64_t size) {
  struct filestat status;
  USE_FILE(file, fd);
  if (offset < 0 || size <= 0) return -EINVAL;
  if (!allows(file, PROT_READ)) return -EBADF;
  TRY(status_of(file, &status));
  if (status.type != TYPE_REGULAR) return status.type == TYPE_UNKNOWN ? -ESPIPE : -ENODEV;
  if (size > INT64_MAX - offset) return -EFBIG;
  return (uint64_t)(offset + size) > status.size ? resize(file, offset + size) : 0;
}

static int (*volatile write_back_file)(struct file *);

/* fd_datasync needs a right that a file lacks if it is open only to read. */
int pnacl_service_sync(int fd, int data_only UNUSED) {
  USE_FILE(file, fd);
  if (file->host == NO_HOST) return -EINVAL;
  if (write_back_file) TRY(write_back_file(file));
  return from_host(UNLOCKED(fd_sync(file->host)));
}

/* By WASI's custom, a terminal is a character device that cannot seek. Its size is not known. */
static int check_terminal(int fd) {
  struct fdstat status;
  USE_FILE(file, fd);
  return !fd_fdstat_get(file->host, &status) && status.type == TYPE_CHARACTER && !(status.rights & RIGHT_SEEK) ? 0 : -ENOTTY;
}

int pnacl_service_terminal_size(int fd, address result) {
  TRY(check_terminal(fd));
  OUT(struct pnacl_winsize, size, result);
  return *size = (struct pnacl_winsize){0}, 0;
}

int pnacl_service_terminal_get(int fd, address result UNUSED) { return check_terminal(fd) ?: -EOPNOTSUPP; }

int pnacl_service_terminal_set(int fd, uint32_t when UNUSED, address given UNUSED) { return check_terminal(fd) ?: -EOPNOTSUPP; }
