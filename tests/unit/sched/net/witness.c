/*
 * What the protocols promise their peers. A late copy of a call can be taken for a new one, since
 * ids begin at 0 with each registration; only then, as in Hadoop, is a promise excused.
 */
#include "core/exit_status.h"
#include "sched/net/world.h"

#define require(claim, token)                                                                      \
    do {                                                                                           \
        if (!(claim)) {                                                                            \
            g_error("%s: for %s, %s does not hold", G_STRLOC, container_id_text((token)->id).text, \
                    #claim);                                                                       \
        }                                                                                          \
    } while (0)

static const Container *booked(const World *world, const Token *token)
{
    return cluster_find_container(world_cluster(world), token->id);
}

static bool attempt_lives(const World *world, AttemptId id)
{
    const Attempt *attempt = cluster_find_attempt(world_cluster(world), id);
    return attempt != NULL && !attempt_has_ended(attempt);
}

static bool lists(Entries entries, const Token *token)
{
    entries_for_each (entries, entry) {
        if (entry->token == token) {
            return true;
        }
    }
    return false;
}

void witness_event(World *world)
{
    for (int i = 0; i < world->host_count; i++) {
        const Node *node = world->hosts[i]->node;
        if (node != NULL && node->state != NODE_RUNNING && node->state != NODE_DECOMMISSIONING) {
            world->hosts[i]->upset = world_now(world);
        }
    }
}

/* ---- A call is in sequence unless a stale one has moved the sequence ---- */

void witness_heartbeat(World *world, Host *host, CallOrder order, bool is_stale)
{
    if (is_stale && order == CALL_NEW) {
        host->is_confused = true;
    }
    if (host->is_confused) {
        host->upset = world_now(world);
    }
    g_assert_true(order != CALL_OUT_OF_SEQUENCE || is_stale || host->is_confused);
}

static void cancel_debts(World *world, const Job *job)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, world->tokens);
    for (void *value; g_hash_table_iter_next(&walk, NULL, &value);) {
        Token *token = value;
        token->is_owed &= job != NULL && token->job != job;
    }
}

void witness_allocate(World *world, const MasterRequest *request, CallOrder order, bool is_stale)
{
    Job *job = request->job;
    if (order == CALL_NEW && (is_stale || request == job->last_new_call)) {
        job->is_confused = true;
        cancel_debts(world, job); /* it acknowledges news that the master may never have had */
    }
    job->last_new_call = order == CALL_NEW ? request : job->last_new_call;
    g_assert_true(order != CALL_OUT_OF_SEQUENCE || is_stale || job->is_confused);
}

/* ---- No container is granted twice, or without being asked for ---- */

void witness_token(World *world, Token *token)
{
    bool is_new = g_hash_table_insert(world->tokens, &token->id, token);
    require(is_new, token);
}

void witness_grant(const Master *master, Token *token, bool is_wanted)
{
    require(!token->is_taken || master->job->is_confused, token);
    require(is_wanted || master->job->is_confused, token);
    token->is_taken = true;
}

/* ---- No container is lost, and each end reaches its master ---- */

void witness_restart(World *world)
{
    cancel_debts(world, NULL);
}

static void note_listing(World *world, const HostRequest *request)
{
    entries_for_each (request->containers, entry) {
        if (entry->token->first_listed == 0) {
            entry->token->first_listed = world_now(world);
        }
    }
}

void witness_registration(World *world, const HostRequest *request, bool is_stale)
{
    Host *host = request->host;
    note_listing(world, request);
    host->is_confused |= is_stale;
    if (is_stale || (request->containers.count == 0 && request->jobs == 0)) {
        host->upset = world_now(world);
    }
    if (host->node == NULL && !host->is_gone) {
        entries_for_each (request->containers, entry) {
            entry->token->is_owed = true;
        }
    }
}

void witness_end(World *world, const Token *token, int32_t exit_status)
{
    int64_t expiry = token->delivered + WORLD_CONTAINER_EXPIRY_MS;
    bool has_expired =
        world_now(world) >= expiry && (token->first_listed == 0 || token->first_listed >= expiry);
    bool may_be_aborted = token->is_released || has_expired ||
                          token->host->upset >= token->delivered ||
                          !attempt_lives(world, token->id.attempt);
    if (exit_status == EXIT_STATUS_ABORTED) {
        require(may_be_aborted, token);
    } else if (exit_status == EXIT_STATUS_PREEMPTED) {
        require(world->chaos->preempts, token);
        world->preempted++;
    } else {
        require(exit_status == token->exit_status, token);
    }
}

void witness_finish(World *world, const Master *master)
{
    const App *app = cluster_find_app(world_cluster(world), master->job->id);
    if (app != NULL && master->job->has_unregistered) {
        g_assert_cmpint(app->result, ==, RESULT_SUCCEEDED);
    }
}

/* ---- A node runs what is booked on it, and the rest only until its next heartbeat ---- */

Entries witness_strays(World *world, const HostRequest *request)
{
    note_listing(world, request);
    Entries strays = world_entries(world, request->containers.count);
    entries_for_each (request->containers, entry) {
        if (!entry->has_ended && booked(world, entry->token) == NULL) {
            strays.at[strays.count++] = *entry;
        }
    }
    return strays;
}

void witness_orders(World *world, const HostRequest *request, Entries strays,
                    const HostReply *reply)
{
    entries_for_each (strays, stray) {
        require(lists(reply->stop, stray->token), stray->token);
    }
    entries_for_each (reply->stop, order) {
        require(booked(world, order->token) == NULL, order->token);
    }
    entries_for_each (reply->forget, order) {
        const Token *token = order->token;
        bool is_awaited =
            token->is_owed && token->holder != NULL && attempt_lives(world, token->holder->attempt);
        require(!is_awaited || token->host->upset >= token->delivered, token);
    }
    entries_for_each (request->containers, entry) {
        const Container *container = entry->has_ended ? NULL : booked(world, entry->token);
        bool is_too_large = container != NULL && !resource_fits_in(&entry->size, container->size);
        require(!is_too_large || lists(reply->resize, entry->token) || request->host->is_confused,
                entry->token);
    }
}

void witness_load(World *world, const Token *token, const Resource *added)
{
    const Host *host = token->host;
    Resource load = {0};
    list_for_each (&host->processes, Process, link, process) {
        const Container *container = booked(world, process->entry.token);
        if (container != NULL && !process->entry.has_ended) {
            require(container->node == host->node, process->entry.token);
            Resource size = resource_min(&process->entry.size, container->size);
            resource_add(&load, &size);
        }
    }
    const Container *newest = booked(world, token);
    int counted = cluster_plan(world_cluster(world))->counts_every_type ? RESOURCE_MAX_TYPES : 1;
    for (int type = 0; newest != NULL && type < counted; type++) {
        require(added->amount[type] == 0 || load.amount[type] <= host->capacity.amount[type],
                token);
    }
}
