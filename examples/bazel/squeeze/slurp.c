#include "squeeze/slurp.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

unsigned char *slurp(const char *path, size_t *size) {
  struct stat status;
  FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
  if (!file) return NULL;
  unsigned char *data = malloc((size_t)status.st_size + 1);
  if (data) *size = fread(data, 1, (size_t)status.st_size, file);
  fclose(file);
  return data;
}
