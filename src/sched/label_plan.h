/* What the configuration says of labels. Which labels exist is not configured: see cluster.h. */
#pragma once

#include <glib.h>

typedef enum {
    LABELS_OFF,     /* yarn.node-labels.enabled is false: there are none */
    LABELS_IGNORED, /* nodes may have them, but the Fair Scheduler has not been told to use them */
    LABELS_ON,
} LabelMode;

typedef struct {
    char *name;
    char **members; /* at least one; they need not exist */
} LabelMerge;

/* No name is in two merges, or in a merge and a tag, or a merge and also a member or a tag. */
typedef struct {
    LabelMode mode;
    GPtrArray *merges;          /* of LabelMerge */
    GHashTable *merges_by_name; /* -> LabelMerge, as is the next */
    GHashTable *merges_by_member;
    GHashTable *tags; /* a set, which owns its names */
    /* yarn.node-labels.exclusive-enforced-partitions, as the last: an application with one of these
     * as its expression has it on all its asks, and no other application has it on any. */
    GHashTable *enforced;
} LabelPlan;

void label_plan_init(LabelPlan *plan);
void label_plan_clear(LabelPlan *plan);

/* Copies the name and the NULL-terminated members. */
void label_plan_add_merge(LabelPlan *plan, const char *name, const char *const *members);

/* NULL if there is none. */
const LabelMerge *label_plan_find_merge(const LabelPlan *plan, const char *name);
