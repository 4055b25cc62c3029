/*
 * HMAC-SHA1 (RFC 2104), with which YARN signs its tokens. Every container needs one, and OpenSSL's
 * EVP_MAC spends two thirds of its time on allocating and copying. So this uses SHA-1 directly, and
 * hashes a key's two blocks only once.
 */
#pragma once

#include "proto/codec.h"

#include <openssl/sha.h>

typedef struct {
    SHA_CTX inner;
    SHA_CTX outer;
} HmacKey;

void hmac_set_key(HmacKey *key, Blob secret);
void hmac_sign(const HmacKey *key, Blob message, uint8_t signature[SHA_DIGEST_LENGTH]);
