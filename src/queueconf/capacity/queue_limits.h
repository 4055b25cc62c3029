/* A queue's limits on containers, users and applications. */
#pragma once

#include "queueconf/capacity/draft.h"

/* The spec's shares have been read. */
void limits_read(const Draft *draft);

/* Gives `leaf` the limits on users and on the number of applications that `from`'s settings say. */
void limits_read_for_leaf(const Draft *from, QueueSpec *leaf);
