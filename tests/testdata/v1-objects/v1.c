#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

/* Declared here, these name symbols that musl has since dropped. */
int open64(const char *, int, ...), fstat64(int, struct stat *);
ssize_t pwrite64(int, const void *, size_t, off_t);
FILE *fopen64(const char *, const char *);
int fseeko64(FILE *, off_t, int);
off_t ftello64(FILE *);

long long v1_size_after_writing(const char *path) {
  struct stat info;
  int fd = open64(path, O_WRONLY | O_CREAT, 0600);
  if (pwrite64(fd, "x", 1, 1LL << 32) != 1 || fstat64(fd, &info) || (info.st_mode & 0777) != 0600) return -1;
  FILE *file = fopen64(path, "r");
  return !fseeko64(file, 0, SEEK_END) && ftello64(file) == info.st_size ? info.st_size : -2;
}
