/* The services that take paths. WASI has no owners and no permissions: a file shows the usual ones. */

static enum last last_for(int flags) { return flags & AT_SYMLINK_NOFOLLOW ? NO_FOLLOW : FOLLOW; }

static uint8_t linux_type(uint8_t type) {
  static const uint8_t types[] = {DT_FIFO, DT_BLK, DT_CHR, DT_DIR, DT_REG, DT_SOCK, DT_SOCK, DT_LNK};
  return types[type % COUNT(types)];
}

static unsigned permissions_of(const struct filestat *status) {
  return status->type == TYPE_DIRECTORY ? 0755 : status->type == TYPE_LINK ? 0777 : 0644;
}

static int open_in_host(const struct location *at, int flags, int *fd) {
  struct fdstat dir;
  TRY(from_host(fd_fdstat_get(at->dir, &dir)));
  /* Hosts tell the access mode from the rights. */
  uint64_t inherited = dir.inherited_rights & ALL_RIGHTS, rights = inherited | RIGHT_READ | RIGHT_WRITE;
  if ((flags & O_ACCMODE) == O_RDONLY) rights &= ~(RIGHT_WRITE | RIGHT_DATASYNC | RIGHT_ALLOCATE | RIGHT_SET_SIZE);
  if ((flags & O_ACCMODE) == O_WRONLY) rights &= ~(RIGHT_READ | RIGHT_READDIR);
  int how = (flags & O_CREAT ? OPEN_CREATE | (flags & O_EXCL ? OPEN_EXCLUSIVE : 0) : 0) | (flags & O_TRUNC ? OPEN_TRUNCATE : 0);
  int kind = (flags & O_APPEND ? FD_APPEND : 0) | (flags & O_NONBLOCK ? FD_NONBLOCK : 0) | (flags & O_SYNC ? FD_SYNC : 0);
  return from_host(path_open(at->dir, 0, at->name, at->length, is_directory(at) ? OPEN_DIRECTORY : how, rights, inherited, kind, fd));
}

static int check_openable(const struct location *at, int flags) {
  if (flags & O_CREAT && at->wants_directory) return -EISDIR;
  if (!at->exists) return flags & O_CREAT ? 0 : -ENOENT;
  if (flags & O_CREAT && flags & O_EXCL) return -EEXIST;
  if (!is_directory(at)) return flags & O_DIRECTORY ? -ENOTDIR : at->status.type == TYPE_LINK ? -ELOOP : 0;
  return flags & (O_ACCMODE | O_CREAT) ? -EISDIR : at->dir == NO_HOST ? -EACCES : 0;
}

int pnacl_service_open(int dir, address path, int flags, unsigned mode UNUSED) {
  if (flags & O_TMPFILE) return -EOPNOTSUPP;
  if (flags & O_PATH) flags &= O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  if (!(flags & O_ACCMODE)) flags &= ~O_TRUNC;
  if (flags & O_CREAT && flags & O_DIRECTORY) return -EINVAL;
  enum last last = flags & O_NOFOLLOW ? NO_FOLLOW : FOLLOW;
  if (flags & O_CREAT) last = flags & O_EXCL || last == NO_FOLLOW ? ENTRY : TO_CREATE;
  LOCKED;
  int fd = free_descriptor(0), host = NO_HOST;
  TRY(fd);
  RESOLVE(at, dir, path, last);
  TRY(check_openable(&at, flags));
  if (at.device >= DEV_STDIN) return file_of(at.device - DEV_STDIN) ? install(fd, file_of(at.device - DEV_STDIN), flags & O_CLOEXEC) : -ENOENT;
  if (at.exists && !(flags & O_EXCL)) flags &= ~O_CREAT; /* which a read-only directory would refuse */
  /* Other threads run meanwhile, since a FIFO waits for its other end. */
  if (!at.device) TRY(UNLOCKED(open_in_host(&at, flags, &host)));
  struct file *file = new_file(flags);
  if (PNACL_THREADS) fd = free_descriptor(0);
  if (!file || fd < 0) return fd_close(host), file ? fd : -ENFILE;
  file->host = host, file->type = at.exists ? at.status.type : TYPE_REGULAR, file->host_appends = !at.device && flags & O_APPEND;
  if (at.device) file->transfer = transfer_device, file->inode = at.device;
  if (is_directory(&at)) copy_text(directory_paths[file - files], at.path);
  honour_flags(file);
  if (flags & O_TRUNC && mirror) mirror(file, PROT_READ, NULL, 0, 0);
  return install(fd, file, flags & O_CLOEXEC);
}

/* Of a path, or of dir itself. Returns 1 for a directory above the preopened ones. */
static int find_status(int dir, address path, int flags, struct filestat *status) {
  LOCKED;
  if (path) {
    FIND(at, dir, path, last_for(flags));
    if (at.device < DEV_STDIN) return *status = at.status, at.dir == NO_HOST && !at.device;
    dir = at.device - DEV_STDIN;
  }
  return file_of(dir) ? status_of(file_of(dir), status) : -EBADF;
}

int pnacl_service_stat(int dir, address path, address to, int flags) {
  struct filestat s;
  int is_above = find_status(dir, path, flags, &s);
  TRY(is_above);
  OUT(struct pnacl_stat, result, to);
  unsigned owner = is_above ? PNACL_OTHER_USER : PNACL_USER;
  *result = (struct pnacl_stat){
      .device = s.device,
      .inode = s.inode,
      .mode = linux_type(s.type) << 12 | (is_above ? 0111 : permissions_of(&s)),
      .links = s.links ?: !!path, /* a host may not count them */
      .uid = owner,
      .gid = owner,
      .size = s.size,
      .blocks = (s.size + 511) / 512,
      .accessed = split_time(s.accessed),
      .modified = split_time(s.modified),
      .changed = split_time(s.changed),
  };
  return 0;
}

int pnacl_service_statfs(int dir, address path, address result UNUSED) {
  TRY(find_status(dir, path, 0, &(struct filestat){0}));
  return -ENOSYS;
}

/* It allows what copying a file's permissions asks for. */
int pnacl_service_chmod(int dir, address path, unsigned mode, int flags) {
  struct filestat status;
  TRY(find_status(dir, path, flags, &status));
  return (mode & 01777) == permissions_of(&status) && status.type != TYPE_LINK ? 0 : -EOPNOTSUPP;
}

int pnacl_service_umask(unsigned mask) {
  static unsigned current = 022;
  return __atomic_exchange_n(&current, mask & 0777, __ATOMIC_SEQ_CST);
}

int pnacl_service_set_times(int dir, address path, address given, int flags) {
  uint64_t times[2] = {0};
  int which = 0;
  for (int i = 0; i < 2; i++) {
    const struct pnacl_time *time = given ? reach(given + i * sizeof *time, sizeof *time, PROT_READ) : &(struct pnacl_time){0, UTIME_NOW};
    if (!time) return -EFAULT;
    if (time->nanoseconds == UTIME_OMIT) continue;
    which |= (time->nanoseconds == UTIME_NOW ? SET_NOW : SET_TIME) << 2 * i;
    if (time->nanoseconds == UTIME_NOW) continue;
    TIME(exact, given + i * sizeof *time);
    if ((times[i] = exact) == FOREVER) return -EINVAL;
  }
  if (!path) {
    USE_FILE(file, dir);
    return file->host < STREAMS ? -EPERM : from_host(fd_filestat_set_times(file->host, times[0], times[1], which));
  }
  LOCKED;
  FIND(at, dir, path, last_for(flags));
  if (at.dir == NO_HOST) return -EACCES;
  if (at.status.type == TYPE_LINK) return -EOPNOTSUPP; /* some hosts would follow it */
  return from_host(path_filestat_set_times(at.dir, LOOKUP_FOLLOW, at.name, at.length, times[0], times[1], which));
}

/* WASI cannot be asked, so this tries to open the file. */
int pnacl_service_access(int dir, address path, int mode, int flags) {
  struct fdstat status;
  int fd;
  if (mode & ~7) return -EINVAL;
  LOCKED;
  FIND(at, dir, path, last_for(flags));
  if (mode & X_OK && !(permissions_of(&at.status) & X_OK)) return -EACCES;
  if (!(mode &= ~X_OK) || at.device) return 0;
  if (at.dir == NO_HOST) return -EACCES;
  TRY(from_host(fd_fdstat_get(at.dir, &status)));
  if (mode & W_OK && status.rights && !(status.rights & RIGHT_CREATE_FILE)) return -EROFS;
  if (!is_directory(&at) && at.status.type != TYPE_REGULAR) return 0;
  int error = open_in_host(&at, is_directory(&at) || mode == R_OK ? O_RDONLY : mode == W_OK ? O_WRONLY : O_RDWR, &fd);
  return error ?: from_host(fd_close(fd));
}

static int check_new(const struct location *at, bool may_be_directory) {
  return at->exists ? -EEXIST : at->wants_directory && !may_be_directory ? -ENOENT : 0;
}

int pnacl_service_mkdir(int dir, address path, unsigned mode UNUSED) {
  LOCKED;
  RESOLVE(at, dir, path, ENTRY);
  return check_new(&at, true) ?: from_host(path_create_directory(NAME_OF(at)));
}

/* The error is Linux's for a file system without them. */
int pnacl_service_mkfifo(int dir, address path, unsigned mode UNUSED) {
  LOCKED;
  RESOLVE(at, dir, path, ENTRY);
  return check_new(&at, false) ?: -EPERM;
}

static bool is_preopened(const struct location *at) { return at->length == 1 && *at->name == '.'; }

static void follow_move(char path[PNACL_MAX_PATH], const char *from, const char *to) {
  const char *rest = below(path, from);
  if (rest && splice(path, to, length_of(to), rest) < 0) copy_text(path, REMOVED);
}

/* Keeps the paths of the working directory and the open ones true. */
static void note_move(const char *from, const char *to) {
  follow_move(working_directory, from, to);
  for (size_t i = 0; i < COUNT(files); i++)
    if (files[i].users && files[i].type == TYPE_DIRECTORY) follow_move(directory_paths[i], from, to);
}

int pnacl_service_unlink(int dir, address path, int flags) {
  if (flags & ~AT_REMOVEDIR) return -EINVAL;
  LOCKED;
  FIND(at, dir, path, ENTRY);
  if (at.dir == NO_HOST) return -EACCES;
  if (!is_directory(&at)) return flags || at.wants_directory ? -ENOTDIR : from_host(path_unlink_file(NAME_OF(at)));
  if (!flags) return -EISDIR;
  if (at.dots || is_preopened(&at)) return at.dots == 2 ? -ENOTEMPTY : -EINVAL;
  TRY(from_host(path_remove_directory(NAME_OF(at))));
  return note_move(at.path, REMOVED), 0;
}

int pnacl_service_rename(int dir, address path, int to_dir, address to_path, int flags) {
  if (flags & ~RENAME_NOREPLACE) return -EINVAL;
  LOCKED;
  RESOLVE(from, dir, path, ENTRY);
  RESOLVE(to, to_dir, to_path, ENTRY);
  if (from.dir == NO_HOST || to.dir == NO_HOST) return -EACCES;
  if (from.dots || to.dots || is_preopened(&from) || is_preopened(&to)) return -EBUSY;
  if (!from.exists) return -ENOENT;
  if (flags) return to.exists ? -EEXIST : -EINVAL; /* as on a file system that cannot do it in one step */
  if (!is_directory(&from) && (from.wants_directory || to.wants_directory)) return -ENOTDIR;
  const char *inside = below(to.path, from.path);
  if (inside) return *inside ? -EINVAL : 0;
  int error = from_host(path_rename(NAME_OF(from), NAME_OF(to)));
  if (error) return error == -ENOSYS && from.dir != to.dir ? -EXDEV : error;
  if (is_directory(&from)) note_move(to.path, REMOVED), note_move(from.path, to.path);
  return 0;
}

int pnacl_service_link(int dir, address path, int to_dir, address to_path, int flags) {
  if (flags & ~AT_SYMLINK_FOLLOW) return -EINVAL;
  LOCKED;
  FIND(from, dir, path, flags ? FOLLOW : NO_FOLLOW);
  RESOLVE(to, to_dir, to_path, ENTRY);
  TRY(check_new(&to, false));
  if (from.dir == NO_HOST) return -EACCES;
  int error = from_host(path_link(from.dir, 0, from.name, from.length, NAME_OF(to)));
  return error == -ENOSYS && from.dir != to.dir ? -EXDEV : error;
}

int pnacl_service_symlink(address target, int dir, address path) {
  char text[PNACL_MAX_PATH];
  TRY(copy_path(text, target));
  LOCKED;
  RESOLVE(at, dir, path, ENTRY);
  return check_new(&at, false) ?: from_host(path_symlink(text, length_of(text), NAME_OF(at)));
}

int pnacl_service_readlink(int dir, address path, address buffer, uint32_t size) {
  char target[PNACL_MAX_PATH];
  LOCKED;
  FIND(at, dir, path, NO_FOLLOW);
  if (at.status.type != TYPE_LINK || !size) return -EINVAL;
  int length = read_link(&at, target);
  return length < 0 ? length : copy_if_fits(buffer, size, target, MIN((uint32_t)length, size));
}
