#include "sim/draw.h"

#include <math.h>

/* SplitMix64. hash_mix() will not do, since it differs from one process to the next. */
static uint64_t scramble(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t draw_key(uint64_t key, uint64_t part)
{
    return scramble(scramble(key) + part);
}

int64_t draw_from(uint64_t key, Range range)
{
    return range.low + (int64_t)(key % (uint64_t)(range.high - range.low + 1));
}

int64_t draw_exponential(uint64_t key, int64_t mean)
{
    double below_one = (double)(key >> 11) * 0x1p-53;
    return llround(-log1p(-below_one) * (double)mean);
}
