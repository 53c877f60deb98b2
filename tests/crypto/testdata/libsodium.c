#include <crypto_aead_xchacha20poly1305.h>
#include <crypto_auth_hmacsha256.h>
#include <crypto_auth_hmacsha512.h>
#include <crypto_generichash_blake2b.h>
#include <crypto_scalarmult_curve25519.h>
#include <crypto_secretbox.h>
#include <crypto_shorthash_siphash24.h>
#include <crypto_sign_ed25519.h>
#include "harness.h"

/* The library's start-up and its source of randomness are left out. */
void sodium_misuse(void) { abort(); }
void randombytes_buf(void *buffer, size_t size) { abort(); }

PRIMITIVE(xchacha20_poly1305) { crypto_aead_xchacha20poly1305_ietf_encrypt(out, NULL, message, length, message, 13, NULL, nonce, key); }
PRIMITIVE(secretbox) { crypto_secretbox_easy(out, message, length, nonce, key); }
PRIMITIVE(blake2b) { crypto_generichash_blake2b(tag, 32, message, length, key, 32); }
PRIMITIVE(hmac_sha256) { crypto_auth_hmacsha256(tag, message, length, key); }
PRIMITIVE(hmac_sha512) { crypto_auth_hmacsha512(tag, message, length, key); }
PRIMITIVE(siphash) { crypto_shorthash_siphash24(tag, message, length, key); }
PRIMITIVE(x25519) { out[32] = crypto_scalarmult_curve25519(out, key, message); }

PRIMITIVE(ed25519) {
  unsigned char public_key[32], secret_key[64];
  crypto_sign_ed25519_seed_keypair(public_key, secret_key, key);
  crypto_sign_ed25519_detached(out, NULL, message, length, secret_key);
}

MAIN(xchacha20_poly1305, secretbox, blake2b, hmac_sha256, hmac_sha512, siphash, x25519, ed25519)
