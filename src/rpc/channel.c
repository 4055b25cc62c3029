#include "rpc/channel.h"

#include "rpc/frame.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
    FIRST_OUTPUT_SIZE = 512, /* most replies fit */
};

void channel_open(Channel *channel, Loop *loop, int fd, event_callback_fn on_ready, void *data)
{
    *channel = (Channel){.event = event_new(loop_base(loop), fd, EV_PERSIST, on_ready, data)};
}

static void leave_batcher(Channel *channel)
{
    if (channel->batcher != NULL) {
        batcher_remove(g_steal_pointer(&channel->batcher), channel->event);
    }
}

void channel_close(Channel *channel)
{
    leave_batcher(channel);
    if (channel->event != NULL) {
        int fd = event_get_fd(channel->event);
        event_free(channel->event);
        close(fd);
    }
    g_clear_pointer(&channel->input, g_byte_array_unref);
    g_clear_pointer(&channel->output, g_byte_array_unref);
    *channel = (Channel){0};
}

void channel_watch(Channel *channel, short events)
{
    leave_batcher(channel);
    struct event *event = channel->event;
    short wanted = (short)(events | EV_PERSIST);
    if (event_get_events(event) != wanted) {
        event_del(event);
        event_assign(event, event_get_base(event), event_get_fd(event), wanted,
                     event_get_callback(event), event_get_callback_arg(event));
        event_add(event, NULL);
    }
}

void channel_watch_in_batches(Channel *channel, Batcher *batcher)
{
    if (channel->batcher != batcher) {
        bool is_added = batcher_add(batcher, channel->event);
        channel_watch(channel, is_added ? 0 : EV_READ);
        channel->batcher = is_added ? batcher : NULL;
    }
}

void channel_wake(Channel *channel)
{
    event_active(channel->event, EV_WRITE, 0);
}

static bool would_block(GError **error)
{
    return errno == EAGAIN || errno == EINTR ||
           fail(error, ERROR_UNREACHABLE, "the connection broke: %s", g_strerror(errno));
}

bool channel_receive(Channel *channel, GError **error)
{
    uint8_t bytes[READ_SIZE];
    ssize_t count = recv(event_get_fd(channel->event), bytes, sizeof bytes, 0);
    if (count < 0) {
        return would_block(error);
    }
    if (count == 0) {
        return fail(error, ERROR_UNREACHABLE, "the peer closed the connection");
    }
    if (channel->input == NULL) {
        channel->input = g_byte_array_new();
    }
    g_byte_array_append(channel->input, bytes, count);
    return true;
}

bool channel_take(Channel *channel, size_t size, Blob *bytes)
{
    if (channel->input == NULL || channel_unread(channel) < size) {
        return false;
    }
    *bytes = blob_of(channel->input->data + channel->taken, size);
    channel->taken += size;
    return true;
}

bool channel_take_frame(Channel *channel, size_t limit, Blob *frame, GError **error)
{
    if (channel_unread(channel) < IPC_LENGTH_SIZE) {
        return false;
    }
    uint32_t length = 0;
    memcpy(&length, channel->input->data + channel->taken, IPC_LENGTH_SIZE);
    length = GUINT32_FROM_BE(length);
    if (length > limit) {
        return fail(error, ERROR_LIMIT, "a frame of %u bytes is larger than the limit of %zu",
                    length, limit);
    }
    if (channel_unread(channel) - IPC_LENGTH_SIZE < length) {
        return false;
    }
    channel->taken += IPC_LENGTH_SIZE;
    return channel_take(channel, length, frame);
}

GByteArray *channel_output(Channel *channel)
{
    if (channel->output == NULL) {
        channel->output = g_byte_array_sized_new(FIRST_OUTPUT_SIZE);
    }
    return channel->output;
}

/* Moves the remainder only when it is the smaller part, which keeps the copying linear. */
static void drop_used(GByteArray **buffer, size_t *used)
{
    if (*buffer == NULL || *used < (*buffer)->len - *used) {
        return;
    }
    GByteArray *old = *buffer;
    guint left = old->len - *used;
    *buffer = left > 0 ? g_byte_array_append(g_byte_array_new(), old->data + *used, left) : NULL;
    *used = 0;
    g_byte_array_unref(old);
}

bool channel_flush(Channel *channel, GError **error)
{
    drop_used(&channel->input, &channel->taken);
    if (channel_unsent(channel) == 0) {
        return true;
    }
    ssize_t count = send(event_get_fd(channel->event), channel->output->data + channel->sent,
                         channel_unsent(channel), MSG_NOSIGNAL);
    if (count < 0) {
        return would_block(error);
    }
    channel->sent += count;
    drop_used(&channel->output, &channel->sent);
    return true;
}

size_t channel_unread(const Channel *channel)
{
    return channel->input != NULL ? channel->input->len - channel->taken : 0;
}

size_t channel_unsent(const Channel *channel)
{
    return channel->output != NULL ? channel->output->len - channel->sent : 0;
}
