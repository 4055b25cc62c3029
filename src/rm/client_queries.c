#include "rm/client_queries.h"

#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "proto/convert.h"
#include "rm/app_filter.h"
#include "rm/long_reply.h"
#include "rm/queue_walk.h"
#include "rm/reports.h"

#include <string.h>

const Caller *caller_of(const RpcCall *call)
{
    HostPort address = socket_address_numeric(&call->caller.address);
    Caller caller = {
        .user = call->caller.user,
        .groups = call->caller.groups,
        .address = arena_strdup(call->arena, address.host),
        .real_user = call->caller.real_user,
    };
    return arena_memdup(call->arena, &caller, sizeof caller);
}

typedef struct {
    ResourceManager *rm;
    const Caller *caller;
    GArray *ids;
    guint next;
} AppList;

static void app_list_free(void *state)
{
    AppList *list = state;
    g_array_unref(list->ids);
    g_free(list);
}

static bool add_next_app(void *part, Arena *arena, void *state)
{
    Pb__AppsReply *reply = part;
    AppList *list = state;
    if (list->next == list->ids->len) {
        return false;
    }
    AppId id = g_array_index(list->ids, AppId, list->next++);
    const App *app = cluster_find_app(list->rm->cluster, id);
    if (app != NULL) {
        proto_append(arena, reply, apps, report_app(list->rm, list->caller, app, arena));
    }
    return true;
}

static AppList *app_list_new(RpcCall *call, const AppFilter *filter)
{
    AppList list = {.rm = call->data, .caller = caller_of(call)};
    list.ids = app_filter_select(list.rm, list.caller, filter);
    return g_memdup2(&list, sizeof list);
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

bool client_get_apps(RpcCall *call, GError **error)
{
    const Pb__AppsRequest *request = call->request;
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
    return long_reply_serve(call, call->reply, add_next_app, app_list_new(call, &filter),
                            app_list_free, error);
}

bool client_get_node_counts(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    Pb__NodeCountsReply *reply = call->reply;
    reply->counts = report_node_counts(call->data, call->arena);
    return true;
}

typedef struct {
    const ResourceManager *rm;
    GPtrArray *nodes;
    guint next;
    unsigned states; /* a bit for each Pb__NodeState that is wanted */
} NodeList;

static void node_list_free(void *state)
{
    NodeList *list = state;
    g_ptr_array_unref(list->nodes);
    g_free(list);
}

static bool add_next_node(void *part, Arena *arena, void *state)
{
    Pb__NodesReply *reply = part;
    NodeList *list = state;
    if (list->next == list->nodes->len) {
        return false;
    }
    const Node *node = list->nodes->pdata[list->next++];
    bool is_forgotten = cluster_find_node(list->rm->cluster, node->host, node->port) != node;
    if (!is_forgotten && (list->states & 1U << node_state_to_proto(node->state)) != 0) {
        proto_append(arena, reply, nodes, report_node(list->rm, node, arena));
    }
    return true;
}

bool client_get_nodes(RpcCall *call, GError **error)
{
    const Pb__NodesRequest *request = call->request;
    NodeList list = {.rm = call->data, .states = request->n_states == 0 ? UINT_MAX : 0};
    for (size_t i = 0; i < request->n_states; i++) {
        list.states |= 1U << request->states[i];
    }
    list.nodes = cluster_list_nodes(list.rm->cluster);
    return long_reply_serve(call, call->reply, add_next_node, g_memdup2(&list, sizeof list),
                            node_list_free, error);
}

/* What follows a queue's own report. */
typedef struct {
    QueueWalk *children;
    AppList *apps; /* or NULL */
} QueueContents;

static void queue_contents_free(void *state)
{
    QueueContents *contents = state;
    queue_walk_free(contents->children);
    g_clear_pointer(&contents->apps, app_list_free);
    g_free(contents);
}

static bool add_next_of_queue(void *part, Arena *arena, void *state)
{
    Pb__QueueReport *queue = part;
    const QueueContents *contents = state;
    if (queue_walk_step(contents->children, queue, arena)) {
        return true;
    }
    Pb__AppsReply one = PB__APPS_REPLY__INIT;
    bool has_more = contents->apps != NULL && add_next_app(&one, arena, contents->apps);
    if (one.n_apps > 0) {
        proto_append(arena, queue, apps, one.apps[0]);
    }
    return has_more;
}

static AppList *list_live_apps(RpcCall *call, const char *path)
{
    const char *const live[] = {app_state_name(APP_ACCEPTED), app_state_name(APP_RUNNING)};
    AppFilter filter = app_filter_all();
    filter.states = (Choices){live, G_N_ELEMENTS(live)};
    filter.queues = (Choices){&path, 1};
    filter.only_viewable = true;
    return app_list_new(call, &filter);
}

bool client_get_queue(RpcCall *call, GError **error)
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
    reply->queue = report_queue(rm, queue, call->arena);
    const QueueContents contents = {
        queue_walk_new(rm, queue, levels),
        request->with_apps ? list_live_apps(call, queue->spec->path) : NULL,
    };
    return long_reply_serve(call, reply->queue, add_next_of_queue,
                            g_memdup2(&contents, sizeof contents), queue_contents_free, error);
}

typedef struct {
    const ResourceManager *rm;
    const Caller *caller;
    const char **paths; /* in the call's arena; they end with NULL */
} RightsList;

static bool add_next_rights(void *part, Arena *arena, void *state)
{
    Pb__QueueRightsReply *reply = part;
    RightsList *list = state;
    if (*list->paths == NULL) {
        return false;
    }
    const Queue *queue = cluster_find_queue(list->rm->cluster, *list->paths++, NULL);
    if (queue != NULL) {
        proto_append(arena, reply, queues,
                     report_queue_rights(list->rm, list->caller, queue, arena));
    }
    return true;
}

static const char **list_paths(const Queue *root, Arena *arena)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (const Queue *queue = root; queue != NULL; queue = queue_next(queue)) {
        g_ptr_array_add(paths, arena_strdup(arena, queue->spec->path));
    }
    g_ptr_array_add(paths, NULL);
    return arena_memdup(arena, paths->pdata, paths->len * sizeof(char *));
}

bool client_get_queue_rights(RpcCall *call, GError **error)
{
    const ResourceManager *rm = call->data;
    const RightsList list = {rm, caller_of(call),
                             list_paths(cluster_root(rm->cluster), call->arena)};
    return long_reply_serve(call, call->reply, add_next_rights, g_memdup2(&list, sizeof list),
                            g_free, error);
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
