/*
 * What a ResourceManager's REST API has told of a cluster, over any number of looks. It does no
 * I/O. Times are the ResourceManager's, in milliseconds since the epoch. Any member of a reply may
 * be missing or of the wrong type, and then counts as 0 or "".
 */
#pragma once

#include "core/arena.h"
#include "core/ids.h"
#include "core/resource.h"

#include <jansson.h>

enum {
    RECORDING_MAX_SIGHTINGS = 10000000, /* applications, containers and asks together */
};

/* Texts and sizes are interned, so equal ones are the same pointer. */
typedef struct {
    const char *text; /* as a workload has it: "1024M,1,yarn.io/gpu=2" */
    int64_t memory_mb;
    int64_t vcores;
} SeenSize;

/* Containers that are asked for alike. */
typedef struct {
    const SeenSize *size;
    int32_t priority;
} Kind;

typedef struct {
    Kind kind;
    const char
        *label; /* of the partition that it was in, if it must have asked for that; or NULL */
    int64_t started;
    int64_t last_seen;
    int64_t gone; /* when it was first missed, or 0 */
    bool is_master;
} SeenContainer;

/* Containers that were found waiting. */
typedef struct {
    Kind kind;
    const char *label; /* or NULL */
    int64_t count;
    int64_t time;
    int64_t look_before; /* the time of the one before, or 0 */
} SeenAsk;

typedef struct {
    AppId id;
    const char *name;
    const char *user;
    const char *queue;
    const char *label;        /* or NULL */
    const char *master_label; /* or NULL */
    int32_t priority;
    bool is_unmanaged;
    bool has_ended;
    int64_t submitted;
    int64_t launched; /* or 0 */
    int64_t until;    /* its end, or the last look at it */
    /* What it has held, less what was lost to preemption. */
    double memory_mb_seconds;
    double vcore_seconds;

    const SeenSize *master_size; /* or NULL */
    int64_t watched;             /* the last look while it ran or waited, or 0 */
    GArray *containers;          /* of SeenContainer */
    GArray *asks;                /* of SeenAsk, by time */
    GHashTable *live;            /* a container's id -> its index, plus 1 */
} SeenApp;

typedef struct {
    const char *host; /* no two have the same */
    const char *rack;
    const SeenSize *size;
    const char **labels; /* ends with NULL */
} SeenNode;

/* Read-only but for the functions below. */
typedef struct {
    GHashTable *apps;         /* an id's text -> SeenApp */
    GPtrArray *nodes;         /* of SeenNode, by host */
    GPtrArray *shared_labels; /* the names of those that are not exclusive, in order */
    int64_t smallest_mb;      /* of a container */
    int64_t largest_mb;
    int64_t sightings;

    GHashTable *nodes_by_id;
    GHashTable *node_labels; /* a set of the texts that nodes carry */
    GHashTable *texts;
    GHashTable *sizes;
    Arena *arena;
} Recording;

Recording *recording_new(void);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Each takes the reply of the route below /ws/v1/cluster that it names, or NULL. */
void recording_set_nodes(Recording *recording, const json_t *nodes);
void recording_set_labels(Recording *recording, const json_t *get_node_labels);
void recording_set_limits(Recording *recording, const json_t *scheduler_overview);

/* Takes one item of /apps. NULL if it has no id, or if the recording is full. */
SeenApp *recording_note_app(Recording *recording, const json_t *app);

/* After that, for one that is watched: its asks, and the `containers` of its attempt, or NULL. */
void recording_note_look(Recording *recording, SeenApp *seen, const json_t *app,
                         const json_t *containers, const char *master_id);

bool recording_is_full(const Recording *recording);
