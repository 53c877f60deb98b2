/* Mbed TLS's AES with four large tables, which it computes at run time unless MBEDTLS_AES_ROM_TABLES is set. */
#include "mbedtls/aes.h"
#include "real.h"

int main(int argc, char **argv) {
  static SECRET unsigned char key[16];
  unsigned char block[16];
  mbedtls_aes_context context;
  if (!get(key, 16) || !get(block, 16)) return 1;
  mbedtls_aes_init(&context);
  mbedtls_aes_setkey_enc(&context, key, 128);
  for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) mbedtls_aes_crypt_ecb(&context, MBEDTLS_AES_ENCRYPT, block, block);
  return !put(block, 16);
}
