/* A host or a rack. It exists while it has nodes or is wished for. */
#pragma once

#include "sched/engine/engine.h"

typedef struct Place {
    char *name; /* a rack's begins with a slash */
    Engine *engine;
    int references;
    List nodes;    /* a host's, of SchedNode.on_host */
    List shelves;  /* a rack's, of Shelf.in_rack */
    List sleeping; /* of Wish.link: those that have found no room here */
} Place;

Place *place_acquire(Engine *engine, const char *name);
void place_release(Place *place);
bool place_is_rack(const Place *place);
