#include "nm/rest/rest.h"

#include "conf/web.h"
#include "core/version.h"
#include "nm/audit.h"
#include "nm/registry.h"
#include "nm/rest/access.h"
#include "nm/rest/errand.h"
#include "nm/rest/logs.h"
#include "nm/rest/metrics.h"
#include "nm/rest/pages.h"
#include "nm/services/catalog.h"

#include <string.h>

enum {
    READER_THREADS = 2
};

static const char *const app_states[] = {
    [NM_APP_RUNNING] = "RUNNING",
    [NM_APP_FINISHING] = "FINISHING_CONTAINERS_WAIT",
    [NM_APP_FINISHED] = "FINISHED",
    /* Hadoop's other states may be asked for, and match nothing. */
    "NEW",
    "INITING",
    "APPLICATION_RESOURCES_CLEANINGUP",
    NULL,
};

static const char *const container_states[] = {
    [STAGE_NEW] = "NEW",
    [STAGE_RECORDING_START] = "NEW",
    [STAGE_ANNOUNCING] = "NEW",
    [STAGE_PREPARING] = "NEW",
    [STAGE_LOCALISING] = "LOCALIZING",
    [STAGE_CLAIMING_GPUS] = "SCHEDULED",
    [STAGE_ENCLOSING] = "SCHEDULED",
    [STAGE_FURNISHING] = "SCHEDULED",
    [STAGE_ABORTING] = "KILLING",
    [STAGE_RUNNING] = "RUNNING",
    [STAGE_KILLING] = "KILLING",
    [STAGE_CLEANING] = "CONTAINER_RESOURCES_CLEANINGUP",
    [STAGE_RECORDING_END] = "CONTAINER_RESOURCES_CLEANINGUP",
    [STAGE_DONE] = "DONE",
};

const char *nm_rest_container_state(const NmContainer *container)
{
    return container_states[container->stage];
}

static bool get_info(HttpRequest *request, void *context, GError **error)
{
    (void)error;
    const NodeManager *nm = ((NmRest *)context)->nm;
    Health health = nm_health(nm);
    int64_t memory_mb = nm->capacity.amount[RESOURCE_MEMORY];
    double virtual_mb = (double)memory_mb * conf_real(nm->conf, SETTING_NM_VMEM_RATIO);
    Writer *writer = http_writer(request);
    writer_document(writer, "nodeInfo");
    writer_string(writer, "healthReport", health.report);
    writer_int(writer, "totalVmemAllocatedContainersMB", (int64_t)MIN(virtual_mb, LONG_CEILING));
    writer_int(writer, "totalPmemAllocatedContainersMB", memory_mb);
    writer_int(writer, "totalVCoresAllocatedContainers", nm->capacity.amount[RESOURCE_VCORES]);
    writer_bool(writer, "vmemCheckEnabled", conf_bool(nm->conf, SETTING_NM_VMEM_CHECK));
    writer_bool(writer, "pmemCheckEnabled", conf_bool(nm->conf, SETTING_NM_PMEM_CHECK));
    writer_int(writer, "lastNodeUpdateTime", health.time);
    g_autofree char *types = resource_types_text(conf_resource_types(nm->conf), ", ");
    writer_string(writer, "resourceTypes", types);
    writer_bool(writer, "nodeHealthy", health.healthy);
    writer_string(writer, "nodeManagerVersion", HADOOP_VERSION);
    writer_string(writer, "nodeManagerBuildVersion", "Weft " WEFT_VERSION);
    writer_string(writer, "nodeManagerVersionBuiltOn", HADOOP_BUILT_ON);
    writer_string(writer, "hadoopVersion", HADOOP_VERSION);
    writer_string(writer, "hadoopBuildVersion", "Weft " WEFT_VERSION);
    writer_string(writer, "hadoopVersionBuiltOn", HADOOP_BUILT_ON);
    writer_string(writer, "id", nm->id);
    writer_string(writer, "nodeHostName", nm->address.host);
    writer_int(writer, "nmStartupTime", nm->start_time);
    http_reply(request, STATUS_OK);
    return true;
}

static void write_app(Writer *writer, const NmApp *app)
{
    writer_string(writer, "id", app_id_text(app->id).text);
    writer_string(writer, "state", app_states[app->state]);
    writer_string(writer, "user", app->user);
    writer_list(writer, "containerids");
    list_for_each (&app->containers, NmContainer, in_app, container) {
        if (container->stage != STAGE_DONE) {
            writer_string(writer, NULL, container_id_text(container->id).text);
        }
    }
    writer_end(writer);
}

/* A list that is being sent. What has gone by the time that its turn comes is left out. */
typedef struct {
    const NodeManager *nm;
    GArray *ids;
    guint next;
    GPtrArray *listings; /* for containers */
    char *origin;
} Cursor;

static void cursor_free(gpointer data)
{
    Cursor *cursor = data;
    g_array_unref(cursor->ids);
    g_clear_pointer(&cursor->listings, g_ptr_array_unref);
    g_free(cursor->origin);
    g_free(cursor);
}

static bool write_next_app(Writer *writer, void *state)
{
    Cursor *cursor = state;
    if (cursor->next == cursor->ids->len) {
        return false;
    }
    const NmApp *app =
        registry_app(cursor->nm->registry, g_array_index(cursor->ids, AppId, cursor->next++));
    if (app != NULL) {
        writer_object(writer, NULL);
        write_app(writer, app);
        writer_end(writer);
    }
    return true;
}

static bool list_apps(HttpRequest *request, void *context, GError **error)
{
    const NodeManager *nm = ((NmRest *)context)->nm;
    const char *state = http_query(request, "state");
    const char *user = http_query(request, "user");
    if (state != NULL && !g_strv_contains(app_states, state)) {
        return fail(error, ERROR_INVALID, "\"%.100s\" is not a state of an application", state);
    }
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){.nm = nm, .ids = g_array_new(FALSE, FALSE, sizeof(AppId))};
    g_autoptr(GList) apps = g_hash_table_get_values(nm->registry->apps);
    for (GList *each = apps; each != NULL; each = each->next) {
        const NmApp *app = each->data;
        if ((state == NULL || strcmp(state, app_states[app->state]) == 0) &&
            (user == NULL || strcmp(user, app->user) == 0) &&
            nm_rest_may_list(nm, request, app->id)) {
            g_array_append_val(cursor->ids, app->id);
        }
    }
    writer_document(http_writer(request), "apps");
    writer_list(http_writer(request), "app");
    http_reply_items(request, write_next_app, cursor, cursor_free);
    return true;
}

static bool get_app(HttpRequest *request, void *context, GError **error)
{
    AppId id;
    if (!app_id_parse(http_segment(request, "app"), &id, error)) {
        return false;
    }
    const NmApp *app = registry_app(((NmRest *)context)->nm->registry, id);
    if (app == NULL) {
        return fail(error, ERROR_NOT_FOUND, "app with id %s not found", app_id_text(id).text);
    }
    writer_document(http_writer(request), "app");
    write_app(http_writer(request), app);
    http_reply(request, STATUS_OK);
    return true;
}

static void write_container(Writer *writer, const NmContainer *container, const char *origin,
                            GArray *logs)
{
    IdText id = container_id_text(container->id);
    g_autofree char *user = g_uri_escape_string(container->app->user, NULL, FALSE);
    writer_string(writer, "id", id.text);
    writer_string(writer, "state", container_states[container->stage]);
    writer_int(writer, "exitCode", container->exit_status);
    writer_string(writer, "diagnostics", container->diagnostics->str);
    writer_string(writer, "user", container->app->user);
    writer_int(writer, "totalMemoryNeededMB", container->resource.amount[RESOURCE_MEMORY]);
    writer_int(writer, "totalVCoresNeeded", container->resource.amount[RESOURCE_VCORES]);
    writer_string(writer, "executionType", "GUARANTEED");
    writer_printf(writer, "containerLogsLink", "%s/node/containerlogs/%s/%s", origin, id.text,
                  user);
    writer_string(writer, "nodeId", container->nm->id);
    writer_list(writer, "containerLogFiles");
    for (guint i = 0; logs != NULL && i < logs->len; i++) {
        writer_string(writer, NULL, g_array_index(logs, LogFile, i).name);
    }
    writer_end(writer);
}

static bool write_next_container(Writer *writer, void *state)
{
    Cursor *cursor = state;
    if (cursor->next == cursor->ids->len) {
        return false;
    }
    guint i = cursor->next++;
    const NmContainer *container =
        registry_container(cursor->nm->registry, g_array_index(cursor->ids, ContainerId, i));
    if (container != NULL) {
        writer_object(writer, NULL);
        write_container(writer, container, cursor->origin, cursor->listings->pdata[i]);
        writer_end(writer);
    }
    return true;
}

static void reply_containers(Errand *errand)
{
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){
        .nm = errand->rest->nm,
        .ids = g_array_ref(errand->containers),
        .listings = g_ptr_array_ref(errand->listings),
        .origin = g_strdup(http_origin(errand->request)),
    };
    writer_document(http_writer(errand->request), "containers");
    writer_list(http_writer(errand->request), "container");
    http_reply_items(errand->request, write_next_container, cursor, cursor_free);
}

static bool list_containers(HttpRequest *request, void *context, GError **error)
{
    Errand *errand = errand_new(context, request, reply_containers, error);
    if (errand == NULL) {
        return false;
    }
    g_autoptr(GList) ids = g_hash_table_get_keys(errand->rest->nm->registry->containers);
    for (GList *each = ids; each != NULL; each = each->next) {
        const ContainerId *id = each->data;
        if (nm_rest_may_list(errand->rest->nm, request, id->attempt.app)) {
            g_array_append_vals(errand->containers, id, 1);
        }
    }
    errand_start(errand);
    return true;
}

static void reply_container(Errand *errand)
{
    HttpRequest *request = errand->request;
    ContainerId id = g_array_index(errand->containers, ContainerId, 0);
    const NmContainer *container = registry_container(errand->rest->nm->registry, id);
    if (container == NULL) {
        g_autoptr(GError) error =
            g_error_new(WEFT_ERROR, ERROR_NOT_FOUND, "container with id, %s, not found",
                        container_id_text(id).text);
        http_reply_error(request, error);
        return;
    }
    writer_document(http_writer(request), "container");
    write_container(http_writer(request), container, http_origin(request),
                    errand->listings->pdata[0]);
    http_reply(request, STATUS_OK);
}

static bool get_container(HttpRequest *request, void *context, GError **error)
{
    Errand *errand = errand_for_container(context, request, reply_container, error);
    if (errand != NULL) {
        errand_start(errand);
    }
    return errand != NULL;
}

/* As in Hadoop, a type that has no plug-in gets an empty object. */
static bool get_resource(HttpRequest *request, void *context, G_GNUC_UNUSED GError **error)
{
    const GpuPool *gpus = ((NmRest *)context)->nm->gpus;
    bool has_plug_in = gpus != NULL && g_str_equal(http_segment(request, "type"), GPU_RESOURCE);
    writer_bare_document(http_writer(request),
                         has_plug_in ? "nmGpuResourceInfo" : "nmResourceInfo");
    if (has_plug_in) {
        gpu_pool_describe(gpus, http_writer(request));
    }
    http_reply(request, STATUS_OK);
    return true;
}

static void write_services(Writer *writer, GStrv names, const char *start_time)
{
    for (char **name = names; *name != NULL; name++) {
        writer_object(writer, NULL);
        writer_string(writer, "name", *name);
        writer_string(writer, "startTime", start_time);
        writer_end(writer);
    }
}

/* Hadoop lists them only if they come from a manifest, which Weft does not read. */
static bool list_services(HttpRequest *request, void *context, GError **error)
{
    const NodeManager *nm = ((NmRest *)context)->nm;
    g_autoptr(Catalog) catalog = catalog_read(nm->conf, error);
    if (catalog == NULL) {
        return false;
    }
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(nm->start_time / 1000);
    g_autofree char *start_time = g_date_time_format(start, "%F %T");
    Writer *writer = http_writer(request);
    writer_document(writer, "services");
    writer_list(writer, "service");
    write_services(writer, catalog->native, start_time);
    write_services(writer, catalog->hosted, start_time);
    http_reply(request, STATUS_OK);
    return true;
}

static const HttpRoute routes[] = {
    {METHOD_GET, "/conf", nm_rest_may_inspect, nm_serve_conf},
    {METHOD_GET, "/jmx", nm_rest_may_inspect, nm_serve_jmx},
    {METHOD_GET, "/metrics", nm_rest_may_inspect, nm_serve_metrics},
    {METHOD_GET, "/ws/v1/node", http_anyone, get_info},
    {METHOD_GET, "/ws/v1/node/info", http_anyone, get_info},
    {METHOD_GET, "/ws/v1/node/apps", http_anyone, list_apps},
    {METHOD_GET, "/ws/v1/node/apps/{app}", nm_rest_may_list_app, get_app},
    {METHOD_GET, "/ws/v1/node/containers", http_anyone, list_containers},
    {METHOD_GET, "/ws/v1/node/containers/{container}", nm_rest_may_list_container, get_container},
    {METHOD_GET, "/ws/v1/node/auxiliaryservices", http_anyone, list_services},
    {METHOD_PUT, "/ws/v1/node/auxiliaryservices", http_anyone, http_unsupported},
    {METHOD_PUT, "/ws/v1/node/yarn/sysfs/{user}/{app}", http_anyone, http_unsupported},
    {METHOD_GET, "/ws/v1/node/resources/{type}", http_anyone, get_resource},

    {METHOD_GET, "/ws/v1/weft/apps/{app}/logs", http_anyone, nm_rest_list_app_logs},
    {METHOD_GET, "/ws/v1/node/containers/{container}/logs", nm_rest_may_view_logs,
     nm_rest_list_logs},
    {METHOD_GET, "/ws/v1/node/containers/{container}/logs/{file}", nm_rest_may_view_logs,
     nm_rest_get_log},
    {METHOD_GET, "/ws/v1/node/containerlogs/{container}/{file}", nm_rest_may_view_logs,
     nm_rest_get_log},
    {METHOD_GET, "/node/containerlogs/{container}/{user}", nm_rest_may_view_logs,
     nm_rest_list_logs},
    {METHOD_GET, "/node/containerlogs/{container}/{user}/{file}", nm_rest_may_view_logs,
     nm_rest_show_log},

    {METHOD_GET, "/", http_anyone, nm_page_node},
    {METHOD_GET, "/node", http_anyone, nm_page_node},
    {METHOD_GET, "/node/node", http_anyone, nm_page_node},
    {METHOD_GET, "/node/allApplications", http_anyone, nm_page_node},
    {METHOD_GET, "/node/allContainers", http_anyone, nm_page_node},
    {METHOD_GET, "/node/application/{app}", nm_rest_may_list_app, nm_page_app},
    {METHOD_GET, "/node/container/{container}", nm_rest_may_list_container, nm_page_container},
};

static void audit_request(HttpRequest *request, const GError *error, void *context)
{
    nm_audit_request(((const NmRest *)context)->nm, request, error);
}

static const ProxyUsers *proxy_users_of(void *rest)
{
    return ((const NmRest *)rest)->proxy_users;
}

static bool start_server(NmRest *rest, HostPort *address, GError **error)
{
    const Conf *conf = rest->nm->conf;
    HostPort web = conf_address(conf, conf_nm_web(conf));
    rest->guard = http_guard_new(rest->nm->conf, ROLE_NODEMANAGER, web.host, error);
    if (rest->guard == NULL) {
        return false;
    }
    bool takes_do_as = http_guard_takes_do_as(rest->guard);
    rest->proxy_users = takes_do_as ? proxy_users_load(conf, ROLE_NODEMANAGER) : NULL;
    bool needs_groups =
        conf_bool(conf, SETTING_ACL_ENABLE) || takes_do_as || conf_only_admins_inspect(conf);
    HttpService service = {
        .routes = routes,
        .route_count = G_N_ELEMENTS(routes),
        .observe = audit_request,
        .context = rest,
        .groups = needs_groups ? rest->nm->groups : NULL,
        .static_user = conf_text(conf, SETTING_HTTP_STATIC_USER),
        .guard = rest->guard,
        .proxy_users = proxy_users_of,
    };
    rest->server = http_server_new(rest->nm->loop, address, &service, error);
    if (rest->server == NULL) {
        g_prefix_error(error, "%s: ", setting_name(conf_nm_web(conf)));
    }
    return rest->server != NULL;
}

NmRest *nm_rest_new(NodeManager *nm, HostPort *address, GError **error)
{
    NmRest *rest = g_new(NmRest, 1);
    *rest = (NmRest){.nm = nm, .readers = worker_pool_new(nm->loop, READER_THREADS)};
    list_init(&rest->errands);
    if (!start_server(rest, address, error)) {
        g_clear_pointer(&rest, nm_rest_free);
    }
    return rest;
}

void nm_rest_free(NmRest *rest)
{
    http_server_free(rest->server);
    http_guard_free(rest->guard);
    proxy_users_free(rest->proxy_users);
    worker_pool_free(rest->readers);
    errands_cancel(rest);
    g_free(rest);
}
