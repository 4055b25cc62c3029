/* No guess passes for a DIGEST-MD5 response or proof, and any challenge is answered or refused. */
#include "auth/digest.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Blob input = blob_of(data, size);
    Blob secret = blob_of("secret", 6);
    DigestHex nonce = {"0123456789abcdef0123456789abcdef"};
    DigestFields fields;
    Blob output;
    if (digest_read_response(arena, input, &fields, &output, NULL)) {
        g_assert_false(digest_verify(arena, &fields, &nonce, secret, &output, NULL));
    }
    DigestHex proof;
    if (digest_respond(arena, input, secret, secret, &output, &proof, NULL)) {
        g_assert_false(digest_check_proof(arena, input, &proof, NULL));
        g_assert(output.len > DIGEST_MAX_MESSAGE ||
                 digest_read_response(arena, output, &fields, &(Blob){0}, NULL));
    }
    return 0;
}
