#include "model/app.h"

#include "model/life_cycle.h"

static const Transition TRANSITIONS[] = {
    {APP_ACCEPTED, APP_ON_REGISTER, APP_RUNNING},
    {APP_ACCEPTED, APP_ON_RETRY, APP_ACCEPTED},
    {APP_ACCEPTED, APP_ON_FAIL, APP_FAILED},
    {APP_ACCEPTED, APP_ON_KILL, APP_KILLED},

    {APP_RUNNING, APP_ON_UNREGISTER, APP_FINISHING},
    {APP_RUNNING, APP_ON_RETRY, APP_ACCEPTED},
    {APP_RUNNING, APP_ON_FAIL, APP_FAILED},
    {APP_RUNNING, APP_ON_KILL, APP_KILLED},

    {APP_FINISHING, APP_ON_FINISH, APP_FINISHED},
    /* Its master had unregistered before a restart. */
    {APP_ACCEPTED, APP_ON_FINISH, APP_FINISHED},
};

App *app_new(AppId id, const char *user, int64_t now)
{
    App *app = g_new(App, 1);
    *app = (App){
        .id = id,
        .user = g_strdup(user),
        .state = APP_ACCEPTED,
        .submitted = now,
        .expires = TIME_NEVER,
        .attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free),
        .nodes = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)node_unref, NULL),
        .undelivered = g_ptr_array_new(),
        .ended = g_ptr_array_new(),
        .metered = now,
    };
    list_init(&app->containers);
    list_init(&app->unclaimed);
    list_init(&app->resized);
    return app;
}

void app_free(App *app)
{
    link_remove(&app->in_cluster);
    link_remove(&app->in_history);
    g_clear_pointer(&app->nodes, g_hash_table_unref);
    g_clear_pointer(&app->past_nodes, g_ptr_array_unref);
    g_clear_pointer(&app->early_releases, g_hash_table_unref);
    g_ptr_array_unref(app->attempts);
    g_ptr_array_unref(app->undelivered);
    g_ptr_array_unref(app->ended);
    g_free(app->user);
    g_free(app->queue);
    g_free(app->diagnostics);
    g_free(app);
}

bool app_step(App *app, AppEvent event)
{
    int state = app->state;
    bool moved = life_cycle_step(TRANSITIONS, G_N_ELEMENTS(TRANSITIONS), &state, event);
    app->state = state;
    return moved;
}

bool app_has_ended(const App *app)
{
    return app->state >= APP_FINISHED;
}

bool app_master_may_return(const App *app)
{
    return app->unmanaged && app->keeps_containers;
}

Attempt *app_attempt(const App *app)
{
    return app->attempts->len == 0 ? NULL : app->attempts->pdata[app->attempts->len - 1];
}

static double used_ms(const App *app, int type, int64_t now)
{
    return app->used_ms[type] + (double)app->used.amount[type] * (double)(now - app->metered);
}

void app_meter(App *app, int type_count, int64_t now)
{
    if (now != app->metered) {
        for (int type = 0; type < type_count; type++) {
            app->used_ms[type] = used_ms(app, type, now);
        }
        app->metered = now;
    }
}

void app_count_past_use(App *app, const Resource *size, int64_t duration_ms)
{
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        app->used_ms[type] += (double)size->amount[type] * (double)duration_ms;
    }
}

int64_t app_resource_seconds(const App *app, int type, int64_t now)
{
    double seconds = used_ms(app, type, now) / 1000;
    return seconds < 0x1p63 ? (int64_t)seconds : INT64_MAX;
}

const char *app_state_name(AppState state)
{
    static const char *const NAMES[APP_STATE_COUNT] = {
        [APP_ACCEPTED] = "ACCEPTED", [APP_RUNNING] = "RUNNING", [APP_FINISHING] = "FINISHED",
        [APP_FINISHED] = "FINISHED", [APP_FAILED] = "FAILED",   [APP_KILLED] = "KILLED",
    };
    return NAMES[state];
}

const char *app_result_name(AppResult result)
{
    static const char *const NAMES[] = {
        [RESULT_UNDEFINED] = "UNDEFINED", [RESULT_SUCCEEDED] = "SUCCEEDED",
        [RESULT_FAILED] = "FAILED",       [RESULT_KILLED] = "KILLED",
        [RESULT_ENDED] = "ENDED",
    };
    return NAMES[result];
}
