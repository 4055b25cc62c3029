#include "rm/app_prefetch.h"

#include "rm/records.h"

/* GCC takes a function that only prefetches for one without effect, and drops its calls. */
#define PREFETCHER static inline __attribute__((always_inline)) void

enum {
    BATCH = 16,
};

PREFETCHER prefetch_parts(const App *app)
{
    __builtin_prefetch(app->user);
    __builtin_prefetch(app->queue);
    __builtin_prefetch(app->diagnostics);
    __builtin_prefetch(app->attempts);
    fetch_ahead(app_record(app), sizeof(AppRecord));
}

PREFETCHER prefetch_their_parts(const App *app)
{
    const AppRecord *record = app_record(app);
    __builtin_prefetch(record->listed.text[FORMAT_JSON]);
    __builtin_prefetch(record->listed.text[FORMAT_XML]);
    __builtin_prefetch(record->name);
    __builtin_prefetch(record->type);
    __builtin_prefetch(record->tags);
    __builtin_prefetch(record->label);
    __builtin_prefetch(record->master_label);
    __builtin_prefetch(app->attempts->pdata);
}

/* Each pass reads what the one before it has asked for, so the misses of a batch overlap. */
void app_prefetch(const Cluster *cluster, const GArray *ids, guint place)
{
    if (place % BATCH != 0) {
        return;
    }
    const App *apps[BATCH];
    size_t count = 0;
    for (guint i = place; i < MIN(place + BATCH, ids->len); i++) {
        const App *app = cluster_find_app(cluster, g_array_index(ids, AppId, i));
        if (app != NULL) {
            fetch_ahead(app, sizeof *app);
            apps[count++] = app;
        }
    }
    for (size_t i = 0; i < count; i++) {
        prefetch_parts(apps[i]);
    }
    for (size_t i = 0; i < count; i++) {
        prefetch_their_parts(apps[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const Attempt *attempt = app_attempt(apps[i]);
        fetch_ahead(attempt, attempt != NULL ? sizeof *attempt : 0);
    }
}
