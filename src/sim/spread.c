#include "sim/spread.h"

enum {
    PRECISION_BITS = 6, /* the waits in one bucket differ by less than one part in 64 */
};

typedef struct {
    int64_t count;
    int64_t longest;
} Bucket;

static guint bucket_of(int64_t ms)
{
    int bits = 64 - __builtin_clzll((uint64_t)ms | 1);
    int dropped = MAX(bits - PRECISION_BITS - 1, 0);
    return (guint)((dropped << PRECISION_BITS) + (ms >> dropped));
}

void spread_add(Spread *spread, int64_t ms)
{
    guint place = bucket_of(ms);
    if (spread->buckets == NULL) {
        spread->buckets = g_array_new(FALSE, TRUE, sizeof(Bucket));
    }
    if (place >= spread->buckets->len) {
        g_array_set_size(spread->buckets, place + 1);
    }
    Bucket *bucket = &g_array_index(spread->buckets, Bucket, place);
    bucket->count++;
    bucket->longest = MAX(bucket->longest, ms);
    spread->count++;
    spread->sum_ms += (double)ms;
}

void spread_clear(Spread *spread)
{
    g_clear_pointer(&spread->buckets, g_array_unref);
}

static int64_t percentile(const Spread *spread, int percent)
{
    const Bucket *bucket = &g_array_index(spread->buckets, Bucket, 0);
    for (int64_t rank = (spread->count * percent + 99) / 100; rank > bucket->count; bucket++) {
        rank -= bucket->count;
    }
    return bucket->longest;
}

WaitSummary spread_summary(const Spread *spread)
{
    if (spread->count == 0) {
        return (WaitSummary){0};
    }
    return (WaitSummary){
        .count = spread->count,
        .mean_ms = spread->sum_ms / (double)spread->count,
        .p50_ms = percentile(spread, 50),
        .p90_ms = percentile(spread, 90),
        .p99_ms = percentile(spread, 99),
        .longest_ms = percentile(spread, 100),
    };
}
