#include "cli/trace/recording.h"

#include "cli/members.h"
#include "core/hash.h"
#include "sim/workload.h"

#include <inttypes.h>
#include <string.h>

/* Some routes quote their numbers. */
static int64_t number_within(const json_t *object, const char *name, int64_t min, int64_t max)
{
    const char *quoted = member_text(object, name);
    int64_t number = *quoted != '\0' ? g_ascii_strtoll(quoted, NULL, 10) : member_int(object, name);
    return CLAMP(number, min, max);
}

/* An amount or a time. The bound, five centuries of milliseconds, keeps every sum exact. */
static int64_t amount(const json_t *object, const char *name)
{
    return number_within(object, name, 0, RESOURCE_MAX_AMOUNT);
}

static int32_t priority_of(const json_t *object)
{
    return (int32_t)number_within(object, "priority", INT32_MIN, INT32_MAX);
}

/* Cut to what a workload takes. NULL if it is empty. */
static const char *intern(Recording *recording, const char *text)
{
    size_t length = strnlen(text, WORKLOAD_MAX_TEXT);
    while (length > 0 && (text[length] & 0xC0) == 0x80) {
        length--;
    }
    g_autofree char *cut = g_strndup(text, length);
    char *kept = g_hash_table_lookup(recording->texts, cut);
    if (kept == NULL && length > 0) {
        kept = arena_strdup(recording->arena, cut);
        g_hash_table_add(recording->texts, kept);
    }
    return kept;
}

static const char *text_of(Recording *recording, const json_t *object, const char *name)
{
    return intern(recording, member_text(object, name));
}

/* Each of `others` has a type's name as its `key`, and a "value". */
static const SeenSize *size_of(Recording *recording, int64_t memory_mb, int64_t vcores,
                               const json_t *others, const char *key)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64 "M,%" PRId64, memory_mb, vcores);
    for (size_t i = 0; i < MIN(items_count(others), RESOURCE_MAX_TYPES); i++) {
        const char *name = member_text(items_at(others, i), key);
        int64_t value = amount(items_at(others, i), "value");
        if (value > 0 && !g_str_equal(name, "memory-mb") && !g_str_equal(name, "vcores")) {
            g_string_append_printf(text, ",%.127s=%" PRId64, name, value);
        }
    }
    SeenSize *size = g_hash_table_lookup(recording->sizes, text->str);
    if (size == NULL) {
        size = arena_array(recording->arena, SeenSize, 1);
        *size = (SeenSize){arena_strdup(recording->arena, text->str), memory_mb, vcores};
        g_hash_table_insert(recording->sizes, (char *)size->text, size);
    }
    return size;
}

static const json_t *inner(const json_t *object, const char *outer_name, const char *name)
{
    return json_object_get(json_object_get(object, outer_name), name);
}

static const SeenSize *size_of_resource(Recording *recording, const json_t *resource)
{
    return size_of(recording, amount(resource, "memory"), amount(resource, "vCores"),
                   inner(resource, "resourceInformations", "resourceInformation"), "name");
}

static void app_free(void *data)
{
    SeenApp *app = data;
    g_array_unref(app->containers);
    g_array_unref(app->asks);
    g_hash_table_unref(app->live);
    g_free(app);
}

Recording *recording_new(void)
{
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){
        .apps = string_table_new(g_free, app_free),
        .nodes = g_ptr_array_new(),
        .shared_labels = g_ptr_array_new(),
        .nodes_by_id = string_table_new(g_free, NULL),
        .node_labels = g_hash_table_new(NULL, NULL),
        .texts = string_table_new(NULL, NULL),
        .sizes = string_table_new(NULL, NULL),
        .arena = arena_new(),
    };
    recording_set_limits(recording, NULL);
    return recording;
}

void recording_free(Recording *recording)
{
    g_hash_table_unref(recording->apps);
    g_ptr_array_unref(recording->nodes);
    g_ptr_array_unref(recording->shared_labels);
    g_hash_table_unref(recording->nodes_by_id);
    g_hash_table_unref(recording->node_labels);
    g_hash_table_unref(recording->texts);
    g_hash_table_unref(recording->sizes);
    arena_free(recording->arena);
    g_free(recording);
}

bool recording_is_full(const Recording *recording)
{
    return recording->sightings >= RECORDING_MAX_SIGHTINGS;
}

/* The cluster */

static const char **labels_of(Recording *recording, const json_t *node)
{
    const json_t *items = json_object_get(node, "nodeLabels");
    const char **labels = arena_array(recording->arena, const char *, items_count(items) + 1);
    for (size_t i = 0, count = 0; i < items_count(items); i++) {
        const char *name = json_string_value(items_at(items, i));
        labels[count] = name != NULL ? intern(recording, name) : NULL;
        if (labels[count] != NULL) {
            g_hash_table_add(recording->node_labels, (char *)labels[count++]);
        }
    }
    return labels;
}

/* Hadoop tells the total only since 3.3. */
static const SeenSize *size_of_node(Recording *recording, const json_t *node)
{
    const json_t *total = json_object_get(node, "totalResource");
    if (total != NULL) {
        return size_of_resource(recording, total);
    }
    return size_of(recording, amount(node, "usedMemoryMB") + amount(node, "availMemoryMB"),
                   amount(node, "usedVirtualCores") + amount(node, "availableVirtualCores"), NULL,
                   NULL);
}

static int compare_hosts(const void *a, const void *b)
{
    return strcmp((*(SeenNode *const *)a)->host, (*(SeenNode *const *)b)->host);
}

/* A node is named by its id, HOST:PORT, with a dash, since several may share a host. */
void recording_set_nodes(Recording *recording, const json_t *nodes)
{
    const json_t *items = inner(nodes, "nodes", "node");
    for (size_t i = 0; i < items_count(items); i++) {
        const json_t *item = items_at(items, i);
        const char *id = text_of(recording, item, "id");
        if (id != NULL && !g_hash_table_contains(recording->nodes_by_id, id)) {
            SeenNode *node = arena_array(recording->arena, SeenNode, 1);
            *node = (SeenNode){g_strdelimit(arena_strdup(recording->arena, id), ":", '-'),
                               text_of(recording, item, "rack"), size_of_node(recording, item),
                               labels_of(recording, item)};
            g_ptr_array_add(recording->nodes, node);
            g_hash_table_insert(recording->nodes_by_id, g_strdup(id), node);
        }
    }
    g_ptr_array_sort(recording->nodes, compare_hosts);
}

void recording_set_labels(Recording *recording, const json_t *get_node_labels)
{
    const json_t *items = json_object_get(get_node_labels, "nodeLabelInfo");
    for (size_t i = 0; i < items_count(items); i++) {
        const json_t *item = items_at(items, i);
        const char *name = text_of(recording, item, "name");
        if (name != NULL && (g_str_equal(member_text(item, "exclusivity"), "false") ||
                             json_is_false(json_object_get(item, "exclusivity")))) {
            g_ptr_array_add(recording->shared_labels, (char *)name);
        }
    }
}

/* Without the route, which Hadoop has since 3.4, its defaults are taken. */
void recording_set_limits(Recording *recording, const json_t *scheduler_overview)
{
    const json_t *wrapped = json_object_get(scheduler_overview, "scheduler"); /* by Hadoop 3.5 */
    const json_t *limits = wrapped != NULL ? wrapped : scheduler_overview;
    int64_t smallest = amount(json_object_get(limits, "minimumAllocation"), "memory");
    int64_t largest = amount(json_object_get(limits, "maximumAllocation"), "memory");
    recording->largest_mb = largest > 0 ? largest : 8192;
    recording->smallest_mb = MIN(smallest > 0 ? smallest : 1024, recording->largest_mb);
}

/* Applications */

static SeenApp *find_or_add_app(Recording *recording, AppId id)
{
    SeenApp *app = g_hash_table_lookup(recording->apps, app_id_text(id).text);
    if (app == NULL && !recording_is_full(recording)) {
        app = g_new(SeenApp, 1);
        *app = (SeenApp){.id = id,
                         .containers = g_array_new(false, false, sizeof(SeenContainer)),
                         .asks = g_array_new(false, false, sizeof(SeenAsk)),
                         .live = string_table_new(g_free, NULL)};
        g_hash_table_insert(recording->apps, g_strdup(app_id_text(id).text), app);
        recording->sightings++;
    }
    return app;
}

static double useful_seconds(const json_t *app, const char *held, const char *preempted)
{
    return (double)(number_within(app, held, 0, INT64_MAX) -
                    number_within(app, preempted, 0, INT64_MAX));
}

SeenApp *recording_note_app(Recording *recording, const json_t *app)
{
    AppId id;
    SeenApp *seen =
        app_id_parse(member_text(app, "id"), &id, NULL) ? find_or_add_app(recording, id) : NULL;
    if (seen == NULL) {
        return NULL;
    }
    seen->name = text_of(recording, app, "name");
    seen->user = text_of(recording, app, "user");
    seen->queue = text_of(recording, app, "queue");
    seen->label = text_of(recording, app, "appNodeLabelExpression");
    seen->master_label = text_of(recording, app, "amNodeLabelExpression");
    seen->priority = priority_of(app);
    seen->is_unmanaged = member_is_true(app, "unmanagedApplication");
    seen->submitted = amount(app, "startedTime");
    seen->launched = amount(app, "launchTime");
    seen->has_ended = amount(app, "finishedTime") > 0;
    seen->until = seen->has_ended ? amount(app, "finishedTime")
                                  : seen->submitted + amount(app, "elapsedTime");
    seen->memory_mb_seconds = useful_seconds(app, "memorySeconds", "preemptedMemorySeconds");
    seen->vcore_seconds = useful_seconds(app, "vcoreSeconds", "preemptedVcoreSeconds");
    return seen;
}

/* Until a managed application runs, all that it can ask for is its master. */
static void note_asks(Recording *recording, SeenApp *seen, const json_t *app)
{
    bool is_running = g_str_equal(member_text(app, "state"), "RUNNING");
    const json_t *items = json_object_get(app, "resourceRequests");
    for (size_t i = 0; i < items_count(items) && !recording_is_full(recording); i++) {
        const json_t *item = items_at(items, i);
        int64_t count = number_within(item, "numContainers", 0, WORKLOAD_MAX_GROUP_TASKS);
        if (count == 0 || !g_str_equal(member_text(item, "resourceName"), "*")) {
            continue;
        }
        Kind kind = {size_of_resource(recording, json_object_get(item, "capability")),
                     priority_of(item)};
        if (is_running) {
            SeenAsk ask = {kind, text_of(recording, item, "nodeLabelExpression"), count,
                           seen->until, seen->watched};
            g_array_append_val(seen->asks, ask);
            recording->sightings++;
        } else {
            seen->master_size = kind.size;
        }
    }
}

static const SeenNode *node_of(const Recording *recording, const json_t *container)
{
    return g_hash_table_lookup(recording->nodes_by_id, member_text(container, "assignedNodeId"));
}

static int64_t memory_on_plain_nodes(const Recording *recording, const json_t *containers)
{
    int64_t sum = 0;
    for (size_t i = 0; i < items_count(containers); i++) {
        const json_t *item = items_at(containers, i);
        const SeenNode *node = node_of(recording, item);
        if (node != NULL && node->labels[0] == NULL) {
            sum = MIN(sum + amount(item, "allocatedMB"), RESOURCE_MAX_AMOUNT);
        }
    }
    return sum;
}

/*
 * A container does not tell what it asked for, but one in an exclusive partition asked for that.
 * A merged partition has none of its nodes' names, and is known by being the only one in use that
 * the node can be in. A node with tags is in the default one, which counts if the application holds
 * more there than the `plain_mb` that it has on nodes without labels.
 */
static const char *label_of(Recording *recording, const json_t *app, const SeenNode *node,
                            int64_t plain_mb)
{
    const json_t *usages = inner(app, "resourceInfo", "resourceUsagesByPartition");
    const char *partition = NULL;
    int in_use = 0;
    for (size_t i = 0; node != NULL && node->labels[0] != NULL && i < items_count(usages); i++) {
        const char *name = text_of(recording, items_at(usages, i), "partitionName");
        if (name != NULL && g_strv_contains(node->labels, name)) {
            partition = name;
            break;
        }
        int64_t used_mb = amount(json_object_get(items_at(usages, i), "used"), "memory");
        if (name == NULL ? used_mb > plain_mb
                         : used_mb > 0 && !g_hash_table_contains(recording->node_labels, name)) {
            partition = in_use++ == 0 ? name : NULL;
        }
    }
    return g_ptr_array_find(recording->shared_labels, partition, NULL) ? NULL : partition;
}

/* Returns its index plus 1. */
static guint add_container(Recording *recording, SeenApp *seen, const json_t *item,
                           const char *label, bool is_master)
{
    const SeenSize *size =
        size_of(recording, amount(item, "allocatedMB"), amount(item, "allocatedVCores"),
                inner(item, "allocatedResources", "entry"), "key");
    SeenContainer container = {
        .kind = {size, priority_of(item)},
        .label = label,
        .started = MAX(amount(item, "startedTime"), seen->submitted),
        .is_master = is_master,
    };
    if (is_master) {
        seen->master_size = size;
    }
    recording->sightings++;
    return g_array_append_val(seen->containers, container)->len;
}

static void note_containers(Recording *recording, SeenApp *seen, const json_t *app,
                            const json_t *items, const char *master_id)
{
    int64_t plain_mb = memory_on_plain_nodes(recording, items);
    g_autoptr(GHashTable) before = seen->live;
    seen->live = string_table_new(g_free, NULL);
    for (size_t i = 0; i < items_count(items); i++) {
        const json_t *item = items_at(items, i);
        ContainerId parsed;
        const char *id = member_text(item, "containerId");
        if (!container_id_parse(id, &parsed, NULL) || g_hash_table_contains(seen->live, id)) {
            continue;
        }
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(before, id));
        if (number == 0 && !recording_is_full(recording)) {
            const char *label = label_of(recording, app, node_of(recording, item), plain_mb);
            number = add_container(recording, seen, item, label, g_str_equal(id, master_id));
        }
        if (number > 0) {
            SeenContainer *container = &g_array_index(seen->containers, SeenContainer, number - 1);
            container->last_seen = container->started + amount(item, "elapsedTime");
            g_hash_table_remove(before, id);
            g_hash_table_insert(seen->live, g_strdup(id), GUINT_TO_POINTER(number));
        }
    }
    GHashTableIter missed;
    g_hash_table_iter_init(&missed, before);
    for (void *number = NULL; g_hash_table_iter_next(&missed, NULL, &number);) {
        g_array_index(seen->containers, SeenContainer, GPOINTER_TO_UINT(number) - 1).gone =
            seen->until;
    }
}

void recording_note_look(Recording *recording, SeenApp *seen, const json_t *app,
                         const json_t *containers, const char *master_id)
{
    note_asks(recording, seen, app);
    if (containers != NULL) {
        note_containers(recording, seen, app, json_object_get(containers, "container"), master_id);
    }
    seen->watched = seen->until;
}
