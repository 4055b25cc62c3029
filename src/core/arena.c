#include "core/arena.h"

#include <stdalign.h>
#include <string.h>

#ifdef WEFT_ADDRESS_SANITIZER
/* Each allocation gets a block of its own, so that AddressSanitizer sees overruns and late use. */
enum {
    FIRST_BLOCK_SIZE = 0,
    BLOCK_SIZE = 0,
};
#else
/* The first is small, since thousands of calls may be waiting, each with its arena. */
enum {
    FIRST_BLOCK_SIZE = 4 * 1024,
    BLOCK_SIZE = 64 * 1024,
};
#endif

typedef struct Block {
    struct Block *next;
    size_t size;
    alignas(max_align_t) char bytes[];
} Block;

struct Arena {
    char *next;
    size_t room;
    size_t used;
    size_t size; /* of the blocks in use */
    Block *blocks;
    Block *spare; /* of BLOCK_SIZE, kept by a reset; or NULL */
    alignas(max_align_t) char first_block[];
};

Arena *arena_new(void)
{
    Arena *arena = g_malloc(sizeof *arena + FIRST_BLOCK_SIZE);
    arena->blocks = NULL;
    arena->spare = NULL;
    arena_reset(arena);
    return arena;
}

void arena_free(Arena *arena)
{
    if (arena != NULL) {
        arena_reset(arena);
        arena_trim(arena);
        g_free(arena);
    }
}

void arena_reset(Arena *arena)
{
    while (arena->blocks != NULL) {
        Block *block = arena->blocks;
        arena->blocks = block->next;
        if (block->size == BLOCK_SIZE && arena->spare == NULL) {
            arena->spare = block;
        } else {
            g_free(block);
        }
    }
    arena->next = arena->first_block;
    arena->room = FIRST_BLOCK_SIZE;
    arena->used = 0;
    arena->size = FIRST_BLOCK_SIZE;
}

size_t arena_trim(Arena *arena)
{
    g_clear_pointer(&arena->spare, g_free);
    return arena->size;
}

size_t arena_used(const Arena *arena)
{
    return arena->used;
}

static char *add_block(Arena *arena, size_t size)
{
    Block *block = size == BLOCK_SIZE && arena->spare != NULL ? g_steal_pointer(&arena->spare)
                                                              : g_malloc(sizeof *block + size);
    block->size = size;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    return block->bytes;
}

void *arena_alloc(Arena *arena, size_t size)
{
    g_assert(size <= G_MAXSSIZE);
    size_t padded = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    arena->used += padded;
    if (padded > arena->room) {
        if (padded > BLOCK_SIZE / 4) {
            return add_block(arena, size); /* apart, so that the present block is not wasted */
        }
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->room = BLOCK_SIZE;
    }
    char *bytes = arena->next;
    arena->next += padded;
    arena->room -= padded;
    return bytes;
}

void *arena_calloc(Arena *arena, size_t count, size_t size)
{
    size_t total = 0;
    if (!g_size_checked_mul(&total, count, size)) {
        g_error("an array of %zu elements of %zu bytes cannot exist", count, size);
    }
    return memset(arena_alloc(arena, total), 0, total);
}

void *arena_memdup(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size == 0 ? copy : memcpy(copy, bytes, size);
}

char *arena_strdup(Arena *arena, const char *text)
{
    return text == NULL ? NULL : arena_memdup(arena, text, strlen(text) + 1);
}

char *arena_strndup(Arena *arena, const void *bytes, size_t size)
{
    char *text = arena_alloc(arena, size + 1);
    text[size] = '\0';
    return size == 0 ? text : memcpy(text, bytes, size);
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    char first_try[512];
    va_list args;
    va_start(args, format);
    size_t size = (size_t)g_vsnprintf(first_try, sizeof first_try, format, args) + 1;
    va_end(args);
    if (size <= sizeof first_try) {
        return arena_memdup(arena, first_try, size);
    }
    char *text = arena_alloc(arena, size);
    va_start(args, format);
    g_vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}
