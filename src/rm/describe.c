#include "rm/describe.h"

#include "conf/web.h"
#include "rm/proxy/page.h"
#include "rm/proxy/proxy.h"
#include "rm/records.h"
#include "rm/tokens/renewer.h"

#include <string.h>
#include <time.h>

/* 9999-12-31T23:59:59.999Z, the last moment that clients can parse. */
#define LAST_PRINTABLE_MS INT64_C(253402300799999)

static bool is_gone(const Attempt *attempt)
{
    return attempt != NULL &&
           (attempt->state == ATTEMPT_FAILED || attempt->state == ATTEMPT_KILLED);
}

const char *describe_scheme(const ResourceManager *rm)
{
    return conf_web_scheme(rm->daemon->conf);
}

static const char *app_page(const ResourceManager *rm, const App *app, Arena *arena)
{
    return arena_printf(arena, "%s://%s/cluster/app/%s", describe_scheme(rm),
                        host_port_text(&rm->daemon->addresses[PORT_WEB]).text,
                        app_id_text(app->id).text);
}

const char *describe_tracking_url(const ResourceManager *rm, const Attempt *attempt, const App *app,
                                  Arena *arena)
{
    if (is_gone(attempt)) {
        return app_page(rm, app, arena);
    }
    if (attempt != NULL && app->unmanaged) {
        Page page;
        return page_parse(attempt->tracking_url, describe_scheme(rm), arena, &page)
                   ? page_url(&page, arena)
                   : app_page(rm, app, arena);
    }
    HostPort proxy = web_proxy_address(rm->daemon);
    return arena_printf(arena, "%s://%s" PROXY_PATH "%s/", describe_scheme(rm),
                        host_port_text(&proxy).text, app_id_text(app->id).text);
}

const char *describe_original_url(const ResourceManager *rm, const Attempt *attempt, Arena *arena)
{
    if (is_gone(attempt)) {
        return app_page(rm, attempt->app, arena);
    }
    const char *url = attempt->tracking_url;
    return url != NULL && url[strspn(url, " \t\r\n")] != '\0' ? url : "N/A";
}

const char *describe_diagnostics(const ResourceManager *rm, const App *app, Arena *arena)
{
    return renewer_add_warnings(rm->renewer, app, cluster_diagnostics(rm->cluster, app, arena),
                                arena);
}

float describe_progress(const App *app)
{
    const Attempt *attempt = app_attempt(app);
    if (attempt == NULL) {
        return 0;
    }
    bool has_run =
        attempt->host != NULL || (attempt->state == ATTEMPT_KILLED && app->launched != 0);
    return has_run && attempt_has_ended(attempt) ? 1 : attempt->progress;
}

double describe_capacity(const Cluster *cluster, const Share *share)
{
    bool is_weighted =
        share->spec != NULL && share->spec->guarantee[RESOURCE_MEMORY].kind == PORTION_WEIGHT;
    return is_weighted && cluster_plan(cluster)->legacy_mode ? 0 : share->capacity;
}

Resource describe_absolute_amounts(const Portion *portions, const ResourceTypes *types)
{
    Resource amounts = {0};
    for (int type = 0; portions != NULL && type < types->count; type++) {
        if (portions[type].kind == PORTION_ABSOLUTE) {
            amounts.amount[type] = (int64_t)MIN(portions[type].value, 0x1p62);
        }
    }
    return amounts;
}

const char *describe_log_url(const ResourceManager *rm, const Node *node, ContainerId container,
                             const char *user, Arena *arena)
{
    g_autofree char *escaped_user = g_uri_escape_string(user, NULL, FALSE);
    return arena_printf(arena, "%s://%s:%d/node/containerlogs/%s/%s", describe_scheme(rm),
                        node->host, node->http_port, container_id_text(container).text,
                        escaped_user);
}

const char *describe_expiry(const App *app, Arena *arena)
{
    if (app->expires == TIME_NEVER) {
        return "UNLIMITED";
    }
    int64_t expires = MIN(app->expires, LAST_PRINTABLE_MS);
    time_t seconds = expires / 1000;
    struct tm fields;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &fields));
    return arena_printf(arena, "%s.%03d+0000", text, (int)(expires % 1000));
}

int64_t describe_seconds_left(const App *app, int64_t now)
{
    if (app->expires == TIME_NEVER) {
        return -1;
    }
    return app_has_ended(app) ? 0 : MAX(app->expires - now, 0) / 1000;
}

/* As in Hadoop, a node that has not told of its machine is taken to offer all of it. */
MachineLoad describe_load(const Node *node)
{
    const NodeRecord *record = node_record(node);
    const int64_t *offered = node->capacity.amount;
    int64_t memory_mb = record->hardware_mb > 0 ? record->hardware_mb : offered[RESOURCE_MEMORY];
    int64_t cores = record->hardware_cores > 0 ? record->hardware_cores : offered[RESOURCE_VCORES];
    const Utilization *used = &record->node_utilization;
    return (MachineLoad){
        .memory = memory_mb > 0 ? MAX(used->physical_mb, 0) / (double)memory_mb : 0,
        .processors = cores > 0 ? MAX(used->vcores, 0) / (double)cores : 0,
    };
}

ClusterLoad describe_cluster_load(const Cluster *cluster)
{
    ClusterLoad sum = {0};
    list_for_each (cluster_all_nodes(cluster), Node, by_change, node) {
        if (node->state == NODE_RUNNING) {
            MachineLoad load = describe_load(node);
            sum.memory_mb += MIN(load.memory, 1) * (double)node->capacity.amount[RESOURCE_MEMORY];
            sum.vcores += MIN(load.processors, 1) * (double)node->capacity.amount[RESOURCE_VCORES];
        }
    }
    return sum;
}
