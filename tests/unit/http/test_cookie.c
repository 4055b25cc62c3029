/* The cookie hadoop.auth. The expected texts are what Hadoop 3.4.2's Signer gave. */
#include "http/cookie.h"
#include "test.h"

#include <string.h>

#define CLAIMS "u=alice&p=alice@WEFT.TEST&t=kerberos&i=1000&e=2000"

/* Such a file as /dev/urandom gives, with each way of not being UTF-8. */
static const char SECRET[] = "a\0\xc3\xa9\xff\xc0\xaf\xe0\x80\xe1\x80z\xed\xa0\x80\xed\xa0z\xf0\x80"
                             "\xf0\x9f\x98\x80\xf0\x9f\x98z\xf4\x90\xef\xbf\xbf\n\xe2\x82";

TEST(cookie, is_signed_as_by_hadoop)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GBytes) key = cookie_key_of(SECRET, sizeof SECRET - 1);
    CookieClaims claims = {"alice", "alice@WEFT.TEST", "kerberos", 1000, 2000};
    const char *value = cookie_sign(key, &claims, arena);
    g_assert_cmpstr(value, ==, CLAIMS "&s=Xq1gfxI2vqCAWG4eEWgqOp+YaBk+GEZqAr6WDWjYp+4=");

    g_assert_true(cookie_verify(key, value, 1000, arena, &claims, NULL));
    g_assert_cmpstr(claims.principal, ==, "alice@WEFT.TEST");
    g_assert_false(cookie_verify(key, value, 1001, arena, &claims, NULL));
}

TEST(cookie, holds_only_whole_and_unchanged)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GBytes) key = cookie_key_of("k", 1);
    CookieClaims claims = {"a", "a", "simple", COOKIE_NEVER, COOKIE_NEVER};
    const char *value = cookie_sign(key, &claims, arena);
    for (size_t i = 0; value[i] != '\0'; i++) {
        char *changed = arena_strdup(arena, value);
        changed[i] ^= 1;
        g_assert_false(cookie_verify(key, changed, 0, arena, &claims, NULL));
        changed[i] = '\0';
        g_assert_false(cookie_verify(key, changed, 0, arena, &claims, NULL));
    }
    g_assert_true(cookie_verify(key, value, INT64_MAX, arena, &claims, NULL));
}
