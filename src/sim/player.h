/*
 * The state that the parts of a simulation share. It is of no use outside this folder.
 *
 *   sim        the loop of moments          arrivals   when applications come
 *   machines   the nodes                    actor      an application, and its master's life
 *   stages     what a master asks and runs  reasons    why things wait
 *   calendar   the ends of tasks            watch      whether it goes anywhere
 *   draw       chance
 *
 * The cluster's listener may send no event, so it only notes who has to take a turn.
 */
#pragma once

#include "sched/report.h"
#include "sim/books.h"
#include "sim/calendar.h"
#include "sim/sim.h"
#include "sim/watch.h"

/* The cluster's time at the start. To the cluster, 0 means that something has not happened. */
#define PLAYER_EPOCH_MS INT64_C(1000000000000)

typedef struct {
    const Conf *conf;
    const Workload *workload;
    Cluster *cluster;
    Books *books;
    Outcome *outcome;
    AppOutcome *apps;               /* the outcome's */
    int places[RESOURCE_MAX_TYPES]; /* of the workload's types among the configuration's */

    int64_t now;
    Alarms alarms;      /* whose context is the player */
    Calendar *calendar; /* for the ends of tasks */
    Watch watch;
    SimProgress progress;
    Arena *scratch; /* for one call to the cluster */

    struct Arrivals *arrivals;
    struct Machines *machines;
    struct Reasons *reasons;
    List actors; /* of Actor.in_player: those that have not ended */
    List due;    /* of Actor.in_due: they have to take a turn before time goes on */
    int started_apps;
} Player;

static inline int64_t player_time(const Player *player)
{
    return PLAYER_EPOCH_MS + player->now;
}

/* One of the workload's sizes, as the cluster has it. */
static inline Resource player_size(const Player *player, const Resource *size)
{
    Resource placed = {0};
    for (int type = 0; type < player->workload->types.count; type++) {
        placed.amount[player->places[type]] = size->amount[type];
    }
    return placed;
}
