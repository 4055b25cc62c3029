#include "sched/engine/refresh.h"

#include "core/hash.h"
#include "sched/engine/member.h"
#include "sched/engine/queue_tree.h"
#include "sched/policy.h"

/* What a new plan makes of the queues that exist. It is worked out before anything changes. */
typedef struct {
    const Policy *policy;
    const QueuePlan *plan;
    GHashTable *configured; /* path -> the plan's spec */
    GHashTable *derived;    /* Queue -> its new spec, for dynamic ones that stay so */
} Change;

static void index_specs(GHashTable *by_path, QueueSpec *spec)
{
    g_hash_table_insert(by_path, spec->path, spec);
    for (guint i = 0; i < spec->children->len; i++) {
        index_specs(by_path, spec->children->pdata[i]);
    }
}

static bool is_stopped(const Change *change, const Queue *queue)
{
    return queue != NULL &&
           (queue->spec->stopped ||
            g_hash_table_contains(change->plan->stopped_paths, queue->spec->path) ||
            is_stopped(change, queue->parent));
}

static bool may_stay_dynamic(const Change *change, const Queue *queue)
{
    return queue->is_dynamic || change->policy->keeps_dropped_queues;
}

/* `deed` completes "queue X cannot ...". */
static bool check_retired(const Change *change, const Queue *queue, const char *deed,
                          GError **error)
{
    if (!may_stay_dynamic(change, queue) && !is_stopped(change, queue)) {
        return fail(error, ERROR_CONFIG,
                    "queue %s cannot %s while it is RUNNING: first set %sstate to STOPPED",
                    queue->spec->path, deed, queue->spec->setting_prefix);
    }
    return queue->app_count == 0 ||
           fail(error, ERROR_CONFIG,
                "queue %s cannot %s while it has applications (%d): let them end, or move them",
                queue->spec->path, deed, queue->app_count);
}

static bool check_conversion(const Change *change, const Queue *queue, const QueueSpec *next,
                             GError **error)
{
    if (queue->spec->is_leaf && !next->is_leaf) {
        return check_retired(change, queue, "become a parent", error);
    }
    return change->policy->admit_change == NULL || change->policy->admit_change(queue, next, error);
}

/* `parent` is the new spec of the queue's parent. */
static bool prepare(Change *change, const Queue *queue, const QueueSpec *parent, GError **error)
{
    const QueueSpec *next = g_hash_table_lookup(change->configured, queue->spec->path);
    if (next == NULL && may_stay_dynamic(change, queue) && !parent->is_leaf) {
        next = change->plan->derive(change->plan, parent, queue->spec->name, queue->spec->is_leaf,
                                    error);
        if (next == NULL) {
            return false;
        }
        g_hash_table_insert(change->derived, (void *)queue, (void *)next);
    } else if (next == NULL) {
        return check_retired(change, queue, "be removed", error);
    } else if (!check_conversion(change, queue, next, error)) {
        return false;
    }
    list_for_each (&queue->children, Queue, in_parent, child) {
        if (!prepare(change, child, next, error)) {
            return false;
        }
    }
    return true;
}

/* Adds the configured children that are new, and puts all in the file's order. */
static void arrange_children(Engine *engine, Queue *queue)
{
    const GPtrArray *specs = queue->spec->children;
    for (guint i = 0; i < specs->len; i++) {
        const QueueSpec *spec = specs->pdata[i];
        Queue *child = g_hash_table_lookup(engine->queues_by_path, spec->path);
        if (child == NULL) {
            queue_tree_add(engine, queue, spec, false);
        } else {
            list_append(&queue->children, &child->in_parent);
        }
    }
}

static void apply(Engine *engine, Change *change, Queue *queue)
{
    void *next = g_hash_table_lookup(change->configured, queue->spec->path);
    bool is_dynamic =
        next == NULL && g_hash_table_steal_extended(change->derived, queue, NULL, &next);
    if (next == NULL) {
        queue_tree_remove(engine, queue);
        return;
    }
    queue_tree_respecify(engine, queue, next, is_dynamic);
    member_reweigh_users(queue);
    list_for_each (&queue->children, Queue, in_parent, child) {
        apply(engine, change, child);
    }
    arrange_children(engine, queue);
}

bool engine_refresh(Engine *engine, QueuePlan *plan, GError **error)
{
    g_autoptr(QueuePlan) owned = plan;
    if (plan->policy != engine->plan->policy) {
        return fail(error, ERROR_CONFIG,
                    "yarn.resourcemanager.scheduler.class cannot change without a restart");
    }
    if ((plan->labels.mode == LABELS_OFF) != (engine->plan->labels.mode == LABELS_OFF)) {
        return fail(error, ERROR_CONFIG,
                    "yarn.node-labels.enabled cannot change without a restart");
    }
    g_autoptr(GHashTable) configured = string_table_new(NULL, NULL);
    g_autoptr(GHashTable) derived =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)queue_spec_free);
    Change change = {engine->policy, plan, configured, derived};
    index_specs(configured, plan->root);
    if (!catalogue_check_plan(&engine->catalogue, &plan->labels, error) ||
        !prepare(&change, engine->root, plan->root, error)) {
        return false;
    }
    apply(engine, &change, engine->root);
    /*
     * Running containers were sized by the calculator, so it stays until a restart, as in Hadoop.
     */
    plan->counts_every_type = engine->plan->counts_every_type;
    queue_plan_free(engine->plan);
    engine->plan = g_steal_pointer(&owned);
    engine->catalogue.plan = &plan->labels;
    engine_reconsider(engine);
    return true;
}
