/* HMAC-SHA1, beside OpenSSL's. */
#include "auth/hmac.h"
#include "test.h"

#include <openssl/hmac.h>

TEST(hmac, it_agrees_with_openssl_on_keys_and_messages_around_the_size_of_a_block)
{
    uint8_t bytes[3 * SHA_CBLOCK];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)(i * 37 + 11);
    }
    for (int key_size = 1; key_size < SHA_CBLOCK + 4; key_size++) {
        HmacKey key;
        hmac_set_key(&key, blob_of(bytes + 1, key_size));
        for (size_t size = 0; size <= sizeof bytes; size++) {
            uint8_t ours[SHA_DIGEST_LENGTH];
            uint8_t theirs[SHA_DIGEST_LENGTH];
            hmac_sign(&key, blob_of(bytes, size), ours);
            HMAC(EVP_sha1(), bytes + 1, key_size, bytes, size, theirs, NULL);
            g_assert_cmpmem(ours, sizeof ours, theirs, sizeof theirs);
        }
    }
}
