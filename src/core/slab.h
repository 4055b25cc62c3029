/*
 * Memory for objects of one size that come and go by the thousand, which is too many at once for
 * malloc's own cache. Each starts on a cache line, and the next to be taken is fetched ahead.
 * Memory that has been given back is kept for reuse until slab_clear().
 */
#pragma once

#include <stddef.h>

/* One that is zeroed but for its size is empty. */
typedef struct {
    size_t object_size;
    void *spare;  /* each starts with a pointer to the next */
    void *chunks; /* and so does each of these */
} Slab;

/* Every object must have been given back. */
void slab_clear(Slab *slab);

/* Its bytes are not set. */
void *slab_take(Slab *slab);
void slab_give_back(Slab *slab, void *object);
