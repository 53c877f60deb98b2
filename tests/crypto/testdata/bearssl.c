#include <bearssl.h>
#include "harness.h"

PRIMITIVE(aes_ct_cbc) {
  br_aes_ct_cbcenc_keys keys;
  br_aes_ct_cbcenc_init(&keys, key, 32);
  memcpy(out, message, length), memcpy(tag, nonce, 16);
  br_aes_ct_cbcenc_run(&keys, tag, out, length & -16);
}

PRIMITIVE(aes_ct64_gcm) {
  br_aes_ct64_ctr_keys keys;
  br_gcm_context gcm;
  br_aes_ct64_ctr_init(&keys, key, 16);
  br_gcm_init(&gcm, &keys.vtable, br_ghash_ctmul);
  br_gcm_reset(&gcm, nonce, 12);
  br_gcm_aad_inject(&gcm, message, length / 4);
  br_gcm_flip(&gcm);
  memcpy(out, message, length);
  br_gcm_run(&gcm, 1, out, length);
  br_gcm_get_tag(&gcm, tag);
}

PRIMITIVE(aes_ct_ccm) {
  br_aes_ct_ctrcbc_keys keys;
  br_ccm_context ccm;
  br_aes_ct_ctrcbc_init(&keys, key, 16);
  br_ccm_init(&ccm, &keys.vtable);
  if (!br_ccm_reset(&ccm, nonce, 12, 20, length, 16)) return;
  br_ccm_aad_inject(&ccm, message, 20);
  br_ccm_flip(&ccm);
  memcpy(out, message, length);
  br_ccm_run(&ccm, 1, out, length);
  br_ccm_get_tag(&ccm, tag);
}

PRIMITIVE(des_ct_cbc) {
  br_des_ct_cbcenc_keys keys;
  br_des_ct_cbcenc_init(&keys, key, 24);
  memcpy(out, message, length), memcpy(tag, nonce, 8);
  br_des_ct_cbcenc_run(&keys, tag, out, length & -8);
}

PRIMITIVE(chacha20_poly1305) {
  memcpy(out, message, length);
  br_poly1305_ctmul_run(key, nonce, out, length, message, 13, tag, br_chacha20_ct_run, 1);
}

static void hmac(const br_hash_class *hash) {
  br_hmac_key_context keys;
  br_hmac_context state;
  br_hmac_key_init(&keys, hash, key, 32);
  br_hmac_init(&state, &keys, 0);
  br_hmac_update(&state, message, length);
  br_hmac_out(&state, tag);
}

PRIMITIVE(hmac_sha256) { hmac(&br_sha256_vtable); }
PRIMITIVE(hmac_sha512) { hmac(&br_sha512_vtable); }

PRIMITIVE(hmac_drbg) {
  br_hmac_drbg_context state;
  br_hmac_drbg_init(&state, &br_sha256_vtable, key, 48);
  br_hmac_drbg_generate(&state, out, length);
}

PRIMITIVE(x25519) {
  memcpy(out, message, 32);
  br_ec_c25519_m31.mul(out, 32, key, 32, BR_EC_curve25519);
}

PRIMITIVE(p256) { br_ec_p256_m31.mulgen(out, key, 32, BR_EC_secp256r1); }

MAIN(aes_ct_cbc, aes_ct64_gcm, aes_ct_ccm, des_ct_cbc, chacha20_poly1305, hmac_sha256, hmac_sha512, hmac_drbg, x25519, p256)
