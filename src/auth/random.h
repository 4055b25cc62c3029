/* Bytes that no one can guess, for keys and nonces. */
#pragma once

#include <glib.h>
#include <openssl/rand.h>

static inline void random_fill(void *bytes, int size)
{
    if (RAND_bytes(bytes, size) != 1) {
        g_error("the system gives no random bytes");
    }
}
