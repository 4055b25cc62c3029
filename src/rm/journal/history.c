#include "rm/journal/history.h"

#include "os/log.h"
#include "rm/journal/commits.h"
#include "rm/journal/loading.h"

/* A few milliseconds of the loop, and of the store, which no commit can use meanwhile. */
enum {
    APPS_PER_SLICE = 200
};

struct History {
    Journal *journal;
    guint limit;
    GArray *loaded;   /* of AppId, the first to be dropped first */
    GArray *unloaded; /* of AppId, oldest first; NULL until the store has listed them */
    bool is_whole;
    Timer *next_job;
    GPtrArray *postponed; /* of RpcCall */
};

/* With no ids, it lists them. */
typedef struct {
    History *history;
    Store *store;
    GArray *ids;
    GPtrArray *apps;
    GError *error;
} Slice;

static void drop_first(History *history, GArray *ids, guint count)
{
    for (guint i = 0; i < count; i++) {
        commits_add(history->journal->commits,
                    (Change){CHANGE_APP, {.app = g_array_index(ids, AppId, i)}, .has_ended = true});
    }
    g_array_remove_range(ids, 0, count);
}

static void trim(History *history)
{
    guint excess = history->loaded->len - MIN(history->loaded->len, history->limit);
    drop_first(history, history->loaded, excess);
}

void history_add(History *history, AppId id)
{
    g_array_append_val(history->loaded, id);
    trim(history);
}

static void read_slice(void *data)
{
    Slice *slice = data;
    if (slice->ids == NULL) {
        slice->ids = store_list_ended(slice->store, &slice->error);
    } else {
        slice->apps = store_read_apps(slice->store, &g_array_index(slice->ids, AppId, 0),
                                      slice->ids->len, &slice->error);
    }
}

static void take_list(History *history, GArray *ids)
{
    history->unloaded = g_array_ref(ids);
    drop_first(history, ids, ids->len - MIN(ids->len, history->limit));
}

static void take_apps(History *history, const Slice *slice)
{
    g_array_set_size(history->unloaded, history->unloaded->len - slice->ids->len);
    for (guint i = slice->apps->len; i-- > 0;) {
        loading_remember_app(history->journal, slice->apps->pdata[i]);
    }
    g_array_prepend_vals(history->loaded, slice->ids->data, slice->ids->len);
    trim(history);
}

static void finish(History *history)
{
    history->is_whole = true;
    log_debug("the store's %u ended applications are loaded", history->loaded->len);
    for (guint i = 0; i < history->postponed->len; i++) {
        rpc_call_resume(history->postponed->pdata[i]);
    }
    g_ptr_array_set_size(history->postponed, 0);
}

static void take_slice(void *data)
{
    const Slice *slice = data;
    History *history = slice->history;
    if (!journal_take_outcome(history->journal, slice->error, history->next_job)) {
        return;
    }
    if (history->unloaded == NULL) {
        take_list(history, slice->ids);
    } else {
        take_apps(history, slice);
    }
    if (history->unloaded->len > 0) {
        timer_start(history->next_job, 0);
    } else {
        finish(history);
    }
}

static void slice_free(void *data)
{
    Slice *slice = data;
    g_clear_pointer(&slice->ids, g_array_unref);
    g_clear_pointer(&slice->apps, g_ptr_array_unref);
    g_clear_error(&slice->error);
    g_free(slice);
}

static void start_job(void *data)
{
    History *history = data;
    Slice *slice = g_new(Slice, 1);
    *slice = (Slice){.history = history, .store = history->journal->store};
    const GArray *unloaded = history->unloaded;
    if (unloaded != NULL) {
        guint count = MIN(unloaded->len, APPS_PER_SLICE);
        slice->ids = g_array_sized_new(FALSE, FALSE, sizeof(AppId), count);
        g_array_append_vals(slice->ids, &g_array_index(unloaded, AppId, unloaded->len - count),
                            count);
    }
    worker_submit(history->journal->worker, &(JobSteps){read_slice, take_slice, slice_free}, slice);
}

void history_load(History *history)
{
    start_job(history);
}

History *history_new(Journal *journal)
{
    const Conf *conf = journal->rm->conf;
    History *history = g_new(History, 1);
    *history = (History){
        .journal = journal,
        .limit = (guint)MIN(conf_int(conf, SETTING_MAX_STORED_APPS),
                            conf_int(conf, SETTING_MAX_COMPLETED_APPS)),
        .loaded = g_array_new(FALSE, FALSE, sizeof(AppId)),
        .next_job = timer_new(journal->rm->loop, start_job, history),
        .postponed = g_ptr_array_new(),
    };
    return history;
}

void history_free(History *history)
{
    if (history == NULL) {
        return;
    }
    g_autoptr(GError) error = rm_stopping_error();
    for (guint i = 0; i < history->postponed->len; i++) {
        rpc_call_finish(history->postponed->pdata[i], error);
    }
    g_ptr_array_unref(history->postponed);
    timer_free(history->next_job);
    g_clear_pointer(&history->unloaded, g_array_unref);
    g_array_unref(history->loaded);
    g_free(history);
}

static bool is_loading(const Journal *journal)
{
    return journal_is_on(journal) && journal->history != NULL && !journal->history->is_whole;
}

bool journal_check_absent(const Journal *journal, AppId id, GError **error)
{
    return !is_loading(journal) || id.cluster_time == journal->rm->cluster_time ||
           fail(error, ERROR_UNREACHABLE,
                "%s is not known yet: the applications that have ended are still being loaded",
                app_id_text(id).text);
}

bool journal_postpone(RpcCall *call, const GError *error)
{
    Journal *journal =
        error_code(error) == ERROR_UNREACHABLE ? ((ResourceManager *)call->data)->journal : NULL;
    if (!is_loading(journal) || journal->outage != NULL) {
        return false;
    }
    rpc_call_defer(call);
    g_ptr_array_add(journal->history->postponed, call);
    return true;
}
