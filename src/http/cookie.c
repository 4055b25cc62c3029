#include "http/cookie.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

#define SIGNATURE_MARK "&s="
#define REPLACEMENT "\xef\xbf\xbd"

/* How many of these bytes Java's decoder takes as one character, or as one mistake. */
static size_t sequence_size(const uint8_t *bytes, size_t left, bool *is_sound)
{
    uint8_t lead = bytes[0];
    size_t whole = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xf4 ? 0x8f : 0xbf;
    size_t size = 1;
    for (; size < MIN(whole, left) && bytes[size] >= low && bytes[size] <= high; size++) {
        low = 0x80;
        high = 0xbf;
    }
    *is_sound = lead == 0 || g_utf8_validate_len((const char *)bytes, size, NULL);
    return size;
}

GBytes *cookie_key_of(const char *bytes, size_t size)
{
    GString *key = g_string_sized_new(size * strlen(REPLACEMENT));
    for (size_t at = 0, taken = 0; at < size; at += taken) {
        bool is_sound = false;
        taken = sequence_size((const uint8_t *)bytes + at, size - at, &is_sound);
        g_string_append_len(key, is_sound ? bytes + at : REPLACEMENT,
                            (gssize)(is_sound ? taken : strlen(REPLACEMENT)));
    }
    return g_string_free_to_bytes(key);
}

static char *signature_of(GBytes *key, const char *text)
{
    size_t size = 0;
    const void *secret = g_bytes_get_data(key, &size);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (!HMAC(EVP_sha256(), secret, (int)size, (const uint8_t *)text, strlen(text), digest, NULL)) {
        g_error("OpenSSL has no HMAC-SHA256");
    }
    return g_base64_encode(digest, sizeof digest);
}

static bool can_carry(const char *name)
{
    for (const char *each = name; *each != '\0'; each++) {
        if (!g_ascii_isgraph(*each) || strchr("&\"\\;", *each) != NULL) {
            return false;
        }
    }
    return *name != '\0';
}

const char *cookie_sign(GBytes *key, const CookieClaims *claims, Arena *arena)
{
    if (!can_carry(claims->user) || !can_carry(claims->principal)) {
        return NULL;
    }
    const char *idle = claims->idle_time != COOKIE_NEVER
                           ? arena_printf(arena, "&i=%" PRId64, claims->idle_time)
                           : "";
    const char *text = arena_printf(arena, "u=%s&p=%s&t=%s%s&e=%" PRId64, claims->user,
                                    claims->principal, claims->type, idle, claims->end_time);
    g_autofree char *signature = signature_of(key, text);
    return arena_printf(arena, "%s" SIGNATURE_MARK "%s", text, signature);
}

/* Leaves only what was signed. */
static bool cut_signature(GBytes *key, char *text)
{
    char *mark = g_strrstr(text, SIGNATURE_MARK);
    if (mark == NULL) {
        return false;
    }
    *mark = '\0';
    const char *given = mark + strlen(SIGNATURE_MARK);
    g_autofree char *right = signature_of(key, text);
    return strlen(given) == strlen(right) && CRYPTO_memcmp(given, right, strlen(right)) == 0;
}

/* `fields` are "name=value". NULL if it is missing or empty. */
static const char *field(char **fields, const char *start, Arena *arena)
{
    while (*fields != NULL && !g_str_has_prefix(*fields, start)) {
        fields++;
    }
    const char *value = *fields != NULL ? *fields + strlen(start) : "";
    return *value != '\0' ? arena_strdup(arena, value) : NULL;
}

static bool read_time(const char *text, int64_t *time)
{
    return text != NULL && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, time, NULL);
}

static bool read_claims(const char *text, Arena *arena, CookieClaims *claims)
{
    g_auto(GStrv) fields = g_strsplit(text, "&", -1);
    *claims = (CookieClaims){
        .user = field(fields, "u=", arena),
        .principal = field(fields, "p=", arena),
        .type = field(fields, "t=", arena),
        .idle_time = COOKIE_NEVER,
    };
    const char *idle = field(fields, "i=", arena);
    return claims->user != NULL && claims->principal != NULL && claims->type != NULL &&
           (idle == NULL || read_time(idle, &claims->idle_time)) &&
           read_time(field(fields, "e=", arena), &claims->end_time);
}

static bool has_passed(int64_t time, int64_t now)
{
    return time != COOKIE_NEVER && now > time;
}

bool cookie_verify(GBytes *key, const char *value, int64_t now, Arena *arena, CookieClaims *claims,
                   GError **error)
{
    size_t size = strlen(value);
    if (size > COOKIE_MAX_BYTES) {
        return fail(error, ERROR_DENIED, "the cookie has more than %d bytes", COOKIE_MAX_BYTES);
    }
    size_t quote = size >= 2 && value[0] == '"' && value[size - 1] == '"';
    char *text = arena_strndup(arena, value + quote, size - 2 * quote);
    if (!cut_signature(key, text)) {
        return fail(error, ERROR_DENIED, "the cookie is not signed with this daemon's secret");
    }
    if (!read_claims(text, arena, claims)) {
        return fail(error, ERROR_DENIED, "the cookie is malformed");
    }
    return (!has_passed(claims->idle_time, now) && !has_passed(claims->end_time, now)) ||
           fail(error, ERROR_DENIED, "the cookie has expired");
}

const char *cookie_find(const char *header, const char *name, Arena *arena)
{
    g_auto(GStrv) cookies = g_strsplit(header != NULL ? header : "", ";", -1);
    for (char **cookie = cookies; *cookie != NULL; cookie++) {
        if (g_str_has_prefix(g_strstrip(*cookie), name) && (*cookie)[strlen(name)] == '=') {
            return arena_strdup(arena, *cookie + strlen(name) + 1);
        }
    }
    return NULL;
}
