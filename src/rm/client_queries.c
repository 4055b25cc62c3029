#include "rm/client_queries.h"

#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "proto/convert.h"
#include "rm/app_filter.h"
#include "rm/reports.h"

#include <string.h>

const Caller *caller_of(const RpcCall *call)
{
    HostPort address = socket_address_numeric(&call->caller.address);
    Caller caller = {
        .user = call->caller.user,
        .groups = call->caller.groups,
        .address = arena_strdup(call->arena, address.host),
    };
    return arena_memdup(call->arena, &caller, sizeof caller);
}

static void report_matching_apps(RpcCall *call, const AppFilter *filter, Pb__AppReport ***reports,
                                 size_t *count)
{
    ResourceManager *rm = call->data;
    const Caller *caller = caller_of(call);
    g_autoptr(GArray) ids = app_filter_select(rm, caller, filter);
    *count = ids->len;
    *reports = arena_array(call->arena, Pb__AppReport *, ids->len);
    for (guint i = 0; i < ids->len; i++) {
        const App *app = cluster_find_app(rm->cluster, g_array_index(ids, AppId, i));
        (*reports)[i] = report_app(rm, caller, app, call->arena);
    }
}

static Choices state_names(Arena *arena, const Pb__AppsRequest *request)
{
    const char **names = arena_array(arena, const char *, request->n_states);
    for (size_t i = 0; i < request->n_states; i++) {
        const ProtobufCEnumValue *state =
            protobuf_c_enum_descriptor_get_value(&pb__app_state__descriptor, request->states[i]);
        names[i] = state->name + strlen("APP_");
    }
    return (Choices){names, request->n_states};
}

bool client_get_apps(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const Pb__AppsRequest *request = call->request;
    Pb__AppsReply *reply = call->reply;
    const AppFilter filter = {
        .states = state_names(call->arena, request),
        .types = {request->types, request->n_types},
        .tags = {request->tags, request->n_tags},
        .users = {request->users, request->n_users},
        .queues = {request->queues, request->n_queues},
        .name = request->name,
        .started.from = request->started_from,
        .started.until = request->has_started_until ? request->started_until : INT64_MAX,
        .finished.from = request->finished_from,
        .finished.until = request->has_finished_until ? request->finished_until : INT64_MAX,
        .only_own = request->scope == PB__APPS_REQUEST__SCOPE__OWN,
        .only_viewable = request->scope == PB__APPS_REQUEST__SCOPE__VIEWABLE,
        .limit = request->has_limit ? request->limit : INT64_MAX,
    };
    report_matching_apps(call, &filter, &reply->apps, &reply->n_apps);
    return true;
}

bool client_get_node_counts(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    Pb__NodeCountsReply *reply = call->reply;
    reply->counts = report_node_counts(call->data, call->arena);
    return true;
}

bool client_get_nodes(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__NodesRequest *request = call->request;
    Pb__NodesReply *reply = call->reply;
    unsigned wanted = request->n_states == 0 ? UINT_MAX : 0;
    for (size_t i = 0; i < request->n_states; i++) {
        wanted |= 1U << request->states[i];
    }
    g_autoptr(GPtrArray) nodes = cluster_list_nodes(rm->cluster);
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        if ((wanted & 1U << node_state_to_proto(node->state)) != 0) {
            proto_append(call->arena, reply, nodes, report_node(rm, node, call->arena));
        }
    }
    return true;
}

static void add_live_apps(RpcCall *call, Pb__QueueReport *report)
{
    const char *const live[] = {app_state_name(APP_ACCEPTED), app_state_name(APP_RUNNING)};
    AppFilter filter = app_filter_all();
    filter.states = (Choices){live, G_N_ELEMENTS(live)};
    filter.queues = (Choices){&report->path, 1};
    filter.only_viewable = true;
    report_matching_apps(call, &filter, &report->apps, &report->n_apps);
}

bool client_get_queue(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__QueueRequest *request = call->request;
    Pb__QueueReply *reply = call->reply;
    const Queue *queue = cluster_find_queue(rm->cluster, proto_text(request->name), NULL);
    if (queue == NULL) {
        return true; /* clients take an empty reply to mean that there is no such queue */
    }
    int levels = 0;
    if (request->with_children) {
        levels = request->recursive ? QUEUE_MAX_DEPTH : 1;
    }
    reply->queue = report_queue(rm, queue, levels, call->arena);
    if (request->with_apps) {
        add_live_apps(call, reply->queue);
    }
    return true;
}

bool client_get_queue_rights(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    const Caller *caller = caller_of(call);
    Pb__QueueRightsReply *reply = call->reply;
    for (const Queue *queue = cluster_root(rm->cluster); queue != NULL; queue = queue_next(queue)) {
        proto_append(call->arena, reply, queues,
                     report_queue_rights(rm, caller, queue, call->arena));
    }
    return true;
}

bool client_get_resource_types(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    Pb__ResourceTypesReply *reply = call->reply;
    for (int type = 0; type < rm->types->count; type++) {
        proto_append(call->arena, reply, types,
                     resource_type_to_proto(call->arena, &rm->types->type[type]));
    }
    return true;
}
