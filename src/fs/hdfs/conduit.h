/* A TCP connection that is used in a blocking way. Its own failures are ERROR_UNREACHABLE. */
#pragma once

#include "fs/backend.h"
#include "fs/hdfs/cipher.h"
#include "os/net.h"
#include "proto/codec.h"

enum {
    CONDUIT_MAX_WRAPPED = 17 * 1024 * 1024, /* a DataNode wraps a packet whole, whatever we ask */
};

/* All zero, it is closed. */
typedef struct {
    const FileSystem *fs; /* NULL while it is closed */
    int fd;
    int64_t timeout_ms; /* for each of the calls below; it may be changed */
    int64_t promised;   /* bytes that the peer will send unasked, at least; it may be set */
    int low_mark;       /* the socket's SO_RCVLOWAT */

    /* One of these may be set, to protect all that follows. The conduit then owns it. */
    Cipher *cipher;
    SaslLayer *layer;      /* each of its messages has a 4-byte length in front */
    GByteArray *unwrapped; /* the last of them to come */
    size_t taken;          /* of that */
} Conduit;

bool conduit_open(Conduit *conduit, const FileSystem *fs, const SocketAddress *address,
                  int64_t timeout_ms, GError **error);
void conduit_close(Conduit *conduit); /* if it is open */

static inline bool conduit_is_open(const Conduit *conduit)
{
    return conduit->fs != NULL;
}

bool conduit_send(Conduit *conduit, const void *bytes, size_t size, GError **error);

/* Exactly `size` bytes. */
bool conduit_receive(Conduit *conduit, void *bytes, size_t size, GError **error);

/* The next message that has its length in front. */
void *conduit_receive_message(Conduit *conduit, const ProtobufCMessageDescriptor *type,
                              Arena *arena, GError **error);
