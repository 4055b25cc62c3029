/* Recomputes every total from the containers, nodes and asks, by other means than the ledger's. */
#include "sched/cluster/containers.h"
#include "sched/engine/eviction.h"
#include "sched/engine/ledger.h"
#include "sched/engine/relabel.h"
#include "sched/policy.h"

/* What one application, user or queue should have in the books. */
typedef struct {
    Resource used; /* by containers */
    Resource reserved;
    Resource outlook; /* when every eviction has been carried out */
    Resource pending;
    Resource masters;
    int64_t containers;
    int64_t reservations;
    int64_t asked;
    int apps;
    int runnable;
    int active;
    int asking;
} Tally;

typedef struct {
    Cluster *cluster;
    GHashTable
        *tallies;    /* by the address of an App, Node, Claim, UserShare, Share, User or Queue */
    Arena *arena;    /* holds them */
    GError *finding; /* the first */
} Audit;

static Tally *tally_of(Audit *audit, const void *owner)
{
    Tally *tally = g_hash_table_lookup(audit->tallies, owner);
    if (tally == NULL) {
        tally = arena_array(audit->arena, Tally, 1);
        g_hash_table_insert(audit->tallies, (void *)owner, tally);
    }
    return tally;
}

/* For reading only, so that the many owners of nothing need no tally of their own. */
static const Tally *sum_of(const Audit *audit, const void *owner)
{
    static const Tally NOTHING;
    const Tally *tally = g_hash_table_lookup(audit->tallies, owner);
    return tally != NULL ? tally : &NOTHING;
}

static void note(Audit *audit, bool holds, const char *claim, const char *subject)
{
    if (!holds && audit->finding == NULL) {
        g_set_error(&audit->finding, WEFT_ERROR, ERROR_FAILED, "audit of %s: %s does not hold",
                    subject, claim);
    }
}

#define expect(audit, subject, claim) note((audit), (claim), #claim, (subject))

static void add_tally(const Audit *audit, Tally *sum, const Tally *entry)
{
    for (int type = 0; type < audit->cluster->engine.type_count; type++) {
        sum->used.amount[type] += entry->used.amount[type];
        sum->reserved.amount[type] += entry->reserved.amount[type];
        sum->outlook.amount[type] += entry->outlook.amount[type];
        sum->pending.amount[type] += entry->pending.amount[type];
        sum->masters.amount[type] += entry->masters.amount[type];
    }
    sum->containers += entry->containers;
    sum->reservations += entry->reservations;
    sum->asked += entry->asked;
    sum->apps += entry->apps;
    sum->runnable += entry->runnable;
    sum->active += entry->active;
    sum->asking += entry->asking;
}

static void post(Audit *audit, const SchedApp *member, const Partition *partition,
                 const Tally *entry)
{
    add_tally(audit, tally_of(audit, member->app), entry);
    add_tally(audit, tally_of(audit, member->user), entry);
    add_tally(audit,
              tally_of(audit,
                       user_find_share(member->user, queue_share(member->queue, partition->index))),
              entry);
    for (const Queue *queue = member->queue; queue != NULL; queue = queue->parent) {
        add_tally(audit, tally_of(audit, queue), entry);
        add_tally(audit, tally_of(audit, queue_share(queue, partition->index)), entry);
    }
}

/* Also enters it for the claim, and for the node. */
static void post_on_node(Audit *audit, const Node *node, const Claim *claim, const Tally *entry)
{
    expect(audit, node->name, claim->partition == node->sched->partition);
    post(audit, claim->member, claim->partition, entry);
    add_tally(audit, tally_of(audit, claim), entry);
    add_tally(audit, tally_of(audit, node), entry);
}

static void audit_room(Audit *audit, const Node *node)
{
    expect(audit, node->name, !relabel_is_due(&audit->cluster->engine, node));
    expect(audit, node->name, node->partition == node->sched->partition->name);
    int evictions = 0;
    list_for_each (&node->sched->reservations, Reservation, on_node, reservation) {
        Tally entry = {.reserved = *reservation->bid->ask->size, .reservations = 1};
        if (reservation->eviction != NULL) {
            entry.outlook = entry.reserved;
            evictions++;
        }
        post_on_node(audit, node, reservation->bid->claim, &entry);
    }
    Resource outlook = node->used;
    resource_add(&outlook, &node->sched->promised);
    expect(audit, node->name, resource_equal(&sum_of(audit, node)->outlook, &outlook));
    expect(audit, node->name, evictions == node->sched->evictions);
}

static void audit_resizing(Audit *audit, const Resizing *resizing, const char *name)
{
    const Container *container = resizing->container;
    const Ask *ask = resizing->ask;
    expect(audit, name, resource_fits_in(&resizing->confirmed, &resizing->promised));
    expect(audit, name, resource_fits_in(&resizing->promised, container->size));
    expect(audit, name,
           heap_holds(&resizing->expiry.item) !=
               resource_equal(&resizing->confirmed, &resizing->promised));
    expect(audit, name,
           link_is_listed(&resizing->in_app) ||
               resource_equal(&resizing->promised, container->size));
    expect(audit, name,
           ask == NULL || (ask->grows == container && ask->anchor == container->claim &&
                           ask->count == 1 && list_length(&ask->bids) == 1));
}

static void audit_node(Audit *audit, const Node *node)
{
    int running = 0;
    list_for_each (&node->containers, Container, on_node, container) {
        expect(audit, node->name, container->state != CONTAINER_ENDED);
        expect(audit, node->name, containers_find(audit->cluster, &container->id) == container);
        running += container->state == CONTAINER_RUNNING;
        Tally entry = {.used = *container->size, .containers = 1};
        if (container->eviction == NULL) {
            entry.outlook = entry.used;
        }
        post_on_node(audit, node, container->claim, &entry);
        if (container->resizing != NULL) {
            audit_resizing(audit, container->resizing, node->name);
        }
    }
    const Tally *tally = sum_of(audit, node);
    expect(audit, node->name, resource_equal(&tally->used, &node->used));
    expect(audit, node->name,
           tally->containers == node->container_count && running == node->running_count);
    bool counts = node->state == NODE_RUNNING || node->state == NODE_DECOMMISSIONING;
    expect(audit, node->name, counts == (node->sched != NULL));
    if (node->sched != NULL) {
        audit_room(audit, node);
    }
}

static void audit_partition(Audit *audit, const Partition *partition)
{
    Resource capacity = {0};
    int count = 0;
    int open = 0;
    list_for_each (&audit->cluster->active_nodes, Node, by_expiry, node) {
        if (node->sched != NULL && node->sched->partition == partition) {
            Resource held = resource_min(&node->capacity, &node->used);
            resource_add(&capacity, node->state == NODE_RUNNING ? &node->capacity : &held);
            count++;
            open += node->state == NODE_RUNNING && link_is_listed(&node->by_silence);
        }
    }
    expect(audit, "a partition", resource_equal(&capacity, &partition->capacity));
    expect(audit, "a partition", count == partition->node_count && open == partition->open_count);
}

static void audit_asks(Audit *audit, const SchedApp *member, const char *name)
{
    int lines = 0;
    list_for_each (&member->asks, Ask, in_member, ask) {
        Tally entry = {.asked = ask->count};
        expect(audit, name,
               resource_try_shift(RESOURCE_MAX_TYPES, &entry.pending, ask->size, ask->count));
        post(audit, member, ask->anchor->partition, &entry);
        lines += 1 + (ask->wishes != NULL ? g_tree_nnodes(ask->wishes) : 0);
        expect(audit, name, ask->reserved <= ask->count);
        expect(audit, name, list_length(&ask->reservations) == (size_t)ask->reserved);
        expect(audit, name, list_length(&ask->granted) == (size_t)ask->undelivered);
        list_for_each (&ask->bids, Bid, in_ask, bid) {
            expect(audit, name, bid_is_ready(bid) == heap_holds(&bid->place));
            expect(audit, name, bid->parked == link_is_listed(&bid->in_parked));
        }
    }
    expect(audit, name, lines == member->line_count);
}

static bool has_master(const App *app)
{
    const Attempt *attempt = app_attempt(app);
    return attempt->master_node != NULL && !attempt_has_ended(attempt);
}

static void audit_app(Audit *audit, const App *app)
{
    IdText id = app_id_text(app->id);
    const SchedApp *member = app->sched;
    expect(audit, id.text, app_has_ended(app) == (member == NULL));
    if (member != NULL) {
        audit_asks(audit, member, id.text);
        list_for_each (&member->claims, Claim, in_member, claim) {
            Resource outlook = ledger_outlook_of_claim(claim);
            expect(audit, id.text, resource_equal(&sum_of(audit, claim)->used, &claim->used));
            expect(audit, id.text, resource_equal(&sum_of(audit, claim)->outlook, &outlook));
        }
        bool is_active = member->stage == STAGE_ACTIVE;
        expect(audit, id.text, is_active != heap_holds(&member->in_party));
        Tally entry = {
            .apps = 1,
            .runnable = member->stage != STAGE_HELD,
            .active = is_active,
            .asking = sum_of(audit, app)->asked > 0,
        };
        if (member->engine->policy->counts_started_masters ? has_master(app) : is_active) {
            entry.masters = app->master_size;
        }
        post(audit, member, member->master_claim->partition, &entry);
    }
    const Tally *tally = sum_of(audit, app);
    expect(audit, id.text, resource_equal(&tally->used, &app->used));
    expect(audit, id.text, resource_equal(&tally->reserved, &app->reserved));
    expect(audit, id.text, resource_equal(&tally->pending, &app->pending));
    expect(audit, id.text, tally->containers == app->container_count);
    expect(audit, id.text, list_length(&app->containers) == (size_t)app->container_count);
    expect(audit, id.text, tally->reservations == app->reserved_count);
    expect(audit, id.text, tally->asked == app->pending_count);
}

static Resource held_in(const Tally *tally)
{
    Resource held = tally->used;
    resource_add(&held, &tally->reserved);
    return held;
}

static void audit_share(Audit *audit, const Share *share)
{
    const char *path = share->queue->spec->path;
    const Tally *tally = sum_of(audit, share);
    Resource held = held_in(tally);
    Resource outlook = ledger_outlook_of_share(share);
    expect(audit, path, resource_equal(&held, &share->used));
    expect(audit, path, resource_equal(&tally->outlook, &outlook));
    expect(audit, path, resource_equal(&tally->reserved, &share->reserved));
    expect(audit, path, resource_equal(&tally->pending, &share->pending));
    expect(audit, path, resource_equal(&tally->masters, &share->masters));
    expect(audit, path, tally->containers == share->container_count);
    expect(audit, path, tally->reservations == share->reserved_count);
    expect(audit, path, tally->asked == share->pending_count);

    Resource of_asking_users = {0};
    int64_t load = 0;
    list_for_each (&share->queue->users, User, in_queue, user) {
        const UserShare *of_user = user_find_share(user, share);
        if (of_user == NULL) {
            continue;
        }
        held = held_in(sum_of(audit, of_user));
        outlook = ledger_outlook_of_user(of_user);
        expect(audit, path, resource_equal(&held, &of_user->used));
        expect(audit, path, resource_equal(&sum_of(audit, of_user)->outlook, &outlook));
        expect(audit, path, resource_equal(&sum_of(audit, of_user)->masters, &of_user->masters));
        if (user->is_asking) {
            resource_add(&of_asking_users, &held);
        }
        load += of_user->load;
    }
    expect(audit, path, resource_equal(&of_asking_users, &share->asking_users_used));
    expect(audit, path, load == share->users_load);
}

static void audit_queue(Audit *audit, const Queue *queue)
{
    const char *path = queue->spec->path;
    const Tally *tally = sum_of(audit, queue);
    expect(audit, path, tally->apps == queue->app_count);
    expect(audit, path, tally->runnable == queue->runnable_apps);
    expect(audit, path, tally->active == queue->active_apps);
    expect(audit, path, list_length(&queue->children) == (size_t)queue->child_count);
    int asking = 0;
    int inactive = 0;
    list_for_each (&queue->users, User, in_queue, user) {
        const Tally *of_user = sum_of(audit, user);
        expect(audit, path, of_user->apps == user->app_count && user->app_count > 0);
        expect(audit, path, of_user->active == user->active_apps);
        expect(audit, path, of_user->asking == user->asking_apps);
        expect(audit, path, user->is_asking == (of_user->asking > 0 && user->active_apps > 0));
        asking += user->is_asking;
        inactive += of_user->active == 0;
    }
    expect(audit, path, asking == queue->asking_users && inactive == queue->inactive_users);
    for (int i = 0; i < audit->cluster->engine.partition_count; i++) {
        audit_share(audit, queue_share(queue, i));
    }
}

static void audit_nodes(Audit *audit)
{
    const Cluster *cluster = audit->cluster;
    int in_state[NODE_STATE_COUNT] = {0};
    list_for_each (&cluster->changed_nodes, Node, by_change, node) {
        audit_node(audit, node);
        in_state[node->state]++;
    }
    for (NodeState state = 0; state < NODE_STATE_COUNT; state++) {
        expect(audit, node_state_name(state), in_state[state] == cluster->nodes_in_state[state]);
    }
    for (int i = 0; i < cluster->engine.partition_count; i++) {
        audit_partition(audit, cluster->engine.partitions[i]);
    }
}

static void audit_apps(Audit *audit)
{
    const Cluster *cluster = audit->cluster;
    int64_t in_state[APP_STATE_COUNT] = {0};
    size_t containers = 0;
    list_for_each (&cluster->apps, App, in_cluster, app) {
        audit_app(audit, app);
        in_state[app->state]++;
        containers += (size_t)app->container_count + app->ended->len;
    }
    for (AppState state = 0; state < APP_FINISHED; state++) {
        expect(audit, app_state_name(state), in_state[state] == cluster->apps_in_state[state]);
        expect(audit, "root", in_state[state] == cluster->engine.root->apps_in_state[state]);
    }
    expect(audit, "the cluster", containers == cluster->containers.count);
    expect(audit, "the cluster", list_length(&cluster->history) == (size_t)cluster->history_count);
}

bool cluster_audit(Cluster *cluster, GError **error)
{
    g_autoptr(GHashTable) tallies = g_hash_table_new(NULL, NULL);
    g_autoptr(Arena) arena = arena_new();
    Audit audit = {cluster, tallies, arena, NULL};
    audit_nodes(&audit);
    audit_apps(&audit);
    for (const Queue *queue = cluster->engine.root; queue != NULL; queue = queue_next(queue)) {
        audit_queue(&audit, queue);
    }
    const Tally *all = sum_of(&audit, cluster->engine.root);
    expect(&audit, "the cluster", resource_equal(&all->pending, &cluster->engine.pending));
    expect(&audit, "the cluster", all->asked == cluster->engine.pending_count);
    if (audit.finding != NULL) {
        g_propagate_error(error, audit.finding);
    }
    return audit.finding == NULL;
}
