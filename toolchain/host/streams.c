/* The library's standard streams. A transfer returns a count or -errno. */

enum { LARGEST_TRANSFER = 1 << 20 };

/* A descriptor may never be ready, and a failed instance must not wait for it. */
static bool await(struct instance *in, int descriptor, short events) {
  enum { GLANCE_MS = 20 };
  while (!has_failed(in))
    if (poll(&(struct pollfd){descriptor, events, 0}, 1, GLANCE_MS) > 0) return true;
  return false;
}

static ptrdiff_t read_descriptor(struct instance *in, int descriptor, char *data, size_t size) {
  while (await(in, descriptor, POLLIN)) {
    ptrdiff_t count = read(descriptor, data, size);
    if (count >= 0 || (errno != EINTR && errno != EAGAIN)) return count < 0 ? -errno : count;
  }
  return -EINTR;
}

static ptrdiff_t write_descriptor(struct instance *in, int descriptor, const char *data, size_t size) {
  enum { PIPE_BUF = 4096 }; /* what a pipe that is ready takes without blocking */
  size_t done = 0;
  while (done < size && await(in, descriptor, POLLOUT)) {
    ptrdiff_t count = write_quietly(descriptor, data + done, MIN(size - done, PIPE_BUF));
    if (count == -EINTR || count == -EAGAIN) continue;
    if (count <= 0) return done ? (ptrdiff_t)done : count;
    done += count;
  }
  return done;
}

/* The library's threads take turns, also between output and errors, which often have one function. */
static ptrdiff_t transfer(struct thread *t, int number, char *data, size_t size) {
  struct instance *in = t->in;
  const pnacl_stream *stream = in->streams + number;
  bool writes = number, is_nested = t->is_streaming[writes];
  ptrdiff_t count = writes ? size : 0;
  if (!is_nested) pthread_mutex_lock(in->stream_mutexes + writes);
  t->is_streaming[writes] = true;
  if (stream->transfer)
    count = stream->transfer(stream->user, data, size);
  else if (stream->has_descriptor && stream->descriptor < 0)
    count = -EIO;
  else if (stream->has_descriptor)
    count = writes ? write_descriptor(in, stream->descriptor, data, size) : read_descriptor(in, stream->descriptor, data, size);
  t->is_streaming[writes] = is_nested;
  if (!is_nested) pthread_mutex_unlock(in->stream_mutexes + writes);
  return count > (ptrdiff_t)size || (count < -4095 && count != PNACL_STREAM_FAILED) ? -EIO : count;
}

static void keep_tail(struct instance *in, const char *data, size_t size) {
  LOCK(&in->tail_mutex);
  size_t added = MIN(size, TAIL_SIZE), kept = MIN(in->tail_size, TAIL_SIZE - added);
  memmove(in->tail, in->tail + in->tail_size - kept, kept);
  memcpy(in->tail + kept, data + size - added, added);
  in->tail_size = kept + added;
}

/* The host's function gets a copy, which the library's other threads cannot change. */
static error_t serve_stream(struct thread *t, bool writes, int32_t *result) {
  uint32_t address = PEEK(t->channel->address), size = PEEK(t->channel->size);
  int number = !writes ? 0 : PEEK(t->channel->value) == 2 ? 2 : 1;
  if (!(size = MIN(size, LARGEST_TRANSFER))) return NULL;
  char *data = malloc(size);
  if (!data) return no_host_memory();
  if (writes && copy_from(t->in, address, data, size)) {
    *result = -EFAULT;
  } else {
    if (number == 2) keep_tail(t->in, data, size);
    ptrdiff_t count = transfer(t, number, data, size);
    if (count == PNACL_STREAM_FAILED) return free(data), pnacl_fail(latest.error.code == PNACL_ERROR_CALLBACK ? latest.message : NULL);
    *result = count;
    if (!writes && *result > 0 && copy_to(t->in, address, data, *result)) *result = -EFAULT;
  }
  return free(data), NULL;
}
