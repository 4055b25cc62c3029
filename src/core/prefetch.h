/* Hints that memory will soon be used, so that several waits for it run side by side. */
#pragma once

#include <stddef.h>

enum {
    CACHE_LINE = 64
};

/* The cache line of `address`, which need not be valid. Use this, and not the built-in. */
static inline void fetch_line(const void *address)
{
    __builtin_prefetch(address);
    /* GCC takes a function that only prefetches for one without effect, and drops its calls. */
    __asm__ volatile("");
}

/* All of an object. */
static inline void fetch_ahead(const void *object, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE) {
        fetch_line((const char *)object + offset);
    }
}
