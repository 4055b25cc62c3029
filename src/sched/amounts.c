#include "sched/amounts.h"

static const double TOLERANCE = 0x1p-46;
static const double SATURATION = 0x1p62;

static double slack(double amount)
{
    return MIN(amount * TOLERANCE, 0.25);
}

int64_t amount_floor(double amount)
{
    return (int64_t)MIN(amount + slack(amount), SATURATION);
}

int64_t amount_ceil(double amount)
{
    double lowered = MIN(amount - slack(amount), SATURATION);
    int64_t whole = (int64_t)lowered;
    return whole + ((double)whole < lowered);
}

bool amounts_fit(int counted, const Resource *part, const Resource *whole)
{
    for (int type = 0; type < counted; type++) {
        if (part->amount[type] > whole->amount[type]) {
            return false;
        }
    }
    return true;
}

static double share_of(int type, const Resource *part, const Resource *whole)
{
    return amount_ratio((double)part->amount[type], (double)whole->amount[type]);
}

double amounts_dominant_share(int counted, const Resource *part, const Resource *whole)
{
    double largest = 0;
    for (int type = 0; type < counted; type++) {
        double share = share_of(type, part, whole);
        largest = share > largest ? share : largest;
    }
    return largest;
}

static void list_shares_descending(int counted, const Resource *part, const Resource *whole,
                                   double *shares)
{
    for (int type = 0; type < counted; type++) {
        double share = share_of(type, part, whole);
        int at = type;
        for (; at > 0 && shares[at - 1] < share; at--) {
            shares[at] = shares[at - 1];
        }
        shares[at] = share;
    }
}

int amounts_compare(int counted, const Resource *a, const Resource *b, const Resource *whole)
{
    if (counted == 1) {
        return (a->amount[0] > b->amount[0]) - (a->amount[0] < b->amount[0]);
    }
    double of_a[RESOURCE_MAX_TYPES];
    double of_b[RESOURCE_MAX_TYPES];
    list_shares_descending(counted, a, whole, of_a);
    list_shares_descending(counted, b, whole, of_b);
    for (int i = 0; i < counted; i++) {
        if (of_a[i] != of_b[i]) {
            return of_a[i] < of_b[i] ? -1 : 1;
        }
    }
    return 0;
}

Resource amounts_scale_down(int counted, const Resource *resource, double factor)
{
    Resource scaled = {0};
    for (int type = 0; type < counted; type++) {
        scaled.amount[type] = amount_floor((double)resource->amount[type] * factor);
    }
    return scaled;
}

Resource amounts_scale_up(int counted, const Resource *resource, double factor)
{
    Resource scaled = {0};
    for (int type = 0; type < counted; type++) {
        scaled.amount[type] = amount_ceil((double)resource->amount[type] * factor);
    }
    return scaled;
}

static int64_t excess(int64_t amount, int64_t step)
{
    return step > 0 ? amount % step : 0;
}

Resource amounts_round_down(int counted, const Resource *resource, const Resource *step)
{
    Resource rounded = {0};
    for (int type = 0; type < counted; type++) {
        int64_t amount = resource->amount[type];
        rounded.amount[type] = amount - excess(amount, step->amount[type]);
    }
    return rounded;
}

Resource amounts_round_up(int counted, const Resource *resource, const Resource *step)
{
    Resource rounded = {0};
    for (int type = 0; type < counted; type++) {
        int64_t amount = resource->amount[type];
        int64_t over = excess(amount, step->amount[type]);
        rounded.amount[type] = over == 0 ? amount : amount - over + step->amount[type];
    }
    return rounded;
}
