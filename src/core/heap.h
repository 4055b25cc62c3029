/*
 * An intrusive ordered set that gives its least element at once. An element joins, leaves or takes
 * a new key in logarithmic time. A zeroed Heap is empty, and a zeroed HeapItem is in no heap.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Keys compare part by part. No part may be NaN. */
typedef struct {
    double part[5];
} HeapKey;

static inline bool heap_key_precedes(const HeapKey *a, const HeapKey *b)
{
    for (size_t i = 0; i < sizeof a->part / sizeof a->part[0]; i++) {
        if (a->part[i] != b->part[i]) {
            return a->part[i] < b->part[i];
        }
    }
    return false;
}

/* Negative, zero or positive, for a sort. */
static inline int heap_key_compare(const HeapKey *a, const HeapKey *b)
{
    return heap_key_precedes(b, a) - heap_key_precedes(a, b);
}

typedef struct {
    HeapKey key;
    size_t position; /* from 1; 0 outside a heap */
} HeapItem;

typedef struct {
    HeapItem **items;
    size_t count;
    size_t capacity;
} Heap;

/* Releases the heap's own memory. Its elements are not touched. */
void heap_clear(Heap *heap);

/* Adds `item` under `key`, or moves it there if it is in this heap already. */
void heap_put(Heap *heap, HeapItem *item, HeapKey key);

/* Does nothing if `item` is in no heap. */
void heap_remove(Heap *heap, HeapItem *item);

static inline bool heap_holds(const HeapItem *item)
{
    return item->position != 0;
}

/* The element that holds the least item at `offset`, or NULL. Use heap_first(). */
static inline void *heap_first_element(const Heap *heap, size_t offset)
{
    return heap->count == 0 ? NULL : (char *)heap->items[0] - offset;
}

/* The least element, a `Type` whose `member` is its item, or NULL. */
#define heap_first(heap, Type, member) ((Type *)heap_first_element((heap), offsetof(Type, member)))
