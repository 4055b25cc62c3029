/*
 * Where an ask's containers are wanted. A wish that finds no room sleeps at its place until room
 * appears there, so an ask that names thousands of hosts does not try them all for each grant.
 */
#pragma once

#include "sched/engine/demand.h"

typedef struct {
    Ask *ask;
    Place *place;
    int32_t count;
    int32_t taken; /* since the count was given */
    bool usable;   /* false for a rack that is named only because a strict host is on it */
    Link link;     /* while it is wanted: in its ask's open list, or asleep at its place */
} Wish;

/* Applies a line that names a host or a rack. */
void wish_set(Ask *ask, const AskLine *line);

void wish_clear_all(Ask *ask);

/* A container has been granted on `node` (+1), or that grant has been undone (-1). */
void wish_count_grant(Ask *ask, const SchedNode *node, int change);

void wish_sleep(Wish *wish);

/* Has the wishes that sleep at a place looked at again, and wakes their asks. */
void wish_wake_at(Place *place);

/* Has all of an ask's wishes looked at again. */
void wish_reopen_all(Ask *ask);

/* Whether a container is wanted on the node's host or rack. */
bool wish_covers(const Ask *ask, const SchedNode *node);

/*
 * Whether the query finds a node on any wanted rack, or else host. It looks at sleeping ones too.
 */
bool wish_any_has_room(const Ask *ask, bool on_racks, const RoomQuery *query);
