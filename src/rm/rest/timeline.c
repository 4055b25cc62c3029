/* When an application and its attempts reached each phase, and where it has run. */
#include "core/string_order.h"
#include "rm/rest/internal.h"

#include <string.h>

/* 0 stands for a time that has not come, or that a restart has lost. */
static void write_time(Writer *writer, const char *name, int64_t time)
{
    if (time != 0) {
        writer_int(writer, name, time);
    }
}

static void write_attempt(Writer *writer, const Attempt *attempt)
{
    writer_object(writer, NULL);
    writer_string(writer, "id", attempt_id_text(attempt->id).text);
    writer_string(writer, "state", attempt_state_name(attempt->state));
    write_time(writer, "started", attempt->started);
    write_time(writer, "granted", attempt->granted);
    write_time(writer, "launched", attempt->launched);
    write_time(writer, "registered", attempt->registered);
    write_time(writer, "unregistered", attempt->unregistered);
    write_time(writer, "finished", attempt->finished);
    if (attempt->master_node != NULL) {
        writer_string(writer, "node", attempt->master_node->name);
        writer_string(writer, "container", container_id_text(attempt->master_id).text);
    }
    writer_string(writer, "diagnostics", attempt->diagnostics);
    writer_end(writer);
}

static void add_name(GTree *names, const Node *node)
{
    if (node != NULL && g_tree_nnodes(names) < APP_MAX_PAST_NODES) {
        g_tree_insert(names, node->name, NULL);
    }
}

/* The masters' come first: they are all that a restart leaves of an application that has ended. */
static void add_names(GTree *names, const App *app)
{
    for (guint i = 0; i < app->attempts->len; i++) {
        add_name(names, ((const Attempt *)app->attempts->pdata[i])->master_node);
    }
    for (guint i = 0; app->past_nodes != NULL && i < app->past_nodes->len; i++) {
        add_name(names, app->past_nodes->pdata[i]);
    }
    if (app->nodes != NULL) {
        GHashTableIter walk;
        g_hash_table_iter_init(&walk, app->nodes);
        for (void *node; g_hash_table_iter_next(&walk, &node, NULL);) {
            add_name(names, node);
        }
    }
}

static void write_nodes(Writer *writer, const App *app)
{
    g_autoptr(GTree) names = string_tree_new(NULL, NULL);
    add_names(names, app);
    if (app->nodes != NULL || app->past_nodes != NULL) {
        int count = app->nodes != NULL ? (int)g_hash_table_size(app->nodes) : app->past_node_count;
        writer_int(writer, "nodeCount", MAX(count, g_tree_nnodes(names)));
    }
    writer_array(writer, "nodes");
    for (GTreeNode *each = g_tree_node_first(names); each != NULL; each = g_tree_node_next(each)) {
        writer_string(writer, NULL, g_tree_node_key(each));
    }
    writer_end(writer);
}

bool rest_get_timeline(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    ResourceManager *rm = context;
    const App *app = rest_app(request, rm, NULL);
    Writer *writer = http_writer(request);
    writer_document(writer, "timeline");
    writer_string(writer, "id", app_id_text(app->id).text);
    writer_string(writer, "state", app_state_name(app->state));
    writer_int(writer, "now", loop_now(rm->loop));
    write_time(writer, "submitted", app->submitted);
    write_time(writer, "launched", app->launched);
    write_time(writer, "finished", app->finished);
    writer_array(writer, "attempts");
    for (guint i = 0; i < app->attempts->len; i++) {
        write_attempt(writer, app->attempts->pdata[i]);
    }
    writer_end(writer);
    write_nodes(writer, app);
    http_reply(request, STATUS_OK);
    return true;
}
