#include "rm/tokens/renewal.h"

#include "fs/delegation.h"
#include "os/clock.h"
#include "os/log.h"
#include "rm/bounds.h"
#include "rm/role.h"
#include "rm/tokens/dtutil.h"
#include "rm/tokens/errand.h"
#include "rm/tokens/issuer.h"

#include <inttypes.h>

enum {
    FIRST_PAUSE_MS = 250,
    MIN_INTERVAL_MS = 100,
    BLIND_INTERVAL_MS = 60 * 60 * 1000, /* for an issuer that does not tell when a token expires */
};

static bool is_own(const Renewal *renewal)
{
    return g_str_equal(renewal->token->kind, RM_TOKEN_KIND);
}

static bool is_native(const char *kind)
{
    return g_str_equal(kind, HDFS_TOKEN_KIND) || g_str_equal(kind, RM_TOKEN_KIND);
}

bool renewal_knows_kind(const Conf *conf, const char *kind)
{
    return is_native(kind) || g_strv_contains(conf_list(conf, SETTING_RENEWER_HADOOP_KINDS), kind);
}

int64_t renewal_next_pause(const Conf *conf, int64_t last_ms)
{
    return MIN(MAX(last_ms * 2, FIRST_PAUSE_MS), conf_int(conf, SETTING_RENEWER_RETRY_INTERVAL_MS));
}

/* A token with a short life is not in its last hours from the start. */
int64_t renewal_last_hours(const Renewal *renewal)
{
    const DelegationClaims *claims = &renewal->claims;
    int64_t span_ms = MIN(conf_int(renewal->rm->conf, SETTING_RENEWER_LAST_HOURS_MS),
                          (claims->max_time - claims->issue_time) / 2);
    return claims->max_time > 0 ? claims->max_time - MAX(span_ms, 0) : TIME_NEVER;
}

static bool has_outlived(const Renewal *renewal, int64_t time)
{
    return renewal->claims.max_time > 0 && time >= renewal->claims.max_time;
}

static void retry(Renewal *renewal)
{
    renewal->pause_ms = renewal_next_pause(renewal->rm->conf, renewal->pause_ms);
    timer_start(renewal->timer, renewal->pause_ms);
}

/* ---- Renewing ---- */

/* The last quarter is left for retries. An expiry in the past means that the clocks differ. */
static void take_expiry(Renewal *renewal, int64_t told)
{
    int64_t now = clock_wall_ms();
    int64_t precision_ms = is_native(renewal->token->kind) ? 0 : DTUTIL_PRECISION_MS;
    renewal->expiry_time = told != 0 ? delegation_time(told) : now + BLIND_INTERVAL_MS;
    renewal->state = RENEWAL_GOOD;
    renewal->pause_ms = 0;
    if (told != 0) {
        log_info("renewed %s until %s", renewal->name, delegation_time_text(told).text);
    } else {
        log_warn(
            "`hadoop dtutil` told no expiry of %s: its class path may lack a renewer of that kind",
            renewal->name);
    }
    if (!has_outlived(renewal, told != 0 ? renewal->expiry_time + precision_ms : now)) {
        int64_t left_ms = renewal->expiry_time - now;
        timer_start(renewal->timer,
                    left_ms > 0 ? MAX(left_ms / 4 * 3, MAX(MIN_INTERVAL_MS, precision_ms / 2))
                                : conf_int(renewal->rm->conf, SETTING_RENEWER_RETRY_INTERVAL_MS));
    }
}

/* A refusal may be of this daemon's login, which can be mended, and not of the token. */
static void take_failure(Renewal *renewal, const GError *error)
{
    ErrorCode code = error_code(error);
    bool is_final = code == ERROR_BAD_TOKEN || has_outlived(renewal, clock_wall_ms());
    RenewalState state = code == ERROR_UNREACHABLE && !is_final ? RENEWAL_AWAY : RENEWAL_REFUSED;
    renewal->trouble = g_strdup(text_tail(error->message, MAX_NAME_BYTES));
    log_at(state != renewal->state || is_final ? LOG_LEVEL_WARN : LOG_LEVEL_DEBUG,
           "cannot renew %s: %s", renewal->name, renewal->trouble);
    renewal->state = state;
    if (!is_final) {
        retry(renewal);
    }
}

static void take_renewal(const ErrandResult *result, void *data)
{
    Renewal *renewal = data;
    renewal->errand = NULL;
    g_clear_pointer(&renewal->trouble, g_free);
    if (result->error != NULL) {
        take_failure(renewal, result->error);
    } else if (result->is_untrusted) {
        renewal->state = RENEWAL_UNTRUSTED;
        log_warn("%s is not renewed: its service is not in %s", renewal->name,
                 setting_name(SETTING_RENEWER_SERVICES));
    } else {
        take_expiry(renewal, result->expiry_time);
    }
    renewal->hooks->tried(renewal);
}

static void renew(Renewal *renewal)
{
    if (!is_own(renewal)) {
        const char *waiter =
            renewal->state != RENEWAL_GOOD ? renewal->hooks->find_waiter(renewal) : NULL;
        ErrandOrder order = {ERRAND_RENEW, renewal->token, waiter, take_renewal, renewal};
        renewal->is_awaited = waiter != NULL;
        renewal->errand = token_errand_start(renewal->rm, &order);
        return;
    }
    g_autoptr(GError) error = NULL;
    ErrandResult result = {0};
    issuer_renew(renewal->rm->issuer, NULL, renewal->token, &result.expiry_time, &error);
    result.error = error;
    take_renewal(&result, renewal);
}

/* ---- Cancelling ---- */

static void take_cancellation(const ErrandResult *result, void *data)
{
    Renewal *renewal = data;
    renewal->errand = NULL;
    if (result->error == NULL) {
        log_info("cancelled %s", renewal->name);
    } else if (error_code(result->error) == ERROR_UNREACHABLE &&
               renewal->pause_ms < conf_int(renewal->rm->conf, SETTING_RENEWER_RETRY_INTERVAL_MS)) {
        retry(renewal);
        return;
    } else {
        /* Its application may have cancelled it already. */
        log_at(error_code(result->error) == ERROR_BAD_TOKEN ? LOG_LEVEL_INFO : LOG_LEVEL_WARN,
               "cannot cancel %s: %s", renewal->name, result->error->message);
    }
    renewal_free(renewal);
}

static void cancel(Renewal *renewal)
{
    if (!is_own(renewal)) {
        ErrandOrder order = {ERRAND_CANCEL, renewal->token, NULL, take_cancellation, renewal};
        renewal->errand = token_errand_start(renewal->rm, &order);
        return;
    }
    g_autoptr(GError) error = NULL;
    issuer_cancel(renewal->rm->issuer, NULL, renewal->token, &error);
    take_cancellation(&(ErrandResult){.error = error}, renewal);
}

void renewal_cancel(Renewal *renewal, List *cancelling)
{
    token_errand_abandon(g_steal_pointer(&renewal->errand));
    list_append(cancelling, &renewal->link);
    renewal->pause_ms = 0;
    timer_start(renewal->timer, 0);
}

/* ---- Its life ---- */

static void act(void *data)
{
    Renewal *renewal = data;
    if (!role_may_act(renewal->rm->daemon)) {
        timer_start(renewal->timer, FIRST_PAUSE_MS);
    } else if (link_is_listed(&renewal->link)) {
        cancel(renewal);
    } else {
        renew(renewal);
    }
}

Renewal *renewal_new(ResourceManager *rm, const Pb__Token *token, const RenewalHooks *hooks)
{
    Arena *arena = arena_new();
    Renewal *renewal = g_new(Renewal, 1);
    *renewal = (Renewal){
        .token = token_copy(arena, token),
        .holders = g_hash_table_new(NULL, NULL),
        .rm = rm,
        .hooks = hooks,
        .arena = arena,
        .timer = timer_new(rm->loop, act, renewal),
    };
    if (!delegation_read(arena, token->kind, token->identifier, &renewal->claims, NULL)) {
        renewal->claims = (DelegationClaims){.owner = "", .renewer = "", .real_user = ""};
    }
    renewal->name = arena_printf(arena, "the %s %" PRId32 " of %.255s at %.255s", token->kind,
                                 renewal->claims.number, renewal->claims.owner, token->service);
    timer_start(renewal->timer, 0);
    return renewal;
}

void renewal_verify(Renewal *renewal)
{
    bool is_good = renewal->state == RENEWAL_GOOD && renewal->expiry_time > clock_wall_ms();
    if (is_good || renewal->state == RENEWAL_UNTRUSTED) {
        return;
    }
    renewal->state = RENEWAL_UNTRIED;
    if (renewal->errand != NULL && !renewal->is_awaited &&
        !token_errand_has_begun(renewal->errand)) {
        token_errand_abandon(g_steal_pointer(&renewal->errand));
    }
    if (renewal->errand == NULL) {
        timer_start(renewal->timer, 0);
    }
}

void renewal_free(Renewal *renewal)
{
    token_errand_abandon(renewal->errand);
    link_remove(&renewal->link);
    timer_free(renewal->timer);
    g_hash_table_unref(renewal->holders);
    g_free(renewal->trouble);
    arena_free(renewal->arena);
    g_free(renewal);
}
