#include "nm/registry.h"

#include "core/exit_status.h"
#include "nm/aggregation/aggregation.h"
#include "nm/aggregation/app_logs.h"
#include "nm/app_tokens.h"
#include "nm/keep.h"
#include "nm/layout.h"
#include "nm/leftovers.h"
#include "nm/reporter.h"
#include "nm/services/services.h"
#include "os/clock.h"

enum {
    SWEEP_INTERVAL_MS = 60 * 1000
};

typedef struct {
    ContainerId id;
    int64_t until; /* by the wall clock, as tokens are */
} Started;

typedef struct {
    AppId id;
    int64_t until;
} Ended;

static void unpin_keys(NmApp *app)
{
    for (guint i = 0; i < app->pins->len; i++) {
        key_ring_unpin(app->nm->node_keys, g_array_index(app->pins, Pin, i).key_id);
    }
    g_array_set_size(app->pins, 0);
}

/* A master gets a new node token only with a new container, and needs its last to stop the old. */
void registry_pin_key(NmApp *app, Pin pin)
{
    if (!key_ring_pin(app->nm->node_keys, pin.key_id)) {
        return;
    }
    for (guint i = 0; i < app->pins->len; i++) {
        Pin earlier = g_array_index(app->pins, Pin, i);
        if (earlier.attempt == pin.attempt) {
            key_ring_unpin(app->nm->node_keys, earlier.key_id);
            g_array_remove_index_fast(app->pins, i);
            break;
        }
    }
    g_array_append_val(app->pins, pin);
}

static void app_free(gpointer data)
{
    NmApp *app = data;
    unpin_keys(app);
    cache_forget(&app->copies);
    app_logs_free(app->logs);
    timer_free(app->log_timer);
    g_array_unref(app->pins);
    g_free(app->view_acl);
    g_free(app->user);
    g_free(app);
}

static void remove_logs(NmApp *app)
{
    const NodeManager *nm = app->nm;
    janitor_remove(nm->janitor, disks_all(nm->disks, DISKS_LOG), app_id_text(app->id).text, 0);
    app->logs_are_gone = true;
}

static void forget_app(void *data)
{
    NmApp *app = data;
    NodeManager *nm = app->nm;
    if (!app->logs_are_gone) {
        remove_logs(app);
    }
    if (!list_is_empty(&app->containers)) { /* the ResourceManager has yet to hear of them */
        timer_start(app->log_timer, conf_int(nm->conf, SETTING_HEARTBEAT_INTERVAL_MS));
        return;
    }
    app_logs_forget(app->logs);
    app_tokens_forget(nm->app_tokens, app->id);
    keep_no_longer(nm, KEPT_APP, app_id_text(app->id));
    g_hash_table_remove(nm->registry->apps, &app->id);
}

int64_t registry_time_left(const NmApp *app, int64_t age_ms)
{
    int64_t passed_ms = app->finish_time != 0 ? clock_wall_ms() - app->finish_time : 0;
    return age_ms - CLAMP(passed_ms, 0, age_ms);
}

void registry_expire_logs(NmApp *app, int64_t age_ms)
{
    int64_t left_ms = registry_time_left(app, age_ms);
    if (left_ms == 0) {
        remove_logs(app); /* now, since a daemon that is stopping waits for no timer */
    }
    timer_start(app->log_timer, left_ms);
}

NmApp *registry_add_app(Registry *registry, AppId id, const char *user, const char *view_acl)
{
    NmApp *app = g_new(NmApp, 1);
    *app = (NmApp){
        .nm = registry->nm,
        .id = id,
        .user = g_strdup(user),
        .view_acl = g_strdup(view_acl),
        .pins = g_array_new(FALSE, FALSE, sizeof(Pin)),
        .log_timer = timer_new(registry->nm->loop, forget_app, app),
    };
    app->logs = app_logs_new(app);
    list_init(&app->containers);
    list_init(&app->copies);
    g_hash_table_insert(registry->apps, &app->id, app);
    return app;
}

void registry_remember_start(Registry *registry, ContainerId id, int64_t until)
{
    Started *started = g_memdup2(&(Started){id, until}, sizeof *started);
    g_hash_table_replace(registry->started, &started->id, started);
}

void registry_remember_end(Registry *registry, AppId id, int64_t until)
{
    Ended *ended = g_memdup2(&(Ended){id, until}, sizeof *ended);
    g_hash_table_replace(registry->ended, &ended->id, ended);
}

NmContainer *registry_add_container(NmApp *app, const ContainerClaims *claims)
{
    Registry *registry = app->nm->registry;
    registry_remember_start(registry, claims->id, claims->expiry_time);
    NmContainer *container = nm_container_new(app, claims);
    g_hash_table_insert(registry->containers, &container->id, container);
    list_append(&app->containers, &container->in_app);
    app->live++;
    registry->live++;
    return container;
}

static gboolean drop_if_long_gone(gpointer id, gpointer value, gpointer data)
{
    const Started *started = value;
    const Registry *registry = data;
    bool gone =
        started->until < clock_wall_ms() && !g_hash_table_contains(registry->containers, id);
    if (gone) {
        keep_no_longer(registry->nm, KEPT_STARTED, container_id_text(started->id));
    }
    return gone;
}

static gboolean drop_if_long_over(G_GNUC_UNUSED gpointer id, gpointer value, gpointer registry)
{
    const Ended *ended = value;
    bool over = ended->until < clock_wall_ms();
    if (over) {
        keep_no_longer(((Registry *)registry)->nm, KEPT_ENDED, app_id_text(ended->id));
    }
    return over;
}

static void sweep(void *registry)
{
    g_hash_table_foreach_remove(((Registry *)registry)->ended, drop_if_long_over, registry);
    g_hash_table_foreach_remove(((Registry *)registry)->started, drop_if_long_gone, registry);
}

Registry *registry_new(NodeManager *nm)
{
    Registry *registry = g_new(Registry, 1);
    *registry = (Registry){
        .nm = nm,
        .apps = g_hash_table_new_full(app_id_hash, app_id_equal, NULL, app_free),
        .containers = g_hash_table_new_full(container_id_hash, container_id_equal, NULL,
                                            (GDestroyNotify)nm_container_free),
        .started = g_hash_table_new_full(container_id_hash, container_id_equal, NULL, g_free),
        .ended = g_hash_table_new_full(app_id_hash, app_id_equal, NULL, g_free),
        .sweeper = timer_new(nm->loop, sweep, registry),
    };
    timer_repeat(registry->sweeper, SWEEP_INTERVAL_MS);
    return registry;
}

void registry_free(Registry *registry)
{
    timer_free(registry->sweeper);
    g_hash_table_unref(registry->containers);
    g_hash_table_unref(registry->apps);
    g_hash_table_unref(registry->started);
    g_hash_table_unref(registry->ended);
    g_free(registry);
}

NmApp *registry_app(const Registry *registry, AppId id)
{
    return g_hash_table_lookup(registry->apps, &id);
}

NmContainer *registry_container(const Registry *registry, ContainerId id)
{
    return g_hash_table_lookup(registry->containers, &id);
}

bool registry_has_started(const Registry *registry, ContainerId id)
{
    return g_hash_table_contains(registry->started, &id);
}

static bool check_startable(const Registry *registry, const ContainerClaims *claims, GError **error)
{
    if (registry_has_started(registry, claims->id)) {
        return fail(error, ERROR_FAILED, "Attempt to relaunch the same container with id %s",
                    container_id_text(claims->id).text);
    }
    AppId id = claims->id.attempt.app;
    const NmApp *app = registry_app(registry, id);
    if (app != NULL ? app->state != NM_APP_RUNNING : g_hash_table_contains(registry->ended, &id)) {
        return fail(error, ERROR_FAILED, "%s has finished", app_id_text(id).text);
    }
    return layout_check_user(claims->user, error);
}

void registry_note_login(NmApp *app, const LoginClaims *login)
{
    if (app->state == NM_APP_RUNNING) {
        registry_pin_key(app, (Pin){login->attempt.number, login->key_id});
        keep_app(app);
    }
}

bool registry_start(Registry *registry, const ContainerClaims *claims, const LoginClaims *login,
                    const Pb__LaunchSpec *spec, GError **error)
{
    if (!check_startable(registry, claims, error)) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    const LaunchPlan *plan = launch_plan_new(arena, spec, error);
    if (plan == NULL || !services_admit(registry->nm->services, spec, error)) {
        return false;
    }
    NmApp *app = registry_app(registry, claims->id.attempt.app);
    if (app == NULL) {
        app = registry_add_app(registry, claims->id.attempt.app, claims->user, plan->view_acl);
        leftovers_forget_logs(registry->nm->leftovers, app->id);
    }
    registry_note_login(app, login);
    app_tokens_adopt(registry->nm->app_tokens, app->id, plan->credentials);
    app_logs_add_container(app->logs, claims, plan);
    services_take_data(registry->nm->services, app->id, app->user, spec);
    nm_container_start(registry_add_container(app, claims), spec, g_steal_pointer(&arena), plan);
    return true;
}

void registry_forget(Registry *registry, NmContainer *container)
{
    if (container->stage == STAGE_DONE) {
        Started *started = g_hash_table_lookup(registry->started, &container->id);
        int64_t memory_ms = conf_int(registry->nm->conf, SETTING_NM_STOPPED_CONTAINER_MS);
        started->until = MAX(started->until, clock_wall_ms() + memory_ms);
        keep_memory(registry->nm, KEPT_STARTED, container_id_text(started->id), started->until);
        keep_no_longer(registry->nm, KEPT_CONTAINER, container_id_text(started->id));
        g_hash_table_remove(registry->containers, &started->id);
    }
}

void registry_acknowledge(Registry *registry, NmContainer *container)
{
    container->reported = true;
    if (container->app->state != NM_APP_RUNNING) {
        registry_forget(registry, container);
    }
}

static void retire_if_idle(NmApp *app)
{
    if (app->state != NM_APP_FINISHING || app->live > 0) {
        return;
    }
    app->state = NM_APP_FINISHED;
    services_end_app(app->nm->services, app->id);
    unpin_keys(app);
    cache_forget(&app->copies);
    g_autofree char *directory = layout_app(app->user, app->id);
    nm_discard(app->nm, directory);
    if (app->logs != NULL) {
        app_logs_finish(app->logs);
    } else {
        registry_expire_logs(app, nm_log_retention_ms(app->nm));
    }
}

void registry_container_done(Registry *registry, NmContainer *container)
{
    registry->live--;
    container->app->live--;
    app_logs_container_done(container->app->logs, container);
    retire_if_idle(container->app);
    reporter_hurry(registry->nm->reporter);
}

static void finish_app(NmApp *app)
{
    if (app->state != NM_APP_RUNNING) {
        return;
    }
    app->state = NM_APP_FINISHING;
    list_for_each (&app->containers, NmContainer, in_app, container) {
        nm_container_stop(container, EXIT_STATUS_KILLED_AFTER_APP,
                          "Container killed on application-finish event");
        if (container->reported) {
            registry_forget(app->nm->registry, container);
        }
    }
    retire_if_idle(app);
}

void registry_finish_app(Registry *registry, AppId id)
{
    int64_t memory_ms = conf_int(registry->nm->conf, SETTING_NM_STOPPED_CONTAINER_MS);
    int64_t now = clock_wall_ms();
    registry_remember_end(registry, id, now + memory_ms);
    keep_memory(registry->nm, KEPT_ENDED, app_id_text(id), now + memory_ms);
    NmApp *app = registry_app(registry, id);
    if (app == NULL) {
        aggregation_pass_over(registry->nm->aggregation, id);
    } else if (app->finish_time == 0) {
        app->finish_time = now;
        keep_app(app);
        finish_app(app);
    }
}

void registry_resume_finishing(Registry *registry)
{
    g_autoptr(GList) apps = g_hash_table_get_values(registry->apps);
    for (GList *each = apps; each != NULL; each = each->next) {
        if (((NmApp *)each->data)->finish_time != 0) {
            finish_app(each->data);
        }
    }
}

bool registry_is_launching(const Registry *registry)
{
    g_autoptr(GList) containers = g_hash_table_get_values(registry->containers);
    for (GList *each = containers; each != NULL; each = each->next) {
        if (nm_container_is_launching(each->data)) {
            return true;
        }
    }
    return false;
}

void registry_stop_all(Registry *registry, int exit_status, const char *cause)
{
    g_autoptr(GList) containers = g_hash_table_get_values(registry->containers);
    for (GList *each = containers; each != NULL; each = each->next) {
        nm_container_stop(each->data, exit_status, cause);
    }
}

void registry_finish_all(Registry *registry)
{
    g_autoptr(GList) apps = g_hash_table_get_values(registry->apps);
    for (GList *each = apps; each != NULL; each = each->next) {
        finish_app(each->data);
    }
}
