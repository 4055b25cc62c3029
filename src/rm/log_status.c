#include "rm/log_status.h"

#include "core/hash.h"
#include "os/log.h"
#include "proto/convert.h"
#include "rm/records.h"

#include <string.h>

#define STATE(name) PB__LOG_STATE__LOG_##name

struct LogTally {
    GHashTable *pending; /* a state by the node's name, which is interned; NULL while empty */
    int in_state[STATE(RUNNING_WITH_FAILURE) + 1]; /* counts those */
    bool any_succeeded;
    bool any_failed;
};

void log_tally_free(LogTally *tally)
{
    if (tally != NULL) {
        g_clear_pointer(&tally->pending, g_hash_table_unref);
        g_free(tally);
    }
}

static LogTally *tally_of(const App *app)
{
    AppRecord *record = app_record(app);
    if (record->logs == NULL) {
        record->logs = g_new0(LogTally, 1);
    }
    return record->logs;
}

/* 0 if nothing is awaited from the node. */
static int pending_state(const LogTally *tally, const Node *node)
{
    return tally->pending != NULL ? GPOINTER_TO_INT(g_hash_table_lookup(tally->pending, node->name))
                                  : 0;
}

static void stop_awaiting(LogTally *tally, const Node *node)
{
    int state = pending_state(tally, node);
    if (state != 0) {
        tally->in_state[state]--;
        g_hash_table_remove(tally->pending, node->name);
        if (g_hash_table_size(tally->pending) == 0) {
            g_clear_pointer(&tally->pending, g_hash_table_unref);
        }
    }
}

static void await(LogTally *tally, const Node *node, Pb__LogState state)
{
    stop_awaiting(tally, node);
    if (tally->pending == NULL) {
        tally->pending = string_table_new((GDestroyNotify)g_ref_string_release, NULL);
    }
    g_hash_table_insert(tally->pending, g_ref_string_new_intern(node->name),
                        GINT_TO_POINTER(state));
    tally->in_state[state]++;
}

static bool is_enabled(const ResourceManager *rm)
{
    return conf_bool(rm->conf, SETTING_LOG_AGGREGATION);
}

void log_status_expect(const ResourceManager *rm, const App *app, const Node *node)
{
    if (is_enabled(rm) && !app_has_ended(app) && pending_state(tally_of(app), node) == 0) {
        await(tally_of(app), node, STATE(NOT_START));
    }
}

static void take_report(const App *app, const Node *node, const Pb__LogReport *report)
{
    LogTally *tally = tally_of(app);
    int before = pending_state(tally, node);
    bool is_failure =
        report->state == STATE(FAILED) || report->state == STATE(RUNNING_WITH_FAILURE);
    if (is_failure && before != 0 && before != STATE(RUNNING_WITH_FAILURE)) {
        log_warn("node %s failed to upload logs of %s: %.1000s", node->name,
                 app_id_text(app->id).text, report->diagnostics);
    }
    if (report->state == STATE(SUCCEEDED) || report->state == STATE(FAILED)) {
        *(is_failure ? &tally->any_failed : &tally->any_succeeded) = true;
        stop_awaiting(tally, node);
    } else if (is_failure ||
               (report->state == STATE(RUNNING) && before != STATE(RUNNING_WITH_FAILURE))) {
        await(tally, node, report->state);
    }
}

void log_status_take(const ResourceManager *rm, const Node *node, Pb__LogReport *const *reports,
                     size_t count)
{
    for (size_t i = 0; i < count && is_enabled(rm); i++) {
        AppId id;
        const App *app = app_id_from_proto(reports[i]->app, &id, NULL)
                             ? cluster_find_app(rm->cluster, id)
                             : NULL;
        if (app != NULL) {
            take_report(app, node, reports[i]);
        }
    }
}

static bool is_overdue(const ResourceManager *rm, const App *app)
{
    int64_t timeout_ms = conf_positive(rm->conf, SETTING_LOG_STATUS_TIMEOUT_MS);
    return loop_now(rm->loop) > app->finished + timeout_ms;
}

Pb__LogState log_status_of(const ResourceManager *rm, const App *app)
{
    const LogTally *tally = app_record(app)->logs;
    if (!is_enabled(rm)) {
        return STATE(DISABLED);
    }
    if (tally == NULL) {
        return STATE(NOT_START);
    }
    bool any_finished = tally->any_succeeded || tally->any_failed;
    if (app_has_ended(app) && (tally->pending != NULL ? is_overdue(rm, app) : any_finished)) {
        return tally->any_failed        ? STATE(FAILED)
               : tally->pending != NULL ? STATE(TIME_OUT)
                                        : STATE(SUCCEEDED);
    }
    if (tally->in_state[STATE(RUNNING_WITH_FAILURE)] > 0) {
        return STATE(RUNNING_WITH_FAILURE);
    }
    return any_finished || tally->in_state[STATE(RUNNING)] > 0 ? STATE(RUNNING) : STATE(NOT_START);
}

const char *log_status_name(Pb__LogState state)
{
    return protobuf_c_enum_descriptor_get_value(&pb__log_state__descriptor, (int)state)->name +
           strlen("LOG_");
}
