#include "sched/engine/activation.h"

#include "sched/amounts.h"
#include "sched/engine/choice.h"
#include "sched/engine/ledger.h"
#include "sched/engine/reservation.h"

static const int64_t REVIEW_DELAY_MS = 100;

static void review_leaf_next(Engine *engine, Queue *leaf)
{
    if (list_is_empty(&leaf->waiting)) {
        link_remove(&leaf->in_review);
    } else {
        list_append(&engine->leaves_due, &leaf->in_review);
    }
}

static bool goes_before(const SchedApp *a, const SchedApp *b)
{
    return a->app->priority != b->app->priority ? a->app->priority > b->app->priority
                                                : a->serial < b->serial;
}

/* From the back, where a newcomer usually belongs. */
static void insert_in_order(List *list, SchedApp *member)
{
    link_remove(&member->in_wait);
    Link *next = &list->ends;
    for (SchedApp *other = list_last(list, SchedApp, in_wait);
         other != NULL && goes_before(member, other);
         other = list_previous(list, other, SchedApp, in_wait)) {
        next = &other->in_wait;
    }
    link_insert_before(next, &member->in_wait);
}

static void count_runnable(SchedApp *member, int change)
{
    for (Queue *queue = member->queue; queue != NULL; queue = queue->parent) {
        queue->runnable_apps += change;
        member->engine->activity_changed |= queue->runnable_apps == (change > 0);
    }
    GHashTable *by_user = member->engine->runnable_by_user;
    const char *user = member->app->user;
    int count = GPOINTER_TO_INT(g_hash_table_lookup(by_user, user)) + change;
    if (count == 0) {
        g_hash_table_remove(by_user, user);
    } else {
        g_hash_table_insert(by_user, g_strdup(user), GINT_TO_POINTER(count));
    }
}

static void count_active(SchedApp *member, int change)
{
    User *user = member->user;
    member->queue->inactive_users -= user->active_apps == 0;
    user->active_apps += change;
    member->queue->inactive_users += user->active_apps == 0;
    for (Queue *queue = member->queue; queue != NULL; queue = queue->parent) {
        queue->active_apps += change;
    }
    ledger_note_master(member);
}

/* Moves the counts from the present stage to `stage`. It leaves the application in no list. */
static void set_stage(SchedApp *member, Stage stage)
{
    int runnable = (stage != STAGE_HELD) - (member->stage != STAGE_HELD);
    int active = (stage == STAGE_ACTIVE) - (member->stage == STAGE_ACTIVE);
    member->stage = stage;
    link_remove(&member->in_wait);
    if (runnable != 0) {
        count_runnable(member, runnable);
    }
    if (active != 0) {
        count_active(member, active);
        reservation_cancel_all(member);
        demand_sync_all(member);
    }
}

void activation_enter(SchedApp *member, Stage stage)
{
    if (stage == STAGE_HELD && !member->engine->is_paused && admit_parallel(member, NULL)) {
        stage = STAGE_WAITING;
    }
    set_stage(member, stage);
    activation_requeue(member);
}

void activation_exit(SchedApp *member)
{
    member->engine->held_due |= member->stage != STAGE_HELD;
    set_stage(member, STAGE_HELD);
    review_leaf_next(member->engine, member->queue);
}

void activation_restart(SchedApp *member)
{
    if (member->stage == STAGE_ACTIVE) {
        activation_enter(member, STAGE_WAITING);
    }
}

static bool may_run_under(const SchedApp *member, const Claim *claim)
{
    if (member->master_ask == NULL) {
        return !claim->partition->is_obsolete;
    }
    list_for_each (&member->master_ask->bids, Bid, in_ask, bid) {
        if (bid->claim == claim) {
            return true;
        }
    }
    return false;
}

void activation_follow_route(SchedApp *member)
{
    if (member->master_started ? !member->master_claim->partition->is_obsolete
                               : may_run_under(member, member->master_claim)) {
        return;
    }
    if (member->master_ask != NULL) {
        activation_restart(member);
    }
    member_bind_master(member,
                       member_claim(member, route_anchor(member->master_route, member->queue)));
    activation_requeue(member);
}

void activation_requeue(SchedApp *member)
{
    if (member->stage == STAGE_HELD) {
        insert_in_order(&member->engine->held, member);
    } else if (member->stage == STAGE_WAITING) {
        insert_in_order(&member->queue->waiting, member);
        review_leaf_next(member->engine, member->queue);
    }
}

static void review_resting_leaves(void *context G_GNUC_UNUSED, void *subject)
{
    Engine *engine = subject;
    list_for_each (&engine->leaves_resting, Queue, in_review, leaf) {
        review_leaf_next(engine, leaf);
    }
}

void activation_review_all(Engine *engine)
{
    engine->held_due = true;
    review_resting_leaves(NULL, engine);
}

void activation_review_soon(Engine *engine)
{
    if (!list_is_empty(&engine->leaves_resting) && !heap_holds(&engine->review.item)) {
        alarm_set(&engine->alarms, &engine->review, engine->now + REVIEW_DELAY_MS,
                  review_resting_leaves, engine);
    }
}

/* Whether the limit that has refused one master would refuse the smallest too. */
static bool is_exhausted(const Engine *engine, const Refusal *refusal)
{
    Resource with_smallest = refusal->used;
    resource_add(&with_smallest, &engine->config.smallest_container);
    return !amounts_fit(engine->counted, &with_smallest, &refusal->limit);
}

static void review_leaf(Engine *engine, Queue *leaf)
{
    /* The shares, of the leaf or of a user, whose limits need not be worked out again. */
    g_autoptr(GHashTable) exhausted = g_hash_table_new(NULL, NULL);
    list_for_each (&leaf->waiting, SchedApp, in_wait, member) {
        const UserShare *user = member->master_claim->user;
        /* An unmanaged master may not count, and one with labels may have other partitions. */
        if (!member->app->unmanaged && member->master_route == engine->plain_route &&
            (g_hash_table_contains(exhausted, user->share) ||
             g_hash_table_contains(exhausted, user))) {
            continue;
        }
        Refusal refusal;
        if (choice_of_master_partition(member, &refusal)) {
            set_stage(member, STAGE_ACTIVE);
        } else if (is_exhausted(engine, &refusal)) {
            g_hash_table_add(exhausted, refusal.kind == WAIT_MASTER_LIMIT ? (void *)user->share
                                                                          : (void *)user);
        }
    }
    link_remove(&leaf->in_review);
    if (!list_is_empty(&leaf->waiting)) {
        list_append(&engine->leaves_resting, &leaf->in_review);
    }
}

void activation_run(Engine *engine)
{
    if (engine->held_due) {
        engine->held_due = false;
        list_for_each (&engine->held, SchedApp, in_wait, member) {
            if (admit_parallel(member, NULL)) {
                activation_enter(member, STAGE_WAITING);
            }
        }
    }
    for (Queue *leaf; (leaf = list_first(&engine->leaves_due, Queue, in_review)) != NULL;) {
        engine_settle(engine);
        review_leaf(engine, leaf);
    }
}
