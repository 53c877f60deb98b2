/* The services on open files. */

static int service_read(int fd, address buffer, uint32_t size) {
  USE_FILE(file, fd);
  TRY(check(buffer, size, PROT_WRITE));
  if (size && hears_strangers(file))
    return receive_granted(file, &(struct message){.parts = &(struct iovec){native(buffer), size}, .count = 1}, 0);
  return file->stream ? transfer_stream(file, PROT_WRITE, buffer, size) : blocking_sys(read, file->host, native(buffer), size);
}

static int service_write(int fd, address buffer, uint32_t size) {
  USE_FILE(file, fd);
  TRY(check(buffer, size, PROT_READ));
  return file->stream ? transfer_stream(file, PROT_READ, buffer, size) : blocking_sys(write, file->host, native(buffer), size);
}

static int service_pread(int fd, address buffer, uint32_t size, int64_t offset) {
  USE_FILE(file, fd);
  TRY(check(buffer, size, PROT_WRITE));
  return sys(pread64, file->host, native(buffer), size, ODD_WIDE(offset));
}

static int service_pwrite(int fd, address buffer, uint32_t size, int64_t offset) {
  USE_FILE(file, fd);
  TRY(check(buffer, size, PROT_READ));
  return sys(pwrite64, file->host, native(buffer), size, ODD_WIDE(offset));
}

enum { MAX_PARTS = 1024 };

static int check_parts(struct iovec checked[MAX_PARTS], address parts, uint32_t count, int access) {
  uint32_t total = 0;
  if (count > MAX_PARTS) return -EINVAL;
  for (uint32_t i = 0; i < count; i++) {
    struct pnacl_iovec part;
    TRY(copy_in(&part, parts + i * sizeof part, sizeof part));
    TRY(check(part.base, part.length, access));
    if ((total += part.length) > INT32_MAX) return -EINVAL;
    checked[i] = (struct iovec){native(part.base), part.length};
  }
  return 0;
}

static int transfer_parts(word call, int access, int fd, address parts, uint32_t count) {
  struct iovec checked[MAX_PARTS];
  uint32_t total = 0;
  USE_FILE(file, fd);
  TRY(check_parts(checked, parts, count, access));
  if (access == PROT_WRITE && hears_strangers(file)) return receive_granted(file, &(struct message){.parts = checked, .count = count}, 0);
  if (!file->stream) return BLOCKING_CALL(call, file->host, checked, count, 0, 0, 0);
  for (const struct iovec *part = checked; part < checked + count; part++) {
    int moved = transfer_stream(file, access, (char *)part->base - (char *)native(0), part->length);
    if (moved < 0) return total ? (int)total : moved;
    /* Another read might block. */
    if ((total += moved) && (access == PROT_WRITE || (size_t)moved < part->length)) break;
  }
  return total;
}

static int service_readv(int fd, address parts, uint32_t count) {
  return transfer_parts(NR_readv, PROT_WRITE, fd, parts, count);
}

static int service_writev(int fd, address parts, uint32_t count) {
  return transfer_parts(NR_writev, PROT_READ, fd, parts, count);
}

static int service_seek(int fd, int64_t offset, int whence, address position) {
  int64_t reached;
  USE_FILE(file, fd);
  if (file->stream) return -ESPIPE;
  TRY(host_seek(file->host, offset, whence, &reached));
  return position ? copy_out(position, &reached, sizeof reached) : 0;
}

static int service_truncate(int fd, int64_t size) {
  USE_FILE(file, fd);
  return sys(ftruncate, file->host, ODD_WIDE(size));
}

static int service_allocate(int fd, int64_t offset, int64_t size) {
  USE_FILE(file, fd);
  return sys(fallocate, file->host, 0, WIDE(offset), WIDE(size));
}

static int service_sync(int fd, int data_only) {
  USE_FILE(file, fd);
  return data_only ? sys(fdatasync, file->host) : sys(fsync, file->host);
}

static int service_bytes_ready(int fd) {
  int count = 0;
  USE_FILE(file, fd);
  return sys(ioctl, file->host, FIONREAD, &count) ?: count & INT32_MAX;
}

static int new_descriptor_pair(struct file *first, struct file *second, bool close_on_exec, address result) {
  int fds[2];
  if (!first || !second) return -ENFILE;
  TRY(fds[0] = new_descriptor(first, 0, close_on_exec));
  if ((fds[1] = new_descriptor(second, 0, close_on_exec)) >= 0) return copy_out(result, fds, sizeof fds);
  service_close(fds[0]);
  return -EMFILE;
}

static int service_pipe(address result, int flags) {
  int ends[2];
  HELD struct file *reader = NULL;
  HELD struct file *writer = NULL;
  if (flags & ~(O_CLOEXEC | O_NONBLOCK)) return -EINVAL;
  TRY(check(result, sizeof ends, PROT_WRITE));
  TRY(sys(pipe2, ends, flags | O_CLOEXEC));
  adopt(ends[0], NULL, &reader);
  adopt(ends[1], NULL, &writer);
  return new_descriptor_pair(reader, writer, flags & O_CLOEXEC, result);
}

static int service_poll(address fds, uint32_t count, address timeout) {
  struct pnacl_pollfd polled[PNACL_MAX_FILES];
  struct file *held[PNACL_MAX_FILES];
  struct pnacl_time time;
  if (count > COUNT(polled)) return -EINVAL;
  TRY(check(fds, count * sizeof *polled, PROT_WRITE));
  TRY(copy_in(polled, fds, count * sizeof *polled));
  if (timeout) TRY(copy_time(&time, timeout));
  for (uint32_t i = 0; i < count; i++) {
    held[i] = file_of(polled[i].fd);
    if (polled[i].fd >= 0) polled[i].fd = held[i] ? held[i]->host : INT32_MAX; /* which gives POLLNVAL */
    polled[i].revents = 0;
  }
  int ready = blocking_sys(ppoll, polled, count, timeout ? &time : NULL);
  for (uint32_t i = 0; i < count; i++) {
    release(held[i]);
    address revents = fds + i * sizeof *polled + offsetof(struct pnacl_pollfd, revents);
    copy_out(revents, &polled[i].revents, sizeof polled[i].revents);
  }
  return ready;
}

static int service_lock_range(int fd, int command, address range) {
  struct pnacl_lock given;
  USE_FILE(file, fd);
  int first = command >= F_OFD_GETLK ? F_OFD_GETLK : command >= F_GETLK64 ? F_GETLK64 : F_GETLK;
  if (command < first || command > first + 2) return -EINVAL;
  TRY(copy_in(&given, range, sizeof given));
  if (file->borrowed) return -ENOLCK;
  struct flock lock = {given.type, given.whence, given.start, given.length, 0};
  TRY(first == F_OFD_GETLK ? blocking_sys(fcntl, file->host, command, &lock) : lock_for_program(file, command - first, &lock));
  if (command != first) return 0;
  given = (struct pnacl_lock){lock.type, lock.whence, 0, lock.start, lock.length, lock.process, 0};
  return copy_out(range, &given, sizeof given);
}

static int service_lock_file(int fd, int operation) {
  USE_FILE(file, fd);
  return file->borrowed ? -ENOLCK : blocking_sys(flock, file->host, operation);
}

static int service_terminal_size(int fd, address result) {
  struct pnacl_winsize size = {0};
  USE_FILE(file, fd);
  TRY(sys(ioctl, file->host, TIOCGWINSZ, &size));
  return copy_out(result, &size, sizeof size);
}

static int service_terminal_get(int fd, address result) {
  struct pnacl_termios modes = {0};
  USE_FILE(file, fd);
  TRY(sys(ioctl, file->host, TCGETS, &modes));
  return copy_out(result, &modes, sizeof modes);
}

static int service_terminal_set(int fd, uint32_t when, address given) {
  struct pnacl_termios modes;
  USE_FILE(file, fd);
  if (when > TCSETSF - TCSETS) return -EINVAL;
  TRY(copy_in(&modes, given, sizeof modes));
  return blocking_sys(ioctl, file->host, TCSETS + when, &modes);
}

static int service_read_dir(int fd, address buffer, uint32_t size) {
  USE_FILE(file, fd);
  if (!file->grant) return -ENOTDIR;
  TRY(check(buffer, size, PROT_WRITE));
  return sys(getdents64, file->host, native(buffer), size);
}
