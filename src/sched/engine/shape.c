#include "sched/engine/shape.h"

Shape *shape_acquire(Selector *selector, const Resource *size)
{
    Shape *shape = g_hash_table_lookup(selector->shapes_by_size, size);
    if (shape == NULL) {
        shape = g_new(Shape, 1);
        *shape = (Shape){.size = *size, .selector = selector};
        list_init(&shape->wanting);
        list_init(&shape->parked);
        list_init(&shape->reservations);
        list_append(&selector->partition->shapes, &shape->in_partition);
        g_hash_table_insert(selector->shapes_by_size, &shape->size, shape);
    }
    shape->references++;
    return shape;
}

void shape_release(Shape *shape)
{
    if (--shape->references == 0) {
        g_hash_table_remove(shape->selector->shapes_by_size, &shape->size);
        link_remove(&shape->in_partition);
        link_remove(&shape->in_movable);
        g_free(shape);
    }
}

static void sync_hope(Shape *shape)
{
    if (shape->ready_count == 0 || shape->fits_nowhere) {
        link_remove(&shape->in_hopeful);
    } else if (!link_is_listed(&shape->in_hopeful)) {
        list_append(&shape->selector->partition->hopeful, &shape->in_hopeful);
    }
}

void shape_count_ready(Shape *shape, int change)
{
    shape->ready_count += change;
    sync_hope(shape);
}

bool shape_awaits_room(const Shape *shape)
{
    return shape->fits_nowhere || !list_is_empty(&shape->wanting) ||
           !list_is_empty(&shape->parked) || !list_is_empty(&shape->reservations);
}

void shape_gains_room(Shape *shape)
{
    partition_stir(shape->selector->partition);
    shape->fits_nowhere = false;
    sync_hope(shape);
    if (!list_is_empty(&shape->reservations)) {
        list_append(&shape->selector->partition->movable, &shape->in_movable);
    }
}

SchedNode *shape_find_room(Shape *shape)
{
    if (shape->fits_nowhere) {
        return NULL;
    }
    uint64_t changes = shape->selector->partition->room_changes;
    if (shape->found == NULL || shape->found_at != changes) {
        shape->found_at = changes;
        shape->found = room_find(
            &(RoomQuery){.kind = ROOM_NOW, .size = &shape->size, .selector = shape->selector});
    }
    if (shape->found == NULL) {
        shape->fits_nowhere = true;
        sync_hope(shape);
    }
    return shape->found;
}

bool shape_any_fits(Partition *partition)
{
    list_for_each (&partition->hopeful, Shape, in_hopeful, shape) {
        if (shape_find_room(shape) != NULL) {
            return true;
        }
    }
    return false;
}
