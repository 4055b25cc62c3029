#include "auth/delegation.h"

#include "auth/credentials.h"
#include "proto/build.h"
#include "proto/writable.h"

#include <string.h>
#include <time.h>

enum {
    OLDER_LAYOUT_VERSION = 0,
};

Pb__DelegationTokenId *delegation_claims_to_proto(Arena *arena, const DelegationClaims *claims)
{
    Pb__DelegationTokenId *id = proto_new(arena, delegation_token_id);
    id->owner = *claims->owner != '\0' ? claims->owner : NULL;
    id->renewer = *claims->renewer != '\0' ? claims->renewer : NULL;
    id->real_user = *claims->real_user != '\0' ? claims->real_user : NULL;
    proto_set(id, issue_time, claims->issue_time);
    proto_set(id, max_time, claims->max_time);
    proto_set(id, number, claims->number);
    proto_set(id, key_id, claims->key_id);
    return id;
}

/* Times are subtracted from each other, so they are kept in a range where that is safe. */
int64_t delegation_time(int64_t stated)
{
    return CLAMP(stated, 0, DELEGATION_LAST_TIME);
}

TimeText delegation_time_text(int64_t time)
{
    TimeText result;
    time_t seconds = delegation_time(time) / 1000;
    struct tm fields;
    strftime(result.text, sizeof result.text, "%FT%TZ", gmtime_r(&seconds, &fields));
    return result;
}

static DelegationClaims claims_from_proto(const Pb__DelegationTokenId *id)
{
    return (DelegationClaims){
        .owner = proto_text(id->owner),
        .renewer = proto_text(id->renewer),
        .real_user = proto_text(id->real_user),
        .issue_time = delegation_time(id->issue_time),
        .max_time = delegation_time(id->max_time),
        .number = id->number,
        .key_id = id->key_id,
    };
}

static bool take_int(Blob *rest, int32_t *value)
{
    int64_t wide = 0;
    bool fits = writable_take_vlong(rest, &wide) && wide >= INT32_MIN && wide <= INT32_MAX;
    *value = fits ? (int32_t)wide : 0;
    return fits;
}

static bool take_time(Blob *rest, int64_t *time)
{
    int64_t stated = 0;
    bool is_there = writable_take_vlong(rest, &stated);
    *time = delegation_time(stated);
    return is_there;
}

/* Some kinds add fields of their own at the end. */
static bool read_older_layout(Arena *arena, Blob rest, DelegationClaims *claims)
{
    Blob version;
    return blob_take(&rest, 1, &version) && version.data[0] == OLDER_LAYOUT_VERSION &&
           writable_take_text(arena, &rest, &claims->owner) &&
           writable_take_text(arena, &rest, &claims->renewer) &&
           writable_take_text(arena, &rest, &claims->real_user) &&
           take_time(&rest, &claims->issue_time) && take_time(&rest, &claims->max_time) &&
           take_int(&rest, &claims->number) && take_int(&rest, &claims->key_id);
}

static bool read_message(Arena *arena, Blob identifier, DelegationClaims *claims)
{
    const Pb__DelegationTokenId *id = proto_decode(arena, delegation_token_id, identifier, NULL);
    if (id != NULL) {
        *claims = claims_from_proto(id);
    }
    return id != NULL;
}

bool delegation_read(Arena *arena, const char *kind, Blob identifier, DelegationClaims *claims,
                     GError **error)
{
    if (identifier.len > DELEGATION_MAX_BYTES) {
        return fail(error, ERROR_BAD_TOKEN, "the token's identifier is longer than %d bytes",
                    DELEGATION_MAX_BYTES);
    }
    bool is_message =
        g_str_equal(kind, RM_TOKEN_KIND) || g_str_equal(kind, "TIMELINE_DELEGATION_TOKEN");
    return (is_message ? read_message : read_older_layout)(arena, identifier, claims) ||
           fail(error, ERROR_BAD_TOKEN, "the token's identifier is malformed");
}

GBytes *delegation_key_encode(const DelegationKey *key)
{
    GByteArray *out = g_byte_array_new();
    writable_put_vlong(out, (uint64_t)key->id);
    writable_put_vlong(out, (uint64_t)key->expiry_time);
    writable_put_bytes(out, key->secret);
    return g_byte_array_free_to_bytes(out);
}

bool delegation_key_decode(Blob bytes, DelegationKey *key, GError **error)
{
    return (take_int(&bytes, &key->id) && take_time(&bytes, &key->expiry_time) &&
            writable_take_bytes(&bytes, &key->secret) && key->secret.len > 0) ||
           fail(error, ERROR_BAD_TOKEN, "the key is cut short or malformed");
}

Pb__Token *token_copy(Arena *arena, const Pb__Token *token)
{
    return credentials_decode_token(arena, credentials_encode_token(arena, token), NULL);
}

/* The URL form is base64 in its second alphabet, without padding. */

char *token_to_text(Arena *arena, const Pb__Token *token)
{
    Blob bytes = credentials_encode_token(arena, token);
    g_autofree char *text = g_base64_encode(bytes.data, bytes.len);
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    return arena_strndup(arena, text, strcspn(text, "="));
}

Pb__Token *token_from_text(Arena *arena, const char *text, GError **error)
{
    size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_+/");
    Pb__Token *token = NULL;
    if (length > 0 && length <= (size_t)DELEGATION_MAX_BYTES * 2 &&
        text[length + strspn(text + length, "=")] == '\0') {
        char *digits =
            arena_printf(arena, "%.*s%.*s", (int)length, text, (int)(-length % 4), "===");
        g_strdelimit(g_strdelimit(digits, "-", '+'), "_", '/');
        size_t size = 0;
        g_autofree uint8_t *bytes = g_base64_decode(digits, &size);
        token = credentials_decode_token(arena, blob_of(bytes, size), NULL);
    }
    if (token == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_BAD_TOKEN,
                    "the text is no token in Hadoop's URL form");
    }
    return token;
}
