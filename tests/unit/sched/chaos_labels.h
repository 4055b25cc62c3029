/*
 * Random labels, and a second opinion on where an expression holds that shares no code with Weft.
 */
#pragma once

#include "sched/chaos.h"

/*
 * An ask's expression follows from its priority, so that a container shows what it was asked with.
 */
enum {
    CHAOS_EXPRESSION_COUNT = 12
};

/* NULL for the first few. */
const char *chaos_expression(int index);

/* Whether the expression selects the node. For none that includes the nodes that it may borrow. */
bool chaos_selects(const Rig *rig, int index, const Node *node);

/* Words for new merges and tags. */
const char *chaos_new_merges(Chaos *chaos);

/* Adds the labels that do not exist, or removes one. */
void chaos_add_labels(Chaos *chaos);
void chaos_remove_label(Chaos *chaos);

/* Such as "x&t", or "" for none. */
const char *chaos_any_labels(Chaos *chaos);
void chaos_relabel(Chaos *chaos, Node *node);
