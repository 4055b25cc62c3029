/* The names of queues, under either scheduler. */
#pragma once

#include "core/arena.h"
#include "core/error.h"

enum {
    QUEUE_MAX_NAME = 255,
};

/* Fails on what would be trouble in a path, a log or a report. */
bool queue_name_check(const char *name, GError **error);

/* From a user's or a group's name, in which a dot would be one more level of queues. */
const char *queue_name_from(const char *name, Arena *arena);

/* Without Unicode's spaces at either end. */
const char *queue_name_trim(const char *name, Arena *arena);
