/*
 * A socket with its unread input and unsent output, for either role. The buffers exist only while
 * they hold something, so a quiet connection costs little more than its event.
 *
 * libevent's bufferevents are not used: they read 4 KiB a call, and write on the loop's next turn.
 */
#pragma once

#include "os/batcher.h"
#include "rpc/wrap.h"

#include <event2/event.h>

typedef struct {
    GByteArray *bytes; /* may be NULL */
    size_t used;       /* taken, or sent */
} ChannelBuffer;

/* All zero while it is closed. */
typedef struct {
    struct event *event;
    Batcher *batcher; /* while that watches it */
    ChannelBuffer input;
    ChannelBuffer output;
    struct Wrapping *wrapping; /* what lies between those two and the socket, or NULL */
} Channel;

/* Takes over `fd`. Nothing is watched yet. */
void channel_open(Channel *channel, Loop *loop, int fd, event_callback_fn on_ready, void *data);

/* Drops what is buffered. A closed one is left as it is. */
void channel_close(Channel *channel);

/* From now on calls back for EV_READ, EV_WRITE, both or neither. No change costs nothing. */
void channel_watch(Channel *channel, short events);

/* The same as watching for EV_READ alone, but at the batcher's pace. */
void channel_watch_in_batches(Channel *channel, Batcher *batcher);

/* Calls back with EV_WRITE before the loop next waits. */
void channel_wake(Channel *channel);

/*
 * Takes over `layer`, and from now on wraps what is put out and unwraps what is taken. A wrapped
 * frame may have `limit` bytes. A NULL layer changes nothing.
 */
void channel_protect(Channel *channel, SaslLayer *layer, WrapSender self, size_t limit);

/* One read. Fails with ERROR_UNREACHABLE, at the end of the stream too. */
bool channel_receive(Channel *channel, GError **error);

/* The next `size` bytes, if they have come. They are valid until the next take or flush. */
bool channel_take(Channel *channel, size_t size, Blob *bytes);

/*
 * The same for a frame's contents. False sets `error` only if the frame is larger than `limit`, or
 * cannot be unwrapped.
 */
bool channel_take_frame(Channel *channel, size_t limit, Blob *frame, GError **error);

/* Forgets all that has come and not been taken. */
void channel_discard_input(Channel *channel);

/* To append to. */
GByteArray *channel_output(Channel *channel);

/* At most one write; and frees what has been taken or sent. Fails with ERROR_UNREACHABLE. */
bool channel_flush(Channel *channel, GError **error);

/* Both count wrapped bytes too. */
size_t channel_unread(const Channel *channel);
size_t channel_unsent(const Channel *channel);
