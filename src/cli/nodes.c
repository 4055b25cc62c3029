/* `weft nodes`: the nodes, as a table or as JSON. */
#include "cli/message.h"
#include "cli/remote.h"
#include "cli/report.h"
#include "cli/subcommand.h"
#include "cli/table.h"
#include "cli/units.h"
#include "http/writer.h"
#include "proto/build.h"

#include <inttypes.h>
#include <stdio.h>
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
        table_add(table, report_node_state(node));
        table_addf(table, "%d", node->containers);
        table_addf(table, "%s of %s", memory_text(used.amount[RESOURCE_MEMORY]).text,
                   memory_text(total.amount[RESOURCE_MEMORY]).text);
        table_addf(table, "%" PRId64 " of %" PRId64, used.amount[RESOURCE_VCORES],
                   total.amount[RESOURCE_VCORES]);
        table_add(table, node->rack);
        table_add(table, node->health_report);
    }
    g_autofree char *text = table_text(table);
    fputs(text, stdout);
}

/* The members are named as in Hadoop's REST API, but for the totals, which it nests. */
static void write_node(Writer *writer, const Pb__NodeReport *node)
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
    writer_end(writer);
}

static void print_json(const Pb__NodesReply *reply)
{
    g_autoptr(Writer) writer = writer_new(FORMAT_JSON);
    writer_bare_document(writer, "nodes");
    writer_array(writer, "nodes");
    for (size_t i = 0; i < reply->n_nodes; i++) {
        write_node(writer, reply->nodes[i]);
    }
    writer_finish(writer);
    puts(writer_output(writer)->str);
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Remote) remote = remote_open(arguments, error);
    if (remote == NULL) {
        return STATUS_FAILED;
    }
    g_autoptr(Arena) arena = arena_new();
    Pb__NodesRequest *every_state = proto_new(arena, nodes_request);
    Pb__NodesReply *reply = remote_call(remote, arena, "getClusterNodes", every_state, error);
    if (reply == NULL) {
        return STATUS_FAILED;
    }
    if (reply->n_nodes > 0) {
        qsort(reply->nodes, reply->n_nodes, sizeof *reply->nodes, compare_nodes);
    }
    if (arguments_flag(arguments, "json")) {
        print_json(reply);
    } else if (reply->n_nodes > 0) {
        print_table(reply);
    } else {
        message_print("no node has registered; start one with `weft nodemanager`");
    }
    return STATUS_OK;
}

const Subcommand SUBCOMMAND_NODES = {
    .name = "nodes",
    .summary = "list nodes",
    .details = "Lists the nodes, in every state, with what their containers take of them.",
    .options = (const Option[]){OPTION_JSON, OPTION_CONFIG, {0}},
    .run = run,
};
