/* Whatever a connection carries, the HTTP server answers or refuses it, and keeps nothing of it. */
#include "fuzz.h"
#include "http/server.h"
#include "port.h"

#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

/* Reads a request in every way that a handler can. */
static bool handle(HttpRequest *request, void *context G_GNUC_UNUSED, GError **error)
{
    int64_t limit = 1;
    unsigned states = 0;
    if (!http_query_int(request, "limit", 1, 9, &limit, error) ||
        !http_query_choices(request, "states", (const char *[]){"NEW", "LOST", NULL}, &states,
                            error)) {
        return false;
    }
    g_assert(limit >= 1 && limit <= 9 && states <= 3);
    Writer *writer = http_writer(request);
    writer_document(writer, "echo");
    writer_string(writer, "app", http_segment(request, "app"));
    writer_string(writer, "user", http_user(request));
    writer_string(writer, "origin", http_origin(request));
    writer_bool(writer, "hasBody", http_json_body(request, NULL) != NULL);
    http_reply(request, STATUS_OK);
    return true;
}

static void converse(Loop *loop, uint16_t port, const uint8_t *data, size_t size)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK), .sin_port = htons(port)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    g_assert_cmpint(connect(fd, &address, sizeof address), ==, 0);
    send(fd, data, size, MSG_DONTWAIT);
    shutdown(fd, SHUT_WR);
    char replies[64 * 1024];
    for (ssize_t got; (got = recv(fd, replies, sizeof replies, MSG_DONTWAIT)) != 0;) {
        if (got < 0 && errno != EAGAIN) {
            break;
        }
        if (got < 0) {
            loop_step(loop);
        }
    }
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const HttpRoute ROUTES[] = {
        {METHOD_GET, "/apps/{app}", http_anyone, handle},
        {METHOD_PUT, "/apps/{app}/state", http_anyone, handle},
    };
    g_autoptr(Loop) loop = loop_new();
    HttpService service = {.routes = ROUTES, .route_count = G_N_ELEMENTS(ROUTES)};
    g_autoptr(HttpServer) server = http_server_new(loop, held_address(), &service, NULL);
    g_assert_nonnull(server);
    converse(loop, held_address()->port, data, size);
    return 0;
}
