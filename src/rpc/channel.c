#include "rpc/channel.h"

#include "rpc/frame.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
    FIRST_OUTPUT_SIZE = 512,  /* most replies fit */
    WRAP_AT_ONCE = 60 * 1024, /* a long reply is encrypted over many turns of the loop */
};

typedef struct Wrapping {
    SaslLayer *layer;
    WrapSender self;
    size_t limit;
    ChannelBuffer input;
    ChannelBuffer output;
} Wrapping;

static size_t left_in(const ChannelBuffer *buffer)
{
    return buffer->bytes != NULL ? buffer->bytes->len - buffer->used : 0;
}

static GByteArray *bytes_of(ChannelBuffer *buffer, guint first_size)
{
    if (buffer->bytes == NULL) {
        buffer->bytes = g_byte_array_sized_new(first_size);
    }
    return buffer->bytes;
}

static void clear(ChannelBuffer *buffer)
{
    g_clear_pointer(&buffer->bytes, g_byte_array_unref);
    buffer->used = 0;
}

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
    clear(&channel->input);
    clear(&channel->output);
    if (channel->wrapping != NULL) {
        sasl_layer_free(channel->wrapping->layer);
        clear(&channel->wrapping->input);
        clear(&channel->wrapping->output);
        g_free(channel->wrapping);
    }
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

void channel_protect(Channel *channel, SaslLayer *layer, WrapSender self, size_t limit)
{
    if (layer != NULL) {
        g_assert(channel->wrapping == NULL);
        channel->wrapping = g_new(Wrapping, 1);
        *channel->wrapping = (Wrapping){layer, self, limit, channel->input, channel->output};
        channel->input = channel->output = (ChannelBuffer){0};
    }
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
    ChannelBuffer *input = channel->wrapping != NULL ? &channel->wrapping->input : &channel->input;
    g_byte_array_append(bytes_of(input, 0), bytes, count);
    return true;
}

static bool take(ChannelBuffer *buffer, size_t size, Blob *bytes)
{
    if (buffer->bytes == NULL || left_in(buffer) < size) {
        return false;
    }
    *bytes = blob_of(buffer->bytes->data + buffer->used, size);
    buffer->used += size;
    return true;
}

bool channel_take(Channel *channel, size_t size, Blob *bytes)
{
    return take(&channel->input, size, bytes);
}

static bool take_frame(ChannelBuffer *buffer, size_t limit, Blob *frame, GError **error)
{
    if (left_in(buffer) < IPC_LENGTH_SIZE) {
        return false;
    }
    uint32_t length = 0;
    memcpy(&length, buffer->bytes->data + buffer->used, IPC_LENGTH_SIZE);
    length = GUINT32_FROM_BE(length);
    if (length > limit) {
        return fail(error, ERROR_LIMIT, "a frame of %u bytes is larger than the limit of %zu",
                    length, limit);
    }
    if (left_in(buffer) - IPC_LENGTH_SIZE < length) {
        return false;
    }
    buffer->used += IPC_LENGTH_SIZE;
    return take(buffer, length, frame);
}

/* As take_frame(), it is false without an error if no whole one has come. */
static bool unwrap_next(Channel *channel, GError **error)
{
    Wrapping *wrapping = channel->wrapping;
    WrapSender peer = wrapping->self == WRAP_FROM_CLIENT ? WRAP_FROM_SERVER : WRAP_FROM_CLIENT;
    Blob frame;
    return take_frame(&wrapping->input, wrapping->limit, &frame, error) &&
           wrap_take(wrapping->layer, peer, frame, bytes_of(&channel->input, 0), error);
}

bool channel_take_frame(Channel *channel, size_t limit, Blob *frame, GError **error)
{
    GError *cause = NULL;
    while (!take_frame(&channel->input, limit, frame, &cause)) {
        if (cause != NULL || channel->wrapping == NULL || !unwrap_next(channel, &cause)) {
            if (cause != NULL) {
                g_propagate_error(error, cause);
            }
            return false;
        }
    }
    return true;
}

void channel_discard_input(Channel *channel)
{
    clear(&channel->input);
    if (channel->wrapping != NULL) {
        clear(&channel->wrapping->input);
    }
}

GByteArray *channel_output(Channel *channel)
{
    return bytes_of(&channel->output, FIRST_OUTPUT_SIZE);
}

/* Moves the remainder only when it is the smaller part, which keeps the copying linear. */
static void drop_used(ChannelBuffer *buffer)
{
    size_t left = left_in(buffer);
    if (buffer->bytes == NULL || buffer->used < left) {
        return;
    }
    ChannelBuffer old = *buffer;
    *buffer = (ChannelBuffer){0};
    if (left > 0) {
        g_byte_array_append(bytes_of(buffer, 0), old.bytes->data + old.used, left);
    }
    clear(&old);
}

static bool wrap_some(Channel *channel, GError **error)
{
    Wrapping *wrapping = channel->wrapping;
    size_t size = MIN(left_in(&channel->output), WRAP_AT_ONCE);
    Blob plain;
    if (left_in(&wrapping->output) > 0 || size == 0 || !take(&channel->output, size, &plain)) {
        return true;
    }
    bool wrapped =
        wrap_put(wrapping->layer, wrapping->self, plain, bytes_of(&wrapping->output, 0), error);
    drop_used(&channel->output);
    return wrapped;
}

bool channel_flush(Channel *channel, GError **error)
{
    drop_used(&channel->input);
    ChannelBuffer *output = &channel->output;
    if (channel->wrapping != NULL) {
        drop_used(&channel->wrapping->input);
        output = &channel->wrapping->output;
        if (!wrap_some(channel, error)) {
            return false;
        }
    }
    if (left_in(output) == 0) {
        return true;
    }
    ssize_t count = send(event_get_fd(channel->event), output->bytes->data + output->used,
                         left_in(output), MSG_NOSIGNAL);
    if (count < 0) {
        return would_block(error);
    }
    output->used += count;
    drop_used(output);
    return true;
}

size_t channel_unread(const Channel *channel)
{
    const Wrapping *wrapping = channel->wrapping;
    return left_in(&channel->input) + (wrapping != NULL ? left_in(&wrapping->input) : 0);
}

size_t channel_unsent(const Channel *channel)
{
    const Wrapping *wrapping = channel->wrapping;
    return left_in(&channel->output) + (wrapping != NULL ? left_in(&wrapping->output) : 0);
}
