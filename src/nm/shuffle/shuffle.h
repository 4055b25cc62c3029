/*
 * MapReduce's shuffle: what Hadoop's ShuffleHandler serves, on mapreduce.shuffle.port.
 *
 * The loop reads requests and checks their signatures. Workers open the files and send them, so a
 * slow disk never holds the loop. This is why it is not built on http/, which sends from the loop.
 *
 *     request, reply  the protocol's text, and its signatures
 *     transfer        sends one reply, on a worker
 *     outlet          the socket, with TLS or without
 *     outputs, index  a map's files, and the place of each partition in them
 */
#pragma once

#include "conf/conf.h"
#include "core/ids.h"
#include "os/loop.h"
#include "proto/codec.h"

enum {
    /* Or a quarter of the descriptors. os/crowd.h says who makes room. */
    SHUFFLE_MAX_CONNECTIONS = 4096,
    SHUFFLE_REQUEST_TIMEOUT_MS = 60 * 1000,
    SHUFFLE_STALL_TIMEOUT_MS = 10 * 60 * 1000, /* for a reducer that reads nothing */
};

typedef struct Shuffle Shuffle;

/* Listens at once. `roots`, the local directories, must outlive it. */
Shuffle *shuffle_new(Loop *loop, const Conf *conf, const char *const *roots, GError **error);
void shuffle_free(Shuffle *shuffle);

typedef struct {
    int64_t connections;
    int64_t sent_bytes; /* of map outputs, in the requests that are over */
    int64_t succeeded;  /* requests, as is the next */
    int64_t failed;     /* refused, or broken off by either side */
} ShuffleFigures;

ShuffleFigures shuffle_figures(const Shuffle *shuffle);

/* What tells a job's master the port. */
GBytes *shuffle_metadata(const Shuffle *shuffle);

/* `data` is the job's token, whose password is the secret. It replaces any earlier one. */
bool shuffle_add_job(Shuffle *shuffle, AppId app, const char *user, Blob data, GError **error);
void shuffle_remove_job(Shuffle *shuffle, AppId app);
