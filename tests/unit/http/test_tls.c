/* What tests/system/test_tls.py cannot reach: a handshake that never ends. */
#include "http/server.h"
#include "scratch.h"
#include "test.h"

#include <errno.h>
#include <unistd.h>

TEST(tls, a_handshake_that_trickles_is_closed)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout key "
                         "-out certificate 2>/dev/null; cat key certificate >both");
    const char *pairs[] = {"yarn.http.policy", "HTTPS_ONLY", "ssl.server.keystore.location",
                           scratch_path(scratch, "both"), NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_NODEMANAGER, NULL);
    g_autoptr(HttpGuard) guard = http_guard_new(conf, ROLE_NODEMANAGER, NULL, NULL);
    g_assert_nonnull(guard);
    g_autoptr(Loop) loop = loop_new();
    HostPort address = {.host = "127.0.0.1"};
    HttpService service = {.guard = guard, .patience_ms = 50};
    g_autoptr(HttpServer) server = http_server_new(loop, &address, &service, NULL);
    g_assert_nonnull(server);

    SocketAddress resolved;
    socket_address_from_numeric(&address, &resolved);
    int peer = socket(AF_INET, SOCK_STREAM, 0);
    g_assert_cmpint(connect(peer, &resolved.any, sizeof resolved.v4), ==, 0);
    static const char RECORD_OF_16_KIB[] = {0x16, 3, 1, 0x40, 0};
    send(peer, RECORD_OF_16_KIB, sizeof RECORD_OF_16_KIB, 0);
    ssize_t got = 0;
    while ((got = recv(peer, &(char){0}, 1, MSG_DONTWAIT)) < 0 && errno == EAGAIN) {
        send(peer, "", 1, MSG_NOSIGNAL);
        g_usleep(1000);
        loop_step(loop);
    }
    g_assert_cmpint(got, <=, 0); /* no alert, so it was not OpenSSL that gave up */
    close(peer);
}
