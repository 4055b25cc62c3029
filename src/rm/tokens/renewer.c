#include "rm/tokens/holding.h"

#include "auth/credentials.h"
#include "core/hash.h"
#include "fs/delegation.h"
#include "os/clock.h"
#include "os/log.h"
#include "proto/convert.h"
#include "rm/apps.h"
#include "rm/role.h"
#include "rm/tokens/errand.h"
#include "rm/tokens/system_token.h"

#include <string.h>

enum {
    DOUBT_RETRY_MS = 250,
    MAX_WARNINGS = 5, /* in one application's diagnostics */
};

static Holding *find(const Renewer *renewer, AppId app)
{
    return renewer != NULL ? g_hash_table_lookup(renewer->holdings, &app) : NULL;
}

/* One at a time, since a callback may end other waits. */
static void end_waits(List *waits, const GError *error)
{
    for (TokenWait *wait; (wait = list_first(waits, TokenWait, link)) != NULL;) {
        link_remove(&wait->link);
        wait->done(error, wait->data);
    }
}

/* ---- Admission ---- */

static const Renewal *first_in_state(const Holding *holding, RenewalState state)
{
    for (guint i = 0; i < holding->renewals->len; i++) {
        const Renewal *renewal = holding->renewals->pdata[i];
        if (renewal->state == state) {
            return renewal;
        }
    }
    return NULL;
}

static void admit(Holding *holding)
{
    holding->is_admitted = true;
    for (guint i = 0; i < holding->renewals->len; i++) {
        Renewal *renewal = holding->renewals->pdata[i];
        renewal->has_served = true;
    }
    end_waits(&holding->first_tries, NULL);
    end_waits(&holding->admissions, NULL);
}

/* Scripts look for Hadoop's first words. */
static void reject(Holding *holding, const Renewal *culprit)
{
    ResourceManager *rm = holding->renewer->rm;
    g_autofree char *why =
        g_strdup_printf("Failed to renew token: %s: %s", culprit->name, culprit->trouble);
    cluster_fail_app(rm->cluster, cluster_find_app(rm->cluster, holding->app), why,
                     rm_event_time(rm));
    if (!holding->has_ended) {
        admit(holding); /* an unmanaged master has not waited, and is done already */
    }
}

/* Gives when to look again. */
static int64_t judge(Holding *holding, int64_t now)
{
    const Conf *conf = holding->renewer->rm->conf;
    int64_t patience_end = holding->since + conf_int(conf, SETTING_RENEWER_RETRIES) *
                                                conf_int(conf, SETTING_RENEWER_RETRY_INTERVAL_MS);
    int64_t reply_due = holding->since + RENEWER_MAX_REPLY_DELAY_MS;
    const Renewal *refused = first_in_state(holding, RENEWAL_REFUSED);
    const Renewal *away = first_in_state(holding, RENEWAL_AWAY);
    bool is_tried = first_in_state(holding, RENEWAL_UNTRIED) == NULL;
    if (refused != NULL || (away != NULL && now >= patience_end)) {
        reject(holding, refused != NULL ? refused : away);
        return now;
    }
    if (is_tried && away == NULL && !system_token_is_awaited(holding)) {
        admit(holding);
        return now;
    }
    if (is_tried || now >= reply_due) {
        end_waits(&holding->first_tries, NULL);
    }
    return MIN(now < reply_due ? reply_due : TIME_NEVER, away != NULL ? patience_end : TIME_NEVER);
}

bool renewer_await_first_try(Renewer *renewer, AppId app, TokenWait *wait)
{
    Holding *holding = find(renewer, app);
    if (holding == NULL || holding->is_admitted) {
        return false;
    }
    list_append(&holding->first_tries, &wait->link);
    timer_start(holding->review, 0);
    return true;
}

bool renewer_await_admission(Renewer *renewer, AppId app, TokenWait *wait)
{
    Holding *holding = find(renewer, app);
    if (holding == NULL || holding->is_admitted) {
        return false;
    }
    list_append(&holding->admissions, &wait->link);
    return true;
}

/* ---- Warnings ---- */

static const char *warning_of(const Holding *holding, const Renewal *renewal, Arena *arena)
{
    if (renewal->state == RENEWAL_UNTRUSTED) {
        return arena_printf(arena, "%s is not renewed, since its service is not in %s.",
                            renewal->name, setting_name(SETTING_RENEWER_SERVICES));
    }
    if (renewal->trouble != NULL) {
        return arena_printf(arena, "%s cannot be renewed%s: %s", renewal->name,
                            holding->is_admitted ? "" : ", and the master waits for that",
                            renewal->trouble);
    }
    if (renewal->state == RENEWAL_UNTRIED && !holding->is_admitted &&
        loop_now(renewal->rm->loop) >= holding->since + RENEWER_MAX_REPLY_DELAY_MS) {
        return arena_printf(arena, "%s is yet to be renewed, and the master waits for that.",
                            renewal->name);
    }
    int64_t now = clock_wall_ms();
    if (renewal->state != RENEWAL_GOOD || now < renewal_last_hours(renewal)) {
        return NULL;
    }
    return arena_printf(arena, "%s %s its maximum life at %s, and is of no use after that.",
                        renewal->name, now < renewal->claims.max_time ? "reaches" : "reached",
                        delegation_time_text(renewal->claims.max_time).text);
}

static const char *add_line(const char *text, const char *warning, Arena *arena)
{
    return arena_printf(arena, "%s%sWarning: %s", text, *text != '\0' ? "\n" : "", warning);
}

const char *renewer_add_warnings(const Renewer *renewer, const App *app, const char *diagnostics,
                                 Arena *arena)
{
    const Holding *holding = app->state < APP_FINISHING ? find(renewer, app->id) : NULL;
    if (holding == NULL) {
        return diagnostics;
    }
    int count = 0;
    for (guint i = 0; i < holding->renewals->len && count < MAX_WARNINGS; i++) {
        const char *warning = warning_of(holding, holding->renewals->pdata[i], arena);
        if (warning != NULL) {
            diagnostics = add_line(diagnostics, warning, arena);
            count++;
        }
    }
    const char *trouble = holding->system.trouble;
    return trouble == NULL
               ? diagnostics
               : add_line(diagnostics,
                          arena_printf(arena, "its nodes get no new HDFS token: %s", trouble),
                          arena);
}

/* Once for each application. Gives when to look again. */
static int64_t log_last_hours(Holding *holding, int64_t now)
{
    int64_t wall = clock_wall_ms();
    int64_t next = TIME_NEVER;
    for (guint i = 0; !holding->has_warned && i < holding->renewals->len; i++) {
        const Renewal *renewal = holding->renewals->pdata[i];
        int64_t start = renewal->state == RENEWAL_GOOD ? renewal_last_hours(renewal) : TIME_NEVER;
        if (start <= wall) {
            log_warn("%s holds %s, which reaches its maximum life at %s",
                     app_id_text(holding->app).text, renewal->name,
                     delegation_time_text(renewal->claims.max_time).text);
            holding->has_warned = true;
        } else if (start != TIME_NEVER) {
            next = MIN(next, now + (start - wall));
        }
    }
    return next;
}

/* ---- The end ---- */

static void holding_free(void *data)
{
    Holding *holding = data;
    token_errand_abandon(holding->system.errand);
    link_remove(&holding->end_stored.link);
    timer_free(holding->review);
    g_ptr_array_unref(holding->renewals);
    g_free(holding->system.trouble);
    g_free(holding->user);
    g_free(holding);
}

static void release(Holding *holding)
{
    for (guint i = 0; i < holding->renewals->len; i++) {
        holding_drop(holding, holding->renewals->pdata[i]);
    }
    if (holding->system.renewal != NULL) {
        holding_drop(holding, holding->system.renewal);
    }
    g_hash_table_remove(holding->renewer->holdings, &holding->app);
}

/* Nodes upload logs with the tokens, and say so for as long as they have to. */
static void keep_for_uploads(Holding *holding)
{
    const ResourceManager *rm = holding->renewer->rm;
    bool has_uploads = holding->is_admitted && conf_bool(rm->conf, SETTING_LOG_AGGREGATION);
    holding->release_time =
        loop_now(rm->loop) + (has_uploads ? conf_int(rm->conf, SETTING_NM_EXPIRY_MS) : 0);
}

static void on_end_stored(G_GNUC_UNUSED const GError *error, void *data)
{
    const Holding *holding = data;
    timer_start(holding->review, 0);
}

/* An end that is not stored may yet be undone by a failover, but a cancellation cannot. */
static void note_end(Holding *holding, const App *app)
{
    ResourceManager *rm = holding->renewer->rm;
    holding->has_ended = true;
    holding->end_stored =
        (StoreWait){.done = on_end_stored, .data = holding, .batch = rm_batch_of(rm, app)};
    if (!journal_has_stored(rm->journal, holding->end_stored.batch)) {
        journal_await(rm->journal, &holding->end_stored);
    }
    keep_for_uploads(holding);
    timer_start(holding->review, 0);
}

void renewer_serve_node(Renewer *renewer, const Pb__HeartbeatRequest *request,
                        Pb__HeartbeatReply *reply, Arena *arena)
{
    if (renewer == NULL) {
        return;
    }
    for (size_t i = 0; i < request->status->n_keep_alive_apps; i++) {
        AppId id;
        Holding *holding = app_id_from_proto(request->status->keep_alive_apps[i], &id, NULL)
                               ? find(renewer, id)
                               : NULL;
        if (holding != NULL && holding->has_ended) {
            keep_for_uploads(holding);
        }
    }
    system_tokens_tell_node(renewer, request, reply, arena);
}

/* ---- Applications ---- */

static void review(void *data)
{
    Holding *holding = data;
    const ResourceManager *rm = holding->renewer->rm;
    int64_t now = loop_now(rm->loop);
    int64_t next = TIME_NEVER;
    if (!role_may_act(rm->daemon)) {
        timer_start(holding->review, DOUBT_RETRY_MS);
        return;
    }
    if (!holding->has_ended) {
        next = holding->is_admitted ? log_last_hours(holding, now) : judge(holding, now);
    } else {
        end_waits(&holding->first_tries, NULL);
        if (now < holding->release_time) {
            next = holding->release_time;
        } else if (!link_is_listed(&holding->end_stored.link)) {
            release(holding);
            return;
        }
    }
    int64_t next_token = system_token_review(holding);
    if (MIN(next, next_token) != TIME_NEVER) {
        timer_start(holding->review, MIN(next, next_token) - now);
    }
}

static const Pb__Credentials *credentials_of(const Pb__AppSpec *spec, Arena *arena)
{
    Blob bytes = spec->master_launch != NULL ? spec->master_launch->credentials : blob_of(NULL, 0);
    return credentials_decode(arena, bytes, NULL);
}

static bool is_small(const Pb__Token *token)
{
    return token->identifier.len + token->password.len + strlen(token->service) <=
           RENEWER_MAX_TOKEN_BYTES;
}

bool renewer_check_spec(const Renewer *renewer, const Pb__AppSpec *spec, GError **error)
{
    if (renewer == NULL) {
        return true;
    }
    g_autoptr(Arena) arena = arena_new();
    const Pb__Credentials *credentials = credentials_of(spec, arena);
    int count = 0;
    for (size_t i = 0; i < credentials->n_tokens; i++) {
        const Pb__Token *token = credentials->tokens[i]->token;
        if (!holding_wants(renewer->rm->conf, token)) {
            continue;
        }
        if (!is_small(token)) {
            return fail(error, ERROR_LIMIT, "a token of the kind %s has more than %d bytes",
                        token->kind, RENEWER_MAX_TOKEN_BYTES);
        }
        if (++count > RENEWER_MAX_TOKENS) {
            return fail(error, ERROR_LIMIT, "an application may have at most %d tokens to renew",
                        RENEWER_MAX_TOKENS);
        }
    }
    return true;
}

static void take_tokens(Holding *holding, const App *app)
{
    g_autoptr(Arena) arena = arena_new();
    const Conf *conf = holding->renewer->rm->conf;
    const Pb__AppSpec *spec = app_record_spec(app_record(app), arena);
    const Pb__Credentials *credentials = credentials_of(spec, arena);
    bool keeps = !spec->cancel_tokens && !conf_bool(conf, SETTING_RENEWER_ALWAYS_CANCELS);
    for (size_t i = 0; credentials != NULL && i < credentials->n_tokens; i++) {
        const Pb__Token *token = credentials->tokens[i]->token;
        holding->has_hdfs_token |= g_str_equal(token->kind, HDFS_TOKEN_KIND);
        Renewal *renewal = holding_wants(conf, token) ? holding_take(holding, token) : NULL;
        if (renewal != NULL) {
            renewal->is_kept |= keeps;
            g_ptr_array_add(holding->renewals, renewal);
        }
    }
}

/* A recovered application whose master may be running is not failed for its tokens. */
static bool may_have_run(const ResourceManager *rm, const App *app)
{
    return !rm->daemon->is_serving &&
           (app->unmanaged || app->launched != 0 || app_attempt(app)->master_node != NULL);
}

static void begin(Renewer *renewer, const App *app)
{
    ResourceManager *rm = renewer->rm;
    Holding *holding = g_new(Holding, 1);
    *holding = (Holding){
        .renewer = renewer,
        .app = app->id,
        .user = g_strdup(app->user),
        .renewals = g_ptr_array_new(),
        .review = timer_new(rm->loop, review, holding),
        .since = loop_now(rm->loop),
    };
    list_init(&holding->first_tries);
    list_init(&holding->admissions);
    g_hash_table_insert(renewer->holdings, &holding->app, holding);
    take_tokens(holding, app);
    if (may_have_run(rm, app) ||
        (holding->renewals->len == 0 && !system_token_is_awaited(holding))) {
        admit(holding);
    }
    timer_start(holding->review, 0);
}

void renewer_note_app(Renewer *renewer, const App *app)
{
    if (renewer == NULL) {
        return;
    }
    Holding *holding = find(renewer, app->id);
    if (holding == NULL && !app_has_ended(app) && app_record(app)->spec != NULL) {
        begin(renewer, app);
    } else if (holding != NULL && app_has_ended(app) && !holding->has_ended) {
        note_end(holding, app);
    }
}

Renewer *renewer_new(ResourceManager *rm)
{
    Renewer *renewer = g_new(Renewer, 1);
    *renewer = (Renewer){
        .rm = rm,
        .holdings = g_hash_table_new_full(app_id_hash, app_id_equal, NULL, holding_free),
        .renewals = string_table_new(g_free, NULL),
        .sequence = rm->cluster_time, /* unlike any that a node has from a predecessor */
    };
    list_init(&renewer->cancelling);
    return renewer;
}

void renewer_free(Renewer *renewer)
{
    if (renewer == NULL) {
        return;
    }
    g_autoptr(GError) stopping = rm_stopping_error();
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, renewer->holdings);
    for (Holding *holding; g_hash_table_iter_next(&walk, NULL, (void **)&holding);) {
        end_waits(&holding->first_tries, stopping);
        end_waits(&holding->admissions, stopping);
    }
    g_hash_table_iter_init(&walk, renewer->renewals);
    for (Renewal *renewal; g_hash_table_iter_next(&walk, NULL, (void **)&renewal);) {
        renewal_free(renewal);
    }
    list_for_each (&renewer->cancelling, Renewal, link, renewal) {
        renewal_free(renewal);
    }
    g_hash_table_unref(renewer->renewals);
    g_hash_table_unref(renewer->holdings);
    g_free(renewer);
}
