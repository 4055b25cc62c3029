/* Where a bid is served: its ask's wishes, their delays, and its application's blacklist. */
#pragma once

#include "sched/engine/admission.h"

typedef enum {
    LOCAL_TO_HOST,
    LOCAL_TO_RACK,
    OFF_SWITCH,
} Locality;

typedef struct {
    enum {
        PLACED_NOWHERE,
        PLACED_NOW,
        PLACED_LATER, /* the node is to be reserved */
    } outcome;
    SchedNode *node;
    Locality locality;
    Parking wait; /* for PLACED_NOWHERE */
} Placement;

/* Wishes that find no room go to sleep, and the ask's locality delay starts. */
Placement placement_find(Bid *bid, bool may_reserve);

/* Whether the ask, its labels and its application's blacklist allow the node to be kept for it. */
bool placement_keeps(const Bid *bid, const SchedNode *node);

/* To be called after a grant. */
void placement_note_grant(Ask *ask, Locality locality);

/* Whether placement_find() would say PLACED_NOW, and if not, why. It changes nothing. */
bool placement_explain(const Bid *bid, Refusal *refusal);
