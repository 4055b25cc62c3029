#include "rm/topology.h"

#include "core/list.h"
#include "os/command.h"
#include "os/log.h"
#include "rm/list_file.h"
#include "rm/rack_table.h"

#include <string.h>

enum {
    MAX_SCRIPT_OUTPUT = 4096,
};

struct Topology {
    Loop *loop;
    Resolver *resolver;
    char *script;     /* or NULL */
    RackTable *table; /* or NULL */
    List under_way;   /* queries that wait for the resolver or for their script */
    List queued;      /* and those that wait for their turn to run it */
    int query_count;
    int script_count;
};

typedef struct {
    Topology *topology;
    HostPort node;
    HostPort numeric;
    Lookup *lookup;
    Command *command;
    LocationFunc done;
    void *data;
    Link link;
} Query;

static RackTable *load_table(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = list_file_read(path, &error);
    RackTable *table = text != NULL ? rack_table_parse(path, text, &error) : NULL;
    if (table == NULL) {
        log_warn("%s: %s; every node is in " DEFAULT_RACK, setting_name(SETTING_TOPOLOGY_TABLE),
                 error->message);
    }
    return table;
}

Topology *topology_new(Loop *loop, Resolver *resolver, const Conf *conf)
{
    Topology *topology = g_new(Topology, 1);
    *topology = (Topology){.loop = loop, .resolver = resolver};
    list_init(&topology->under_way);
    list_init(&topology->queued);
    if (g_str_has_suffix(conf_text(conf, SETTING_TOPOLOGY_MAPPING), ".TableMapping")) {
        topology->table = load_table(conf_text(conf, SETTING_TOPOLOGY_TABLE));
    } else if (conf_is_set(conf, SETTING_TOPOLOGY_SCRIPT)) {
        topology->script = g_strdup(conf_text(conf, SETTING_TOPOLOGY_SCRIPT));
    }
    return topology;
}

static void finish(Query *query, const Location *location)
{
    link_remove(&query->link);
    query->topology->query_count--;
    query->done(location, query->data);
    g_free(query);
}

static void abandon_all(List *queries)
{
    list_for_each (queries, Query, link, query) {
        lookup_cancel(query->lookup);
        command_cancel(query->command);
        finish(query, NULL);
    }
}

void topology_free(Topology *topology)
{
    if (topology != NULL) {
        abandon_all(&topology->under_way);
        abandon_all(&topology->queued);
        rack_table_free(topology->table);
        g_free(topology->script);
        g_free(topology);
    }
}

/* Spells the rack as Hadoop does, since asks name it: one slash before each part, none after. */
static void finish_in_rack(Query *query, const char *rack)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_auto(GStrv) parts = g_strsplit(rack, "/", -1);
    for (char **part = parts; *part != NULL; part++) {
        if (**part != '\0') {
            g_string_append_printf(path, "/%s", *part);
        }
    }
    finish(query, &(Location){query->numeric.host, path->len > 0 ? path->str : DEFAULT_RACK});
}

static void finish_without_rack(Query *query, const char *cause)
{
    log_warn("%s is in " DEFAULT_RACK ", since the topology script failed: %s", query->node.host,
             cause);
    finish_in_rack(query, DEFAULT_RACK);
}

static void run_queued_scripts(Topology *topology);

static void on_script_done(const CommandResult *result, void *data)
{
    Query *query = data;
    Topology *topology = query->topology;
    g_autofree char *rack = g_strstrip(g_strdup(result->out));
    if (result->timed_out) {
        finish_without_rack(query, "it timed out");
    } else if (result->status != 0) {
        g_autofree char *cause = g_strdup_printf("status %d: %s", result->status, result->err);
        finish_without_rack(query, g_strchomp(cause));
    } else if (rack[0] == '\0' || strpbrk(rack, " \t\r\n") != NULL) {
        finish_without_rack(query, "it did not print exactly one rack");
    } else {
        finish_in_rack(query, rack);
    }
    topology->script_count--;
    run_queued_scripts(topology);
}

/* Hadoop gives the script one address as each node registers, and some scripts read no more. */
static void run_queued_scripts(Topology *topology)
{
    while (topology->script_count < TOPOLOGY_MAX_SCRIPTS && !list_is_empty(&topology->queued)) {
        Query *query = list_first(&topology->queued, Query, link);
        list_append(&topology->under_way, &query->link);
        g_autoptr(GError) error = NULL;
        const char *argv[] = {topology->script, query->numeric.host, NULL};
        query->command =
            command_run(topology->loop, &(ChildSpec){.argv = argv}, TOPOLOGY_SCRIPT_TIMEOUT_MS,
                        MAX_SCRIPT_OUTPUT, on_script_done, query, &error);
        if (query->command != NULL) {
            topology->script_count++;
        } else {
            finish_without_rack(query, error->message);
        }
    }
}

static const char *rack_in_table(const RackTable *table, const Query *query)
{
    const char *rack =
        table != NULL ? rack_table_find(table, query->node.host, query->numeric.host) : NULL;
    return rack != NULL ? rack : DEFAULT_RACK;
}

static void on_resolved(const SocketAddress *address, const GError *error, void *data)
{
    Query *query = data;
    Topology *topology = query->topology;
    query->lookup = NULL;
    if (address != NULL) {
        query->numeric = socket_address_numeric(address);
    } else {
        log_warn("%s", error->message);
        query->numeric = query->node;
    }
    if (topology->script == NULL) {
        finish_in_rack(query, rack_in_table(topology->table, query));
    } else if (query->numeric.host[0] == '-') {
        finish_without_rack(query, "it would take the name for an option");
    } else {
        list_append(&topology->queued, &query->link);
        run_queued_scripts(topology);
    }
}

bool topology_locate(Topology *topology, const HostPort *node, LocationFunc done, void *data,
                     GError **error)
{
    if (topology->query_count >= TOPOLOGY_MAX_WAITING) {
        return fail(error, ERROR_LIMIT, "%d nodes are waiting for their racks already",
                    TOPOLOGY_MAX_WAITING);
    }
    Query *query = g_new(Query, 1);
    *query = (Query){.topology = topology, .node = *node, .done = done, .data = data};
    list_append(&topology->under_way, &query->link);
    topology->query_count++;
    query->lookup = resolver_lookup(topology->resolver, node, on_resolved, query);
    return true;
}
