#include "sched/label_plan.h"

#include "core/hash.h"

static void free_merge(void *data)
{
    LabelMerge *merge = data;
    g_free(merge->name);
    g_strfreev(merge->members);
    g_free(merge);
}

void label_plan_init(LabelPlan *plan)
{
    *plan = (LabelPlan){
        .merges = g_ptr_array_new_with_free_func(free_merge),
        .merges_by_name = string_table_new(NULL, NULL),
        .merges_by_member = string_table_new(NULL, NULL),
        .tags = string_table_new(g_free, NULL),
        .enforced = string_table_new(g_free, NULL),
    };
}

void label_plan_clear(LabelPlan *plan)
{
    g_hash_table_unref(plan->merges_by_name);
    g_hash_table_unref(plan->merges_by_member);
    g_hash_table_unref(plan->tags);
    g_hash_table_unref(plan->enforced);
    g_ptr_array_unref(plan->merges);
}

void label_plan_add_merge(LabelPlan *plan, const char *name, const char *const *members)
{
    LabelMerge *merge = g_new(LabelMerge, 1);
    *merge = (LabelMerge){g_strdup(name), g_strdupv((char **)members)};
    g_ptr_array_add(plan->merges, merge);
    g_hash_table_insert(plan->merges_by_name, merge->name, merge);
    for (char **member = merge->members; *member != NULL; member++) {
        g_hash_table_insert(plan->merges_by_member, *member, merge);
    }
}

const LabelMerge *label_plan_find_merge(const LabelPlan *plan, const char *name)
{
    return g_hash_table_lookup(plan->merges_by_name, name);
}
