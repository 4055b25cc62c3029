#include "converse.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_REQUESTS = 8
};

static char *spell(const char *text)
{
    int line = (int)strcspn(text, "\n");
    const char *body = text + line + (text[line] != '\0');
    return g_strdup_printf("%.*s HTTP/1.1\r\nConnection: close\r\nContent-Type: application/%s\r\n"
                           "Content-Length: %zu\r\n\r\n%s",
                           line, text, body[0] == '<' ? "xml" : "json", strlen(body), body);
}

static void exchange(Loop *loop, uint16_t port, const char *request)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK), .sin_port = htons(port)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    g_assert_no_errno(connect(fd, &address, sizeof address));
    send(fd, request, strlen(request), MSG_DONTWAIT);
    g_autoptr(GString) reply = g_string_new(NULL);
    char bytes[16 * 1024];
    for (ssize_t got; (got = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT)) != 0;) {
        if (got > 0) {
            g_string_append_len(reply, bytes, got);
        } else if (errno == EAGAIN) {
            loop_step(loop);
        } else {
            break;
        }
    }
    close(fd);
    if (g_str_has_prefix(reply->str, "HTTP/1.1 500")) {
        g_error("%s", reply->str);
    }
}

void converse(Loop *loop, uint16_t port, ContainerId container, Blob input)
{
    g_autofree char *given = g_strndup((const char *)input.data, input.len);
    g_autoptr(GString) text = g_string_new(given);
    AppId app = container.attempt.app;
    g_string_replace(text, "\r", "", 0); /* or a header of its own could make the server wait */
    g_string_replace(text, "@APP", app_id_text(app).text, 0);
    g_string_replace(text, "@NEW", app_id_text((AppId){app.cluster_time, app.number + 1}).text, 0);
    g_string_replace(text, "@ATTEMPT", attempt_id_text(container.attempt).text, 0);
    g_string_replace(text, "@CONTAINER", container_id_text(container).text, 0);
    g_auto(GStrv) parts = g_strsplit(text->str, "\f", -1);
    for (int i = 0; i < MAX_REQUESTS && parts[i] != NULL; i++) {
        g_autofree char *request = spell(parts[i]);
        exchange(loop, port, request);
    }
}
