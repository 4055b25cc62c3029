/* DIGEST-MD5: the two roles against each other, and against an exchange with the JDK's client. */
#include "auth/digest.h"
#include "test.h"

#include <string.h>

static Blob text(const char *string)
{
    return blob_of(string, strlen(string));
}

static bool accepts(Arena *arena, Blob response, const DigestHex *nonce, const char *password,
                    Blob *proof, GError **error)
{
    DigestFields fields;
    Blob identifier;
    if (!digest_read_response(arena, response, &fields, &identifier, error)) {
        return false;
    }
    g_assert_cmpmem(identifier.data, identifier.len, "identifier", 10);
    return digest_verify(arena, &fields, nonce, text(password), proof, error);
}

static void assert_response_refused(const char *response, const char *reason)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(accepts(arena, text(response), &(DigestHex){""}, "", &(Blob){0}, &error));
    assert_contains(error->message, reason);
}

TEST(digest, the_jdks_response_is_accepted)
{
    static const char RESPONSE[] =
        "charset=utf-8,username=\"aWRlbnRpZmllcg==\",realm=\"default\","
        "nonce=\"0123456789abcdef0123456789abcdef\",nc=00000001,"
        "cnonce=\"TGxKhDtVsVBefN/ZZHWOeit4NPzejAObrlUb6pY8\",digest-uri=\"/default\","
        "maxbuf=65536,response=f8177d3a950b5834f30feb45ff7f7304,qop=auth";
    g_autoptr(Arena) arena = arena_new();
    Blob proof = {0};
    g_assert_true(accepts(arena, text(RESPONSE), &(DigestHex){"0123456789abcdef0123456789abcdef"},
                          "password", &proof, NULL));
}

TEST(digest, each_side_proves_that_it_knows_the_password)
{
    g_autoptr(Arena) arena = arena_new();
    DigestHex nonce;
    DigestHex expected;
    Blob response;
    Blob proof = {0};
    g_assert_true(digest_respond(arena, digest_challenge(arena, &nonce), text("identifier"),
                                 text("password"), &response, &expected, NULL));
    g_assert_false(accepts(arena, response, &nonce, "another", &proof, NULL));
    g_assert_true(accepts(arena, response, &nonce, "password", &proof, NULL));
    g_assert_true(digest_check_proof(arena, proof, &expected, NULL));

    expected.text[0] ^= 1;
    g_assert_false(digest_check_proof(arena, proof, &expected, NULL));
    g_assert_false(digest_check_proof(arena, blob_of(NULL, 0), &expected, NULL));
}

TEST(digest, a_response_cannot_be_replayed)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    DigestHex nonce;
    Blob response;
    g_assert_true(digest_respond(arena, digest_challenge(arena, &nonce), text("identifier"),
                                 text("password"), &response, &(DigestHex){""}, NULL));
    digest_challenge(arena, &nonce);
    g_assert_false(accepts(arena, response, &nonce, "password", &(Blob){0}, &error));
    assert_contains(error->message, "another challenge");
}

TEST(digest, a_challenge_may_have_spaces_escapes_and_choices)
{
    g_autoptr(Arena) arena = arena_new();
    Blob response;
    g_assert_true(
        digest_respond(arena, text(" NONCE = \"a\\\"b,c\" ,, qop=\"auth-conf, auth\",x=y"),
                       text("identifier"), text("password"), &response, &(DigestHex){""}, NULL));
    DigestFields fields;
    g_assert_true(digest_read_response(arena, response, &fields, &(Blob){0}, NULL));
    g_assert_cmpstr(fields.nonce, ==, "a\"b,c");
}

TEST(digest, a_server_that_insists_on_privacy_is_unsupported)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    g_assert_false(digest_respond(arena, text("nonce=1,qop=\"auth-conf\""), text("identifier"),
                                  text("password"), &(Blob){0}, &(DigestHex){""}, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_UNSUPPORTED);
}

TEST(digest, malformed_responses_are_refused)
{
    g_autofree char *huge = g_strnfill(DIGEST_MAX_MESSAGE + 1, ',');
    assert_response_refused(huge, "1 to 4096 bytes");
    assert_response_refused("", "1 to 4096 bytes");
    assert_response_refused("username", "not NAME=VALUE");
    assert_response_refused("username=\"open\\", "not NAME=VALUE");
    assert_response_refused("nonce=1,nonce=2", "nonce is given twice");
    assert_response_refused("nonce=1", "lacks username");
    assert_response_refused("qop=auth-int", "hadoop.rpc.protection");
    assert_response_refused("username=a,nonce=1,cnonce=2,nc=00000001,digest-uri=x", "digest-uri");
}
