/*
 * The framing of Hadoop IPC. A client opens with a preamble. After it, in both directions, come
 * frames: a 4-byte big-endian length, and then messages that each have a varint length in front.
 */
#pragma once

#include "proto/codec.h"
#include "proto/ipc.pb-c.h"

#define IPC_MAGIC "hrpc"

/* Hadoop's names for the ways to log in. */
#define IPC_LOGIN_TOKEN "TOKEN"
#define IPC_LOGIN_KERBEROS "KERBEROS"
#define IPC_LOGIN_SIMPLE "SIMPLE"

/* What every server that takes tokens calls itself. The name of its protocol is empty. */
#define IPC_TOKEN_SERVER "default"

enum {
    IPC_VERSION = 9,
    IPC_PROTOCOL_VERSION = 1, /* of every protocol of YARN's */
    IPC_LOGIN_NONE = 0x00,
    IPC_LOGIN_SASL = 0xdf,
    IPC_LENGTH_SIZE = 4,
    IPC_CLIENT_ID_SIZE = 16,
};

/* The ids of frames that are not calls. */
enum {
    IPC_ID_INVALID = -2,
    IPC_ID_CONTEXT = -3,
    IPC_ID_PING = -4,
    IPC_ID_SASL = -33,
};

typedef struct {
    char magic[sizeof IPC_MAGIC - 1];
    uint8_t version;
    uint8_t service_class;
    uint8_t login;
} IpcPreamble;

/* It points to `client_id`. */
Pb__IpcRequest frame_request_header(int32_t call_id, Blob client_id);
Pb__IpcReply frame_reply_header(int32_t call_id, Pb__IpcReply__Status status);

/* Appends a frame of `messages`, which end with NULL, and then of `encoded` unless that is NULL. */
void frame_put(GByteArray *out, const void *const *messages, const Blob *encoded);

/* Decodes the next message of a frame, as proto_decode() does. */
#define frame_take(arena, name, frame, error) \
    ((proto_type(name) *)frame_take_as((arena), &pb__##name##__descriptor, (frame), (error)))
void *frame_take_as(Arena *arena, const ProtobufCMessageDescriptor *type, Blob *frame,
                    GError **error);
