#include "nm/services/services.h"

#include "core/hash.h"
#include "core/list.h"
#include "nm/services/catalog.h"
#include "nm/services/host.h"
#include "nm/shuffle/shuffle.h"
#include "os/log.h"
#include "proto/build.h"

#include <inttypes.h>
#include <string.h>

#define VARIABLE_PREFIX "NM_AUX_SERVICE_"

typedef struct {
    AppId id;
    char *user;       /* NULL if it gave no data */
    GHashTable *data; /* GBytes by the service's name */
    Link ending;
    uint64_t mark; /* of its end */
} App;

typedef struct {
    ContainerId id;
    char *facts; /* as the host reads them */
    Link waiting;
    uint64_t mark;
    ServicesFunc done;
    void *data;
} Container;

struct Services {
    NodeManager *nm;
    Catalog *catalog;
    Shuffle *shuffle;  /* or NULL */
    ServiceHost *host; /* or NULL */
    GStrv host_argv;
    LoopFunc on_started;
    bool have_started;
    GHashTable *metadata;   /* GBytes by name. As in Hadoop, a service without any takes no data. */
    GHashTable *apps;       /* App by AppId */
    GHashTable *containers; /* Container by ContainerId; only the host cares about them */
    List ending;            /* these two are in the order of their marks */
    List waiting;
};

static GHashTable *bytes_table_new(void)
{
    return string_table_new(g_free, (GDestroyNotify)g_bytes_unref);
}

static Pb__BytesEntry **entries_of(GHashTable *table, Arena *arena, size_t *count)
{
    Pb__BytesEntry **entries = arena_array(arena, Pb__BytesEntry *, g_hash_table_size(table));
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    *count = 0;
    for (void *name, *bytes; g_hash_table_iter_next(&each, &name, &bytes);) {
        Pb__BytesEntry *entry = entries[(*count)++] = proto_new(arena, bytes_entry);
        entry->key = arena_strdup(arena, name);
        proto_set(entry, value, blob_copy(arena, blob_of_bytes(bytes)));
    }
    return entries;
}

static char *base64_of_text(const char *text)
{
    return g_base64_encode((const uint8_t *)text, strlen(text));
}

/* ---- Applications ---- */

static void app_free(void *data)
{
    App *app = data;
    link_remove(&app->ending);
    g_hash_table_unref(app->data);
    g_free(app->user);
    g_free(app);
}

static App *app_of(Services *services, AppId id, const char *user)
{
    App *app = g_hash_table_lookup(services->apps, &id);
    if (app == NULL) {
        app = g_memdup2(&(App){id, g_strdup(user), bytes_table_new(), {0}, 0}, sizeof *app);
        g_hash_table_insert(services->apps, &app->id, app);
    }
    return app;
}

static void keep_data(const Services *services, const App *app)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__KeptServices *kept = proto_new(arena, kept_services);
    kept->user = app->user;
    kept->data = entries_of(app->data, arena, &kept->n_data);
    state_put(services->nm->state, KEPT_SERVICES, app_id_text(app->id).text, kept);
}

static void forget_app(Services *services, App *app)
{
    if (app->user != NULL) {
        state_put(services->nm->state, KEPT_SERVICES, app_id_text(app->id).text, NULL);
    }
    g_hash_table_remove(services->apps, &app->id);
}

static bool is_among(char **names, const char *name)
{
    return g_strv_contains((const char *const *)names, name);
}

static void tell_host_of_app(const Services *services, const App *app, const char *name, Blob data)
{
    if (is_among(services->catalog->hosted, name)) {
        g_autofree char *user = base64_of_text(app->user);
        g_autofree char *bytes = g_base64_encode(data.data, data.len);
        host_send(services->host, "start-app %s %s %s %s", app_id_text(app->id).text, name, user,
                  bytes);
    }
}

/* Whether it is new. As in Hadoop, data that a service cannot use fails no container. */
static bool deliver(Services *services, App *app, const Pb__BytesEntry *entry)
{
    const char *name = proto_text(entry->key);
    g_autoptr(GError) error = NULL;
    if (is_among(services->catalog->native, name) &&
        !shuffle_add_job(services->shuffle, app->id, app->user, entry->value, &error)) {
        log_warn("%s cannot serve %s: %s", name, app_id_text(app->id).text, error->message);
        return false;
    }
    tell_host_of_app(services, app, name, entry->value);
    GBytes *bytes = g_bytes_new(entry->value.data, entry->value.len);
    GBytes *earlier = g_hash_table_lookup(app->data, name);
    bool is_new = earlier == NULL || !g_bytes_equal(earlier, bytes);
    g_hash_table_replace(app->data, g_strdup(name), bytes);
    return is_new;
}

void services_take_data(Services *services, AppId id, const char *user, const Pb__LaunchSpec *spec)
{
    for (size_t i = 0; i < spec->n_service_data; i++) {
        App *app = app_of(services, id, user);
        if (!link_is_listed(&app->ending) && deliver(services, app, spec->service_data[i])) {
            keep_data(services, app);
        }
    }
}

void services_restore(Services *services, AppId id, const Pb__KeptServices *kept)
{
    App *app = app_of(services, id, kept->user);
    for (size_t i = 0; i < kept->n_data; i++) {
        deliver(services, app, kept->data[i]);
    }
}

void services_end_app(Services *services, AppId id)
{
    App *app = app_of(services, id, NULL);
    if (services->shuffle != NULL) {
        shuffle_remove_job(services->shuffle, id);
    }
    if (services->host == NULL) {
        forget_app(services, app);
        return;
    }
    host_send(services->host, "stop-app %s", app_id_text(id).text);
    app->mark = host_mark(services->host);
    list_append(&services->ending, &app->ending);
}

/* ---- Containers ---- */

static void container_free(void *data)
{
    Container *container = data;
    link_remove(&container->waiting);
    g_free(container->facts);
    g_free(container);
}

static void answer_waiters(Services *services)
{
    const char *trouble = host_trouble(services->host);
    Container *first;
    while ((first = list_first(&services->waiting, Container, waiting)) != NULL &&
           (trouble != NULL || host_has_done(services->host, first->mark))) {
        link_remove(&first->waiting);
        first->done(trouble, first->data);
    }
}

void services_start_container(Services *services, const ServedContainer *served, ServicesFunc done,
                              void *data)
{
    if (services->host == NULL) {
        done(NULL, data);
        return;
    }
    g_autofree char *user = base64_of_text(served->user);
    Container *container = g_new(Container, 1);
    *container = (Container){.id = served->id, .done = done, .data = data};
    container->facts = g_strdup_printf(
        "%s %s %" PRId64 " %" PRId64 " %s", container_id_text(served->id).text, user,
        served->resource.amount[RESOURCE_MEMORY], served->resource.amount[RESOURCE_VCORES],
        served->is_master ? "APPLICATION_MASTER" : "TASK");
    g_hash_table_replace(services->containers, &container->id, container);
    host_send(services->host, "start-container %s", container->facts);
    container->mark = host_mark(services->host);
    list_append(&services->waiting, &container->waiting);
    answer_waiters(services);
}

void services_end_container(Services *services, ContainerId id)
{
    const Container *container = g_hash_table_lookup(services->containers, &id);
    if (container != NULL) {
        host_send(services->host, "stop-container %s", container->facts);
        g_hash_table_remove(services->containers, &id);
    }
}

/* ---- The host ---- */

static void replay_app(void *id G_GNUC_UNUSED, void *value, void *data)
{
    const Services *services = data;
    const App *app = value;
    if (link_is_listed(&app->ending)) {
        host_send(services->host, "stop-app %s", app_id_text(app->id).text);
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, app->data);
    for (void *name, *bytes; g_hash_table_iter_next(&each, &name, &bytes);) {
        tell_host_of_app(services, app, name, blob_of_bytes(bytes));
    }
}

static void replay_container(void *id G_GNUC_UNUSED, void *container, void *host)
{
    host_send(host, "start-container %s", ((const Container *)container)->facts);
}

static void replay(void *data)
{
    Services *services = data;
    g_hash_table_foreach(services->apps, replay_app, services);
    g_hash_table_foreach(services->containers, replay_container, services->host);
}

static void on_metadata(const char *name, Blob metadata, void *data)
{
    Services *services = data;
    if (is_among(services->catalog->hosted, name)) {
        g_hash_table_replace(services->metadata, g_strdup(name),
                             g_bytes_new(metadata.data, metadata.len));
    }
}

static void on_progress(void *data)
{
    Services *services = data;
    App *first;
    while ((first = list_first(&services->ending, App, ending)) != NULL &&
           host_has_done(services->host, first->mark)) {
        forget_app(services, first);
    }
    answer_waiters(services);
}

static void on_host_started(const GError *error, void *data)
{
    Services *services = data;
    if (error == NULL) {
        services->have_started = true;
        services->on_started(services->nm);
    } else if (!services->nm->stopping) {
        nm_give_up(services->nm, error);
    }
}

static bool start_host(Services *services, GError **error)
{
    const NodeManager *nm = services->nm;
    g_autofree char *program = NULL;
    if (!nm_find_program(nm->conf, "weft-services", &program, error)) {
        return false;
    }
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, program);
    for (char **name = services->catalog->hosted; *name != NULL; name++) {
        g_strv_builder_add(argv, *name);
    }
    services->host_argv = g_strv_builder_end(argv);
    HostSpec spec = {
        .argv = (const char *const *)services->host_argv,
        .envp = (const char *const *)nm->site->daemon,
        .grace_ms = conf_int(nm->conf, SETTING_NM_SERVICES_GRACE_MS),
        .replay = replay,
        .on_metadata = on_metadata,
        .on_progress = on_progress,
        .on_started = on_host_started,
        .data = services,
    };
    services->host = host_new(nm->loop, &spec);
    return true;
}

/* ---- The whole ---- */

static bool start_shuffle(Services *services, GError **error)
{
    const NodeManager *nm = services->nm;
    services->shuffle = shuffle_new(nm->loop, nm->conf, disks_all(nm->disks, DISKS_LOCAL), error);
    for (char **name = services->catalog->native; services->shuffle && *name != NULL; name++) {
        g_hash_table_insert(services->metadata, g_strdup(*name),
                            shuffle_metadata(services->shuffle));
    }
    return services->shuffle != NULL;
}

Services *services_new(NodeManager *nm, LoopFunc on_started, GError **error)
{
    Catalog *catalog = catalog_read(nm->conf, error);
    if (catalog == NULL) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_NM_SERVICES));
        return NULL;
    }
    for (char **name = catalog->skipped; *name != NULL; name++) {
        log_warn("%s: " CATALOG_WHY_SKIPPED, setting_name(SETTING_NM_SERVICES), *name);
    }
    Services *services = g_new(Services, 1);
    *services = (Services){
        .nm = nm,
        .catalog = catalog,
        .on_started = on_started,
        .have_started = catalog->hosted[0] == NULL,
        .metadata = bytes_table_new(),
        .apps = g_hash_table_new_full(app_id_hash, app_id_equal, NULL, app_free),
        .containers =
            g_hash_table_new_full(container_id_hash, container_id_equal, NULL, container_free),
    };
    list_init(&services->ending);
    list_init(&services->waiting);
    if ((catalog->native[0] != NULL && !start_shuffle(services, error)) ||
        (catalog->hosted[0] != NULL && !start_host(services, error))) {
        g_clear_pointer(&services, services_free);
    }
    return services;
}

void services_free(Services *services)
{
    g_clear_pointer(&services->host, host_free);
    g_clear_pointer(&services->shuffle, shuffle_free);
    g_hash_table_unref(services->containers);
    g_hash_table_unref(services->apps);
    g_hash_table_unref(services->metadata);
    g_strfreev(services->host_argv);
    catalog_free(services->catalog);
    g_free(services);
}

bool services_have_started(const Services *services)
{
    return services->have_started;
}

const char *services_trouble(const Services *services)
{
    return services->host != NULL ? host_trouble(services->host) : NULL;
}

static bool has_earlier_data(const Pb__LaunchSpec *spec, size_t place, const char *name)
{
    for (size_t i = 0; i < place; i++) {
        if (strcmp(proto_text(spec->service_data[i]->key), name) == 0) {
            return true;
        }
    }
    return false;
}

bool services_admit(const Services *services, const Pb__LaunchSpec *spec, GError **error)
{
    for (size_t i = 0; i < spec->n_service_data; i++) {
        const char *name = proto_text(spec->service_data[i]->key);
        if (!g_hash_table_contains(services->metadata, name)) {
            return fail(error, ERROR_BAD_AUX_SERVICE, "The auxService:%.255s does not exist", name);
        }
        if (has_earlier_data(spec, i, name)) {
            return fail(error, ERROR_LIMIT, "A start may have data for %s only once", name);
        }
        if (spec->service_data[i]->value.len > SERVICES_MAX_DATA_BYTES) {
            return fail(error, ERROR_LIMIT, "The data for %s may have at most %d bytes", name,
                        SERVICES_MAX_DATA_BYTES);
        }
    }
    return true;
}

Pb__BytesEntry **services_metadata(const Services *services, Arena *arena, size_t *count)
{
    return entries_of(services->metadata, arena, count);
}

Variable *services_variables(const Services *services, Arena *arena)
{
    size_t count;
    Pb__BytesEntry **entries = services_metadata(services, arena, &count);
    Variable *variables = arena_array(arena, Variable, count + 1);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *value = g_base64_encode(entries[i]->value.data, entries[i]->value.len);
        variables[i] = (Variable){arena_printf(arena, VARIABLE_PREFIX "%s", entries[i]->key),
                                  arena_strdup(arena, value)};
    }
    return variables;
}

const Shuffle *services_shuffle(const Services *services)
{
    return services->shuffle;
}
