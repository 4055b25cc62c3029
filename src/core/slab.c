#include "core/slab.h"

#include "core/prefetch.h"

#include <glib.h>
#include <stdlib.h>

void slab_clear(Slab *slab)
{
    while (slab->chunks != NULL) {
        void *chunk = slab->chunks;
        slab->chunks = *(void **)chunk;
        free(chunk);
    }
    slab->spare = NULL;
}

#ifdef WEFT_ADDRESS_SANITIZER

/* Each object gets a block of its own, so that AddressSanitizer sees leaks and late use. */
void *slab_take(Slab *slab)
{
    return g_malloc(slab->object_size);
}

void slab_give_back(Slab *slab G_GNUC_UNUSED, void *object)
{
    g_free(object);
}

#else

enum {
    OBJECTS_PER_CHUNK = 256
};

static void add_chunk(Slab *slab)
{
    size_t stride = (slab->object_size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    char *chunk = aligned_alloc(CACHE_LINE, CACHE_LINE + OBJECTS_PER_CHUNK * stride);
    if (chunk == NULL) {
        g_error("out of memory");
    }
    *(void **)chunk = slab->chunks;
    slab->chunks = chunk;
    for (size_t i = OBJECTS_PER_CHUNK; i-- > 0;) {
        slab_give_back(slab, chunk + CACHE_LINE + i * stride);
    }
}

void *slab_take(Slab *slab)
{
    if (slab->spare == NULL) {
        add_chunk(slab);
    }
    void *object = slab->spare;
    slab->spare = *(void **)object;
    if (slab->spare != NULL) {
        fetch_ahead(slab->spare, slab->object_size);
    }
    return object;
}

void slab_give_back(Slab *slab, void *object)
{
    *(void **)object = slab->spare;
    slab->spare = object;
}

#endif
