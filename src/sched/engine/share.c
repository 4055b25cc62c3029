/* What a queue uses, as fractions. Both policies report these, and one orders by them. */
#include "sched/amounts.h"
#include "sched/policy.h"

double share_fraction(const Share *share, const Resource *amount)
{
    const Partition *partition = share->partition;
    return amounts_dominant_share(partition->engine->counted, amount, &partition->capacity);
}

double share_absolute_used_capacity(const Share *share)
{
    return share_fraction(share, &share->used);
}

/* A guarantee counts as at least one container, so that the answer is finite. */
double share_used_capacity(const Share *share)
{
    const Resource *smallest = &share->partition->engine->config.smallest_container;
    return amount_ratio(
        share_fraction(share, &share->used),
        MAX(share_fraction(share, &share->guarantee), share_fraction(share, smallest)));
}

LeafLimits share_limits(const Share *leaf, const User *user)
{
    return leaf->partition->engine->policy->leaf_limits(leaf, user);
}
