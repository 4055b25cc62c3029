/* An application in the engine: its queue, its user, and what it has in each partition. */
#pragma once

#include "sched/engine/room.h"

enum {
    APP_MAX_EXPRESSIONS = 1000
};

/* One application in one partition. It is made when first needed. */
typedef struct Claim {
    Contender contender; /* its `ready` is of Bid.place */
    SchedApp *member;
    Partition *partition;
    UserShare *user;
    Resource used;     /* by containers */
    Resource change;   /* what evictions will add to that, or take from it */
    Hunger hunger;     /* for its fair share */
    bool is_asked_for; /* the application has wanted it, and not only borrowed there */
    bool in_headroom;  /* an ask has been able to use the partition without borrowing */
    Link in_member;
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
    bool master_started; /* it has a container, if only on a node that is not back yet */
    bool master_counted; /* against the master limits */
    int doomed_count;    /* of its containers */
    Link in_queue;
    struct Party *party; /* in a lobby, unless it is active */
    HeapItem in_party;

    char *label;         /* for asks that have none; may be NULL */
    GHashTable *routes;  /* a set: it keeps all that its master has asked for */
    Route *master_route; /* for an unmanaged one, where its master counts */
    Claim *master_claim; /* where its master runs, or is to; it counts against the limits there */
    const Container *master; /* or NULL */
    Ask *master_ask;         /* until that has been met */
    GArray *master_lines;    /* of AskLine, whose places it owns: kept for later attempts */

    List claims; /* of Claim.in_member */
    List asks;   /* of Ask.in_member */
    GHashTable *asks_by_key;
    int line_count;             /* asks and wishes */
    GHashTable *avoided;        /* a set of hosts and racks: the master's blacklist */
    GHashTable *master_avoided; /* a set of hosts on which its masters have failed */
};

/* Sets app->sched, and app->queue. The application's priority and master size must be set. */
SchedApp *member_join(Engine *engine, App *app, Queue *queue, Route *master_route);

/* The application must hold no container. Its asks go with it. */
void member_leave(SchedApp *member);

/* Takes its containers and asks along. It stays as far activated as it was. */
void member_move(SchedApp *member, Queue *queue);

void member_set_priority(SchedApp *member, int32_t priority);

/* Keeps the route for as long as the application lives. */
void member_keep_route(SchedApp *member, Route *route);

/* Finds or makes it. */
Claim *member_claim(SchedApp *member, Partition *partition);

/* From now on its master counts in this claim's partition. */
void member_bind_master(SchedApp *member, Claim *claim);

/* Its master has got a container, or no longer has one. */
void member_note_master(SchedApp *member, bool started);

/* Removes what a leaf's applications and users have for obsolete partitions, which is empty. */
void member_drop_obsolete(Queue *leaf);

/* Reads the weights of a leaf's users from its spec again. */
void member_reweigh_users(Queue *leaf);
