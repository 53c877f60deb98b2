#include <pnacl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SECRET PNACL_ANNOT("\\invariant \\secret()")
#define APART __attribute__((noinline))
#define USE(x) do { if (x) sink = __LINE__; } while (0)
#define FILL(x) read(0, &(x), sizeof(x))
#define BYTE(x, i) ((const unsigned char *)&(x))[i]

static volatile int sink, source;
