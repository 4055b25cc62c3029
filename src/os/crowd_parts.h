/* What crowd.c, which keeps the books, shares with crowd_eviction.c, which chooses who goes. */
#pragma once

#include "core/heap.h"
#include "os/crowd.h"

typedef enum {
    MEASURE_SEATS,
    MEASURE_BYTES,
    MEASURE_COUNT,
} Measure;

struct Party {
    Crowd *crowd;
    Rank rank;
    char *name;
    size_t held[MEASURE_COUNT];
    HeapItem seats_item;
    HeapItem bytes_item;
    List seats;   /* the quietest first */
    List holders; /* those with bytes, likewise */

    int pins; /* it outlives its seats during a stint, and while it rests */
    int64_t spent_us;
    Link in_resting;
    List line; /* the seats that wait for the rest to end */
};

typedef struct {
    GHashTable *parties; /* by name */
    Heap largest[MEASURE_COUNT];
    size_t held[MEASURE_COUNT];
} Tier;

/* All crowds of a loop. */
typedef struct {
    List crowds;
    size_t held[MEASURE_COUNT];
} Hall;

struct Crowd {
    Link in_hall;
    Hall *hall;
    Loop *loop;
    CrowdOptions options;
    Tier tiers[RANK_COUNT];
    size_t held[MEASURE_COUNT];
    uint64_t changes;
    List idle;    /* of Seat, the longest first */
    List resting; /* of Party */
    Timer *wake;
    Timer *shed;
};

/* Whether this crowd or its hall holds too many bytes. */
bool crowd_is_overloaded(const Crowd *crowd);
