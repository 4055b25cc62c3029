#include "cli/labels/admin.h"

#include "proto/admin.pb-c.h"
#include "proto/build.h"
#include "proto/convert.h"

bool admin_add_labels(Remote *remote, const char *const *names, bool exclusive, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__AddLabelsRequest *request = proto_new(arena, add_labels_request);
    for (; *names != NULL; names++) {
        proto_append(arena, request, labels, label_to_proto(arena, *names, exclusive));
    }
    return remote_administer(remote, "addToClusterNodeLabels", request, error);
}

bool admin_remove_labels(Remote *remote, const char *const *names, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__RemoveLabelsRequest *request = proto_new(arena, remove_labels_request);
    request->names = (const char **)names;
    request->n_names = g_strv_length((char **)names);
    return remote_administer(remote, "removeFromClusterNodeLabels", request, error);
}

bool admin_set_labels(Remote *remote, const char *const *nodes, const char *const *labels,
                      GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__RelabelRequest *request = proto_new(arena, relabel_request);
    for (; *nodes != NULL; nodes++) {
        HostPort address;
        if (!host_port_parse(*nodes, 0, &address, error)) {
            return false;
        }
        Pb__LabelledNode *node = proto_new(arena, labelled_node);
        node->node = node_id_to_proto(arena, arena_strdup(arena, address.host), address.port);
        node->labels = (const char **)labels;
        node->n_labels = g_strv_length((char **)labels);
        proto_append(arena, request, nodes, node);
    }
    return remote_administer(remote, "replaceLabelsOnNodes", request, error);
}

const char *const *label_words(const char *const *words, Arena *arena)
{
    g_autofree char *all = g_strjoinv(",", (char **)words);
    const char *const *names = value_split(all, ",&", arena);
    const char **distinct = arena_array(arena, const char *, g_strv_length((char **)names) + 1);
    for (size_t count = 0; *names != NULL; names++) {
        if (!g_strv_contains(distinct, *names)) {
            distinct[count++] = *names;
        }
    }
    return distinct;
}
