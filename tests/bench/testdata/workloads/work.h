/* A workload does an amount of work in proportion to scale, and returns a checksum that is the same everywhere. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C"
#endif
uint32_t work(int scale);

static inline uint32_t next_random(uint32_t *state) {
  *state = *state * 1664525u + 1013904223u;
  return *state >> 8;
}

static inline uint32_t mix(uint32_t sum, uint32_t value) { return (sum ^ value) * 16777619u; }

/* Words drawn with a skew, which compress about as prose does. */
static inline void fill_with_text(unsigned char *text, size_t size) {
  uint32_t state = 1;
  for (size_t at = 0; at < size;) {
    uint32_t word = next_random(&state) % 4096;
    word = word * (next_random(&state) % 4096) / 4096 * (word % 7) / 6;
    for (uint32_t letters = 2 + word % 8; letters && at < size; letters--) text[at++] = 'a' + next_random(&word) % 26;
    if (at < size) text[at++] = ' ';
  }
}
