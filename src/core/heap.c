#include "core/heap.h"

#include <glib.h>

static bool precedes(const HeapItem *a, const HeapItem *b)
{
    return heap_key_precedes(&a->key, &b->key);
}

static HeapItem *item_at(const Heap *heap, size_t position)
{
    return heap->items[position - 1];
}

static void place(Heap *heap, HeapItem *item, size_t position)
{
    heap->items[position - 1] = item;
    item->position = position;
}

/* Puts `item` where it belongs, starting from the vacant `position`. */
static void settle(Heap *heap, HeapItem *item, size_t position)
{
    while (position > 1 && precedes(item, item_at(heap, position / 2))) {
        place(heap, item_at(heap, position / 2), position);
        position /= 2;
    }
    for (size_t child = 2 * position; child <= heap->count; child = 2 * position) {
        if (child < heap->count && precedes(item_at(heap, child + 1), item_at(heap, child))) {
            child++;
        }
        if (!precedes(item_at(heap, child), item)) {
            break;
        }
        place(heap, item_at(heap, child), position);
        position = child;
    }
    place(heap, item, position);
}

void heap_clear(Heap *heap)
{
    g_free(heap->items);
    *heap = (Heap){0};
}

void heap_put(Heap *heap, HeapItem *item, HeapKey key)
{
    item->key = key;
    if (heap_holds(item)) {
        settle(heap, item, item->position);
        return;
    }
    if (heap->count == heap->capacity) {
        heap->capacity = MAX(2, 2 * heap->capacity);
        heap->items = g_renew(HeapItem *, heap->items, heap->capacity);
    }
    settle(heap, item, ++heap->count);
}

void heap_remove(Heap *heap, HeapItem *item)
{
    if (!heap_holds(item)) {
        return;
    }
    HeapItem *last = item_at(heap, heap->count--);
    if (last != item) {
        settle(heap, last, item->position);
    }
    item->position = 0;
}
