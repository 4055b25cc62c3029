/* DIGEST-MD5: the two roles against each other, and against exchanges with the JDK's client. */
#include "auth/digest_md5.h"
#include "test.h"

#include <string.h>

#define NAME "aWRlbnRpZmllcg=="

static const Protections ALL = {
    {PROTECTION_AUTHENTICATION, PROTECTION_INTEGRITY, PROTECTION_PRIVACY}};

static Blob text(const char *string)
{
    return blob_of(string, strlen(string));
}

static Blob blob_of_array(const GByteArray *array)
{
    return blob_of(array->data, array->len);
}

static DigestMd5 *new_server(Arena *arena, Protections protections, Blob *challenge)
{
    DigestMd5 *server = digest_md5_new("", "default", protections);
    digest_md5_set_nonce(server, "0123456789abcdef0123456789abcdef");
    *challenge = digest_md5_challenge(server, arena);
    return server;
}

static bool accepts(DigestMd5 *server, Arena *arena, Blob response, const char *password,
                    Blob *proof, GError **error)
{
    const char *name = digest_md5_read_response(server, response, error);
    g_assert_true(name == NULL || g_str_equal(name, NAME));
    return name != NULL && digest_md5_verify(server, arena, text(password), proof, error);
}

static void assert_response_refused(const char *response, const char *reason)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Protections two = {{PROTECTION_AUTHENTICATION, PROTECTION_PRIVACY}};
    g_autoptr(DigestMd5) server = new_server(arena, two, &(Blob){0});
    g_assert_false(accepts(server, arena, text(response), "", &(Blob){0}, &error));
    assert_contains(error->message, reason);
}

static void assert_unwraps(SaslLayer *layer, Blob wrapped, const char *expected)
{
    g_autoptr(GByteArray) plain = g_byte_array_new();
    g_assert_true(layer->unwrap(layer, wrapped, plain, NULL));
    g_assert_cmpmem(plain->data, plain->len, expected, strlen(expected));
}

TEST(digest, the_jdks_responses_and_wrapped_messages_are_accepted)
{
    static const struct {
        const char *response;
        const char *proof;
        const char *wrapped[2]; /* "first" and "second", in base64 */
    } RECORDED[] = {
        {"charset=utf-8,username=\"" NAME "\",realm=\"default\","
         "nonce=\"0123456789abcdef0123456789abcdef\",nc=00000001,"
         "cnonce=\"TGxKhDtVsVBefN/ZZHWOeit4NPzejAObrlUb6pY8\",digest-uri=\"/default\","
         "maxbuf=65536,response=f8177d3a950b5834f30feb45ff7f7304,qop=auth",
         NULL,
         {NULL}},
        {"charset=utf-8,username=\"" NAME "\",realm=\"default\","
         "nonce=\"0123456789abcdef0123456789abcdef\",nc=00000001,"
         "cnonce=\"WHPOPu/DtpYYDvlJQI5s+WRBPd69ectQ2xYRJL+X\",digest-uri=\"/default\","
         "maxbuf=65536,response=6d828cfd1c46e69e9dc185aca5bd825b,qop=auth-int",
         "rspauth=2d88add08dbb13fcc9e641ec69288413",
         {"Zmlyc3SoWu+LZL1scaPJAAEAAAAA", "c2Vjb25krkz1U0fETMx49gABAAAAAQ=="}},
        {"charset=utf-8,username=\"" NAME "\",realm=\"default\","
         "nonce=\"0123456789abcdef0123456789abcdef\",nc=00000001,"
         "cnonce=\"IXbNPP1HJG8NF8ViHrALADnRfvHKlvaM78WaIpk3\",digest-uri=\"/default\","
         "maxbuf=65536,response=71ab2c5be2a2070c6ef1f766f8f59346,qop=auth-conf,cipher=\"3des\"",
         "rspauth=700c796c66b520a7a55eae3c7461550f",
         {"THY01ZbNgyzmgTTlwHjMXAABAAAAAA==", "1St9CE0PDce/IssieMLl9BdcnRAAo8qdAAEAAAAB"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(RECORDED); i++) {
        g_autoptr(Arena) arena = arena_new();
        Blob proof = {0};
        g_autoptr(DigestMd5) server = new_server(arena, ALL, &(Blob){0});
        g_assert_true(accepts(server, arena, text(RECORDED[i].response), "password", &proof, NULL));
        g_assert_cmpint(digest_md5_protection(server), ==, ALL.levels[i]);
        g_autoptr(SaslLayer) layer = digest_md5_new_layer(server);
        for (int n = 0; i > 0 && n < 2; n++) {
            g_assert_cmpmem(proof.data, proof.len, RECORDED[i].proof, strlen(RECORDED[i].proof));
            gsize size = 0;
            g_autofree guchar *wrapped = g_base64_decode(RECORDED[i].wrapped[n], &size);
            assert_unwraps(layer, blob_of(wrapped, size), n == 0 ? "first" : "second");
        }
    }
}

static DigestMd5 *new_client(Arena *arena, Protections protections, Blob challenge, Blob *response)
{
    DigestMd5 *client = digest_md5_new("", "default", protections);
    g_assert_true(
        digest_md5_respond(client, arena, challenge, NAME, text("password"), response, NULL));
    return client;
}

TEST(digest, each_side_proves_that_it_knows_the_password)
{
    g_autoptr(Arena) arena = arena_new();
    Blob challenge;
    Blob response;
    Blob proof = {0};
    g_autoptr(DigestMd5) server = new_server(arena, ALL, &challenge);
    g_autoptr(DigestMd5) client = new_client(arena, ALL, challenge, &response);
    g_assert_false(accepts(server, arena, response, "another", &proof, NULL));
    g_assert_true(digest_md5_verify(server, arena, text("password"), &proof, NULL));
    g_assert_true(digest_md5_check_proof(client, proof, NULL));

    proof.data[proof.len - 1] ^= 1;
    g_assert_false(digest_md5_check_proof(client, proof, NULL));
    g_assert_false(digest_md5_check_proof(client, blob_of(NULL, 0), NULL));
}

TEST(digest, a_response_cannot_be_replayed)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    Blob challenge;
    Blob response;
    digest_md5_free(new_server(arena, ALL, &challenge));
    digest_md5_free(new_client(arena, ALL, challenge, &response));
    g_autoptr(DigestMd5) second = digest_md5_new("", "default", ALL);
    digest_md5_challenge(second, arena);
    g_assert_false(accepts(second, arena, response, "password", &(Blob){0}, &error));
    assert_contains(error->message, "another challenge");
}

TEST(digest, a_challenge_may_have_spaces_escapes_and_choices)
{
    g_autoptr(Arena) arena = arena_new();
    Blob response;
    digest_md5_free(new_client(
        arena, ALL, text(" NONCE = \"a\\\"b,c\" ,, qop=\"auth-conf, auth\",x=y"), &response));
    assert_contains(arena_strndup(arena, response.data, response.len), ",nonce=\"a\\\"b,c\",");
    assert_contains(arena_strndup(arena, response.data, response.len), ",qop=auth,");
}

TEST(digest, malformed_responses_are_refused)
{
    g_autofree char *huge = g_strnfill(DIGEST_MD5_MAX_MESSAGE + 1, ',');
    assert_response_refused(huge, "1 to 4096 bytes");
    assert_response_refused("", "1 to 4096 bytes");
    assert_response_refused("username", "not NAME=VALUE");
    assert_response_refused("username=\"open\\", "not NAME=VALUE");
    assert_response_refused("nonce=1,nonce=2", "nonce is given twice");
    assert_response_refused("nonce=1", "lacks username");
    assert_response_refused("qop=auth-int", "authentication or privacy, and the peer integrity");
    assert_response_refused("qop=auth-conf,cipher=rc4", "does not take 3des");
    assert_response_refused("maxbuf=17", "at least 1024");
    assert_response_refused("username=a,nonce=1,cnonce=2,nc=00000001,digest-uri=x", "digest-uri");
}

/* The client's layer, and then the server's. */
static void log_in(SaslProtection level, SaslLayer **first, SaslLayer **second)
{
    g_autoptr(Arena) arena = arena_new();
    Blob challenge;
    Blob response;
    Blob proof = {0};
    g_autoptr(DigestMd5) server = new_server(arena, ALL, &challenge);
    g_autoptr(DigestMd5) client = new_client(arena, (Protections){{level}}, challenge, &response);
    g_assert_true(accepts(server, arena, response, "password", &proof, NULL));
    g_assert_true(digest_md5_check_proof(client, proof, NULL));
    *first = digest_md5_new_layer(client);
    *second = digest_md5_new_layer(server);
}

static GByteArray *wrap(SaslLayer *layer, const char *message)
{
    GByteArray *wrapped = g_byte_array_new();
    g_assert_true(layer->wrap(layer, text(message), wrapped, NULL));
    return wrapped;
}

TEST(digest, layers_carry_every_length_both_ways)
{
    for (int level = 1; level < PROTECTION_LEVELS; level++) {
        g_autoptr(SaslLayer) client = NULL;
        g_autoptr(SaslLayer) server = NULL;
        log_in(ALL.levels[level], &client, &server);
        for (size_t length = 0; length <= 18; length++) {
            g_autofree char *message = g_strnfill(length < 18 ? length : client->max_plain, 'm');
            g_autoptr(GByteArray) there = wrap(client, message);
            g_autoptr(GByteArray) back = wrap(server, message);
            g_assert_cmpuint(there->len, <=, SASL_BUFFER_SIZE);
            g_assert_true(length < 8 || (memmem(there->data, there->len, "mmmmmmmm", 8) == NULL) ==
                                            (ALL.levels[level] == PROTECTION_PRIVACY));
            assert_unwraps(server, blob_of_array(there), message);
            assert_unwraps(client, blob_of_array(back), message);
        }
    }
}

static void assert_not_unwrapped(SaslLayer *layer, Blob wrapped)
{
    g_autoptr(GByteArray) plain = g_byte_array_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(layer->unwrap(layer, wrapped, plain, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_DENIED);
    g_assert_cmpuint(plain->len, ==, 0);
}

TEST(digest, layers_refuse_what_is_altered_cut_replayed_or_reflected)
{
    for (int level = 1; level < PROTECTION_LEVELS; level++) {
        for (guint at = 0; at < 22; at++) {
            g_autoptr(SaslLayer) client = NULL;
            g_autoptr(SaslLayer) server = NULL;
            log_in(ALL.levels[level], &client, &server);
            g_autoptr(GByteArray) first = wrap(client, "message");
            g_autoptr(GByteArray) second = wrap(client, "message");
            assert_not_unwrapped(client, blob_of_array(first));
            assert_not_unwrapped(server, blob_of_array(second));
            assert_not_unwrapped(server, blob_of(first->data, at));
            assert_unwraps(server, blob_of_array(first), "message");
            assert_not_unwrapped(server, blob_of_array(first));
            second->data[at] ^= 1;
            assert_not_unwrapped(server, blob_of_array(second));
        }
    }
}
