#include "cli/run/tasks.h"

#include "cli/run/outcome.h"
#include "cli/run/stream.h"
#include "core/exit_status.h"
#include "core/hash.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rpc/errors.h"

#include <unistd.h>

enum {
    LOG_COUNT = 2 /* stdout and stderr */
};

typedef struct {
    Tasks *tasks;
    ContainerId id;
    int index;
    char label[16];
    AddressText node;
    bool starting; /* its node has yet to answer */
    bool ended;
    int exit_status;
    char *diagnostics;
    Stream *streams[LOG_COUNT];
    int open_streams;
    int missing_logs;   /* both, if it never ran */
    char *output_error; /* why some of its output is missing */
} Task;

struct Tasks {
    Remote *remote;
    Console *console;
    const Plan *plan;
    Streams *streams;
    GHashTable *nodes;   /* "host:port" to Client */
    GHashTable *running; /* ContainerId to Task */
    GArray *releases;    /* of ContainerId */
    Tally tally;
    int first_failed;
    int status;
};

static void task_free(void *data)
{
    Task *task = data;
    stream_free(task->streams[0]);
    stream_free(task->streams[1]);
    g_free(task->diagnostics);
    g_free(task->output_error);
    g_free(task);
}

Tasks *tasks_new(Remote *remote, Console *console, const Plan *plan)
{
    Tasks *tasks = g_new(Tasks, 1);
    *tasks = (Tasks){
        .remote = remote,
        .console = console,
        .plan = plan,
        .streams = streams_new(remote->loop, remote->resolver, console),
        .nodes = string_table_new(g_free, (GDestroyNotify)client_free),
        .running = g_hash_table_new_full(container_id_hash, container_id_equal, NULL, task_free),
        .releases = g_array_new(false, false, sizeof(ContainerId)),
        .tally.waiting = plan->count,
        .first_failed = plan->count,
    };
    return tasks;
}

void tasks_free(Tasks *tasks)
{
    g_hash_table_unref(tasks->nodes);
    g_hash_table_unref(tasks->running);
    streams_free(tasks->streams);
    g_array_unref(tasks->releases);
    g_free(tasks);
}

/* Explains anything but a plain success, and is the task's exit status. */
static int judge(const Task *task)
{
    Console *console = task->tasks->console;
    int status = outcome_status(task->exit_status);
    bool ran = status == 0 || task->missing_logs < LOG_COUNT;
    if (status != 0) {
        g_autofree char *text = outcome_text(task->exit_status, ran, task->diagnostics);
        console_say(console, "%sthe container on %s %s", task->label, task->node.text, text);
    }
    if (ran && task->output_error != NULL) {
        console_say(console, "%soutput of %s may be missing: %s", task->label,
                    container_id_text(task->id).text, task->output_error);
        return status != 0 ? status : STATUS_RUN_FAILED;
    }
    return status;
}

static void retire_if_over(Task *task)
{
    if (task->starting || !task->ended || task->open_streams > 0) {
        return;
    }
    Tasks *tasks = task->tasks;
    int status = judge(task);
    tasks->tally.running--;
    tasks->tally.exited--;
    *(status == 0 ? &tasks->tally.succeeded : &tasks->tally.failed) += 1;
    if (status != 0 && task->index < tasks->first_failed) {
        tasks->first_failed = task->index;
        tasks->status = status;
    }
    g_hash_table_remove(tasks->running, &task->id);
}

static void on_stream_done(const GError *error, void *data)
{
    Task *task = data;
    if (error != NULL) {
        task->missing_logs += error_code(error) == ERROR_NOT_FOUND;
        g_free(task->output_error);
        task->output_error = g_strdup(error->message);
    }
    task->open_streams--;
    retire_if_over(task);
}

static void end_task(Task *task, int exit_status, const char *diagnostics)
{
    if (!task->ended) {
        task->ended = true;
        task->tasks->tally.exited++;
        task->exit_status = exit_status;
        task->diagnostics = g_strdup(diagnostics);
        stream_end(task->streams[0]);
        stream_end(task->streams[1]);
    }
}

static void on_started(const void *message, const GError *error, void *data)
{
    const Pb__StartReply *reply = message;
    Task *task = data;
    g_autoptr(GError) refusal = NULL;
    if (error == NULL && reply->n_failures > 0) {
        refusal = rpc_error_from_proto(reply->failures[0]->exception);
        error = refusal;
    }
    task->starting = false;
    if (error != NULL) {
        g_array_append_val(task->tasks->releases, task->id);
        end_task(task, EXIT_STATUS_UNKNOWN, error->message);
    }
    retire_if_over(task);
}

static bool node_address(const Pb__NodeId *node, HostPort *address, GError **error)
{
    return node != NULL ? host_port_set(address, proto_text(node->host), node->port, error)
                        : fail(error, ERROR_INVALID, "a node's address is missing");
}

static Task *task_new(Tasks *tasks, ContainerId id, const HostPort *http)
{
    Task *task = g_new(Task, 1);
    *task = (Task){.tasks = tasks, .id = id, .index = tasks->plan->count - tasks->tally.waiting};
    StreamSource source = {.server = *http, .container = id};
    if (tasks->plan->count > 1) {
        g_snprintf(task->label, sizeof task->label, "[%d] ", task->index);
        source.label = task->label;
    }
    for (source.fd = STDOUT_FILENO; source.fd <= STDERR_FILENO; source.fd++) {
        task->streams[task->open_streams++] =
            stream_new(tasks->streams, &source, on_stream_done, task);
    }
    tasks->tally.waiting--;
    tasks->tally.running++;
    g_hash_table_insert(tasks->running, &task->id, task);
    return task;
}

static void start_task(Task *task, Client *node, Pb__Token *token)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__ContainerStart *start = proto_new(arena, container_start);
    start->launch = plan_launch(task->tasks->plan, task->index, arena);
    start->token = token;
    Pb__StartRequest *request = proto_new(arena, start_request);
    proto_append(arena, request, starts, start);
    task->node = host_port_text(client_address(node));
    task->starting = true;
    client_call(node, "startContainers", request, on_started, task);
}

static bool take_grant(Tasks *tasks, const Pb__Container *grant, GError **error)
{
    ContainerId id;
    HostPort address;
    HostPort http;
    if (!container_id_from_proto(grant->id, &id, error) ||
        !node_address(grant->node, &address, error) ||
        !host_port_parse(proto_text(grant->node_http_address), NET_PORT_REQUIRED, &http, error)) {
        return false;
    }
    Client *node = g_hash_table_lookup(tasks->nodes, host_port_text(&address).text);
    if (node == NULL || g_hash_table_contains(tasks->running, &id)) {
        return fail(error, ERROR_INVALID, "%s came twice, or with no token for its node",
                    container_id_text(id).text);
    }
    if (tasks->tally.waiting == 0) {
        g_array_append_val(tasks->releases, id);
    } else {
        start_task(task_new(tasks, id, &http), node, grant->token);
    }
    return true;
}

static bool take_login(Tasks *tasks, const Pb__NodeLogin *login, GError **error)
{
    HostPort address;
    if (!node_address(login->node, &address, error)) {
        return false;
    }
    if (login->token == NULL) {
        return fail(error, ERROR_INVALID, "a node's token is missing");
    }
    AddressText name = host_port_text(&address);
    Client *node = g_hash_table_lookup(tasks->nodes, name.text);
    if (node != NULL) {
        client_set_token(node, login->token);
        return true;
    }
    Remote *remote = tasks->remote;
    node = client_for_node(remote->loop, remote->resolver, remote->conf, &address, login->token);
    g_hash_table_insert(tasks->nodes, g_strdup(name.text), node);
    return true;
}

static bool take_end(Tasks *tasks, const Pb__ContainerStatus *status, GError **error)
{
    ContainerId id;
    if (!container_id_from_proto(status->id, &id, error)) {
        return false;
    }
    Task *task = g_hash_table_lookup(tasks->running, &id);
    if (task != NULL) {
        end_task(task, status->exit_status, status->diagnostics);
    }
    return true;
}

bool tasks_update(Tasks *tasks, const Pb__AllocateReply *reply, GError **error)
{
    bool sound = true;
    for (size_t i = 0; sound && i < reply->n_node_logins; i++) {
        sound = take_login(tasks, reply->node_logins[i], error);
    }
    for (size_t i = 0; sound && i < reply->n_granted; i++) {
        sound = take_grant(tasks, reply->granted[i], error);
    }
    for (size_t i = 0; sound && i < reply->n_completed; i++) {
        sound = take_end(tasks, reply->completed[i], error);
    }
    if (!sound) {
        g_prefix_error(error, "the ResourceManager's reply is malformed: ");
    }
    return sound;
}

void tasks_add_releases(Tasks *tasks, Arena *arena, Pb__AllocateRequest *request)
{
    for (guint i = 0; i < tasks->releases->len; i++) {
        ContainerId id = g_array_index(tasks->releases, ContainerId, i);
        proto_append(arena, request, releases, container_id_to_proto(arena, id));
    }
    g_array_set_size(tasks->releases, 0);
}

Tally tasks_tally(const Tasks *tasks)
{
    return tasks->tally;
}

int tasks_status(const Tasks *tasks)
{
    return tasks->status;
}
