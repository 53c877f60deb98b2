/* Pipes, which WASI lacks. Both ends are in this program. Whoever waits on any of them waits for the key `pipes`. */

enum { PIPE_SIZE = 64 << 10, ATOMIC_WRITE = 4096 };

static struct pipe {
  int ends; /* that are open */
  uint32_t start, used;
  char bytes[PIPE_SIZE];
} pipes[64];

static void close_end(struct file *file) { file->pipe->ends--, wake_all(pipes); }

static int await_pipe(const struct file *file) { return file->flags & O_NONBLOCK ? -EAGAIN : block(pipes, FOREVER); }

static int read_pipe(struct file *file, const struct iovec *parts, size_t wanted) {
  struct pipe *pipe = file->pipe;
  while (wanted && !pipe->used && pipe->ends == 2) TRY(await_pipe(file));
  size_t total = MIN(wanted, pipe->used);
  for (size_t done = 0, i = 0; done < total; done++) {
    while (i == parts->length) parts++, i = 0;
    parts->base[i++] = pipe->bytes[pipe->start++ % PIPE_SIZE];
  }
  pipe->used -= total;
  return wake_all(pipes), total;
}

static int write_pipe(struct file *file, const struct iovec *parts, size_t wanted) {
  struct pipe *pipe = file->pipe;
  for (size_t done = 0, i = 0; done < wanted; wake_all(pipes)) {
    int error = 0;
    while (!error && pipe->ends == 2 && PIPE_SIZE - pipe->used < (wanted > ATOMIC_WRITE ? 1 : wanted)) error = await_pipe(file);
    if (error || pipe->ends < 2) return done ? (int)done : error ?: -EPIPE;
    for (; done < wanted && pipe->used < PIPE_SIZE; done++) {
      while (i == parts->length) parts++, i = 0;
      pipe->bytes[(pipe->start + pipe->used++) % PIPE_SIZE] = parts->base[i++];
    }
  }
  return wanted;
}

static int transfer_pipe(struct file *file, int access, const struct iovec *parts, size_t count) {
  size_t wanted = 0;
  for (size_t i = 0; i < count; i++) wanted += parts[i].length;
  return access == PROT_WRITE ? read_pipe(file, parts, wanted) : write_pipe(file, parts, wanted);
}

static int pipe_events(const struct file *file) {
  const struct pipe *pipe = file->pipe;
  if (allows(file, PROT_WRITE)) return (pipe->used ? POLLIN | POLLRDNORM : 0) | (pipe->ends < 2 ? POLLHUP : 0);
  return (PIPE_SIZE - pipe->used >= ATOMIC_WRITE ? POLLOUT | POLLWRNORM : 0) | (pipe->ends < 2 ? POLLERR : 0);
}

int pnacl_service_pipe(address result, int flags) {
  if (flags & ~(O_CLOEXEC | O_NONBLOCK)) return -EINVAL;
  OUT(struct { int fd[2]; }, ends, result);
  LOCKED;
  struct pipe *pipe = pipes;
  while (pipe->ends)
    if (++pipe == pipes + COUNT(pipes)) return -ENFILE;
  int first = free_descriptor(0), fds[2] = {first, first < 0 ? first : free_descriptor(first + 1)};
  TRY(fds[1]);
  close_pipe = close_end, pipe->used = 0;
  for (int end = O_RDONLY; end <= O_WRONLY; end++) {
    struct file *file = new_file(flags | end);
    if (!file) return close_descriptor(first), -ENFILE;
    file->transfer = transfer_pipe, file->pipe = pipe, file->inode = (uintptr_t)pipe, pipe->ends++;
    ends->fd[end] = install(fds[end], file, flags & O_CLOEXEC);
  }
  return 0;
}
