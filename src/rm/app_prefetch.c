#include "rm/app_prefetch.h"

#include "core/prefetch.h"
#include "rm/records.h"

enum {
    BATCH = 16,
};

static void prefetch_parts(const App *app)
{
    fetch_line(app->user);
    fetch_line(app->queue);
    fetch_line(app->diagnostics);
    fetch_line(app->attempts);
    fetch_ahead(app_record(app), sizeof(AppRecord));
}

static void prefetch_their_parts(const App *app)
{
    const AppRecord *record = app_record(app);
    fetch_line(record->listed.text[FORMAT_JSON]);
    fetch_line(record->listed.text[FORMAT_XML]);
    fetch_line(record->name);
    fetch_line(record->type);
    fetch_line(record->tags);
    fetch_line(record->label);
    fetch_line(record->master_label);
    fetch_line(app->attempts->pdata);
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
