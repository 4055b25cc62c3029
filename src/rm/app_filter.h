/* Chooses applications for a list, over RPC and HTTP alike. */
#pragma once

#include "rm/access.h"

typedef struct {
    const char *const *items;
    size_t count; /* 0 matches everything */
} Choices;

typedef struct {
    int64_t from;
    int64_t until; /* inclusive */
} TimeRange;

typedef struct {
    Choices states; /* by the names that clients see, in any case */
    Choices types;  /* in any case */
    Choices tags;   /* in any case; one match is enough */
    Choices users;
    Choices queues;   /* full paths or short names; a parent stands for all beneath it */
    const char *name; /* or NULL */
    TimeRange started;
    TimeRange finished; /* an application that has not ended counts as 0 */
    bool only_own;
    bool only_viewable; /* which yarn.webapp.filter-entity-list-by-user makes the rule */
    int64_t limit;
} AppFilter;

/* One that matches everything, to narrow. */
AppFilter app_filter_all(void);

/* The AppId of each match, in the order of submission. The caller frees the array. */
GArray *app_filter_select(ResourceManager *rm, const Caller *caller, const AppFilter *filter);
