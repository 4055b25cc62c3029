/* Reads the records that lean.proto leaves as bytes. Each gives up on a malformed one. */
#pragma once

#include "core/ids.h"
#include "proto/codec.h"

/* Its blobs lie within the message, as do a Grant's. */
typedef struct {
    Blob host;
    int64_t port;
} NodeName;

typedef struct {
    ContainerId id;
    NodeName node;
    int64_t memory_mb;
    int64_t vcores;
    int64_t request_id;
    Blob token; /* a Token; empty if there is none */
} Grant;

ContainerId read_container_id(Blob message);
Grant read_grant(Blob message);

/* The node that a NodeLogin is for. */
NodeName read_node_login(Blob message);
