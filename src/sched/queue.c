#include "sched/queue.h"

QueueState queue_state(const Queue *queue)
{
    if (!queue->spec->stopped) {
        return QUEUE_RUNNING;
    }
    return queue->app_count > 0 ? QUEUE_DRAINING : QUEUE_STOPPED;
}

const char *queue_state_name(QueueState state)
{
    static const char *const NAMES[] = {
        [QUEUE_RUNNING] = "RUNNING",
        [QUEUE_DRAINING] = "DRAINING",
        [QUEUE_STOPPED] = "STOPPED",
    };
    return NAMES[state];
}

Queue *queue_next(const Queue *queue)
{
    Queue *next = list_first(&queue->children, Queue, in_parent);
    for (; next == NULL && queue->parent != NULL; queue = queue->parent) {
        next = list_next(&queue->parent->children, queue, Queue, in_parent);
    }
    return next;
}

UserShare *user_find_share(const User *user, const Share *leaf)
{
    list_for_each (&user->shares, UserShare, in_user, share) {
        if (share->share == leaf) {
            return share;
        }
    }
    return NULL;
}
