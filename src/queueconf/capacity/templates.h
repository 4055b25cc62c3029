/* Queues that are made on demand, from the templates of either generation. */
#pragma once

#include "queueconf/capacity/draft.h"

/* A QueuePlan's `derive`. */
QueueSpec *templates_derive(const QueuePlan *plan, const QueueSpec *parent, const char *name,
                            bool is_leaf, GError **error);

/* Tries the templates of a configured parent, whose children have been read. */
void templates_check(const Draft *parent);

/* Where flexible templates are found: `parent`'s path, then that with ever more "*". */
GPtrArray *templates_paths(const Pass *pass, const QueueSpec *parent);
