#include "cli/labels/views.h"

#include "cli/members.h"
#include "cli/message.h"
#include "cli/print.h"
#include "cli/table.h"
#include "cli/units.h"
#include "core/hash.h"

#include <inttypes.h>
#include <stdio.h>

static UnitText memory_of(const json_t *object, const char *name)
{
    return memory_text(member_int(json_object_get(object, name), "memory"));
}

static void add_names(Table *table, const char *before, const json_t *names)
{
    g_autoptr(GString) text = g_string_new(before);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        g_string_append_printf(text, "%s%s", i > 0 ? "," : "", name != NULL ? name : "");
    }
    table_add(table, text->str);
}

static void add_count(Table *table, const json_t *object, const char *name)
{
    if (json_object_get(object, name) != NULL) {
        table_addf(table, "%" PRId64, member_int(object, name));
    } else {
        table_add(table, NULL);
    }
}

static void add_use(Table *table, const json_t *object)
{
    table_addf(table, "%s of %s", memory_of(object, "used").text,
               memory_of(object, "capacity").text);
    table_addf(table, "%" PRId64 " of %" PRId64,
               member_int(json_object_get(object, "used"), "vCores"),
               member_int(json_object_get(object, "capacity"), "vCores"));
}

static const char *exclusivity_of(const json_t *object)
{
    return member_is_true(object, "exclusive") ? "exclusive" : "shared";
}

static void print_labels(const json_t *labels, const json_t *merges)
{
    static const Column COLUMNS[] = {{"LABEL", false},
                                     {"KIND", false},
                                     {"PARTITION", false},
                                     {"NODES", true},
                                     {"MEMORY", true},
                                     {"VCORES", true},
                                     {0}};
    g_autoptr(Table) table = table_new(COLUMNS);
    for (size_t i = 0; i < json_array_size(merges); i++) {
        const json_t *merge = json_array_get(merges, i);
        table_add(table, member_text(merge, "name"));
        add_names(table, "merge of ", json_object_get(merge, "members"));
        table_add(table, member_text(merge, "name"));
        add_count(table, merge, "nodeCount");
        add_use(table, merge);
    }
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const json_t *label = json_array_get(labels, i);
        bool is_tag = member_is_true(label, "tag");
        table_add(table, member_text(label, "name"));
        table_add(table, is_tag ? "tag" : exclusivity_of(label));
        table_add(table, is_tag ? NULL : partition_title(member_text(label, "partition")));
        add_count(table, label, "nodeCount");
        add_use(table, label);
    }
    table_print("", table);
}

static void print_partitions(const json_t *partitions)
{
    static const Column COLUMNS[] = {
        {"PARTITION", false}, {"NODES", true},   {"MEMORY", true}, {"VCORES", true},
        {"CONTAINERS", true}, {"PENDING", true}, {"LENDS", false}, {0}};
    g_autoptr(Table) table = table_new(COLUMNS);
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        const json_t *partition = json_array_get(partitions, i);
        const char *name = member_text(partition, "name");
        table_add(table, partition_title(name));
        add_count(table, partition, "nodeCount");
        add_use(table, partition);
        add_count(table, partition, "containers");
        add_count(table, partition, "pendingContainers");
        table_add(table, *name == '\0'                            ? NULL
                         : member_is_true(partition, "exclusive") ? "no"
                                                                  : "idle room");
    }
    table_print("\n", table);
}

void view_overview(const json_t *overview)
{
    const char *mode = member_text(overview, "mode");
    const json_t *labels = json_object_get(overview, "labels");
    const json_t *merges = json_object_get(overview, "merges");
    if (g_str_equal(mode, "off")) {
        message_print("labels are disabled; set yarn.node-labels.enabled to true, and restart");
        return;
    }
    if (json_array_size(labels) + json_array_size(merges) == 0) {
        message_print("there are no labels; add one with `weft labels add NAME`");
        return;
    }
    print_labels(labels, merges);
    print_partitions(json_object_get(overview, "partitions"));
    if (g_str_equal(mode, "ignored")) {
        message_print(
            "the Fair Scheduler ignores labels until weft.fair.node-labels.enabled is true");
    }
}

static void add_node(Table *table, const json_t *node)
{
    table_add(table, member_text(node, "id"));
    add_names(table, "", json_object_get(node, "labels"));
    table_add(table, partition_title(member_text(node, "partition")));
    add_use(table, node);
}

/* Labels that wait for their node are shown too, since a mistyped name looks just like that. */
static void add_absent_nodes(Table *table, const json_t *assignments, GHashTable *present)
{
    for (size_t i = 0; i < json_array_size(assignments); i++) {
        const json_t *each = json_array_get(assignments, i);
        if (!g_hash_table_contains(present, member_text(each, "id"))) {
            table_add(table, member_text(each, "id"));
            add_names(table, "", json_object_get(each, "labels"));
            table_add(table, NULL);
            table_add(table, NULL);
            table_add(table, NULL);
            table_add(table, "not registered");
        }
    }
}

void view_nodes(const json_t *reply)
{
    static const Column COLUMNS[] = {{"NODE", false},
                                     {"LABELS", false},
                                     {"PARTITION", false},
                                     {"MEMORY", true},
                                     {"VCORES", true},
                                     {"STATE", false},
                                     {0}};
    g_autoptr(Table) table = table_new(COLUMNS);
    g_autoptr(GHashTable) present = string_table_new(NULL, NULL);
    const json_t *nodes = json_object_get(reply, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        add_node(table, node);
        table_add_state(table, member_text(node, "state"));
        g_hash_table_add(present, (char *)member_text(node, "id"));
        g_hash_table_add(present, (char *)member_text(node, "host"));
    }
    add_absent_nodes(table, json_object_get(reply, "assignments"), present);
    table_print("", table);
}

static const Column *share_columns(bool by_queue)
{
#define FIGURES                                                                   \
    {"GUARANTEE", true}, {"MAXIMUM", true}, {"USED", true}, {"CONTAINERS", true}, \
        {"PENDING", true},                                                        \
    {                                                                             \
        0                                                                         \
    }
    static const Column BY_QUEUE[] = {{"QUEUE", false}, FIGURES};
    static const Column BY_PARTITION[] = {{"PARTITION", false}, FIGURES};
#undef FIGURES
    return by_queue ? BY_QUEUE : BY_PARTITION;
}

static void add_share(Table *table, const json_t *share)
{
    bool has_share = member_is_true(share, "hasShare");
    table_add(table, has_share ? memory_of(share, "guarantee").text : NULL);
    table_add(table, has_share ? memory_of(share, "maximum").text : NULL);
    table_add(table, memory_of(share, "used").text);
    add_count(table, share, "containers");
    add_count(table, share, "pendingContainers");
}

static const char *verdict_on(const json_t *node)
{
    if (member_is_true(node, "borrows")) {
        return "idle room only";
    }
    if (!member_is_true(node, "accessible")) {
        return "no: no access";
    }
    return member_is_true(node, "hasShare") ? "yes" : "no: no share";
}

static void print_selected(const json_t *nodes, const json_t *shares)
{
    static const Column COLUMNS[] = {{"NODE", false},
                                     {"LABELS", false},
                                     {"PARTITION", false},
                                     {"MEMORY", true},
                                     {"VCORES", true},
                                     {"USABLE", false},
                                     {0}};
    g_autoptr(Table) of_nodes = table_new(COLUMNS);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        add_node(of_nodes, json_array_get(nodes, i));
        table_add(of_nodes, verdict_on(json_array_get(nodes, i)));
    }
    table_print("\n", of_nodes);
    g_autoptr(Table) of_shares = table_new(share_columns(false));
    for (size_t i = 0; i < json_array_size(shares); i++) {
        table_add(of_shares, partition_title(member_text(json_array_get(shares, i), "partition")));
        add_share(of_shares, json_array_get(shares, i));
    }
    table_print("\nWhat it gets there counts against the queue's share of:\n\n", of_shares);
}

void view_selection(const json_t *selection)
{
    const json_t *nodes = json_object_get(selection, "nodes");
    const char *expression = member_text(selection, "expression");
    int64_t count = (int64_t)json_array_size(nodes);
    print_line("In %s, %s selects %" PRId64 " node%s%s", member_text(selection, "queue"),
               *expression != '\0' ? expression : "an ask with no expression", count, plural(count),
               count > 0 ? ":" : ". An ask would wait for one.");
    if (count > 0) {
        print_selected(nodes, json_object_get(selection, "shares"));
    }
    const char *wider = member_text(selection, "wider");
    if (*wider != '\0') {
        putchar('\n');
        print_line("Tags and negations only narrow. For nodes in another partition, try '%s'.",
                   wider);
    }
}

void view_partition_queues(const json_t *partitions)
{
    for (size_t i = 0; i < json_array_size(partitions); i++) {
        const json_t *partition = json_array_get(partitions, i);
        const json_t *queues = json_object_get(partition, "queues");
        if (queues == NULL) {
            continue;
        }
        int64_t nodes = member_int(partition, "nodeCount");
        putchar('\n');
        print_line("Partition %s (%s, %" PRId64 " node%s, %s):", member_text(partition, "name"),
                   exclusivity_of(partition), nodes, plural(nodes),
                   memory_of(partition, "capacity").text);
        g_autoptr(Table) table = table_new(share_columns(true));
        for (size_t row = 0; row < json_array_size(queues); row++) {
            table_add(table, member_text(json_array_get(queues, row), "queuePath"));
            add_share(table, json_array_get(queues, row));
        }
        table_print("", table);
    }
}
