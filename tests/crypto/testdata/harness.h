/* Each file here calls a library that knows of no secret, and marks only the key. Built with ONLY=NAME, it runs one
   primitive. With ANY_LENGTH, the length of the message is known only at run time. */
#include <pnacl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char key[64], nonce[24], message[300], out[400], tag[64];
static size_t length = 200;

#define PRIMITIVE(name) __attribute__((__noinline__, __unused__)) static void name(void)

static void prepare(void) {
  if (read(0, key, sizeof key) != sizeof key || read(0, nonce, sizeof nonce) != sizeof nonce) exit(2);
  if (read(0, message, sizeof message) != sizeof message) exit(2);
#ifdef ANY_LENGTH
  length = message[0];
#endif
#ifndef UNMARKED
  pnacl_secret(key, sizeof key);
#endif
}

/* The results are sent away, and their buffers wiped for the next primitive. */
static void finish(void) {
  if (write(1, out, sizeof out) < 0 || write(1, tag, sizeof tag) < 0) exit(2);
  memset(out, 0, sizeof out);
  memset(tag, 0, sizeof tag);
}

#ifdef ONLY
#define MAIN(...) int main(void) { prepare(), ONLY(), finish(); }
#else
#define MAIN(...)                                                                                  \
  int main(void) {                                                                                 \
    static void (*const all[])(void) = {__VA_ARGS__};                                              \
    prepare();                                                                                     \
    _Pragma("unroll") for (size_t i = 0; i < sizeof all / sizeof *all; i++) all[i](), finish();    \
  }
#endif
