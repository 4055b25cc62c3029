/*
 * The hdfs:// back end, and what its parts share.
 *
 *     hdfs.c               the operations that the NameNode does alone
 *     namenode, ipc        calls to it, with failover
 *     reader.c, replica    reading: of a file, and of one block from one DataNode
 *     writer.c, pipeline   writing: of a file, and of one block through a chain of DataNodes
 *     datanode             how each of those begins, with the login of `handshake` and `cipher`
 *     packet, checksum     the form in which blocks travel
 *     conduit              a connection that blocks
 */
#pragma once

#include "fs/hdfs/conduit.h"
#include "fs/hdfs/namenode.h"

typedef struct {
    FileSystem base;
    Arena *arena;
    const char *client; /* the name under which it holds leases */
    NameNode *namenode;
    const Pb__DfsDefaults *defaults; /* the NameNode's, from before the first stream is made */
    const Pb__TransferKey *key;      /* the latest, or NULL */
    Arena *key_arena;

    /* That of the last read which came to its end, for the next from the same DataNode. */
    Conduit spare;
    char *spare_uuid;
} Hdfs;

/* For a file whose blocks need more than this client can do, these turn to `hadoop fs`. */
FsReader *hdfs_reader_open(Hdfs *hdfs, const char *path, GError **error);
FsWriter *hdfs_writer_create(Hdfs *hdfs, const char *path, mode_t mode, GError **error);
