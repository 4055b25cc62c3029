/* Which label expression counts: an ask's own, else its application's, else its queue's. */
#pragma once

#include "sched/cluster/state.h"
#include "sched/engine/route.h"

/*
 * The route of an ask, checked for the leaf. A NULL label is none, while an empty one asks for the
 * default partition. `leaf` may be NULL. The caller releases the route.
 */
Route *routing_resolve(Engine *engine, const Queue *leaf, const char *app_label,
                       const char *ask_label, GError **error);

/* The same for an application's ask. The application keeps the route. */
Route *routing_of_ask(SchedApp *member, const char *label, GError **error);
