#include "auth/credentials.h"

#include "proto/build.h"
#include "proto/writable.h"

#include <string.h>

/*
 * A file is "HDTS" and a format byte. Format 1 goes on with a delimited Credentials message.
 * Format 0 has a count, that many tokens (alias, identifier, password, kind, service), a count, and
 * that many secrets (alias, value). Its counts, and the length before each item, are Hadoop's
 * VInts.
 */
#define MAGIC "HDTS"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    FORMAT_WRITABLE = 0,
    FORMAT_PROTOBUF = 1,
    MAX_ENTRIES = 100000, /* of tokens, and of secrets */
};

typedef Pb__Credentials__Entry Entry;

static Entry *entry_new(Arena *arena, const char *alias)
{
    Entry *entry = proto_new_as(arena, &pb__credentials__entry__descriptor);
    entry->alias = alias;
    return entry;
}

static bool take_blob(Arena *arena, Blob *rest, Blob *blob)
{
    if (!writable_take_bytes(rest, blob)) {
        return false;
    }
    *blob = blob_copy(arena, *blob);
    return true;
}

static bool take_token(Arena *arena, Blob *rest, Entry *entry)
{
    Pb__Token *token = entry->token = proto_new(arena, token);
    return take_blob(arena, rest, &token->identifier) && take_blob(arena, rest, &token->password) &&
           writable_take_text(arena, rest, &token->kind) &&
           writable_take_text(arena, rest, &token->service);
}

static bool take_secret(Arena *arena, Blob *rest, Entry *entry)
{
    entry->has_secret = true;
    return take_blob(arena, rest, &entry->secret);
}

static bool take_entries(Arena *arena, Blob *rest, const char *noun,
                         bool (*take_value)(Arena *, Blob *, Entry *), Entry ***entries,
                         size_t *count, GError **error)
{
    int64_t stated = 0;
    if (!writable_take_vlong(rest, &stated) || stated < 0 || stated > MAX_ENTRIES) {
        return fail(error, ERROR_INVALID, "the count of %ss is missing, or not from 0 to %d", noun,
                    MAX_ENTRIES);
    }
    for (*count = 0; *count < (size_t)stated; (*count)++) {
        Entry *entry = entry_new(arena, NULL);
        if (!writable_take_text(arena, rest, &entry->alias) || !take_value(arena, rest, entry)) {
            return fail(error, ERROR_INVALID, "%s %zu is cut short or malformed", noun, *count + 1);
        }
        *entries = proto_grow(arena, *entries, *count, sizeof(Entry *));
        (*entries)[*count] = entry;
    }
    return true;
}

static bool read_writable(Arena *arena, Blob rest, Pb__Credentials *set, GError **error)
{
    return take_entries(arena, &rest, "token", take_token, &set->tokens, &set->n_tokens, error) &&
           take_entries(arena, &rest, "secret", take_secret, &set->secrets, &set->n_secrets, error);
}

static bool read_protobuf(Arena *arena, Blob rest, Pb__Credentials *set, GError **error)
{
    Blob body;
    if (!proto_take_delimited(&rest, &body, error)) {
        return false;
    }
    const Pb__Credentials *decoded = proto_decode(arena, credentials, body, error);
    if (decoded == NULL) {
        return false;
    }
    if (MAX(decoded->n_tokens, decoded->n_secrets) > MAX_ENTRIES) {
        return fail(error, ERROR_INVALID, "more than %d tokens or secrets", MAX_ENTRIES);
    }
    for (size_t i = 0; i < decoded->n_tokens; i++) {
        if (decoded->tokens[i]->token == NULL) {
            return fail(error, ERROR_INVALID, "token %zu has only an alias", i + 1);
        }
    }
    *set = *decoded;
    return true;
}

static bool read_file(Arena *arena, Blob rest, Pb__Credentials *set, GError **error)
{
    Blob header;
    if (!blob_take(&rest, MAGIC_SIZE + 1, &header) || memcmp(header.data, MAGIC, MAGIC_SIZE) != 0) {
        return fail(error, ERROR_INVALID, "they do not start with \"" MAGIC "\" and a format");
    }
    switch (header.data[MAGIC_SIZE]) {
    case FORMAT_WRITABLE:
        return read_writable(arena, rest, set, error);
    case FORMAT_PROTOBUF:
        return read_protobuf(arena, rest, set, error);
    default:
        return fail(error, ERROR_INVALID, "format %d is unknown", header.data[MAGIC_SIZE]);
    }
}

Pb__Credentials *credentials_decode(Arena *arena, Blob bytes, GError **error)
{
    Pb__Credentials *set = proto_new(arena, credentials);
    if (bytes.len > 0 && !read_file(arena, bytes, set, error)) {
        g_prefix_error(error, "cannot read the credentials: ");
        return NULL;
    }
    return set;
}

Pb__Token *credentials_decode_token(Arena *arena, Blob bytes, GError **error)
{
    Entry entry = PB__CREDENTIALS__ENTRY__INIT;
    if (!take_token(arena, &bytes, &entry)) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "a token is cut short or malformed");
        return NULL;
    }
    return entry.token;
}

static void put_token(GByteArray *out, const Pb__Token *token)
{
    writable_put_bytes(out, token->identifier);
    writable_put_bytes(out, token->password);
    writable_put_text(out, token->kind);
    writable_put_text(out, token->service);
}

Blob credentials_encode_token(Arena *arena, const Pb__Token *token)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    put_token(out, token);
    return blob_copy(arena, blob_of(out->data, out->len));
}

Blob credentials_encode(Arena *arena, const Pb__Credentials *credentials)
{
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_byte_array_append(out, (const uint8_t *)MAGIC, MAGIC_SIZE);
    g_byte_array_append(out, &(uint8_t){FORMAT_WRITABLE}, 1);
    writable_put_vlong(out, credentials->n_tokens);
    for (size_t i = 0; i < credentials->n_tokens; i++) {
        const Entry *entry = credentials->tokens[i];
        writable_put_text(out, entry->alias);
        put_token(out, entry->token);
    }
    writable_put_vlong(out, credentials->n_secrets);
    for (size_t i = 0; i < credentials->n_secrets; i++) {
        writable_put_text(out, credentials->secrets[i]->alias);
        writable_put_bytes(out, credentials->secrets[i]->secret);
    }
    return blob_copy(arena, blob_of(out->data, out->len));
}

const Pb__Token *credentials_find_token(const Pb__Credentials *credentials, const char *kind)
{
    for (size_t i = 0; i < credentials->n_tokens; i++) {
        if (strcmp(credentials->tokens[i]->token->kind, kind) == 0) {
            return credentials->tokens[i]->token;
        }
    }
    return NULL;
}

void credentials_put_token(Arena *arena, Pb__Credentials *credentials, Pb__Token *token)
{
    Entry **entries = arena_array(arena, Entry *, credentials->n_tokens + 1);
    size_t count = 0;
    for (size_t i = 0; i < credentials->n_tokens; i++) {
        if (strcmp(credentials->tokens[i]->alias, token->service) != 0) {
            entries[count++] = credentials->tokens[i];
        }
    }
    entries[count] = entry_new(arena, token->service);
    entries[count]->token = token;
    credentials->tokens = entries;
    credentials->n_tokens = count + 1;
}
