/* Waiting for descriptors. The host is asked only about reading its streams: the rest of its files are always ready. */

enum { PATIENCE = SECOND / 100 }; /* between two looks at what cannot wake a thread */

static bool is_host_stream(const struct file *file) {
  return file->host != NO_HOST && file->type != TYPE_REGULAR && file->type != TYPE_DIRECTORY && allows(file, PROT_WRITE);
}

/* Gives poll's events. A host that cannot poll has its input at hand. */
static int poll_host(const struct file *file, int64_t time, uint64_t *bytes) {
  struct subscription asked[] = {
      {.type = EVENT_READ, .source = file->host},
      {.type = EVENT_CLOCK, .source = CLOCK_MONOTONIC, .timeout = MAX(time, SECOND / 1000)}, /* or it might win over input */
  };
  struct event events[2];
  size_t count = 0;
  *bytes = 0;
  if (UNLOCKED(poll_oneoff(asked, events, 2, &count))) return POLLIN | POLLRDNORM;
  for (const struct event *event = events; event < events + count; event++)
    if (event->type == EVENT_READ) return *bytes = event->bytes, POLLIN | POLLRDNORM | (event->hung_up & 1 ? POLLHUP : 0);
  return 0;
}

static int events_of(const struct file *file, int asked) {
  if (!file || file->flags & O_PATH) return POLLNVAL;
  if (file->pipe) return pipe_events(file);
  int events = POLLOUT | POLLWRNORM;
  if (is_host_stream(file)) return asked & (POLLIN | POLLRDNORM) ? events | poll_host(file, 0, &(uint64_t){0}) : events;
  return file->host > 0 && file->host < STREAMS ? events : events | POLLIN | POLLRDNORM;
}

int pnacl_service_poll(address at, uint32_t count, address timeout) {
  if (count > PNACL_MAX_FILES) return -EINVAL;
  struct pnacl_pollfd *fds = reach(at, count * sizeof *fds, PROT_WRITE);
  if (!fds) return -EFAULT;
  TIME(time, timeout);
  LOCKED;
  for (int64_t deadline = deadline_after(time);;) {
    int ready = 0, stream_count = 0;
    const struct file *stream = NULL;
    /* The host's streams come first, since other threads run meanwhile, and may change a pipe. */
    for (int of_host = 1; of_host >= 0; of_host--)
      for (struct pnacl_pollfd *p = fds; p < fds + count; p++) {
        const struct file *file = file_of(p->fd);
        if ((file && is_host_stream(file)) != of_host) continue;
        if (of_host && p->events & (POLLIN | POLLRDNORM)) stream = file, stream_count++;
        p->revents = p->fd < 0 ? 0 : events_of(file, p->events) & (p->events | POLLERR | POLLHUP | POLLNVAL);
        ready += p->revents != 0;
      }
    if (ready || !(time = time_until(deadline, CLOCK_MONOTONIC))) return ready;
    int error = 0;
    if (!PNACL_THREADS && stream_count == 1) poll_host(stream, MIN(time, SECOND), &(uint64_t){0});
    else error = block(pipes, stream ? MIN(time, PATIENCE) : time);
    if (error != -ETIMEDOUT) TRY(error);
  }
}

int pnacl_service_bytes_ready(int fd) {
  struct filestat status;
  int64_t position;
  uint64_t bytes;
  USE_FILE(file, fd);
  if (file->pipe) return file->pipe->used;
  TRY(status_of(file, &status));
  if (status.type == TYPE_REGULAR) {
    TRY(seek_host(file, 0, SEEK_CUR, &position));
    return (uint64_t)position < status.size ? MIN(status.size - position, INT32_MAX) : 0;
  }
  if (!is_host_stream(file)) return -ENOTTY;
  int events = poll_host(file, 0, &bytes);
  return bytes || !events || events & POLLHUP ? (int)bytes : -ENOTTY; /* some hosts do not count */
}
