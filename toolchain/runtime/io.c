/* The services on open files. */

static int service_read(int fd, address buffer, uint32_t size) {
  USE_FILE(file, fd);
  TRY(check(buffer, size, PROT_WRITE));
  return blocking_sys(read, file->host, buffer, size);
}

static int service_write(int fd, address buffer, uint32_t size) {
  USE_FILE(file, fd);
  TRY(check(buffer, size, PROT_READ));
  return blocking_sys(write, file->host, buffer, size);
}

static int service_pread(int fd, address buffer, uint32_t size, int64_t offset) {
  USE_FILE(file, fd);
  TRY(check(buffer, size, PROT_WRITE));
  return sys(pread64, file->host, buffer, size, ODD_WIDE(offset));
}

static int service_pwrite(int fd, address buffer, uint32_t size, int64_t offset) {
  USE_FILE(file, fd);
  TRY(check(buffer, size, PROT_READ));
  return sys(pwrite64, file->host, buffer, size, ODD_WIDE(offset));
}

static int transfer_parts(word call, int access, int fd, address parts, uint32_t count) {
  struct iovec checked[1024];
  uint32_t total = 0;
  USE_FILE(file, fd);
  if (count > COUNT(checked)) return -EINVAL;
  for (uint32_t i = 0; i < count; i++) {
    struct pnacl_iovec part;
    TRY(copy_in(&part, parts + i * sizeof part, sizeof part));
    TRY(check(part.base, part.length, access));
    if ((total += part.length) > INT32_MAX) return -EINVAL;
    checked[i] = (struct iovec){native(part.base), part.length};
  }
  return SYSCALL(call, alert_word(), file->host, checked, count, 0, 0, 0);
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
#if IS_64_BIT
  TRY(reached = sys(lseek, file->host, offset, whence));
#else
  TRY(sys(lseek, file->host, offset >> 32, offset, &reached, whence));
#endif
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

static int service_pipe(address result, int flags) {
  int ends[2], fds[2];
  HELD struct file *reader = NULL;
  HELD struct file *writer = NULL;
  if (flags & ~(O_CLOEXEC | O_NONBLOCK)) return -EINVAL;
  TRY(check(result, sizeof fds, PROT_WRITE));
  TRY(sys(pipe2, ends, flags));
  adopt(ends[0], NULL, &reader);
  adopt(ends[1], NULL, &writer);
  if (!reader || !writer) return -ENFILE;
  TRY(fds[0] = new_descriptor(reader, 0, flags & O_CLOEXEC));
  if ((fds[1] = new_descriptor(writer, 0, flags & O_CLOEXEC)) >= 0) return copy_out(result, fds, sizeof fds);
  service_close(fds[0]);
  return -EMFILE;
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
  enum { FIRST = IS_64_BIT ? F_GETLK : F_GETLK64 };
  struct pnacl_lock given;
  USE_FILE(file, fd);
  if (command >= F_GETLK && command <= F_SETLKW)
    command += FIRST - F_GETLK;
  else if (command >= F_GETLK64 && command <= F_SETLKW64)
    command += FIRST - F_GETLK64;
  else if (command < F_OFD_GETLK || command > F_OFD_SETLKW)
    return -EINVAL;
  TRY(copy_in(&given, range, sizeof given));
  struct flock lock = {given.type, given.whence, given.start, given.length, 0};
  TRY(blocking_sys(fcntl, file->host, command, &lock));
  if (command != FIRST && command != F_OFD_GETLK) return 0;
  given = (struct pnacl_lock){lock.type, lock.whence, 0, lock.start, lock.length, lock.process, 0};
  return copy_out(range, &given, sizeof given);
}

static int service_lock_file(int fd, int operation) {
  USE_FILE(file, fd);
  return blocking_sys(flock, file->host, operation);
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
  return sys(getdents64, file->host, buffer, size);
}
