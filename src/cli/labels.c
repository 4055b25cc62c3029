/* `weft labels`: shows labels and partitions, changes them, and tries out expressions. */
#include "cli/labels/admin.h"
#include "cli/labels/hadoop.h"
#include "cli/labels/views.h"
#include "cli/message.h"
#include "cli/print.h"
#include "cli/rest.h"
#include "cli/subcommand.h"
#include "conf/spelling.h"
#include "core/hash.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Remote *remote;
    const Arguments *arguments;
    const char *const *operands; /* after the action's name */
    Arena *arena;
} Request;

/* `substitute` serves where the ResourceManager has no such path. */
static bool show(const Request *request, const char *path,
                 json_t *(*substitute)(Remote *, GError **), void (*view)(const json_t *),
                 GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *reply = rest_get(request->remote, path, &cause);
    if (reply == NULL && error_code(cause) == ERROR_NOT_FOUND) {
        g_clear_error(&cause);
        reply = substitute(request->remote, &cause);
    }
    if (reply == NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    (arguments_flag(request->arguments, "json") ? print_json : view)(reply);
    return true;
}

static bool list_labels(const Request *request, GError **error)
{
    return show(request, "weft/labels", hadoop_labels, view_overview, error);
}

static bool list_nodes(const Request *request, GError **error)
{
    return show(request, "weft/labels/nodes", hadoop_labelled_nodes, view_nodes, error);
}

static json_t *refuse_selection(Remote *remote G_GNUC_UNUSED, GError **error)
{
    g_set_error(
        error, WEFT_ERROR, ERROR_UNSUPPORTED,
        "only Weft's ResourceManager has expressions; `weft labels nodes` shows each node's label");
    return NULL;
}

static bool select_nodes(const Request *request, GError **error)
{
    g_autofree char *typed = g_strjoinv(" ", (char **)request->operands);
    g_autofree char *expression = g_uri_escape_string(typed, NULL, false);
    g_autofree char *queue =
        g_uri_escape_string(arguments_text(request->arguments, "queue", ""), NULL, false);
    g_autofree char *path =
        g_strdup_printf("weft/labels/select?expression=%s&queue=%s", expression, queue);
    return show(request, path, refuse_selection, view_selection, error);
}

static json_t *list_json(const char *const *words)
{
    json_t *list = json_array();
    for (; *words != NULL; words++) {
        json_array_append_new(list, json_text(*words));
    }
    return list;
}

static void confirm(const Request *request, const char *member, const char *verb,
                    const char *const *names)
{
    if (arguments_flag(request->arguments, "json")) {
        json_auto_t *document = json_pack("{so}", member, list_json(names));
        print_json(document);
        return;
    }
    for (; *names != NULL; names++) {
        print_line("%s %s.", verb, *names);
    }
}

static void confirm_set(const Request *request, const char *const *nodes, const char *const *labels)
{
    if (arguments_flag(request->arguments, "json")) {
        json_auto_t *document =
            json_pack("{soso}", "nodes", list_json(nodes), "labels", list_json(labels));
        print_json(document);
        return;
    }
    g_autofree char *text = g_strjoinv(", ", (char **)labels);
    for (; *nodes != NULL; nodes++) {
        print_line("%s has %s.", *nodes, *labels != NULL ? text : "no label");
    }
}

static bool add(const Request *request, GError **error)
{
    const char *const *names = label_words(request->operands, request->arena);
    if (!admin_add_labels(request->remote, names, !arguments_flag(request->arguments, "shared"),
                          error)) {
        return false;
    }
    confirm(request, "added", "Added", names);
    return true;
}

static bool remove_labels(const Request *request, GError **error)
{
    const char *const *names = label_words(request->operands, request->arena);
    if (!admin_remove_labels(request->remote, names, error)) {
        return false;
    }
    confirm(request, "removed", "Removed", names);
    return true;
}

/* A node may be labelled before it first registers, but more often its name is mistyped. */
static void warn_of_strangers(const Request *request, const char *const *nodes)
{
    Arena *arena = request->arena;
    const Pb__NodesReply *reply =
        remote_call(request->remote, arena, "getClusterNodes", NULL, NULL);
    g_autoptr(GHashTable) known = string_table_new(NULL, NULL);
    for (size_t i = 0; reply != NULL && i < reply->n_nodes; i++) {
        const Pb__NodeId *id = reply->nodes[i]->id;
        if (id != NULL && id->host != NULL) {
            g_hash_table_add(known, (char *)id->host);
            g_hash_table_add(known, arena_printf(arena, "%s:%d", id->host, id->port));
        }
    }
    for (; reply != NULL && *nodes != NULL; nodes++) {
        if (!g_hash_table_contains(known, *nodes)) {
            message_print("no node is registered as %s; this holds from when one is", *nodes);
        }
    }
}

static bool set(const Request *request, GError **error)
{
    const char *const *nodes = value_split(request->operands[0], ",", request->arena);
    const char *const *labels = label_words(request->operands + 1, request->arena);
    if (*nodes == NULL || strchr(request->operands[0], '=') != NULL) {
        return fail_usage(error, "give the nodes and then the labels: set HOST,HOST gpu ssd");
    }
    if (!admin_set_labels(request->remote, nodes, labels, error)) {
        return false;
    }
    confirm_set(request, nodes, labels);
    fflush(stdout);
    warn_of_strangers(request, nodes);
    return true;
}

typedef struct {
    const char *name;
    bool (*run)(const Request *request, GError **error);
    const char *needs; /* what its first operand is, if it must have one */
    bool takes_operands;
    const char *option; /* that no other action takes */
} Action;

static const Action ACTIONS[] = {
    {"list", list_labels, .takes_operands = false},
    {"nodes", list_nodes, .takes_operands = false},
    {"select", select_nodes, .takes_operands = true, .option = "queue"},
    {"add", add, "a label", .takes_operands = true, .option = "shared"},
    {"remove", remove_labels, "a label", .takes_operands = true},
    {"set", set, "a node", .takes_operands = true},
};

static const Action *find_action(const char *name, GError **error)
{
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++) {
        if (g_str_equal(name, ACTIONS[i].name)) {
            return &ACTIONS[i];
        }
        spelling_offer(&spelling, ACTIONS[i].name);
    }
    if (spelling.nearest != NULL) {
        g_set_error(error, USAGE_ERROR, 0, "there is no action \"%s\"; did you mean %s?", name,
                    spelling.nearest);
    } else {
        g_set_error(error, USAGE_ERROR, 0, "\"%s\" is not list, nodes, select, add, remove or set",
                    name);
    }
    return NULL;
}

static bool check_usage(const Action *action, const Request *request, GError **error)
{
    for (const Action *other = ACTIONS; other < ACTIONS + G_N_ELEMENTS(ACTIONS); other++) {
        if (other != action && other->option != NULL &&
            arguments_flag(request->arguments, other->option)) {
            return fail_usage(error, "--%s goes with %s", other->option, other->name);
        }
    }
    if (action->needs != NULL && *label_words(request->operands, request->arena) == NULL) {
        return fail_usage(error, "%s needs %s", action->name, action->needs);
    }
    return action->takes_operands || request->operands[0] == NULL ||
           fail_usage(error, "%s takes no operand", action->name);
}

static int run(const Arguments *arguments, GError **error)
{
    const char *const *operands = arguments_operands(arguments);
    g_autoptr(Arena) arena = arena_new();
    Request request = {NULL, arguments, operands + (operands[0] != NULL), arena};
    const Action *action = find_action(operands[0] != NULL ? operands[0] : "list", error);
    if (action == NULL || !check_usage(action, &request, error)) {
        return EXIT_USAGE;
    }
    g_autoptr(Remote) remote = request.remote = remote_open(arguments, error);
    return remote != NULL && action->run(&request, error) ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_LABELS = {
    .name = "labels",
    .summary = "show and change node labels",
    .operands = "[ACTION]",
    .details = "  list                  labels, merges and tags, and each partition's use\n"
               "  nodes                 each node's labels and partition\n"
               "  select [EXPRESSION]   the nodes that an ask gets, and whose capacity it uses\n"
               "  add LABEL...          make labels known\n"
               "  remove LABEL...       forget labels, and take them off their nodes\n"
               "  set NODES [LABEL]...  replace the labels of nodes\n"
               "\n"
               "The default is list. NODES is HOST or HOST:PORT, or a list of them. A node's\n"
               "first label that is not a tag decides its partition. An EXPRESSION is names with\n"
               "& | ! and parentheses; quote it, as in 'gpu & !spot'.",
    .options =
        (const Option[]){
            {"queue", 0, "QUEUE", "for select: the queue that asks (root)"},
            {"shared", 0, NULL, "for add: lend idle room to asks that have no label"},
            OPTION_JSON,
            OPTION_CONFIG,
            {0},
        },
    .choices = (const Choices[]){{"ACTION", (const char *[]){"list", "nodes", "select", "add",
                                                             "remove", "set", NULL}},
                                 {0}},
    .run = run,
};
