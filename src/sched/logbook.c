#include "sched/logbook.h"

void logbook_note(Logbook *book, DeedKind kind, ContainerId container, Node *node,
                  const Resource *size, int64_t now)
{
    Deed *deed = &book->latest[kind];
    if (deed->node != node) {
        g_clear_pointer(&deed->node, node_unref);
        deed->node = node_ref(node);
    }
    deed->container = container;
    if (deed->time != now || deed->count == 0) {
        deed->time = now;
        deed->count = 1;
        deed->total = *size;
    } else {
        deed->count++;
        /* Only a simulation can do enough in one millisecond to overflow, and it reads none. */
        resource_try_shift(book->type_count, &deed->total, size, 1);
    }
}

void logbook_clear(Logbook *book)
{
    for (DeedKind kind = 0; kind < DEED_KIND_COUNT; kind++) {
        g_clear_pointer(&book->latest[kind].node, node_unref);
    }
}
