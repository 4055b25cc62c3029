/*
 * Before its asks are served, an application passes the limits on parallel applications and then
 * those on masters. One that is refused does not hold up those behind it.
 */
#pragma once

#include "sched/engine/member.h"

/* Counts the application in its queue at `stage`, or takes it out of every count. */
void activation_enter(SchedApp *member, Stage stage);
void activation_exit(SchedApp *member);

/* Its master, or its next one, has to pass the master limits anew. */
void activation_restart(SchedApp *member);

/* The partitions that its master could use may have changed. */
void activation_follow_route(SchedApp *member);

/* Its priority has changed. */
void activation_requeue(SchedApp *member);

/* SchedApp.asking has changed. */
void activation_note_asking(SchedApp *member);

/* Any limit may have moved, or any on masters. */
void activation_review_all(Engine *engine);
void activation_review_masters(Engine *engine);

/*
 * A master limit follows what the queue could reach, and so moves with every container that ends
 * anywhere. Those changes are gathered, and looked at together a moment later.
 */
void activation_review_soon(Engine *engine);

/* Lets through whoever has become admissible, or the first of them. */
void activation_run(Engine *engine);

/* Whether activation_run() is to be called again before the next bid is served. */
static inline bool activation_is_unfinished(const Engine *engine)
{
    return !list_is_empty(&engine->leaves_advancing);
}
