/* Every node, with no more than a map of them needs. */
#include "rm/rest/node_list.h"
#include "rm/rest/ui/ui.h"

static void write_node(Writer *writer, const ResourceManager *rm, const Node *node)
{
    writer_string(writer, "id", node->name);
    writer_string(writer, "state", node_state_name(node->state));
    writer_string(writer, "rack", node->rack);
    writer_string(writer, "partition", node_is_active(node) ? node->partition : NULL);
    writer_list(writer, "labels");
    for (char **label = node->labels; *label != NULL; label++) {
        writer_string(writer, NULL, *label);
    }
    writer_end(writer);
    ui_write_amounts(writer, rm->types, "capacity", &node->capacity);
    ui_write_amounts(writer, rm->types, "used", &node->used);
    writer_int(writer, "containers", node->container_count);
}

bool ui_get_nodes(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    writer_bare_document(http_writer(request), "nodes");
    writer_array(http_writer(request), "nodes");
    rest_reply_nodes(request, context, 0, write_node);
    return true;
}
