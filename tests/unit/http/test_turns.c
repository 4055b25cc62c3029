/* Requests whose peer has had its slice of the loop wait for later turns. */
#include "os/crowd.h"
#include "site.h"
#include "test.h"

#include <unistd.h>

enum {
    PEERS = 6
};

static bool dawdle(HttpRequest *request, void *site, GError **error G_GNUC_UNUSED)
{
    g_usleep(CROWD_SLICE_US);
    ((Site *)site)->changes++;
    http_reply(request, STATUS_OK);
    return true;
}

static Site *slow_site_new(int peers[PEERS])
{
    static const HttpRoute ROUTE = {METHOD_GET, "/slow", http_anyone, dawdle};
    Site *site = site_new(0, 0);
    http_server_free(site->server);
    site->address.port = 0;
    HttpService service = {.routes = &ROUTE, .route_count = 1, .context = site};
    site->server = http_server_new(site->loop, &site->address, &service, NULL);
    for (int i = 0; i < PEERS; i++) {
        peers[i] = site_connect(site);
        g_assert_cmpint(write(peers[i], "GET /slow HTTP/1.0\r\n\r\n", 22), ==, 22);
    }
    return site;
}

static void await_served(Site *site, int count)
{
    while (site->changes < count) {
        int before = site->changes;
        loop_step(site->loop);
        g_assert_cmpint(site->changes, <=, before + 1);
    }
}

TEST(turns, slow_requests_of_one_peer_take_one_each)
{
    int peers[PEERS];
    g_autoptr(Site) site = slow_site_new(peers);
    await_served(site, PEERS);
    for (int i = 0; i < PEERS; i++) {
        g_autofree char *reply = site_read_to_end(site, peers[i]);
        assert_contains(reply, " 200 ");
    }
}

TEST(turns, a_request_that_waits_may_lose_its_peer_or_its_server)
{
    int peers[PEERS];
    g_autoptr(Site) site = slow_site_new(peers);
    await_served(site, 1);
    close(peers[PEERS - 1]);
    await_served(site, 3);
    g_clear_pointer(&site->server, http_server_free);
    g_autofree char *nothing = site_read_to_end(site, peers[PEERS - 2]);
    g_assert_cmpstr(nothing, ==, "");
    for (int i = 0; i < PEERS - 2; i++) {
        close(peers[i]);
    }
}
