#include "core/hash.h"
#include "os/clock.h"
#include "os/crowd_parts.h"

#define HALL_KEY "weft-hall"

/* ---- Parties ---- */

char *party_name(const char *user, const SocketAddress *peer)
{
    return user != NULL ? g_strconcat("user ", user, NULL)
                        : g_strdup(socket_address_numeric(peer).host);
}

static Party *party_find(Crowd *crowd, Rank rank, const char *name)
{
    Party *party = g_hash_table_lookup(crowd->tiers[rank].parties, name);
    if (party == NULL) {
        party = g_new(Party, 1);
        *party = (Party){.crowd = crowd, .rank = rank, .name = g_strdup(name)};
        list_init(&party->seats);
        list_init(&party->holders);
        list_init(&party->line);
        g_hash_table_insert(crowd->tiers[rank].parties, party->name, party);
    }
    return party;
}

static void party_free(void *data)
{
    Party *party = data;
    g_free(party->name);
    g_free(party);
}

static void party_drop_if_unused(Party *party)
{
    if (party->held[MEASURE_SEATS] == 0 && party->pins == 0) {
        g_hash_table_remove(party->crowd->tiers[party->rank].parties, party->name);
    }
}

/* Of two that hold the same, the one that has held it longer comes first. */
static void party_book(Party *party, Measure measure, size_t before, size_t after)
{
    if (before == after) {
        return;
    }
    Crowd *crowd = party->crowd;
    Tier *tier = &crowd->tiers[party->rank];
    size_t *totals[] = {party->held, tier->held, crowd->held, crowd->hall->held};
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        totals[i][measure] = totals[i][measure] - before + after;
    }
    HeapItem *item = measure == MEASURE_SEATS ? &party->seats_item : &party->bytes_item;
    if (party->held[measure] == 0) {
        heap_remove(&tier->largest[measure], item);
    } else {
        heap_put(&tier->largest[measure], item,
                 (HeapKey){{-(double)party->held[measure], (double)crowd->changes++}});
    }
}

/* ---- Seats ---- */

/* Either party may be NULL. A seat that waits in a line stays in it. */
static void seat_move(Seat *seat, Party *to)
{
    Party *from = seat->party;
    if (from == to) {
        return;
    }
    seat->party = to;
    link_remove(&seat->in_party);
    link_remove(&seat->in_holders);
    if (from != NULL) {
        party_book(from, MEASURE_SEATS, 1, 0);
        party_book(from, MEASURE_BYTES, seat->bytes, 0);
        party_drop_if_unused(from);
    }
    if (to != NULL) {
        party_book(to, MEASURE_SEATS, 0, 1);
        party_book(to, MEASURE_BYTES, 0, seat->bytes);
        seat_note_progress(seat);
    }
}

static Party *strangers_like(const Seat *seat, Crowd *crowd)
{
    g_autofree char *name = party_name(NULL, &seat->peer);
    return party_find(crowd, RANK_STRANGER, name);
}

void seat_take(Seat *seat, Crowd *crowd, const SocketAddress *peer, void *owner)
{
    *seat = (Seat){.owner = owner, .peer = *peer};
    seat_move(seat, strangers_like(seat, crowd));
}

void seat_leave(Seat *seat)
{
    link_remove(&seat->in_line);
    link_remove(&seat->in_idle);
    seat_move(seat, NULL);
}

void seat_name_user(Seat *seat, const char *user)
{
    if (seat->party != NULL) {
        g_autofree char *name = party_name(user, NULL);
        seat_move(seat, party_find(seat->party->crowd, seat->party->rank, name));
    }
}

void seat_reset(Seat *seat)
{
    if (seat->party != NULL) {
        seat_move(seat, strangers_like(seat, seat->party->crowd));
    }
}

void seat_set_rank(Seat *seat, Rank rank)
{
    if (seat->party != NULL && seat->party->rank != rank) {
        seat_move(seat, party_find(seat->party->crowd, rank, seat->party->name));
    }
}

void seat_note_progress(Seat *seat)
{
    if (seat->party != NULL) {
        list_append(&seat->party->seats, &seat->in_party);
        if (seat->bytes > 0) {
            list_append(&seat->party->holders, &seat->in_holders);
        }
    }
}

void seat_set_idle(Seat *seat, bool is_idle)
{
    link_remove(&seat->in_idle);
    if (is_idle && seat->party != NULL) {
        list_append(&seat->party->crowd->idle, &seat->in_idle);
    }
}

void seat_hold(Seat *seat, size_t bytes)
{
    Party *party = seat->party;
    if (party == NULL || bytes == seat->bytes) {
        return;
    }
    if (bytes == 0) {
        link_remove(&seat->in_holders);
    } else if (seat->bytes == 0) {
        list_append(&party->holders, &seat->in_holders);
    }
    party_book(party, MEASURE_BYTES, seat->bytes, bytes);
    seat->bytes = bytes;
    if (crowd_is_overloaded(party->crowd)) {
        timer_soon(party->crowd->shed);
    }
}

/* ---- Turns ---- */

static bool is_resting(const Party *party)
{
    return link_is_listed(&party->in_resting);
}

bool seat_begin_stint(Seat *seat, Stint *stint)
{
    Party *party = seat->party;
    *stint = (Stint){0};
    if (party == NULL || party->rank == RANK_NODE) {
        return true;
    }
    if (is_resting(party)) {
        if (!link_is_listed(&seat->in_line)) {
            list_append(&party->line, &seat->in_line);
        }
        return false;
    }
    party->pins++;
    *stint = (Stint){party, clock_monotonic_us()};
    return true;
}

void stint_end(Stint *stint)
{
    Party *party = g_steal_pointer(&stint->party);
    if (party == NULL) {
        return;
    }
    party->spent_us += clock_monotonic_us() - stint->began_us;
    if (party->spent_us >= CROWD_SLICE_US && !is_resting(party)) {
        list_append(&party->crowd->resting, &party->in_resting); /* with the stint's pin */
        timer_start(party->crowd->wake, 0);
        return;
    }
    party->pins--;
    party_drop_if_unused(party);
}

static void wake_party(Party *party)
{
    link_remove(&party->in_resting);
    party->spent_us = 0;
    while (!is_resting(party) && !list_is_empty(&party->line)) {
        Seat *seat = list_first(&party->line, Seat, in_line);
        link_remove(&seat->in_line);
        party->crowd->options.resume(seat->owner);
    }
    party->pins--;
    party_drop_if_unused(party);
}

/* Those that use up their slice again go to the end, for the next turn. */
static void on_wake(void *data)
{
    Crowd *crowd = data;
    for (size_t count = list_length(&crowd->resting); count > 0; count--) {
        wake_party(list_first(&crowd->resting, Party, in_resting));
    }
}

/* ---- Crowds ---- */

static void on_shed(void *crowd)
{
    crowd_shed(crowd);
}

static Hall *hall_of(Loop *loop)
{
    Hall *hall = g_dataset_get_data(loop, HALL_KEY);
    if (hall == NULL) {
        hall = g_new0(Hall, 1);
        list_init(&hall->crowds);
        g_dataset_set_data_full(loop, HALL_KEY, hall, g_free);
    }
    return hall;
}

Crowd *crowd_new(Loop *loop, const CrowdOptions *options)
{
    Crowd *crowd = g_new(Crowd, 1);
    *crowd = (Crowd){
        .hall = hall_of(loop),
        .loop = loop,
        .options = *options,
        .wake = timer_new(loop, on_wake, crowd),
        .shed = timer_new(loop, on_shed, crowd),
    };
    for (Rank rank = 0; rank < RANK_COUNT; rank++) {
        crowd->tiers[rank].parties = string_table_new(NULL, party_free);
    }
    list_init(&crowd->idle);
    list_init(&crowd->resting);
    list_append(&crowd->hall->crowds, &crowd->in_hall);
    return crowd;
}

void crowd_free(Crowd *crowd)
{
    g_assert(crowd->held[MEASURE_SEATS] == 0);
    link_remove(&crowd->in_hall);
    if (list_is_empty(&crowd->hall->crowds)) {
        g_dataset_remove_data(crowd->loop, HALL_KEY);
    }
    for (Tier *tier = crowd->tiers; tier < crowd->tiers + RANK_COUNT; tier++) {
        g_hash_table_unref(tier->parties);
        heap_clear(&tier->largest[MEASURE_SEATS]);
        heap_clear(&tier->largest[MEASURE_BYTES]);
    }
    timer_free(crowd->shed);
    timer_free(crowd->wake);
    g_free(crowd);
}

size_t crowd_count(const Crowd *crowd, Rank rank)
{
    return crowd->tiers[rank].held[MEASURE_SEATS];
}

size_t crowd_bytes(const Crowd *crowd)
{
    return crowd->held[MEASURE_BYTES];
}
