#include "rm/journal/loading.h"

#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "proto/recovery.pb-c.h"
#include "rm/bounds.h"
#include "rm/journal/entry.h"
#include "rm/journal/history.h"
#include "rm/spec.h"
#include "rm/tokens/client_keys.h"
#include "rm/tokens/renewer.h"
#include "sched/recovery.h"

#include <string.h>

/* As much of an application as could be read. */
typedef struct {
    Submission submission;
    PastApp past;
    const Pb__SavedApp *saved; /* NULL unless its spec could be decoded too */
    const Pb__AppSpec *spec;
} Reading;

static AppState state_of_app(const Pb__SavedApp *saved)
{
    switch (saved->has_state ? saved->state : PB__SAVED_APP__STATE__NEW) {
    case PB__SAVED_APP__STATE__FINISHED:
        return APP_FINISHED;
    case PB__SAVED_APP__STATE__FAILED:
        return APP_FAILED;
    case PB__SAVED_APP__STATE__KILLED:
        return APP_KILLED;
    default:
        return APP_ACCEPTED;
    }
}

static AttemptState state_of_attempt(const Pb__SavedAttempt *saved)
{
    switch (saved->has_state ? saved->state : PB__SAVED_ATTEMPT__STATE__NEW) {
    case PB__SAVED_ATTEMPT__STATE__FINISHED:
        return ATTEMPT_FINISHED;
    case PB__SAVED_ATTEMPT__STATE__FAILED:
        return ATTEMPT_FAILED;
    case PB__SAVED_ATTEMPT__STATE__KILLED:
        return ATTEMPT_KILLED;
    default:
        return ATTEMPT_LAUNCHED;
    }
}

/* Times are subtracted from each other, so they are kept in a range where that is safe. */
static int64_t time_of(int64_t stored)
{
    return CLAMP(stored, 0, LONG_CEILING);
}

/* The field's default stands for none. */
static const char *diagnostics_of(const char *text)
{
    return text[0] != '\0' && strcmp(text, "N/A") != 0 ? text : NULL;
}

static void read_seconds(const ResourceTypes *types, Pb__NumberEntry *const *entries, size_t count,
                         double *seconds, int type_count)
{
    for (size_t i = 0; i < count; i++) {
        for (int type = 0; type < MIN(types->count, type_count); type++) {
            if (strcmp(entries[i]->key, types->type[type].name) == 0) {
                seconds[type] = (double)MAX(entries[i]->value, 0);
            }
        }
    }
}

static bool read_master(const Pb__Container *master, AttemptId owner, PastAttempt *past,
                        GError **error)
{
    HostPort address;
    if (!container_id_from_proto(master->id, &past->master_id, error)) {
        return false;
    }
    if (master->node == NULL || !attempt_id_equal(&past->master_id.attempt, &owner)) {
        return fail(error, ERROR_INVALID, "its master has no node, or is another attempt's");
    }
    past->master_host = proto_text(master->node->host);
    past->master_port = master->node->port;
    const char *colon = strrchr(proto_text(master->node_http_address), ':');
    past->master_http_port = colon != NULL ? (uint16_t)g_ascii_strtoull(colon + 1, NULL, 10) : 0;
    return host_port_set(&address, past->master_host, past->master_port, error);
}

static bool read_attempt(const ResourceManager *rm, Arena *arena, AttemptId id, GBytes *record,
                         PastAttempt *past, GError **error)
{
    const Pb__SavedAttempt *saved =
        proto_decode(arena, saved_attempt, blob_of_bytes(record), error);
    AttemptId named;
    if (saved == NULL || !attempt_id_from_proto(saved->id, &named, error)) {
        return false;
    }
    if (!attempt_id_equal(&named, &id) || id.number < 1 || id.number > INT32_MAX / 2) {
        return fail(error, ERROR_INVALID, "it is that of %s", attempt_id_text(named).text);
    }
    *past = (PastAttempt){
        .number = id.number,
        .state = state_of_attempt(saved),
        .started = time_of(saved->start_time),
        .finished = time_of(saved->finish_time),
        .diagnostics = diagnostics_of(saved->diagnostics),
        .tracking_url = saved->tracking_url,
        .result = saved->has_final_status ? (AppResult)saved->final_status : RESULT_UNDEFINED,
        .master_exit_status = saved->master_exit_status,
    };
    read_seconds(rm->types, saved->resource_seconds, saved->n_resource_seconds, past->used_seconds,
                 RESOURCE_MAX_TYPES);
    read_seconds(rm->types, saved->preempted_resource_seconds, saved->n_preempted_resource_seconds,
                 past->preempted_seconds, RESOURCE_FIRST_CUSTOM);
    return saved->master == NULL || read_master(saved->master, id, past, error);
}

static bool read_attempts(const ResourceManager *rm, Arena *arena, const StoredApp *stored,
                          PastApp *past, GError **error)
{
    PastAttempt *attempts = arena_array(arena, PastAttempt, stored->attempts->len);
    past->attempts = attempts;
    for (; past->attempt_count < stored->attempts->len; past->attempt_count++) {
        const StoredAttempt *each =
            &g_array_index(stored->attempts, StoredAttempt, past->attempt_count);
        AttemptId id = {stored->id, each->number};
        if (!read_attempt(rm, arena, id, each->record, &attempts[past->attempt_count], error)) {
            g_prefix_error(error, "the record of %s is damaged: ", attempt_id_text(id).text);
            return false;
        }
    }
    return true;
}

static bool decode_app(Arena *arena, const StoredApp *stored, Reading *reading, GError **error)
{
    const Pb__SavedApp *saved =
        proto_decode(arena, saved_app, blob_of_bytes(stored->record), error);
    const Pb__AppSpec *spec =
        saved != NULL ? proto_decode(arena, app_spec, saved->spec, error) : NULL;
    AppId named;
    if (spec == NULL || !app_id_from_proto(spec->app, &named, error) ||
        !check_length("the user's name", saved->user, MAX_NAME_BYTES, error)) {
        return false;
    }
    if (!app_id_equal(&named, &stored->id) || proto_text(saved->user)[0] == '\0') {
        return fail(error, ERROR_INVALID, "it names no user, or another application");
    }
    reading->saved = saved;
    reading->spec = spec;
    reading->past = (PastApp){
        .state = state_of_app(saved),
        .submitted = time_of(saved->submit_time),
        .launched = time_of(saved->launch_time),
        .finished = time_of(saved->finish_time),
        .expires = saved->n_expiries > 0 ? time_of(saved->expiries[0]->time) : TIME_NEVER,
        .diagnostics = diagnostics_of(saved->diagnostics),
    };
    return true;
}

/* With a damaged record the application has nothing but its id, and a rejection. */
static Reading begin_reading(ResourceManager *rm, Arena *arena, const StoredApp *stored)
{
    g_autoptr(GError) error = NULL;
    Reading reading = {.past = {.state = APP_ACCEPTED, .expires = TIME_NEVER}};
    if (!decode_app(arena, stored, &reading, &error)) {
        reading.spec = proto_new(arena, app_spec);
        reading.past.submitted = reading.past.finished = loop_now(rm->loop);
    }
    reading.submission = spec_outline(rm->conf, reading.spec, stored->id);
    reading.submission.user = reading.saved != NULL ? reading.saved->user : "unknown";
    if (error != NULL) {
        reading.submission.rejection =
            arena_printf(arena, "its record is damaged: %s", error->message);
    }
    return reading;
}

static AppEntry *entry_of(const Reading *reading)
{
    const Pb__SavedApp *saved = reading->saved;
    AppEntry *entry = g_new(AppEntry, 1);
    *entry = (AppEntry){
        .queue = g_strdup(reading->spec->queue),
        .priority = reading->submission.priority,
        .expires = reading->past.expires,
        .launched = reading->past.launched,
    };
    if (saved->has_caller_context) {
        entry->caller_context = g_bytes_new(saved->caller_context.data, saved->caller_context.len);
    }
    for (size_t i = 0; i < reading->past.attempt_count; i++) {
        const PastAttempt *attempt = &reading->past.attempts[i];
        for (int type = 0; attempt->state != ATTEMPT_LAUNCHED && type < RESOURCE_MAX_TYPES;
             type++) {
            entry->used_seconds[type] += attempt->used_seconds[type];
            if (type < RESOURCE_FIRST_CUSTOM) {
                entry->preempted_seconds[type] += attempt->preempted_seconds[type];
            }
        }
    }
    return entry;
}

/* Gives the submission its master and its record. Only a live application has to be whole. */
static void finish_reading(Journal *journal, Arena *arena, const StoredApp *stored,
                           Reading *reading)
{
    ResourceManager *rm = journal->rm;
    Submission *submission = &reading->submission;
    bool is_live = reading->past.state == APP_ACCEPTED;
    const char *master_label = NULL;
    g_autoptr(GError) error = NULL;
    if (reading->saved != NULL && read_attempts(rm, arena, stored, &reading->past, &error) &&
        spec_read_master(rm, arena, reading->spec, submission, &master_label, &error) && is_live) {
        spec_check_launch(arena, reading->spec, &error);
    }
    if (error != NULL) {
        submission->rejection = arena_strdup(arena, error->message);
    }
    if (submission->rejection != NULL) {
        log_error("%s in %s: %s", app_id_text(stored->id).text, store_place(journal->store),
                  submission->rejection);
    }
    AppRecord *record = spec_record(rm->conf, reading->spec, master_label);
    if (is_live && reading->saved != NULL) {
        record->spec = g_bytes_new(reading->saved->spec.data, reading->saved->spec.len);
        record->real_user = g_strdup(reading->saved->real_user);
        record->entry = entry_of(reading);
    }
    submission->edge = record;
}

/* Only the last stored attempt can go on. */
static void restore_client_key(Arena *arena, const StoredApp *stored, const App *app)
{
    Attempt *attempt = app_attempt(app);
    if (stored->attempts->len == 0 || attempt == NULL || attempt_has_ended(attempt)) {
        return;
    }
    const StoredAttempt *last =
        &g_array_index(stored->attempts, StoredAttempt, stored->attempts->len - 1);
    const Pb__SavedAttempt *saved =
        proto_decode(arena, saved_attempt, blob_of_bytes(last->record), NULL);
    if (saved != NULL && last->number == attempt->id.number) {
        client_key_restore(attempt, saved->credentials);
    }
}

void loading_recover_app(Journal *journal, const StoredApp *stored)
{
    g_autoptr(Arena) arena = arena_new();
    ResourceManager *rm = journal->rm;
    Reading reading = begin_reading(rm, arena, stored);
    if (reading.past.state != APP_ACCEPTED) {
        loading_remember_app(journal, stored);
        history_add(journal->history, stored->id);
        return;
    }
    finish_reading(journal, arena, stored, &reading);
    App *app =
        cluster_recover_app(rm->cluster, &reading.submission, &reading.past, rm_event_time(rm));
    spec_note_default_label(rm->cluster, app);
    restore_client_key(arena, stored, app);
    renewer_note_app(rm->renewer, app);
    if (app->unmanaged && !app_has_ended(app) && reading.past.attempt_count == 0) {
        journal_note_attempt(journal, app_attempt(app)); /* which has just begun */
    }
}

void loading_remember_app(Journal *journal, const StoredApp *stored)
{
    g_autoptr(Arena) arena = arena_new();
    ResourceManager *rm = journal->rm;
    if (cluster_find_app(rm->cluster, stored->id) != NULL) {
        return;
    }
    Reading reading = begin_reading(rm, arena, stored);
    if (reading.past.state == APP_ACCEPTED) {
        const char *damage = reading.submission.rejection;
        reading.past.state = APP_FAILED;
        reading.past.diagnostics = arena_printf(
            arena, "Application %s could not be recovered: %s", app_id_text(stored->id).text,
            damage != NULL ? damage : "its end is not in its record");
    }
    finish_reading(journal, arena, stored, &reading);
    cluster_remember_app(rm->cluster, &reading.submission, &reading.past, rm_event_time(rm));
}
