/*
 * The reply to one request that has proved its secret: for each map a ShuffleHeader, and then its
 * partition. A file that cannot be served makes the reply a 500 with the cause.
 */
#pragma once

#include "nm/shuffle/outlet.h"
#include "nm/shuffle/outputs.h"
#include "nm/shuffle/request.h"

typedef struct Transfer Transfer;

/* All but the outlet and `outputs` lies in `arena`, and all of it outlives the Transfer. */
typedef struct {
    Arena *arena;
    MapOutputs *outputs;
    const ShuffleRequest *request;
    const char *user;
    const char *reply_hash;
    int keep_alive_seconds; /* 0 if the connection closes afterwards */
    Outlet *outlet;
} TransferSpec;

typedef enum {
    TRANSFER_PAUSED,   /* until the socket is writable */
    TRANSFER_REUSABLE, /* it is done, and the connection may bring another request */
    TRANSFER_OVER,     /* it is done or has failed, and the connection must close */
} TransferState;

/* It lies in the arena too, and holds descriptors until it is closed. */
Transfer *transfer_new(const TransferSpec *spec);
void transfer_close(Transfer *transfer);

/* Sends what the socket takes, up to a few megabytes. It blocks on disks, but never on the peer. */
TransferState transfer_advance(Transfer *transfer);

/* The bytes of partitions that it has sent, and whether those are all that were asked for. */
int64_t transfer_output_bytes(const Transfer *transfer);
bool transfer_has_succeeded(const Transfer *transfer);
