/* BearSSL's AES with one large table (-DAES=big) or with the S-box alone (-DAES=small). */
#include "inner.h"
#include "real.h"

#define JOIN(a, b, c) a##b##c
#define NAME(kind, rest) JOIN(br_aes_, kind, rest)

int main(int argc, char **argv) {
  static SECRET unsigned char key[16];
  unsigned char block[16], iv[16] = {0};
  NAME(AES, _cbcenc_keys) keys;
  if (!get(key, 16) || !get(block, 16)) return 1;
  NAME(AES, _cbcenc_init)(&keys, key, 16);
  for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) NAME(AES, _cbcenc_run)(&keys, iv, block, 16);
  return !put(block, 16);
}
