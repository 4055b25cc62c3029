/* All the bids of one size and selector, so that room which appears is compared with each of those
 * once, and a full cluster is known to be full without a look at any bid. */
#pragma once

#include "sched/engine/room.h"

struct Shape {
    Resource size;
    Selector *selector;
    int references;
    int ready_count;
    bool fits_nowhere; /* as of the last look, and no fitting room has appeared since */
    SchedNode *found;  /* by that look, which holds while Partition.room_changes is the next */
    uint64_t found_at;
    List wanting;      /* of Bid.in_shape: parked UNTIL_ROOM_NOW */
    List parked;       /* and UNTIL_ROOM_TO_KEEP */
    List reservations; /* of Reservation.in_shape */
    Link in_partition;
    Link in_hopeful;
    Link in_movable;
};

Shape *shape_acquire(Selector *selector, const Resource *size);
void shape_release(Shape *shape);

/* One more of its bids is ready, or one fewer. */
void shape_count_ready(Shape *shape, int change);

/* Whether room for it would be news. */
bool shape_awaits_room(const Shape *shape);

/* A node has come to have room for it. */
void shape_gains_room(Shape *shape);

/* The best node that could take a container of this shape now, or NULL. */
SchedNode *shape_find_room(Shape *shape);

/* Whether any node could take a container for any ready bid. */
bool shape_any_fits(Partition *partition);
