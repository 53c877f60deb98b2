/* Each program here reads a secret, gives it to a library as that comes from Debian, and writes the answer.
   The ciphers take a count of blocks as an argument, for the benchmark. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined __pnacl__ && !defined UNPROTECTED
#include <pnacl.h>
#define SECRET PNACL_ANNOT("\\invariant \\secret()")
#else
#define SECRET
#define pnacl_loop_bound(n)
#endif

static inline int get(void *bytes, size_t size) { return read(0, bytes, size) == (ssize_t)size; }
static inline int put(const void *bytes, size_t size) { return write(1, bytes, size) == (ssize_t)size; }
