#include <mbedtls/chachapoly.h>
#include <mbedtls/constant_time.h>
#include <mbedtls/hkdf.h>
#include <mbedtls/hmac_drbg.h>
#include <mbedtls/md.h>
#include <mbedtls/pkcs5.h>
#include <mbedtls/sha3.h>
#include "harness.h"

PRIMITIVE(chacha20_poly1305) {
  mbedtls_chachapoly_context state;
  mbedtls_chachapoly_init(&state);
  mbedtls_chachapoly_setkey(&state, key);
  mbedtls_chachapoly_encrypt_and_tag(&state, length, nonce, message, 13, message, out, tag);
  mbedtls_chachapoly_free(&state);
}

PRIMITIVE(poly1305) { mbedtls_poly1305_mac(key, message, length, tag); }
PRIMITIVE(hmac_sha256) { mbedtls_md_hmac(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), key, 32, message, length, tag); }
PRIMITIVE(hkdf_sha512) { mbedtls_hkdf(mbedtls_md_info_from_type(MBEDTLS_MD_SHA512), nonce, 16, key, 32, message, 10, out, length); }
PRIMITIVE(pbkdf2_sha1) { mbedtls_pkcs5_pbkdf2_hmac_ext(MBEDTLS_MD_SHA1, key, 20, message, length, 100, 40, out); }

PRIMITIVE(hmac_drbg) {
  mbedtls_hmac_drbg_context state;
  mbedtls_hmac_drbg_init(&state);
  if (!mbedtls_hmac_drbg_seed_buf(&state, mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), key, 48)) mbedtls_hmac_drbg_random(&state, out, length);
  mbedtls_hmac_drbg_free(&state);
}

PRIMITIVE(sha3) {
  mbedtls_sha3_context state;
  mbedtls_sha3_init(&state);
  mbedtls_sha3_starts(&state, MBEDTLS_SHA3_256);
  mbedtls_sha3_update(&state, key, 32);
  mbedtls_sha3_update(&state, message, length);
  mbedtls_sha3_finish(&state, tag, 32);
}

PRIMITIVE(compare) { tag[0] = mbedtls_ct_memcmp(key, message, length & 63); }

#ifdef WHOLE_LIBRARY
#include <psa/crypto.h>

/* The store of keys reaches most of the library. */
PRIMITIVE(psa_hmac) {
  psa_key_attributes_t attributes = PSA_KEY_ATTRIBUTES_INIT;
  psa_key_id_t id;
  size_t size;
  psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_SIGN_MESSAGE);
  psa_set_key_algorithm(&attributes, PSA_ALG_HMAC(PSA_ALG_SHA_256));
  psa_set_key_type(&attributes, PSA_KEY_TYPE_HMAC);
  if (psa_crypto_init() || psa_import_key(&attributes, key, 32, &id)) exit(2);
  psa_mac_compute(id, PSA_ALG_HMAC(PSA_ALG_SHA_256), message, length, tag, 32, &size);
}

MAIN(psa_hmac, chacha20_poly1305, hmac_sha256, sha3)
#else
MAIN(chacha20_poly1305, poly1305, hmac_sha256, hkdf_sha512, pbkdf2_sha1, hmac_drbg, sha3, compare)
#endif
