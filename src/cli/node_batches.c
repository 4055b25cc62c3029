#include "cli/node_batches.h"

#include "cli/arguments.h"
#include "core/memory_size.h"
#include "sched/cluster.h"

#include <string.h>

enum {
    UNKNOWN_VCORES = 8, /* of a node that would count its own processors */
};

/* `text` is "VCORES" or "TYPE=AMOUNT", and ours to change. */
static bool parse_amount(char *text, const ResourceTypes *types, Resource *size, GError **error)
{
    const char *name = strchr(text, '=') != NULL ? strsep(&text, "=") : "vcores";
    int place = resource_types_find(types, name);
    if (place < 0) {
        return fail(error, ERROR_INVALID, "yarn.resource-types does not list \"%s\"", name);
    }
    const char *unit = types->type[place].unit;
    return value_parse_amount(text, unit, unit, &size->amount[place], error);
}

static bool parse_batch(const char *description, const Conf *conf, NodeBatch *batch, GError **error)
{
    g_autofree char *copy = g_strdup(description);
    char *rest = copy;
    gint64 count = 0;
    batch->size = conf_node_resource(conf);
    int64_t *amount = batch->size.amount;
    if (amount[RESOURCE_VCORES] < 0) {
        amount[RESOURCE_VCORES] = UNKNOWN_VCORES;
    }
    if (!g_ascii_string_to_signed(strsep(&rest, "xX"), 10, 1, INT32_MAX, &count, NULL) ||
        rest == NULL || !memory_parse(strsep(&rest, ","), &amount[RESOURCE_MEMORY])) {
        return fail(error, ERROR_INVALID, "it is not COUNTxSIZE, such as 20x64G or 20x64G,16");
    }
    batch->count = (int)count;
    while (rest != NULL) {
        if (!parse_amount(strsep(&rest, ","), conf_resource_types(conf), &batch->size, error)) {
            return false;
        }
    }
    return resource_check_range(conf_resource_types(conf), &batch->size, error);
}

GArray *node_batches_parse(const GPtrArray *descriptions, const Conf *conf, GError **error)
{
    g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(NodeBatch));
    int64_t total = 0;
    for (guint i = 0; i < descriptions->len; i++) {
        const char *description = descriptions->pdata[i];
        NodeBatch batch;
        g_autoptr(GError) cause = NULL;
        if (!parse_batch(description, conf, &batch, &cause)) {
            g_set_error(error, USAGE_ERROR, 0, "--nodes %s: %s", description, cause->message);
            return NULL;
        }
        g_array_append_val(batches, batch);
        total += batch.count;
    }
    if (total > CLUSTER_MAX_NODES) {
        g_set_error(error, USAGE_ERROR, 0, "a cluster has at most %d nodes", CLUSTER_MAX_NODES);
        return NULL;
    }
    return g_steal_pointer(&batches);
}
