/* An application's place in a leaf queue. */
#pragma once

#include "sched/engine/room.h"

/* One application in one partition. Its contender orders its asks there. */
typedef struct {
    Contender contender; /* its `ready` is of Ask.place */
    SchedApp *member;
    UserShare *user;
    Resource used; /* by containers */
} Claim;

typedef enum {
    STAGE_HELD,    /* over a limit on parallel applications */
    STAGE_WAITING, /* over a limit on masters */
    STAGE_ACTIVE,  /* its asks are served */
} Stage;

struct SchedApp {
    App *app;
    Engine *engine;
    Queue *queue;
    User *user;
    uint64_t serial; /* by age */
    Stage stage;
    bool asking;         /* counted among its user's asking applications */
    bool master_started; /* it has a container */
    bool master_counted; /* against the master limits */
    Link in_queue;
    Link in_wait;

    Partition *partition;        /* for asks that name none */
    Partition *master_partition; /* where its master counts against the limits */
    GArray *master_lines;        /* of AskLine, whose places it owns: kept for later attempts */

    List asks; /* of Ask.in_member */
    GHashTable *asks_by_key;
    int line_count;             /* asks and wishes */
    GHashTable *avoided;        /* a set of hosts and racks: the master's blacklist */
    GHashTable *master_avoided; /* a set of hosts on which its masters have failed */
    Claim claims[];             /* by partition */
};

/* Sets app->sched, and app->queue. The application's priority and master size must be set. */
SchedApp *member_join(Engine *engine, App *app, Queue *queue, Partition *master_partition);

/* The application must hold no container. Its asks go with it. */
void member_leave(SchedApp *member);

/* Takes its containers and asks along. It stays as far activated as it was. */
void member_move(SchedApp *member, Queue *queue);

void member_set_priority(SchedApp *member, int32_t priority);

/* Reads the weights of a leaf's users from its spec again. */
void member_reweigh_users(Queue *leaf);
