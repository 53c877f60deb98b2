/* The names of Unix sockets. The kernel would follow any link in one, so it gets a path through /proc to a file or
 * a directory that resolve.c has found. Only writable grants count, since a socket can change anything. */

static bool has_writable_grant(void) {
  FOR_EACH_NAME(name) {
    if (name->kind == WRITABLE) return true;
  }
  return false;
}

static int set_local_name(union socket_address *name, const char *path) {
  size_t length = length_of(path);
  if (length >= sizeof name->local.path) return -ENAMETOOLONG;
  *name = (union socket_address){0};
  name->family = AF_UNIX;
  memcpy(name->local.path, path, length);
  return 0;
}

/* The abstract names, which start with a NUL, lie in no directory. */
static int resolve_local(struct location *at, const union socket_address *name, enum last last) {
  if (!*name->local.path) return -EACCES;
  memcpy(at->text, name->local.path, sizeof name->local.path);
  at->text[sizeof name->local.path] = 0;
  return resolve_text(at, AT_FDCWD, last);
}

/* Changes the program's name into one for the kernel, which holds while `pinned` does. */
static int aim_at_local(union socket_address *name, struct file **pinned) {
  char handle[HANDLE_PATH_SIZE];
  struct statx status;
  LOCATION(at);
  TRY(resolve_local(&at, name, FOLLOW));
  if (!at.directory || !is_writable(at.directory)) return -EACCES;
  TRY(open_location(&at, O_PATH, 0, pinned));
  TRY(host_stat((*pinned)->host, "", &status));
  if ((status.mode & S_IFMT) != S_IFSOCK) return -ECONNREFUSED;
  return set_local_name(name, handle_path((*pinned)->host, handle));
}

/* Others answer a datagram by the name that its socket was bound to. So that names this process by its ID, and the
 * directory stays open. The caller holds the file's mutex. */
static int bind_local(struct file *file, const union socket_address *given) {
  char handle[HANDLE_PATH_SIZE], path[PNACL_MAX_PATH], process[HANDLE_PATH_SIZE] = "/proc/";
  union socket_address name;
  HELD struct file *directory = NULL;
  LOCATION(at);
  TRY(resolve_local(&at, given, ENTRY));
  int error = check_creatable(&at) ?: check_no_slash(&at);
  TRY(error == -EEXIST ? -EADDRINUSE : error);
  TRY(adopt(sys(fcntl, at.directory->host, F_DUPFD_CLOEXEC, 3), NULL, &directory));
  TRY(splice(path, handle_path(directory->host, handle), at.name));
  if (file->type == SOCK_DGRAM) {
    TRY(sys(readlinkat, AT_FDCWD, "/proc/self", process + length_of(process), 16));
    TRY(splice(path, process, after(path, "/proc/thread-self")));
  }
  TRY(set_local_name(&name, path));
  sys(fchmod, file->host, new_mode(0777)); /* the socket's file takes its mode from this */
  TRY(sys(bind, file->host, &name, sizeof name.local));
  struct local_name *own = self->local_names + (file - self->files);
  memcpy(own->host, name.local.path, sizeof own->host);
  memcpy(own->given, given->local.path, sizeof own->given);
  directory->borrowed = true;
  file->directory = directory->host, file->serves = true;
  return 0;
}

/* Changes the kernel's name into the program's. One that lies outside the grants becomes empty. Not inlined, for its large frame. */
__attribute__((noinline)) static void show_local(union socket_address *name) {
  char path[PNACL_MAX_PATH], *text = (char *)name->storage + sizeof name->family;
  for (int i = 0; *text && i < self->file_count; i++) {
    const struct local_name *own = self->local_names + i;
    if (self->files[i].users && self->files[i].directory >= 0 && same_bytes(text, own->host, sizeof own->host))
      return (void)memcpy(text, own->given, sizeof own->given);
  }
  splice(path, text, "");
  if (after(text, "/proc/")) { /* another sandbox's */
    drop_last_component(text);
    int length = sys(readlinkat, AT_FDCWD, text, path, sizeof path - 1);
    path[length < 0 ? 0 : length] = 0;
    char *end = path + length_of(path), *last = text + length_of(text) + 1;
    if (length > 0 && length + length_of(last) + 2 < sizeof path) *end = '/', memcpy(end + 1, last, length_of(last) + 1);
  }
  set_local_name(name, "");
  FOR_EACH_NAME(grant) {
    const char *rest = *path == '/' && grant->kind == WRITABLE ? below(path, grant->host_path) : NULL;
    if (rest) return (void)(splice(path, grant->path, rest) || set_local_name(name, path));
  }
  if (*path != '/') set_local_name(name, path);
}
