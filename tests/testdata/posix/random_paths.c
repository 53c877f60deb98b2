/* Makes random calls on paths, and prints each with its result, so that Linux can be the judge.
   The arguments are the first seed and the number of rounds. Each round starts with a new tree.
   A third argument keeps to what WASI has: no permissions, no FIFOs, no handle on a link, and no use of a removed directory.
   It also leaves out names that are too long, whose error comes before another there. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { CALLS = 60, HANDLES = 3, FENCES = 12 };

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(type, ...) ((type[]){__VA_ARGS__})[below(COUNT(((type[]){__VA_ARGS__})))]

static uint64_t state;
static char top[PATH_MAX];
static int handles[HANDLES], like_wasi;
/* The directories above the tree. No call may go there, since Linux would not stop it. */
static ino_t fences[FENCES];

static unsigned below(unsigned limit) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % limit;
}

static const char *shown(const char *path) { return strncmp(path, top, strlen(top)) ? path : path + strlen(top); }

static void make_path(char *path, unsigned most) {
  strcpy(path, below(10) ? "" : top);
  for (unsigned left = 1 + below(most) * below(2); left; left--) {
    if (*path) strcat(path, below(12) ? "/" : "//");
    if (below(150) || like_wasi)
      strcat(path, ONE_OF(const char *, "a", "a", "a", "b", "b", "b", "c", "c", "d", "d", ".", "..", ".."));
    else
      sprintf(path + strlen(path), "%0*d", NAME_MAX + 1, 0);
  }
  if (!below(5)) strcat(path, below(4) ? "/" : "//");
  if (!below(100)) *path = 0;
}

static int is_fence(int dir, const char *path) {
  struct stat status;
  if (fstatat(dir, path, &status, 0)) return 0;
  for (int i = 0; i < FENCES; i++)
    if (status.st_ino == fences[i]) return 1;
  return 0;
}

static int leaves_the_tree(int dir, const char *path) {
  char part[PATH_MAX];
  for (const char *end = shown(path); *end && (end = strchr(end + 1, '/'));) {
    snprintf(part, sizeof part, "%.*s", (int)(end - path), path);
    if (is_fence(dir, part)) return 1;
  }
  return is_fence(dir, path);
}

struct place {
  int dir;
  char path[PATH_MAX];
};

static void choose(struct place *place, int may_use_handle) {
  unsigned handle;
  do {
    handle = may_use_handle ? below(2 * HANDLES) : HANDLES;
    place->dir = handle < HANDLES ? handles[handle] : AT_FDCWD;
    make_path(place->path, 4);
  } while (leaves_the_tree(place->dir, place->path));
  printf(" %c\"%.40s\"", "012..."[handle], shown(place->path));
}

static int describe(int dir, const char *path, int flags) {
  struct stat s;
  if (fstatat(dir, path, &s, flags)) return -1;
  printf(" mode %o, %d links", (unsigned)s.st_mode, (int)s.st_nlink);
  if (S_ISREG(s.st_mode)) printf(", %d bytes", (int)s.st_size);
  if (S_ISREG(s.st_mode) && s.st_mtime < 1000) printf(", time %d", (int)s.st_mtime);
  return 0;
}

static int show(const char *path) { return path ? printf(" %.60s", shown(path)) : -1; }

static int read_link(int dir, const char *path) {
  char target[PATH_MAX] = "";
  return readlinkat(dir, path, target, sizeof target - 1) < 0 ? -1 : show(target);
}

static int open_handle(int dir, const char *path, int flags) {
  printf(" flags%s%s%s%s%s%s%s", flags & O_RDWR ? " RDWR" : "", flags & O_CREAT ? " CREAT" : "", flags & O_EXCL ? " EXCL" : "",
         flags & O_TRUNC ? " TRUNC" : "", flags & O_NOFOLLOW ? " NOFOLLOW" : "", flags & O_DIRECTORY ? " DIRECTORY" : "",
         flags & O_PATH ? " PATH" : "");
  int fd = openat(dir, path, flags | O_NONBLOCK, 0644);
  if (fd < 0) return -1;
  describe(fd, "", AT_EMPTY_PATH);
  if (!(flags & O_DIRECTORY) && below(4)) return close(fd);
  unsigned handle = below(HANDLES);
  printf(" as %u", handle);
  close(handles[handle]);
  return handles[handle] = fd;
}

static int list(const char *path, int descend) {
  struct dirent **entries;
  int count = scandir(path, &entries, NULL, alphasort);
  for (int i = 0; i < count; free(entries[i++])) {
    char inner[PATH_MAX];
    if (*entries[i]->d_name == '.') continue;
    snprintf(inner, sizeof inner, "%s/%s", path, entries[i]->d_name);
    printf(descend ? "\n  %s" : " %s", descend ? shown(inner) : entries[i]->d_name);
    if (!descend) continue;
    describe(AT_FDCWD, inner, AT_SYMLINK_NOFOLLOW);
    if (read_link(AT_FDCWD, inner) < 0) list(inner, 1);
  }
  if (count >= 0) free(entries);
  return count;
}

static int random_call(void) {
  struct place a, b;
  struct statvfs system;
  char text[PATH_MAX];
  int no_follow = below(2) ? AT_SYMLINK_NOFOLLOW : 0;
  unsigned number = below(64);
#define CALL(name, uses_handle) (printf("%s %d", name, !no_follow), choose(&a, uses_handle))
  switch (below(30)) {
  case 0 ... 2: return CALL("mkdir", 1), mkdirat(a.dir, a.path, 0755);
  case 3 ... 4: return CALL("symlink", 1), make_path(text, 2), show(text), symlinkat(text, a.dir, a.path);
  case 5 ... 7: return CALL("rename", 1), choose(&b, 1), renameat(a.dir, a.path, b.dir, b.path);
  case 8: return CALL("link", 1), choose(&b, 1), linkat(a.dir, a.path, b.dir, b.path, no_follow ? 0 : AT_SYMLINK_FOLLOW);
  case 9: return CALL("mknod", 1), mknodat(a.dir, a.path, (no_follow && !like_wasi ? S_IFIFO : S_IFREG) | 0644, 0);
  case 10: return CALL("unlink", 1), unlinkat(a.dir, a.path, 0);
  case 11 ... 12: return CALL("rmdir", 1), unlinkat(a.dir, a.path, AT_REMOVEDIR);
  case 13: return CALL("remove", 0), remove(a.path);
  case 14 ... 17: {
    int flags = ONE_OF(int, O_RDONLY, O_RDWR, O_RDWR | O_TRUNC, O_CREAT, O_RDWR | O_CREAT, O_RDWR | O_CREAT | O_EXCL, O_PATH,
                       O_DIRECTORY, O_DIRECTORY, O_PATH | O_DIRECTORY);
    return CALL("open", 1), open_handle(a.dir, a.path, flags | (below(4) || (like_wasi && flags == O_PATH) ? 0 : O_NOFOLLOW));
  }
  case 18 ... 19: return CALL("chdir", 0), chdir(a.path) ?: show(getcwd(text, sizeof text));
  case 20: return printf("fchdir %u", number % HANDLES), fchdir(handles[number % HANDLES]) ?: show(getcwd(text, sizeof text));
  case 21: return CALL("stat", 1), describe(a.dir, a.path, no_follow | (number & 1 ? AT_EMPTY_PATH : 0));
  case 22: return CALL("access", 1), faccessat(a.dir, a.path, number & 7, 0);
  case 23: return CALL("readlink", 1), *a.path ? read_link(a.dir, a.path) : 0; /* only Linux reads the descriptor itself */
  case 24: return CALL("chmod", 1), like_wasi ? 0 : fchmodat(a.dir, a.path, 0700 | number, no_follow);
  case 25: return CALL("utimens", 1), utimensat(a.dir, a.path, (struct timespec[]){{number, 0}, {number, 0}}, like_wasi ? 0 : no_follow);
  case 26: return CALL("truncate", 0), truncate(a.path, 100 + below(1000000));
  case 27: return CALL("realpath", 0), show(realpath(a.path, text));
  case 28: return CALL("list", 0), list(a.path, 0);
  }
  if (number & 1 && !like_wasi) return CALL("statvfs", 0), statvfs(a.path, &system);
  return CALL("chown", 1), fchownat(a.dir, a.path, -1, -1, no_follow);
}

static int is_removed(int dir) {
  struct stat s;
  return fstatat(dir, ".", &s, 0) ? errno == ENOENT : !s.st_nlink;
}

static void enter_new(const char *name) {
  if (mkdir(name, 0755) || chdir(name)) perror(name), exit(1);
}

/* Random calls seldom build these: a deep working directory, and one that is removed with its parent. */
static void plant_tree(void) {
  mkdir("a", 0755), mkdir("a/b", 0755), mkdir("a/b/a", 0755), close(creat("a/c", 0644)), symlink("a/b", "b");
  for (int i = 0; i < HANDLES; i++) handles[i] = open((const char *[]){".", "a", "a/b/a"}[i], O_RDONLY);
  if (below(2)) fchdir(handles[1 + below(2)]);
  if (!below(4) && !unlinkat(handles[0], "a/b/a", AT_REMOVEDIR) && below(2)) unlinkat(handles[0], "a/b", AT_REMOVEDIR);
}

int main(int argc, char **argv) {
  char name[32] = "treesXXXXXX";
  struct stat status;
  like_wasi = argc > 3;
  if (argc < 3 || !mkdtemp(name) || chdir(name)) return 2;
  umask(022);
  for (int i = 0; i < FENCES; i++) enter_new("fence"), stat(".", &status), fences[i] = status.st_ino;
  int home = open(".", O_RDONLY);
  for (int seed = atoi(argv[1]), end = seed + atoi(argv[2]); seed < end; seed++) {
    state = seed * 0x9e3779b97f4a7c15u;
    sprintf(name, "%d", seed);
    if (fchdir(home) || (enter_new(name), !getcwd(top, sizeof top))) return 2;
    plant_tree();
    for (int i = 0; i < CALLS; i++) {
      if (like_wasi && (is_removed(AT_FDCWD) || is_removed(handles[0]) || is_removed(handles[1]) || is_removed(handles[2]))) break;
      printf("%d: ", seed);
      if (random_call() < 0) printf(" -> errno %d\n", errno);
      else printf(" -> ok\n");
    }
    printf("%d: tree", seed), list(top, 1), printf("\n");
    for (int i = 0; i < HANDLES; i++) close(handles[i]);
  }
  return 0;
}
