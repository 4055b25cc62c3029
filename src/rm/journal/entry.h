/* What the store has of an application that has not ended, beyond its spec. */
#pragma once

#include "core/resource.h"

typedef struct AppEntry {
    /* As last written, to tell when it must be written again. `queue` is NULL before that. */
    char *queue;
    int32_t priority;
    int64_t expires;
    int64_t launched;
    bool is_final;
    guint dropped_attempts; /* so many of App.attempts, from the first, are no longer stored */

    /* What its closed attempts have used, since a record has only its own attempt's. */
    double used_seconds[RESOURCE_MAX_TYPES];
    double preempted_seconds[RESOURCE_FIRST_CUSTOM];

    GBytes *caller_context; /* Hadoop's, kept for it; may be NULL */
} AppEntry;

/* NULL is allowed. */
void app_entry_free(AppEntry *entry);
