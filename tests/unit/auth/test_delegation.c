#include "auth/delegation.h"
#include "proto/build.h"
#include "proto/writable.h"
#include "test.h"

#define BYTES(literal) blob_of((literal), sizeof(literal) - 1)
#define assert_bytes(blob, literal) \
    g_assert_cmpmem((blob).data, (blob).len, (literal), sizeof(literal) - 1)

/* Version, owner, renewer, real user, two times, number and key. */
#define HDFS_IDENTIFIER                                                       \
    "\x00\x05"                                                                \
    "alice\x02rm\x00\x8a\x01\x8b\xcf\xe5\x68\x00\x8a\x01\x8b\xf3\xf1\xec\x00" \
    "\x8e\x01\x2c\x07"

TEST(delegation, numbers_are_read_as_hadoop_writes_them)
{
    const struct {
        Blob bytes;
        int64_t value;
    } cases[] = {
        {BYTES("\x7f"), 127},
        {BYTES("\x8f\x80"), 128},
        {BYTES("\xff"), -1},
        {BYTES("\x90"), -112},
        {BYTES("\x87\x70"), -113},
        {BYTES("\x88\x7f\xff\xff\xff\xff\xff\xff\xff"), INT64_MAX},
        {BYTES("\x80\x7f\xff\xff\xff\xff\xff\xff\xff"), INT64_MIN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Blob rest = cases[i].bytes;
        Blob cut = blob_of(rest.data, rest.len - 1);
        int64_t value = 0;
        g_assert_false(writable_take_vlong(&cut, &value));
        g_assert_true(writable_take_vlong(&rest, &value));
        g_assert_cmpint(value, ==, cases[i].value);
        g_assert_cmpuint(rest.len, ==, 0);
    }
}

TEST(delegation, the_older_layout_is_read_whole_or_not_at_all)
{
    g_autoptr(Arena) arena = arena_new();
    Blob identifier = BYTES(HDFS_IDENTIFIER);
    DelegationClaims claims;
    g_assert_true(delegation_read(arena, "kms-dt", identifier, &claims, NULL));
    g_assert_cmpstr(claims.owner, ==, "alice");
    g_assert_cmpstr(claims.renewer, ==, "rm");
    g_assert_cmpstr(claims.real_user, ==, "");
    g_assert_cmpstr(delegation_time_text(claims.issue_time).text, ==, "2023-11-14T22:13:20Z");
    g_assert_cmpint(claims.max_time - claims.issue_time, ==, INT64_C(7) * 24 * 3600 * 1000);
    g_assert_cmpint(claims.number, ==, 300);
    g_assert_cmpint(claims.key_id, ==, 7);
    while (identifier.len-- > 0) {
        g_autoptr(GError) error = NULL;
        g_assert_false(delegation_read(arena, "kms-dt", identifier, &claims, &error));
        g_assert_error(error, WEFT_ERROR, ERROR_BAD_TOKEN);
    }
}

TEST(delegation, an_identifier_leaves_out_empty_names_as_hadoops_does)
{
    g_autoptr(Arena) arena = arena_new();
    DelegationClaims claims = {"al", "", "", 1, 2, 3, 4};
    Blob bytes = proto_encode(arena, delegation_claims_to_proto(arena, &claims));
    assert_bytes(bytes, "\x0a\x02"
                        "al\x20\x01\x28\x02\x30\x03\x38\x04");
    g_assert_true(delegation_read(arena, RM_TOKEN_KIND, bytes, &claims, NULL));
    g_assert_cmpstr(claims.renewer, ==, "");
}

TEST(delegation, a_key_has_hadoops_layout_and_needs_a_secret)
{
    DelegationKey key = {300, 1700000000000, BYTES("key")};
    g_autoptr(GBytes) bytes = delegation_key_encode(&key);
    assert_bytes(blob_of_bytes(bytes), "\x8e\x01\x2c\x8a\x01\x8b\xcf\xe5\x68\x00\x03key");
    g_assert_true(delegation_key_decode(blob_of_bytes(bytes), &key, NULL));
    g_assert_cmpint(key.expiry_time, ==, 1700000000000);
    g_assert_false(delegation_key_decode(BYTES("\x01\x01\xff"), &key, NULL));
    g_assert_false(delegation_key_decode(BYTES("\x01\x01\x00"), &key, NULL));
}

TEST(delegation, the_url_form_has_no_padding_and_nothing_to_escape)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__Token token = PB__TOKEN__INIT;
    token.identifier = BYTES("\xff\xfe");
    token.password = BYTES("\xef\xbe");
    token.kind = "K";
    token.service = "s";
    g_assert_cmpstr(token_to_text(arena, &token), ==, "Av_-Au--AUsBcw");
    assert_bytes(token_from_text(arena, "Av_-Au--AUsBcw", NULL)->password, "\xef\xbe");
    g_assert_cmpstr(token_from_text(arena, "Av/+Au++AUsBcw==", NULL)->service, ==, "s");
    const char *const bad[] = {"", "A", "Av_-Au--AUsB", "Av_-Au--AUsBcw!", "=Av_-Au--AUsBcw"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(token_from_text(arena, bad[i], &error));
        g_assert_error(error, WEFT_ERROR, ERROR_BAD_TOKEN);
    }
}
