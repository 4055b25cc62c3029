/*
 * What is to be simulated: nodes, and the applications that come to them. It names no
 * configuration, so that several can play the same one.
 *
 * A reader fills in a struct on its stack and hands it to workload_add_*(), which checks it and
 * copies all that it points to. A zeroed field is the default. Times are in milliseconds from the
 * start of the simulation. Tasks and applications that are alike are one entry with a count.
 */
#pragma once

#include "core/arena.h"
#include "core/resource_types.h"

enum {
    WORKLOAD_MAX_NODES = 200000,
    WORKLOAD_MAX_APPS = 1000000,     /* counting each copy */
    WORKLOAD_MAX_GROUPS = 10000000,  /* of tasks, as written */
    WORKLOAD_MAX_TASKS = 1000000000, /* counting each copy, with the highest of each range */
    WORKLOAD_MAX_GROUP_TASKS = 10000000,
    WORKLOAD_MAX_PLACES = 100, /* of one group; also a node's labels and a user's groups */
    WORKLOAD_MAX_TEXT = 1024,  /* bytes of any name */
};

#define WORKLOAD_MAX_MS (INT64_C(3650) * 24 * 3600 * 1000) /* of any time or duration */

/* A value is drawn evenly from `low` to `high`, both included. */
typedef struct {
    int64_t low;
    int64_t high;
} Range;

static inline Range range_of(int64_t value)
{
    return (Range){value, value};
}

typedef struct {
    const char *name;
    bool is_shared; /* not exclusive */
} WorkloadLabel;

typedef struct {
    const char *name;          /* the host of a single node; several are NAME-1, NAME-2 and so on */
    int count;                 /* at least 1 */
    const Resource *size;      /* by the places of Workload.types, as are all sizes */
    const char *rack;          /* NULL is "/default-rack" */
    int racks;                 /* above 1, the nodes are dealt out to RACK-1, RACK-2 and so on */
    const char *const *labels; /* ends with NULL; may be NULL */
    int64_t joins_ms;
    int64_t lost_ms; /* when they go, with all that runs on them; 0 for never */
} NodeGroup;

typedef struct {
    /* A stage is asked for when all tasks of lower stages have finished. Groups of one stage run
     * side by side. */
    int stage;
    int32_t priority;  /* of the ask: lower is sooner */
    Range count;       /* drawn for each copy of the application */
    Range duration_ms; /* drawn for each task */
    int64_t delay_ms;  /* from the start of its stage until it is asked for */
    const Resource *size;
    const char *label; /* an expression; NULL for the application's */
    /* Hosts, and racks, which start with "/", that it would rather run on. It ends with NULL, and
     * may be NULL. */
    const char *const *places;
} TaskGroup;

typedef struct {
    const char *name;               /* NULL is "app". Copies are NAME-1, NAME-2 and so on. */
    const char *user;               /* NULL is "user" */
    const char *const *user_groups; /* for placement rules; ends with NULL, and may be NULL */
    const char *queue;              /* as asked for, before placement rules; NULL is "default" */
    const char *label;              /* an expression, or NULL */
    bool has_priority;
    int32_t priority;

    int64_t arrives_ms;
    int copies;      /* 0 is 1 */
    Range gap_ms;    /* from one copy to the next */
    bool is_poisson; /* the gaps are exponential instead, with the mean gap_ms.low */

    bool is_unmanaged;           /* its master takes no container */
    const Resource *master_size; /* NULL for the smallest container */
    const char *master_label;    /* NULL for the default */
    int64_t startup_ms;          /* from its master's start until its first stage */
    int64_t lasts_ms;            /* its master runs at least this long, even with no tasks */

    const TaskGroup *groups; /* in any order; the workload's copy is sorted by stage */
    size_t group_count;
} AppGroup;

/*
 * Read-only but for the functions below. Its copies have the defaults filled in, and no NULL list.
 */
typedef struct {
    ResourceTypes types; /* amounts are in the units of the configuration that plays it */
    GArray *labels;      /* of WorkloadLabel: those declared, and those that nodes carry */
    GArray *nodes;       /* of NodeGroup */
    GArray *apps;        /* of AppGroup. Those that arrive together are submitted in this order. */
    int node_count;
    int app_count;
    int64_t group_count;
    int64_t most_tasks;

    Arena *arena;
    GHashTable *texts;
    GHashTable *sizes;
    GHashTable *hosts;
} Workload;

Workload *workload_new(void);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* The place of a resource type, which is added if it is new. -1 on failure. */
int workload_resource_type(Workload *workload, const char *name, GError **error);

/* These fail, with the cause but not the place, for a value out of range or past a limit. */

/* A label that is only seen on nodes is exclusive. It may be declared before or after them. */
bool workload_add_label(Workload *workload, const WorkloadLabel *label, GError **error);
/* A host name may be used once. */
bool workload_add_nodes(Workload *workload, const NodeGroup *nodes, GError **error);
bool workload_add_apps(Workload *workload, const AppGroup *apps, GError **error);

/*
 * Parts of workload_add_apps()'s check, for a reader that names lines. The first skips the tasks.
 */
bool workload_check_apps(const Workload *workload, const AppGroup *apps, GError **error);
bool workload_check_tasks(const Workload *workload, const TaskGroup *tasks, GError **error);

/* The name of one of `count` nodes, racks or copies, by its index from 0. The caller frees it. */
char *workload_member_name(const char *name, int index, int count);
