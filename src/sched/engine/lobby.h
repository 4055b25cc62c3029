/*
 * Applications that wait at a limit, in order of priority and then age:
 *
 *   a lobby -> lines of those who need the same -> each user's party -> applications
 *
 * A limit of a queue says the same to a whole line, and one of a user to a whole party. So a review
 * asks only about the first of each, however many stand behind it.
 */
#pragma once

#include "sched/engine/engine.h"

/* All that the limits look at, but the user. Members that they ignore are left zero. */
typedef struct {
    const Queue *leaf;
    Resource master_size;
    const Route *master_route;
    const Partition *partition;
    bool is_unmanaged;
    bool is_asking;
} Need;

/* The application leaves any lobby that it was in. */
void lobby_enter(Heap *lobby, SchedApp *member, const Need *need);
void lobby_leave(SchedApp *member);

typedef enum {
    VERDICT_LEFT,       /* it has been let through, and is no longer in the lobby */
    VERDICT_LEFT_ALONE, /* the same, and the rest of its line is to stay for now */
    VERDICT_PARTY_STAYS,
    VERDICT_LINE_STAYS,
} Verdict;

/* It may take no other application out of the lobby, and put none in. */
typedef Verdict LobbyJudge(SchedApp *member);

/* Goes through the lobby in order. Returns whether anyone has left. */
bool lobby_review(Heap *lobby, LobbyJudge *judge);
