/* The figures of a simulation as they add up, and the Outcome that is made of them. */
#pragma once

#include "sim/outcome.h"

typedef struct Books Books;
typedef struct QueueBook QueueBook;
typedef struct PartitionBook PartitionBook;
typedef struct Holding Holding; /* what one queue has in one partition */

typedef enum {
    LOST_TO_PREEMPTION,
    LOST_WITH_NODE,
} Loss;

/* The first `counted` of the `type_count` resource types count for the policy. */
Books *books_new(int type_count, int counted);
void books_free(Books *books);

/* Each is made when it is first wanted, and lasts as long as the books. */
QueueBook *books_queue(Books *books, const char *path);
PartitionBook *books_partition(Books *books, const char *name);
Holding *books_holding(QueueBook *queue, PartitionBook *partition);

/* `sign` is 1 for what comes, and -1 for what goes. */
void books_note_node(PartitionBook *partition, const Resource *size, int sign, int64_t now);
void books_note_container(Holding *holding, const Resource *size, int sign, int64_t now);
void books_note_waiting(QueueBook *queue, int64_t change, int64_t now);

void books_note_app(QueueBook *queue);
void books_note_finish(QueueBook *queue, int64_t took_ms);
void books_note_grant(QueueBook *queue, bool is_master, int64_t waited_ms);
void books_note_reason(QueueBook *queue, WaitKind kind, double container_seconds);
void books_note_loss(QueueBook *queue, Loss loss, bool is_master, const Resource *size,
                     int64_t ran_ms);

/* Fills in the outcome's figures, queues, partitions and steps, as of its duration. */
void books_close(Books *books, Outcome *outcome);
