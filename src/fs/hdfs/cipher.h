/* The stream cipher that a login to a DataNode may agree on, in place of the login's own layer. */
#pragma once

#include "auth/sasl_layer.h"
#include "proto/blocks.pb-c.h"

typedef Pb__TransferStep__Cipher__Suite CipherSuite;

#define CIPHER_SUITE_NONE PB__TRANSFER_STEP__CIPHER__SUITE__UNKNOWN

typedef struct Cipher Cipher;

/* By Java's name for it. "" is CIPHER_SUITE_NONE. Fails with ERROR_CONFIG. */
bool cipher_suite_parse(const char *name, CipherSuite *suite, GError **error);

/* From the DataNode's answer, whose keys `layer` unwraps. */
Cipher *cipher_new(const Pb__TransferStep__Cipher *answer, SaslLayer *layer, GError **error);
void cipher_free(Cipher *cipher); /* NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cipher, cipher_free)

/* The next bytes of each direction, in place. */
void cipher_encrypt(Cipher *cipher, uint8_t *bytes, size_t size);
void cipher_decrypt(Cipher *cipher, uint8_t *bytes, size_t size);
