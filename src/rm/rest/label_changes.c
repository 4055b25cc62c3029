/* Hadoop's calls that change labels. Each is answered once its change is stored. */
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/labels/keeper.h"
#include "rm/rest/fields.h"
#include "rm/rest/internal.h"

static void on_changed(const GError *error, void *request)
{
    if (error != NULL) {
        http_reply_error(request, error);
    } else {
        http_reply(request, STATUS_OK);
    }
}

static bool submit(HttpRequest *request, const ResourceManager *rm, LabelChange change,
                   GError **error)
{
    return label_keeper_submit(rm->labels, http_user(request), &change, on_changed, request, error);
}

bool rest_post_add_labels(HttpRequest *request, void *context, GError **error)
{
    const json_t *json = http_json_body(request, error);
    if (json == NULL) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    Body body;
    Field list = field_required(field_member(body_open(&body, arena, json), "nodeLabelInfo"));
    Pb__AddLabelsRequest *add = proto_new(arena, add_labels_request);
    for (size_t i = 0; i < field_count(list); i++) {
        Field item = field_item(list, i);
        const char *name = field_text(field_required(field_member(item, "name")), "");
        /* Unlike `yarn rmadmin`, Hadoop's REST API takes a label to be shared unless told. */
        bool exclusive = field_bool(field_member(item, "exclusivity"), false);
        proto_append(arena, add, labels, label_to_proto(arena, name, exclusive));
    }
    return body_check(&body, error) &&
           submit(request, context, (LabelChange){LABELS_ADD, {add}}, error);
}

bool rest_post_remove_labels(HttpRequest *request, void *context, GError **error)
{
    g_auto(GStrv) names = http_query_list(request, "labels");
    Pb__RemoveLabelsRequest removal = PB__REMOVE_LABELS_REQUEST__INIT;
    removal.names = (const char **)names;
    removal.n_names = g_strv_length(names);
    return submit(request, context, (LabelChange){LABELS_REMOVE, {&removal}}, error);
}

/* Adds a node, as yet with no labels. */
static Pb__LabelledNode *add_node(Pb__RelabelRequest *assign, const char *name, Arena *arena,
                                  GError **error)
{
    HostPort address;
    if (!host_port_parse(name, WHOLE_HOST, &address, error)) {
        return NULL;
    }
    Pb__LabelledNode *node = proto_new(arena, labelled_node);
    node->node = node_id_to_proto(arena, arena_strdup(arena, address.host), address.port);
    proto_append(arena, assign, nodes, node);
    return node;
}

bool rest_post_node_labels(HttpRequest *request, void *context, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__RelabelRequest *assign = proto_new(arena, relabel_request);
    Pb__LabelledNode *node = add_node(assign, http_segment(request, "node"), arena, error);
    if (node == NULL) {
        return false;
    }
    g_auto(GStrv) names = http_query_list(request, "labels");
    node->labels = (const char **)names;
    node->n_labels = g_strv_length(names);
    return submit(request, context, (LabelChange){LABELS_ASSIGN, {assign}}, error);
}

static void read_entry(Field entry, Pb__RelabelRequest *assign, Arena *arena)
{
    Field id = field_required(field_member(entry, "nodeId"));
    Pb__LabelledNode *node = add_node(assign, field_text(id, ""), arena, NULL);
    if (node == NULL) {
        field_reject(id, ERROR_INVALID, "must be HOST or HOST:PORT");
        return;
    }
    Field labels = field_member(entry, "labels");
    for (size_t i = 0; i < field_count(labels); i++) {
        proto_append(arena, node, labels, field_text(field_item(labels, i), ""));
    }
}

bool rest_post_nodes_labels(HttpRequest *request, void *context, GError **error)
{
    const json_t *json = http_json_body(request, error);
    if (json == NULL) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    Body body;
    Field list = field_required(field_member(body_open(&body, arena, json), "nodeToLabels"));
    Pb__RelabelRequest *assign = proto_new(arena, relabel_request);
    for (size_t i = 0; i < field_count(list); i++) {
        read_entry(field_item(list, i), assign, arena);
    }
    return body_check(&body, error) &&
           submit(request, context, (LabelChange){LABELS_ASSIGN, {assign}}, error);
}
