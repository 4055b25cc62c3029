/* Junk, excess and slowness cost one call or one connection, and the server goes on. */
#include "raw_peer.h"
#include "test.h"

#define BYTES(literal) blob_of((literal), sizeof(literal) - 1)

static void assert_opening_refused(Rig *rig, Blob opening, const char *reason)
{
    g_autoptr(RawPeer) peer = raw_peer_new(rig);
    raw_peer_send(peer, opening.data, opening.len);
    raw_peer_assert_refused(peer, reason);
}

static void assert_answers(RawPeer *peer, int32_t call_id)
{
    raw_peer_call(peer, call_id, "getQueueInfo", BYTES(""));
    const Pb__IpcReply *reply = raw_peer_await_reply(peer);
    g_assert_cmpint(reply->status, ==, PB__IPC_REPLY__STATUS__SUCCESS);
    g_assert_cmpuint(reply->call_id, ==, call_id);
}

/* The start of a frame of a megabyte. */
static void send_part_of_a_frame(RawPeer *peer, size_t size)
{
    g_autofree char *part = g_malloc0(size);
    part[1] = 0x10;
    raw_peer_send(peer, part, size);
}

TEST(bad_peers, a_wrong_opening_is_refused_with_the_reason)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    assert_opening_refused(rig, BYTES("GET / HTTP/1.1\r\n\r\n"), "speaks Hadoop IPC");
    assert_opening_refused(rig, BYTES("hrpc\x08\0\0"), "version 9, not 8");
    assert_opening_refused(rig, BYTES("hrpc\x09\0\x07"), "login protocol 7");
    assert_opening_refused(rig, BYTES("hrpc\x09\0\0\0\1\0\0"), "larger than the limit of 16384");
    assert_opening_refused(rig, BYTES("hrpc\x09\0\0\0\0\0\0"), "cut short");
    assert_opening_refused(rig, BYTES("hrpc\x09\0\0\0\0\0\3\2\xff\xff"), "IpcRequest");
    assert_opening_refused(rig, BYTES("hrpc\x09\0\0\0\0\0\5\4\x18\2\x22\0"),
                           "before the connection");
    rig_assert_serves(rig);
}

TEST(bad_peers, an_oversized_frame_is_refused_before_it_arrives)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RawPeer) peer = raw_peer_new_logged_in(rig);
    raw_peer_send(peer, "\xff\xff\xff\xff", 4);
    raw_peer_assert_refused(peer, "a frame of 4294967295 bytes");
}

TEST(bad_peers, a_second_login_is_refused)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RawPeer) peer = raw_peer_new_logged_in(rig);
    raw_peer_call(peer, IPC_ID_CONTEXT, "", BYTES(""));
    raw_peer_assert_refused(peer, "frame -3 is not");
}

TEST(bad_peers, a_malformed_request_fails_only_its_call)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RawPeer) peer = raw_peer_new_logged_in(rig);
    raw_peer_call(peer, 1, "getQueueInfo", BYTES("\x0a\x7f"));
    const Pb__IpcReply *reply = raw_peer_await_reply(peer);
    g_assert_cmpint(reply->status, ==, PB__IPC_REPLY__STATUS__ERROR);
    assert_contains(reply->message, "QueueRequest: field 1 is cut short");
    assert_answers(peer, INT32_MAX);
}

TEST(bad_peers, nesting_in_a_field_that_is_not_read_is_never_followed)
{
    /* Field 15, inside itself, far deeper than any stack would allow. */
    enum {
        DEPTH = 200000,
        LEVEL_SIZE = 4
    };
    g_autoptr(GByteArray) request = g_byte_array_new();
    for (uint32_t level = 1; level <= DEPTH; level++) {
        uint32_t size = (DEPTH - level) * LEVEL_SIZE;
        uint8_t bytes[LEVEL_SIZE] = {0x7a, size | 0x80, size >> 7 | 0x80, size >> 14};
        g_byte_array_append(request, bytes, LEVEL_SIZE);
    }
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RawPeer) peer = raw_peer_new_logged_in(rig);
    raw_peer_call(peer, 1, "getQueueInfo", blob_of(request->data, request->len));
    g_assert_cmpint(raw_peer_await_reply(peer)->status, ==, PB__IPC_REPLY__STATUS__SUCCESS);
}

TEST(bad_peers, a_stream_may_break_or_end_at_any_byte)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RawPeer) model = raw_peer_new_logged_in(rig);
    raw_peer_call(model, IPC_ID_PING, "", BYTES(""));
    raw_peer_call(model, 7, "getQueueInfo", BYTES(""));
    g_autoptr(GByteArray) stream = g_steal_pointer(&model->channel.output.bytes);

    for (guint cut = 1; cut < stream->len; cut++) {
        g_autoptr(RawPeer) quitter = raw_peer_new(rig);
        g_autoptr(RawPeer) peer = raw_peer_new(rig);
        raw_peer_send(quitter, stream->data, cut);
        raw_peer_send(peer, stream->data, cut);
        raw_peer_settle(peer);
        raw_peer_send(peer, stream->data + cut, stream->len - cut);
        g_assert_cmpuint(raw_peer_await_reply(peer)->call_id, ==, 7);
    }
}

TEST(bad_peers, slow_and_idle_connections_are_closed)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){.slow_ms = 5});
    g_autoptr(RawPeer) silent = raw_peer_new(rig);
    g_autoptr(RawPeer) halfway = raw_peer_new_logged_in(rig);
    send_part_of_a_frame(halfway, 100);
    raw_peer_await_hang_up(silent);
    raw_peer_await_hang_up(halfway);

    g_autoptr(Rig) impatient = rig_new_serving((RpcLimits){.idle_ms = 5});
    g_autoptr(RawPeer) idle = raw_peer_new_logged_in(impatient);
    raw_peer_await_hang_up(idle);
}

static void trickle(void *peer)
{
    raw_peer_send(peer, "", 1);
}

TEST(bad_peers, trickling_does_not_keep_a_connection)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){.slow_ms = 20});
    g_autoptr(RawPeer) peer = raw_peer_new_logged_in(rig);
    g_autoptr(Timer) timer = timer_new(rig->loop, trickle, peer);
    send_part_of_a_frame(peer, 100);
    timer_repeat(timer, 1);
    raw_peer_await_hang_up(peer);
}

TEST(bad_peers, unread_replies_hold_back_further_requests)
{
    enum {
        CALLS = 100
    };
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){0});
    g_autoptr(RawPeer) peer = raw_peer_new_logged_in(rig);
    for (int i = 0; i < CALLS; i++) {
        raw_peer_call(peer, i, "getClusterNodes", BYTES(""));
    }
    for (int i = 0; i < CALLS; i++) {
        raw_peer_settle(peer);
    }
    g_assert_cmpint(rig->handled - CALLS, <, CALLS / 2); /* only what the kernel can buffer */
    for (int i = 0; i < CALLS; i++) {
        g_assert_cmpuint(raw_peer_await_reply(peer)->call_id, ==, i);
    }
}

TEST(bad_peers, the_quietest_connection_makes_room)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){.connections = 2});
    g_autoptr(RawPeer) active = raw_peer_new_logged_in(rig);
    g_autoptr(RawPeer) quiet = raw_peer_new_logged_in(rig);
    assert_answers(quiet, 1);
    assert_answers(active, 1);
    rig_assert_serves(rig);
    raw_peer_await_hang_up(quiet);
    assert_answers(active, 2);
}

TEST(bad_peers, the_oldest_holder_of_full_buffers_goes)
{
    g_autoptr(Rig) rig = rig_new_serving((RpcLimits){.buffered = 15000});
    g_autoptr(RawPeer) first = raw_peer_new_logged_in(rig);
    send_part_of_a_frame(first, 10000);
    raw_peer_settle(first);
    g_autoptr(RawPeer) second = raw_peer_new_logged_in(rig);
    send_part_of_a_frame(second, 10000);
    raw_peer_await_hang_up(first);
    rig_assert_serves(rig);
}
