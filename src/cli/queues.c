/* `weft queues`: the live queue tree, as a table or as JSON. */
#include "cli/labels/views.h"
#include "cli/members.h"
#include "cli/print.h"
#include "cli/queue_tree.h"
#include "cli/subcommand.h"

#include <string.h>

static void add_protection(Table *table, const json_t *protection)
{
    const char *setting = member_text(protection, "setting");
    table_add(table, member_is_true(protection, "protected") ? "protected" : "preemptable");
    table_add(table, *setting == '\0' ? "default"
                                      : setting + (g_str_has_prefix(setting, CAPACITY_PREFIX)
                                                       ? strlen(CAPACITY_PREFIX)
                                                       : 0));
}

static void print_protections(const json_t *preemption)
{
    if (!member_is_true(preemption, "enabled")) {
        return;
    }
    const json_t *queues = json_object_get(preemption, "queues");
    bool has_inner = json_object_get(json_array_get(queues, 0), "fromItself") != NULL;
    const Column columns[] = {{"QUEUE", false},  {"BETWEEN QUEUES", false},
                              {"SET BY", false}, {has_inner ? "WITHIN ITSELF" : NULL, false},
                              {"SET BY", false}, {0}};
    g_autoptr(Table) table = table_new(columns);
    for (size_t row = 0; row < json_array_size(queues); row++) {
        const json_t *queue = json_array_get(queues, row);
        table_add(table, member_text(queue, "queuePath"));
        add_protection(table, json_object_get(queue, "fromOthers"));
        if (has_inner) {
            add_protection(table, json_object_get(queue, "fromItself"));
        }
    }
    table_print("\nPreemption:\n", table);
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Remote) remote = remote_open(arguments, error);
    g_autoptr(QueueTree) tree = remote != NULL ? queue_tree_fetch(remote, error) : NULL;
    if (tree == NULL) {
        return EXIT_FAILED;
    }
    /* Hadoop's ResourceManager has neither of these. */
    json_auto_t *labelled = rest_get(remote, "weft/partitions", NULL);
    json_auto_t *protections = rest_get(remote, "weft/preemption/queues", NULL);
    json_t *partitions = json_object_get(labelled, "partitions");
    json_t *preemption = json_object_get(protections, "preemption");
    if (arguments_flag(arguments, "json")) {
        json_auto_t *document = json_pack("{sOsO*sO*}", "queues", tree->queues, "partitions",
                                          partitions, "preemption", preemption);
        print_json(document);
    } else {
        g_autoptr(Table) table = queue_table_new(tree, tree->queues);
        table_print("", table);
        view_partition_queues(partitions);
        print_protections(preemption);
    }
    return EXIT_OK;
}

const Subcommand SUBCOMMAND_QUEUES = {
    .name = "queues",
    .summary = "show the queue tree",
    .details = "Shows each queue's shares, maximum and use of memory, and how many containers it\n"
               "runs and waits for: in the default partition, and then in each other. With\n"
               "preemption on, it also shows which queues are protected, and by which setting.",
    .options = (const Option[]){OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
