/*
 * The ResourceManager's end of both protocols: what src/rm does between the wire and the cluster,
 * without protobuf, keys or a store. The numbering of calls is the daemon's own, model/exchange.h.
 */
#include "core/exit_status.h"
#include "sched/net/world.h"
#include "sched/recovery.h"
#include "sched/rig_restart.h"

enum {
    PORT = 8041,
};

static void audit(World *world)
{
    rig_audit(world->chaos->rig);
}

static Job *job_of(const World *world, AppId id)
{
    for (int i = 0; i < world->job_count; i++) {
        if (app_id_equal(&world->jobs[i]->id, &id)) {
            return world->jobs[i];
        }
    }
    g_assert_not_reached();
}

static Host *host_of(const World *world, const Node *node)
{
    for (int i = 0; i < world->host_count; i++) {
        if (g_str_equal(world->hosts[i]->name, node->host)) {
            return world->hosts[i];
        }
    }
    g_assert_not_reached();
}

static Token *token_of(const World *world, const ContainerId *id)
{
    return g_hash_table_lookup(world->tokens, id);
}

static Entry entry_of(const World *world, const Container *container)
{
    return (Entry){
        .token = token_of(world, &container->id),
        .size = *container_promised_size(container),
        .version = container->version,
        .exit_status = container->exit_status,
    };
}

static Entry grant(World *world, const Container *container)
{
    Token *token = world_new(world, Token);
    *token = (Token){
        .id = container->id,
        .job = job_of(world, container->app->id),
        .host = host_of(world, container->node),
        .terms = {.priority = container->priority, .created = container->created},
        .is_master = container->is_master,
        .delivered = world_now(world),
        .exit_status = EXIT_STATUS_UNKNOWN,
        .is_owed = true,
    };
    token->terms.partition = arena_strdup(world->arena, container->node->partition);
    world_trace(world, "  %s is granted on %s", container_id_text(token->id).text,
                token->host->name);
    witness_token(world, token);
    return entry_of(world, container);
}

static const void *last_reply(const Exchange *exchange)
{
    return g_bytes_get_data(exchange->reply, NULL);
}

static const char *order_name(CallOrder order, bool is_stale)
{
    static const char *const NAMES[][2] = {
        [CALL_NEW] = {"new", "stale, taken as new"},
        [CALL_REPEATED] = {"repeated", "stale, repeated"},
        [CALL_OUT_OF_SEQUENCE] = {"out of sequence", "stale, out of sequence"},
    };
    return NAMES[order][is_stale];
}

static void trace_entries(const World *world, const char *what, Entries entries)
{
    entries_for_each (entries, entry) {
        world_trace(world, "  %s %s, version %d, status %d%s", what,
                    container_id_text(entry->token->id).text, entry->version, entry->exit_status,
                    entry->has_ended ? ", ended" : "");
    }
}

/* ---- Nodes ---- */

static NodeStatus read_status(World *world, const HostRequest *request)
{
    size_t count = request->containers.count;
    ContainerStatus *statuses = arena_array(world->arena, ContainerStatus, count);
    ContainerSize *increased = arena_alloc(world->arena, count * sizeof *increased);
    NodeStatus status = {request->is_healthy, NULL, 0, statuses, 0, increased, 0};
    entries_for_each (request->containers, entry) {
        ContainerId id = entry->token->id;
        statuses[status.container_count++] =
            (ContainerStatus){id, entry->has_ended, entry->exit_status, NULL};
        if (entry->has_grown) {
            increased[status.increased_count++] = (ContainerSize){id, entry->size};
        }
    }
    trace_entries(world, "lists", request->containers);
    return status;
}

static const ContainerTerms *read_terms(World *world, const HostRequest *request)
{
    ContainerTerms *terms = arena_array(world->arena, ContainerTerms, request->containers.count);
    for (size_t i = 0; i < request->containers.count; i++) {
        const Entry *entry = &request->containers.at[i];
        terms[i] = entry->token->terms;
        terms[i].size = entry->size;
        terms[i].version = entry->version;
    }
    return terms;
}

static char **read_labels(const World *world, const Host *host)
{
    return world->chaos->has_labels
               ? cluster_read_node_labels(world_cluster(world),
                                          (const char *[]){host->labels, NULL}, NULL)
               : NULL;
}

static void resume_if_all_are_back(World *world)
{
    for (int i = 0; i < world->host_count; i++) {
        if (world->hosts[i]->node == NULL && !world->hosts[i]->is_gone) {
            return;
        }
    }
    if (cluster_is_recovering(world_cluster(world))) {
        cluster_nodes_are_back(world_cluster(world), world_now(world));
        audit(world);
    }
}

const void *manager_register_host(World *world, const void *message, bool is_stale)
{
    const HostRequest *request = message;
    Host *host = request->host;
    world_trace(world, "%s registers%s", host->name, is_stale ? ": stale" : "");
    witness_registration(world, request, is_stale);
    AppId apps[WORLD_MAX_JOBS];
    g_auto(GStrv) labels = read_labels(world, host);
    NodeRegistration registration = {
        .host = host->name,
        .port = PORT,
        .rack = host->rack,
        .version = "test",
        .labels = (const char *const *)labels,
        .capacity = host->capacity,
        .status = read_status(world, request),
        .terms = host->node == NULL && host->is_gone ? NULL : read_terms(world, request),
        .apps = apps,
    };
    registration.status.increased_count = 0;
    for (int i = 0; i < world->job_count; i++) {
        if (request->jobs & 1U << i) {
            apps[registration.app_count++] = world->jobs[i]->id;
        }
    }
    host->node = cluster_register_node(world_cluster(world), &registration, world_now(world), NULL);
    exchange_reset(&host->exchange);
    audit(world);
    resume_if_all_are_back(world);
    return arena_memdup(world->arena, &(HostReply){.epoch = world->epoch}, sizeof(HostReply));
}

static Entries entries_of_ids(World *world, const GArray *ids)
{
    Entries entries = world_entries(world, ids->len);
    for (guint i = 0; i < ids->len; i++) {
        entries.at[entries.count++] =
            (Entry){.token = token_of(world, &g_array_index(ids, ContainerId, i))};
    }
    return entries;
}

static Entries entries_of(World *world, const Container *const *containers, size_t count)
{
    Entries entries = world_entries(world, count);
    for (size_t i = 0; i < count; i++) {
        entries.at[entries.count++] = entry_of(world, containers[i]);
    }
    return entries;
}

static HostReply *take_orders(World *world, Host *host)
{
    const NodeOrders *orders = &host->node->orders;
    const Container **resized = NULL;
    size_t resized_count = cluster_take_resize_orders(host->node, world->arena, &resized);
    HostReply *reply = world_new(world, HostReply);
    *reply = (HostReply){
        .response_id = exchange_next_id(&host->exchange),
        .stop = entries_of_ids(world, orders->stop),
        .forget = entries_of_ids(world, orders->forget),
        .resize = entries_of(world, resized, resized_count),
    };
    for (guint i = 0; i < orders->ended_apps->len; i++) {
        const Job *job = job_of(world, g_array_index(orders->ended_apps, AppId, i));
        world_trace(world, "  is told of the end of %s", app_id_text(job->id).text);
        reply->ended_jobs |= 1U << job->index;
    }
    node_clear_orders(host->node);
    trace_entries(world, "is to stop", reply->stop);
    trace_entries(world, "is to forget", reply->forget);
    trace_entries(world, "is to resize", reply->resize);
    return reply;
}

static const HostReply RESYNC = {.action = HOST_RESYNC};
static const HostReply SHUT_DOWN = {.action = HOST_SHUT_DOWN};

static const HostReply *serve_new_heartbeat(World *world, const HostRequest *request)
{
    Host *host = request->host;
    NodeStatus status = read_status(world, request);
    Entries strays = witness_strays(world, request);
    cluster_node_heartbeat(world_cluster(world), host->node, &status, world_now(world));
    audit(world);
    if (!node_is_active(host->node)) {
        return &SHUT_DOWN;
    }
    HostReply *reply = take_orders(world, host);
    witness_orders(world, request, strays, reply);
    exchange_advance(&host->exchange, g_bytes_new_static(reply, sizeof *reply));
    return reply;
}

const void *manager_heartbeat(World *world, const void *message, bool is_stale)
{
    const HostRequest *request = message;
    Host *host = request->host;
    if (host->node == NULL || !node_is_active(host->node)) {
        world_trace(world, "%s beats, and is not registered", host->name);
        return &RESYNC;
    }
    CallOrder order = exchange_place(&host->exchange, request->response_id);
    world_trace(world, "%s beats with id %d: %s", host->name, request->response_id,
                order_name(order, is_stale));
    witness_heartbeat(world, host, order, is_stale);
    if (order == CALL_OUT_OF_SEQUENCE) {
        cluster_reboot_node(world_cluster(world), host->node, world_now(world));
        audit(world);
        return &RESYNC;
    }
    return order == CALL_NEW ? serve_new_heartbeat(world, request) : last_reply(&host->exchange);
}

const void *manager_unregister_host(World *world, const void *message, G_GNUC_UNUSED bool is_stale)
{
    const Host *host = message;
    if (host->node != NULL && node_is_active(host->node)) {
        world_trace(world, "%s unregisters", host->name);
        cluster_unregister_node(world_cluster(world), host->node, world_now(world));
        audit(world);
    }
    return NULL;
}

void manager_label(World *world, Host *host, const char *labels)
{
    host->labels = labels;
    if (host->node != NULL) {
        g_auto(GStrv) list = read_labels(world, host);
        cluster_label_node(world_cluster(world), host->node, (const char *const *)list,
                           world_now(world));
        audit(world);
    }
}

/* ---- Masters ---- */

static const MasterReply DONE = {.action = MASTER_GO_ON};
static const MasterReply REFUSED = {.action = MASTER_REFUSED};
static const MasterReply NOT_REGISTERED = {.action = MASTER_NOT_REGISTERED};
static const MasterReply UNWANTED = {.action = MASTER_UNWANTED};

static Attempt *live_attempt(const World *world, AttemptId id)
{
    Attempt *attempt = cluster_find_attempt(world_cluster(world), id);
    return attempt != NULL && !attempt_has_ended(attempt) ? attempt : NULL;
}

static void on_launched(World *world, Token *token, bool has_started)
{
    Cluster *cluster = world_cluster(world);
    Attempt *attempt = live_attempt(world, token->id.attempt);
    if (attempt == NULL || attempt->state != ATTEMPT_ALLOCATED ||
        !container_id_equal(&attempt->master_id, &token->id)) {
        return;
    }
    world_trace(world, "the launch of %s %s", attempt_id_text(attempt->id).text,
                has_started ? "has worked" : "has failed");
    if (has_started || cluster_find_container(cluster, token->id)->state == CONTAINER_RUNNING) {
        cluster_master_launched(cluster, attempt, world_now(world));
    } else {
        cluster_fail_attempt(cluster, attempt, "no launch", world_now(world));
    }
    audit(world);
}

static void launch(void *context, const Container *container)
{
    World *world = context;
    Entry entry = grant(world, container);
    exchange_reset(&entry.token->job->exchange); /* it is the new attempt's from here on */
    host_send_token(world, &entry, world->epoch, on_launched);
}

const void *manager_register_master(World *world, const void *message, bool is_stale)
{
    const MasterRequest *request = message;
    Attempt *attempt = live_attempt(world, request->attempt);
    world_trace(world, "%s registers%s", attempt_id_text(request->attempt).text,
                is_stale ? ": stale" : "");
    if (attempt == NULL || !cluster_register_master(world_cluster(world), attempt, "", 0, NULL,
                                                    world_now(world), NULL)) {
        return &UNWANTED;
    }
    audit(world);
    if (app_master_may_return(attempt->app)) {
        request->job->is_confused |= is_stale;
        exchange_reset(&request->job->exchange);
    }
    MasterReply *reply = world_new(world, MasterReply);
    reply->inherited = world_entries(world, (size_t)attempt->app->container_count);
    list_for_each (&attempt->app->containers, Container, in_app, container) {
        if (attempt_inherits(attempt, container)) {
            reply->inherited.at[reply->inherited.count++] = entry_of(world, container);
        }
    }
    trace_entries(world, "inherits", reply->inherited);
    return reply;
}

static MasterReply *write_news(World *world, const MasterNews *news)
{
    MasterReply *reply = world_new(world, MasterReply);
    reply->epoch = world->epoch;
    reply->granted = world_entries(world, news->granted_count);
    for (size_t i = 0; i < news->granted_count; i++) {
        reply->granted.at[reply->granted.count++] = grant(world, news->granted[i]);
    }
    reply->resized = world_entries(world, news->resized_count);
    for (size_t i = 0; i < news->resized_count; i++) {
        reply->resized.at[i] = entry_of(world, news->resized[i].container);
        reply->resized.at[reply->resized.count++].has_grown = news->resized[i].has_grown;
    }
    reply->inherited = entries_of(world, news->inherited, news->inherited_count);
    reply->warned = entries_of(world, news->warned, news->warned_count);
    reply->ended = entries_of(world, news->ended, news->ended_count);
    trace_entries(world, "inherits", reply->inherited);
    trace_entries(world, "is told of the size of", reply->resized);
    trace_entries(world, "is told of the end of", reply->ended);
    entries_for_each (reply->ended, end) {
        witness_end(world, end->token, end->exit_status);
    }
    return reply;
}

static const MasterReply *serve_new_call(World *world, Attempt *attempt,
                                         const MasterRequest *request)
{
    MasterNews news;
    g_autoptr(GError) error = NULL;
    bool is_served = cluster_allocate(world_cluster(world), attempt, &request->call,
                                      world_now(world), world->arena, &news, &error);
    audit(world);
    if (!is_served) {
        world_trace(world, "  is refused: %s", error->message);
        return &REFUSED;
    }
    Exchange *exchange = &request->job->exchange;
    MasterReply *reply = write_news(world, &news);
    reply->response_id = exchange_next_id(exchange);
    exchange_advance(exchange, g_bytes_new_static(reply, sizeof *reply));
    return reply;
}

const void *manager_allocate(World *world, const void *message, bool is_stale)
{
    const MasterRequest *request = message;
    const Exchange *exchange = &request->job->exchange;
    Attempt *attempt = live_attempt(world, request->attempt);
    if (attempt == NULL || attempt->state < ATTEMPT_RUNNING) {
        return attempt == NULL ? &UNWANTED : &NOT_REGISTERED;
    }
    cluster_master_heard(world_cluster(world), attempt, world_now(world));
    CallOrder order = exchange_place(exchange, request->response_id);
    world_trace(world, "%s calls with id %d, %zu asks and %zu releases: %s",
                attempt_id_text(attempt->id).text, request->response_id, request->call.ask_count,
                request->call.release_count, order_name(order, is_stale));
    witness_allocate(world, request, order, is_stale);
    if (order == CALL_OUT_OF_SEQUENCE) {
        MasterReply reply = {.action = MASTER_OUT_OF_SEQUENCE, .response_id = exchange->id};
        return arena_memdup(world->arena, &reply, sizeof reply);
    }
    return order == CALL_NEW ? serve_new_call(world, attempt, request) : last_reply(exchange);
}

const void *manager_finish_master(World *world, const void *message, G_GNUC_UNUSED bool is_stale)
{
    const MasterRequest *request = message;
    const App *app = cluster_find_app(world_cluster(world), request->attempt.app);
    Attempt *attempt = live_attempt(world, request->attempt);
    world_trace(world, "%s finishes", attempt_id_text(request->attempt).text);
    if (attempt == NULL) {
        return app != NULL && app_has_ended(app) ? &DONE : &UNWANTED;
    }
    bool is_done = cluster_unregister_master(world_cluster(world), attempt, RESULT_SUCCEEDED, NULL,
                                             NULL, world_now(world), NULL);
    request->job->has_unregistered |= is_done;
    audit(world);
    return is_done ? &DONE : &NOT_REGISTERED;
}

/* ---- Clients, and the daemon's life ---- */

void manager_submit(World *world, AppOptions options)
{
    Rig *rig = world->chaos->rig;
    Job *job = world->jobs[world->job_count] = world_new(world, Job);
    *job = (Job){
        .id = {RIG_START, rig->apps_submitted + 1},
        .index = world->job_count++,
        .has_labelled_master = options.master_mb > 0 && options.master_label != NULL,
    };
    const App *app = rig_submit_only(rig, options);
    world_trace(world, "%s is submitted to %s: %s", app_id_text(job->id).text, options.queue,
                app != NULL ? app_state_name(app->state) : rig->error->message);
    if (app != NULL && !app_has_ended(app) && app->unmanaged) {
        master_new(world, job, app_attempt(app)->id, NULL);
    }
}

static void on_event(void *world)
{
    witness_event(world);
}

void manager_open(World *world)
{
    Rig *rig = world->chaos->rig;
    rig->watcher = world;
    rig->launch_master = launch;
    rig->inspect_event = on_event;
}

void manager_close(World *world)
{
    world->chaos->rig->inspect_event = NULL;
    for (int i = 0; i < world->job_count; i++) {
        exchange_reset(&world->jobs[i]->exchange);
    }
    for (int i = 0; i < world->host_count; i++) {
        Host *host = world->hosts[i];
        exchange_reset(&host->exchange);
        host->is_gone = host->node != NULL ? !node_is_active(host->node) : host->is_gone;
        host->node = NULL;
    }
}

void manager_restart(World *world)
{
    world_trace(world, "the ResourceManager restarts");
    g_autoptr(Rig) old = world->chaos->rig;
    manager_close(world);
    world->chaos->rig = rig_restart(old, "");
    world->epoch++;
    world->deaf_until = world_now(world) + chaos_below(world->chaos, RIG_HEARTBEAT_MS);
    manager_open(world);
    witness_restart(world);
}
