/*
 * The master keys of one kind of token. A ring belongs to one thread.
 *
 * The ResourceManager issues keys. A new one is first only announced, so that every node has it
 * before it signs anything, and the key that it replaces is still accepted afterwards.
 * A NodeManager follows: it accepts the last two keys that it was told of.
 */
#pragma once

#include "os/loop.h"
#include "proto/codec.h"
#include "proto/tokens.pb-c.h"

typedef struct KeyRing KeyRing;

/* HMAC-SHA1 of a token's identifier. */
typedef struct {
    uint8_t bytes[20];
} Password;

/*
 * An issuer's ring, with a random key. It announces another every `roll_interval_ms`, and signs
 * with that one `activation_delay_ms` later, or at the next roll if that comes first.
 */
KeyRing *key_ring_new_issuer(Loop *loop, int64_t roll_interval_ms, int64_t activation_delay_ms);

/* A follower's ring, which is empty. */
KeyRing *key_ring_new_follower(void);

void key_ring_free(KeyRing *ring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeyRing, key_ring_free)

/* The two steps of an issuer's roll, which its timers take. */
void key_ring_announce(KeyRing *ring);
void key_ring_activate(KeyRing *ring);

/* Calls `changed` after each of those, unless it is NULL. */
void key_ring_watch(KeyRing *ring, LoopFunc changed, void *data);

/* Gives an issuer the keys of an earlier one, in place of its own. `announced` may be NULL. */
bool key_ring_restore(KeyRing *ring, const Pb__MasterKey *signing, const Pb__MasterKey *announced,
                      GError **error);

/* Tells a follower of a key. NULL, or the newest key again, changes nothing. */
bool key_ring_follow(KeyRing *ring, const Pb__MasterKey *key, GError **error);

/* Of a ring that is not empty. The two differ only between the steps of a roll. */
int32_t key_ring_signing_id(const KeyRing *ring);
int32_t key_ring_newest_id(const KeyRing *ring);

/* The newest key, to send in a registration's reply or a heartbeat. NULL if there is none. */
Pb__MasterKey *key_ring_newest(const KeyRing *ring, Arena *arena);

/* Every key that is accepted, oldest first. */
Pb__MasterKey **key_ring_list(const KeyRing *ring, Arena *arena, size_t *count);

/* The signing key of a ring that is not empty. */
Pb__MasterKey *key_ring_signing(const KeyRing *ring, Arena *arena);

/*
 * Keeps a key accepted, however many follow it, until as many unpins. A master is sent a new node
 * token only with a new container, so a node pins the key with which each attempt last started one.
 * Pinning is false, and needs no unpin, if the key has gone already.
 */
bool key_ring_pin(KeyRing *ring, int32_t key_id);
void key_ring_unpin(KeyRing *ring, int32_t key_id);

/* Fails with ERROR_BAD_TOKEN if the key is unknown, or no longer accepted. */
bool key_ring_sign(KeyRing *ring, int32_t key_id, Blob identifier, Password *password,
                   GError **error);
