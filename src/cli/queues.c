/* `weft queues`: the live queue tree, as a table or as JSON. */
#include "cli/rest.h"
#include "cli/subcommand.h"
#include "cli/table.h"
#include "cli/units.h"

#include <inttypes.h>
#include <stdio.h>

/* What is kept of each queue. Hadoop leaves most of these out for the root. */
static const char *const MEMBERS[] = {
    "queuePath",           "queueName",           "state",
    "absoluteCapacity",    "absoluteMaxCapacity", "numApplications",
    "allocatedContainers", "pendingContainers",
};
static const char *const AMOUNTS[] = {"resourcesUsed", "minEffectiveCapacity",
                                      "maxEffectiveCapacity"};

static json_t *outline_of(const json_t *queue, int depth)
{
    json_t *outline = json_pack("{si}", "depth", depth);
    for (size_t i = 0; i < G_N_ELEMENTS(MEMBERS); i++) {
        json_object_set(outline, MEMBERS[i], json_object_get(queue, MEMBERS[i]));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(AMOUNTS); i++) {
        const json_t *amount = json_object_get(queue, AMOUNTS[i]);
        if (amount != NULL) {
            json_object_set_new(outline, AMOUNTS[i],
                                json_pack("{sIsI}", "memory",
                                          (json_int_t)member_int(amount, "memory"), "vCores",
                                          (json_int_t)member_int(amount, "vCores")));
        }
    }
    return outline;
}

/* Parents first. The JSON parser has bounded the depth. */
static void flatten(const json_t *queue, int depth, json_t *list)
{
    json_array_append_new(list, outline_of(queue, depth));
    const json_t *children = json_object_get(json_object_get(queue, "queues"), "queue");
    for (size_t i = 0; i < json_array_size(children); i++) {
        flatten(json_array_get(children, i), depth + 1, list);
    }
}

static void add_count(Table *table, const json_t *queue, const char *name)
{
    if (json_object_get(queue, name) != NULL) {
        table_addf(table, "%" PRId64, member_int(queue, name));
    } else {
        table_add(table, NULL);
    }
}

/* `percent_name` may be NULL. */
static void add_memory(Table *table, const json_t *queue, const char *name,
                       const char *percent_name)
{
    const json_t *amount = json_object_get(queue, name);
    UnitText memory = memory_text(member_int(amount, "memory"));
    if (amount != NULL && percent_name != NULL) {
        table_addf(table, "%s (%.3g%%)", memory.text,
                   json_number_value(json_object_get(queue, percent_name)));
    } else {
        table_add(table, amount != NULL ? memory.text : NULL);
    }
}

static void print_table(const json_t *queues)
{
    static const Column COLUMNS[] = {
        {"QUEUE", false},     {"STATE", false},  {"GUARANTEE", true},
        {"MAXIMUM", true},    {"USED", true},    {"APPS", true},
        {"CONTAINERS", true}, {"PENDING", true}, {0},
    };
    g_autoptr(Table) table = table_new(COLUMNS);
    for (size_t i = 0; i < json_array_size(queues); i++) {
        const json_t *queue = json_array_get(queues, i);
        table_addf(table, "%*s%s", 2 * (int)member_int(queue, "depth"), "",
                   member_text(queue, "queueName"));
        table_add(table, member_text(queue, "state"));
        add_memory(table, queue, "minEffectiveCapacity", "absoluteCapacity");
        add_memory(table, queue, "maxEffectiveCapacity", "absoluteMaxCapacity");
        add_memory(table, queue, "resourcesUsed", NULL);
        add_count(table, queue, "numApplications");
        add_count(table, queue, "allocatedContainers");
        add_count(table, queue, "pendingContainers");
    }
    g_autofree char *text = table_text(table);
    fputs(text, stdout);
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Remote) remote = remote_open(arguments, error);
    json_auto_t *reply =
        remote != NULL ? rest_get(remote, "cluster/scheduler?brief=true", error) : NULL;
    if (reply == NULL) {
        return STATUS_FAILED;
    }
    const json_t *root = json_object_get(json_object_get(reply, "scheduler"), "schedulerInfo");
    if (!g_str_equal(member_text(root, "type"), "capacityScheduler")) {
        g_set_error(
            error, WEFT_ERROR, ERROR_UNSUPPORTED,
            "only the Capacity Scheduler's queues can be shown, and this cluster has \"%s\"",
            member_text(root, "type"));
        return STATUS_FAILED;
    }
    json_auto_t *queues = json_array();
    flatten(root, 0, queues);
    if (arguments_flag(arguments, "json")) {
        json_auto_t *document = json_pack("{sO}", "queues", queues);
        rest_print_json(document);
    } else {
        print_table(queues);
    }
    return STATUS_OK;
}

const Subcommand SUBCOMMAND_QUEUES = {
    .name = "queues",
    .summary = "show the queue tree",
    .details = "Shows each queue's guaranteed, largest and used memory, with its part of the\n"
               "whole cluster, and how many containers it runs and waits for.",
    .options = (const Option[]){OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
