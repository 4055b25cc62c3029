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

static void recompute(const RoomTree *tree, size_t number)
{
    for (int i = 0; i < tree->width; i++) {
        cell(tree, number)[i] = MAX(cell(tree, 2 * number)[i], cell(tree, 2 * number + 1)[i]);
    }
}

/*
 * Sets one component of a leaf, and of the cells above it. Returns whether the root's has changed.
 */
static bool set_component(const RoomTree *tree, size_t index, int component, int64_t value)
{
    int64_t *column = tree->cells + component;
    size_t width = (size_t)tree->width;
    for (size_t number = tree->leaves + index; column[number * width] != value; number /= 2) {
        column[number * width] = value;
        if (number == 1) {
            return true;
        }
        value = MAX(value, column[(number ^ 1U) * width]);
    }
    return false;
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
    for (int i = 0; i < tree->width; i++) {
        set_component(tree, last, i, INT64_MIN);
    }
}

bool room_tree_set(RoomTree *tree, const RoomSlot *slot, const int64_t *vector)
{
    bool changed = false;
    for (int i = 0; i < tree->width; i++) {
        changed |= set_component(tree, slot->index, i, vector[i]);
    }
    return changed;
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

static size_t better_child(const RoomTree *tree, size_t number)
{
    return 2 * number + (*cell(tree, 2 * number + 1) > *cell(tree, 2 * number));
}

/*
 * The best leaf beneath a cell nearly always serves, so the way down to it looks at nothing else.
 */
static void *find_beneath(const RoomTree *tree, size_t top, const int64_t *need, RoomVisit *visit,
                          const void *context)
{
    if (!cell_covers(tree, top, need)) {
        return NULL;
    }
    size_t number = top;
    while (number < tree->leaves) {
        number = better_child(tree, number);
    }
    void *found =
        cell_covers(tree, number, need) ? visit(tree->slots[number - tree->leaves], context) : NULL;
    for (; found == NULL && number != top; number /= 2) {
        found = find_beneath(tree, number ^ 1U, need, visit, context);
    }
    return found;
}

void *room_tree_find(const RoomTree *tree, const int64_t *need, RoomVisit *visit,
                     const void *context)
{
    return tree->count == 0 ? NULL : find_beneath(tree, 1, need, visit, context);
}
