/* One application, from its submission to its end, and the life of each of its masters. */
#pragma once

#include "sim/stages.h"

/* It is its App.edge until the application ends. */
struct Actor {
    Player *player;
    const AppGroup *group;
    AppOutcome *record;
    App *app;
    Waiter waiter; /* which has its queue */
    Stages *stages;

    Node *master_node; /* while a master holds a container */
    int64_t master_started;
    bool is_registered;
    Alarm alarm;    /* the master's start-up, and then the end of the time that it lasts */
    Alarm lifetime; /* its queue's, so that the simulation is not given up before it */
    Link in_player;
    Link in_due;
};

ClusterListener actor_listener(void);

/* `key` is the copy's; see sim/draw.h. */
void actor_submit(Player *player, const AppGroup *group, int copy, uint64_t key);

/* Has its master call the cluster before time goes on. */
void actor_wake(Actor *actor);
void actor_take_turn(Actor *actor);

/* The books' entries for one of its containers. `sign` is 1 at its start and -1 at its end. */
void actor_hold(Actor *actor, Node *node, const Resource *size, int sign);
void actor_note_grant(Actor *actor, bool is_master, int64_t asked);
void actor_note_loss(Actor *actor, Loss loss, bool is_master, const Resource *size,
                     int64_t started);

/* For one that has not ended when the simulation does. */
void actor_abandon(Actor *actor);
