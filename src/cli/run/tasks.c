#include "cli/run/tasks.h"

#include "cli/run/outcome.h"
#include "cli/run/stream.h"
#include "core/exit_status.h"
#include "core/hash.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rpc/errors.h"

#include <string.h>
#include <unistd.h>

enum {
    LOG_COUNT = 2,           /* stdout and stderr */
    MAX_STALE_GRANTS = 10,   /* for one task */
    FIRST_INQUIRY_MS = 1000, /* the pause doubles from this */
    LAST_INQUIRY_MS = 60 * 1000,
};

/* Which of the plan's tasks. */
typedef struct {
    int index;
    int stale_grants;
} Turn;

typedef struct {
    Tasks *tasks;
    ContainerId id;
    Turn turn;
    char label[16];
    Client *node;
    bool starting;   /* it is not known yet whether its node has taken it */
    GError *refusal; /* of its start */
    Timer *inquiry;
    int64_t inquiry_pause_ms; /* 0 while the scheduler can be relied on to tell its end */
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
    GHashTable *nodes;    /* "host:port" to Client */
    GHashTable *running;  /* ContainerId to Task */
    GHashTable *releases; /* ContainerIds, until they end; the value is whether it has been sent */
    bool has_asked;
    GArray *again; /* the Turns that wait for a second grant */
    int next_index;
    Tally tally;
    int first_failed;
    char *failure; /* what was said of that one */
    int status;
};

static void task_free(void *data)
{
    Task *task = data;
    client_forget(task->node, task);
    timer_free(task->inquiry);
    g_clear_error(&task->refusal);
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
        .streams = streams_new(remote->loop, remote->resolver, remote->web, console),
        .nodes = string_table_new(g_free, (GDestroyNotify)client_free),
        .running = g_hash_table_new_full(container_id_hash, container_id_equal, NULL, task_free),
        .releases = g_hash_table_new_full(container_id_hash, container_id_equal, g_free, NULL),
        .again = g_array_new(false, false, sizeof(Turn)),
        .tally.waiting = plan->count,
        .first_failed = plan->count,
    };
    return tasks;
}

void tasks_free(Tasks *tasks)
{
    g_hash_table_unref(tasks->running);
    g_hash_table_unref(tasks->nodes);
    streams_free(tasks->streams);
    g_hash_table_unref(tasks->releases);
    g_array_unref(tasks->again);
    g_free(tasks->failure);
    g_free(tasks);
}

/* Explains anything but a plain success, and is the task's exit status. */
static int judge(const Task *task, char **failure)
{
    Console *console = task->tasks->console;
    int status = outcome_status(task->exit_status);
    bool ran = status == 0 || task->missing_logs < LOG_COUNT;
    if (status != 0) {
        g_autofree char *text = outcome_text(task->exit_status, ran, task->diagnostics);
        *failure = g_strdup_printf("%sthe container on %s %s", task->label,
                                   host_port_text(client_address(task->node)).text, text);
        console_say(console, "%s", *failure);
    }
    if (ran && task->output_error != NULL) {
        console_say(console, "%soutput of %s may be missing: %s", task->label,
                    container_id_text(task->id).text, task->output_error);
        return status != 0 ? status : EXIT_RUN_FAILED;
    }
    return status;
}

static void retire_if_over(Task *task)
{
    if (task->starting || !task->ended || task->open_streams > 0) {
        return;
    }
    Tasks *tasks = task->tasks;
    g_autofree char *failure = NULL;
    int status = judge(task, &failure);
    tasks->tally.running--;
    tasks->tally.exited--;
    *(status == 0 ? &tasks->tally.succeeded : &tasks->tally.failed) += 1;
    if (status != 0 && task->turn.index < tasks->first_failed) {
        tasks->first_failed = task->turn.index;
        tasks->status = status;
        g_free(tasks->failure);
        tasks->failure = g_steal_pointer(&failure);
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
    if (task->ended) {
        return;
    }
    task->ended = true;
    task->tasks->tally.exited++;
    task->exit_status = exit_status;
    task->diagnostics = g_strdup(diagnostics);
    timer_stop(task->inquiry);
    /* A node that has just told how a container ended may be restarting, but is hardly lost. */
    bool node_is_sound = exit_status != EXIT_STATUS_ABORTED && exit_status != EXIT_STATUS_UNKNOWN;
    int64_t patience_ms =
        node_is_sound ? patience_with_node(task->tasks->remote->conf).max_wait_ms : 0;
    stream_end(task->streams[0], patience_ms);
    stream_end(task->streams[1], patience_ms);
}

static void release(Tasks *tasks, ContainerId id)
{
    g_hash_table_insert(tasks->releases, g_memdup2(&id, sizeof id), GINT_TO_POINTER(false));
}

static void abandon(Task *task, int exit_status, const char *cause)
{
    release(task->tasks, task->id);
    end_task(task, exit_status, cause);
}

static bool deserves_another_grant(const Task *task)
{
    ErrorCode code = error_code(task->refusal);
    return (code == ERROR_BAD_CONTAINER || code == ERROR_BAD_TOKEN) && !task->ended &&
           task->turn.stale_grants < MAX_STALE_GRANTS;
}

static void wait_again(Task *task)
{
    Tasks *tasks = task->tasks;
    release(tasks, task->id);
    task->turn.stale_grants++;
    g_array_append_val(tasks->again, task->turn);
    tasks->tally.running--;
    tasks->tally.waiting++;
    tasks->has_asked = false;
    g_hash_table_remove(tasks->running, &task->id);
}

/* The node has taken the container, or never will. */
static void settle(Task *task)
{
    task->starting = false;
    g_clear_error(&task->refusal);
    if (task->inquiry_pause_ms > 0 && !task->ended) {
        timer_start(task->inquiry, task->inquiry_pause_ms);
        task->inquiry_pause_ms = MIN(2 * task->inquiry_pause_ms, LAST_INQUIRY_MS);
    }
    retire_if_over(task);
}

/* The words are Hadoop's. A node that does not know the login has started nothing with it. */
static bool says_never_started(const GError *error)
{
    return error_code(error) == ERROR_BAD_TOKEN ||
           strstr(error->message, "is not handled by this NodeManager") != NULL;
}

static void on_status(const void *message, const GError *failure, void *data)
{
    const Pb__StatusesReply *reply = message;
    Task *task = data;
    if (failure == NULL && reply->n_statuses > 0) {
        const Pb__ContainerStatus *status = reply->statuses[0];
        if (status->state == PB__CONTAINER_STATE__CONTAINER_COMPLETE) {
            end_task(task, status->exit_status, status->diagnostics);
        }
        settle(task);
        return;
    }
    g_autoptr(GError) error =
        failure != NULL
            ? g_error_copy(failure)
            : rpc_error_from_proto(reply->n_failures > 0 ? reply->failures[0]->exception : NULL);
    if (task->refusal == NULL) {
        abandon(task, EXIT_STATUS_ABORTED, error->message);
    } else if (says_never_started(error) && deserves_another_grant(task)) {
        wait_again(task);
        return;
    } else {
        abandon(task, EXIT_STATUS_UNKNOWN, task->refusal->message);
    }
    settle(task);
}

static void inquire(void *data)
{
    Task *task = data;
    g_autoptr(Arena) arena = arena_new();
    Pb__ContainerList *request = proto_new(arena, container_list);
    proto_append(arena, request, containers, container_id_to_proto(arena, task->id));
    client_call(task->node, "getContainerStatuses", request, on_status, task);
}

/*
 * A start may have been sent twice, so a refusal does not show that the container is not running.
 */
static void on_started(const void *message, const GError *error, void *data)
{
    const Pb__StartReply *reply = message;
    Task *task = data;
    if (error != NULL && retry_applies(error)) {
        abandon(task, EXIT_STATUS_UNKNOWN, error->message);
    } else if (error != NULL || reply->n_failures > 0) {
        task->refusal = error != NULL ? g_error_copy(error)
                                      : rpc_error_from_proto(reply->failures[0]->exception);
        inquire(task);
        return;
    }
    settle(task);
}

static bool node_address(const Pb__NodeId *node, HostPort *address, GError **error)
{
    return node != NULL ? host_port_set(address, proto_text(node->host), node->port, error)
                        : fail(error, ERROR_INVALID, "a node's address is missing");
}

static Turn take_turn(Tasks *tasks)
{
    if (tasks->again->len == 0) {
        return (Turn){.index = tasks->next_index++};
    }
    Turn turn = g_array_index(tasks->again, Turn, 0);
    g_array_remove_index_fast(tasks->again, 0);
    return turn;
}

static Task *task_new(Tasks *tasks, ContainerId id, Client *node, const HostPort *http)
{
    Task *task = g_new(Task, 1);
    *task = (Task){
        .tasks = tasks,
        .id = id,
        .turn = take_turn(tasks),
        .node = node,
        .inquiry = timer_new(tasks->remote->loop, inquire, task),
    };
    StreamSource source = {.server = *http, .container = id};
    if (tasks->plan->count > 1) {
        g_snprintf(task->label, sizeof task->label, "[%d] ", task->turn.index);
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

static void start_task(Task *task, Pb__Token *token)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__ContainerStart *start = proto_new(arena, container_start);
    start->launch = plan_launch(task->tasks->plan, task->turn.index, arena);
    start->token = token;
    Pb__StartRequest *request = proto_new(arena, start_request);
    proto_append(arena, request, starts, start);
    task->starting = true;
    client_call(task->node, "startContainers", request, on_started, task);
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
    if (gpus_in(grant->resource) < tasks->plan->gpus) {
        return fail(error, ERROR_BAD_ASK,
                    "the scheduler grants no GPUs: it needs the DominantResourceCalculator");
    }
    if (tasks->tally.waiting == 0) {
        release(tasks, id);
    } else {
        start_task(task_new(tasks, id, node, &http), grant->token);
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
    node = client_for_node(remote->loop, remote->resolver, remote->conf, remote->security, &address,
                           login->token);
    g_hash_table_insert(tasks->nodes, g_strdup(name.text), node);
    return true;
}

static bool take_end(Tasks *tasks, const Pb__ContainerStatus *status, GError **error)
{
    ContainerId id;
    if (!container_id_from_proto(status->id, &id, error)) {
        return false;
    }
    g_hash_table_remove(tasks->releases, &id);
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
    if (!sound && error_code(*error) != ERROR_BAD_ASK) {
        g_prefix_error(error, "the ResourceManager's reply is malformed: ");
    }
    return sound;
}

static Pb__Ask *ask_for_the_waiting(const Tasks *tasks, Arena *arena)
{
    Pb__Ask *ask = proto_new(arena, ask);
    ask->place = "*";
    ask->label_expression = tasks->plan->label;
    ask->priority = priority_to_proto(arena, 0);
    ask->resource = plan_resource(tasks->plan, arena);
    proto_set(ask, count, tasks->tally.waiting);
    proto_set(ask, request_id, 0);
    return ask;
}

void tasks_add_news(Tasks *tasks, Arena *arena, Pb__AllocateRequest *request)
{
    /* The scheduler counts down by itself. A count sent again could cross grants on their way. */
    if (!tasks->has_asked) {
        proto_append(arena, request, asks, ask_for_the_waiting(tasks, arena));
        tasks->has_asked = true;
    }
    GHashTableIter each;
    gpointer id, sent;
    for (g_hash_table_iter_init(&each, tasks->releases);
         g_hash_table_iter_next(&each, &id, &sent);) {
        if (!sent) {
            proto_append(arena, request, releases,
                         container_id_to_proto(arena, *(ContainerId *)id));
            g_hash_table_iter_replace(&each, GINT_TO_POINTER(true));
        }
    }
}

void tasks_restate(Tasks *tasks)
{
    tasks->has_asked = false;
    GHashTableIter each;
    for (g_hash_table_iter_init(&each, tasks->releases);
         g_hash_table_iter_next(&each, NULL, NULL);) {
        g_hash_table_iter_replace(&each, GINT_TO_POINTER(false));
    }
    g_autoptr(GList) running = g_hash_table_get_values(tasks->running);
    for (GList *item = running; item != NULL; item = item->next) {
        Task *task = item->data;
        if (task->inquiry_pause_ms == 0 && !task->starting && !task->ended) {
            timer_start(task->inquiry, FIRST_INQUIRY_MS);
        }
        task->inquiry_pause_ms = FIRST_INQUIRY_MS;
    }
}

Tally tasks_tally(const Tasks *tasks)
{
    return tasks->tally;
}

int tasks_status(const Tasks *tasks)
{
    return tasks->status;
}

const char *tasks_failure(const Tasks *tasks)
{
    return tasks->failure;
}
