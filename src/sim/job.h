/* One application, from its submission to its end, and the life of each of its masters. */
#pragma once

#include "sim/tasks.h"

/* It is its App.edge until the application ends. */
struct Job {
    Player *player;
    const AppGroup *group;
    AppOutcome *record;
    App *app;
    Waiter waiter; /* which has its queue */
    Tasks *tasks;

    Node *master_node; /* while a master holds a container */
    int64_t master_started;
    bool is_registered;
    Alarm alarm;    /* the master's start-up, and then the end of the time that it lasts */
    Alarm lifetime; /* its queue's, so that the simulation is not given up before it */
    Link in_player;
    Link in_due;
};

ClusterListener job_listener(void);

/* `key` is the copy's; see sim/draw.h. */
void job_submit(Player *player, const AppGroup *group, int copy, uint64_t key);

/* Has its master call the cluster before time goes on. */
void job_wake(Job *job);
void job_take_turn(Job *job);

/* The books' entries for one of its containers. `sign` is 1 at its start and -1 at its end. */
void job_hold(Job *job, Node *node, const Resource *size, int sign);
void job_note_grant(Job *job, bool is_master, int64_t asked);
void job_note_loss(Job *job, Loss loss, bool is_master, const Resource *size, int64_t started);

/* For one that has not ended when the simulation does. */
void job_abandon(Job *job);
