/* The services that take paths. */

enum { PERMISSIONS = 01777 }; /* never set-user-ID or set-group-ID */

static struct statx own_executable;

static void identify_executable(const char *path) {
  enum { INODE = 0x100 };
  sys(statx, AT_FDCWD, path, 0, INODE, &own_executable);
}

static unsigned new_mode(unsigned mode) { return mode & PERMISSIONS & ~self->umask; }

static int check_changeable(const struct location *at) {
  return !at->directory ? -EACCES : is_writable(at->directory) ? 0 : -EROFS;
}

/* Declares the location of a name that is about to be created. */
#define RESOLVE_NEW(at, dir, path)                                                                 \
  RESOLVE(at, dir, path, ENTRY);                                                                   \
  TRY(check_creatable(&at))

static int stat_location(const struct location *at, struct statx *status) {
  if (at->directory) return host_stat(at->directory->host, at->name, status);
  if (at->special && at->special->kind == DEVICE) return host_stat(AT_FDCWD, at->special->host_path, status);
  if (at->special) {
    USE_FILE(file, at->special->fd);
    return host_stat(file->host, "", status);
  }
  *status = (struct statx){.mode = S_IFDIR | 0111, .links = 2, .uid = ~host.uid, .gid = ~host.gid};
  for (const char *c = at->name; *c; c++) status->inode = status->inode * 131 + (unsigned char)*c;
  status->inode++;
  return 0;
}

/* As on Linux, "it exists" comes first: mkdir -p relies on that. */
static int check_creatable(const struct location *at) {
  struct statx status;
  int error = check_changeable(at);
  return error && stat_location(at, &status) == 0 ? -EEXIST : error;
}

/* Only a directory can be made under a name that ends in a slash. */
static int check_no_slash(const struct location *at) {
  struct statx status;
  if (!at->wants_directory) return 0;
  TRY(stat_location(at, &status));
  return -EEXIST;
}

/* A descriptor that a path starts from may be no directory, or one that cannot be searched. */
static int check_searchable(const struct location *at) {
  struct statx status;
  return at->directory ? host_stat(at->directory->host, ".", &status) : 0;
}

static bool is_directory(const struct statx *status) { return (status->mode & S_IFMT) == S_IFDIR; }

static enum last last_for(int flags) { return flags & AT_SYMLINK_NOFOLLOW ? NO_FOLLOW : FOLLOW; }

/* Two kinds of file lead back into this process, whatever is granted: those of /proc, and the nexe
 * itself, which only the kernel's own loader protects and qemu's does not. */
static int finish_opening(int fd, int flags) {
  struct statfs system;
  struct statx status;
  TRY(host_statfs(fd, &system));
  if (system.type == PROC_SUPER_MAGIC) return -EACCES;
  if (!(flags & (O_ACCMODE | O_TRUNC))) return 0;
  TRY(host_stat(fd, "", &status));
  if (status.inode == own_executable.inode && status.major == own_executable.major && status.minor == own_executable.minor)
    return -ETXTBSY;
  if (!(flags & O_TRUNC) || (status.mode & S_IFMT) != S_IFREG) return 0;
  if (status.size) return sys(ftruncate, fd, ODD_WIDE(0));
  sys(utimensat, fd, NULL, NULL, 0); /* truncating a new file would make ext4 flush it on close */
  return 0;
}

/* In a read-only directory, as on a read-only disk, what is wrong with the name comes first. */
static int check_unchanged_by_opening(const struct location *at, int flags) {
  struct statx status;
  int error = stat_location(at, &status);
  if (error) return error == -ENOENT && flags & O_CREAT ? -EROFS : error;
  return is_directory(&status) ? -EISDIR : flags & O_ACCMODE ? -EROFS : 0;
}

static int open_location(const struct location *at, int flags, unsigned mode, struct file **file) {
  int host_flags = flags & (O_ACCMODE | O_CREAT | O_EXCL | O_APPEND | O_NONBLOCK | O_SYNC | O_PATH);
  if (flags & O_DIRECTORY) host_flags |= HOST_DIRECTORY;
  if (at->special && at->special->kind == STREAM) return (*file = file_of(at->special->fd)) ? 0 : -ENOENT;
  if (at->special) return adopt(host_open(AT_FDCWD, at->special->host_path, host_flags & ~O_CREAT, 0), NULL, file);
  if (!at->directory) return -EACCES;
  if (flags & (O_ACCMODE | O_CREAT) && !is_writable(at->directory)) {
    TRY(check_unchanged_by_opening(at, flags));
    host_flags &= ~O_CREAT;
  }
  int dir = at->directory->host, fd;
  host_flags |= HOST_NOFOLLOW, mode = new_mode(mode);
  if (flags & (O_NONBLOCK | O_PATH))
    fd = host_open(dir, at->name, host_flags, mode);
  else /* a FIFO waits for its other end */
    fd = blocking_sys(openat, dir, at->name, host_flags | HOST_ALWAYS, mode);
  TRY(adopt(fd, at->directory->grant, file));
  return finish_opening(fd, flags);
}

static int service_open(int dir, address path, int flags, unsigned mode) {
  if (flags & O_TMPFILE) return -EOPNOTSUPP;
  if (flags & O_PATH) flags &= O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  if (!(flags & O_ACCMODE)) flags &= ~O_TRUNC;
  bool exclusive = flags & O_CREAT && flags & O_EXCL;
  if (flags & O_CREAT && flags & O_DIRECTORY) return -EINVAL;
  enum last last = flags & O_NOFOLLOW ? NO_FOLLOW : FOLLOW;
  if (flags & O_CREAT) last = exclusive || last == NO_FOLLOW ? ENTRY : TO_CREATE;
  RESOLVE(at, dir, path, last);
  if (flags & O_CREAT && at.wants_directory) return check_searchable(&at) ?: -EISDIR;
  if (exclusive) TRY(check_creatable(&at));
  HELD struct file *file = NULL;
  TRY(open_location(&at, flags, mode, &file));
  return new_descriptor(file, 0, flags & O_CLOEXEC);
}

static struct pnacl_time portable_time(struct statx_time time) {
  return (struct pnacl_time){time.seconds, time.nanoseconds};
}

/* The zone that was read last, or that has one more name, is likely the host's own. */
static void hide_use_of_zones(const struct file *file, struct statx *status) {
  if (!is_in_zones(file)) return;
  status->accessed = status->changed = status->modified;
  status->links = 1;
}

static int service_stat(int dir, address path, address result, int flags) {
  struct statx s;
  if (path) {
    RESOLVE(at, dir, path, last_for(flags));
    TRY(stat_location(&at, &s));
    hide_use_of_zones(at.directory, &s);
  } else {
    USE_FILE(file, dir);
    TRY(host_stat(file->host, "", &s));
    hide_use_of_zones(file, &s);
  }
  struct pnacl_stat portable = {
      .device = (uint64_t)s.major << 32 | s.minor,
      .inode = s.inode,
      .mode = s.mode,
      .links = s.links,
      .uid = s.uid == host.uid ? PNACL_USER : PNACL_OTHER_USER,
      .gid = s.gid == host.gid ? PNACL_USER : PNACL_OTHER_USER,
      .size = s.size,
      .blocks = s.blocks,
      .accessed = portable_time(s.accessed),
      .modified = portable_time(s.modified),
      .changed = portable_time(s.changed),
  };
  return copy_out(result, &portable, sizeof portable);
}

/* Gives a handle on the very file that a path names now, or on dir itself. */
static int pin(int dir, address path, int flags, struct file **file) {
  if (!path) return (*file = file_of(dir)) ? 0 : -EBADF;
  RESOLVE(at, dir, path, last_for(flags));
  return open_location(&at, O_PATH, 0, file);
}

static int service_statfs(int dir, address path, address result) {
  HELD struct file *file = NULL;
  struct statfs s;
  TRY(pin(dir, path, 0, &file));
  if (is_in_zones(file)) return -EACCES;
  TRY(host_statfs(file->host, &s));
  struct pnacl_statfs portable = {s.blocks, s.free_blocks, s.available_blocks, s.files, s.free_files,
                                  s.fragment_size, (s.flags & 1) || !is_writable(file)};
  return copy_out(result, &portable, sizeof portable);
}

static int check_owned(const struct file *file) { return !file->grant ? -EPERM : is_writable(file) ? 0 : -EROFS; }

static int service_chmod(int dir, address path, unsigned mode, int flags) {
  HELD struct file *file = NULL;
  struct statx status;
  TRY(pin(dir, path, flags, &file));
  TRY(check_owned(file));
  if (!path) return sys(fchmod, file->host, mode & PERMISSIONS);
  TRY(host_stat(file->host, "", &status));
  if ((status.mode & S_IFMT) == S_IFLNK) return -EOPNOTSUPP;
  /* fchmodat would follow a link that has just taken the name, and fchmod refuses such a handle. */
  char handle[HANDLE_PATH_SIZE];
  return sys(fchmodat, AT_FDCWD, handle_path(file->host, handle), mode & PERMISSIONS);
}

static int service_set_times(int dir, address path, address times, int flags) {
  struct pnacl_time given[2], *chosen = times ? given : NULL;
  if (times) TRY(copy_in(given, times, sizeof given));
  if (times && ((given[0].nanoseconds | given[1].nanoseconds) >> 30)) return -EINVAL;
  if (!path) {
    USE_FILE(file, dir);
    TRY(check_owned(file));
    return sys(utimensat, file->host, NULL, chosen, 0);
  }
  RESOLVE(at, dir, path, last_for(flags));
  struct statx status;
  if (check_changeable(&at)) return stat_location(&at, &status) ?: check_changeable(&at);
  return sys(utimensat, at.directory->host, at.name, chosen, AT_SYMLINK_NOFOLLOW);
}

static int service_chdir(int dir, address path) {
  if (path) {
    RESOLVE(at, dir, path, FOLLOW);
    return change_directory(&at);
  }
  LOCATION(at);
  splice(at.text, ".", "");
  TRY(resolve_text(&at, dir, FOLLOW));
  return change_directory(&at);
}

static int service_getcwd(address buffer, uint32_t size) {
  char path[PNACL_MAX_PATH];
  HELD struct file *directory = NULL;
  {
    HOLD(&self->files_mutex);
    if (!(directory = retain(self->cwd.directory))) splice(path, self->cwd.path, "");
  }
  if (directory) TRY(path_of(directory, path));
  if (!*path) splice(path, "/", "");
  uint32_t length = length_of(path) + 1;
  if (length > size) return -ERANGE;
  TRY(copy_out(buffer, path, length));
  return length;
}

static int service_access(int dir, address path, int mode, int flags) {
  enum { READ_WRITE = 6 };
  struct statx status;
  if (mode & ~7) return -EINVAL;
  RESOLVE(at, dir, path, last_for(flags));
  TRY(stat_location(&at, &status));
  if (!at.directory) return mode & (at.special ? ~READ_WRITE : READ_WRITE) ? -EACCES : 0;
  if (mode & W_OK) TRY(check_changeable(&at));
  if (!mode) return 0;
  int result = sys(faccessat2, at.directory->host, at.name, mode, AT_SYMLINK_NOFOLLOW);
  if (result != -ENOSYS) return result;
  /* Before Linux 5.8 the call could follow a link, so the mode bits must serve. */
  int allowed = status.mode >> (status.uid == host.uid ? 6 : status.gid == host.gid ? 3 : 0);
  return mode & ~allowed ? -EACCES : 0;
}

static int service_mkdir(int dir, address path, unsigned mode) {
  RESOLVE_NEW(at, dir, path);
  return sys(mkdirat, at.directory->host, at.name, new_mode(mode));
}

static int service_mkfifo(int dir, address path, unsigned mode) {
  RESOLVE_NEW(at, dir, path);
  TRY(check_no_slash(&at));
  return sys(mknodat, at.directory->host, at.name, S_IFIFO | new_mode(mode), 0);
}

static int service_unlink(int dir, address path, int flags) {
  if (flags & ~AT_REMOVEDIR) return -EINVAL;
  RESOLVE(at, dir, path, ENTRY);
  TRY(check_changeable(&at));
  if (flags && at.ends_in_parent) return check_searchable(&at) ?: -ENOTEMPTY;
  if (!flags && at.wants_directory) {
    struct statx status;
    TRY(stat_location(&at, &status));
    return is_directory(&status) ? -EISDIR : -ENOTDIR;
  }
  return sys(unlinkat, at.directory->host, at.name, flags);
}

/* Puts back the slash after an ENTRY, for the kernel to judge. rename follows no link even so. */
static const char *name_with_slash(struct location *at) {
  if (at->wants_directory) memcpy((char *)at->name + length_of(at->name), "/", 2);
  return at->name;
}

static int service_rename(int dir, address path, int to_dir, address to_path, int flags) {
  if (flags & ~RENAME_NOREPLACE) return -EINVAL;
  RESOLVE(from, dir, path, ENTRY);
  TRY(check_searchable(&from));
  RESOLVE(to, to_dir, to_path, ENTRY);
  TRY(check_searchable(&to));
  TRY(check_changeable(&from));
  TRY(check_changeable(&to));
  return sys(renameat2, from.directory->host, name_with_slash(&from), to.directory->host, name_with_slash(&to), flags);
}

/* The source must be writable too, or the new name would make it so. */
static int service_link(int dir, address path, int to_dir, address to_path, int flags) {
  if (flags & ~AT_SYMLINK_FOLLOW) return -EINVAL;
  struct statx status;
  RESOLVE(from, dir, path, flags ? FOLLOW : NO_FOLLOW);
  TRY(stat_location(&from, &status));
  RESOLVE_NEW(to, to_dir, to_path);
  TRY(check_no_slash(&to));
  TRY(check_changeable(&from));
  return sys(linkat, from.directory->host, from.name, to.directory->host, to.name, 0);
}

static int service_symlink(address target, int dir, address path) {
  char text[PNACL_MAX_PATH];
  TRY(copy_path(text, target));
  RESOLVE_NEW(at, dir, path);
  TRY(check_no_slash(&at));
  return sys(symlinkat, text, at.directory->host, at.name);
}

static int service_readlink(int dir, address path, address buffer, uint32_t size) {
  RESOLVE(at, dir, path, NO_FOLLOW);
  if (!at.directory) return -EINVAL;
  TRY(check(buffer, size, PROT_WRITE));
  return sys(readlinkat, at.directory->host, at.name, native(buffer), size);
}
