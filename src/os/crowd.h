/*
 * Shares out what a daemon's peers compete for: connections, buffers and the loop's time. Each port
 * has a Crowd, and each connection a Seat in it. The crowds of one loop have common limits too.
 *
 * Nobody is turned away, since then whoever came first could shut out the rest; and no address has
 * a fixed cap, since thousands of nodes may share one. When a limit is reached a connection is
 * closed instead. It is of the lowest rank that holds more than an eighth of that limit; of the
 * party that holds most in that rank; and the quietest of that party. A party is the connections of
 * one port and rank that have one proven user, or else one address.
 */
#pragma once

#include "core/list.h"
#include "os/loop.h"
#include "os/net.h"

enum {
    /* A party that has had the loop for this long waits until all others have had their turn. */
    CROWD_SLICE_US = 25 * 1000,
    /* After closing this many for newcomers a port accepts no more in that turn, so that a flood
     * does not push an honest newcomer out before it has been heard. */
    CROWD_EVICTIONS_PER_TURN = 16,
};

typedef enum {
    RANK_STRANGER, /* nothing of it has been served */
    RANK_CLIENT,
    RANK_NODE, /* it carries heartbeats, and never waits for its turn */
    RANK_COUNT,
} Rank;

typedef struct Crowd Crowd;
typedef struct Party Party;

/* A part of its connection, which must not move. Only this module uses its fields. */
typedef struct {
    void *owner;
    SocketAddress peer;
    Party *party; /* NULL unless it is taken */
    size_t bytes;
    Link in_party;
    Link in_holders;
    Link in_line;
    Link in_idle;
} Seat;

typedef struct {
    size_t connections;
    size_t bytes; /* 0 leaves it to the common limit */
    /* Closes the connection, which must leave its seat. The crowd has logged why, unless it was
     * idle. */
    LoopFunc evict;
    LoopFunc resume; /* see seat_begin_stint(); may be NULL if that is never called */
} CrowdOptions;

/* Of a proven `user`, or for NULL of `peer`; for g_free(). No user's is also an address's. */
char *party_name(const char *user, const SocketAddress *peer);

/* The common limits, for the whole process. At first there are only 512 MiB. */
void crowds_limit(size_t connections, size_t bytes);

Crowd *crowd_new(Loop *loop, const CrowdOptions *options);

/* Every seat must have been left. */
void crowd_free(Crowd *crowd);

size_t crowd_count(const Crowd *crowd, Rank rank);
size_t crowd_bytes(const Crowd *crowd);

/*
 * The next three may close connections of any port of the loop, so no handler calls them.
 */

/* Before a seat is taken. Returns whether one had to be closed. */
bool crowd_make_room(Crowd *crowd);

/* Brings buffers within their limits now. Otherwise that happens before the loop next waits. */
void crowd_shed(Crowd *crowd);

/* Closes a connection of this crowd's largest party of clients, if that has at least two more than
 * the proven `user`, and if `can_go` says so of the owner of its quietest. */
bool crowd_displace(Crowd *crowd, const char *user, bool (*can_go)(const void *owner));

/* As a stranger. The callbacks get `owner`. */
void seat_take(Seat *seat, Crowd *crowd, const SocketAddress *peer, void *owner);

/* Once it is left, the calls below do nothing, as does this. */
void seat_leave(Seat *seat);

/* For a user who has proved it. A name that is only claimed would give a peer many parties. */
void seat_name_user(Seat *seat, const char *user);

/* Undoes that, and makes it a stranger again. */
void seat_reset(Seat *seat);

void seat_set_rank(Seat *seat, Rank rank);

/* It has got somewhere, and so is now the last of its party to be closed. */
void seat_note_progress(Seat *seat);

/* It has had its reply and has asked for nothing since. It makes room before any that is served. */
void seat_set_idle(Seat *seat, bool is_idle);

/* What it now has in buffers. */
void seat_hold(Seat *seat, size_t bytes);

/* Work on the loop that a party is charged for. It may outlive the seat. */
typedef struct {
    Party *party;
    int64_t began_us;
} Stint;

/* False if its party has had its slice. Then `resume` is called in a later turn. */
bool seat_begin_stint(Seat *seat, Stint *stint);
void stint_end(Stint *stint);
