/* What tests/system/test_tls.py cannot reach: the time and memory that a peer's TLS may take. */
#include "http/server.h"
#include "http/tls.h"
#include "nm/shuffle/shuffle.h"
#include "os/crowd.h"
#include "scratch.h"
#include "test.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL, SSL_free)

/* Both kinds of port that have TLS. */
typedef struct {
    Scratch *scratch;
    Conf *conf;
    HttpGuard *guard;
    Tls *tls;
    SSL_CTX *clients;
    Loop *loop;
    HttpServer *server;
    Shuffle *shuffle;
    HostPort ports[2];
} Node;

static void node_start(Node *node, int patience_ms)
{
    static const char *const NO_ROOTS[] = {NULL};
    node->scratch = scratch_new();
    scratch_run(node->scratch, "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout key "
                               "-out certificate 2>/dev/null; cat key certificate >both");
    const char *pairs[] = {"yarn.http.policy",
                           "HTTPS_ONLY",
                           "mapreduce.shuffle.ssl.enabled",
                           "true",
                           "mapreduce.shuffle.port",
                           "0",
                           "ssl.server.keystore.location",
                           scratch_path(node->scratch, "both"),
                           NULL};
    node->conf = conf_from_pairs(pairs, ROLE_NODEMANAGER, NULL);
    node->guard = http_guard_new(node->conf, ROLE_NODEMANAGER, NULL, NULL);
    g_assert_nonnull(node->guard);
    node->tls = tls_for_server(node->conf, SETTING_TLS_CLIENT_CERTIFICATES, NULL);
    node->clients = SSL_CTX_new(TLS_client_method());
    node->loop = loop_new();
    node->ports[0] = (HostPort){.host = "127.0.0.1"};
    HttpService service = {.guard = node->guard, .patience_ms = patience_ms};
    node->server = http_server_new(node->loop, &node->ports[0], &service, NULL);
    node->shuffle = shuffle_new(node->loop, node->conf, NO_ROOTS, NULL);
    g_autoptr(GBytes) metadata = shuffle_metadata(node->shuffle);
    Blob port = blob_of_bytes(metadata);
    node->ports[1] = (HostPort){"127.0.0.1", port.data[2] << 8 | port.data[3]};
}

static void node_clear(Node *node)
{
    shuffle_free(node->shuffle);
    http_server_free(node->server);
    loop_free(node->loop);
    SSL_CTX_free(node->clients);
    tls_free(node->tls);
    http_guard_free(node->guard);
    conf_unref(node->conf);
    scratch_free(node->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Node, node_clear)

static void do_nothing(void *data G_GNUC_UNUSED)
{
}

static void take_turn(Node *node)
{
    g_autoptr(Timer) timer = timer_new(node->loop, do_nothing, NULL);
    timer_start(timer, 0);
    loop_step(node->loop);
}

/* The server has accepted it. */
static int dial(Node *node, int port)
{
    SocketAddress address;
    socket_address_from_numeric(&node->ports[port], &address);
    int peer = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_no_errno(connect(peer, &address.any, sizeof address.v4));
    take_turn(node);
    return peer;
}

static bool has_heard(int peer)
{
    return recv(peer, &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK) >= 0 || errno != EAGAIN;
}

static SSL *client_new(const Node *node, const char *groups)
{
    SSL *client = SSL_new(node->clients);
    SSL_set_connect_state(client);
    g_assert_true(SSL_set1_groups_list(client, groups));
    return client;
}

/* In memory. NULL if they agree, or else the server's reason. */
static const char *meet(SSL *client, SSL *server)
{
    BIO *ends[2];
    BIO_new_bio_pair(&ends[0], 1 << 16, &ends[1], 1 << 16);
    SSL_set_bio(client, ends[0], ends[0]);
    SSL_set_bio(server, ends[1], ends[1]);
    const char *fault = NULL;
    do {
        SSL_do_handshake(client);
    } while (tls_shake_hands(server, &fault) == HANDSHAKE_WANTS_INPUT);
    return fault;
}

static const char RECORD_OF_16_KIB[] = {0x16, 3, 1, 0x40, 0};

TEST(tls, a_handshake_that_trickles_is_closed)
{
    g_auto(Node) node = {0};
    node_start(&node, 50);
    int peer = dial(&node, 0);
    send(peer, RECORD_OF_16_KIB, sizeof RECORD_OF_16_KIB, MSG_NOSIGNAL);
    while (!has_heard(peer)) {
        send(peer, "", 1, MSG_NOSIGNAL);
        g_usleep(1000);
        take_turn(&node);
    }
    /* No alert, so it was not OpenSSL that gave up. */
    g_assert_cmpint(recv(peer, &(char){0}, 1, 0), <=, 0);
    close(peer);
}

TEST(tls, a_peer_cannot_choose_a_costly_group)
{
    g_auto(Node) node = {0};
    node_start(&node, 0);
    g_autoptr(SSL) client = client_new(&node, "ffdhe2048:ffdhe8192");
    g_autoptr(SSL) server = tls_accept(node.tls);
    g_assert_nonnull(meet(client, server));
}

TEST(tls, a_long_hello_is_refused)
{
    g_auto(Node) node = {0};
    node_start(&node, 0);
    g_autoptr(SSL) client = client_new(&node, "P-256");
    g_autofree char *protocols = g_strnfill(20000, 1);
    g_assert_cmpint(SSL_set_alpn_protos(client, (uint8_t *)protocols, 20000), ==, 0);
    g_autoptr(SSL) server = tls_accept(node.tls);
    assert_contains(meet(client, server), "its hello");
}

TEST(tls, a_stream_of_new_keys_does_not_hold_one_read)
{
    g_auto(Node) node = {0};
    node_start(&node, 0);
    g_autoptr(SSL) client = client_new(&node, "P-256");
    g_autoptr(SSL) server = tls_accept(node.tls);
    g_assert_null(meet(client, server));
    for (int i = 0; i < 5; i++) {
        g_assert_true(SSL_key_update(client, SSL_KEY_UPDATE_NOT_REQUESTED));
        g_assert_cmpint(SSL_do_handshake(client), ==, 1);
    }
    g_assert_cmpint(SSL_write(client, "x", 1), ==, 1);
    for (int i = 0; i < 5; i++) {
        g_assert_cmpint(SSL_get_error(server, SSL_read(server, &(char){0}, 1)), ==,
                        SSL_ERROR_WANT_READ);
    }
    g_assert_cmpint(SSL_read(server, &(char){0}, 1), ==, 1);
}

TEST(tls, handshakes_count_as_buffers)
{
    crowds_limit(SIZE_MAX, 1 << 20);
    for (int port = 0; port < 2; port++) {
        g_auto(Node) node = {0};
        node_start(&node, 0);
        int peers[6];
        for (size_t i = 0; i < G_N_ELEMENTS(peers); i++) {
            peers[i] = dial(&node, port);
            send(peers[i], RECORD_OF_16_KIB, sizeof RECORD_OF_16_KIB, MSG_NOSIGNAL);
            take_turn(&node);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(peers); i++) {
            g_assert_cmpint(has_heard(peers[i]), ==, i < 2);
            close(peers[i]);
        }
    }
    crowds_limit(SIZE_MAX, 512 << 20);
}

TEST(tls, the_handshakes_of_one_peer_take_turns)
{
    enum {
        PEERS = 200 /* which is several slices of work on any machine */
    };
    for (int port = 0; port < 2; port++) {
        g_auto(Node) node = {0};
        node_start(&node, 0);
        g_autoptr(SSL) client = client_new(&node, "P-384");
        BIO *sent = BIO_new(BIO_s_mem());
        SSL_set_bio(client, BIO_new(BIO_s_mem()), sent);
        SSL_do_handshake(client);
        char *hello = NULL;
        size_t size = (size_t)BIO_get_mem_data(sent, &hello);
        int peers[PEERS];
        for (int i = 0; i < PEERS; i++) {
            peers[i] = dial(&node, port);
        }
        for (int i = 0; i < PEERS; i++) {
            send(peers[i], hello, size, 0);
        }
        take_turn(&node);
        int answered = 0;
        for (int i = 0; i < PEERS; i++) {
            answered += has_heard(peers[i]);
            close(peers[i]);
        }
        g_assert_cmpint(answered, >, 0);
        g_assert_cmpint(answered, <, PEERS);
    }
}

TEST(tls, a_body_may_come_without_waiting_for_leave)
{
    g_auto(Node) node = {0};
    node_start(&node, 0);
    g_autoptr(SSL) client = client_new(&node, "P-256");
    int peer = dial(&node, 0);
    setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    BIO_socket_nbio(peer, true);
    SSL_set_fd(client, peer);
    while (SSL_do_handshake(client) != 1) {
        take_turn(&node);
    }
    const char *head = "PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n"
                       "Connection: close\r\n\r\n";
    SSL_write(client, head, (int)strlen(head));
    SSL_write(client, "{}", 2);
    g_autoptr(GString) reply = g_string_new(NULL);
    char bytes[256];
    for (int size; (size = SSL_read(client, bytes, sizeof bytes)) > 0 ||
                   SSL_get_error(client, size) == SSL_ERROR_WANT_READ;) {
        g_string_append_len(reply, bytes, MAX(size, 0));
        take_turn(&node);
    }
    assert_contains(reply->str, " 404 ");
    close(peer);
}
