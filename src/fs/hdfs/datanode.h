/* What reading and writing a block have in common. Errors do not name the DataNode. */
#pragma once

#include "fs/hdfs/conduit.h"
#include "fs/hdfs/hdfs.h"

typedef enum {
    DATANODE_WRITE = 80, /* with a WriteBlock */
    DATANODE_READ = 81,  /* with a ReadBlock */
} DataNodeOperation;

/* As the NameNode and other DataNodes name it. The caller frees it. */
char *datanode_name(const Pb__DataNode *node);

int64_t datanode_timeout_ms(const Hdfs *hdfs);

/* The part of a request that says which block, and by what right. It points into `block`. */
Pb__BlockAccess *datanode_access(const Hdfs *hdfs, Pb__Block *block, Pb__Token *token,
                                 Arena *arena);

/* Whether a connection for blocks begins with SASL, unless its port is privileged. */
bool datanodes_want_login(const Hdfs *hdfs);

typedef struct {
    const Pb__DataNode *node;
    const Pb__Token *token; /* the block's */
    DataNodeOperation operation;
    const void *message;
    int64_t timeout_ms;
} DataNodeRequest;

/*
 * Opens `conduit` and logs in, unless it is open, and asks. The reply may be a refusal: see
 * datanode_check().
 */
Pb__BlockReply *datanode_ask(Hdfs *hdfs, const DataNodeRequest *request, Conduit *conduit,
                             Arena *arena, GError **error);

/* Fails unless `status` is a success. `message` is the DataNode's, or NULL. */
bool datanode_check(Pb__BlockStatus status, const char *message, GError **error);

/* How much of a block that is still being written may be read. ERROR_NOT_FOUND if it has none. */
bool datanode_replica_size(const Hdfs *hdfs, const Pb__DataNode *node, const Pb__PlacedBlock *block,
                           uint64_t *size, GError **error);
