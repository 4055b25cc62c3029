#include "sched/preempt/precedence.h"

#include "sched/engine/ledger.h"

const Share *precedence_branch(const Share *leaf)
{
    const Share *branch = leaf;
    while (branch->parent != NULL && branch->parent->parent != NULL) {
        branch = branch->parent;
    }
    return branch;
}

double precedence_priority(const Share *leaf)
{
    double priority = 0;
    for (const Share *share = leaf; share->parent != NULL; share = share->parent) {
        const QueueSpec *spec = share->queue->spec;
        if (share->parent->queue->spec->order == ORDER_QUEUE_PRIORITY && spec->priority != 0) {
            priority = spec->priority;
        }
    }
    return priority;
}

double precedence_use(const Share *share)
{
    static const double LEAST_GUARANTEE = 0x1p-100;
    Resource outlook = ledger_outlook_of_share(share);
    double guarantee = share_fraction(share, &share->guarantee);
    /* As a float, so that equal fractions which were reached by different divisions are equal. */
    return guarantee > 0 ? (float)(share_fraction(share, &outlook) / guarantee)
                         : (1 + share_fraction(share, &outlook)) / LEAST_GUARANTEE;
}
