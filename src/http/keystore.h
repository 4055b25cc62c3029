/* Keys and certificates in a PKCS#12 or PEM file. The bytes decide which it is, not its name. */
#pragma once

#include "core/error.h"

#include <openssl/x509.h>

enum {
    KEYSTORE_MAX_BYTES = 4 * 1024 * 1024,
};

typedef struct {
    EVP_PKEY *key;                 /* the first; NULL if there is none */
    STACK_OF(X509) * certificates; /* at least one; the key's own is the first */
} Keystore;

/*
 * `password` opens a PKCS#12 file, and `key_password` a key in a PEM file; neither is NULL. It
 * BLOCKS. Fails with ERROR_CONFIG, and for a JKS file says how to convert it.
 */
Keystore *keystore_read(const char *path, const char *password, const char *key_password,
                        GError **error);

void keystore_free(Keystore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keystore, keystore_free)
