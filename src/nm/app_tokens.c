#include "nm/app_tokens.h"

#include "auth/credentials.h"
#include "auth/kerberos.h"
#include "nm/keep.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"

typedef struct {
    AppId app;
    bool is_here;
    GBytes *own; /* only log aggregation needs them after their container; or NULL */
    GBytes *granted;
} Wallet;

struct AppTokens {
    NodeManager *nm;
    GHashTable *wallets; /* by AppId */
};

static void wallet_free(void *data)
{
    Wallet *wallet = data;
    g_clear_pointer(&wallet->own, g_bytes_unref);
    g_clear_pointer(&wallet->granted, g_bytes_unref);
    g_free(wallet);
}

AppTokens *app_tokens_new(NodeManager *nm)
{
    AppTokens *tokens = g_new(AppTokens, 1);
    *tokens = (AppTokens){nm, g_hash_table_new_full(app_id_hash, app_id_equal, NULL, wallet_free)};
    return tokens;
}

void app_tokens_free(AppTokens *tokens)
{
    g_hash_table_unref(tokens->wallets);
    g_free(tokens);
}

static Wallet *wallet_of(AppTokens *tokens, AppId app)
{
    Wallet *wallet = g_hash_table_lookup(tokens->wallets, &app);
    if (wallet == NULL) {
        wallet = g_new(Wallet, 1);
        *wallet = (Wallet){.app = app};
        g_hash_table_insert(tokens->wallets, &wallet->app, wallet);
    }
    return wallet;
}

static void replace(GBytes **place, Blob bytes)
{
    g_clear_pointer(place, g_bytes_unref);
    *place = bytes.len > 0 ? g_bytes_new(bytes.data, bytes.len) : NULL;
}

static void keep_wallet(const AppTokens *tokens, const Wallet *wallet)
{
    if (wallet->is_here && (wallet->own != NULL || wallet->granted != NULL)) {
        Pb__KeptTokens kept = PB__KEPT_TOKENS__INIT;
        proto_set(&kept, own, blob_of_bytes(wallet->own));
        proto_set(&kept, granted, blob_of_bytes(wallet->granted));
        state_put(tokens->nm->state, KEPT_TOKENS, app_id_text(wallet->app).text, &kept);
    }
}

/* In an open cluster nobody renews a token, and logs go up under the user's name. */
void app_tokens_adopt(AppTokens *tokens, AppId app, Blob credentials)
{
    Wallet *wallet = wallet_of(tokens, app);
    if (!wallet->is_here) {
        wallet->is_here = true;
        bool is_needed = tokens->nm->aggregation != NULL && kerberos_is_enabled(tokens->nm->conf);
        replace(&wallet->own, is_needed ? credentials : (Blob){0});
        keep_wallet(tokens, wallet);
    }
}

static gboolean is_elsewhere(G_GNUC_UNUSED gpointer app, gpointer wallet,
                             G_GNUC_UNUSED gpointer data)
{
    return !((Wallet *)wallet)->is_here;
}

static bool take_grant(AppTokens *tokens, const Pb__AppCredentials *grant, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    AppId app;
    if (!app_id_from_proto(grant->app, &app, error) ||
        credentials_decode(arena, grant->credentials, error) == NULL) {
        return false;
    }
    Wallet *wallet = wallet_of(tokens, app);
    replace(&wallet->granted, grant->credentials);
    keep_wallet(tokens, wallet);
    return true;
}

void app_tokens_follow(AppTokens *tokens, const Pb__HeartbeatReply *reply)
{
    if (reply->n_app_credentials > 0) { /* then they are all there are */
        g_hash_table_foreach_remove(tokens->wallets, is_elsewhere, NULL);
    }
    for (size_t i = 0; i < reply->n_app_credentials; i++) {
        g_autoptr(GError) error = NULL;
        if (!take_grant(tokens, reply->app_credentials[i], &error)) {
            log_warn("Tokens from the ResourceManager are ignored: %s", error->message);
        }
    }
}

static bool supersedes(const Pb__Credentials *newer, const Pb__Credentials__Entry *old)
{
    for (size_t i = 0; i < newer->n_tokens; i++) {
        const Pb__Credentials__Entry *entry = newer->tokens[i];
        if (g_str_equal(entry->alias, old->alias) ||
            (g_str_equal(entry->token->kind, old->token->kind) &&
             g_str_equal(entry->token->service, old->token->service))) {
            return true;
        }
    }
    return false;
}

static Blob overlay(Blob own, const Wallet *wallet, Arena *arena)
{
    if (wallet == NULL || wallet->granted == NULL) {
        return own;
    }
    Pb__Credentials *all = credentials_decode(arena, own, NULL);
    const Pb__Credentials *newer = credentials_decode(arena, blob_of_bytes(wallet->granted), NULL);
    if (all == NULL || newer == NULL) {
        return own;
    }
    const Pb__Credentials older = *all;
    all->n_tokens = 0;
    all->tokens = NULL;
    for (size_t i = 0; i < newer->n_tokens; i++) {
        proto_append(arena, all, tokens, newer->tokens[i]);
    }
    for (size_t i = 0; i < older.n_tokens; i++) {
        if (!supersedes(newer, older.tokens[i])) {
            proto_append(arena, all, tokens, older.tokens[i]);
        }
    }
    return credentials_encode(arena, all);
}

Blob app_tokens_for_logs(const AppTokens *tokens, AppId app, Arena *arena)
{
    const Wallet *wallet = g_hash_table_lookup(tokens->wallets, &app);
    return wallet != NULL ? overlay(blob_of_bytes(wallet->own), wallet, arena) : (Blob){0};
}

Blob app_tokens_for_download(const AppTokens *tokens, AppId app, Blob containers, Arena *arena)
{
    return overlay(containers, g_hash_table_lookup(tokens->wallets, &app), arena);
}

void app_tokens_forget(AppTokens *tokens, AppId app)
{
    g_hash_table_remove(tokens->wallets, &app);
    keep_no_longer(tokens->nm, KEPT_TOKENS, app_id_text(app));
}

void app_tokens_restore(AppTokens *tokens, AppId app, const Pb__KeptTokens *kept)
{
    Wallet *wallet = wallet_of(tokens, app);
    wallet->is_here = true;
    replace(&wallet->own, kept->own);
    replace(&wallet->granted, kept->granted);
}
