#include "relay.h"

#include "port.h"
#include "server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

struct Relay {
    int listener;
    GThread *thread;
    atomic_int writes_left;
    atomic_bool has_cut;
};

/* Gives the packet's first two numbers in `head`: for a call, its id and its kind. */
static GBytes *receive(int fd, int32_t head[2])
{
    uint32_t length = 0;
    if (recv(fd, &length, sizeof length, MSG_WAITALL | MSG_PEEK) != sizeof length) {
        return NULL;
    }
    size_t size = sizeof length + ntohl(length);
    g_autofree uint32_t *packet = g_malloc0(size + 2 * sizeof length);
    if (recv(fd, packet, size, MSG_WAITALL) != (ssize_t)size) {
        return NULL;
    }
    head[0] = (int32_t)ntohl(packet[1]);
    head[1] = (int32_t)ntohl(packet[2]);
    return g_bytes_new_take(g_steal_pointer(&packet), size);
}

static void pass_on(Relay *relay, int client, int server)
{
    struct pollfd ends[] = {{.fd = client, .events = POLLIN}, {.fd = server, .events = POLLIN}};
    int32_t doomed_call = INT32_MIN;
    while (poll(ends, 2, -1) > 0) {
        bool is_call = ends[0].revents != 0;
        int32_t head[2];
        g_autoptr(GBytes) packet = receive(is_call ? client : server, head);
        if (packet == NULL) {
            return;
        }
        if (!is_call && head[0] == doomed_call) {
            relay->has_cut = true;
            return;
        }
        bool is_write = is_call && (head[1] == ZOO_MULTI_OP || head[1] == ZOO_SETACL_OP);
        if (is_write && relay->writes_left-- == 0) {
            doomed_call = head[0];
        }
        send(is_call ? server : client, g_bytes_get_data(packet, NULL), g_bytes_get_size(packet),
             MSG_NOSIGNAL);
    }
}

static void *serve(void *data)
{
    Relay *relay = data;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(server_port()),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (int client; (client = accept(relay->listener, NULL, NULL)) >= 0;) {
        int server = socket(AF_INET, SOCK_STREAM, 0);
        g_assert_cmpint(server, >=, 0);
        g_assert_cmpint(connect(server, (struct sockaddr *)&address, sizeof address), ==, 0);
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        pass_on(relay, client, server);
        close(server);
        close(client);
    }
    return NULL;
}

Relay *relay_new(Rig *rig)
{
    Relay *relay = g_new0(Relay, 1);
    uint16_t port = 0;
    relay->listener = hold_free_port(&port);
    relay->writes_left = -1;
    g_assert_cmpint(listen(relay->listener, 4), ==, 0);
    relay->thread = g_thread_new("relay", serve, relay);
    rig_set(rig, "hadoop.zk.address", arena_printf(rig->arena, "127.0.0.1:%u", port));
    return relay;
}

void relay_free(Relay *relay)
{
    shutdown(relay->listener, SHUT_RDWR);
    g_thread_join(relay->thread);
    close(relay->listener);
    g_free(relay);
}

void relay_cut_after(Relay *relay, int writes)
{
    relay->has_cut = false;
    relay->writes_left = writes;
}

bool relay_has_cut(Relay *relay)
{
    return relay->has_cut;
}
