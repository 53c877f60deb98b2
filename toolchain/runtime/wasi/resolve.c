/* Turning the program's paths into one of the host's preopened directories and a name in it.
 *
 * Hosts differ on links and on "..", so the walk is done here, and a host is given neither. That is for the sake of
 * Linux's results: only the host can confine a module. Paths are kept absolute and plain, and the root is "". */

enum { MAX_LINKS = 40 };

static struct preopen {
  int fd;
  const char *path;
} preopens[256];

static size_t preopen_count;

/* A directory is known by its path, or as REMOVED. These are those of `files`. */
#define REMOVED "-"
static char working_directory[PNACL_MAX_PATH], directory_paths[COUNT(files)][PNACL_MAX_PATH];

/* What to do with a link in the last component. */
enum last {
  FOLLOW,
  NO_FOLLOW, /* unless a slash comes after it */
  TO_CREATE, /* follow it, unless a slash comes after it */
  ENTRY,     /* the name itself is to be made, removed or replaced */
};

struct location {
  int dir; /* NO_HOST for a device, or a directory above the preopened ones */
  const char *name;
  size_t length;
  int device;
  bool exists, wants_directory;
  int dots; /* 1 or 2 if the last component was "." or ".." */
  struct filestat status;
  char path[PNACL_MAX_PATH];
};

#define NAME_OF(at) (at).dir, (at).name, (at).length

/* The rest of a path that lies at or below top, or null. */
static const char *below(const char *path, const char *top) {
  const char *rest = after(path, top);
  return rest && (!*rest || *rest == '/') ? rest : NULL;
}

static void copy_text(char *to, const char *from) { __builtin_memmove(to, from, length_of(from) + 1); }

/* Sets text to head and then tail, which may lie in text. */
static int splice(char text[PNACL_MAX_PATH], const char *head, size_t head_length, const char *tail) {
  if (head_length + length_of(tail) >= PNACL_MAX_PATH) return -ENAMETOOLONG;
  copy_text(text + head_length, tail);
  return __builtin_memcpy(text, head, head_length), 0;
}

static void drop_last_component(char *path) {
  size_t length = length_of(path);
  while (length && path[--length] != '/') {}
  path[length] = 0;
}

/* Adds the component at *rest to the path, and moves past it. Returns 1 for ".", 2 for "..", and otherwise 0. */
static int add_component(char *path, const char **rest) {
  const char *name = *rest;
  while (**rest && **rest != '/') ++*rest;
  size_t length = *rest - name, used = length_of(path);
  if (length <= 2 && name[0] == '.' && name[length - 1] == '.') {
    if (length == 2) drop_last_component(path);
    return length;
  }
  if (used + 1 + length >= PNACL_MAX_PATH) return -ENAMETOOLONG;
  path[used] = '/', __builtin_memcpy(path + used + 1, name, length), path[used + 1 + length] = 0;
  return 0;
}

static const char *skip_slashes(const char *path) {
  while (*path == '/') path++;
  return path;
}

/* Relative names start from the root, and the program starts in the one that ends in "/.". */
static void find_preopens(void) {
  static char pool[COUNT(preopens) * 256 + PNACL_MAX_PATH];
  static bool found;
  char name[PNACL_MAX_PATH], *path = pool;
  struct prestat status;
  for (int fd = STREAMS; !found && preopen_count < COUNT(preopens) && !fd_prestat_get(fd, &status); fd++) {
    if (status.kind || status.name_length >= sizeof name || fd_prestat_dir_name(fd, name, status.name_length)) continue;
    if (path > pool + sizeof pool - PNACL_MAX_PATH) break;
    int dots = name[status.name_length] = 0;
    for (const char *rest = name; *(rest = skip_slashes(rest));) dots = add_component(path, &rest);
    if (dots == 1) copy_text(working_directory, path);
    /* If that one lies in another, it only names a place. */
    bool is_covered = false;
    for (size_t i = 0; dots == 1 && i < preopen_count; i++) is_covered |= below(path, preopens[i].path) != NULL;
    if (!is_covered) preopens[preopen_count++] = (struct preopen){fd, path};
    path += length_of(path) + 1;
  }
  found = true;
}

/* Fills in the location from its path. */
static int look(struct location *at) {
  const char *rest = NULL;
  bool is_above = below("/dev", at->path);
  at->dir = NO_HOST, at->exists = true;
  if ((at->device = device_named(at->path))) return at->status = (struct filestat){.inode = at->device, .type = TYPE_CHARACTER, .links = 1}, 0;
  for (const struct preopen *p = preopens; p < preopens + preopen_count; p++) {
    const char *here = below(at->path, p->path);
    if (here > rest) rest = here, at->dir = p->fd;
    is_above |= below(p->path, at->path) != NULL;
  }
  int error = -ENOENT;
  if (rest) {
    at->name = *rest ? rest + 1 : ".", at->length = length_of(at->name);
    error = from_host(path_filestat_get(at->dir, 0, at->name, at->length, &at->status));
  }
  if (!error || !is_above) return at->exists = !error, error;
  at->dir = NO_HOST, at->status = (struct filestat){.type = TYPE_DIRECTORY, .links = 2};
  for (const char *c = at->path; *c; c++) at->status.inode = at->status.inode * 131 + (unsigned char)*c;
  return at->status.inode += 16, 0;
}

static bool is_directory(const struct location *at) { return at->exists && at->status.type == TYPE_DIRECTORY; }

static int read_link(const struct location *at, char target[PNACL_MAX_PATH]) {
  size_t length;
  TRY(from_host(path_readlink(NAME_OF(*at), target, PNACL_MAX_PATH, &length)));
  return length - (length && !target[length - 1]); /* some hosts count a NUL */
}

/* Follows the text from at->path. The last component need not exist. */
static int walk(struct location *at, char text[PNACL_MAX_PATH], enum last last) {
  char target[PNACL_MAX_PATH];
  int links = 0, length;
  bool is_relative = *text != '/';
  if (!is_relative) *at->path = 0;
  for (const char *rest = text; *(rest = skip_slashes(rest));) {
    TRY(at->dots = add_component(at->path, &rest));
    if (at->dots) continue;
    bool is_last = !*skip_slashes(rest);
    int error = look(at);
    at->wants_directory = *rest;
    /* Whoever forgot to grant a directory should not read that their file is missing. */
    if (error && at->dir == NO_HOST) return (is_relative && !links) || (is_last && last == ENTRY) ? -EACCES : error;
    if (error) return is_last && error == -ENOENT ? 0 : error;
    if (at->status.type == TYPE_LINK && (!is_last || last == FOLLOW || last == (*rest ? NO_FOLLOW : TO_CREATE))) {
      if (++links > MAX_LINKS) return -ELOOP;
      TRY(length = read_link(at, target));
      TRY(splice(text, target, length, rest));
      if (*(rest = text) == '/') *at->path = 0;
      else drop_last_component(at->path);
      continue;
    }
    if (!is_directory(at) && (!is_last || (*rest && last < TO_CREATE))) return -ENOTDIR;
    if (is_last) return 0;
  }
  at->wants_directory = false;
  return look(at);
}

static int copy_path(char to[PNACL_MAX_PATH], address from) {
  for (uint32_t i = 0; i < PNACL_MAX_PATH; i++) {
    IN(char, c, from + i);
    if (!(to[i] = *c)) return i ? 0 : -ENOENT;
  }
  return -ENAMETOOLONG;
}

static int path_of(int dir, const char **path) {
  const struct file *file = file_of(dir);
  find_preopens();
  if (dir == AT_FDCWD) return *path = working_directory, 0;
  if (!file) return -EBADF;
  return file->type == TYPE_DIRECTORY ? *path = directory_paths[file - files], 0 : -ENOTDIR;
}

static int resolve(struct location *at, int dir, address path, enum last last) {
  char text[PNACL_MAX_PATH];
  const char *start;
  TRY(copy_path(text, path));
  TRY(path_of(*text == '/' ? AT_FDCWD : dir, &start));
  if (*text != '/' && *start == *REMOVED) return -ENOENT;
  copy_text(at->path, start), at->dots = 0;
  return walk(at, text, last);
}

/* Each declares a location for the rest of a service: one that may be new, and one that exists. */
#define RESOLVE(at, dir, path, last)                                                               \
  struct location at;                                                                              \
  TRY(resolve(&at, dir, path, last))
#define FIND(at, dir, path, last)                                                                  \
  RESOLVE(at, dir, path, last);                                                                    \
  if (!at.exists) return -ENOENT
