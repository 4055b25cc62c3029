#include "sched/queue_spec.h"

#include "core/hash.h"

#include <string.h>

static void clear_share(void *share)
{
    g_free(((ShareSpec *)share)->partition);
}

static void clear_user_weight(void *weight)
{
    g_free(((UserWeight *)weight)->user);
}

static void clear_priority_acl(void *acl)
{
    g_free(((PriorityAcl *)acl)->acl);
}

static GArray *owning_array(size_t element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, TRUE, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

QueueSpec *queue_spec_new(const QueueSpec *parent, const char *name)
{
    QueueSpec *spec = g_new(QueueSpec, 1);
    *spec = (QueueSpec){
        .name = g_strdup(name),
        .path = parent == NULL ? g_strdup(name) : g_strconcat(parent->path, ".", name, NULL),
        .is_leaf = true,
        .children = g_ptr_array_new_with_free_func((GDestroyNotify)queue_spec_free),
        .shares = owning_array(sizeof(ShareSpec), clear_share),
        .max_parallel_apps = NO_LIMIT,
        .largest_container = resource_filled(RESOURCE_MAX_AMOUNT),
        .min_user_percent = 100,
        .user_limit_factor = -1,
        .user_weights = owning_array(sizeof(UserWeight), clear_user_weight),
        .max_apps = NO_LIMIT,
        .max_children = NO_LIMIT,
        .max_creation_depth = QUEUE_MAX_DEPTH,
        .priority_acls = owning_array(sizeof(PriorityAcl), clear_priority_acl),
    };
    return spec;
}

static void free_fair(FairQueueSpec *fair)
{
    g_free(fair->maximum_setting);
    g_free(fair->running_apps_setting);
    g_free(fair->master_share_setting);
    g_free(fair);
}

void queue_spec_free(QueueSpec *spec)
{
    g_clear_pointer(&spec->fair, free_fair);
    g_free(spec->name);
    g_free(spec->path);
    g_free(spec->setting_prefix);
    g_ptr_array_unref(spec->children);
    g_array_unref(spec->shares);
    g_array_unref(spec->user_weights);
    g_free(spec->submit_acl);
    g_free(spec->admin_acl);
    g_array_unref(spec->priority_acls);
    g_strfreev(spec->accessible_labels);
    g_free(spec->default_label);
    g_free(spec->protection_setting);
    g_free(spec->intra_queue_opt_out_setting);
    g_free(spec);
}

ShareSpec *queue_spec_add_share(QueueSpec *spec, const char *partition)
{
    ShareSpec share = {.partition = g_strdup(partition), .master_fraction = 1};
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        share.maximum[type] = (Portion){PORTION_PERCENT, 100};
    }
    g_array_append_val(spec->shares, share);
    return &g_array_index(spec->shares, ShareSpec, spec->shares->len - 1);
}

FairQueueSpec *queue_spec_add_fair(QueueSpec *spec)
{
    spec->fair = g_new(FairQueueSpec, 1);
    *spec->fair = (FairQueueSpec){
        .weight = 1,
        .master_share = -1,
        .min_share_timeout_ms = TIME_NEVER,
        .fair_share_timeout_ms = TIME_NEVER,
    };
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        spec->fair->maximum[type] = (Portion){PORTION_ABSOLUTE, (double)RESOURCE_MAX_AMOUNT};
    }
    return spec->fair;
}

const ShareSpec *queue_spec_find_share(const QueueSpec *spec, const char *partition)
{
    for (guint i = 0; i < spec->shares->len; i++) {
        const ShareSpec *share = &g_array_index(spec->shares, ShareSpec, i);
        if (strcmp(share->partition, partition) == 0) {
            return share;
        }
    }
    return NULL;
}

QueuePlan *queue_plan_new(void)
{
    QueuePlan *plan = g_new(QueuePlan, 1);
    *plan = (QueuePlan){
        .legacy_mode = true,
        .max_apps = NO_LIMIT,
        .apps_to_divide = NO_LIMIT,
        .user_parallel_apps = NO_LIMIT,
        .parallel_apps_by_user = string_table_new(g_free, NULL),
        .stopped_paths = string_table_new(g_free, NULL),
        .heartbeat_budget = NO_LIMIT,
        .off_switch_budget = NO_LIMIT,
    };
    label_plan_init(&plan->labels);
    return plan;
}

void queue_plan_free(QueuePlan *plan)
{
    g_clear_pointer(&plan->root, queue_spec_free);
    g_hash_table_unref(plan->parallel_apps_by_user);
    g_hash_table_unref(plan->stopped_paths);
    label_plan_clear(&plan->labels);
    if (plan->free_source != NULL) {
        plan->free_source(plan->source);
    }
    g_free(plan);
}

Protection queue_spec_inner_protection(const QueueSpec *spec)
{
    if (spec->preemption_disabled && !spec->intra_queue_opt_out) {
        return (Protection){true, spec->protection_setting};
    }
    return (Protection){spec->intra_queue_opt_out, spec->intra_queue_opt_out_setting};
}
