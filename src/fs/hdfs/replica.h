/* Reads one replica of a block, from some place to its end, a verified packet at a time. */
#pragma once

#include "fs/hdfs/datanode.h"
#include "fs/hdfs/packet.h"

/* All zero, it is closed. Offsets count from the start of the block. */
typedef struct {
    Hdfs *hdfs;
    const char *uuid; /* the DataNode's */
    Conduit conduit;  /* closed by a failure, and at the end */
    Checksum checksum;
    int64_t next; /* where the next packet begins */
    int64_t end;
    Packet packet;   /* the last that was read; without data after an opening or a failure */
    bool is_corrupt; /* whether that failure was a wrong checksum */
    GByteArray *body;
    Arena *arena;
} Replica;

/* It may be open already. The first packet may begin before `offset`. `node` must outlive it. */
bool replica_open(Replica *replica, Hdfs *hdfs, const Pb__PlacedBlock *block,
                  const Pb__DataNode *node, int64_t offset, int64_t end, GError **error);

bool replica_advance(Replica *replica, GError **error);

void replica_clear(Replica *replica);
