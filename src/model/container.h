/* Room on one node, granted to one application. Read-only outside `sched`. */
#pragma once

#include "core/slab.h"
#include "model/node.h"

typedef enum {
    CONTAINER_GRANTED,   /* its master does not know of it yet */
    CONTAINER_DELIVERED, /* its node has not reported it yet */
    CONTAINER_RUNNING,
    CONTAINER_ENDED, /* refunded; kept until its master has acknowledged the end */
} ContainerState;

typedef enum {
    CONTAINER_ON_DELIVER,
    CONTAINER_ON_SEEN,
    CONTAINER_ON_END,
} ContainerEvent;

/* What is kept for a container from the first wish to change its size until it ends. */
typedef struct Resizing {
    struct Container *container;
    Resource promised;  /* by its newest token; its size is more while an increase is undelivered */
    Resource confirmed; /* what its node has, or has been ordered to have */
    Alarm expiry;       /* while those two differ: takes it back to the latter */
    struct Ask *ask;    /* for the increase that waits, or NULL */
    bool has_shrunk;    /* since its master was last told */
    Link in_app;        /* in App.resized */
    Link on_node;       /* in Node.resized */
    int64_t order_time; /* while it is there: the earliest time to tell the node, or 0 */
} Resizing;

/* A busy cluster has far more of these than a processor's cache holds, so it is kept to three
 * cache lines. */
typedef struct Container {
    ContainerId id;
    struct App *app;
    Node *node;
    const Resource *size; /* shared by the containers of one ask */
    int64_t request_id;
    int32_t priority;
    ContainerState state : 8;
    bool is_master;
    bool is_borrowed;       /* it took idle room in a partition that it had not asked for */
    bool end_reported;      /* by its node, which keeps it until told to forget it */
    int32_t exit_status;    /* once ENDED */
    uint32_t report_serial; /* the last report of its node that listed it */
    char *diagnostics;      /* once ENDED: a counted box (g_rc_box), or NULL */
    int64_t created;

    struct Eviction *eviction; /* for which it is to be killed, or NULL */
    struct Claim *claim;       /* until it ends: what it is charged to */
    struct Ask *ask;           /* while GRANTED: the ask that it meets */
    Resizing *resizing;        /* or NULL */
    int64_t delivered;         /* when it was */
    uint32_t undelivered_at;   /* while GRANTED: its place in App.undelivered */
    int32_t version;           /* counts the changes of its size */
    Link on_node;
    Link in_app;  /* in App.containers, until it ends */
    Link in_wait; /* GRANTED: in Ask.granted. DELIVERED: among those that may expire.
                   * RUNNING: perhaps in App.unclaimed. */
} Container;

/* `size` is a counted box (g_rc_box); the container takes a reference to it and to `node`. */
Container *container_new(Slab *slab, ContainerId id, struct App *app, Node *node,
                         const Resource *size);

enum {
    FETCHED_TOGETHER = 128
};

/* A hint that the first FETCHED_TOGETHER of these, which may be NULL, are about to be used. A busy
 * cluster's have all left the processor's cache, and waiting for many side by side is far quicker.
 */
void containers_fetch(const Container *const *containers, size_t count);

/* The size that goes with its version. */
static inline const Resource *container_promised_size(const Container *container)
{
    return container->resizing != NULL ? &container->resizing->promised : container->size;
}

/* It must be in no list. */
void container_free(Slab *slab, Container *container);

/* Returns false, and changes nothing, if the event means nothing in the container's state. */
bool container_step(Container *container, ContainerEvent event);
