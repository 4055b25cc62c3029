#include "sched/engine/activation.h"

#include "sched/engine/choice.h"
#include "sched/engine/ledger.h"
#include "sched/engine/lobby.h"
#include "sched/engine/reservation.h"
#include "sched/policy.h"

static const int64_t REVIEW_DELAY_MS = 100;

static void review_leaf_next(Engine *engine, Queue *leaf)
{
    if (leaf->waiting.count == 0) {
        link_remove(&leaf->in_review);
    } else {
        list_append(&engine->leaves_due, &leaf->in_review);
    }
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

/* Moves the counts from the present stage to `stage`. It leaves the application in no lobby. */
static void set_stage(SchedApp *member, Stage stage)
{
    int runnable = (stage != STAGE_HELD) - (member->stage != STAGE_HELD);
    int active = (stage == STAGE_ACTIVE) - (member->stage == STAGE_ACTIVE);
    member->stage = stage;
    lobby_leave(member);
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

static void wait_for_master(SchedApp *member)
{
    const Need need = {
        .master_size = member->app->master_size,
        .master_route = member->master_route,
        .partition = member->master_claim->partition,
        .is_unmanaged = member->app->unmanaged,
        .is_asking = member->asking,
    };
    lobby_enter(&member->queue->waiting, member, &need);
}

void activation_requeue(SchedApp *member)
{
    if (member->stage == STAGE_HELD) {
        lobby_enter(&member->engine->held, member, &(Need){.leaf = member->queue});
    } else if (member->stage == STAGE_WAITING) {
        wait_for_master(member);
        review_leaf_next(member->engine, member->queue);
    }
}

void activation_note_asking(SchedApp *member)
{
    if (member->stage == STAGE_WAITING && member->party != NULL) {
        wait_for_master(member);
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
    activation_review_masters(engine);
}

void activation_review_masters(Engine *engine)
{
    review_resting_leaves(NULL, engine);
}

void activation_review_soon(Engine *engine)
{
    if (!list_is_empty(&engine->leaves_resting) && !heap_holds(&engine->review.item)) {
        alarm_set(&engine->alarms, &engine->review, engine->now + REVIEW_DELAY_MS,
                  review_resting_leaves, engine);
    }
}

static Verdict judge_held(SchedApp *member)
{
    Refusal refusal;
    if (!admit_parallel(member, &refusal)) {
        return refusal.kind == WAIT_PARALLEL_APPS ? VERDICT_LINE_STAYS : VERDICT_PARTY_STAYS;
    }
    activation_enter(member, STAGE_WAITING);
    return VERDICT_LEFT;
}

/* Whether, in every partition that the master could use, the leaf's own limit refuses it. */
static bool is_leaf_full_for(const SchedApp *member, Refusal *refusal)
{
    if (refusal->kind != WAIT_MASTER_LIMIT || member->master_ask == NULL) {
        return refusal->kind == WAIT_MASTER_LIMIT;
    }
    list_for_each (&member->master_ask->bids, Bid, in_ask, bid) {
        if (bid->claim != member->master_claim &&
            (member->engine->policy->admit_master(bid->claim, refusal) ||
             refusal->kind != WAIT_MASTER_LIMIT)) {
            return false;
        }
    }
    return true;
}

/*
 * Where a master counts only from its grant, room for one would let a whole line through, and all
 * but the first would be sent back. So a line advances by one for each step of granting. That keeps
 * the order as long as the one in front holds nothing, for then it is served before the others.
 */
static Verdict judge_waiting(SchedApp *member)
{
    Refusal refusal;
    if (!choice_of_master_partition(member, &refusal)) {
        return is_leaf_full_for(member, &refusal) ? VERDICT_LINE_STAYS : VERDICT_PARTY_STAYS;
    }
    set_stage(member, STAGE_ACTIVE);
    bool counts_later = member->engine->policy->counts_started_masters && !member->app->unmanaged;
    return counts_later && member->app->container_count == 0 ? VERDICT_LEFT_ALONE : VERDICT_LEFT;
}

/* One that is let through changes who shares the leaf, so those it has passed get another look. */
static void review_leaf(Engine *engine, Queue *leaf)
{
    bool any_left = false;
    do {
        any_left = lobby_review(&leaf->waiting, judge_waiting);
    } while (any_left && !engine->policy->counts_started_masters);
    link_remove(&leaf->in_review);
    if (leaf->waiting.count > 0) {
        list_append(any_left ? &engine->leaves_advancing : &engine->leaves_resting,
                    &leaf->in_review);
    }
}

void activation_run(Engine *engine)
{
    if (engine->held_due) {
        engine->held_due = false;
        lobby_review(&engine->held, judge_held);
    }
    list_for_each (&engine->leaves_advancing, Queue, in_review, leaf) {
        review_leaf_next(engine, leaf);
    }
    for (Queue *leaf; (leaf = list_first(&engine->leaves_due, Queue, in_review)) != NULL;) {
        engine_settle(engine);
        review_leaf(engine, leaf);
    }
}
