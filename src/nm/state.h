/*
 * The records that a NodeManager keeps for its next run: messages of state.proto, each under a kind
 * and a name, in an SQLite database.
 *
 * A change is taken at once and written soon, on a worker. All that is changed in one turn of the
 * loop is committed together or not at all, and never before earlier changes. What cannot be
 * written is tried again until it can.
 *
 * Without recovery there is no State. The functions that say so take NULL, and then keep nothing.
 */
#pragma once

#include "os/loop.h"
#include "proto/codec.h"

enum {
    STATE_VERSION = 1
};

typedef struct State State;

/*
 * Opens the state in a directory of its own below `parent`, or creates it; this blocks. It fails,
 * and changes nothing, if another process has it open or a later release has written it.
 */
State *state_open(Loop *loop, const char *parent, GError **error);

/* Writes what is left, which blocks. Whoever still waits is told of a failure. NULL is allowed. */
void state_close(State *state);

typedef struct {
    const char *name;
    const void *message; /* NULL if the record is damaged, which has been logged */
} StateRecord;

/*
 * The records of one kind, as they were at the start, by name. The array is the caller's, and the
 * rest lies in `arena`. Each kind can be taken once.
 */
GArray *state_take(State *state, const char *kind, const ProtobufCMessageDescriptor *type,
                   Arena *arena);

/* NULL is allowed for the state. A NULL `message` removes the record. */
void state_put(State *state, const char *kind, const char *name, const void *message);

typedef void (*StateSyncFunc)(const GError *error, void *data);

/*
 * Calls `done` from the loop, when every change so far is on the disk or a try at that has failed.
 * Callers are answered in turn. If the state is NULL it calls `done` at once.
 */
void state_sync(State *state, StateSyncFunc done, void *data);

/* Why the last write failed; or NULL, as for a NULL state. Valid for this turn of the loop. */
const char *state_trouble(const State *state);
