#include "rm/labels/service.h"

#include "proto/build.h"
#include "proto/client.pb-c.h"
#include "proto/convert.h"
#include "rm/labels/keeper.h"
#include "rm/labels/listing.h"

bool labels_get_all(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    Pb__LabelsReply *reply = call->reply;
    label_tree_for_each (cluster_catalogue(rm->cluster)->labels, entry) {
        const NodeLabel *label = g_tree_node_value(entry);
        proto_append(call->arena, reply, names, label->name);
        proto_append(call->arena, reply, labels,
                     label_to_proto(call->arena, label->name, label->exclusive));
    }
    return true;
}

bool labels_get_by_node(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    Pb__LabelledNodesReply *reply = call->reply;
    g_autoptr(GArray) nodes = labelled_nodes(call->data);
    for (guint i = 0; i < nodes->len; i++) {
        const Assignment *each = &g_array_index(nodes, Assignment, i);
        Pb__LabelledNode *node = proto_new(call->arena, labelled_node);
        node->node = node_id_to_proto(call->arena, each->host, each->port);
        node->labels = (const char **)each->labels;
        node->n_labels = g_strv_length(each->labels);
        proto_append(call->arena, reply, nodes, node);
    }
    return true;
}

/* Takes the label out of `by_label`, so that it is listed once however often it is asked for. */
static void add_members(RpcCall *call, GHashTable *by_label, const char *label)
{
    Pb__LabelMembersReply *reply = call->reply;
    const GPtrArray *members = g_hash_table_lookup(by_label, label);
    if (members == NULL) {
        return;
    }
    Pb__LabelMembersReply__Entry *entry = arena_array(call->arena, Pb__LabelMembersReply__Entry, 1);
    pb__label_members_reply__entry__init(entry);
    entry->label = label;
    for (guint i = 0; i < members->len; i++) {
        const Assignment *node = members->pdata[i];
        proto_append(call->arena, entry, nodes,
                     node_id_to_proto(call->arena, node->host, node->port));
    }
    proto_append(call->arena, reply, labels, entry);
    g_hash_table_remove(by_label, label);
}

bool labels_get_members(RpcCall *call, G_GNUC_UNUSED GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__LabelMembersRequest *request = call->request;
    g_autoptr(GArray) nodes = labelled_nodes(rm);
    g_autoptr(GHashTable) by_label = labelled_nodes_by_label(nodes);
    for (size_t i = 0; i < request->n_labels; i++) {
        add_members(call, by_label, request->labels[i]);
    }
    if (request->n_labels == 0) {
        label_tree_for_each (cluster_catalogue(rm->cluster)->labels, entry) {
            add_members(call, by_label, g_tree_node_key(entry));
        }
    }
    return true;
}

static void on_changed(const GError *error, void *call)
{
    rpc_call_finish(call, error);
}

static bool submit(RpcCall *call, LabelChangeKind kind, GError **error)
{
    const ResourceManager *rm = call->data;
    const LabelChange change = {kind, {(void *)call->request}};
    if (!label_keeper_submit(rm->labels, call->caller.user, &change, on_changed, call, error)) {
        return false;
    }
    rpc_call_defer(call);
    return true;
}

bool labels_add(RpcCall *call, GError **error)
{
    return submit(call, LABELS_ADD, error);
}

bool labels_remove(RpcCall *call, GError **error)
{
    return submit(call, LABELS_REMOVE, error);
}

bool labels_assign(RpcCall *call, GError **error)
{
    return submit(call, LABELS_ASSIGN, error);
}
