/* fcntl, and the flags that hosts do not all honour. */

static int transfer_with_flags(struct file *file, int access, const struct iovec *parts, size_t count) {
  if (access == PROT_READ) {
    if (file->flags & O_APPEND) fd_seek(file->host, 0, SEEK_END, &(int64_t){0});
    return write_host(file, parts, count);
  }
  bool would_wait = file->flags & O_NONBLOCK && is_host_stream(file) && !poll_host(file, 0, &(uint64_t){0});
  return would_wait ? -EAGAIN : read_host(file, parts, count);
}

static void honour_flags(struct file *file) {
  if (file->host != NO_HOST) file->transfer = file->flags & (O_APPEND | O_NONBLOCK) ? transfer_with_flags : NULL;
}

int pnacl_service_control(int fd, int command, int argument) {
  USE_FILE(file, fd);
  switch (command) {
  case F_DUPFD:
  case F_DUPFD_CLOEXEC:
    if ((unsigned)argument >= PNACL_MAX_FILES) return -EINVAL;
    TRY(fd = free_descriptor(argument));
    return install(fd, file, command == F_DUPFD_CLOEXEC);
  case F_GETFD: return closes_on_exec[fd];
  case F_SETFD: return closes_on_exec[fd] = argument & 1, 0;
  case F_GETFL: return file->flags;
  case F_SETFL:
    if (file->host_appends && !(argument & O_APPEND)) {
      TRY(from_host(fd_fdstat_set_flags(file->host, 0)));
      file->host_appends = false;
    }
    file->flags = (file->flags & ~(O_APPEND | O_NONBLOCK)) | (argument & (O_APPEND | O_NONBLOCK));
    return honour_flags(file), 0;
  }
  return -EINVAL;
}
