/* What the allocation file says, before defaults and inheritance. It never changes once read. */
#pragma once

#include "conf/conf.h"
#include "queueconf/fair/elements.h"

/* A queue that the file declares twice has the elements of both. */
typedef struct Declared {
    const char *name;
    const char *path;
    Origin origin;
    bool is_parent;
    bool reservable;
    Field fields[ELEMENT_COUNT]; /* those of SCOPE_QUEUE */
    struct Declared *first_child;
    struct Declared *last_child;
    struct Declared *next;
} Declared;

typedef struct {
    Conf *conf;
    const LabelPlan *label_plan; /* of the plan that owns this */
    Arena *arena;
    char *stamp;                   /* of the file, from just before it was read */
    Field defaults[ELEMENT_COUNT]; /* those of SCOPE_FILE */
    Declared *root;
    GHashTable *by_path;   /* of Declared */
    GHashTable *user_apps; /* name -> GINT_TO_POINTER(limit) */
    GArray *rules;         /* of PlacementRule */
} Allocations;

/* Always gives as much as can be made out; what is wrong becomes findings. It blocks. */
Allocations *allocations_read(Conf *conf, Findings *findings);
void allocations_free(Allocations *allocations);

/* A text that changes when the file does; NULL if there is none. It blocks. The caller frees it. */
char *allocations_stamp(const Conf *conf);
