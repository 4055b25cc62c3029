/* Whether the batcher pauses depends on the machine's pace. What it delivers must not. */
#include "os/batcher.h"
#include "test.h"

#include <event2/event.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PEERS = 100
};

typedef struct {
    int ends[2];
    struct event *event;
    int *unread;
} Peer;

static void take_byte(int fd, short events, void *data)
{
    Peer *peer = data;
    g_assert_cmpint(events, ==, EV_READ);
    g_assert_cmpint(read(fd, &(char){0}, 1), ==, 1);
    --*peer->unread;
}

static void add_peers(Loop *loop, Batcher *batcher, Peer *peers, int *unread)
{
    for (Peer *peer = peers; peer < peers + PEERS; peer++) {
        g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, peer->ends));
        peer->event = event_new(loop_base(loop), peer->ends[0], EV_PERSIST, take_byte, peer);
        peer->unread = unread;
        g_assert_true(batcher_add(batcher, peer->event));
    }
}

static void remove_peers(Batcher *batcher, Peer *peers)
{
    for (Peer *peer = peers; peer < peers + PEERS; peer++) {
        batcher_remove(batcher, peer->event);
        event_free(peer->event);
        close(peer->ends[0]);
        close(peer->ends[1]);
    }
}

/* So many peers send a byte each, and wait until all have been read. */
static void send_rounds(Loop *loop, Peer *peers, int senders, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < senders; i++) {
            g_assert_cmpint(write(peers[i].ends[1], "x", 1), ==, 1);
            ++*peers[i].unread;
        }
        while (*peers->unread > 0) {
            loop_step(loop);
        }
    }
}

TEST(batcher, every_request_is_served_in_a_flood_and_in_a_trickle_until_its_peer_is_removed)
{
    g_autoptr(Loop) loop = loop_new();
    Batcher *batcher = batcher_new(loop, NULL);
    Peer peers[PEERS];
    int unread = 0;
    add_peers(loop, batcher, peers, &unread);
    send_rounds(loop, peers, PEERS, 20);
    send_rounds(loop, peers, 1, 600);
    send_rounds(loop, peers, PEERS / 10, 100);

    Peer *last = &peers[PEERS - 1];
    batcher_remove(batcher, last->event);
    g_assert_cmpint(write(last->ends[1], "x", 1), ==, 1);
    send_rounds(loop, peers, PEERS - 1, 10);
    g_assert_cmpint(read(last->ends[0], &(char){0}, 1), ==, 1);

    remove_peers(batcher, peers);
    batcher_free(batcher);
}

TEST(batcher, all_who_have_called_during_a_long_turn_are_served_in_the_next)
{
    g_autoptr(Loop) loop = loop_new();
    Batcher *batcher = batcher_new(loop, NULL);
    Peer peers[PEERS];
    int unread = PEERS;
    add_peers(loop, batcher, peers, &unread);
    for (int i = 0; i < PEERS; i++) {
        g_assert_cmpint(write(peers[i].ends[1], "x", 1), ==, 1);
    }
    g_usleep(10000); /* a longer one does as well */
    loop_step(loop);
    g_assert_cmpint(unread, ==, 0);
    remove_peers(batcher, peers);
    batcher_free(batcher);
}
