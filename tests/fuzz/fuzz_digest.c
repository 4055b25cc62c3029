/*
 * No guess passes for a DIGEST-MD5 response, proof or wrapped message; any challenge is answered or
 * refused; and whatever is wrapped comes out as it went in.
 */
#include "auth/digest_layer.h"
#include "auth/digest_md5.h"
#include "fuzz.h"

static const Protections ALL = {
    {PROTECTION_PRIVACY, PROTECTION_INTEGRITY, PROTECTION_AUTHENTICATION}};

static void try_layers(Blob input, bool encrypts)
{
    const DigestKey session = {"0123456789abcde"};
    g_autoptr(SaslLayer) client = digest_layer_new(&session, false, encrypts, SASL_BUFFER_SIZE);
    g_autoptr(SaslLayer) server = digest_layer_new(&session, true, encrypts, SASL_BUFFER_SIZE);
    g_autoptr(GByteArray) wrapped = g_byte_array_new();
    g_autoptr(GByteArray) plain = g_byte_array_new();
    g_assert_false(client->unwrap(client, input, plain, NULL));
    g_assert_true(client->wrap(client, input, wrapped, NULL));
    g_assert_true(server->unwrap(server, blob_of(wrapped->data, wrapped->len), plain, NULL));
    g_assert_cmpmem(plain->data, plain->len, input.data, input.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    Blob input = blob_of(data, size);
    Blob secret = blob_of("secret", 6);
    Blob output;
    g_autoptr(DigestMd5) server = digest_md5_new("", "default", ALL);
    digest_md5_set_nonce(server, "0123456789abcdef0123456789abcdef");
    if (digest_md5_read_response(server, input, NULL) != NULL) {
        g_assert_false(digest_md5_verify(server, arena, secret, &output, NULL));
    }
    g_autoptr(DigestMd5) client = digest_md5_new("", "default", ALL);
    if (digest_md5_respond(client, arena, input, "name", secret, &output, NULL)) {
        g_assert_false(digest_md5_check_proof(client, input, NULL));
        g_autoptr(DigestMd5) reader = digest_md5_new("", "default", ALL);
        g_assert(output.len > DIGEST_MD5_MAX_MESSAGE ||
                 digest_md5_read_response(reader, output, NULL) != NULL);
    }
    try_layers(input, false);
    try_layers(input, true);
    return 0;
}
