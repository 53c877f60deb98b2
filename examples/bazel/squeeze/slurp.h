#ifndef SQUEEZE_SLURP_H
#define SQUEEZE_SLURP_H

#include <stddef.h>

// Reads a whole file into memory from malloc. On failure it returns NULL and sets errno.
unsigned char *slurp(const char *path, size_t *size);

#endif
