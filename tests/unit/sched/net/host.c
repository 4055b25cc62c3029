/* A NodeManager. It reports and obeys as src/nm/reporter.c does, and runs containers for a time. */
#include "core/exit_status.h"
#include "sched/net/world.h"

enum {
    LONGEST_TASK_MS = 2500,
    LONGEST_STOP_MS = 1200,
    LONGEST_OUTAGE_MS = 6000,
    START_TRIES = 4,
    START_PAUSE_MS = 400,
};

static Process *find_process(const Host *host, const Token *token)
{
    list_for_each (&host->processes, Process, link, process) {
        if (process->entry.token == token) {
            return process;
        }
    }
    return NULL;
}

static void end_process(World *world, Process *process)
{
    alarm_cancel(&world->alarms, &process->exit);
    process->entry.has_ended = true;
    process->entry.token->exit_status = process->entry.exit_status;
    if (process->master != NULL) {
        master_kill(process->master);
    }
}

static void on_exit_due(void *world, void *process)
{
    end_process(world, process);
}

static void exit_at(World *world, Process *process, int64_t time, int32_t exit_status)
{
    process->entry.exit_status = exit_status;
    alarm_set(&world->alarms, &process->exit, time, on_exit_due, process);
}

static void stop_process(World *world, Process *process, int32_t exit_status)
{
    if (process != NULL && !process->entry.has_ended && !process->is_doomed) {
        process->is_doomed = true;
        int longest = world_chance(world, 10) ? LONGEST_STOP_MS : LONGEST_STOP_MS / 10;
        exit_at(world, process, world_now(world) + chaos_below(world->chaos, longest), exit_status);
    }
}

void host_end_process(Host *host, Token *token, int32_t exit_status)
{
    stop_process(host->peer.world, find_process(host, token), exit_status);
}

/* ---- Registration and heartbeats ---- */

static HostRequest *describe(Host *host)
{
    World *world = host->peer.world;
    HostRequest *request = world_new(world, HostRequest);
    *request = (HostRequest){host, host->response_id, !host->is_sick,
                             world_entries(world, list_length(&host->processes)), host->jobs};
    list_for_each (&host->processes, Process, link, process) {
        if (host->state == HOST_REGISTERING || !process->is_reported) {
            request->containers.at[request->containers.count++] = process->entry;
        }
    }
    return request;
}

static void on_registered(Peer *peer, const void *message)
{
    Host *host = (Host *)peer;
    host->state = HOST_REGISTERED;
    host->epoch = ((const HostReply *)message)->epoch;
    net_sleep(peer, 0);
}

static void acknowledge(Host *host)
{
    entries_for_each (host->heartbeat->containers, sent) {
        Process *process = find_process(host, sent->token);
        process->is_reported = sent->has_ended;
        process->entry.has_grown &= process->entry.version != sent->version;
        if (process->is_reported && process->is_orphan) {
            link_remove(&process->link);
        }
    }
}

static void resize(Process *process, const Entry *order)
{
    if (process != NULL && order->version >= process->entry.version) {
        process->entry.size = order->size;
        process->entry.version = order->version;
    }
}

static void obey(Host *host, const HostReply *reply)
{
    World *world = host->peer.world;
    entries_for_each (reply->forget, order) {
        Process *process = find_process(host, order->token);
        if (process != NULL && process->entry.has_ended) {
            link_remove(&process->link);
        }
    }
    entries_for_each (reply->stop, order) {
        host_end_process(host, order->token, EXIT_STATUS_KILLED_BY_RESOURCEMANAGER);
    }
    entries_for_each (reply->resize, order) {
        resize(find_process(host, order->token), order);
    }
    host->jobs &= ~reply->ended_jobs;
    list_for_each (&host->processes, Process, link, process) {
        if (reply->ended_jobs & 1U << process->entry.token->job->index) {
            process->is_orphan = true;
            stop_process(world, process, EXIT_STATUS_KILLED_AFTER_APP);
            if (process->is_reported) {
                link_remove(&process->link);
            }
        }
    }
}

static void on_heartbeat(Peer *peer, const void *message)
{
    Host *host = (Host *)peer;
    const HostReply *reply = message;
    if (reply->action == HOST_SHUT_DOWN) {
        host_crash(host, false);
    } else if (reply->action == HOST_RESYNC) {
        host_restart(host);
    } else {
        /* After a resend the reply may be a copy of the lost one, and so confirms nothing. */
        if (!host->has_missed_reply) {
            acknowledge(host);
        }
        obey(host, reply);
        net_sleep(peer, host->has_missed_reply ? 0 : RIG_HEARTBEAT_MS);
        host->response_id = reply->response_id;
        host->heartbeat = NULL;
    }
}

static void wake(Peer *peer)
{
    Host *host = (Host *)peer;
    if (host->state == HOST_REGISTERED) {
        host->has_missed_reply = host->heartbeat != NULL;
        host->heartbeat = describe(host);
        net_call_manager(peer, manager_heartbeat, host->heartbeat, on_heartbeat);
    } else {
        host->state = HOST_REGISTERING;
        host->response_id = 0;
        host->heartbeat = NULL;
        net_call_manager(peer, manager_register_host, describe(host), on_registered);
    }
}

Host *host_new(World *world)
{
    Host *host = world->hosts[world->host_count++] = world_new(world, Host);
    host->peer = (Peer){.world = world, .wake = wake};
    host->name = arena_printf(world->arena, "n%d", world->host_count);
    host->rack = world_chance(world, 50) ? "/r0" : "/r1";
    host->capacity = chaos_any_capacity(world->chaos);
    host->labels = "";
    list_init(&host->processes);
    net_sleep(&host->peer, chaos_below(world->chaos, RIG_HEARTBEAT_MS));
    return host;
}

void host_restart(Host *host)
{
    if (host->state != HOST_DOWN) {
        host->state = HOST_REGISTERING;
        net_sleep(&host->peer, chaos_below(host->peer.world->chaos, RIG_HEARTBEAT_MS / 4));
    }
}

void host_crash(Host *host, bool says_goodbye)
{
    World *world = host->peer.world;
    world_trace(world, "%s goes down", host->name);
    if (says_goodbye) {
        net_call_manager(&host->peer, manager_unregister_host, host, NULL);
    }
    list_for_each (&host->processes, Process, link, process) {
        end_process(world, process);
        link_remove(&process->link);
    }
    host->jobs = 0;
    host->state = HOST_DOWN;
    net_sleep(&host->peer, chaos_below(world->chaos, LONGEST_OUTAGE_MS));
}

/* ---- Tokens that masters and the ResourceManager bring ---- */

typedef struct {
    Peer peer;
    Entry entry;
    int64_t epoch; /* of the ResourceManager that signed it */
    int64_t expires;
    StartDone *done;
    int tries;
} Errand;

/* Some tasks hold their room until the faults stop, so that others have to preempt them. */
static void start_process(World *world, Host *host, const Entry *entry)
{
    Token *token = entry->token;
    Process *process = world_new(world, Process);
    process->entry = (Entry){.token = token, .size = entry->size, .version = entry->version};
    list_append(&host->processes, &process->link);
    host->jobs |= 1U << token->job->index;
    if (token->is_master) {
        process->master = master_new(world, token->job, token->id.attempt, token);
        return;
    }
    int64_t from = world_now(world);
    if (!world_is_calm(world) && world_chance(world, world->is_crowded ? 90 : 40)) {
        from = world->calm_at;
    }
    bool fails = !world_is_calm(world) && world_chance(world, 10);
    exit_at(world, process, from + chaos_below(world->chaos, LONGEST_TASK_MS), fails);
}

static StartResult take_token(World *world, const Errand *errand)
{
    Token *token = errand->entry.token;
    Host *host = token->host;
    Process *process = find_process(host, token);
    if (host->state != HOST_REGISTERED) {
        return START_NOT_READY;
    }
    if (errand->epoch != host->epoch || world_now(world) > errand->expires) {
        return START_REFUSED;
    }
    Resource added = errand->entry.size;
    if (!errand->entry.has_grown && token->exit_status == EXIT_STATUS_UNKNOWN && process == NULL) {
        start_process(world, host, &errand->entry);
    } else if (process != NULL && !process->entry.has_ended &&
               errand->entry.version > process->entry.version) {
        added = resource_remainder(&added, &process->entry.size);
        resize(process, &errand->entry);
        process->entry.has_grown = true;
    } else {
        return START_REFUSED; /* also a repeat of a start that worked */
    }
    world_trace(world, "%s takes version %d of %s", host->name, errand->entry.version,
                container_id_text(token->id).text);
    witness_load(world, token, &added);
    return START_DONE;
}

static const void *serve_token(World *world, const void *request, G_GNUC_UNUSED bool is_stale)
{
    const Errand *errand = request;
    const Host *host = errand->entry.token->host;
    if (host->state == HOST_DOWN || world_now(world) < host->peer.cut_until) {
        return NULL;
    }
    StartResult result = take_token(world, errand);
    return arena_memdup(world->arena, &result, sizeof result);
}

static void on_token_answered(Peer *peer, const void *reply)
{
    const Errand *errand = (Errand *)peer;
    StartResult result = *(const StartResult *)reply;
    if (result == START_NOT_READY) {
        net_sleep(peer, START_PAUSE_MS);
    } else if (errand->done != NULL) {
        errand->done(peer->world, errand->entry.token, result == START_DONE);
    }
}

static void send_token(Peer *peer)
{
    Errand *errand = (Errand *)peer;
    if (errand->tries++ < START_TRIES) {
        net_call_host(peer, serve_token, errand, on_token_answered);
    } else {
        net_hang_up(peer);
        on_token_answered(peer, &(StartResult){START_REFUSED});
    }
}

void host_send_token(World *world, const Entry *entry, int64_t epoch, StartDone *done)
{
    Errand *errand = world_new(world, Errand);
    *errand = (Errand){
        .peer = {.world = world, .wake = send_token},
        .entry = *entry,
        .epoch = epoch,
        .expires = world_now(world) + WORLD_CONTAINER_EXPIRY_MS,
        .done = done,
    };
    net_sleep(&errand->peer, 0);
}
