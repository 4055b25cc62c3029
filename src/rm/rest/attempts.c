/* An application's attempts, and the containers of one. */
#include "rm/describe.h"
#include "rm/reports.h"
#include "rm/rest/app_view.h"
#include "rm/rest/internal.h"

enum {
    MAX_AVOIDED_SHOWN = 1000
};

/* A blacklist lasts as long as the attempt. */
static void write_avoided(Writer *writer, const char *name, const Attempt *attempt, Avoider avoider)
{
    size_t limit = attempt_has_ended(attempt) ? 0 : MAX_AVOIDED_SHOWN;
    g_autoptr(GPtrArray) places = cluster_list_avoided(attempt->app, avoider, limit);
    g_ptr_array_add(places, NULL);
    g_autofree char *text = g_strjoinv(", ", (char **)places->pdata);
    writer_string(writer, name, text);
}

/* As in Hadoop, those who may not view it are not told where it runs. */
static void write_listed_attempt(Writer *writer, const ResourceManager *rm, const Attempt *attempt,
                                 bool may_view, Arena *arena)
{
    const Node *node = may_view ? attempt->master_node : NULL;
    const char *user = attempt->app->user;
    writer_int(writer, "id", attempt->id.number);
    writer_int(writer, "startTime", attempt->started);
    writer_int(writer, "finishedTime", attempt->finished);
    writer_string(writer, "containerId",
                  node != NULL ? container_id_text(attempt->master_id).text : "");
    writer_string(writer, "nodeHttpAddress", node != NULL ? http_address_of(node).text : "");
    writer_string(writer, "nodeId", node != NULL ? node->name : "");
    writer_string(writer, "logsLink",
                  node != NULL ? describe_log_url(rm, node, attempt->master_id, user, arena) : "");
    if (may_view) {
        write_avoided(writer, "blacklistedNodes", attempt, AVOIDED_BY_MASTER);
        write_avoided(writer, "nodesBlacklistedBySystem", attempt, AVOIDED_FOR_MASTER);
    } else {
        writer_string(writer, "blacklistedNodes", "");
    }
    writer_string(writer, "appAttemptId", attempt_id_text(attempt->id).text);
    /* JSON in a string. Only a container under Docker has such ports. */
    writer_string(writer, "exportPorts", node != NULL ? "null" : "");
    writer_string(writer, "appAttemptState", attempt_state_name(attempt->state));
}

bool rest_get_attempts(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    g_autoptr(Arena) arena = arena_new();
    const App *app = rest_app(request, context, NULL);
    Caller caller = rest_caller(request);
    bool may_view = access_may_view(context, &caller, app);
    Writer *writer = http_writer(request);
    writer_document(writer, "appAttempts");
    writer_list(writer, "appAttempt");
    for (guint i = 0; i < app->attempts->len; i++) {
        writer_object(writer, NULL);
        write_listed_attempt(writer, context, app->attempts->pdata[i], may_view, arena);
        writer_end(writer);
    }
    http_reply(request, STATUS_OK);
    return true;
}

/* The access rule has looked at {app} alone, so whatever else is named must be a part of that. */
static bool check_part_of(const App *app, AppId owner, const char *part, GError **error)
{
    return app_id_equal(&app->id, &owner) ||
           fail(error, ERROR_NOT_FOUND, "%s is not of %s", part, app_id_text(app->id).text);
}

static const Attempt *named_attempt(const HttpRequest *request, ResourceManager *rm, GError **error)
{
    const char *name = http_segment(request, "attempt");
    AttemptId id;
    return attempt_id_parse(name, &id, error) &&
                   check_part_of(rest_app(request, rm, NULL), id.app, name, error)
               ? rm_find_attempt(rm, id, error)
               : NULL;
}

bool rest_get_attempt(HttpRequest *request, void *context, GError **error)
{
    const Attempt *attempt = named_attempt(request, context, error);
    if (attempt == NULL) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    const Pb__AttemptReport *report = report_attempt(context, attempt, arena);
    Writer *writer = http_writer(request);
    writer_quoted_document(writer, "appAttempt");
    writer_string(writer, "appAttemptId", attempt_id_text(attempt->id).text);
    writer_string(writer, "host", report->host);
    writer_int(writer, "rpcPort", report->rpc_port);
    writer_string(writer, "trackingUrl", report->tracking_url);
    writer_string(writer, "originalTrackingUrl", report->original_tracking_url);
    writer_string(writer, "diagnosticsInfo", report->diagnostics);
    writer_string(writer, "appAttemptState", attempt_state_name(attempt->state));
    if (attempt->master_node != NULL) {
        writer_string(writer, "amContainerId", container_id_text(attempt->master_id).text);
    }
    writer_int(writer, "startedTime", attempt->started);
    writer_int(writer, "finishedTime", attempt->finished);
    http_reply(request, STATUS_OK);
    return true;
}

/* Containers */

static void write_size_entries(Writer *writer, const ResourceTypes *types, const Resource *size)
{
    writer_object(writer, "allocatedResources");
    writer_list(writer, "entry");
    for (int type = 0; type < types->count; type++) {
        writer_object(writer, NULL);
        writer_string(writer, "key", types->type[type].name);
        writer_int(writer, "value", size->amount[type]);
        writer_end(writer);
    }
    writer_end(writer);
    writer_end(writer);
}

/* Only live containers are known, and Hadoop calls each of those RUNNING. */
static void write_container(Writer *writer, const ResourceManager *rm, const Container *container)
{
    g_autoptr(Arena) arena = arena_new();
    const Node *node = container->node;
    writer_string(writer, "containerId", container_id_text(container->id).text);
    writer_int(writer, "allocatedMB", container->size->amount[RESOURCE_MEMORY]);
    writer_int(writer, "allocatedVCores", container->size->amount[RESOURCE_VCORES]);
    writer_string(writer, "assignedNodeId", node->name);
    writer_int(writer, "priority", container->priority);
    writer_int(writer, "startedTime", container->created);
    writer_int(writer, "finishedTime", 0);
    writer_int(writer, "elapsedTime", loop_now(rm->loop) - MAX(container->created, 0));
    writer_string(writer, "logUrl",
                  describe_log_url(rm, node, container->id, container->app->user, arena));
    writer_int(writer, "containerExitStatus", 0);
    writer_string(writer, "containerState", "RUNNING");
    writer_printf(writer, "nodeHttpAddress", "%s://%s", describe_scheme(rm),
                  http_address_of(node).text);
    writer_string(writer, "nodeId", node->name);
    write_size_entries(writer, rm->types, container->size);
    writer_string(writer, "exposedPorts", "");
}

typedef struct {
    const ResourceManager *rm;
    GArray *ids;
    guint next;
} ContainerList;

static void container_list_free(void *state)
{
    ContainerList *list = state;
    g_array_unref(list->ids);
    g_free(list);
}

static bool write_next_container(Writer *writer, void *state)
{
    ContainerList *list = state;
    if (list->next == list->ids->len) {
        return false;
    }
    ContainerId id = g_array_index(list->ids, ContainerId, list->next++);
    const Container *container = cluster_find_container(list->rm->cluster, id);
    if (container != NULL) {
        writer_object(writer, list->ids->len == 1 ? "container" : NULL);
        write_container(writer, list->rm, container);
        writer_end(writer);
    }
    return true;
}

bool rest_get_containers(HttpRequest *request, void *context, GError **error)
{
    const Attempt *attempt = named_attempt(request, context, error);
    if (attempt == NULL) {
        return false;
    }
    ContainerList list = {.rm = context, .ids = g_array_new(FALSE, FALSE, sizeof(ContainerId))};
    if (!attempt_has_ended(attempt)) { /* any that were kept belong to its successor */
        list_for_each (&attempt->app->containers, Container, in_app, container) {
            g_array_append_val(list.ids, container->id);
        }
    }
    writer_quoted_document(http_writer(request), "containers");
    if (list.ids->len != 1) { /* Hadoop shows a list of one as its item */
        writer_list(http_writer(request), "container");
    }
    http_reply_items(request, write_next_container, g_memdup2(&list, sizeof list),
                     container_list_free);
    return true;
}

bool rest_get_container(HttpRequest *request, void *context, GError **error)
{
    const Attempt *attempt = named_attempt(request, context, error);
    const Container *container = attempt != NULL ? rest_container(request, context, error) : NULL;
    if (container == NULL || !check_part_of(attempt->app, container->app->id,
                                            http_segment(request, "container"), error)) {
        return false;
    }
    writer_quoted_document(http_writer(request), "container");
    write_container(http_writer(request), context, container);
    http_reply(request, STATUS_OK);
    return true;
}
