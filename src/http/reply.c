/* The replies to a request: whole, in slices, from a file, or an error. */
#include "http/internal.h"
#include "os/clock.h"
#include "os/refusals.h"

#include <event2/buffer.h>
#include <string.h>
#include <unistd.h>

/* A slice ends at whichever comes first. */
enum {
    SLICE_BYTES = 128 * 1024,
    SLICE_ITEMS = 4096,
    SLICE_US = 2000,
    ITEMS_PER_CLOCK = 8, /* so a short reply is whole, however busy the machine */
};

Writer *http_writer(HttpRequest *request)
{
    return request->writer;
}

bool http_accepts_json_by_name(const HttpRequest *request)
{
    const char *accepted = http_header(request, "Accept");
    return accepted != NULL && strstr(accepted, "json") != NULL;
}

void http_reply_as(HttpRequest *request, Format format, const char *content_type)
{
    writer_free(request->writer);
    request->writer = writer_new(format);
    request->format = format;
    request->reply_type = content_type;
}

void http_set_header(HttpRequest *request, const char *name, const char *value)
{
    g_assert(strpbrk(value, "\r\n") == NULL);
    if (request->wire != NULL) {
        evhttp_add_header(evhttp_request_get_output_headers(request->wire), name, value);
    }
}

static void describe_body(HttpRequest *request, const char *content_type)
{
    http_set_header(request, "Content-Type", content_type);
    http_set_header(request, "Cache-Control", "no-cache");
    /* So that no browser takes a user's text for a page. */
    http_set_header(request, "X-Content-Type-Options", "nosniff");
}

static void describe_document(HttpRequest *request)
{
    const char *usual = request->format == FORMAT_JSON ? "application/json;charset=utf-8"
                                                       : "application/xml;charset=utf-8";
    describe_body(request, request->reply_type != NULL ? request->reply_type : usual);
}

static bool wants_body(const HttpRequest *request)
{
    return request->wire != NULL && evhttp_request_get_command(request->wire) != EVHTTP_REQ_HEAD;
}

static void move_output(Writer *writer, struct evbuffer *buffer)
{
    GString *output = writer_output(writer);
    evbuffer_add(buffer, output->str, output->len);
    g_string_truncate(output, 0);
}

static void tell_observer(HttpRequest *request, const GError *error)
{
    HttpObserver observe = request->observe;
    request->observe = NULL;
    if (observe != NULL) {
        observe(request, error, request->observer_context);
    }
}

/* The request goes first, since evhttp may close the connection before it returns. */
static void send_and_free(HttpRequest *request, HttpStatus status)
{
    tell_observer(request, NULL);
    struct evhttp_request *wire = request->wire;
    request_free(request);
    if (wire != NULL) {
        evhttp_send_reply(wire, (int)status, NULL, NULL);
    }
}

void http_reply(HttpRequest *request, HttpStatus status)
{
    describe_document(request);
    if (wants_body(request)) {
        writer_finish(request->writer);
        move_output(request->writer, evhttp_request_get_output_buffer(request->wire));
    }
    send_and_free(request, status);
}

static void send_text(HttpRequest *request, HttpStatus status, const char *type, const char *text)
{
    describe_body(request, type);
    if (wants_body(request)) {
        evbuffer_add(evhttp_request_get_output_buffer(request->wire), text, strlen(text));
    }
    send_and_free(request, status);
}

void http_reply_asset(HttpRequest *request, const HttpAsset *asset)
{
    const char *known = http_header(request, "If-None-Match");
    bool is_known = known != NULL && strstr(known, asset->etag) != NULL;
    describe_body(request, asset->content_type);
    http_set_header(request, "ETag", asset->etag);
    if (wants_body(request) && !is_known) {
        evbuffer_add_reference(evhttp_request_get_output_buffer(request->wire), asset->bytes,
                               asset->size, NULL, NULL);
    }
    send_and_free(request, is_known ? STATUS_NOT_MODIFIED : STATUS_OK);
}

void http_reply_text(HttpRequest *request, HttpStatus status, const char *text)
{
    send_text(request, status, "text/plain;charset=utf-8", text);
}

void http_reply_html(HttpRequest *request, const char *html)
{
    http_set_header(request, "Content-Security-Policy",
                    "default-src 'none'; style-src 'unsafe-inline'; frame-src 'self'");
    send_text(request, STATUS_OK, "text/html;charset=utf-8", html);
}

void http_redirect(HttpRequest *request, HttpStatus status, const char *url)
{
    http_set_header(request, "Location", url);
    http_reply_text(request, status, arena_printf(request->arena, "See %s\n", url));
}

/* Errors */

typedef struct {
    HttpStatus status;
    const char *java_class;
} Refusal;

static Refusal refusal_for(ErrorCode code)
{
    switch (code) {
    case ERROR_FAILED:
    case ERROR_CONFIG:
    case ERROR_SYSTEM:
        return (Refusal){STATUS_SERVER_ERROR, "org.apache.hadoop.yarn.exceptions.YarnException"};
    case ERROR_UNSUPPORTED:
        return (Refusal){STATUS_NOT_IMPLEMENTED, "java.lang.UnsupportedOperationException"};
    case ERROR_NOT_FOUND:
    case ERROR_NO_SUCH_APP:
    case ERROR_NO_SUCH_ATTEMPT:
    case ERROR_NO_SUCH_CONTAINER:
        return (Refusal){STATUS_NOT_FOUND, "org.apache.hadoop.yarn.webapp.NotFoundException"};
    case ERROR_DENIED:
    case ERROR_BAD_TOKEN:
        return (Refusal){STATUS_FORBIDDEN, "org.apache.hadoop.yarn.webapp.ForbiddenException"};
    case ERROR_NO_SUCH_METHOD:
        return (Refusal){STATUS_METHOD_NOT_ALLOWED, "javax.ws.rs.WebApplicationException"};
    case ERROR_UNREACHABLE:
    case ERROR_STANDBY:
    case ERROR_NODE_NOT_READY:
        return (Refusal){STATUS_UNAVAILABLE, "org.apache.hadoop.yarn.exceptions.YarnException"};
    default:
        return (Refusal){STATUS_BAD_REQUEST, "org.apache.hadoop.yarn.webapp.BadRequestException"};
    }
}

void http_reply_error(HttpRequest *request, const GError *error)
{
    http_reply_error_as(request, refusal_for(error_code(error)).status, error);
}

void http_reply_error_as(HttpRequest *request, HttpStatus status, const GError *error)
{
    Refusal refusal = refusal_for(error_code(error));
    if (status == STATUS_SERVER_ERROR) {
        log_refusal(request->peer != NULL ? request->peer : "", "An HTTP request failed: %s",
                    error->message);
    }
    tell_observer(request, error);
    http_reply_as(request, request->format, NULL);
    writer_document(request->writer, "RemoteException");
    writer_string(request->writer, "exception", strrchr(refusal.java_class, '.') + 1);
    writer_string(request->writer, "message", error->message);
    writer_string(request->writer, "javaClassName", refusal.java_class);
    http_reply(request, status);
}

/* Slices */

/* True if items remain. */
static bool write_slice(HttpRequest *request)
{
    const GString *output = writer_output(request->writer);
    int64_t deadline = clock_monotonic_us() + SLICE_US;
    for (int items = 1; items <= SLICE_ITEMS && output->len < SLICE_BYTES; items++) {
        if (!request->slices.next(request->writer, request->slices.state)) {
            writer_finish(request->writer);
            return false;
        }
        if (items % ITEMS_PER_CLOCK == 0 && clock_monotonic_us() >= deadline) {
            break;
        }
    }
    return true;
}

static void on_slice_taken(struct evhttp_connection *connection G_GNUC_UNUSED, void *data)
{
    HttpRequest *request = data;
    timer_start(request->slices.timer, 0);
}

static void send_slice(HttpRequest *request)
{
    if (writer_output(request->writer)->len == 0) {
        timer_start(request->slices.timer, 0);
        return;
    }
    struct evbuffer *chunk = evbuffer_new();
    move_output(request->writer, chunk);
    evhttp_send_reply_chunk_with_cb(request->wire, chunk, on_slice_taken, request);
    evbuffer_free(chunk);
}

static void continue_slices(void *data)
{
    HttpRequest *request = data;
    bool more = write_slice(request);
    send_slice(request);
    if (!more) {
        struct evhttp_request *wire = request->wire;
        request_free(request);
        evhttp_send_reply_end(wire);
    }
}

/* HTTP/1.0 has no chunks, and evhttp would promise its keep-alive client a length of 0. */
static void ignore_keep_alive(HttpRequest *request)
{
    const char *wish = http_header(request, "Connection");
    if (wish != NULL && g_ascii_strcasecmp(wish, "close") != 0) {
        evhttp_remove_header(evhttp_request_get_input_headers(request->wire), "Connection");
    }
}

void reply_start(HttpRequest *request, int status)
{
    tell_observer(request, NULL);
    ignore_keep_alive(request);
    evhttp_send_reply_start(request->wire, status, NULL);
}

void http_set_items_status(HttpRequest *request, HttpStatus status)
{
    request->items_status = status;
}

static HttpStatus items_status(const HttpRequest *request)
{
    return request->items_status != 0 ? request->items_status : STATUS_OK;
}

void http_reply_items(HttpRequest *request, HttpItemFunc next, void *state,
                      GDestroyNotify free_state)
{
    request->slices = (Slices){.next = next, .state = state, .free_state = free_state};
    if (!wants_body(request) || !write_slice(request)) {
        http_reply(request, items_status(request));
        return;
    }
    request->slices.timer = timer_new(request->loop, continue_slices, request);
    describe_document(request);
    reply_start(request, (int)items_status(request));
    send_slice(request);
}

/* Files */

static void add_text(struct evbuffer *buffer, const char *text)
{
    if (text != NULL) {
        evbuffer_add(buffer, text, strlen(text));
    }
}

/* The buffer takes the descriptor. A mapping would raise SIGBUS if the file were cut short. */
static void add_range(struct evbuffer *buffer, const HttpFileRange *range)
{
    evbuffer_set_flags(buffer, EVBUFFER_FLAG_DRAINS_TO_FD);
    struct evbuffer_file_segment *segment = evbuffer_file_segment_new(
        range->fd, range->offset, range->length, EVBUF_FS_CLOSE_ON_FREE | EVBUF_FS_DISABLE_MMAP);
    g_assert(segment !=
             NULL); /* with sendfile, and a range that is not negative, nothing can fail */
    evbuffer_add_file_segment(buffer, segment, 0, range->length);
    evbuffer_file_segment_free(segment);
}

/* TLS has no sendfile(), so the range goes in slices, each once the one before has been taken. */
typedef struct {
    HttpFileRange range; /* what is left of it */
    struct evbuffer *slice;
} FileSlices;

static void file_slices_free(void *data)
{
    FileSlices *file = data;
    evbuffer_free(file->slice);
    close(file->range.fd);
}

static bool read_slice(FileSlices *file)
{
    struct evbuffer_iovec space;
    size_t size = (size_t)MIN(file->range.length, SLICE_BYTES);
    evbuffer_reserve_space(file->slice, (ssize_t)size, &space, 1);
    ssize_t got = pread(file->range.fd, space.iov_base, size, file->range.offset);
    if (got <= 0) {
        return false;
    }
    space.iov_len = (size_t)got;
    evbuffer_commit_space(file->slice, &space, 1);
    file->range.offset += got;
    file->range.length -= got;
    return true;
}

static void send_file_slice(void *data)
{
    HttpRequest *request = data;
    struct evhttp_request *wire = request->wire;
    FileSlices *file = request->slices.state;
    if (!read_slice(file)) {
        evhttp_connection_free(evhttp_request_get_connection(wire)); /* the file was cut short */
    } else if (file->range.length > 0) {
        evhttp_send_reply_chunk_with_cb(wire, file->slice, on_slice_taken, request);
    } else {
        add_text(file->slice, file->range.after);
        evhttp_send_reply_chunk(wire, file->slice);
        request_free(request);
        evhttp_send_reply_end(wire);
    }
}

static void send_file_in_slices(HttpRequest *request, const HttpFileRange *range)
{
    FileSlices *file = arena_alloc(request->arena, sizeof *file);
    *file = (FileSlices){*range, evbuffer_new()};
    file->range.after = arena_strdup(request->arena, range->after != NULL ? range->after : "");
    add_text(file->slice, range->before);
    int64_t total =
        range->length + (int64_t)(evbuffer_get_length(file->slice) + strlen(file->range.after));
    http_set_header(request, "Content-Length",
                    arena_printf(request->arena, "%" G_GINT64_FORMAT, total));
    request->slices = (Slices){.state = file,
                               .free_state = file_slices_free,
                               .timer = timer_new(request->loop, send_file_slice, request)};
    reply_start(request, STATUS_OK);
    send_file_slice(request);
}

void http_set_file_type(HttpRequest *request, const char *content_type)
{
    request->reply_type = content_type;
}

void http_reply_file(HttpRequest *request, const HttpFileRange *range)
{
    describe_body(request,
                  request->reply_type != NULL ? request->reply_type : "text/plain;charset=utf-8");
    bool sends_file = wants_body(request) && range->length > 0;
    if (sends_file && request->is_encrypted) {
        send_file_in_slices(request, range);
        return;
    }
    if (wants_body(request)) {
        struct evbuffer *body = evhttp_request_get_output_buffer(request->wire);
        add_text(body, range->before);
        if (sends_file) {
            server_note_file(request, (size_t)range->length);
            add_range(body, range);
        }
        add_text(body, range->after);
    }
    if (!sends_file) {
        close(range->fd);
    }
    send_and_free(request, STATUS_OK);
}
