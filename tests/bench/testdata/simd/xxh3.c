/* Hashes 4 GiB, in a buffer that stays in the cache. */
#include <stdio.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(XXH_VECTOR == WANT, "xxHash chose other code than the benchmark means to time");

static unsigned char buffer[64 << 10];

int main(void) {
  XXH64_hash_t hash = 0;
  for (int i = 0; i < 64 << 10; i++) {
    buffer[i] = hash;
    hash = XXH3_64bits(buffer, sizeof buffer);
  }
  printf("%016llx\n", (unsigned long long)hash);
}
