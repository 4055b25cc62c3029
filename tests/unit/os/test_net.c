/* Addresses, sockets and name resolution, all on loopback. */
#include "os/resolver.h"
#include "test.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

TEST(net, knows_wildcards)
{
    g_assert_true(host_port_is_wildcard(&(HostPort){.host = "0.0.0.0"}));
    g_assert_true(host_port_is_wildcard(&(HostPort){.host = "::"}));
    g_assert_false(host_port_is_wildcard(&(HostPort){.host = "127.0.0.1"}));
    g_assert_false(host_port_is_wildcard(&(HostPort){.host = "localhost"}));
}

TEST(net, a_mapped_address_reads_as_ipv4)
{
    SocketAddress address;
    g_assert_true(socket_address_from_numeric(&(HostPort){"::ffff:127.0.0.1", 7}, &address));
    HostPort numeric = socket_address_numeric(&address);
    g_assert_cmpstr(host_port_text(&numeric).text, ==, "127.0.0.1:7");
}

TEST(net, listens_connects_and_accepts)
{
    HostPort address = {"127.0.0.1", 0};
    int listener = net_listen(&address, NULL);
    g_assert_cmpint(address.port, !=, 0);
    SocketAddress peer;
    g_assert_true(net_accept(listener, &peer) == -1 && errno == EAGAIN);

    g_assert_true(socket_address_from_numeric(&address, &peer));
    int client = net_connect(&peer, NULL);
    poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, -1);
    int server = net_accept(listener, &peer);
    g_assert_true(net_connected(client, NULL));
    int no_delay = 0;
    getsockopt(server, IPPROTO_TCP, TCP_NODELAY, &no_delay, &(socklen_t){sizeof no_delay});
    g_assert_cmpint(no_delay, ==, 1);

    g_autoptr(GError) error = NULL;
    g_assert_cmpint(net_listen(&address, &error), ==, -1);
    assert_contains(error->message, "Address already in use");
    close(server);
    close(client);
    close(listener);
}

static void keep_address(const SocketAddress *address, const GError *error, void *data)
{
    g_assert_no_error(error);
    *(HostPort *)data = socket_address_numeric(address);
}

TEST(resolver, answers_later_unless_cancelled)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Resolver) resolver = resolver_new(loop);
    const HostPort asked[] = {{"127.0.0.1", 5}, {"localhost", 5}};
    for (size_t i = 0; i < G_N_ELEMENTS(asked); i++) {
        HostPort cancelled = {0};
        HostPort answer = {0};
        lookup_cancel(resolver_lookup(resolver, &asked[i], keep_address, &cancelled));
        resolver_lookup(resolver, &asked[i], keep_address, &answer);
        g_assert_cmpint(answer.port, ==, 0);
        while (answer.port == 0) {
            loop_step(loop);
        }
        g_assert_cmpstr(host_port_text(&answer).text, ==, "127.0.0.1:5");
        g_assert_cmpint(cancelled.port, ==, 0);
    }
}
