#define OPENSSL_SUPPRESS_DEPRECATED /* only these calls have a state that can simply be copied */
#include "auth/hmac.h"

#include <string.h>

enum {
    INNER_PAD = 0x36,
    OUTER_PAD = 0x5c,
};

static void start(SHA_CTX *hash, const uint8_t *block, uint8_t pad)
{
    uint8_t padded[SHA_CBLOCK];
    for (size_t i = 0; i < sizeof padded; i++) {
        padded[i] = block[i] ^ pad;
    }
    SHA1_Init(hash);
    SHA1_Update(hash, padded, sizeof padded);
}

void hmac_set_key(HmacKey *key, Blob secret)
{
    uint8_t block[SHA_CBLOCK] = {0};
    if (secret.len > sizeof block) {
        SHA1(secret.data, secret.len, block);
    } else if (secret.len > 0) {
        memcpy(block, secret.data, secret.len);
    }
    start(&key->inner, block, INNER_PAD);
    start(&key->outer, block, OUTER_PAD);
}

void hmac_sign(const HmacKey *key, Blob message, uint8_t signature[SHA_DIGEST_LENGTH])
{
    SHA_CTX hash = key->inner;
    SHA1_Update(&hash, message.data, message.len);
    SHA1_Final(signature, &hash);
    hash = key->outer;
    SHA1_Update(&hash, signature, SHA_DIGEST_LENGTH);
    SHA1_Final(signature, &hash);
}
