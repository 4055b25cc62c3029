/* DIGEST-MD5's layers for integrity and privacy (RFC 2831, 2.3 and 2.4), for digest_md5.c. */
#pragma once

#include "auth/sasl_layer.h"

/* An MD5 hash, and so each key. */
typedef struct {
    uint8_t bytes[16];
} DigestKey;

/* `session` is the RFC's H(A1), and `peer_buffer` is at least SASL_MIN_BUFFER_SIZE. */
SaslLayer *digest_layer_new(const DigestKey *session, bool is_server, bool encrypts,
                            size_t peer_buffer);
