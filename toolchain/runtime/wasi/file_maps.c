/* Mappings of files, which are copies. A shared one follows the program's own reads and writes of the file, and goes back
 * to it at msync, fsync, munmap and the end. Two copies of the same bytes could differ, so if one may be written there is no other. */

static struct shared_page {
  struct file *file; /* or null */
  bool writable;
  int64_t offset;
} shared[MEMORY_SIZE / PAGE];

static uint32_t lowest_shared = COUNT(shared), shared_end;

#define FOR_EACH_SHARED(s, first, end)                                                             \
  for (struct shared_page *s = shared + MAX(first, lowest_shared); s < shared + MIN(end, shared_end); s++)                        \
    if (s->file)

static char *bytes_of(const struct shared_page *s) { return linear((s - shared) * PAGE); }

static int write_back(const struct shared_page *s) {
  struct filestat status;
  if (!s->writable) return 0;
  TRY(status_of(s->file, &status));
  for (size_t done = 0, moved; done < PAGE && s->offset + done < (int64_t)status.size; done += moved) {
    struct iovec rest = {bytes_of(s) + done, MIN(status.size - s->offset, PAGE) - done};
    TRY(from_host(fd_pwrite(s->file->host, &rest, 1, s->offset + done, &moved)));
  }
  return 0;
}

static int write_back_pages_of(struct file *file) {
  TRY(identify(file));
  FOR_EACH_SHARED(s, 0, shared_end) if (is_same_file(s->file, file)) TRY(write_back(s));
  return 0;
}

/* Neither munmap nor exit has an error for this. */
static void write_back_or_warn(const struct shared_page *s) {
  if (write_back(s)) print("pnacl: error: cannot write a shared mapping back to its file\n");
}

static void write_back_all(void) { FOR_EACH_SHARED(s, 0, shared_end) write_back_or_warn(s); }

static void unshare_pages(address at, uint32_t size) {
  FOR_EACH_SHARED(s, at / PAGE, (at + size) / PAGE) write_back_or_warn(s), release(s->file), s->file = NULL;
}

static void mirror_bytes(const struct file *file, int access, char *bytes, int64_t start, int64_t end) {
  FOR_EACH_SHARED(s, 0, shared_end) {
    if (!is_same_file(s->file, file)) continue;
    int64_t from = MAX(start, s->offset), to = MIN(end, s->offset + PAGE);
    if (from >= to) continue;
    char *mapped = bytes_of(s) + (from - s->offset);
    if (!bytes) __builtin_memset(mapped, 0, to - from);
    else if (access == PROT_READ) __builtin_memmove(mapped, bytes + (from - start), to - from);
    else if (s->writable) __builtin_memmove(bytes + (from - start), mapped, to - from);
  }
}

static void mirror_parts(struct file *file, int access, const struct iovec *parts, size_t moved, int64_t offset) {
  if (file->type != TYPE_REGULAR || identify(file) < 0) return;
  if (!parts) return mirror_bytes(file, access, NULL, offset, INT64_MAX);
  if (offset == HERE) {
    if (seek_host(file, 0, SEEK_CUR, &offset) < 0) return;
    offset -= moved;
  }
  for (size_t length; moved; parts++, moved -= length, offset += length) {
    length = MIN(parts->length, moved);
    mirror_bytes(file, access, parts->base, offset, offset + length);
  }
}

/* Whether a range that shows a file from `offset` may be shared beside the pages outside it. */
static int check_alone(const struct file *file, int64_t offset, address at, uint32_t size, bool writable) {
  FOR_EACH_SHARED(s, 0, shared_end) {
    bool is_inside = (address)(s - shared) * PAGE - at < size;
    if (!is_inside && (writable || s->writable) && is_same_file(s->file, file) && (uint64_t)(s->offset - offset) < size) return -ENODEV;
  }
  return 0;
}

static bool can_write_back(const struct file *file) { return allows(file, PROT_READ) && !(file->flags & O_APPEND); }

static int make_writable(address at, uint32_t size) {
  FOR_EACH_SHARED(s, at / PAGE, (at + size) / PAGE) {
    if (s->writable) continue;
    if (!can_write_back(s->file) || check_alone(s->file, s->offset, (s - shared) * PAGE, PAGE, true)) return -EACCES;
    s->writable = true;
  }
  return 0;
}

static void share(struct file *file, int64_t offset, address at, uint32_t size, bool writable) {
  mirror = mirror_parts, unshare = unshare_pages, allow_shared_writes = make_writable;
  write_back_file = write_back_pages_of, before_exit = write_back_all;
  lowest_shared = MIN(lowest_shared, at / PAGE), shared_end = MAX(shared_end, (at + size) / PAGE);
  for (uint32_t done = 0; done < size; done += PAGE) shared[(at + done) / PAGE] = (struct shared_page){retain(file), writable, offset + done};
}

static int fill_from(struct file *file, int64_t offset, address at, uint32_t size) {
  for (size_t done = 0, moved = 1; done < size && moved; done += moved)
    TRY(from_host(fd_pread(file->host, &(struct iovec){linear(at + done), size - done}, 1, offset + done, &moved)));
  return 0;
}

int pnacl_service_map(address at, uint32_t size, int protection, int flags, int fd, int64_t offset) {
  struct filestat status;
  int sharing = flags & MAP_TYPE;
  TRY(check_pages(at, size, protection));
  if ((sharing != MAP_SHARED && sharing != MAP_PRIVATE) || offset < 0) return -EINVAL;
  if (flags & MAP_ANONYMOUS) return pnacl_map_zeros(at, size, protection);
  USE_FILE(file, fd);
  bool writable = sharing == MAP_SHARED && protection & PROT_WRITE;
  if (offset > INT64_MAX - MEMORY_SIZE) return -EOVERFLOW;
  if (!allows(file, PROT_WRITE) || (writable && !can_write_back(file))) return -EACCES;
  if (is_zero_device(file)) return map_zeros(at, size, protection);
  TRY(status_of(file, &status));
  if (status.type != TYPE_REGULAR) return -ENODEV;
  file->type = TYPE_REGULAR, file->device = status.device, file->inode = status.inode;
  if (sharing == MAP_SHARED) TRY(check_alone(file, offset, at, size, writable));
  TRY(write_back_pages_of(file));
  TRY(map_zeros(at, size, protection));
  int error = fill_from(file, offset, at, size);
  if (error) unmap(at, size);
  else if (sharing == MAP_SHARED) share(file, offset, at, size, writable);
  return error;
}

int pnacl_service_sync_map(address at, uint32_t size, int flags) {
  enum { ASYNC = 1, INVALIDATE = 2, SYNC = 4 };
  TRY(check_pages(at, size, 0));
  if (flags & ~(ASYNC | INVALIDATE | SYNC) || (flags & ASYNC && flags & SYNC)) return -EINVAL;
  LOCKED;
  if (pages_without(MAPPED, at, size)) return -ENOMEM;
  FOR_EACH_SHARED(s, at / PAGE, (at + size) / PAGE) {
    TRY(write_back(s));
    bool ends_run = s + 1 == shared + (at + size) / PAGE || s[1].file != s->file;
    if (ends_run && flags & SYNC) TRY(from_host(fd_sync(s->file->host)));
  }
  return 0;
}
