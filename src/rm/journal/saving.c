/* Applications and attempts, as the records that Hadoop would have written at the same moments. */
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/recovery.pb-c.h"
#include "rm/bounds.h"
#include "rm/journal/commits.h"
#include "rm/journal/entry.h"
#include "rm/journal/history.h"
#include "rm/records.h"
#include "rm/tokens/client_keys.h"
#include "sched/amounts.h"

enum {
    RECORD_MARGIN = 8 * 1024, /* for all of a live application's record but its spec */
};

/* Numbers of an AppSpec's fields. */
enum {
    SPEC_QUEUE = 3,
    SPEC_PRIORITY = 4,
    SPEC_LAUNCH = 5,
};

void app_entry_free(AppEntry *entry)
{
    if (entry != NULL) {
        g_free(entry->queue);
        g_bytes_unref(entry->caller_context);
        g_free(entry);
    }
}

bool journal_check_spec(const Journal *journal, size_t size, GError **error)
{
    if (!journal_is_on(journal)) {
        return true;
    }
    if (journal->outage != NULL) {
        return fail(error, ERROR_UNREACHABLE, "the application cannot be stored now: %s",
                    journal->outage->message);
    }
    size_t limit = store_record_limit(journal->store);
    return size + RECORD_MARGIN <= limit ||
           fail(error, ERROR_LIMIT,
                "the application has %zu bytes, and its record needs %d more, but one in %s may "
                "have at most %zu",
                size, RECORD_MARGIN, store_place(journal->store), limit);
}

/* What Hadoop expects to find in a spec: the outcome of placement, and a launch to take the access
 * lists from. */
static void amend(Pb__AppSpec *spec, const App *app, bool needs_launch, Arena *arena)
{
    spec->queue = app->queue;
    spec->priority = priority_to_proto(arena, app->priority);
    if (needs_launch) {
        spec->master_launch = proto_new(arena, launch_spec);
    }
}

/* Every other field keeps the bytes that came: as a message that has no field, it is not read. */
static Blob live_spec(const App *app, Arena *arena)
{
    const AppRecord *record = app_record(app);
    const ProtobufCMessage *received =
        &proto_decode(arena, empty, blob_of_bytes(record->spec), NULL)->base;
    Pb__AppSpec *spec = proto_new(arena, app_spec);
    ProtobufCMessage *kept = &spec->base;
    kept->unknown_fields =
        arena_array(arena, ProtobufCMessageUnknownField, received->n_unknown_fields);
    bool has_launch = false;
    for (unsigned i = 0; i < received->n_unknown_fields; i++) {
        uint32_t number = received->unknown_fields[i].tag;
        has_launch |= number == SPEC_LAUNCH;
        if (number != SPEC_QUEUE && number != SPEC_PRIORITY) {
            kept->unknown_fields[kept->n_unknown_fields++] = received->unknown_fields[i];
        }
    }
    amend(spec, app, !has_launch, arena);
    return proto_encode(arena, spec);
}

/* History has no use for the launch, which holds the user's credentials. */
static Blob ended_spec(const App *app, Arena *arena)
{
    Pb__AppSpec *spec = app_record_spec(app_record(app), arena);
    const Pb__LaunchSpec *launch = spec->master_launch;
    amend(spec, app, true, arena);
    if (launch != NULL) {
        spec->master_launch->acls = launch->acls;
        spec->master_launch->n_acls = launch->n_acls;
    }
    return proto_encode(arena, spec);
}

/* The end of the text, so that the record fits whatever else it has. */
static const char *fitting(const Journal *journal, const char *text, size_t taken)
{
    size_t limit = store_record_limit(journal->store);
    return proto_text(text_tail(text, limit - MIN(taken + RECORD_MARGIN / 2, limit)));
}

static void add_end(const Journal *journal, const App *app, Pb__SavedApp *saved)
{
    proto_set(saved, state,
              app->state == APP_FAILED   ? PB__SAVED_APP__STATE__FAILED
              : app->state == APP_KILLED ? PB__SAVED_APP__STATE__KILLED
                                         : PB__SAVED_APP__STATE__FINISHED);
    proto_set(saved, finish_time, app->finished);
    saved->diagnostics = fitting(journal, app->diagnostics, saved->spec.len);
}

static GBytes *encode_app(const Journal *journal, const App *app, const AppEntry *entry)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__SavedApp *saved = proto_new(arena, saved_app);
    proto_set(saved, spec, entry->is_final ? ended_spec(app, arena) : live_spec(app, arena));
    proto_set(saved, submit_time, app->submitted);
    proto_set(saved, start_time, app->submitted);
    proto_set(saved, launch_time, app->launched);
    saved->user = app->user;
    saved->real_user = app_record(app)->real_user;
    if (entry->caller_context != NULL) {
        proto_set(saved, caller_context, blob_of_bytes(entry->caller_context));
    }
    if (app->expires != TIME_NEVER) {
        Pb__SavedApp__Expiry *expiry = proto_new_as(arena, &pb__saved_app__expiry__descriptor);
        proto_set(expiry, kind, PB__TIMEOUT_KIND__TIMEOUT_LIFETIME);
        proto_set(expiry, time, app->expires);
        proto_append(arena, saved, expiries, expiry);
    }
    if (entry->is_final) {
        add_end(journal, app, saved);
    }
    return proto_encode_bytes(saved);
}

static Pb__Container *master_of(const ResourceManager *rm, const Attempt *attempt, Arena *arena)
{
    const Node *node = attempt->master_node;
    Pb__Container *master = proto_new(arena, container);
    master->id = container_id_to_proto(arena, attempt->master_id);
    master->node = node_id_to_proto(arena, node->host, node->port);
    master->node_http_address = arena_printf(arena, "%s:%d", node->host, node->http_port);
    master->resource = resource_to_proto(arena, rm->types, &attempt->app->master_size);
    master->priority = priority_to_proto(arena, attempt->app->master_priority);
    return master;
}

/* `counted` moves up to `total` once the attempt is closed. */
static Pb__NumberEntry *part_of(const ResourceType *type, double total, double *counted,
                                bool is_closed, Arena *arena)
{
    Pb__NumberEntry *entry = proto_new(arena, number_entry);
    entry->key = type->name;
    entry->value = amount_floor(MAX(total - *counted, 0));
    *counted += is_closed ? (double)entry->value : 0;
    return entry;
}

static void add_usage(const ResourceManager *rm, const Attempt *attempt, Pb__SavedAttempt *saved,
                      Arena *arena)
{
    const App *app = attempt->app;
    AppEntry *entry = app_record(app)->entry;
    bool is_closed = attempt_has_ended(attempt);
    for (int i = 0; i < rm->types->count; i++) {
        const ResourceType *type = &rm->types->type[i];
        double used = (double)app_resource_seconds(app, i, loop_now(rm->loop));
        proto_append(arena, saved, resource_seconds,
                     part_of(type, used, &entry->used_seconds[i], is_closed, arena));
        if (i < RESOURCE_FIRST_CUSTOM) {
            double lost = app->preempted.amount_seconds[i];
            proto_append(arena, saved, preempted_resource_seconds,
                         part_of(type, lost, &entry->preempted_seconds[i], is_closed, arena));
        }
    }
    proto_set(saved, memory_seconds, saved->resource_seconds[RESOURCE_MEMORY]->value);
    proto_set(saved, vcore_seconds, saved->resource_seconds[RESOURCE_VCORES]->value);
    proto_set(saved, preempted_memory_seconds,
              saved->preempted_resource_seconds[RESOURCE_MEMORY]->value);
    proto_set(saved, preempted_vcore_seconds,
              saved->preempted_resource_seconds[RESOURCE_VCORES]->value);
}

static void add_attempt_end(const Journal *journal, const Attempt *attempt, Pb__SavedAttempt *saved,
                            Arena *arena)
{
    const App *app = attempt->app;
    if (attempt->state == ATTEMPT_FAILED || attempt->state == ATTEMPT_KILLED) {
        proto_set(saved, state,
                  attempt->state == ATTEMPT_FAILED ? PB__SAVED_ATTEMPT__STATE__FAILED
                                                   : PB__SAVED_ATTEMPT__STATE__KILLED);
    } else {
        proto_set(saved, state, PB__SAVED_ATTEMPT__STATE__FINISHED);
        proto_set(saved, final_status, (Pb__FinalStatus)app->result);
        saved->tracking_url = attempt->tracking_url;
    }
    proto_set(saved, finish_time, attempt_has_ended(attempt) ? attempt->finished : app->finished);
    proto_set(saved, master_exit_status, attempt->master_exit_status);
    saved->diagnostics = fitting(journal, attempt->diagnostics, MAX_URL_BYTES);
    add_usage(journal->rm, attempt, saved, arena);
}

static GBytes *encode_attempt(const Journal *journal, Attempt *attempt)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__SavedAttempt *saved = proto_new(arena, saved_attempt);
    saved->id = attempt_id_to_proto(arena, attempt->id);
    proto_set(saved, credentials, client_key_save(journal->rm, attempt, arena));
    proto_set(saved, start_time, attempt->started);
    if (attempt->master_node != NULL) {
        saved->master = master_of(journal->rm, attempt, arena);
    }
    if (attempt->state >= ATTEMPT_FINISHING) {
        add_attempt_end(journal, attempt, saved, arena);
    }
    return proto_encode_bytes(saved);
}

/* Submissions leave a margin, so only an application that came from Hadoop can be too large. */
static void put(Journal *journal, App *app, Change change)
{
    if (g_bytes_get_size(change.record) <= store_record_limit(journal->store)) {
        app_record(app)->batch = commits_add(journal->commits, change);
        return;
    }
    log_error("a change of %s is not stored: its record would be too large for %s",
              app_id_text(app->id).text, store_place(journal->store));
    g_bytes_unref(change.record);
}

/* A node keeps a master's end until it is told to forget it, which must wait for the record. */
static void hold_orders(const App *app)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, app->nodes);
    for (void *node; g_hash_table_iter_next(&walk, &node, NULL);) {
        if (node_record(node) != NULL) {
            node_record(node)->batch = app_record(app)->batch;
        }
    }
}

/* An application with a failure window may fail without end. These are the ones that Hadoop drops,
 * and it relies on the rest having no gaps. */
static void drop_old_attempts(Journal *journal, const App *app, AppEntry *entry)
{
    int64_t window_start = loop_now(journal->rm->loop) - app->failure_window_ms;
    for (; app->attempts->len - entry->dropped_attempts > (guint)MAX(app->max_attempts, 1);
         entry->dropped_attempts++) {
        const Attempt *oldest = app->attempts->pdata[entry->dropped_attempts];
        if (oldest->finished >= window_start) {
            return;
        }
        commits_add(journal->commits, (Change){CHANGE_ATTEMPT, oldest->id, .record = NULL});
    }
}

void journal_note_attempt(Journal *journal, Attempt *attempt)
{
    AppRecord *record = app_record(attempt->app);
    if (!journal_is_on(journal) || record->entry == NULL) {
        return;
    }
    Change change = {CHANGE_ATTEMPT, attempt->id, .record = encode_attempt(journal, attempt)};
    put(journal, attempt->app, change);
    if (attempt->state >= ATTEMPT_FINISHING && !record->entry->is_final) {
        hold_orders(attempt->app);
    }
    if (attempt->state == ATTEMPT_FAILED && attempt->app->failure_window_ms > 0) {
        drop_old_attempts(journal, attempt->app, record->entry);
    }
}

static bool is_current(const AppEntry *entry, const App *app)
{
    return entry->is_final ||
           (app->state < APP_FINISHING && g_strcmp0(entry->queue, app->queue) == 0 &&
            entry->priority == app->priority && entry->expires == app->expires &&
            entry->launched == app->launched);
}

static void save_app(Journal *journal, App *app, AppEntry *entry)
{
    bool is_new = entry->queue == NULL;
    if (app->state == APP_FINISHING) {
        journal_note_attempt(journal, app_attempt(app)); /* which has the result */
    }
    g_free(entry->queue);
    entry->queue = g_strdup(app->queue);
    entry->priority = app->priority;
    entry->expires = app->expires;
    entry->launched = app->launched;
    entry->is_final = app->state >= APP_FINISHING;
    Change change = {
        CHANGE_APP, {.app = app->id}, entry->is_final, .record = encode_app(journal, app, entry)};
    put(journal, app, change);
    if (is_new && app->unmanaged && !entry->is_final) {
        journal_note_attempt(journal, app_attempt(app));
    }
}

void journal_note_app(Journal *journal, App *app)
{
    if (!journal_is_on(journal)) {
        return;
    }
    AppRecord *record = app_record(app);
    /* One without a spec has a record that cannot be read, and that is left as it is. */
    if (record->entry == NULL && record->spec != NULL) {
        record->entry = g_new0(AppEntry, 1);
    }
    if (record->entry != NULL && !is_current(record->entry, app)) {
        save_app(journal, app, record->entry);
    }
    if (app_has_ended(app)) {
        g_clear_pointer(&record->entry, app_entry_free);
        history_add(journal->history, app->id);
    }
}
