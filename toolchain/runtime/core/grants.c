/* The absolute paths that mean something to the program. It sees a granted directory at the host's
 * own path unless the grant names another, and the directories above these paths as empty ones. */

static const struct name devices_and_streams[] = {
    {DEVICE, "/dev/null", .host_path = "/dev/null"},
    {DEVICE, "/dev/zero", .host_path = "/dev/zero"},
    {DEVICE, "/dev/urandom", .host_path = "/dev/urandom"},
    {DEVICE, "/dev/random", .host_path = "/dev/urandom"},
    {STREAM, "/dev/stdin", .fd = 0},
    {STREAM, "/dev/stdout", .fd = 1},
    {STREAM, "/dev/stderr", .fd = 2},
};

#define FOR_EACH_NAME(each) for (struct name *each = self->names; each->path; each++)

static bool is_grant(const struct name *name) { return name->kind <= ZONES; }

static bool is_writable(const struct file *file) { return file->grant && file->grant->kind == WRITABLE; }

static bool is_in_zones(const struct file *file) { return file && file->grant && file->grant->kind == ZONES; }

/* Skips slashes and "." components. */
static const char *next_component(const char *path) {
  while (*path == '/' || (path[0] == '.' && (path[1] == '/' || !path[1]))) path++;
  return path;
}

static size_t component_length(const char *path) {
  size_t length = 0;
  while (path[length] && path[length] != '/') length++;
  return length;
}

static bool is_parent_component(const char *path) { return component_length(path) == 2 && after(path, ".."); }

/* The rest of a path that lies at or below top, or null. */
static const char *below(const char *path, const char *top) {
  for (top = next_component(top); *top; top = next_component(top)) {
    path = next_component(path);
    size_t length = component_length(top);
    if (component_length(path) != length) return NULL;
    while (length--)
      if (*path++ != *top++) return NULL;
  }
  return path;
}

/* Stores an absolute path for good, in its plain form. Gives null if it has a "..". */
static const char *keep_path(const char *path) {
  char *pool = self->paths;
  size_t used = self->paths_used;
  char *kept = pool + used;
  if (length_of(path) >= sizeof self->paths - used) REFUSE("the granted directories' paths are too long: grant fewer");
  for (path = next_component(path); *path; path = next_component(path)) {
    if (is_parent_component(path)) return NULL;
    pool[used++] = '/';
    while (*path && *path != '/') pool[used++] = *path++;
  }
  pool[used++] = 0;
  self->paths_used = used;
  return kept;
}

static struct name *add_name(enum kind kind, const char *path, const char *host_path) {
  struct name *name = self->names;
  while (name->path) name++;
  if (name == self->names + COUNT(self->names) - 1) REFUSE("too many directories are granted: grant one that holds them");
  *name = (struct name){kind, path, host_path, NULL, 0};
  return name;
}

/* Reads up to an unescaped character of `ends`. */
static const char *read_field(const char *list, const char ends[2], char field[PNACL_MAX_PATH]) {
  size_t length = 0;
  for (; *list && *list != ends[0] && *list != ends[1]; list++) {
    if (*list == '\\' && list[1]) list++;
    if (length == PNACL_MAX_PATH - 1) REFUSE("the path of a granted directory is too long");
    field[length++] = *list;
  }
  field[length] = 0;
  return list;
}

static const char *why_not_opened(int error) {
  switch (-error) {
  case ENOENT: return "it does not exist";
  case ENOTDIR: return "it is not a directory";
  case EACCES: return "permission denied";
  case EOPNOTSUPP: return "/proc is not mounted";
  }
  return "it cannot be opened";
}

static void grant(enum kind kind, int cwd, const char *given, const char *seen_as) {
  char real[PNACL_MAX_PATH];
  int fd = host_open(cwd, given, O_PATH | HOST_DIRECTORY, 0);
  int error = fd < 0 ? fd : host_path_of(fd, real);
  if (error) REFUSE("cannot grant the directory ", given, ": ", why_not_opened(error));
  const char *host_path = keep_path(real), *path = host_path;
  if (*seen_as && (*seen_as != '/' || !(path = keep_path(seen_as))))
    REFUSE("cannot show ", given, " as ", seen_as, ": give an absolute path without ..");
  struct name *name = add_name(kind, path, host_path);
  adopt(fd, name, &name->directory);

  const char *spelling = *given == '/' && !*seen_as ? keep_path(given) : NULL;
  if (spelling && compare(spelling, host_path)) add_name(ALIAS, spelling, host_path);
}

static void grant_all(enum kind kind, int cwd, const char *list) {
  char given[PNACL_MAX_PATH], seen_as[PNACL_MAX_PATH];
  for (; *list; list += *list == ':') {
    list = read_field(list, ":=", given);
    list = read_field(list + (*list == '='), "::", seen_as);
    if (*given || *seen_as) grant(kind, cwd, given, seen_as);
  }
}

#define ZONES_PATH "/usr/share/zoneinfo"

/* All instances share it. */
static struct {
  int fd; /* 0 until it is first wanted */
  char path[PNACL_MAX_PATH];
} host_zones;

static void open_zones(void) {
  host_zones.fd = host_open(AT_FDCWD, ZONES_PATH, O_PATH | HOST_DIRECTORY, 0);
  if (host_zones.fd >= 0 && host_path_of(host_zones.fd, host_zones.path) < 0) host_zones.fd = -1;
}

static void grant_zones(void) {
  if (!host_zones.fd) open_zones();
  if (host_zones.fd < 0) return;
  struct name *name = add_name(ZONES, ZONES_PATH, host_zones.path);
  name->directory = new_file(host_zones.fd, name, true);
}

static bool is_in_place(const struct name *name) { return is_grant(name) && name->path == name->host_path; }

/* The program could rename a directory above a read-only one, and write to it by the new name. */
static void refuse_unenforceable_grants(void) {
  FOR_EACH_NAME(inner) FOR_EACH_NAME(outer) {
    if (inner->kind == READ_ONLY && outer->kind == WRITABLE && is_in_place(inner) &&
        below(inner->host_path, outer->host_path))
      REFUSE("the read-only directory ", inner->host_path, "/ lies in the writable ", outer->host_path,
             "/: grant only the parts that may change as writable");
  }
}

/* Whether an outer grant already gives the same. Its directory may then be moved like any other. */
static bool is_redundant(const struct name *inner) {
  FOR_EACH_NAME(outer) {
    if (is_in_place(inner) && is_in_place(outer) && outer->kind == inner->kind &&
        below(inner->path, outer->path) && !below(outer->path, inner->path))
      return true;
  }
  return false;
}
