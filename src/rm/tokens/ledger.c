#include "rm/tokens/ledger.h"

#include "auth/hmac.h"
#include "auth/random.h"
#include "core/hash.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/recovery.pb-c.h"
#include "rm/journal/journal.h"

#include <inttypes.h>
#include <string.h>

enum {
    SECRET_SIZE = 20,
};

typedef struct {
    int32_t id;
    int64_t expiry_time;
    HmacKey hmac;
} Key;

struct TokenLedger {
    ResourceManager *rm;
    GHashTable *tokens; /* from its number to a LiveToken */
    GHashTable *keys;   /* from its id to a Key */
    GHashTable *counts; /* from an owner to how many tokens it has */
    int32_t last_number;
    int32_t last_key_id;
    int64_t signs_until; /* the last key does; never one of a predecessor's */
};

static void token_free(void *data)
{
    LiveToken *token = data;
    g_bytes_unref(token->identifier);
    g_free(token->owner);
    g_free(token);
}

TokenLedger *token_ledger_new(ResourceManager *rm)
{
    TokenLedger *ledger = g_new(TokenLedger, 1);
    *ledger = (TokenLedger){
        .rm = rm,
        .tokens = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, token_free),
        .keys = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free),
        .counts = string_table_new(g_free, g_free),
    };
    return ledger;
}

void token_ledger_free(TokenLedger *ledger)
{
    g_hash_table_unref(ledger->tokens);
    g_hash_table_unref(ledger->keys);
    g_hash_table_unref(ledger->counts);
    g_free(ledger);
}

int64_t token_ledger_count(const TokenLedger *ledger)
{
    return g_hash_table_size(ledger->tokens);
}

int64_t token_ledger_count_of(const TokenLedger *ledger, const char *owner)
{
    const int64_t *count = g_hash_table_lookup(ledger->counts, owner);
    return count != NULL ? *count : 0;
}

static void count(TokenLedger *ledger, const char *owner, int change)
{
    int64_t sum = token_ledger_count_of(ledger, owner) + change;
    if (sum > 0) {
        g_hash_table_insert(ledger->counts, g_strdup(owner), g_memdup2(&sum, sizeof sum));
    } else {
        g_hash_table_remove(ledger->counts, owner);
    }
}

static void store(const TokenLedger *ledger, ChangeKind kind, int32_t number, GBytes *record)
{
    journal_note_change(ledger->rm->journal, (Change){kind, .number = number, .record = record});
}

/* The number after `last` that is not a key of `taken`. It starts again at 1. */
static int32_t next_free(int32_t last, GHashTable *taken)
{
    do {
        last = last < INT32_MAX ? last + 1 : 1;
    } while (g_hash_table_contains(taken, &last));
    return last;
}

/* ---- Keys ---- */

static void remember_key(TokenLedger *ledger, const DelegationKey *given)
{
    Key *key = g_new(Key, 1);
    *key = (Key){.id = given->id, .expiry_time = given->expiry_time};
    hmac_set_key(&key->hmac, given->secret);
    g_hash_table_replace(ledger->keys, &key->id, key);
}

/* A key is made when it is first needed, and outlasts the last token that it can sign. */
static const Key *signing_key(TokenLedger *ledger, int64_t now)
{
    const Conf *conf = ledger->rm->conf;
    if (now >= ledger->signs_until || !g_hash_table_contains(ledger->keys, &ledger->last_key_id)) {
        uint8_t secret[SECRET_SIZE];
        random_fill(secret, sizeof secret);
        ledger->last_key_id = next_free(ledger->last_key_id, ledger->keys);
        ledger->signs_until = now + conf_int(conf, SETTING_TOKEN_KEY_ROLLING_MS);
        DelegationKey key = {ledger->last_key_id,
                             ledger->signs_until + conf_int(conf, SETTING_TOKEN_MAX_LIFETIME_MS),
                             blob_of(secret, sizeof secret)};
        remember_key(ledger, &key);
        store(ledger, CHANGE_TOKEN_KEY, key.id, delegation_key_encode(&key));
    }
    return g_hash_table_lookup(ledger->keys, &ledger->last_key_id);
}

/* ---- Tokens ---- */

static LiveToken *remember_token(TokenLedger *ledger, const Pb__DelegationTokenId *id,
                                 const Key *key, int64_t expiry_time)
{
    LiveToken *token = g_new(LiveToken, 1);
    *token = (LiveToken){
        .identifier = proto_encode_bytes(id),
        .owner = g_strdup(proto_text(id->owner)),
        .number = id->number,
        .expiry_time = expiry_time,
    };
    hmac_sign(&key->hmac, blob_of_bytes(token->identifier), token->password.bytes);
    g_hash_table_insert(ledger->tokens, &token->number, token);
    count(ledger, token->owner, 1);
    return token;
}

void token_ledger_extend(TokenLedger *ledger, LiveToken *token, int64_t expiry_time)
{
    g_autoptr(Arena) arena = arena_new();
    token->expiry_time = expiry_time;
    Pb__SavedToken *saved = proto_new(arena, saved_token);
    saved->id = proto_decode(arena, delegation_token_id, blob_of_bytes(token->identifier), NULL);
    proto_set(saved, expiry_time, expiry_time);
    store(ledger, CHANGE_TOKEN, token->number, proto_encode_bytes(saved));
}

LiveToken *token_ledger_add(TokenLedger *ledger, DelegationClaims *claims, int64_t expiry_time)
{
    g_autoptr(Arena) arena = arena_new();
    const Key *key = signing_key(ledger, claims->issue_time);
    claims->key_id = key->id;
    claims->number = ledger->last_number = next_free(ledger->last_number, ledger->tokens);
    uint32_t counter = GUINT32_TO_BE((uint32_t)claims->number);
    store(ledger, CHANGE_TOKEN_COUNTER, 0, g_bytes_new(&counter, sizeof counter));
    LiveToken *token =
        remember_token(ledger, delegation_claims_to_proto(arena, claims), key, expiry_time);
    token_ledger_extend(ledger, token, expiry_time);
    return token;
}

LiveToken *token_ledger_find(const TokenLedger *ledger, int32_t number, Blob identifier)
{
    LiveToken *token = g_hash_table_lookup(ledger->tokens, &number);
    Blob own = token != NULL ? blob_of_bytes(token->identifier) : blob_of(NULL, 0);
    bool is_same =
        own.len > 0 && own.len == identifier.len && memcmp(own.data, identifier.data, own.len) == 0;
    return is_same ? token : NULL;
}

static void write_off(TokenLedger *ledger, const LiveToken *token)
{
    count(ledger, token->owner, -1);
    store(ledger, CHANGE_TOKEN, token->number, NULL);
}

void token_ledger_remove(TokenLedger *ledger, LiveToken *token)
{
    write_off(ledger, token);
    g_hash_table_remove(ledger->tokens, &token->number);
}

void token_ledger_remove_expired(TokenLedger *ledger, int64_t now)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, ledger->tokens);
    for (LiveToken *token; g_hash_table_iter_next(&walk, NULL, (void **)&token);) {
        if (token->expiry_time < now) {
            write_off(ledger, token);
            g_hash_table_iter_remove(&walk);
        }
    }
    g_hash_table_iter_init(&walk, ledger->keys);
    for (Key *key; g_hash_table_iter_next(&walk, NULL, (void **)&key);) {
        if (key->expiry_time < now) {
            store(ledger, CHANGE_TOKEN_KEY, key->id, NULL);
            g_hash_table_iter_remove(&walk);
        }
    }
}

/* ---- Recovery ---- */

static void recover_key(TokenLedger *ledger, const StoredRecord *stored)
{
    DelegationKey key;
    ledger->last_key_id = MAX(ledger->last_key_id, stored->number);
    if (delegation_key_decode(blob_of_bytes(stored->record), &key, NULL) &&
        key.id == stored->number) {
        remember_key(ledger, &key);
    } else {
        log_error("the stored key %" PRId32 " of delegation tokens is damaged", stored->number);
    }
}

static void recover_token(TokenLedger *ledger, const StoredRecord *stored)
{
    g_autoptr(Arena) arena = arena_new();
    ledger->last_number = MAX(ledger->last_number, stored->number);
    const Pb__SavedToken *saved =
        proto_decode(arena, saved_token, blob_of_bytes(stored->record), NULL);
    if (saved == NULL || saved->id == NULL || saved->id->number != stored->number ||
        *proto_text(saved->id->owner) == '\0') {
        log_error("the stored delegation token %" PRId32 " is damaged", stored->number);
        return;
    }
    const Key *key = g_hash_table_lookup(ledger->keys, &saved->id->key_id);
    if (key == NULL) {
        log_warn("the stored delegation token %" PRId32 " has lost its key", stored->number);
        store(ledger, CHANGE_TOKEN, stored->number, NULL);
    } else if (!g_hash_table_contains(ledger->tokens, &stored->number)) {
        remember_token(ledger, saved->id, key, delegation_time(saved->expiry_time));
    }
}

void token_ledger_recover(TokenLedger *ledger, const StoredTokens *stored)
{
    Blob counter = blob_of_bytes(stored->counter);
    uint32_t last = 0;
    if (counter.len == sizeof last) {
        memcpy(&last, counter.data, sizeof last);
    }
    ledger->last_number = MAX((int32_t)GUINT32_FROM_BE(last), 0);
    for (guint i = 0; i < stored->keys->len; i++) {
        recover_key(ledger, &g_array_index(stored->keys, StoredRecord, i));
    }
    for (guint i = 0; i < stored->tokens->len; i++) {
        recover_token(ledger, &g_array_index(stored->tokens, StoredRecord, i));
    }
}
