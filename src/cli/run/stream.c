#include "cli/run/stream.h"

#include "cli/log_cursor.h"
#include "client/client.h"
#include "core/list.h"
#include "http/client.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_REQUESTS = 16,
    PAUSE_PER_STREAM_MS = 10, /* so that all of them poll at most 100 times a second */
    IDLE_PAUSE_MS = 500,
    MAX_PAUSE_MS = 5000,
    REPLY_IDLE_MS = 10 * 1000,
    MIN_TRIES = 3, /* in a row, once the container has ended */

    /* A reply is broken off above the first backlog, and no request is made above the second. */
    BACKLOG_HIGH = 32 * 1024 * 1024,
    BACKLOG_LOW = 4 * 1024 * 1024,
};

struct Streams {
    Loop *loop;
    Resolver *resolver;
    HttpAgent *agent;
    Console *console;
    List due;        /* streams that wait for their turn */
    Timer *dispatch; /* gives them their turns */
    int count;
    int requests;
};

struct Stream {
    Link link;
    Streams *streams;
    StreamSource source;
    StreamDoneFunc done;
    void *data;
    LogCursor cursor;
    GString *line; /* the start of a labelled line whose end is yet to come */
    Timer *timer;
    HttpCall *call;
    int64_t active_time;
    bool found;
    bool ended;
    bool asked_after_end; /* so the reply tells the log's final length */
    int failures;
    int64_t first_failure_time;
    int64_t patience_ms;
};

static void write_labelled(Stream *stream, const char *bytes, size_t size)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        g_string_append_len(stream->line, bytes, (newline != NULL ? newline : end) - bytes);
        bytes = newline != NULL ? newline + 1 : end;
        if (newline != NULL || stream->line->len > STREAM_MAX_LINE_BYTES) {
            g_string_append(lines, stream->source.label);
            g_string_append_len(lines, stream->line->str, (gssize)stream->line->len);
            g_string_append_c(lines, '\n');
            g_string_truncate(stream->line, 0);
        }
    }
    console_write(stream->streams->console, stream->source.fd, lines->str, lines->len);
}

static void finish(Stream *stream, const GError *error)
{
    if (stream->line->len > 0) {
        write_labelled(stream, "\n", 1);
    }
    stream->done(error, stream->data);
}

static int64_t next_pause_ms(const Stream *stream)
{
    int64_t idle_ms = loop_now(stream->streams->loop) - stream->active_time;
    int64_t least_ms = MIN((int64_t)stream->streams->count * PAUSE_PER_STREAM_MS, MAX_PAUSE_MS);
    return MAX(MIN(idle_ms / 4, IDLE_PAUSE_MS), least_ms);
}

static bool is_worth_another_try(Stream *stream)
{
    int64_t now = loop_now(stream->streams->loop);
    if (stream->failures++ == 0) {
        stream->first_failure_time = now;
    }
    return stream->failures < MIN_TRIES || stream->patience_ms < 0 ||
           now - stream->first_failure_time < stream->patience_ms;
}

/* While the container runs, its log may be yet to come and its node may be back in time. */
static void after_failure(Stream *stream, const GError *error)
{
    if (!stream->asked_after_end) {
        timer_start(stream->timer, stream->ended ? 0 : next_pause_ms(stream));
    } else if (error_code(error) == ERROR_UNREACHABLE && is_worth_another_try(stream)) {
        timer_start(stream->timer, IDLE_PAUSE_MS);
    } else if (error_code(error) == ERROR_NOT_FOUND && stream->found) {
        g_autoptr(GError) gone = g_error_new(WEFT_ERROR, ERROR_FAILED, "the log has been removed");
        finish(stream, gone);
    } else {
        finish(stream, error);
    }
}

static void after_success(Stream *stream)
{
    bool behind = stream->cursor.offset < stream->cursor.length;
    stream->found = true;
    if (!behind && stream->asked_after_end) {
        finish(stream, NULL);
    } else {
        timer_start(stream->timer, behind || stream->ended ? 0 : next_pause_ms(stream));
    }
}

static void drop_request(Stream *stream)
{
    g_clear_pointer(&stream->call, http_call_cancel);
    stream->streams->requests--;
    timer_start(stream->streams->dispatch, 0);
}

static void on_piece(const char *bytes, size_t size, void *data)
{
    Stream *stream = data;
    Console *console = stream->streams->console;
    g_autoptr(GError) error = NULL;
    if (!log_cursor_take(&stream->cursor, &bytes, &size, &error)) {
        drop_request(stream);
        after_failure(stream, error);
        return;
    }
    if (size > 0) {
        stream->active_time = loop_now(stream->streams->loop);
        stream->failures = 0;
        if (stream->source.label != NULL) {
            write_labelled(stream, bytes, size);
        } else {
            console_write(console, stream->source.fd, bytes, size);
        }
    }
    bool useless = log_cursor_missed(&stream->cursor) && !log_cursor_has_all(&stream->cursor);
    if (useless || (size > 0 && console_backlog(console) > BACKLOG_HIGH)) {
        drop_request(stream);
        after_success(stream);
    }
}

static void on_reply_end(const GError *error, void *data)
{
    Stream *stream = data;
    stream->call = NULL;
    drop_request(stream);
    g_autoptr(GError) cut = NULL;
    if (error == NULL && !log_cursor_has_all(&stream->cursor)) {
        cut = g_error_new(WEFT_ERROR, ERROR_UNREACHABLE, "the reply ends too soon");
        error = cut;
    }
    if (error != NULL) {
        after_failure(stream, error);
    } else {
        after_success(stream);
    }
}

static void request(Stream *stream)
{
    Streams *streams = stream->streams;
    g_autofree char *target = log_cursor_target(
        stream->source.container, stream->source.fd == STDOUT_FILENO ? "stdout" : "stderr",
        log_cursor_begin(&stream->cursor), client_user());
    HttpGet get = {.server = stream->source.server,
                   .target = target,
                   .idle_ms = REPLY_IDLE_MS,
                   .agent = streams->agent};
    stream->call = http_get(streams->loop, streams->resolver, &get, on_piece, on_reply_end, stream);
    stream->asked_after_end = stream->ended;
    streams->requests++;
}

static void dispatch(void *data)
{
    Streams *streams = data;
    if (console_backlog(streams->console) > BACKLOG_LOW) {
        timer_start(streams->dispatch, PAUSE_PER_STREAM_MS);
        return;
    }
    while (streams->requests < MAX_REQUESTS && !list_is_empty(&streams->due)) {
        Stream *stream = list_first(&streams->due, Stream, link);
        link_remove(&stream->link);
        request(stream);
    }
}

static void on_due(void *data)
{
    Stream *stream = data;
    list_append(&stream->streams->due, &stream->link);
    dispatch(stream->streams);
}

Streams *streams_new(Loop *loop, Resolver *resolver, HttpAgent *agent, Console *console)
{
    Streams *streams = g_new(Streams, 1);
    *streams = (Streams){.loop = loop, .resolver = resolver, .agent = agent, .console = console};
    list_init(&streams->due);
    streams->dispatch = timer_new(loop, dispatch, streams);
    return streams;
}

void streams_free(Streams *streams)
{
    timer_free(streams->dispatch);
    g_free(streams);
}

Stream *stream_new(Streams *streams, const StreamSource *source, StreamDoneFunc done, void *data)
{
    Stream *stream = g_new(Stream, 1);
    *stream = (Stream){
        .streams = streams,
        .source = *source,
        .done = done,
        .data = data,
        .line = g_string_new(NULL),
        .timer = timer_new(streams->loop, on_due, stream),
        .active_time = loop_now(streams->loop),
    };
    streams->count++;
    timer_start(stream->timer, next_pause_ms(stream));
    return stream;
}

void stream_end(Stream *stream, int64_t patience_ms)
{
    stream->patience_ms = patience_ms;
    stream->ended = true;
    if (timer_is_pending(stream->timer)) {
        timer_start(stream->timer, 0);
    }
}

void stream_free(Stream *stream)
{
    if (stream == NULL) {
        return;
    }
    if (stream->call != NULL) {
        drop_request(stream);
    }
    stream->streams->count--;
    link_remove(&stream->link);
    timer_free(stream->timer);
    log_cursor_clear(&stream->cursor);
    g_string_free(stream->line, true);
    g_free(stream);
}
