#include "rm/tokens/holding.h"

#include "auth/credentials.h"

#include <openssl/crypto.h>

/* As in Hadoop, an empty renewer is how a client says that a token is to be left alone. */
bool holding_wants(const Conf *conf, const Pb__Token *token)
{
    g_autoptr(Arena) arena = arena_new();
    DelegationClaims claims;
    return renewal_knows_kind(conf, token->kind) &&
           (!delegation_read(arena, token->kind, token->identifier, &claims, NULL) ||
            *claims.renewer != '\0');
}

/* It covers the password, so that only who has a token can share in its fate. */
static char *fingerprint(const Pb__Token *token)
{
    g_autoptr(Arena) arena = arena_new();
    Blob bytes = credentials_encode_token(arena, token);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes.data, bytes.len);
}

static bool blob_is_same(Blob one, Blob other)
{
    return one.len == other.len && CRYPTO_memcmp(one.data, other.data, one.len) == 0;
}

static void tell_holders(Renewal *renewal)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, renewal->holders);
    for (Holding *holding; g_hash_table_iter_next(&walk, (void **)&holding, NULL);) {
        timer_start(holding->review, 0);
    }
}

static const char *find_waiter(const Renewal *renewal)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, renewal->holders);
    for (const Holding *holding; g_hash_table_iter_next(&walk, (void **)&holding, NULL);) {
        if (!holding->is_admitted && !holding->has_ended) {
            return holding->user;
        }
    }
    return NULL;
}

static const RenewalHooks HOOKS = {tell_holders, find_waiter};

/* A cancellation that still waits for the issuer would take the token from under a new holder. */
static void call_off_cancellation(Renewer *renewer, const Pb__Token *token)
{
    list_for_each (&renewer->cancelling, Renewal, link, renewal) {
        const Pb__Token *old = renewal->token;
        if (blob_is_same(old->identifier, token->identifier) &&
            blob_is_same(old->password, token->password) && g_str_equal(old->kind, token->kind) &&
            g_str_equal(old->service, token->service)) {
            renewal_free(renewal);
        }
    }
}

Renewal *holding_take(Holding *holding, const Pb__Token *token)
{
    Renewer *renewer = holding->renewer;
    g_autofree char *key = fingerprint(token);
    Renewal *renewal = g_hash_table_lookup(renewer->renewals, key);
    if (renewal == NULL) {
        call_off_cancellation(renewer, token);
        renewal = renewal_new(renewer->rm, token, &HOOKS);
        g_hash_table_insert(renewer->renewals, g_steal_pointer(&key), renewal);
    }
    renewal_verify(renewal);
    return g_hash_table_add(renewal->holders, holding) ? renewal : NULL;
}

void holding_drop(Holding *holding, Renewal *renewal)
{
    Renewer *renewer = holding->renewer;
    g_hash_table_remove(renewal->holders, holding);
    if (g_hash_table_size(renewal->holders) > 0) {
        return;
    }
    g_autofree char *key = fingerprint(renewal->token);
    g_hash_table_remove(renewer->renewals, key);
    /* Issuers check no password when a renewer cancels. Only a renewal shows that it is genuine. */
    if (renewal->expiry_time != 0 && renewal->has_served && !renewal->is_kept) {
        renewal_cancel(renewal, &renewer->cancelling);
    } else {
        renewal_free(renewal);
    }
}
