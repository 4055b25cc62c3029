#include "rm/tokens/issuer.h"

#include "os/clock.h"
#include "os/log.h"
#include "proto/build.h"
#include "rm/bounds.h"
#include "rm/journal/journal.h"
#include "rm/tokens/ledger.h"
#include "rpc/security.h"

#include <inttypes.h>
#include <openssl/crypto.h>

enum {
    MIN_SWEEP_PAUSE_MS = 1000, /* for those who keep asking at the limit */
};

struct Issuer {
    ResourceManager *rm;
    TokenLedger *ledger;
    Timer *sweep;
    int64_t last_sweep;
};

void issuer_sweep(Issuer *issuer)
{
    issuer->last_sweep = loop_now(issuer->rm->loop);
    token_ledger_remove_expired(issuer->ledger, clock_wall_ms());
}

static void sweep(void *issuer)
{
    issuer_sweep(issuer);
}

Issuer *issuer_new(ResourceManager *rm)
{
    Issuer *issuer = g_new(Issuer, 1);
    *issuer = (Issuer){rm, token_ledger_new(rm), .sweep = timer_new(rm->loop, sweep, issuer)};
    timer_repeat(issuer->sweep, conf_int(rm->conf, SETTING_TOKEN_SWEEP_INTERVAL_MS));
    return issuer;
}

void issuer_free(Issuer *issuer)
{
    if (issuer != NULL) {
        timer_free(issuer->sweep);
        token_ledger_free(issuer->ledger);
        g_free(issuer);
    }
}

void issuer_recover(Issuer *issuer, const StoredTokens *stored)
{
    token_ledger_recover(issuer->ledger, stored);
    issuer_sweep(issuer);
}

/* ---- Finding ---- */

static LiveToken *find(const Issuer *issuer, Arena *arena, Blob identifier,
                       DelegationClaims *claims, GError **error)
{
    if (!delegation_read(arena, RM_TOKEN_KIND, identifier, claims, error)) {
        return NULL;
    }
    LiveToken *token = token_ledger_find(issuer->ledger, claims->number, identifier);
    if (token == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_BAD_TOKEN,
                    "delegation token %" PRId32 " of %.255s is unknown: it was cancelled, has "
                    "expired, or is another cluster's",
                    claims->number, claims->owner);
    }
    return token;
}

static bool check_password(const Password *password, const Pb__Token *given,
                           const DelegationClaims *claims, GError **error)
{
    return (given->password.len == sizeof password->bytes &&
            CRYPTO_memcmp(given->password.data, password->bytes, sizeof password->bytes) == 0) ||
           fail(error, ERROR_BAD_TOKEN, "delegation token %" PRId32 " of %s has a wrong password",
                claims->number, claims->owner);
}

bool issuer_look_up(Issuer *issuer, Arena *arena, Blob identifier, DelegationClaims *claims,
                    Password *password, GError **error)
{
    const LiveToken *token = find(issuer, arena, identifier, claims, error);
    if (token == NULL) {
        return false;
    }
    if (token->expiry_time < clock_wall_ms()) {
        return fail(error, ERROR_BAD_TOKEN, "delegation token %" PRId32 " of %s expired at %s",
                    claims->number, claims->owner, delegation_time_text(token->expiry_time).text);
    }
    *password = token->password;
    return true;
}

bool issuer_verify_text(Issuer *issuer, Arena *arena, const char *text, DelegationClaims *claims,
                        GError **error)
{
    const Pb__Token *token = token_from_text(arena, text, error);
    Password password;
    return token != NULL &&
           issuer_look_up(issuer, arena, token->identifier, claims, &password, error) &&
           check_password(&password, token, claims, error);
}

/* ---- Issuing ---- */

static bool check_counts(const Issuer *issuer, const char *owner, GError **error)
{
    int64_t most = conf_int(issuer->rm->conf, SETTING_MAX_TOKENS);
    int64_t most_each = conf_int(issuer->rm->conf, SETTING_MAX_TOKENS_PER_USER);
    if (token_ledger_count_of(issuer->ledger, owner) >= most_each) {
        return fail(error, ERROR_LIMIT, "%s has %" PRId64 " delegation tokens already (%s)", owner,
                    most_each, setting_name(SETTING_MAX_TOKENS_PER_USER));
    }
    return token_ledger_count(issuer->ledger) < most ||
           fail(error, ERROR_LIMIT, "%" PRId64 " delegation tokens are out already (%s)", most,
                setting_name(SETTING_MAX_TOKENS));
}

static bool make_room(Issuer *issuer, const char *owner, GError **error)
{
    if (!check_counts(issuer, owner, NULL) &&
        loop_now(issuer->rm->loop) - issuer->last_sweep >= MIN_SWEEP_PAUSE_MS) {
        issuer_sweep(issuer);
    }
    return check_counts(issuer, owner, error);
}

static const char *shorten_renewer(const Issuer *issuer, Arena *arena, const char *renewer,
                                   GError **error)
{
    if (*renewer == '\0') {
        return "";
    }
    g_autofree char *name = rpc_security_shorten(issuer->rm->daemon->security, renewer, error);
    if (name == NULL) {
        g_prefix_error(error, "the token's renewer: ");
    }
    return arena_strdup(arena, name);
}

static int64_t next_expiry(const Issuer *issuer, const DelegationClaims *claims, int64_t now)
{
    return MIN(now + conf_int(issuer->rm->conf, SETTING_TOKEN_RENEW_INTERVAL_MS), claims->max_time);
}

bool issuer_issue(Issuer *issuer, Arena *arena, const Requester *requester, const char *renewer,
                  IssuedToken *issued, GError **error)
{
    const char *short_renewer = shorten_renewer(issuer, arena, renewer, error);
    if (short_renewer == NULL || !journal_check_reachable(issuer->rm->journal, error) ||
        !check_length("the owner's name", requester->principal, NAME_RULES_MAX_PRINCIPAL_BYTES,
                      error) ||
        !make_room(issuer, requester->principal, error)) {
        return false;
    }
    int64_t now = clock_wall_ms();
    int64_t life_ms = conf_int(issuer->rm->conf, SETTING_TOKEN_MAX_LIFETIME_MS);
    issued->claims = (DelegationClaims){
        .owner = arena_strdup(arena, requester->principal),
        .renewer = short_renewer,
        .real_user = arena_strdup(arena, proto_text(requester->real_principal)),
        .issue_time = now,
        .max_time = delegation_time(now + life_ms),
    };
    issued->expiry_time = next_expiry(issuer, &issued->claims, now);
    const LiveToken *live = token_ledger_add(issuer->ledger, &issued->claims, issued->expiry_time);
    Pb__Token *token = issued->token = proto_new(arena, token);
    token->identifier = blob_copy(arena, blob_of_bytes(live->identifier));
    token->password = blob_copy(arena, blob_of(live->password.bytes, sizeof live->password.bytes));
    token->kind = RM_TOKEN_KIND;
    token->service = "";
    log_info("issued delegation token %" PRId32 " to %s, with the renewer \"%s\"", live->number,
             live->owner, short_renewer);
    return true;
}

/* ---- Renewing and cancelling ---- */

static bool is_renewer(const Requester *requester, const DelegationClaims *claims)
{
    return *claims->renewer != '\0' && g_str_equal(requester->user, claims->renewer);
}

/* As in Hadoop, the daemon's own principal stands in for any renewer. */
static bool is_this_daemon(const Issuer *issuer, const Requester *requester)
{
    const KerberosLogin *login = rpc_security_or_open(issuer->rm->daemon->security)->login;
    return requester == NULL ||
           (login != NULL && g_str_equal(requester->principal, kerberos_login_principal(login)));
}

bool issuer_renew(Issuer *issuer, const Requester *requester, const Pb__Token *token,
                  int64_t *expiry_time, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    DelegationClaims claims;
    LiveToken *live = find(issuer, arena, token->identifier, &claims, error);
    if (live == NULL || !check_password(&live->password, token, &claims, error)) {
        return false;
    }
    int64_t now = clock_wall_ms();
    if (claims.max_time < now) {
        return fail(error, ERROR_BAD_TOKEN,
                    "delegation token %" PRId32 " of %s reached its maximum life at %s",
                    claims.number, claims.owner, delegation_time_text(claims.max_time).text);
    }
    if (*claims.renewer == '\0') {
        return fail(error, ERROR_DENIED, "delegation token %" PRId32 " of %s has no renewer",
                    claims.number, claims.owner);
    }
    if (!is_this_daemon(issuer, requester) && !is_renewer(requester, &claims)) {
        return fail(error, ERROR_DENIED,
                    "%s may not renew delegation token %" PRId32 " of %s, whose renewer is %s",
                    requester->user, claims.number, claims.owner, claims.renewer);
    }
    if (!journal_check_reachable(issuer->rm->journal, error)) {
        return false;
    }
    *expiry_time = next_expiry(issuer, &claims, now);
    token_ledger_extend(issuer->ledger, live, *expiry_time);
    return true;
}

/* As in Hadoop, an owner or a renewer needs only the identifier: the password may be lost. */
static bool check_canceller(const LiveToken *live, const Requester *requester,
                            const Pb__Token *token, const DelegationClaims *claims, GError **error)
{
    if (requester == NULL) {
        return check_password(&live->password, token, claims, error);
    }
    return g_str_equal(requester->principal, claims->owner) || is_renewer(requester, claims) ||
           fail(error, ERROR_DENIED,
                "%s may not cancel delegation token %" PRId32 ": only %s and its renewer may",
                requester->principal, claims->number, claims->owner);
}

bool issuer_cancel(Issuer *issuer, const Requester *requester, const Pb__Token *token,
                   GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    DelegationClaims claims;
    /* While the store is away, "unknown" could tell of a cancellation that is not stored. */
    LiveToken *live = journal_check_reachable(issuer->rm->journal, error)
                          ? find(issuer, arena, token->identifier, &claims, error)
                          : NULL;
    if (live == NULL || !check_canceller(live, requester, token, &claims, error)) {
        return false;
    }
    token_ledger_remove(issuer->ledger, live);
    if (requester != NULL) {
        log_info("%s cancelled delegation token %" PRId32 " of %s", requester->principal,
                 claims.number, claims.owner);
    }
    return true;
}
