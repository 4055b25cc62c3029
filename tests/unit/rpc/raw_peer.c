#include "raw_peer.h"

#include "test.h"

static void on_ready(int fd G_GNUC_UNUSED, short events, void *data)
{
    RawPeer *peer = data;
    if (((events & EV_READ) != 0 && !channel_receive(&peer->channel, NULL)) ||
        !channel_flush(&peer->channel, NULL)) {
        peer->hung_up = true;
    }
    bool reads = (event_get_events(peer->channel.event) & EV_READ) != 0;
    int wanted = (reads ? EV_READ : 0) | (channel_unsent(&peer->channel) > 0 ? EV_WRITE : 0);
    channel_watch(&peer->channel, (short)(peer->hung_up ? 0 : wanted));
}

RawPeer *raw_peer_new(Rig *rig)
{
    SocketAddress address;
    g_assert_true(socket_address_from_numeric(&rig->address, &address));
    RawPeer *peer = g_new0(RawPeer, 1);
    peer->rig = rig;
    peer->login = (ClientLogin){.protocol = RPC_CLIENT_PROTOCOL.name, .user = g_strdup("raw")};
    channel_open(&peer->channel, rig->loop, net_connect(&address, NULL), on_ready, peer);
    channel_watch(&peer->channel, EV_WRITE);
    return peer;
}

RawPeer *raw_peer_new_logged_in(Rig *rig)
{
    RawPeer *peer = raw_peer_new(rig);
    client_login_begin(&peer->login, channel_output(&peer->channel));
    return peer;
}

void raw_peer_free(RawPeer *peer)
{
    channel_close(&peer->channel);
    client_login_clear(&peer->login);
    g_free(peer);
}

void raw_peer_send(RawPeer *peer, const void *bytes, size_t size)
{
    g_byte_array_append(channel_output(&peer->channel), bytes, size);
    channel_wake(&peer->channel);
}

void raw_peer_call(RawPeer *peer, int32_t call_id, const char *method, Blob request)
{
    Pb__IpcRequest header = client_login_header(&peer->login, call_id);
    Pb__IpcMethod wanted = PB__IPC_METHOD__INIT;
    wanted.name = method;
    wanted.protocol = peer->login.protocol;
    wanted.protocol_version = IPC_PROTOCOL_VERSION;
    frame_put(channel_output(&peer->channel), (const void *[]){&header, &wanted, NULL}, &request);
    channel_wake(&peer->channel);
}

void raw_peer_settle(RawPeer *peer)
{
    while (channel_unsent(&peer->channel) > 0) {
        loop_step(peer->rig->loop);
    }
    rig_assert_serves(peer->rig); /* which takes several turns of the server's loop */
}

/* A peer reads only when it waits for something, so that a test can leave replies unread. */
static void start_reading(RawPeer *peer)
{
    if (!peer->hung_up) {
        channel_watch(&peer->channel, EV_READ | EV_WRITE);
    }
}

const Pb__IpcReply *raw_peer_await_reply(RawPeer *peer)
{
    Blob frame;
    start_reading(peer);
    while (!channel_take_frame(&peer->channel, RPC_MAX_REPLY_SIZE, &frame, NULL)) {
        g_assert_false(peer->hung_up);
        loop_step(peer->rig->loop);
    }
    const Pb__IpcReply *header = frame_take(peer->rig->arena, ipc_reply, &frame, NULL);
    g_assert_nonnull(header);
    peer->body = blob_copy(peer->rig->arena, frame);
    return header;
}

void raw_peer_await_hang_up(RawPeer *peer)
{
    start_reading(peer);
    while (!peer->hung_up) {
        loop_step(peer->rig->loop);
    }
}

void raw_peer_assert_refused(RawPeer *peer, const char *reason)
{
    const Pb__IpcReply *reply = raw_peer_await_reply(peer);
    g_assert_cmpint(reply->status, ==, PB__IPC_REPLY__STATUS__FATAL);
    assert_contains(reply->message, reason);
    raw_peer_await_hang_up(peer);
}
