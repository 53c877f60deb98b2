/* File locks, which WASI lacks. This table keeps them exactly within the program.
 *
 * To keep other processes out, the runtime reads a byte at an offset that no file has. `pnacl run` takes that as a request for
 * a lock on the whole file, and other hosts find the end of the file. internal/run/wasi/locks.go has the same numbers. */

#define REQUESTS ((uint64_t)0x706e61636c << 23) /* "pnacl" */
enum request { CLAIM, END_CLAIM, FLOCK_SHARED, FLOCK_EXCLUSIVE, FLOCK_END };

static struct lock {
  const struct file *owner; /* null for the process */
  uint64_t device, inode;
  int64_t first, last;
  short type;
  bool is_flock;
} locks[1024];

static size_t lock_count;

static int ask_host(const struct file *file, enum request request) {
  char byte;
  size_t moved;
  return from_host(fd_pread(file->host, &(struct iovec){&byte, 1}, 1, REQUESTS + request, &moved)) == -EAGAIN ? -EAGAIN : 0;
}

static bool overlaps(const struct lock *a, const struct lock *b) {
  return a->inode == b->inode && a->device == b->device && a->is_flock == b->is_flock && a->first <= b->last && b->first <= a->last;
}

static const struct lock *find_conflict(const struct lock *wanted) {
  for (const struct lock *l = locks; l < locks + lock_count; l++)
    if (overlaps(l, wanted) && l->owner != wanted->owner && (l->type == F_WRLCK || wanted->type == F_WRLCK)) return l;
  return NULL;
}

static struct lock whole_file(const struct file *file, const struct file *owner, short type, bool is_flock) {
  return (struct lock){owner, file->device, file->inode, 0, INT64_MAX, type, is_flock};
}

static void end_unused_claim(const struct file *file) {
  struct lock any = whole_file(file, NULL, F_WRLCK, false);
  for (const struct lock *l = locks; l < locks + lock_count; l++)
    if (overlaps(l, &any)) return;
  ask_host(file, END_CLAIM);
}

/* It needs room for two more. */
static void replace_range(struct lock wanted) {
  for (size_t i = lock_count; i--;) {
    struct lock old = locks[i];
    if (old.owner != wanted.owner || !overlaps(&old, &wanted)) continue;
    locks[i] = locks[--lock_count];
    if (old.first < wanted.first) locks[lock_count] = old, locks[lock_count++].last = wanted.first - 1;
    if (old.last > wanted.last) locks[lock_count] = old, locks[lock_count++].first = wanted.last + 1;
  }
  if (wanted.type != F_UNLCK) locks[lock_count++] = wanted;
  wake_all(locks);
}

/* The process's locks go when any descriptor of the file is closed, and an open file's own with its last. */
static void drop_file_locks(struct file *file, bool is_last) {
  size_t before = lock_count;
  if (!lock_count || file->host == NO_HOST || identify(file) < 0) return;
  replace_range(whole_file(file, is_last ? file : NULL, F_UNLCK, false));
  if (is_last) replace_range(whole_file(file, file, F_UNLCK, true));
  if (lock_count < before) end_unused_claim(file);
}

static int set_lock(struct file *file, struct lock wanted, enum request request, bool waits) {
  drop_locks = drop_file_locks;
  while (wanted.type != F_UNLCK && (find_conflict(&wanted) || ask_host(file, request))) {
    int error = waits ? block(locks, PATIENCE) : -EAGAIN;
    if (error != -ETIMEDOUT) TRY(error);
  }
  if (lock_count + 1 + (wanted.type != F_UNLCK) > COUNT(locks)) return -ENOLCK;
  return replace_range(wanted), 0;
}

static int find_range(struct file *file, const struct pnacl_lock *given, struct lock *lock) {
  struct filestat status;
  int64_t start = 0, end;
  if ((unsigned)given->whence > SEEK_END || (unsigned)given->type > F_UNLCK) return -EINVAL;
  if (given->whence == SEEK_CUR) TRY(seek_host(file, 0, SEEK_CUR, &start));
  if (given->whence == SEEK_END) {
    TRY(status_of(file, &status));
    start = status.size;
  }
  if (__builtin_add_overflow(start, given->start, &start)) return -EOVERFLOW;
  if (__builtin_add_overflow(start, given->length - (given->length > 0), &end)) return start < 0 ? -EINVAL : -EOVERFLOW;
  lock->first = MIN(start, end), lock->last = given->length < 0 ? start - 1 : given->length ? end : INT64_MAX;
  return lock->first < 0 ? -EINVAL : 0;
}

static int test_lock(struct file *file, const struct lock *wanted, address range) {
  OUT(struct pnacl_lock, result, range);
  const struct lock *found = find_conflict(wanted);
  if (found) {
    int64_t length = found->last == INT64_MAX ? 0 : found->last - found->first + 1;
    *result = (struct pnacl_lock){found->type, SEEK_SET, 0, found->first, length, found->owner ? -1 : PROCESS_ID, 0};
  } else if (ask_host(file, CLAIM)) {
    *result = (struct pnacl_lock){.type = F_WRLCK};
  } else {
    result->type = F_UNLCK;
    end_unused_claim(file);
  }
  return 0;
}

int pnacl_service_lock_range(int fd, int command, address range) {
  enum { TEST, SET, WAIT };
  USE_FILE(file, fd);
  int first = command >= F_OFD_GETLK ? F_OFD_GETLK : command >= F_GETLK64 ? F_GETLK64 : F_GETLK, what = command - first;
  if ((unsigned)what > WAIT) return -EINVAL;
  IN(struct pnacl_lock, given, range);
  if (file->host == NO_HOST) return -ENOLCK;
  TRY(identify(file));
  struct lock wanted = whole_file(file, first == F_OFD_GETLK ? file : NULL, given->type, false);
  TRY(find_range(file, given, &wanted));
  if (what == TEST) return wanted.type == F_UNLCK ? -EINVAL : test_lock(file, &wanted, range);
  if (wanted.type != F_UNLCK && !allows(file, wanted.type == F_WRLCK ? PROT_READ : PROT_WRITE)) return -EBADF;
  int error = set_lock(file, wanted, CLAIM, what == WAIT);
  return end_unused_claim(file), error;
}

int pnacl_service_lock_file(int fd, int operation) {
  USE_FILE(file, fd);
  int kind = operation & ~LOCK_NB;
  if (kind != LOCK_SH && kind != LOCK_EX && kind != LOCK_UN) return -EINVAL;
  if (file->host == NO_HOST) return -ENOLCK;
  TRY(identify(file));
  /* As on Linux, changing the kind of a lock first lets go of it. */
  replace_range(whole_file(file, file, F_UNLCK, true));
  if (kind == LOCK_UN) return ask_host(file, FLOCK_END);
  struct lock wanted = whole_file(file, file, kind == LOCK_EX ? F_WRLCK : F_RDLCK, true);
  return set_lock(file, wanted, kind == LOCK_EX ? FLOCK_EXCLUSIVE : FLOCK_SHARED, !(operation & LOCK_NB));
}
