/* Credentials files in both formats. */
#include "auth/credentials.h"
#include "proto/build.h"
#include "test.h"

#define BYTES(literal) blob_of((literal), sizeof(literal) - 1)

/* The token "t" (identifier I, password PW, kind K, service S), and the secret "s" = "V". */
#define TOKEN "\1I\2PW\1K\1S"
#define FORMAT_0 "HDTS\0\1\1t" TOKEN "\1\1s\1V"
#define FORMAT_1 \
    "HDTS\1\x1c\x0a\x12\x0a\1t\x12\x0d\x0a\1I\x12\2PW\x1a\1K\x22\1S\x12\6\x0a\1s\x1a\1V"

static void assert_rewrites_as(Blob input, Blob expected)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__Credentials *credentials = credentials_decode(arena, input, NULL);
    g_assert_nonnull(credentials);
    Blob output = credentials_encode(arena, credentials);
    g_assert_cmpmem(output.data, output.len, expected.data, expected.len);
}

static void assert_refused(Blob input, const char *reason)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    g_assert_null(credentials_decode(arena, input, &error));
    assert_contains(error->message, reason);
}

TEST(credentials, both_formats_say_the_same)
{
    assert_rewrites_as(BYTES(FORMAT_0), BYTES(FORMAT_0));
    assert_rewrites_as(BYTES(FORMAT_1), BYTES(FORMAT_0));
}

TEST(credentials, padding_is_ignored_and_nothing_is_an_empty_set)
{
    assert_rewrites_as(BYTES(FORMAT_0 "\0\0\0\0"), BYTES(FORMAT_0));
    assert_rewrites_as(blob_of(NULL, 0), BYTES("HDTS\0\0\0"));
}

TEST(credentials, lengths_are_hadoops_vints)
{
    static const uint8_t ZEROS[300];
    const struct {
        size_t size;
        Blob prefix;
    } cases[] = {{127, BYTES("\x7f")}, {128, BYTES("\x8f\x80")}, {300, BYTES("\x8e\x01\x2c")}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        g_byte_array_append(file, (const uint8_t *)"HDTS\0\0\1\1s", 9);
        g_byte_array_append(file, cases[i].prefix.data, cases[i].prefix.len);
        g_byte_array_append(file, ZEROS, cases[i].size);
        assert_rewrites_as(blob_of(file->data, file->len), blob_of(file->data, file->len));
    }
}

TEST(credentials, a_token_replaces_the_one_with_its_alias)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__Credentials *credentials = credentials_decode(arena, BYTES(FORMAT_0), NULL);
    Pb__Token *first = credentials_decode_token(arena, BYTES("\1I\1P\2AM\0"), NULL);
    Pb__Token *second = credentials_decode_token(arena, BYTES("\1J\1Q\2AM\0"), NULL);
    credentials_put_token(arena, credentials, first);
    credentials_put_token(arena, credentials, second);
    g_assert_cmpuint(credentials->n_tokens, ==, 2);
    g_assert_true(credentials_find_token(credentials, "AM") == second);
    g_assert_cmpstr(credentials_find_token(credentials, "K")->service, ==, "S");
    g_assert_null(credentials_find_token(credentials, "other"));
}

TEST(credentials, every_truncation_is_refused)
{
    for (size_t size = 1; size < sizeof FORMAT_0 - 1; size++) {
        assert_refused(blob_of(FORMAT_0, size), "cannot read the credentials");
    }
    for (size_t size = 1; size < sizeof FORMAT_1 - 1; size++) {
        assert_refused(blob_of(FORMAT_1, size), "cannot read the credentials");
    }
    g_autoptr(Arena) arena = arena_new();
    g_assert_null(credentials_decode_token(arena, blob_of(TOKEN, sizeof TOKEN - 2), NULL));
}

TEST(credentials, malformed_files_are_refused)
{
    assert_refused(BYTES("JUNK\0\0\0"), "do not start with \"HDTS\"");
    assert_refused(BYTES("HDTS\2"), "format 2 is unknown");
    assert_refused(BYTES("HDTS\0\xff"), "count of tokens");
    assert_refused(BYTES("HDTS\0\x8c\x7f\xff\xff\xff"), "count of tokens");
    assert_refused(BYTES("HDTS\0\1\1\0" TOKEN "\0"), "token 1 is cut short or malformed");
    assert_refused(BYTES("HDTS\1\5\x0a\3\x0a\1t"), "token 1 has only an alias");
}
