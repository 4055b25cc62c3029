/*
 * A set of vectors under a tree of component-wise maxima, so that a search for one that covers a
 * need skips every branch that cannot hold it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Lives inside the element. */
typedef struct {
    size_t index;
} RoomSlot;

/* A tree that is zeroed but for its width is empty. */
typedef struct {
    int width;
    size_t count;
    size_t leaves;    /* a power of two, or 0 */
    int64_t *cells;   /* cell 1 is the root, and cell i has the children 2i and 2i + 1 */
    RoomSlot **slots; /* by leaf */
} RoomTree;

void room_tree_clear(RoomTree *tree);

/* A new element covers nothing until it is given a vector. */
void room_tree_add(RoomTree *tree, RoomSlot *slot);
void room_tree_remove(RoomTree *tree, RoomSlot *slot);

/* Returns whether the maxima of the whole tree have changed. */
bool room_tree_set(RoomTree *tree, const RoomSlot *slot, const int64_t *vector);

/* The maxima of the whole tree, which must not be empty. */
const int64_t *room_tree_top(const RoomTree *tree);

/* Whether no component of `need` exceeds that of the element's vector. */
bool room_tree_covers(const RoomTree *tree, const RoomSlot *slot, const int64_t *need);

/* Returns what the search has found in this element, or NULL to go on. */
typedef void *RoomVisit(RoomSlot *slot, const void *context);

/* Visits the elements that cover `need`, trying larger first components first. */
void *room_tree_find(const RoomTree *tree, const int64_t *need, RoomVisit *visit,
                     const void *context);
