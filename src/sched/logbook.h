/* The latest of each kind of thing that the scheduler does, for reports of its health. */
#pragma once

#include "model/node.h"

typedef enum {
    DEED_GRANT,
    DEED_RELEASE, /* the end of a container, for whatever cause */
    DEED_PREEMPTION,
    DEED_RESERVATION,
    DEED_KIND_COUNT,
} DeedKind;

typedef struct {
    Node *node;            /* NULL until the first */
    ContainerId container; /* a reservation's names only the application, and has the number 0 */
    int64_t time;
    int64_t count; /* of those in that millisecond, as is the next */
    Resource total;
} Deed;

/* One that is zeroed but for the number of resource types is empty. */
typedef struct {
    int type_count;
    Deed latest[DEED_KIND_COUNT];
} Logbook;

void logbook_note(Logbook *book, DeedKind kind, ContainerId container, Node *node,
                  const Resource *size, int64_t now);
void logbook_clear(Logbook *book);
