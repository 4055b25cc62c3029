/*
 * How much has been sent of the logs that had to stay on the node, so that no byte is sent twice.
 *
 * A log is known by its inode and, since an inode is used again, by its first bytes. One that is
 * renamed is a new log: a reader joins parts by name, and would find no beginning for its rest.
 */
#pragma once

#include "core/arena.h"
#include "nm/state.pb-c.h"

#include <stdbool.h>
#include <sys/stat.h>

enum {
    MARKS_MAX = 10000 /* of one application; further logs are sent whole each time */
};

void marks_sort(Pb__LogMarks *marks);

/* Among sorted marks, the furthest of the open log, or NULL. */
const Pb__LogMark *marks_find(const Pb__LogMarks *marks, const char *name, int fd,
                              const struct stat *status);

/* A mark at the end of the open log, as `status` has it. */
Pb__LogMark *mark_new(Arena *arena, const char *name, int fd, const struct stat *status);
