#include "rm/tokens/system_token.h"

#include "auth/credentials.h"
#include "fs/delegation.h"
#include "os/clock.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/bounds.h"
#include "rm/tokens/errand.h"

static bool is_on(const Renewer *renewer)
{
    return conf_bool(renewer->rm->conf, SETTING_RENEWER_MAKES_TOKENS);
}

static void replace(Holding *holding, const Pb__Token *token)
{
    SystemToken *system = &holding->system;
    Renewal *renewal = holding_take(holding, token);
    if (renewal == NULL) {
        return;
    }
    if (system->renewal != NULL) {
        system->renewal->is_kept = true; /* a node may be using it, and it ends soon anyway */
        holding_drop(holding, system->renewal);
    }
    system->renewal = renewal;
    renewal->has_served = true;
    holding->renewer->sequence++;
    log_info("got %s for %s", renewal->name, app_id_text(holding->app).text);
}

/*
 * Even after a success the next try waits, lest a NameNode's odd tokens be asked for without end.
 */
static void take_token(const ErrandResult *result, void *data)
{
    Holding *holding = data;
    const ResourceManager *rm = holding->renewer->rm;
    SystemToken *system = &holding->system;
    int64_t now = loop_now(rm->loop);
    system->errand = NULL;
    bool has_gone_well =
        result->token != NULL && system->renewal != NULL && system->renewal->state == RENEWAL_GOOD;
    system->pause_ms = renewal_next_pause(rm->conf, has_gone_well ? 0 : system->pause_ms);
    system->next_try = now + system->pause_ms;
    if (result->error != NULL && system->trouble == NULL) {
        log_warn("cannot get an HDFS token of %s for %s: %s", holding->user,
                 app_id_text(holding->app).text, result->error->message);
    }
    g_clear_pointer(&system->trouble, g_free);
    if (result->error != NULL) {
        system->trouble = g_strdup(text_tail(result->error->message, MAX_NAME_BYTES));
    } else if (result->token != NULL) {
        replace(holding, result->token);
    } else {
        system->next_try = TIME_NEVER;
    }
    if (system->spread_by == 0) {
        int64_t heartbeat_ms = cluster_config(rm->cluster)->heartbeat_ms;
        system->spread_by = system->renewal != NULL ? now + 2 * heartbeat_ms : now;
    }
    timer_start(holding->review, 0);
}

static int64_t end_of_use(const Renewal *renewal)
{
    return renewal->state == RENEWAL_REFUSED ? 0 : renewal_last_hours(renewal);
}

/* By the wall clock. */
static int64_t due_time(const Holding *holding)
{
    if (holding->system.renewal != NULL) {
        return end_of_use(holding->system.renewal);
    }
    int64_t due = holding->has_hdfs_token ? TIME_NEVER : 0;
    for (guint i = 0; holding->is_admitted && i < holding->renewals->len; i++) {
        const Renewal *renewal = holding->renewals->pdata[i];
        if (g_str_equal(renewal->token->kind, HDFS_TOKEN_KIND)) {
            due = MIN(due, end_of_use(renewal));
        }
    }
    return due;
}

int64_t system_token_review(Holding *holding)
{
    const ResourceManager *rm = holding->renewer->rm;
    SystemToken *system = &holding->system;
    if (!is_on(holding->renewer) || system->errand != NULL) {
        return TIME_NEVER;
    }
    int64_t now = loop_now(rm->loop);
    int64_t due = due_time(holding);
    due = due != TIME_NEVER ? MAX(now + (due - clock_wall_ms()), system->next_try) : TIME_NEVER;
    if (due > now) {
        return system->spread_by > now ? MIN(system->spread_by, due) : due;
    }
    ErrandOrder order = {ERRAND_GET, NULL, holding->user, take_token, holding};
    system->errand = token_errand_start(rm, &order);
    return TIME_NEVER;
}

bool system_token_is_awaited(const Holding *holding)
{
    int64_t spread_by = holding->system.spread_by;
    return is_on(holding->renewer) && !holding->has_hdfs_token &&
           (spread_by == 0 || loop_now(holding->renewer->rm->loop) < spread_by);
}

/* A node keeps only the last list that it was sent, so each has them all. */
void system_tokens_tell_node(const Renewer *renewer, const Pb__HeartbeatRequest *request,
                             Pb__HeartbeatReply *reply, Arena *arena)
{
    if (!is_on(renewer) || request->token_sequence == renewer->sequence) {
        return;
    }
    proto_set(reply, token_sequence, renewer->sequence);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, renewer->holdings);
    for (const Holding *holding; g_hash_table_iter_next(&walk, NULL, (void **)&holding);) {
        if (holding->system.renewal == NULL) {
            continue;
        }
        Pb__Credentials *credentials = proto_new(arena, credentials);
        credentials_put_token(arena, credentials, (Pb__Token *)holding->system.renewal->token);
        Pb__AppCredentials *entry = proto_new(arena, app_credentials);
        entry->app = app_id_to_proto(arena, holding->app);
        proto_set(entry, credentials, credentials_encode(arena, credentials));
        proto_append(arena, reply, app_credentials, entry);
    }
}
