#include "cli/queue_tree.h"

#include "cli/members.h"
#include "cli/units.h"

#include <inttypes.h>
#include <string.h>

/* A column, and the member of the REST API's queue that fills it. */
typedef struct {
    Column column;
    const char *member;
    const char *percent; /* the member that gives the same as a part of the cluster, or NULL */
} Figure;

/* Hadoop leaves most of these out for the root. */
static const Figure CAPACITY_FIGURES[] = {
    {{"STATE", false}, "state", NULL},
    {{"GUARANTEE", true}, "minEffectiveCapacity", "absoluteCapacity"},
    {{"MAXIMUM", true}, "maxEffectiveCapacity", "absoluteMaxCapacity"},
    {{"USED", true}, "resourcesUsed", NULL},
    {{"APPS", true}, "numApplications", NULL},
    {{"CONTAINERS", true}, "allocatedContainers", NULL},
    {{"PENDING", true}, "pendingContainers", NULL},
};
static const Figure FAIR_FIGURES[] = {
    {{"POLICY", false}, "schedulingPolicy", NULL},
    {{"WEIGHT", true}, "weight", NULL},
    {{"MINIMUM", true}, "minResources", NULL},
    {{"STEADY", true}, "steadyFairResources", NULL},
    {{"SHARE", true}, "fairResources", NULL},
    {{"MAXIMUM", true}, "maxResources", NULL},
    {{"USED", true}, "usedResources", NULL},
    {{"ACTIVE", true}, "numActiveApps", NULL},
    {{"WAITING", true}, "numPendingApps", NULL},
    {{"CONTAINERS", true}, "allocatedContainers", NULL},
    {{"PENDING", true}, "pendingContainers", NULL},
};

/* How one scheduler's report is laid out. */
typedef struct Layout {
    const char *type;
    const char *root; /* NULL if the report is itself the root */
    const char *path;
    const char *children;
    const Figure *figures;
    size_t figure_count;
} Layout;

static const Layout LAYOUTS[] = {
    {"capacityScheduler", NULL, "queuePath", "queues", CAPACITY_FIGURES,
     G_N_ELEMENTS(CAPACITY_FIGURES)},
    {"fairScheduler", "rootQueue", "queueName", "childQueues", FAIR_FIGURES,
     G_N_ELEMENTS(FAIR_FIGURES)},
};

static const Layout *find_layout(const json_t *report, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LAYOUTS); i++) {
        if (g_str_equal(member_text(report, "type"), LAYOUTS[i].type)) {
            return &LAYOUTS[i];
        }
    }
    g_set_error(error, WEFT_ERROR, ERROR_UNSUPPORTED, "the queues of \"%s\" cannot be shown",
                member_text(report, "type"));
    return NULL;
}

/* Of an amount, only memory and vcores are kept. */
static void copy_member(json_t *outline, const json_t *queue, const char *name)
{
    json_t *value = json_object_get(queue, name);
    if (json_is_object(value)) {
        json_object_set_new(outline, name,
                            json_pack("{sIsI}", "memory", (json_int_t)member_int(value, "memory"),
                                      "vCores", (json_int_t)member_int(value, "vCores")));
    } else if (value != NULL) {
        json_object_set(outline, name, value);
    }
}

static json_t *outline_of(const Layout *layout, const json_t *queue, int depth)
{
    const char *path = member_text(queue, layout->path);
    const char *dot = strrchr(path, '.');
    json_t *outline = json_pack("{sissss}", "depth", depth, "queuePath", path, "queueName",
                                dot != NULL ? dot + 1 : path);
    for (size_t i = 0; i < layout->figure_count; i++) {
        copy_member(outline, queue, layout->figures[i].member);
        if (layout->figures[i].percent != NULL) {
            copy_member(outline, queue, layout->figures[i].percent);
        }
    }
    return outline;
}

/* Parents first. The JSON parser has bounded the depth. */
static void flatten(const Layout *layout, const json_t *queue, int depth, json_t *list)
{
    json_array_append_new(list, outline_of(layout, queue, depth));
    const json_t *children = json_object_get(json_object_get(queue, layout->children), "queue");
    for (size_t i = 0; i < json_array_size(children); i++) {
        flatten(layout, json_array_get(children, i), depth + 1, list);
    }
}

static void add_figure(Table *table, const json_t *queue, const Figure *figure)
{
    const json_t *value = json_object_get(queue, figure->member);
    UnitText memory = memory_text(member_int(value, "memory"));
    if (json_is_integer(value)) {
        table_addf(table, "%" PRId64, member_int(queue, figure->member));
    } else if (json_is_real(value)) {
        table_addf(table, "%g", json_real_value(value));
    } else if (json_is_object(value) && figure->percent != NULL) {
        table_addf(table, "%s (%.3g%%)", memory.text,
                   json_number_value(json_object_get(queue, figure->percent)));
    } else {
        table_add_state(table, json_is_object(value) ? memory.text : json_string_value(value));
    }
}

QueueTree *queue_tree_fetch(Remote *remote, GError **error)
{
    json_auto_t *reply = rest_get(remote, "cluster/scheduler?brief=true", error);
    const json_t *report = json_object_get(json_object_get(reply, "scheduler"), "schedulerInfo");
    const Layout *layout = reply != NULL ? find_layout(report, error) : NULL;
    if (layout == NULL) {
        return NULL;
    }
    QueueTree *tree = g_new(QueueTree, 1);
    *tree = (QueueTree){layout, g_new0(Column, layout->figure_count + 2), json_array()};
    tree->columns[0] = (Column){"QUEUE", false};
    for (size_t i = 0; i < layout->figure_count; i++) {
        tree->columns[i + 1] = layout->figures[i].column;
    }
    flatten(layout, layout->root != NULL ? json_object_get(report, layout->root) : report, 0,
            tree->queues);
    return tree;
}

void queue_tree_free(QueueTree *tree)
{
    json_decref(tree->queues);
    g_free(tree->columns);
    g_free(tree);
}

bool queue_is_busy(const json_t *queue)
{
    static const char *const COUNTS[] = {"numApplications", "numActiveApps", "numPendingApps",
                                         "allocatedContainers", "pendingContainers"};
    bool is_busy = false;
    for (size_t i = 0; i < G_N_ELEMENTS(COUNTS); i++) {
        is_busy |= member_int(queue, COUNTS[i]) > 0;
    }
    return is_busy;
}

Table *queue_table_new(const QueueTree *tree, const json_t *queues)
{
    Table *table = table_new(tree->columns);
    for (size_t row = 0; row < json_array_size(queues); row++) {
        const json_t *queue = json_array_get(queues, row);
        table_addf(table, "%*s%s", 2 * (int)member_int(queue, "depth"), "",
                   member_text(queue, "queueName"));
        for (size_t i = 0; i < tree->layout->figure_count; i++) {
            add_figure(table, queue, &tree->layout->figures[i]);
        }
    }
    return table;
}
