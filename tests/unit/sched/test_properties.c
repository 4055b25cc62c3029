/* What must hold under any queues, nodes, asks and order of events. The rig audits after each. */
#include "sched/chaos_labels.h"
#include "sched/engine/admission.h"

#include <math.h>

enum {
    STEPS = 200,
    ROUNDS = 8
};

static void take_steps(Chaos *chaos, int count)
{
    for (int i = 0; i < count; i++) {
        chaos_step(chaos);
    }
}

static int counted_types(const Rig *rig)
{
    return cluster_plan(rig->cluster)->counts_every_type ? cluster_config(rig->cluster)->types.count
                                                         : 1;
}

static void end_everything(Chaos *chaos)
{
    Rig *rig = chaos->rig;
    take_steps(chaos, STEPS);
    g_autoptr(GPtrArray) apps = chaos_live_apps(chaos);
    for (guint i = 0; i < apps->len; i++) {
        cluster_kill_app(rig->cluster, apps->pdata[i], "enough", rig->now);
    }
    rig_pass(rig, RIG_EXPIRY_MS); /* for masters that have unregistered and do not exit */
    rig_pass(rig, INT64_C(3) * RIG_HEARTBEAT_MS);
    for (guint i = 0; i < rig->nodes->len; i++) {
        const Node *node = rig->nodes->pdata[i];
        const FakeNode *fake = fake_node(node);
        g_assert_true(!node_is_active(node) || fake->containers->len + fake->kept->len == 0);
        cluster_unregister_node(rig->cluster, rig->nodes->pdata[i], rig->now);
    }
    rig_pass(rig, RIG_EXPIRY_MS);

    ClusterTotals totals = cluster_totals(rig->cluster);
    g_assert_true(resource_is_zero(&totals.capacity) && resource_is_zero(&totals.used));
    g_assert_true(resource_is_zero(&totals.reserved) && resource_is_zero(&totals.pending));
    g_assert_cmpint(totals.container_count + totals.reserved_count + totals.pending_count, ==, 0);
    g_assert_cmpint(cluster_root(rig->cluster)->app_count, ==, 0);
    g_assert_cmpint(cluster_next_tick(rig->cluster), ==, TIME_NEVER);
}

TEST(properties, the_books_balance_after_every_event_and_end_at_zero)
{
    chaos_run(end_everything);
}

/* ---- Every type counts, and every path to a container passes the limits ---- */

static void assert_within(const Rig *rig, const Resource *used, const Resource *size,
                          const Resource *limit)
{
    for (int type = 0; type < counted_types(rig); type++) {
        g_assert_true(size->amount[type] == 0 || used->amount[type] <= limit->amount[type]);
    }
}

/* As in Hadoop, a user may pass the limit by one container. */
static void assert_within_user_limit(const Rig *rig, const App *app, const Share *leaf)
{
    const ClusterConfig *config = cluster_config(rig->cluster);
    double factor = leaf->queue->spec->user_limit_factor;
    if (counted_types(rig) == 1 && factor >= 0 && memory_of(leaf->guarantee) > 0) {
        double step = (double)memory_of(config->smallest_container);
        double limit = ceil(fmax((double)memory_of(leaf->guarantee), step) * factor / step) * step;
        int64_t held = memory_of(user_find_share(app->sched->user, leaf)->used);
        g_assert_cmpfloat(held - memory_of(config->largest_container), <=, limit);
    }
}

static bool is_charged_to(const Container *container, const Share *share)
{
    const Share *at = container->claim->user->share;
    while (at != NULL && at != share) {
        at = at->parent;
    }
    return at != NULL;
}

/* Idle room is lent without limit, and may have been just after the grant. */
static Resource running_at_grant(const Rig *rig, const Share *share, const Container *granted)
{
    Resource running = resource_remainder(&share->used, &share->reserved);
    list_for_each (cluster_apps(rig->cluster), App, in_cluster, app) {
        list_for_each (&app->containers, Container, in_app, other) {
            if (other->is_borrowed && other->created == granted->created && other->claim != NULL &&
                is_charged_to(other, share)) {
                resource_subtract(&running, other->size);
            }
        }
    }
    return running;
}

static void assert_grant_was_allowed(const Rig *rig, const Container *container)
{
    const Node *node = container->node;
    g_assert_cmpint(node->state, ==, NODE_RUNNING);
    assert_within(rig, &node->used, container->size, &node->capacity);
    g_assert_true(chaos_selects(rig, container->priority, node));
    cluster_root(rig->cluster);
    const Share *leaf = container->claim->user->share;
    g_assert_cmpstr(leaf->partition->name, ==, node->partition);
    if (chaos_expression(container->priority) == NULL && node->partition[0] != '\0') {
        g_assert_true(container->is_borrowed && !container->is_master);
        return;
    }
    g_assert_true(leaf->is_accessible);
    assert_within_user_limit(rig, container->app, leaf);
    for (const Share *share = leaf; share->parent != NULL; share = share->parent) {
        Resource running = running_at_grant(rig, share, container);
        if (memory_of(share->maximum) < memory_of(share->parent->maximum)) {
            assert_within(rig, &running, container->size, &share->maximum);
        }
    }
}

static void check_each_grant(Chaos *chaos)
{
    chaos->rig->inspect_grant = assert_grant_was_allowed;
    take_steps(chaos, STEPS);
}

TEST(properties, a_grant_keeps_to_its_labels_its_node_its_queues_maxima_and_its_user_limit)
{
    chaos_run(check_each_grant);
}

/* ---- No waiting without a cause ---- */

static bool has_free_room(const Rig *rig, const Node *node, const Resource *size)
{
    Resource left = resource_remainder(&node->capacity, &node->used);
    bool fits = node->state == NODE_RUNNING && !fake_node(node)->is_silent &&
                list_is_empty(&node->sched->reservations);
    for (int type = 0; type < counted_types(rig); type++) {
        fits &= size->amount[type] <= left.amount[type];
    }
    return fits;
}

static void assert_wait_has_cause(const Wait *wait)
{
    if (wait->kind == WAIT_TURN || wait->kind == WAIT_LOCALITY_DELAY || wait->kind == WAIT_BUDGET) {
        g_error("in a calm cluster, something still waits: %s", wait->text);
    }
}

static bool is_held_back(const Bid *bid)
{
    bool is_held = bid->borrows && bid->claim->user->contender.blocked;
    for (const Share *share = bid->claim->user->share; share != NULL; share = share->parent) {
        is_held |= share->holder != NULL;
    }
    return is_held;
}

static const Bid *find_bid(const Ask *ask, const Partition *partition)
{
    list_for_each (&ask->bids, Bid, in_ask, bid) {
        if (bid_partition(bid) == partition) {
            return bid;
        }
    }
    return NULL;
}

static void assert_cannot_take(const Rig *rig, const Ask *ask, const Node *node)
{
    const SchedApp *member = ask->member;
    if (!has_free_room(rig, node, ask->size) || !chaos_selects(rig, ask->priority, node) ||
        ask->strict ||
        g_hash_table_size(member->avoided) + g_hash_table_size(member->master_avoided) > 0) {
        return;
    }
    const Partition *partition = node->sched->partition;
    bool borrows = chaos_expression(ask->priority) == NULL && !ask->for_master;
    if (ask->for_master ? partition == member->master_claim->partition
                        : borrows || queue_share(member->queue, partition->index)->is_accessible) {
        const Bid *bid = find_bid(ask, partition);
        g_assert_nonnull(bid);
        g_assert_true(!admit_container(bid, ADMIT_NEW, NULL) || is_held_back(bid));
    }
}

static void assert_no_room_is_wasted(const Rig *rig, const SchedApp *member)
{
    list_for_each (&member->asks, Ask, in_member, ask) {
        for (guint i = 0; ask->count > 0 && i < rig->nodes->len; i++) {
            assert_cannot_take(rig, ask, rig->nodes->pdata[i]);
        }
    }
}

static void check_waits(Chaos *chaos)
{
    Rig *rig = chaos->rig;
    for (int round = 0; round < ROUNDS; round++) {
        take_steps(chaos, STEPS / ROUNDS);
        chaos_calm(chaos);
        list_for_each (cluster_apps(rig->cluster), App, in_cluster, app) {
            Wait *waits = NULL;
            size_t count = cluster_explain(rig->cluster, app, SIZE_MAX, rig->arena, &waits);
            g_assert_true(count > 0 || app->pending_count == 0);
            for (size_t i = 0; i < count; i++) {
                assert_wait_has_cause(&waits[i]);
            }
            if (app->sched != NULL && app->sched->stage == STAGE_ACTIVE) {
                assert_no_room_is_wasted(rig, app->sched);
            }
        }
    }
}

TEST(properties, in_a_calm_cluster_every_wait_has_a_cause_and_no_admissible_ask_lacks_free_room)
{
    chaos_run(check_waits);
}

static void lift_limits(Chaos *chaos)
{
    Rig *rig = chaos->rig;
    for (int round = 0; round < ROUNDS; round++) {
        take_steps(chaos, STEPS / ROUNDS);
        chaos_calm(chaos);
        g_autoptr(GPtrArray) apps = chaos_live_apps(chaos);
        Wait *before = NULL;
        const App *app = apps->len > 0 ? apps->pdata[chaos_below(chaos, (int)apps->len)] : NULL;
        if (app == NULL || cluster_explain(rig->cluster, app, 1, rig->arena, &before) == 0 ||
            before->setting == NULL) {
            continue;
        }
        g_autofree char *lift = chaos_lift(chaos, before->setting);
        if (lift == NULL) {
            continue;
        }
        int64_t granted = cluster_totals(rig->cluster).containers_granted;
        rig_refresh(rig, lift);
        g_assert_no_error(rig->error);
        Wait *after = NULL;
        if (cluster_totals(rig->cluster).containers_granted == granted &&
            cluster_explain(rig->cluster, app, 1, rig->arena, &after) > 0) {
            g_assert_cmpstr(after->setting, !=, before->setting);
        }
    }
}

TEST(properties, lifting_the_limit_that_a_reason_names_makes_progress_or_changes_the_reason)
{
    chaos_run(lift_limits);
}

/* ---- Limits are a function of the present ---- */

static char *describe_shares(Rig *rig)
{
    GString *text = g_string_new(NULL);
    const ResourceTypes *types = &cluster_config(rig->cluster)->types;
    for (const Queue *queue = cluster_root(rig->cluster); queue != NULL;
         queue = queue_next(queue)) {
        const Share *share = queue_share(queue, DEFAULT_PARTITION);
        bool is_fair = cluster_plan(rig->cluster)->policy == POLICY_FAIR;
        g_autofree char *guarantee =
            resource_text(types, is_fair ? &share->steady : &share->guarantee);
        g_autofree char *maximum = resource_text(types, &share->maximum);
        g_assert_true(isfinite(share_used_capacity(share)) && isfinite(share->absolute_capacity));
        g_assert_true(resource_fits_in(&(Resource){0}, &share->guarantee));
        g_assert_true(share->parent == NULL ||
                      resource_fits_in(&share->maximum, &share->parent->maximum));
        g_string_append_printf(text, "%s %s %s %d\n", queue->spec->path, guarantee, maximum,
                               queue->spec->stopped);
    }
    return g_string_free(text, FALSE);
}

static void refresh_at_random(Chaos *chaos)
{
    for (int round = 0; round < ROUNDS; round++) {
        take_steps(chaos, STEPS / ROUNDS);
        g_autofree char *before = describe_shares(chaos->rig);
        g_autofree char *limits = chaos_new_limits(chaos);
        if (!rig_refresh(chaos->rig, limits)) {
            g_autofree char *after = describe_shares(chaos->rig);
            g_assert_cmpstr(after, ==, before);
        }
    }
}

TEST(properties, a_refresh_that_fails_changes_nothing)
{
    chaos_run(refresh_at_random);
}

static void compare_with_a_fresh_start(Chaos *chaos)
{
    Rig *rig = chaos->rig;
    take_steps(chaos, STEPS);
    g_autoptr(GPtrArray) apps = chaos_live_apps(chaos);
    for (guint i = 0; i < apps->len; i++) {
        const App *app = apps->pdata[i];
        if (cluster_queue_of(rig->cluster, app)->is_dynamic) {
            cluster_kill_app(rig->cluster, apps->pdata[i], "enough", rig->now);
        }
    }
    rig_pass(rig, INT64_C(2) * RIG_EXPIRY_MS); /* masters expire, and then queues level by level */

    g_autoptr(Rig) fresh = rig_new_like(rig, "");
    rig_node_in(fresh, "/r0", cluster_partition(rig->cluster, DEFAULT_PARTITION).capacity);
    g_autofree char *expected = describe_shares(fresh);
    g_autofree char *actual = describe_shares(rig);
    g_assert_cmpstr(actual, ==, expected);
}

TEST(properties, shares_do_not_depend_on_the_history_that_led_to_them)
{
    chaos_run(compare_with_a_fresh_start);
}
