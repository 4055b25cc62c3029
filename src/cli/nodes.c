/* `weft nodes`: the nodes, as a table or as JSON. */
#include "cli/members.h"
#include "cli/message.h"
#include "cli/print.h"
#include "cli/remote.h"
#include "cli/report.h"
#include "cli/rest.h"
#include "cli/subcommand.h"
#include "cli/table.h"
#include "cli/units.h"
#include "http/writer.h"
#include "proto/build.h"

#include <inttypes.h>
#include <string.h>

static const char *host_of(const Pb__NodeReport *node)
{
    return node->id != NULL ? proto_text(node->id->host) : "";
}

static int port_of(const Pb__NodeReport *node)
{
    return node->id != NULL ? node->id->port : 0;
}

/* Puts node9 before node10. */
static int compare_nodes(const void *left, const void *right)
{
    const Pb__NodeReport *a = *(Pb__NodeReport *const *)left;
    const Pb__NodeReport *b = *(Pb__NodeReport *const *)right;
    int by_host = strverscmp(host_of(a), host_of(b));
    return by_host != 0 ? by_host : (port_of(a) > port_of(b)) - (port_of(a) < port_of(b));
}

/* Weft's account of the nodes that are being drained; NULL if there are none, or it is Hadoop. */
static json_t *fetch_draining(Remote *remote, const Pb__NodesReply *reply)
{
    bool any = false;
    for (size_t i = 0; i < reply->n_nodes; i++) {
        any |= strcmp(report_node_state(reply->nodes[i]), "DECOMMISSIONING") == 0;
    }
    g_autoptr(GError) error = NULL;
    json_auto_t *document = any ? rest_get(remote, "weft/draining", &error) : NULL;
    if (error != NULL && error_code(error) != ERROR_NOT_FOUND) {
        message_print("cannot learn what the draining nodes wait for: %s", error->message);
    }
    return json_incref(json_object_get(json_object_get(document, "draining"), "nodes"));
}

static const json_t *find_drain(const json_t *draining, const Pb__NodeReport *node)
{
    g_autofree char *id = report_node_name(node->id);
    for (size_t i = 0; i < json_array_size(draining); i++) {
        if (strcmp(member_text(json_array_get(draining, i), "id"), id) == 0) {
            return json_array_get(draining, i);
        }
    }
    return NULL;
}

/* "3 (ID, ...)", with the first of the ids. */
static void add_awaited(Table *table, int64_t count, const json_t *ids)
{
    const char *first = json_string_value(json_array_get(ids, 0));
    if (first != NULL) {
        table_addf(table, "%" PRId64 " (%s%s)", count, first, count > 1 ? ", ..." : "");
    } else {
        table_addf(table, "%" PRId64, count);
    }
}

static void print_draining(const Pb__NodesReply *reply, const json_t *draining)
{
    static const Column COLUMNS[] = {
        {"DRAINING", false},
        {"TIMES OUT", false},
        {"WAITS FOR CONTAINERS", false},
        {"AND APPLICATIONS", false},
        {0},
    };
    g_autoptr(Table) table = table_new(COLUMNS);
    for (size_t i = 0; i < reply->n_nodes; i++) {
        const json_t *drain = find_drain(draining, reply->nodes[i]);
        if (drain == NULL) {
            continue;
        }
        table_add(table, member_text(drain, "id"));
        if (json_object_get(drain, "remainingMs") != NULL) {
            table_addf(table, "in %s", duration_text(member_int(drain, "remainingMs")).text);
        } else {
            table_add(table, "never");
        }
        add_awaited(table, member_int(drain, "containerCount"),
                    json_object_get(drain, "containers"));
        add_awaited(table, member_int(drain, "applicationCount"),
                    json_object_get(drain, "applications"));
    }
    table_print("\n", table);
}

static void print_table(const Pb__NodesReply *reply)
{
    static const Column COLUMNS[] = {
        {"NODE", false},  {"STATE", false}, {"CONTAINERS", true}, {"MEMORY", true},
        {"VCORES", true}, {"RACK", false},  {"HEALTH", false},    {0},
    };
    g_autoptr(Table) table = table_new(COLUMNS);
    for (size_t i = 0; i < reply->n_nodes; i++) {
        const Pb__NodeReport *node = reply->nodes[i];
        Resource used = report_resource(node->used);
        Resource total = report_resource(node->total);
        table_addf(table, "%s:%d", host_of(node), port_of(node));
        table_add_state(table, report_node_state(node));
        table_addf(table, "%d", node->containers);
        table_addf(table, "%s of %s", memory_text(used.amount[RESOURCE_MEMORY]).text,
                   memory_text(total.amount[RESOURCE_MEMORY]).text);
        table_addf(table, "%" PRId64 " of %" PRId64, used.amount[RESOURCE_VCORES],
                   total.amount[RESOURCE_VCORES]);
        table_add(table, node->rack);
        table_add(table, node->health_report);
    }
    table_print("", table);
}

static void write_ids(Writer *writer, const json_t *drain, const char *count, const char *list)
{
    writer_int(writer, count, member_int(drain, count));
    const json_t *ids = json_object_get(drain, list);
    writer_array(writer, list);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        writer_string(writer, NULL, json_string_value(json_array_get(ids, i)));
    }
    writer_end(writer);
}

static void write_drain(Writer *writer, const json_t *drain)
{
    writer_object(writer, "draining");
    write_ids(writer, drain, "containerCount", "containers");
    write_ids(writer, drain, "applicationCount", "applications");
    if (json_object_get(drain, "deadline") != NULL) {
        writer_int(writer, "deadline", member_int(drain, "deadline"));
        writer_int(writer, "remainingMs", member_int(drain, "remainingMs"));
    }
    writer_end(writer);
}

/* The members are named as in Hadoop's REST API, but for the totals, which it nests. */
static void write_node(Writer *writer, const Pb__NodeReport *node, const json_t *drain)
{
    Resource used = report_resource(node->used);
    Resource total = report_resource(node->total);
    writer_object(writer, NULL);
    writer_printf(writer, "id", "%s:%d", host_of(node), port_of(node));
    writer_string(writer, "state", report_node_state(node));
    writer_string(writer, "rack", proto_text(node->rack));
    writer_string(writer, "nodeHTTPAddress", proto_text(node->http_address));
    writer_int(writer, "numContainers", node->containers);
    writer_int(writer, "usedMemoryMB", used.amount[RESOURCE_MEMORY]);
    writer_int(writer, "totalMemoryMB", total.amount[RESOURCE_MEMORY]);
    writer_int(writer, "usedVirtualCores", used.amount[RESOURCE_VCORES]);
    writer_int(writer, "totalVirtualCores", total.amount[RESOURCE_VCORES]);
    writer_string(writer, "healthReport", proto_text(node->health_report));
    writer_array(writer, "nodeLabels");
    for (size_t i = 0; i < node->n_labels; i++) {
        writer_string(writer, NULL, node->labels[i]);
    }
    writer_end(writer);
    if (drain != NULL) {
        write_drain(writer, drain);
    }
    writer_end(writer);
}

static void print_as_json(const Pb__NodesReply *reply, const json_t *draining)
{
    g_autoptr(Writer) writer = writer_new(FORMAT_JSON);
    writer_bare_document(writer, "nodes");
    writer_array(writer, "nodes");
    for (size_t i = 0; i < reply->n_nodes; i++) {
        write_node(writer, reply->nodes[i], find_drain(draining, reply->nodes[i]));
    }
    writer_finish(writer);
    print_json_text(writer_output(writer)->str);
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Remote) remote = remote_open(arguments, error);
    if (remote == NULL) {
        return EXIT_FAILED;
    }
    g_autoptr(Arena) arena = arena_new();
    Pb__NodesRequest *every_state = proto_new(arena, nodes_request);
    Pb__NodesReply *reply = remote_call(remote, arena, "getClusterNodes", every_state, error);
    if (reply == NULL) {
        return EXIT_FAILED;
    }
    if (reply->n_nodes > 0) {
        qsort(reply->nodes, reply->n_nodes, sizeof *reply->nodes, compare_nodes);
    }
    json_auto_t *draining = fetch_draining(remote, reply);
    if (arguments_flag(arguments, "json")) {
        print_as_json(reply, draining);
    } else if (reply->n_nodes > 0) {
        print_table(reply);
        if (json_array_size(draining) > 0) {
            print_draining(reply, draining);
        }
    } else {
        message_print("no node has registered; start one with `weft nodemanager`");
    }
    return EXIT_OK;
}

const Subcommand SUBCOMMAND_NODES = {
    .name = "nodes",
    .summary = "list nodes",
    .details = "Lists the nodes, in every state, with what their containers take of them.\n"
               "For those being drained, it shows what they wait for and when that times out.",
    .options = (const Option[]){OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
