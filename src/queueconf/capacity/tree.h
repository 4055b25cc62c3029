/* The queues that the file lists, from the root down. */
#pragma once

#include "queueconf/capacity/source.h"
#include "sched/queue_spec.h"

typedef struct {
    QueueSpec *root;     /* the caller's to free */
    GHashTable *by_path; /* of QueueSpec */
    GHashTable *by_name; /* of QueueSpec; NULL where several have the name */
} Tree;

/* Always gives a tree, as much of it as can be made out; what is wrong becomes findings. */
Tree tree_read(const Pass *pass);

/* Frees the tables, and leaves the queues. */
void tree_clear(Tree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tree, tree_clear)
