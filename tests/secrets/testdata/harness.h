/* A case reads 64 secret bytes and 8 public ones, and leaves its answer in out. The program runs the case that
   its argument names, or all of them, on its standard input, and writes each one's answer as raw bytes. */
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#if defined __pnacl__ && !defined UNPROTECTED
#define SECRET __attribute__((annotate("\\invariant \\secret()")))
#else
#define SECRET
#endif

enum { WORDS = 16 };

#define CASE(name) __attribute__((noinline)) static uint32_t name(SECRET const uint8_t *s, const uint8_t *known, uint32_t *out)

static inline uint32_t word(const uint8_t *bytes) {
  uint32_t w;
  memcpy(&w, bytes, sizeof w);
  return w;
}

#define RUN(name)                                                  \
  if (argc < 2 || !strcmp(argv[1], #name)) {                       \
    for (int i = 0; i < WORDS; i++) out[i] = i;                    \
    out[WORDS] = name(secret, known, out);                         \
    if (write(1, out, sizeof out) != sizeof out) return 1;         \
  }

#define MAIN(cases)                                                \
  int main(int argc, char **argv) {                                \
    static uint8_t secret[64], known[8];                           \
    static uint32_t out[WORDS + 1];                                \
    if (read(0, secret, 64) != 64 || read(0, known, 8) != 8) return 1; \
    cases(RUN) return 0;                                           \
  }
