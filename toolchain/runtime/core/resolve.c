/* Turning the program's paths into a host directory and one name in it.
 *
 * The kernel is only ever given a single component, and never follows a link. Every directory is
 * reached by descending from a granted one, whatever is renamed meanwhile, or by a step up whose
 * result is checked before it is used. A link's text is spliced into the path, which then resolves
 * like any path that the program could have given. */

enum { MAX_LINKS = 40 };

/* What to do with a link in the last component. */
enum last {
  FOLLOW,
  NO_FOLLOW, /* unless a slash comes after it */
  TO_CREATE, /* follow it, unless a slash comes after it */
  ENTRY,     /* the name itself is to be made, removed or replaced */
};

/* One of: a name in a granted directory; a device or stream; an empty directory above the grants. */
struct location {
  struct file *directory;
  const char *name; /* "." for the directory itself; the whole path of an empty directory */
  const struct name *special;
  bool wants_directory; /* the path ended in a slash */
  bool ends_in_parent;  /* an ENTRY was "..", which no call can change; the name is then "." */
  char text[PNACL_MAX_PATH];
};

static void release_location(struct location *at) { release(at->directory); }

/* Sets text to head/tail; the tail may lie in text. */
static int splice(char text[PNACL_MAX_PATH], const char *head, const char *tail) {
  size_t head_length = length_of(head), tail_length = length_of(tail);
  size_t slash = tail_length && *tail != '/';
  if (head_length + slash + tail_length >= PNACL_MAX_PATH) return -ENAMETOOLONG;
  memmove(text + head_length + slash, tail, tail_length + 1);
  memcpy(text, head, head_length);
  if (slash) text[head_length] = '/';
  return 0;
}

/* The program's path for a directory; the root is "". */
static int path_of(const struct file *directory, char path[PNACL_MAX_PATH]) {
  TRY(host_path_of(directory->host, path));
  const struct name *grant = directory->grant;
  FOR_EACH_NAME(other) { /* it may have been moved to another grant */
    if (!below(path, grant->host_path) && is_grant(other)) grant = other;
  }
  const char *rest = below(path, grant->host_path);
  return rest ? splice(path, grant->path, next_component(rest)) : -ENOENT;
}

static void drop_last_component(char *path) {
  size_t length = length_of(path);
  while (length && path[--length] != '/') {}
  path[length] = 0;
}

static const struct name *longest_name_above(const char *path) {
  const struct name *best = NULL;
  FOR_EACH_NAME(name) {
    if (name->kind == PLACE || !below(path, name->path) || is_redundant(name)) continue;
    if (!best || length_of(name->path) > length_of(best->path)) best = name;
  }
  return best;
}

static bool is_empty_directory(const char *path) {
  FOR_EACH_NAME(name) {
    if (below(name->path, path)) return true;
  }
  return false;
}

/* Each step ends the search, or leaves a new path in at->text. */
enum { FOUND, AGAIN };

static int restart(struct location *at, const char *head, const char *tail) {
  TRY(splice(at->text, *head ? head : "/", tail));
  if (*at->text == '/') {
    release(at->directory);
    at->directory = NULL;
  }
  return AGAIN;
}

static int walk_outside(struct location *at, enum last last) {
  char reached[PNACL_MAX_PATH];
  size_t used = 0;
  reached[0] = 0;
  for (const char *rest = next_component(at->text); *rest; rest = next_component(rest)) {
    if (is_parent_component(rest)) {
      drop_last_component(reached);
      return restart(at, reached, rest + 2);
    }
    reached[used++] = '/';
    while (*rest && *rest != '/') reached[used++] = *rest++;
    reached[used] = 0;
    if (!is_empty_directory(reached)) return last == ENTRY && !*next_component(rest) ? -EACCES : -ENOENT;
  }
  at->name = memcpy(at->text, reached, used + 1);
  return FOUND;
}

/* Keeps the kernel's ".." only if it is in the same grant, or is removed and so holds nothing.
 * Any other parent is found by its path. */
static int walk_up(struct location *at, const char *rest) {
  char path[PNACL_MAX_PATH];
  HELD struct file *parent = NULL;
  TRY(adopt(host_open(at->directory->host, "..", O_PATH | HOST_DIRECTORY, 0), at->directory->grant, &parent));
  int error = host_path_of(parent->host, path);
  const char *top = parent->grant->host_path; /* the host's root is its own parent */
  if ((!error && *top && below(path, top)) || error == -ENOENT) {
    release(at->directory);
    at->directory = retain(parent);
    return restart(at, ".", rest);
  }
  if (path_of(at->directory, path) == 0)
    drop_last_component(path);
  else
    TRY(path_of(parent, path));
  return restart(at, path, rest);
}

static int walk_inside(struct location *at, char *rest, enum last last, int *links) {
  char scratch[PNACL_MAX_PATH];
  for (;;) {
    char *name = (char *)next_component(rest);
    if (!*name) return at->name = ".", FOUND;
    rest = name + component_length(name);
    const char *following = rest;
    while (*following == '/') following++;
    bool is_last = !*following;
    if (is_parent_component(name)) {
      if (!is_last || last != ENTRY) return walk_up(at, rest);
      return at->name = ".", at->ends_in_parent = true, FOUND;
    }
    char separator = *rest;
    *rest = 0;
    if (is_in_zones(at->directory) && !compare(name, "localtime")) return -ENOENT; /* the host's own zone */
    int dir = at->directory->host, opened = -ENOTDIR;
    if (!is_last) opened = host_open(dir, name, O_PATH | HOST_DIRECTORY | HOST_NOFOLLOW, 0);

    bool follows = !is_last || last == FOLLOW || last == (separator ? NO_FOLLOW : TO_CREATE);
    int length = follows && opened == -ENOTDIR ? sys(readlinkat, dir, name, scratch, sizeof scratch - 1) : -EINVAL;
    if (length > 0) {
      if (++*links > MAX_LINKS) return -ELOOP;
      scratch[length] = 0;
      *rest = separator;
      return restart(at, scratch, rest);
    }
    if (is_last) {
      struct statx status;
      at->name = name;
      at->wants_directory = separator;
      if (!separator || last >= TO_CREATE || host_stat(dir, name, &status) < 0) return FOUND;
      return (status.mode & S_IFMT) == S_IFDIR ? FOUND : -ENOTDIR;
    }
    struct file *inner;
    TRY(adopt(opened, at->directory->grant, &inner));
    release(at->directory);
    at->directory = inner;
    *rest = separator;
  }
}

static bool has_name_below(const char *path) {
  FOR_EACH_NAME(name) {
    if (name->kind != PLACE && below(name->path, path) && !below(path, name->path) && !is_redundant(name)) return true;
  }
  return false;
}

static int step(struct location *at, enum last last, int *links) {
  if (at->directory) { /* another grant may lie below this directory, and is known by its path */
    char path[PNACL_MAX_PATH];
    bool by_path = has_name_below(at->directory->grant->path) && path_of(at->directory, path) == 0 && has_name_below(path);
    return by_path ? restart(at, path, at->text) : walk_inside(at, at->text, last, links);
  }
  const struct name *name = longest_name_above(at->text);
  if (!name) return walk_outside(at, last);
  char *rest = (char *)below(at->text, name->path);
  if (name->kind == ALIAS) return ++*links > MAX_LINKS ? -ELOOP : restart(at, name->host_path, rest);
  if (!is_grant(name)) return at->special = name, *rest ? -ENOTDIR : FOUND;
  at->directory = retain(name->directory);
  return walk_inside(at, rest, last, links);
}

/* Resolves the path in at->text. */
static int resolve_text(struct location *at, int dir, enum last last) {
  bool from_ungranted = false;
  if (*at->text != '/' && dir != AT_FDCWD) {
    if (!(at->directory = file_of(dir))) return -EBADF;
    if (!at->directory->grant) return -ENOTDIR;
  } else if (*at->text != '/') {
    HOLD(&self->files_mutex);
    from_ungranted = !(at->directory = retain(self->cwd.directory));
    if (from_ungranted) TRY(restart(at, self->cwd.path, at->text));
  }
  /* Links are counted, and every other new start uses up a "..". Only a directory that keeps
   * moving could make the path grow for ever. */
  int result = AGAIN;
  for (int links = 0, steps = 0; result == AGAIN; steps++)
    result = steps < PNACL_MAX_PATH ? step(at, last, &links) : -ELOOP;
  /* Whoever forgot to grant the working directory should not read that their file is missing. */
  return result == -ENOENT && from_ungranted && !at->directory ? -EACCES : result;
}

/* Declares a location for the rest of a block. The text is left unset, since it is large. */
#define LOCATION(at)                                                                               \
  __attribute__((cleanup(release_location))) struct location at;                                   \
  at.directory = NULL, at.special = NULL, at.wants_directory = at.ends_in_parent = false

#define RESOLVE(at, dir, path, last)                                                               \
  LOCATION(at);                                                                                    \
  TRY(copy_path(at.text, path));                                                                   \
  TRY(resolve_text(&at, dir, last))

static int open_directory(const struct location *at, struct file **result) {
  int fd = host_open(at->directory->host, at->name, O_PATH | HOST_DIRECTORY | HOST_NOFOLLOW, 0);
  return adopt(fd, at->directory->grant, result);
}

static int change_directory(const struct location *at) {
  HELD struct file *directory = NULL;
  char path[PNACL_MAX_PATH];
  if (at->special) return -ENOTDIR;
  if (at->directory) {
    TRY(open_directory(at, &directory));
    if (path_of(directory, path) == -EACCES) return -EACCES;
  }
  HOLD(&self->files_mutex);
  struct file *old = self->cwd.directory;
  self->cwd.directory = directory;
  directory = old;
  return self->cwd.directory ? 0 : splice(self->cwd.path, at->name, "");
}

/* With no grant at all the program starts in the root, and learns nothing of the host's paths. */
static void open_named_grants(void) {
  const char *writable = setting("PNACL_DIRS"), *read_only = setting("PNACL_READONLY_DIRS");
  if (!*writable && !*read_only) return;
  LOCATION(start);
  int fd = host_open(AT_FDCWD, ".", O_PATH | HOST_DIRECTORY, 0);
  bool has_path = host_path_of(fd, start.text) == 0;
  grant_all(WRITABLE, fd, writable);
  grant_all(READ_ONLY, fd, read_only);
  refuse_unenforceable_grants();
  sys(close, fd);
  if (!has_path) return;

  const struct name *holder = NULL;
  FOR_EACH_NAME(name) {
    if (is_grant(name) && below(start.text, name->host_path) && !(holder && is_in_place(holder))) holder = name;
  }
  if (!holder)
    add_name(PLACE, keep_path(start.text), NULL);
  else if (restart(&start, holder->path, below(start.text, holder->host_path)) < 0)
    return;
  if (resolve_text(&start, AT_FDCWD, FOLLOW) == 0) change_directory(&start);
}

/* Not inlined, so that most programs start without touching its large frame. */
__attribute__((noinline)) static bool grants_show_zones(void) {
  LOCATION(at);
  struct statx status;
  splice(at.text, ZONES_PATH, "");
  return resolve_text(&at, AT_FDCWD, FOLLOW) == 0 && at.directory && host_stat(at.directory->host, at.name, &status) == 0;
}

static void open_grants(void) {
  memcpy(self->names, devices_and_streams, sizeof devices_and_streams);
  open_named_grants();
  grant_network("PNACL_CONNECT", CONNECT);
  grant_network("PNACL_LISTEN", LISTEN);
  if (!longest_name_above(ZONES_PATH) || !grants_show_zones()) grant_zones();
}
