/* Nodes: those of a topology file, and those that a trace counts or names. */
#include "conf/value.h"
#include "sim/sls/internal.h"

#include <inttypes.h>
#include <string.h>

/* "gpu", or "gpu(exclusive=false)". */
static const char *read_label(SlsReader *reader, const char *text, Arena *arena, GError **error)
{
    size_t length = strcspn(text, "(");
    const char *name = g_strchomp(arena_strndup(arena, text, length));
    g_auto(GStrv) words = g_strsplit(text + length, " ", -1);
    g_autofree char *property = g_strjoinv("", words);
    if (g_ascii_strcasecmp(property, "(exclusive=false)") == 0) {
        return workload_add_label(reader->workload, &(WorkloadLabel){name, true}, error) ? name
                                                                                         : NULL;
    }
    if (property[0] == '\0' || g_ascii_strcasecmp(property, "(exclusive=true)") == 0) {
        return name;
    }
    g_set_error(error, WEFT_ERROR, ERROR_INVALID,
                "a label must be NAME, or NAME(exclusive=true or false), and not \"%.100s\"", text);
    return NULL;
}

static bool read_labels(SlsReader *reader, const json_t *object, Arena *arena, NodeGroup *node,
                        GError **error)
{
    const char *text = "";
    if (!sls_text(object, "labels", arena, &text, error)) {
        return false;
    }
    const char *const *items = value_split(text, ",", arena);
    const char **names = arena_array(arena, const char *, g_strv_length((char **)items) + 1);
    for (size_t i = 0; items[i] != NULL; i++) {
        names[i] = read_label(reader, items[i], arena, error);
        if (names[i] == NULL) {
            return false;
        }
    }
    node->labels = names;
    return true;
}

static bool read_node(SlsReader *reader, json_t *object, const char *rack, Arena *arena,
                      GError **error)
{
    NodeGroup node = {.count = 1, .rack = rack};
    if (!sls_check_keys(reader, object, (const char *[]){"node", "labels", NULL}, "", error) ||
        !sls_text(object, "node", arena, &node.name, error) ||
        !read_labels(reader, object, arena, &node, error)) {
        return false;
    }
    if (node.name == NULL) {
        return fail(error, ERROR_INVALID, "it needs a name, as its \"node\"");
    }
    node.size = sls_size(reader, object, "", &reader->node_size, arena, error);
    return node.size != NULL && workload_add_nodes(reader->workload, &node, error);
}

bool sls_read_rack(SlsReader *reader, json_t *rack, Arena *arena, GError **error)
{
    const char *name = NULL;
    const json_t *nodes = json_object_get(rack, "nodes");
    if (!sls_check_keys(reader, rack, (const char *[]){"rack", "nodes", NULL}, NULL, error) ||
        !sls_text(rack, "rack", arena, &name, error)) {
        return false;
    }
    if (name == NULL || !json_is_array(nodes)) {
        return fail(error, ERROR_INVALID,
                    "a rack needs a name as its \"rack\", and a list of \"nodes\"");
    }
    const char *path = name[0] == '/' ? name : arena_printf(arena, "/%s", name);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        if (!read_node(reader, json_array_get(nodes, i), path, arena, error)) {
            g_prefix_error(error, "rack %.100s: node %zu: ", name, i + 1);
            return false;
        }
    }
    return true;
}

bool sls_imply_node(SlsReader *reader, const char *host, const char *rack, GError **error)
{
    if (g_hash_table_contains(reader->implied_hosts, host)) {
        return true;
    }
    if (reader->implied->len == WORKLOAD_MAX_NODES) {
        return fail(error, ERROR_LIMIT, "there are more than %d nodes", WORKLOAD_MAX_NODES);
    }
    char *name = arena_strdup(reader->arena, host);
    NodeGroup node = {.name = name, .count = 1, .rack = arena_strdup(reader->arena, rack)};
    g_array_append_val(reader->implied, node);
    g_hash_table_add(reader->implied_hosts, name);
    return true;
}

bool sls_read_node_count(SlsReader *reader, const json_t *object, GError **error)
{
    int64_t nodes = 0;
    int64_t racks = 1;
    if (!sls_number(object, "num.nodes", 0, WORKLOAD_MAX_NODES, &nodes, error) ||
        !sls_number(object, "num.racks", 0, INT32_MAX, &racks, error)) {
        return false;
    }
    /* Those of an earlier count are there already, so that a repeated one costs nothing. */
    for (; reader->counted_nodes < nodes; reader->counted_nodes++) {
        int64_t index = reader->counted_nodes;
        g_autofree char *host = g_strdup_printf("node%" PRId64, index);
        g_autofree char *rack = g_strdup_printf("/rack%" PRId64, index % MAX(racks, 1));
        if (!sls_imply_node(reader, host, rack, error)) {
            return false;
        }
    }
    return true;
}

bool sls_finish(SlsReader *reader, GError **error)
{
    if (reader->workload->node_count > 0 || reader->implied->len == 0) {
        return true;
    }
    const Resource *size = sls_size(reader, NULL, "", &reader->node_size, reader->arena, error);
    for (guint i = 0; size != NULL && i < reader->implied->len; i++) {
        NodeGroup *node = &g_array_index(reader->implied, NodeGroup, i);
        node->size = size;
        if (!workload_add_nodes(reader->workload, node, error)) {
            g_prefix_error(error, "the node \"%.100s\" that a trace names: ", node->name);
            return false;
        }
    }
    return size != NULL;
}
