/*
 * Containers by id. It is not a GHashTable because a heartbeat looks up a hundred containers that
 * have all left the processor's cache, and this table can fetch them side by side.
 */
#pragma once

#include "model/container.h"

typedef struct DirectorySlot DirectorySlot;

typedef struct {
    DirectorySlot *slots;
    size_t capacity; /* a power of two, or 0 */
} DirectoryTable;

/* A zeroed one is empty. */
typedef struct {
    DirectoryTable table;
    DirectoryTable old; /* while its size changes: what has yet to be moved, */
    size_t emptied;     /* which is in none of this many first slots */
    size_t count;
} Directory;

/* Of an empty directory. */
void directory_clear(Directory *directory);

/* No container with that id may be in it. */
void directory_add(Directory *directory, Container *container);
void directory_remove(Directory *directory, const Container *container);
Container *directory_find(const Directory *directory, const ContainerId *id);

/* Hints, which change nothing. The first fetches the place of a hashed id; the second, once that
 * has arrived, the container that probably has the id. */
void directory_fetch_slot(const Directory *directory, guint hash);
void directory_fetch_container(const Directory *directory, guint hash);
