/* The labels that exist, and those that administrators have given to hosts and to single nodes. */
#pragma once

#include "proto/admin.pb-c.h"
#include "sched/labels/catalogue.h"

enum {
    WHOLE_HOST = 0, /* as a port: every node of the host that has no entry of its own */
};

/* The values are the codes of Hadoop's edit log. */
typedef enum {
    LABELS_ADD = 0,
    LABELS_ASSIGN = 1,
    LABELS_REMOVE = 2,
    LABEL_CHANGE_KINDS,
} LabelChangeKind;

/* An administrator's request, which is also a record of the store. */
typedef struct {
    LabelChangeKind kind;
    union {
        void *message;
        Pb__AddLabelsRequest *add;
        Pb__RelabelRequest *assign;
        Pb__RemoveLabelsRequest *remove;
    };
} LabelChange;

const ProtobufCMessageDescriptor *label_change_type(LabelChangeKind kind);

typedef struct {
    char *host;
    int port;
    char **labels; /* in order; none only where a node is excepted from its host's */
} Assignment;

/* A GCompareDataFunc: by host, and then by port. */
int assignment_compare(gconstpointer a, gconstpointer b, void *unused);

typedef struct {
    GTree *labels;      /* name -> NodeLabel */
    GTree *assignments; /* a set of Assignment */
    int plural_count;   /* of the assignments that have more than one label */
} LabelTable;

LabelTable *label_table_new(void);
LabelTable *label_table_copy(const LabelTable *table);
void label_table_free(LabelTable *table); /* NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabelTable, label_table_free)

#define label_tree_for_each(tree, entry)                                 \
    for (GTreeNode * (entry) = g_tree_node_first(tree); (entry) != NULL; \
         (entry) = g_tree_node_next(entry))

/* Every label and node of the change has a name. A label that exists stays as it is. */
void label_table_apply(LabelTable *table, const LabelChange *change);

/* Leaves out labels that do not exist. For WHOLE_HOST, the host's nodes lose their own entries. */
void label_table_assign(LabelTable *table, const char *host, int port, const char *const *labels,
                        size_t count);

/* Those of the node, or else of its host; and then NULL. They hold until the next change. */
const char *const *label_table_find(const LabelTable *table, const char *host, int port);
