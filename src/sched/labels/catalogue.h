/* What names mean: the labels that exist, and what the plan's merges and tags make of them. */
#pragma once

#include "sched/labels/expression.h"
#include "sched/queue_spec.h"

enum {
    LABEL_MAX_COUNT = 1000
};

typedef struct {
    const char *name;
    bool exclusive;
} NodeLabel;

typedef struct {
    const LabelPlan *plan;
    GTree *labels; /* name -> NodeLabel */
} Catalogue;

typedef enum {
    NAME_UNKNOWN,
    NAME_DEFAULT, /* DEFAULT_PARTITION_NAME */
    NAME_LABEL,
    NAME_TAG, /* a label that exists, and is a tag */
    NAME_MERGE,
} NameKind;

void catalogue_init(Catalogue *catalogue, const LabelPlan *plan);
void catalogue_clear(Catalogue *catalogue);

/* Adding a label that exists, or removing one that does not, does nothing. */
void catalogue_add(Catalogue *catalogue, const NodeLabel *label);
void catalogue_remove(Catalogue *catalogue, const char *name);

const NodeLabel *catalogue_find(const Catalogue *catalogue, const char *name);
NameKind catalogue_kind_of(const Catalogue *catalogue, const char *name);

/* Fails with ERROR_BAD_LABEL, and says which merges and labels there are. */
bool catalogue_refuse_unknown(const Catalogue *catalogue, const char *name, GError **error);

/* The name of the partition that a name stands for; "" for the default one. NULL for a tag and for
 * an unknown name. */
const char *catalogue_partition_of(const Catalogue *catalogue, const char *name);

/* That of the first of a node's NULL-terminated labels that is not a tag; or "". */
const char *catalogue_partition_of_node(const Catalogue *catalogue, const char *const *labels);

/* Of NodeLabel: every partition but the default one. The names are the catalogue's. */
GArray *catalogue_partitions(const Catalogue *catalogue);

/* Whether the plan could be put in force with the labels that exist. */
bool catalogue_check_plan(const Catalogue *catalogue, const LabelPlan *plan, GError **error);
