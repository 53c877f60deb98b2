/* The reference code of ML-KEM-768, as libgcrypt has it. It asks its user for SHA-3 and for randomness. */
#define KYBER_K 3
#include <kyber.c>
#include <stdarg.h>
#include "harness.h"

static uint64_t rotate(uint64_t x, unsigned by) { return x << (by & 63) | x >> (-by & 63); }

static void permute(uint64_t *a) {
  for (unsigned round = 0, shift_register = 1; round < 24; round++) {
    uint64_t row[5], moving;
    for (int x = 0; x < 5; x++) row[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
    for (int i = 0; i < 25; i++) a[i] ^= row[(i + 4) % 5] ^ rotate(row[(i + 1) % 5], 1);
    moving = a[1];
    for (unsigned t = 0, x = 1, y = 0; t < 24; t++) {
      unsigned next = (2 * x + 3 * y) % 5;
      x = y, y = next;
      uint64_t displaced = a[x + 5 * y];
      a[x + 5 * y] = rotate(moving, (t + 1) * (t + 2) / 2), moving = displaced;
    }
    for (int y = 0; y < 25; y += 5) {
      memcpy(row, a + y, sizeof row);
      for (int x = 0; x < 5; x++) a[y + x] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
    }
    for (int j = 0; j < 7; j++) {
      a[0] ^= (uint64_t)(shift_register & 1) << ((1 << j) - 1);
      shift_register = (shift_register << 1 ^ (shift_register >> 7) * 0x71) & 0xff;
    }
  }
}

static void absorb(keccak_state *k, unsigned rate, const uint8_t *in, size_t size) {
  while (size--) {
    k->s[k->pos / 8] ^= (uint64_t)*in++ << k->pos % 8 * 8;
    if (++k->pos == rate) permute(k->s), k->pos = 0;
  }
}

static void pad(keccak_state *k, unsigned rate, uint8_t domain) {
  k->s[k->pos / 8] ^= (uint64_t)domain << k->pos % 8 * 8;
  k->s[rate / 8 - 1] ^= 1ull << 63;
  k->pos = rate;
}

static void squeeze(keccak_state *k, unsigned rate, uint8_t *to, size_t size) {
  for (; size--; k->pos++) {
    if (k->pos == rate) permute(k->s), k->pos = 0;
    *to++ = k->s[k->pos / 8] >> k->pos % 8 * 8;
  }
}

static void sha3(uint8_t *digest, size_t size, const uint8_t *in, size_t in_size) {
  keccak_state k = {0};
  absorb(&k, 200 - 2 * size, in, in_size), pad(&k, 200 - 2 * size, 6), squeeze(&k, 200 - 2 * size, digest, size);
}

void shake128_init(keccak_state *k) { *k = (keccak_state){0}; }
void shake128_absorb(keccak_state *k, const uint8_t *in, size_t size) { absorb(k, 168, in, size); }
void shake128_finalize(keccak_state *k) { pad(k, 168, 0x1f); }
void shake128_squeeze(keccak_state *k, uint8_t *to, size_t size) { squeeze(k, 168, to, size); }
void shake128_close(keccak_state *k) {}
void sha3_256(uint8_t digest[32], const uint8_t *in, size_t size) { sha3(digest, 32, in, size); }

void sha3_512(uint8_t digest[64], const uint8_t *in, size_t size) {
  sha3(digest, 64, in, size);
#ifndef NO_DECLASSIFICATION
  /* The only one. Key generation hashes 32 bytes, and half of the digest becomes the public key's seed. */
  if (size == 32) pnacl_public(digest, 32);
#endif
}

void shake256v(uint8_t *to, size_t size, ...) {
  keccak_state k = {0};
  va_list parts;
  va_start(parts, size);
  for (const uint8_t *part; (part = va_arg(parts, void *));) absorb(&k, 136, part, va_arg(parts, size_t));
  va_end(parts);
  pad(&k, 136, 0x1f), squeeze(&k, 136, to, size);
}

unsigned verify1(const uint8_t *a, const uint8_t *b, size_t size) {
  unsigned difference = 0;
  while (size--) difference |= a[size] ^ b[size];
  return (difference - 1) >> 31;
}

void cmov(uint8_t *to, const uint8_t *from, size_t size, uint8_t condition) {
  volatile uint8_t mask = -condition;
  while (size--) to[size] ^= mask & (to[size] ^ from[size]);
}

void randombytes(uint8_t *to, size_t size) { memcpy(to, key, size); }

PRIMITIVE(ml_kem) {
  static uint8_t public_key[CRYPTO_PUBLICKEYBYTES], secret_key[CRYPTO_SECRETKEYBYTES], ciphertext[CRYPTO_CIPHERTEXTBYTES];
  crypto_kem_keypair(public_key, secret_key);
  crypto_kem_enc(ciphertext, out, public_key);
  crypto_kem_dec(tag, ciphertext, secret_key);
}

MAIN(ml_kem)
