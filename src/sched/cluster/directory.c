/*
 * Open addressing with linear probing, between an eighth and a half full. A change of size moves a
 * few containers with each later change, since moving millions at once would hold up the loop.
 */
#include "sched/cluster/directory.h"

#include "core/prefetch.h"

enum {
    MIN_CAPACITY = 64,
    /* Enough to empty the old table before the new one can be due for a change of size itself. */
    STEPS_PER_CHANGE = 32,
};

struct DirectorySlot {
    guint hash;
    Container *container; /* NULL in a free slot */
};

static size_t wrap(const DirectoryTable *table, size_t index)
{
    return index & (table->capacity - 1);
}

static void place(DirectoryTable *table, DirectorySlot slot)
{
    size_t index = wrap(table, slot.hash);
    while (table->slots[index].container != NULL) {
        index = wrap(table, index + 1);
    }
    table->slots[index] = slot;
}

/* Frees a slot, and moves back whatever had to pass it. */
static void vacate(DirectoryTable *table, size_t gap)
{
    DirectorySlot *slots = table->slots;
    for (size_t i = wrap(table, gap + 1); slots[i].container != NULL; i = wrap(table, i + 1)) {
        if (wrap(table, i - slots[i].hash) >= wrap(table, i - gap)) {
            slots[gap] = slots[i];
            gap = i;
        }
    }
    slots[gap].container = NULL;
}

/* The first with this hash, and with this id unless that is NULL. */
static inline DirectorySlot *search_table(const DirectoryTable *table, guint hash,
                                          const ContainerId *id)
{
    for (size_t index = hash; table->slots != NULL; index++) {
        DirectorySlot *slot = &table->slots[wrap(table, index)];
        if (slot->container == NULL) {
            break;
        }
        if (slot->hash == hash && (id == NULL || container_id_equal(&slot->container->id, id))) {
            return slot;
        }
    }
    return NULL;
}

static inline Container *search(const Directory *directory, guint hash, const ContainerId *id)
{
    const DirectorySlot *slot = search_table(&directory->table, hash, id);
    slot = slot != NULL ? slot : search_table(&directory->old, hash, id);
    return slot != NULL ? slot->container : NULL;
}

static void move_some(Directory *directory)
{
    DirectoryTable *old = &directory->old;
    for (int step = 0; step < STEPS_PER_CHANGE && directory->emptied < old->capacity; step++) {
        if (old->slots[directory->emptied].container == NULL) {
            directory->emptied++;
        } else {
            place(&directory->table, old->slots[directory->emptied]);
            vacate(old, directory->emptied);
        }
    }
    if (directory->emptied == old->capacity) {
        g_free(old->slots);
        *old = (DirectoryTable){0};
    }
}

static void resize(Directory *directory, size_t capacity)
{
    directory->old = directory->table;
    directory->emptied = 0;
    directory->table = (DirectoryTable){g_new0(DirectorySlot, capacity), capacity};
}

static void adapt(Directory *directory)
{
    size_t capacity = directory->table.capacity;
    if (directory->old.slots != NULL) {
        move_some(directory);
    } else if (directory->count > capacity / 2) {
        resize(directory, MAX(MIN_CAPACITY, 2 * capacity));
    } else if (directory->count < capacity / 8 && capacity > MIN_CAPACITY) {
        resize(directory, capacity / 2);
    }
}

void directory_clear(Directory *directory)
{
    g_assert(directory->count == 0);
    g_free(directory->table.slots);
    g_free(directory->old.slots);
    *directory = (Directory){0};
}

void directory_add(Directory *directory, Container *container)
{
    directory->count++;
    adapt(directory);
    place(&directory->table, (DirectorySlot){container_id_hash(&container->id), container});
}

void directory_remove(Directory *directory, const Container *container)
{
    guint hash = container_id_hash(&container->id);
    DirectoryTable *table = &directory->table;
    const DirectorySlot *slot = search_table(table, hash, &container->id);
    if (slot == NULL) {
        table = &directory->old;
        slot = search_table(table, hash, &container->id);
    }
    g_assert(slot != NULL && slot->container == container);
    vacate(table, (size_t)(slot - table->slots));
    directory->count--;
    adapt(directory);
}

Container *directory_find(const Directory *directory, const ContainerId *id)
{
    return search(directory, container_id_hash(id), id);
}

void directory_fetch_slot(const Directory *directory, guint hash)
{
    if (directory->count > 0) {
        fetch_line(&directory->table.slots[wrap(&directory->table, hash)]);
    }
}

void directory_fetch_container(const Directory *directory, guint hash)
{
    const Container *container = search(directory, hash, NULL);
    if (container != NULL) {
        fetch_ahead(container, sizeof *container);
    }
}
