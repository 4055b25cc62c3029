#include "nm/launcher/request.h"

#include "os/fd.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FDS = 2 + CHILD_MAX_FDS
};

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(MAX_FDS * sizeof(int))];
} Control;

static int *slot(Request *request, size_t index)
{
    if (index < CHILD_MAX_FDS) {
        return &request->fds[index];
    }
    return index == CHILD_MAX_FDS ? &request->reply : &request->details;
}

bool request_send(int socket, const Request *request, GError **error)
{
    Request packet = *request;
    int fds[MAX_FDS];
    size_t count = 0;
    for (size_t i = 0; i < MAX_FDS; i++) {
        if (*slot(&packet, i) != 0) {
            fds[count++] = *slot(&packet, i);
        }
    }
    Control control = {.room = {0}};
    control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(control.room + CMSG_LEN(0), fds, count * sizeof(int));
    struct msghdr message = {
        .msg_iov = &(struct iovec){&packet, sizeof packet},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_SPACE(count * sizeof(int)),
    };
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) > 0 ||
           fail_errno(error, "cannot reach the NodeManager's launcher");
}

/* Each slot gets a descriptor that came, or none: the numbers in a packet are never believed. */
static bool place_descriptors(Request *request, const struct msghdr *message)
{
    int fds[MAX_FDS];
    size_t count = 0;
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (header != NULL && header->cmsg_type == SCM_RIGHTS) {
        count = MIN((header->cmsg_len - CMSG_LEN(0)) / sizeof(int), MAX_FDS);
        memcpy(fds, CMSG_DATA(header), count * sizeof(int));
    }
    size_t used = 0;
    bool complete = true;
    for (size_t i = 0; i < MAX_FDS; i++) {
        bool wanted = *slot(request, i) != 0;
        complete &= !wanted || used < count;
        *slot(request, i) = wanted && used < count ? fds[used++] : 0;
    }
    for (; used < count; used++) {
        close(fds[used]);
    }
    return complete;
}

static bool is_sound(const Request *request)
{
    return request->kind < REQUEST_KIND_COUNT && request->reply != 0 &&
           memchr(request->user, '\0', sizeof request->user) != NULL &&
           memchr(request->app, '\0', sizeof request->app) != NULL &&
           memchr(request->root, '\0', sizeof request->root) != NULL;
}

bool request_receive(int socket, Request *request)
{
    for (;;) {
        *request = (Request){0};
        Control control;
        struct msghdr message = {
            .msg_iov = &(struct iovec){request, sizeof *request},
            .msg_iovlen = 1,
            .msg_control = &control,
            .msg_controllen = sizeof control,
        };
        ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC | MSG_TRUNC));
        if (size <= 0) {
            return false;
        }
        if (place_descriptors(request, &message) && size == sizeof *request && is_sound(request)) {
            return true;
        }
        request_close(request);
    }
}

void request_close(Request *request)
{
    for (size_t i = 0; i < MAX_FDS; i++) {
        if (*slot(request, i) != 0) {
            close(*slot(request, i));
        }
    }
}

int request_pack(GVariant *value, GError **error)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(value);
    int fd = fd_of_bytes("request", g_variant_get_data(held), g_variant_get_size(held));
    if (fd < 0) {
        error_set_errno(error, "cannot write a request for the NodeManager's launcher");
    }
    return fd;
}

GVariant *request_unpack(const Request *request, const char *type, GError **error)
{
    struct stat status;
    if (fstat(request->details, &status) != 0 || status.st_size > REQUEST_MAX_DETAILS) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT, "a request for the launcher is too long");
        return NULL;
    }
    void *bytes = g_malloc((size_t)status.st_size);
    ssize_t size = pread(request->details, bytes, (size_t)status.st_size, 0);
    return g_variant_ref_sink(g_variant_new_from_data(G_VARIANT_TYPE(type), bytes,
                                                      (size_t)MAX(size, 0), FALSE, g_free, bytes));
}

void request_answer(const Request *request, const GError *error)
{
    char reply[REPLY_MAX_BYTES];
    snprintf(reply, sizeof reply, "%c%s", error != NULL ? error_code(error) : REPLY_DONE,
             error != NULL ? error->message : "");
    send(request->reply, reply, 1 + strlen(reply + 1), MSG_NOSIGNAL);
}

bool request_await(int socket, GError **error)
{
    unsigned char reply[REPLY_MAX_BYTES + 1] = "";
    if (TEMP_FAILURE_RETRY(recv(socket, reply, REPLY_MAX_BYTES, 0)) <= 0) {
        return fail(error, ERROR_SYSTEM, "the NodeManager's launcher gave no answer");
    }
    return reply[0] == REPLY_DONE || fail(error, reply[0], "%s", (const char *)reply + 1);
}
