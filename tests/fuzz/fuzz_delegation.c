/* The input as a token's identifier, a stored key, a stored token, a token's URL form, and the
 * output of `hadoop dtutil`. What can be read is written as something that reads the same. */
#include "auth/delegation.h"
#include "fuzz.h"
#include "os/log.h"
#include "rm/tokens/dtutil.h"
#include "rm/tokens/ledger.h"

static void read_identifier(Arena *arena, const char *kind, Blob bytes)
{
    DelegationClaims claims;
    DelegationClaims again;
    if (!delegation_read(arena, kind, bytes, &claims, NULL)) {
        return;
    }
    g_assert_true(g_str_has_suffix(delegation_time_text(claims.max_time).text, "Z"));
    Blob encoded = proto_encode(arena, delegation_claims_to_proto(arena, &claims));
    if (delegation_read(arena, RM_TOKEN_KIND, encoded, &again, NULL)) {
        g_assert_cmpstr(again.renewer, ==, claims.renewer);
        g_assert_cmpint(again.max_time, ==, claims.max_time);
    }
}

/* The input stands for key 2 and token 1, beside a sound key 1. */
static void recover(Blob bytes)
{
    g_autoptr(GBytes) record = g_bytes_new(bytes.data, bytes.len);
    g_autoptr(GBytes) key = delegation_key_encode(&(DelegationKey){1, 1, blob_of("key", 3)});
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(StoredRecord));
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(StoredRecord));
    g_array_append_vals(keys, (StoredRecord[]){{1, key}, {2, record}}, 2);
    g_array_append_vals(tokens, (StoredRecord[]){{1, record}, {1, record}}, 2);
    ResourceManager rm = {0};
    TokenLedger *ledger = token_ledger_new(&rm);
    token_ledger_recover(ledger, &(StoredTokens){keys, tokens, record});
    g_assert_cmpint(token_ledger_count(ledger), <=, 1);
    token_ledger_remove_expired(ledger, INT64_MAX);
    g_assert_cmpint(token_ledger_count(ledger), ==, 0);
    token_ledger_free(ledger);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    log_set_level(LOG_LEVEL_ERROR + 1);
    read_identifier(arena, RM_TOKEN_KIND, blob_of(data, size));
    read_identifier(arena, "kms-dt", blob_of(data, size));
    recover(blob_of(data, size));

    const char *text = arena_strndup(arena, data, size);
    const Pb__Token *token = token_from_text(arena, text, NULL);
    if (token != NULL) {
        const char *once = token_to_text(arena, token);
        g_assert_cmpstr(token_to_text(arena, token_from_text(arena, once, NULL)), ==, once);
    }
    g_assert_cmpint(dtutil_read_expiry(text), >=, 0);
    g_error_free(dtutil_read_failure(text, 1));
    return 0;
}
