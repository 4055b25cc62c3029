#include "site.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool only_staff(HttpRequest *request, void *context G_GNUC_UNUSED, GError **error)
{
    return g_strv_contains(http_groups(request), "staff") ||
           fail(error, ERROR_DENIED, "only staff");
}

static bool get_thing(HttpRequest *request, void *context G_GNUC_UNUSED, GError **error)
{
    Writer *writer = http_writer(request);
    writer_document(writer, "thing");
    writer_string(writer, "name", http_segment(request, "name"));
    writer_string(writer, "user", http_user(request));
    writer_string(writer, "origin", http_origin(request));
    int64_t size = 7;
    if (!http_query_int(request, "size", 1, 9, &size, error)) {
        return false;
    }
    writer_int(writer, "size", size);
    g_auto(GStrv) tags = http_query_list(request, "tags");
    g_autofree char *joined = g_strjoinv("|", tags);
    writer_string(writer, "tags", joined);
    http_reply(request, STATUS_OK);
    return true;
}

static bool post_echo(HttpRequest *request, void *context, GError **error)
{
    Site *site = context;
    site->changes++;
    json_t *body = http_json_body(request, error);
    if (body == NULL) {
        return false;
    }
    writer_bare_document(http_writer(request), "echo");
    writer_string(http_writer(request), "say", json_string_value(json_object_get(body, "say")));
    http_reply(request, STATUS_ACCEPTED);
    return true;
}

static bool get_later(HttpRequest *request, void *context, GError **error G_GNUC_UNUSED)
{
    Site *site = context;
    site->deferred = request;
    return true;
}

typedef struct {
    Site *site;
    int64_t next;
    int64_t count;
    int64_t step; /* the numbers in between are passed over */
} Numbers;

static bool write_number(Writer *writer, void *state)
{
    Numbers *numbers = state;
    if (numbers->next == numbers->count) {
        return false;
    }
    if (++numbers->next % numbers->step == 0) {
        writer_int(writer, NULL, numbers->next);
        numbers->site->items_written++;
    }
    return true;
}

static void free_numbers(void *state)
{
    Numbers *numbers = state;
    numbers->site->lists_freed++;
    g_free(numbers);
}

static bool get_numbers(HttpRequest *request, void *context, GError **error)
{
    Numbers numbers = {.site = context, .step = 1};
    if (!http_query_int(request, "count", 0, INT64_MAX, &numbers.count, error) ||
        !http_query_int(request, "step", 1, INT64_MAX, &numbers.step, error)) {
        return false;
    }
    writer_bare_document(http_writer(request), "numbers");
    writer_list(http_writer(request), "n");
    http_reply_items(request, write_number, g_memdup2(&numbers, sizeof numbers), free_numbers);
    return true;
}

static bool get_file(HttpRequest *request, void *context G_GNUC_UNUSED, GError **error)
{
    HttpFileRange range = {.offset = 2, .before = "[", .after = "]"};
    if (!http_query_int(request, "length", 0, 100, &range.length, error)) {
        return false;
    }
    range.fd = memfd_create("log", MFD_CLOEXEC);
    g_assert_cmpint(write(range.fd, SITE_FILE_TEXT, strlen(SITE_FILE_TEXT)), >, 0);
    http_reply_file(request, &range);
    return true;
}

static const HttpRoute routes[] = {
    {METHOD_GET, "/things/{name}", http_anyone, get_thing},
    {METHOD_GET, "/private/{name}", only_staff, get_thing},
    {METHOD_POST, "/echo", http_anyone, post_echo},
    {METHOD_GET, "/later", http_anyone, get_later},
    {METHOD_GET, "/numbers", http_anyone, get_numbers},
    {METHOD_GET, "/file", http_anyone, get_file},
    {METHOD_GET, "/someday", http_anyone, http_unsupported},
};

Site *site_new(int max_connections, int patience_ms)
{
    Site *site = g_new(Site, 1);
    *site = (Site){.loop = loop_new(), .address = {.host = "127.0.0.1"}};
    site->groups = groups_new(site->loop, "alice=ops,staff;dr.who=", INT32_MAX, NULL);
    HttpService service = {
        .routes = routes,
        .route_count = G_N_ELEMENTS(routes),
        .context = site,
        .groups = site->groups,
        .public_host = "rm.example",
        .max_connections = max_connections,
        .patience_ms = patience_ms,
    };
    site->server = http_server_new(site->loop, &site->address, &service, NULL);
    g_assert_nonnull(site->server);
    return site;
}

void site_free(Site *site)
{
    http_server_free(site->server);
    groups_free(site->groups);
    loop_free(site->loop);
    g_free(site);
}

static void do_nothing(void *data G_GNUC_UNUSED)
{
}

void site_turn(Site *site)
{
    g_autoptr(Timer) timer = timer_new(site->loop, do_nothing, NULL);
    timer_start(timer, 1);
    loop_step(site->loop);
}

int site_connect(Site *site)
{
    SocketAddress address;
    g_assert_true(socket_address_from_numeric(&site->address, &address));
    int peer = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_no_errno(connect(peer, &address.any, sizeof address.v4));
    return peer;
}

void site_send(Site *site, int peer, const char *text)
{
    for (size_t left = strlen(text); left > 0; site_turn(site)) {
        ssize_t sent = send(peer, text, left, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) {
            return;
        }
        text += MAX(sent, 0);
        left -= MAX(sent, 0);
    }
}

char *site_read_to_end(Site *site, int peer)
{
    GString *reply = g_string_new(NULL);
    char buffer[64 * 1024];
    for (;;) {
        ssize_t size = recv(peer, buffer, sizeof buffer, MSG_DONTWAIT);
        if (size > 0) {
            g_string_append_len(reply, buffer, size);
        } else if (size < 0 && errno == EAGAIN) {
            site_turn(site);
        } else {
            close(peer);
            return g_string_free(reply, false);
        }
    }
}

char *site_ask(Site *site, const char *method_and_target, const char *headers, const char *body)
{
    g_autofree char *request =
        g_strdup_printf("%s HTTP/1.1\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n%s",
                        method_and_target, strlen(body), headers, body);
    int peer = site_connect(site);
    site_send(site, peer, request);
    return site_read_to_end(site, peer);
}
