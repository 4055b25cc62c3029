/*
 * A cluster whose nodes and masters keep their own state, and reach it only over a seeded network.
 *
 * network.c carries the calls. host.c is a NodeManager, master.c an application master, and
 * manager.c the daemon's side of both protocols. witness.c sees all of them, and says what must
 * hold. Every message and peer lies in World.arena, so that a late message finds its addressee.
 */
#pragma once

#include "model/exchange.h"
#include "sched/chaos.h"

enum {
    WORLD_MAX_HOSTS = 6,
    WORLD_MAX_JOBS = 12,
    /* Short, so that a run of a few seconds sees each of them pass. */
    WORLD_NODE_EXPIRY_MS = 4000,
    WORLD_MASTER_EXPIRY_MS = 5000,
    WORLD_CONTAINER_EXPIRY_MS = 3000,
    WORLD_SETTLE_MS = 2500,
};

typedef struct World World;
typedef struct Peer Peer;
typedef struct Host Host;
typedef struct Master Master;

/* ---- The network ---- */

/* Answers a request, or with NULL does not. A stale one is a late copy: its caller has moved on. */
typedef const void *Serve(World *world, const void *request, bool is_stale);
typedef void Accept(Peer *peer, const void *reply);

/* Whoever calls. It has one call under way at most, and takes only the first reply to that. */
struct Peer {
    World *world;
    void (*wake)(Peer *peer); /* at the time that it set, or when its call has timed out */
    Alarm timer;
    uint32_t call; /* counts its calls */
    uint32_t step; /* counts the calls that are not resends */
    int64_t cut_until;
};

/* Of each hundred messages. */
typedef struct {
    int lost;
    int repeated;
    int delayed;
} Weather;

/* A call to the ResourceManager is lost if that restarts meanwhile; one to a node is not. */
void net_call_manager(Peer *peer, Serve *serve, const void *request, Accept *accept);
void net_call_host(Peer *peer, Serve *serve, const void *request, Accept *accept);

/* Both give up the call that is under way. */
void net_sleep(Peer *peer, int64_t ms);
void net_hang_up(Peer *peer);

/* Lets time pass. */
void net_run(World *world, int64_t ms);

/* ---- What the peers pass around ---- */

typedef struct {
    AppId id;
    int index;
    bool has_labelled_master;
    /* The manager's. */
    Exchange exchange; /* of its present attempt */
    bool has_unregistered;
    /* The witness's. */
    const void *last_new_call;
    bool is_confused; /* a stale call of its master has taken effect */
} Job;

/* A container, as it was granted. */
typedef struct {
    ContainerId id;
    Job *job;
    Host *host;
    ContainerTerms terms;
    bool is_master;
    /* The witness's. */
    int64_t delivered;
    int64_t first_listed; /* or 0 */
    int32_t exit_status;  /* on its node */
    bool is_taken;        /* by the master that it was granted to */
    bool is_released;
    bool is_owed;   /* the present ResourceManager has to report its end */
    Master *holder; /* which waits for that end */
} Token;

/* One container in a message. Which members count depends on the list that it is in. */
typedef struct {
    Token *token;
    Resource size;
    int32_t version;
    int32_t exit_status;
    bool has_ended;
    bool has_grown;
} Entry;

typedef struct {
    Entry *at;
    size_t count;
} Entries;

typedef struct {
    Host *host;
    int32_t response_id;
    bool is_healthy;
    Entries containers;
    uint32_t jobs; /* a bit for each that it keeps something for */
} HostRequest;

typedef struct {
    enum {
        HOST_GO_ON,
        HOST_RESYNC,
        HOST_SHUT_DOWN
    } action;
    int32_t response_id;
    int64_t epoch;
    Entries stop;
    Entries forget;
    Entries resize;
    uint32_t ended_jobs;
} HostReply;

typedef struct {
    Job *job;
    AttemptId attempt;
    int32_t response_id;
    MasterCall call;
} MasterRequest;

typedef struct {
    enum {
        MASTER_GO_ON,
        MASTER_REFUSED,
        MASTER_OUT_OF_SEQUENCE, /* response_id is the one to go on from */
        MASTER_NOT_REGISTERED,
        MASTER_UNWANTED,
    } action;
    int32_t response_id;
    int64_t epoch;
    Entries granted;
    Entries inherited;
    Entries ended;
    Entries resized;
    Entries warned;
} MasterReply;

/* ---- Nodes ---- */

/* A container on its node. */
typedef struct {
    Entry entry;
    Master *master; /* that runs in it, or NULL */
    bool is_orphan; /* its application has ended */
    bool is_reported;
    bool is_doomed;
    Alarm exit;
    Link link;
} Process;

struct Host {
    Peer peer;
    const char *name;
    const char *rack;
    Resource capacity;
    enum {
        HOST_DOWN,
        HOST_REGISTERING,
        HOST_REGISTERED
    } state;
    bool is_sick;
    int64_t epoch; /* of the ResourceManager whose tokens it takes */
    int32_t response_id;
    const HostRequest *heartbeat; /* that is under way */
    bool has_missed_reply;
    List processes; /* of Process.link */
    uint32_t jobs;
    /* The manager's. */
    Node *node; /* NULL until it has registered with the present one */
    const char *labels;
    Exchange exchange;
    bool is_gone; /* masters have been told that its containers are lost */
    /* The witness's. */
    int64_t upset;    /* when it last gave cause to end its containers */
    bool is_confused; /* a stale call has taken effect */
};

typedef enum {
    START_DONE,
    START_REFUSED,
    START_NOT_READY
} StartResult;

Host *host_new(World *world);

/* Its machine stops with all that runs there, and starts again later. */
void host_crash(Host *host, bool says_goodbye);

/* Only its NodeManager restarts, and finds its containers again. */
void host_restart(Host *host);

void host_end_process(Host *host, Token *token, int32_t exit_status);

/* Starts a container, or grows it, with a token of that epoch. `done` may be NULL. */
typedef void StartDone(World *world, Token *token, bool has_started);
void host_send_token(World *world, const Entry *entry, int64_t epoch, StartDone *done);

/* ---- Masters ---- */

enum {
    MASTER_WANTS = 2
};

/* Containers of one kind. */
typedef struct {
    AskLine line; /* whose count is what has yet to be granted */
    const Host *near;
    bool is_news;
} Want;

struct Master {
    Peer peer;
    Job *job;
    AttemptId attempt;
    Token *container; /* NULL if it is unmanaged */
    enum {
        MASTER_REGISTERING,
        MASTER_WORKING,
        MASTER_FINISHING,
        MASTER_GONE
    } state;
    int32_t response_id;
    const MasterRequest *request; /* that it sends until it is answered */
    Want wants[MASTER_WANTS];
    List tasks;
    bool is_modest;
};

Master *master_new(World *world, Job *job, AttemptId attempt, Token *container);
void master_kill(Master *master);

/* ---- The ResourceManager ---- */

void manager_open(World *world);
void manager_close(World *world);
void manager_submit(World *world, AppOptions options);
void manager_restart(World *world);
void manager_label(World *world, Host *host, const char *labels);

Serve manager_register_host, manager_heartbeat, manager_unregister_host;
Serve manager_register_master, manager_allocate, manager_finish_master;

/* ---- What must hold ---- */

/* After each event of the cluster, beside its audit. */
void witness_event(World *world);

/* Before each of these takes effect; but a restart, after. */
void witness_registration(World *world, const HostRequest *request, bool is_stale);
void witness_restart(World *world);
void witness_heartbeat(World *world, Host *host, CallOrder order, bool is_stale);
void witness_allocate(World *world, const MasterRequest *request, CallOrder order, bool is_stale);

/* A token has been made; a master has received it; a master has been told that it may exit. */
void witness_token(World *world, Token *token);
void witness_grant(const Master *master, Token *token, bool is_wanted);
void witness_finish(World *world, const Master *master);

/* Before a heartbeat takes effect: which of its containers have to be stopped. */
Entries witness_strays(World *world, const HostRequest *request);
void witness_orders(World *world, const HostRequest *request, Entries strays,
                    const HostReply *reply);

/* A master is about to be told of this end. */
void witness_end(World *world, const Token *token, int32_t exit_status);

/* The node has just started or grown this container. What it had before may have been too much,
 * since a restart adopts containers that had been given up. */
void witness_load(World *world, const Token *token, const Resource *added);

/* ---- The whole ---- */

struct World {
    Chaos *chaos;
    Arena *arena;
    Alarms alarms;
    Weather weather;
    int64_t calm_at;    /* when the faults stop */
    int64_t epoch;      /* counts the ResourceManager's restarts */
    int64_t deaf_until; /* it is still restarting */
    bool is_crowded; /* no limit keeps the first comers from filling the cluster, and they stay */
    bool has_limits;
    bool is_traced;
    Host *hosts[WORLD_MAX_HOSTS];
    int host_count;
    Job *jobs[WORLD_MAX_JOBS];
    int job_count;
    int preempted; /* ends that masters have been told of */
    GPtrArray *masters;
    GHashTable *tokens; /* of all that were ever granted, by id */
};

#define world_new(world, Type) arena_array((world)->arena, Type, 1)

/* Prints a line of the story, if one seed is being replayed. */
#define world_trace(world, ...) ((world)->is_traced ? world_print((world), __VA_ARGS__) : (void)0)
void world_print(const World *world, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline int64_t world_now(const World *world)
{
    return world->chaos->rig->now;
}

static inline Cluster *world_cluster(const World *world)
{
    return world->chaos->rig->cluster;
}

static inline bool world_is_calm(const World *world)
{
    return world_now(world) >= world->calm_at;
}

static inline bool world_chance(World *world, int percent)
{
    return chaos_below(world->chaos, 100) < percent;
}

/* An empty list with room for `most`. */
static inline Entries world_entries(World *world, size_t most)
{
    return (Entries){arena_alloc(world->arena, most * sizeof(Entry)), 0};
}

#define entries_for_each(entries, entry)      \
    for (const Entry *(entry) = (entries).at; \
         (entry) != NULL && (entry) < (entries).at + (entries).count; (entry)++)
