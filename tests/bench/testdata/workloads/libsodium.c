#include <crypto_generichash_blake2b.h>
#include <crypto_hash_sha512.h>
#include <crypto_onetimeauth_poly1305.h>
#include <crypto_scalarmult_curve25519.h>
#include <crypto_stream_chacha20.h>
#include <stdlib.h>

#include "work.h"

/* The library's start-up and its source of randomness are left out. */
void sodium_misuse(void) { abort(); }
void randombytes_buf(void *buffer, size_t size) { fill_with_text(buffer, size); }

uint32_t work(int scale) {
  static unsigned char message[1 << 18], key[64], nonce[8], point[32] = {9};
  uint32_t sum = 0;
  for (int round = 0; round < scale; round++) {
    for (int pass = 0; pass < 2; pass++) {
      crypto_stream_chacha20_xor(message, message, sizeof message, nonce, key);
      crypto_onetimeauth_poly1305(message, message, sizeof message, key);
      crypto_generichash_blake2b(message, 64, message, sizeof message, NULL, 0);
    }
    crypto_hash_sha512(key, message, sizeof message);
    for (int step = 0; step < 12; step++)
      if (crypto_scalarmult_curve25519(point, key, point)) abort();
    sum = mix(sum, point[0] | key[0] << 8);
  }
  return sum;
}
