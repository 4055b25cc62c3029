#include "sched/engine/shape.h"

Shape *shape_acquire(Partition *partition, const Resource *size)
{
    Shape *shape = g_hash_table_lookup(partition->shapes_by_size, size);
    if (shape == NULL) {
        shape = g_new(Shape, 1);
        *shape = (Shape){.size = *size, .partition = partition};
        list_init(&shape->wanting);
        list_init(&shape->parked);
        list_init(&shape->reservations);
        list_append(&partition->shapes, &shape->in_partition);
        g_hash_table_insert(partition->shapes_by_size, &shape->size, shape);
    }
    shape->references++;
    return shape;
}

void shape_release(Shape *shape)
{
    if (--shape->references == 0) {
        g_hash_table_remove(shape->partition->shapes_by_size, &shape->size);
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
        list_append(&shape->partition->hopeful, &shape->in_hopeful);
    }
}

void shape_count_ready(Shape *shape, int change)
{
    shape->ready_count += change;
    sync_hope(shape);
}

void shape_gains_room(Shape *shape)
{
    shape->fits_nowhere = false;
    sync_hope(shape);
    if (!list_is_empty(&shape->reservations)) {
        list_append(&shape->partition->movable, &shape->in_movable);
    }
}

bool shape_fits(Shape *shape)
{
    if (!shape->fits_nowhere &&
        room_find(shape->partition, &(RoomQuery){.kind = ROOM_NOW, .size = &shape->size}) == NULL) {
        shape->fits_nowhere = true;
        sync_hope(shape);
    }
    return !shape->fits_nowhere;
}

bool shape_any_fits(Partition *partition)
{
    list_for_each (&partition->hopeful, Shape, in_hopeful, shape) {
        if (shape_fits(shape)) {
            return true;
        }
    }
    return false;
}
