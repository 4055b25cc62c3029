#include "nm/recovery.h"

#include "core/exit_status.h"
#include "nm/aggregation/app_logs.h"
#include "nm/app_tokens.h"
#include "nm/keep.h"
#include "nm/layout.h"
#include "nm/services/services.h"
#include "os/clock.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <string.h>

#define LAST_RUN "last"

typedef struct {
    NodeManager *nm;
    Arena *arena;
    size_t record_count;
    bool rebooted;
    const char *former_id; /* the node's, if it has changed */
    GArray *held_keys;     /* ids of node keys, pinned until the applications have pinned theirs */
} Recovery;

/* Whether the record is still of use. */
typedef bool (*RestoreFunc)(Recovery *recovery, const char *name, const void *message);

bool recovery_check_address(const Conf *conf, GError **error)
{
    return !conf_bool(conf, SETTING_NM_RECOVERY) ||
           conf_address(conf, SETTING_NM_ADDRESS).port != 0 ||
           fail(error, ERROR_CONFIG,
                "%s must have a fixed port, such as 45454, since a node is known by its address",
                setting_name(SETTING_NM_ADDRESS));
}

static void restore_each(Recovery *recovery, const char *kind,
                         const ProtobufCMessageDescriptor *type, RestoreFunc restore)
{
    g_autoptr(GArray) records = state_take(recovery->nm->state, kind, type, recovery->arena);
    recovery->record_count += records->len;
    for (guint i = 0; i < records->len; i++) {
        const StateRecord *record = &g_array_index(records, StateRecord, i);
        if (!restore(recovery, record->name, record->message)) {
            state_put(recovery->nm->state, kind, record->name, NULL);
        }
    }
}

static char *read_boot_id(void)
{
    char *text = NULL;
    return g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL)
               ? g_strchomp(text)
               : g_strdup("");
}

static bool compare_runs(Recovery *recovery, G_GNUC_UNUSED const char *name, const void *message)
{
    const Pb__KeptRun *last = message;
    if (last != NULL) {
        g_autofree char *boot_id = read_boot_id();
        recovery->rebooted = strcmp(last->boot_id, boot_id) != 0;
        recovery->former_id = strcmp(last->node, recovery->nm->id) != 0 ? last->node : NULL;
    }
    return false;
}

static void keep_run(const NodeManager *nm)
{
    g_autofree char *boot_id = read_boot_id();
    Pb__KeptRun run = PB__KEPT_RUN__INIT;
    run.node = nm->id;
    run.boot_id = boot_id;
    state_put(nm->state, KEPT_RUN, LAST_RUN, &run);
}

static bool restore_keys(Recovery *recovery, const char *name, const void *message)
{
    const Pb__KeptKeys *kept = message;
    bool for_nodes = strcmp(name, KEPT_NODE_KEYS) == 0;
    KeyRing *ring = for_nodes ? recovery->nm->node_keys : recovery->nm->container_keys;
    for (size_t i = 0; kept != NULL && i < kept->n_keys; i++) {
        if (key_ring_follow(ring, kept->keys[i], NULL) && for_nodes) {
            key_ring_pin(ring, kept->keys[i]->id);
            g_array_append_val(recovery->held_keys, kept->keys[i]->id);
        }
    }
    return kept != NULL;
}

/* A stored time may be damaged, and is added to and subtracted from. */
static int64_t sound_time(int64_t time)
{
    return CLAMP(time, 0, LONG_CEILING);
}

static int64_t remembered_until(const Recovery *recovery, const Pb__KeptMemory *kept)
{
    return kept != NULL
               ? sound_time(kept->until)
               : clock_wall_ms() + conf_int(recovery->nm->conf, SETTING_NM_STOPPED_CONTAINER_MS);
}

static bool restore_started(Recovery *recovery, const char *name, const void *message)
{
    ContainerId id;
    if (!container_id_parse(name, &id, NULL)) {
        return false;
    }
    registry_remember_start(recovery->nm->registry, id, remembered_until(recovery, message));
    return true;
}

static bool restore_ended(Recovery *recovery, const char *name, const void *message)
{
    AppId id;
    if (!app_id_parse(name, &id, NULL)) {
        return false;
    }
    registry_remember_end(recovery->nm->registry, id, remembered_until(recovery, message));
    return true;
}

static bool restore_app(Recovery *recovery, const char *name, const void *message)
{
    const Pb__KeptApp *kept = message;
    Registry *registry = recovery->nm->registry;
    AppId id;
    if (kept == NULL || !app_id_parse(name, &id, NULL) || registry_app(registry, id) != NULL ||
        !layout_check_user(kept->user, NULL)) {
        return false;
    }
    NmApp *app = registry_add_app(registry, id, kept->user, kept->view_acl);
    app->finish_time = sound_time(kept->finish_time);
    for (size_t i = 0; i < kept->n_pins; i++) {
        registry_pin_key(app, (Pin){kept->pins[i]->attempt, kept->pins[i]->key_id});
    }
    return true;
}

static bool restore_tokens(Recovery *recovery, const char *name, const void *message)
{
    AppId id;
    if (message == NULL || !app_id_parse(name, &id, NULL) ||
        registry_app(recovery->nm->registry, id) == NULL) {
        return false;
    }
    app_tokens_restore(recovery->nm->app_tokens, id, message);
    return true;
}

static bool restore_logs(Recovery *recovery, const char *name, const void *message)
{
    AppId id;
    NmApp *app = app_id_parse(name, &id, NULL) ? registry_app(recovery->nm->registry, id) : NULL;
    return app != NULL && app_logs_restore(app->logs, message);
}

static bool restore_unwanted_logs(Recovery *recovery, const char *name,
                                  G_GNUC_UNUSED const void *message)
{
    ContainerId id;
    NmApp *app = container_id_parse(name, &id, NULL)
                     ? registry_app(recovery->nm->registry, id.attempt.app)
                     : NULL;
    return app != NULL && app_logs_restore_unwanted(app->logs, id);
}

static bool restore_services(Recovery *recovery, const char *name, const void *message)
{
    const Pb__KeptServices *kept = message;
    const NodeManager *nm = recovery->nm;
    AppId id;
    if (kept == NULL || !app_id_parse(name, &id, NULL) || !layout_check_user(kept->user, NULL)) {
        return false;
    }
    services_restore(nm->services, id, kept);
    if (registry_app(nm->registry, id) == NULL) {
        services_end_app(nm->services, id);
    }
    return true;
}

/* A download is not flushed to the disk, so a reboot may have left only part of it. */
static bool restore_copy(Recovery *recovery, const char *name, const void *message)
{
    const Pb__KeptCopy *kept = message;
    NodeManager *nm = recovery->nm;
    gint64 number = 0;
    if (kept == NULL || recovery->rebooted ||
        !g_ascii_string_to_signed(name, 10, 0, INT64_MAX / 2, &number, NULL) ||
        !g_strv_contains(disks_all(nm->disks, DISKS_LOCAL), kept->root)) {
        return false;
    }
    if (kept->app == NULL) {
        return cache_restore(nm->cache, number, kept, NULL);
    }
    AppId id;
    NmApp *app = app_id_from_proto(kept->app, &id, NULL) ? registry_app(nm->registry, id) : NULL;
    return app != NULL && cache_restore(nm->cache, number, kept, &app->copies);
}

static bool read_claims(const Recovery *recovery, const Pb__KeptContainer *kept,
                        ContainerClaims *claims)
{
    claims->user = kept->user;
    claims->partition = kept->partition;
    claims->priority = kept->priority;
    claims->is_master = kept->is_master;
    claims->request_id = kept->request_id;
    claims->version = kept->version;
    claims->creation_time = sound_time(kept->creation_time);
    claims->expiry_time = sound_time(kept->token_expiry_time);
    return layout_check_user(kept->user, NULL) &&
           (kept->phase != PB__KEPT_CONTAINER__PHASE__LAUNCHED || kept->root != NULL) &&
           resource_from_proto(conf_resource_types(recovery->nm->conf), kept->resource,
                               &claims->resource, NULL);
}

/* Its processes end with the other leftovers. Its master is told if its application is known. */
static bool write_off(Recovery *recovery, ContainerId id)
{
    Registry *registry = recovery->nm->registry;
    ContainerClaims claims = {.id = id,
                              .partition = "",
                              .request_id = -1,
                              .expiry_time = remembered_until(recovery, NULL)};
    NmApp *app = registry_app(registry, id.attempt.app);
    if (app == NULL) {
        registry_remember_start(registry, id, claims.expiry_time);
        keep_memory(recovery->nm, KEPT_STARTED, container_id_text(id), claims.expiry_time);
        return false;
    }
    g_autofree char *cause =
        g_strdup_printf("The NodeManager has restarted, and its record of %s is damaged.",
                        container_id_text(id).text);
    nm_container_stop(registry_add_container(app, &claims), EXIT_STATUS_ABORTED, cause);
    return true;
}

static bool restore_container(Recovery *recovery, const char *name, const void *message)
{
    const Pb__KeptContainer *kept = message;
    Registry *registry = recovery->nm->registry;
    ContainerClaims claims = {0};
    if (!container_id_parse(name, &claims.id, NULL) ||
        registry_container(registry, claims.id) != NULL) {
        return false;
    }
    if (kept == NULL || !read_claims(recovery, kept, &claims)) {
        return write_off(recovery, claims.id);
    }
    NmApp *app = registry_app(registry, claims.id.attempt.app);
    if (app == NULL) {
        app = registry_add_app(registry, claims.id.attempt.app, kept->user, NULL);
        keep_app(app);
    }
    NmContainer *container = registry_add_container(app, &claims);
    nm_container_restore(container, kept, recovery->rebooted);
    if (recovery->former_id != NULL) {
        g_autofree char *cause = g_strdup_printf("The node %s has restarted as %s.",
                                                 recovery->former_id, recovery->nm->id);
        nm_container_stop(container, EXIT_STATUS_ABORTED, cause);
    }
    return true;
}

bool recovery_restore(NodeManager *nm)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) held_keys = g_array_new(FALSE, FALSE, sizeof(int32_t));
    Recovery recovery = {.nm = nm, .arena = arena, .held_keys = held_keys};
    restore_each(&recovery, KEPT_RUN, &pb__kept_run__descriptor, compare_runs);
    keep_run(nm);

    restore_each(&recovery, KEPT_KEYS, &pb__kept_keys__descriptor, restore_keys);
    restore_each(&recovery, KEPT_APP, &pb__kept_app__descriptor, restore_app);
    for (guint i = 0; i < held_keys->len; i++) {
        key_ring_unpin(nm->node_keys, g_array_index(held_keys, int32_t, i));
    }
    restore_each(&recovery, KEPT_TOKENS, &pb__kept_tokens__descriptor, restore_tokens);
    restore_each(&recovery, KEPT_LOGS, &pb__kept_logs__descriptor, restore_logs);
    restore_each(&recovery, KEPT_UNWANTED_LOGS, &pb__kept_memory__descriptor,
                 restore_unwanted_logs);
    restore_each(&recovery, KEPT_STARTED, &pb__kept_memory__descriptor, restore_started);
    restore_each(&recovery, KEPT_ENDED, &pb__kept_memory__descriptor, restore_ended);

    cache_set_evicting(nm->cache, false); /* until every container holds its copies */
    restore_each(&recovery, KEPT_COPY, &pb__kept_copy__descriptor, restore_copy);
    restore_each(&recovery, KEPT_CONTAINER, &pb__kept_container__descriptor, restore_container);
    cache_set_evicting(nm->cache, true);
    restore_each(&recovery, KEPT_SERVICES, &pb__kept_services__descriptor, restore_services);

    registry_resume_finishing(nm->registry);
    log_info("Recovered %u applications and %u containers", g_hash_table_size(nm->registry->apps),
             g_hash_table_size(nm->registry->containers));
    return recovery.record_count > 0;
}
