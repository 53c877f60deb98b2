// Does what its first argument says.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static volatile int zero, *volatile nowhere;

static int copy(FILE *from, FILE *to) {
  if (!from || !to) return 1;
  for (int c; (c = getc(from)) != EOF;) putc(c, to);
  return fflush(to);
}

static int descend(int depth) { return zero ? 0 : descend(depth + 1) * zero + descend(depth); }

static void attempt(const char *what, int result) { printf("%s: %s\n", what, result < 0 ? strerror(errno) : "done"); }

static void change_data(void) {
  attempt("write", open("/data/assets/note.txt", O_WRONLY));
  attempt("create", open("/data/new", O_WRONLY | O_CREAT, 0666));
  attempt("create inside", openat(open("/data/assets", O_RDONLY), "new", O_WRONLY | O_CREAT, 0666));
  attempt("truncate", truncate("/data/assets/note.txt", 0));
  attempt("unlink", unlink("/data/assets/note.txt"));
  attempt("rename", rename("/data/assets/note.txt", "/data/other"));
  attempt("mkdir", mkdir("/data/folder", 0777));
}

// Writes 64 MiB, and leaves a short file with a hole.
static int grow(void) {
  static char block[1024];
  int fd = open("large", O_WRONLY | O_CREAT, 0666);
  memset(block, 'x', sizeof block);
  for (int i = 0; i < 1 << 16; i++) write(fd, block, sizeof block);
  return lseek(fd, 0, SEEK_END) != 64 << 20 || ftruncate(fd, 2) || pwrite(fd, "y", 1, 4) != 1;
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
  const char *command = argc > 1 ? argv[1] : "";
#define IS(name) (strcmp(command, name) == 0)
  if (IS("")) puts("<img src=x onerror=alert(1)> hello"), fputs("</pre><script>alert(2)</script>\n", stderr);
  if (IS("args"))
    for (int i = 0; i < argc; i++) puts(argv[i]);
  if (IS("env")) puts(getenv(argv[2]));
  if (IS("cat")) return copy(argc > 2 ? fopen(argv[2], "r") : stdin, argc > 3 ? fopen(argv[3], "w") : stdout);
  if (IS("list")) {
    struct dirent **entries;
    for (int i = 0, n = scandir(argv[2], &entries, NULL, alphasort); i < n; i++) puts(entries[i]->d_name);
  }
  if (IS("change")) change_data();
  if (IS("grow")) return grow();
  if (IS("tty")) return isatty(1);
  if (IS("exit")) return atoi(argv[2]);
  if (IS("sleep")) {
    double start = now();
    usleep(50000);
    return now() - start < 0.049;
  }
  if (IS("abort")) abort();
  if (IS("divide")) return argc / zero;
  if (IS("null")) return *nowhere;
  if (IS("recurse")) return descend(0);
  if (IS("spin"))
    for (puts("spinning"); !zero;) continue;
  for (unsigned line = 0; IS("flood"); line++) printf("%u %0500d\n", line, 0);
  return 0;
}
