/* Whose connection is closed when a limit is reached. */
#include "os/crowd_parts.h"
#include "os/refusals.h"

enum {
    RANK_SHARE = 8, /* a rank that holds no more than this part of a limit is spared */
};

/* Like the descriptors and the memory that they protect, these are the process's. */
static size_t common_limits[MEASURE_COUNT] = {SIZE_MAX, (size_t)512 << 20};

void crowds_limit(size_t connections, size_t bytes)
{
    common_limits[MEASURE_SEATS] = connections;
    common_limits[MEASURE_BYTES] = bytes;
}

static Party *largest_party(const Tier *tier, Measure measure)
{
    return measure == MEASURE_SEATS ? heap_first(&tier->largest[measure], Party, seats_item)
                                    : heap_first(&tier->largest[measure], Party, bytes_item);
}

/* Among the ports of `hall`, or only that of `only`. NULL if the rank is within its share. */
static Party *choose_in_rank(Hall *hall, const Crowd *only, Rank rank, Measure measure,
                             size_t limit)
{
    size_t held = 0;
    Party *chosen = NULL;
    list_for_each (&hall->crowds, Crowd, in_hall, crowd) {
        Party *party = largest_party(&crowd->tiers[rank], measure);
        if (party != NULL && (only == NULL || crowd == only)) {
            held += crowd->tiers[rank].held[measure];
            chosen =
                chosen == NULL || party->held[measure] > chosen->held[measure] ? party : chosen;
        }
    }
    return held > limit / RANK_SHARE ? chosen : NULL;
}

static void evict_from(Party *party, Measure measure)
{
    Seat *seat = measure == MEASURE_SEATS ? list_first(&party->seats, Seat, in_party)
                                          : list_first(&party->holders, Seat, in_holders);
    HostPort peer = socket_address_numeric(&seat->peer);
    log_refusal(peer.host, "closing the connection from %s: %s, and %s holds most of them, %zu",
                host_port_text(&peer).text,
                measure == MEASURE_SEATS ? "there are too many connections"
                                         : "there are too many bytes in buffers",
                party->name, party->held[measure]);
    party->crowd->options.evict(seat->owner);
}

/* The limit has been reached, so some rank holds at least a third of it. */
static void evict_one(Hall *hall, const Crowd *only, Measure measure, size_t limit)
{
    Party *party = NULL;
    for (Rank rank = 0; party == NULL && rank < RANK_COUNT; rank++) {
        party = choose_in_rank(hall, only, rank, measure, limit);
    }
    g_assert(party != NULL);
    Seat *idle = list_first(&party->crowd->idle, Seat, in_idle);
    if (measure == MEASURE_SEATS && party->rank != RANK_STRANGER && idle != NULL) {
        party->crowd->options.evict(idle->owner);
    } else {
        evict_from(party, measure);
    }
}

bool crowd_make_room(Crowd *crowd)
{
    if (crowd->held[MEASURE_SEATS] >= crowd->options.connections) {
        evict_one(crowd->hall, crowd, MEASURE_SEATS, crowd->options.connections);
        return true;
    }
    if (crowd->hall->held[MEASURE_SEATS] >= common_limits[MEASURE_SEATS]) {
        evict_one(crowd->hall, NULL, MEASURE_SEATS, common_limits[MEASURE_SEATS]);
        return true;
    }
    return false;
}

static bool is_past_own_bytes(const Crowd *crowd)
{
    return crowd->options.bytes > 0 && crowd->held[MEASURE_BYTES] > crowd->options.bytes;
}

bool crowd_is_overloaded(const Crowd *crowd)
{
    return is_past_own_bytes(crowd) ||
           crowd->hall->held[MEASURE_BYTES] > common_limits[MEASURE_BYTES];
}

void crowd_shed(Crowd *crowd)
{
    while (is_past_own_bytes(crowd)) {
        evict_one(crowd->hall, crowd, MEASURE_BYTES, crowd->options.bytes);
    }
    while (crowd_is_overloaded(crowd)) {
        evict_one(crowd->hall, NULL, MEASURE_BYTES, common_limits[MEASURE_BYTES]);
    }
}

bool crowd_displace(Crowd *crowd, const char *user, bool (*can_go)(const void *owner))
{
    const Tier *tier = &crowd->tiers[RANK_CLIENT];
    g_autofree char *name = party_name(user, NULL);
    const Party *own = g_hash_table_lookup(tier->parties, name);
    Party *largest = largest_party(tier, MEASURE_SEATS);
    size_t owned = own != NULL ? own->held[MEASURE_SEATS] : 0;
    if (largest == NULL || largest->held[MEASURE_SEATS] < owned + 2 ||
        !can_go(list_first(&largest->seats, Seat, in_party)->owner)) {
        return false;
    }
    evict_from(largest, MEASURE_SEATS);
    return true;
}
