/* A connection to a rig's server over which a test sends whatever bytes it likes. */
#pragma once

#include "rig.h"
#include "rpc/channel.h"
#include "rpc/client_login.h"

typedef struct {
    Rig *rig;
    Channel channel;
    ClientLogin login;
    Blob body;    /* what followed the header of the last reply */
    bool hung_up; /* the server has */
} RawPeer;

RawPeer *raw_peer_new(Rig *rig);

/* Logged in by name, as far as the peer is concerned. */
RawPeer *raw_peer_new_logged_in(Rig *rig);

void raw_peer_free(RawPeer *peer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RawPeer, raw_peer_free)

/* These only add to the output, which is sent when the loop runs. */
void raw_peer_send(RawPeer *peer, const void *bytes, size_t size);
void raw_peer_call(RawPeer *peer, int32_t call_id, const char *method, Blob request);

/* Runs the loop until the server has read and handled what was sent. The server takes names. */
void raw_peer_settle(RawPeer *peer);

/* These run the loop. The header lies in the rig's arena. */
const Pb__IpcReply *raw_peer_await_reply(RawPeer *peer);
void raw_peer_await_hang_up(RawPeer *peer);

/* Fails unless the server gives that reason and then hangs up. */
void raw_peer_assert_refused(RawPeer *peer, const char *reason);
