/* Calls libsodium, which knows of no secret. Built with LEAK, it then lets what came out decide a branch. */
#include <crypto_scalarmult_curve25519.h>
#include <crypto_stream_chacha20.h>
#include <pnacl.h>
#include <stdlib.h>
#include <unistd.h>

/* The library's start-up and its source of randomness are left out. */
void sodium_misuse(void) { abort(); }
void randombytes_buf(void *buffer, size_t size) { abort(); }

PNACL_ANNOT("\\invariant \\secret()") static unsigned char key[32];

int main(void) {
  static unsigned char message[200], nonce[12], point[32], shared[32];
  if (read(0, key, sizeof key) != sizeof key) return 1;
  crypto_stream_chacha20_ietf_xor(message, message, sizeof message, nonce, key);
  crypto_scalarmult_curve25519_base(point, key);
  if (pnacl_declassify(crypto_scalarmult_curve25519(shared, key, pnacl_declassify(point)))) return 1;
#ifdef LEAK
  if (message[199]) __builtin_trap();
  if (shared[31]) __builtin_trap();
#endif
  return write(1, message, sizeof message) + write(1, shared, sizeof shared) != sizeof message + sizeof shared;
}
