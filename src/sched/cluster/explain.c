/* Why something waits. It puts the scheduler's own questions, in the scheduler's own order. */
#include "sched/cluster/prospects.h"
#include "sched/cluster/wording.h"
#include "sched/engine/placement.h"
#include "sched/report.h"

/* An ask's prospects take a look at every other application, so only the most urgent get them. */
enum {
    MAX_PROSPECTS = 10
};

static bool lacks_nodes(const Cluster *cluster, const Selector *selector, Refusal *refusal)
{
    const int *nodes = cluster->nodes_in_state;
    const Partition *partition = selector->partition;
    if (cluster->engine.is_paused) {
        *refusal = (Refusal){.kind = WAIT_RECOVERY};
        return true;
    }
    if (selector->choices->len > 0 && partition->open_count > 0) {
        return false;
    }
    *refusal = (Refusal){.kind = WAIT_NO_USABLE_NODES, .count = partition->node_count};
    if (selector->choices->len == 0 && !list_is_empty(&cluster->engine.pools)) {
        refusal->kind = WAIT_NO_MATCHING_NODE;
        refusal->route = selector->route;
    } else if (partition->node_count == 0 && nodes[NODE_UNHEALTHY] == 0) {
        refusal->kind = WAIT_NO_NODES;
    }
    return true;
}

/* Only a bid that is in the order can be behind another. */
static bool is_held_back(const Bid *bid, Refusal *refusal)
{
    if (!heap_holds(&bid->place)) {
        return false;
    }
    for (Share *share = bid->claim->user->share; share != NULL; share = share->parent) {
        if (share->holder != NULL) {
            *refusal = admission_maximum_refusal(share, WAIT_HEADROOM_HELD);
            return true;
        }
    }
    return false;
}

static Refusal refusal_of_bid(const Cluster *cluster, const Bid *bid)
{
    Refusal refusal;
    bool is_refused =
        lacks_nodes(cluster, bid->shape->selector, &refusal) ||
        !admit_container(bid, bid->reserved > 0 ? ADMIT_RESERVED : ADMIT_NEW, &refusal) ||
        is_held_back(bid, &refusal) || !placement_explain(bid, &refusal);
    return is_refused ? refusal : (Refusal){.kind = WAIT_TURN};
}

static Refusal refusal_of_activation(const Cluster *cluster, const SchedApp *member)
{
    Partition *partition = member->master_claim->partition;
    Refusal refusal;
    bool is_refused =
        lacks_nodes(cluster, route_selector(member->master_route, partition), &refusal) ||
        !(member->stage == STAGE_HELD ? admit_parallel(member, &refusal)
                                      : admit_master(member, &refusal));
    return is_refused ? refusal : (Refusal){.kind = WAIT_TURN};
}

static Wait explain_activation(const Cluster *cluster, const SchedApp *member, Arena *arena)
{
    Wait wait = {
        .for_master = true,
        .priority = member->app->master_priority,
        .request_id = -1, /* as its ask has */
        .count = 1,
        .size = member->app->master_size,
        .label = arena_strdup(arena, member->master_route->text),
    };
    Refusal refusal = refusal_of_activation(cluster, member);
    wording_add(cluster, member->master_claim, &refusal, arena, &wait);
    return wait;
}

/* What could only be borrowed is not owed, and so is not explained, unless it is all there is. */
static bool is_explained(const Bid *bid)
{
    return bid_is_owed(bid) || bid->ask->grows != NULL;
}

static Wait explain_ask(const Cluster *cluster, const Ask *ask, bool with_prospects, Arena *arena)
{
    Wait wait = {
        .for_master = ask->for_master,
        .priority = ask->priority,
        .request_id = ask->request_id,
        .count = ask->count,
        .size = *ask->size,
        .label = arena_strdup(arena, ask->route->text),
    };
    if (ask->grows != NULL) {
        wait.grows = arena_strdup(arena, container_id_text(ask->grows->id).text);
        wait.label = arena_strdup(arena, ask->anchor->partition->name);
    }
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        if (!is_explained(bid)) {
            continue;
        }
        Refusal refusal = refusal_of_bid(cluster, bid);
        wording_add(cluster, bid->claim, &refusal, arena, &wait);
        const char *prospects = with_prospects && bid_is_owed(bid) && !cluster->engine.is_paused
                                    ? prospects_explain(cluster, bid, arena)
                                    : NULL;
        if (prospects != NULL) {
            wait.text = arena_printf(arena, "%s %s", wait.text, prospects);
        }
    }
    return wait;
}

static size_t explain(Cluster *cluster, const App *app, size_t limit, bool with_prospects,
                      Arena *arena, Wait **waits)
{
    *waits = NULL;
    const SchedApp *member = app->sched;
    if (member == NULL || limit == 0) {
        return 0;
    }
    engine_settle(&cluster->engine);
    if (member->stage != STAGE_ACTIVE) {
        Wait wait = explain_activation(cluster, member, arena);
        *waits = arena_memdup(arena, &wait, sizeof wait);
        return 1;
    }
    g_autoptr(GPtrArray) asks = demand_list_pending(member);
    size_t count = MIN(asks->len, limit);
    *waits = arena_array(arena, Wait, count);
    for (size_t i = 0; i < count; i++) {
        (*waits)[i] =
            explain_ask(cluster, asks->pdata[i], with_prospects && i < MAX_PROSPECTS, arena);
    }
    return count;
}

size_t cluster_explain(Cluster *cluster, const App *app, size_t limit, Arena *arena, Wait **waits)
{
    return explain(cluster, app, limit, true, arena, waits);
}

size_t cluster_explain_briefly(Cluster *cluster, const App *app, size_t limit, Arena *arena,
                               Wait **waits)
{
    return explain(cluster, app, limit, false, arena, waits);
}

static const Bid *first_explained_bid(const SchedApp *member)
{
    g_autoptr(GPtrArray) asks = demand_list_pending(member);
    if (asks->len > 0) {
        list_for_each (&((const Ask *)asks->pdata[0])->bids, Bid, in_ask, bid) {
            if (is_explained(bid)) {
                return bid;
            }
        }
    }
    return NULL;
}

bool cluster_first_wait(Cluster *cluster, const App *app, WaitKind *kind, const char **partition)
{
    const SchedApp *member = app->sched;
    if (member == NULL) {
        return false;
    }
    engine_settle(&cluster->engine);
    if (member->stage != STAGE_ACTIVE) {
        *kind = refusal_of_activation(cluster, member).kind;
        *partition = member->master_claim->partition->name;
        return true;
    }
    const Bid *bid = first_explained_bid(member);
    if (bid != NULL) {
        *kind = refusal_of_bid(cluster, bid).kind;
        *partition = bid->claim->partition->name;
    }
    return bid != NULL;
}

/* NULL if nothing is awaited. It leaves preemption out, since that takes a look at every other
 * application, and clients list the diagnostics of all. */
static const char *describe_present(Cluster *cluster, const App *app, Arena *arena)
{
    Wait *wait = NULL;
    if (explain(cluster, app, 1, false, arena, &wait) > 0) {
        g_autofree char *size = resource_text(&cluster->engine.config.types, &wait->size);
        if (wait->grows != NULL) {
            return arena_printf(arena, "An increase of %s by %s waits. %s", wait->grows, size,
                                wait->text);
        }
        return wait->for_master
                   ? arena_printf(arena, "The master, of %s, waits. %s", size, wait->text)
                   : arena_printf(arena, "An ask for %d x %s waits. %s", wait->count, size,
                                  wait->text);
    }
    if (app->state != APP_ACCEPTED) {
        return NULL;
    }
    const Node *node = app_attempt(app)->master_node;
    return node == NULL
               ? "The unmanaged master has yet to register."
               : arena_printf(arena, "The master is starting on %s, and has yet to register.",
                              node->name);
}

const char *cluster_diagnostics(Cluster *cluster, const App *app, Arena *arena)
{
    const char *past = arena_strdup(arena, app->diagnostics != NULL ? app->diagnostics : "");
    const char *present = app->state < APP_FINISHING ? describe_present(cluster, app, arena) : NULL;
    if (present == NULL) {
        return past;
    }
    return past[0] == '\0' ? present : arena_printf(arena, "%s\n%s", present, past);
}
