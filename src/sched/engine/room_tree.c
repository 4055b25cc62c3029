#include "sched/engine/room_tree.h"

#include <glib.h>
#include <string.h>

static int64_t *cell(const RoomTree *tree, size_t number)
{
    return tree->cells + number * (size_t)tree->width;
}

static int64_t *leaf(const RoomTree *tree, size_t index)
{
    return cell(tree, tree->leaves + index);
}

static void fill_with_nothing(int64_t *components, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        components[i] = INT64_MIN;
    }
}

/* Returns whether the cell has changed. */
static bool recompute(const RoomTree *tree, size_t number)
{
    int64_t *own = cell(tree, number);
    const int64_t *left = cell(tree, 2 * number);
    const int64_t *right = left + tree->width;
    bool changed = false;
    for (int i = 0; i < tree->width; i++) {
        int64_t largest = MAX(left[i], right[i]);
        changed |= own[i] != largest;
        own[i] = largest;
    }
    return changed;
}

static bool propagate(const RoomTree *tree, size_t index)
{
    for (size_t number = (tree->leaves + index) / 2; number > 0; number /= 2) {
        if (!recompute(tree, number)) {
            return false;
        }
    }
    return true;
}

static void grow(RoomTree *tree)
{
    RoomTree old = *tree;
    tree->leaves = MAX(1, 2 * old.leaves);
    size_t components = 2 * tree->leaves * (size_t)tree->width;
    tree->cells = g_new(int64_t, components);
    tree->slots = g_renew(RoomSlot *, tree->slots, tree->leaves);
    fill_with_nothing(tree->cells, components);
    if (old.count > 0) {
        memcpy(leaf(tree, 0), leaf(&old, 0), old.count * (size_t)tree->width * sizeof(int64_t));
    }
    for (size_t number = tree->leaves - 1; number > 0; number--) {
        recompute(tree, number);
    }
    g_free(old.cells);
}

void room_tree_clear(RoomTree *tree)
{
    g_free(tree->cells);
    g_free(tree->slots);
    *tree = (RoomTree){.width = tree->width};
}

void room_tree_add(RoomTree *tree, RoomSlot *slot)
{
    if (tree->count == tree->leaves) {
        grow(tree);
    }
    slot->index = tree->count++;
    tree->slots[slot->index] = slot;
}

void room_tree_remove(RoomTree *tree, RoomSlot *slot)
{
    size_t last = --tree->count;
    if (slot->index != last) {
        room_tree_set(tree, slot, leaf(tree, last));
        tree->slots[slot->index] = tree->slots[last];
        tree->slots[last]->index = slot->index;
    }
    fill_with_nothing(leaf(tree, last), (size_t)tree->width);
    propagate(tree, last);
}

bool room_tree_set(RoomTree *tree, const RoomSlot *slot, const int64_t *vector)
{
    memcpy(leaf(tree, slot->index), vector, (size_t)tree->width * sizeof *vector);
    return propagate(tree, slot->index);
}

const int64_t *room_tree_top(const RoomTree *tree)
{
    return cell(tree, 1);
}

static bool cell_covers(const RoomTree *tree, size_t number, const int64_t *need)
{
    const int64_t *have = cell(tree, number);
    for (int i = 0; i < tree->width; i++) {
        if (need[i] > have[i]) {
            return false;
        }
    }
    return true;
}

bool room_tree_covers(const RoomTree *tree, const RoomSlot *slot, const int64_t *need)
{
    return cell_covers(tree, tree->leaves + slot->index, need);
}

static void *find_beneath(const RoomTree *tree, size_t number, const int64_t *need,
                          RoomVisit *visit, const void *context)
{
    if (!cell_covers(tree, number, need)) {
        return NULL;
    }
    if (number >= tree->leaves) {
        return visit(tree->slots[number - tree->leaves], context);
    }
    size_t better = 2 * number + (*cell(tree, 2 * number + 1) > *cell(tree, 2 * number));
    void *found = find_beneath(tree, better, need, visit, context);
    return found != NULL ? found : find_beneath(tree, better ^ 1U, need, visit, context);
}

void *room_tree_find(const RoomTree *tree, const int64_t *need, RoomVisit *visit,
                     const void *context)
{
    return tree->count == 0 ? NULL : find_beneath(tree, 1, need, visit, context);
}
