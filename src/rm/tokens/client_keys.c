#include "rm/tokens/client_keys.h"

#include "auth/credentials.h"
#include "auth/hmac.h"
#include "auth/kerberos.h"
#include "auth/random.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/records.h"

#define TOKEN_KIND "YARN_CLIENT_TOKEN"
#define KEY_ALIAS "YARN_CLIENT_TOKEN_MASTER_KEY"

enum {
    SECRET_SIZE = 20,
};

Blob client_key_of(const ResourceManager *rm, Attempt *attempt)
{
    if (!kerberos_is_enabled(rm->daemon->conf) || attempt_has_ended(attempt)) {
        return blob_of(NULL, 0);
    }
    AttemptRecord *record = attempt_record(attempt);
    if (record->client_key == NULL) {
        uint8_t secret[SECRET_SIZE];
        random_fill(secret, sizeof secret);
        record->client_key = g_bytes_new(secret, sizeof secret);
    }
    return blob_of_bytes(record->client_key);
}

Pb__Token *client_token_for(const ResourceManager *rm, Attempt *attempt, const char *user,
                            Arena *arena)
{
    Blob key = attempt->state != ATTEMPT_SCHEDULED ? client_key_of(rm, attempt) : blob_of(NULL, 0);
    if (key.len == 0) {
        return NULL;
    }
    Pb__ClientTokenId *id = proto_new(arena, client_token_id);
    id->attempt = attempt_id_to_proto(arena, attempt->id);
    id->client = user;
    Pb__Token *token = proto_new(arena, token);
    token->identifier = proto_encode(arena, id);
    token->password = blob_of(arena_alloc(arena, SHA_DIGEST_LENGTH), SHA_DIGEST_LENGTH);
    token->kind = TOKEN_KIND;
    token->service = "";
    HmacKey hmac;
    hmac_set_key(&hmac, key);
    hmac_sign(&hmac, token->identifier, token->password.data);
    return token;
}

Blob client_key_save(const ResourceManager *rm, Attempt *attempt, Arena *arena)
{
    Pb__Credentials *credentials = proto_new(arena, credentials);
    Blob key = attempt->state < ATTEMPT_FINISHING ? client_key_of(rm, attempt) : blob_of(NULL, 0);
    if (key.len > 0) {
        Pb__Credentials__Entry *entry = proto_new_as(arena, &pb__credentials__entry__descriptor);
        entry->alias = KEY_ALIAS;
        proto_set(entry, secret, key);
        proto_append(arena, credentials, secrets, entry);
    }
    return credentials_encode(arena, credentials);
}

/* Without its key the attempt gets a new one, which its master learns when it registers again. */
void client_key_restore(Attempt *attempt, Blob credentials)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__Credentials *saved = credentials_decode(arena, credentials, NULL);
    for (size_t i = 0; saved != NULL && i < saved->n_secrets; i++) {
        const Pb__Credentials__Entry *entry = saved->secrets[i];
        if (g_str_equal(entry->alias, KEY_ALIAS) && entry->secret.len > 0) {
            AttemptRecord *record = attempt_record(attempt);
            g_bytes_unref(record->client_key);
            record->client_key = g_bytes_new(entry->secret.data, entry->secret.len);
        }
    }
}
