/* Memory for one request: allocated by moving a pointer, and released all at once. */
#pragma once

#include <glib.h>
#include <stddef.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Releases all that was allocated, and keeps one block for the next request. */
void arena_reset(Arena *arena);

/* The bytes handed out since the last reset, for a caller that has to bound them. */
size_t arena_used(const Arena *arena);

/* For an arena that is to be kept: frees what a reset kept, and gives the bytes that it holds. */
size_t arena_trim(Arena *arena);

/* Uninitialised memory, aligned for any type. Never NULL, even for 0 bytes. */
void *arena_alloc(Arena *arena, size_t size) G_GNUC_MALLOC G_GNUC_ALLOC_SIZE(2);

/* `count` zeroed elements. */
void *arena_calloc(Arena *arena, size_t count, size_t size) G_GNUC_MALLOC;
#define arena_array(arena, Type, count) ((Type *)arena_calloc((arena), (count), sizeof(Type)))

void *arena_memdup(Arena *arena, const void *bytes, size_t size);

/* NULL gives NULL. */
char *arena_strdup(Arena *arena, const char *text);

/* `size` bytes, and a NUL after them. */
char *arena_strndup(Arena *arena, const void *bytes, size_t size);

char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
