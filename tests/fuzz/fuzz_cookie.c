/* A cookie holds only if it was signed, and then says what was signed, whatever the names are. */
#include "fuzz.h"
#include "http/cookie.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

/* As another daemon with the secret might sign it, so that the fields are read too. */
static const char *signed_as_it_is(const char *text, Arena *arena)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    HMAC(EVP_sha256(), "key", 3, (const uint8_t *)text, strlen(text), digest, NULL);
    g_autofree char *signature = g_base64_encode(digest, sizeof digest);
    return arena_printf(arena, "%s&s=%s", text, signature);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GBytes) key = cookie_key_of("key", 3);
    const char *text = arena_strndup(arena, data, size);
    CookieClaims claims;
    const char *found = cookie_find(text, AUTH_COOKIE, arena);
    g_assert(found == NULL || !cookie_verify(key, found, 0, arena, &claims, NULL));
    if (cookie_verify(key, signed_as_it_is(text, arena), 0, arena, &claims, NULL)) {
        g_assert(*claims.user != '\0' && strchr(claims.user, '&') == NULL);
    }

    const char *value = cookie_sign(key, &(CookieClaims){text, text, "simple", 1, 2}, arena);
    if (value != NULL && strlen(value) <= COOKIE_MAX_BYTES) {
        g_assert(cookie_verify(key, value, 0, arena, &claims, NULL));
        g_assert(g_str_equal(claims.principal, text) && g_str_equal(claims.type, "simple"));
    }

    g_autoptr(GBytes) mended = cookie_key_of((const char *)data, size);
    g_assert(g_bytes_get_size(mended) >= size);
    return 0;
}
