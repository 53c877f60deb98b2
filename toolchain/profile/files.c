#include "files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void __pnacl_report_unwritten(const char *path, const char *variable) {
  static int advised;
  int error = errno;
  fprintf(stderr, "pnacl: error: cannot write the counts to %s: %s\n", path, strerror(error));
  if ((error != ENOENT && error != EACCES && error != EROFS) || advised++) return;
  const char *slash = strrchr(path, '/');
  fprintf(stderr,
          "  a program may write only where it is granted: add '--dir %.*s' to 'pnacl run', or that folder to PNACL_DIRS\n"
          "  or set %s to a place in a folder that is granted\n",
          slash && slash > path ? (int)(slash - path) : 1, slash ? path : ".", variable);
}

void __pnacl_drop_stale_counts(int fd, const char *path, uint32_t version, uint32_t checksum) {
  struct stat file;
  if (fstat(fd, &file) || !file.st_size) return;
  /* A whole file ends with a summary, whose length depends on the version, and two zeros. */
  enum { OBJECT_SUMMARY = 0xa1000000, PROGRAM_SUMMARY = 0xa3000000 };
  uint32_t start[3], end[7] = {0};
  if (pread(fd, start, sizeof start, 0) == sizeof start && start[1] == version && start[2] == checksum &&
      pread(fd, end, sizeof end, file.st_size - (off_t)sizeof end) == sizeof end &&
      (end[1] == OBJECT_SUMMARY || end[0] == PROGRAM_SUMMARY) && !end[5] && !end[6])
    return;
  fprintf(stderr, "pnacl: warning: %s is damaged or from another build, so its counts start again\n", path);
  if (ftruncate(fd, 0)) __pnacl_report_unwritten(path, "GCOV_PREFIX");
}
