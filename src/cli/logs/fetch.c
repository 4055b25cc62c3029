#include "cli/logs/fetch.h"

#include "cli/log_cursor.h"
#include "http/client.h"

enum {
    MAX_FRUITLESS_TRIES = 8, /* in a row, on a log that outgrows each request */
};

typedef struct {
    Remote *remote;
    const LogNode *node;
    const Log *log;
    LogSink *sink;
    void *data;
    LogCursor cursor;
    int64_t goal; /* the offset at which a reply has brought enough */
    HttpCall *call;
    GError *error;
} Fetch;

static void on_piece(const char *bytes, size_t size, void *data)
{
    Fetch *fetch = data;
    LogCursor *cursor = &fetch->cursor;
    int64_t offset = cursor->offset;
    bool goes_on = log_cursor_take(cursor, &bytes, &size, &fetch->error);
    if (goes_on && cursor->position >= 0 && cursor->length < offset) {
        goes_on = fail(&fetch->error, ERROR_NOT_FOUND, "it was replaced while it was being read");
    }
    if (!goes_on || (size > 0 && !fetch->sink(fetch->data, bytes, size, &fetch->error)) ||
        log_cursor_missed(cursor) || log_cursor_has_all(cursor) || cursor->offset >= fetch->goal) {
        http_call_cancel(g_steal_pointer(&fetch->call));
    }
}

static void on_end(const GError *error, void *data)
{
    Fetch *fetch = data;
    fetch->call = NULL;
    fetch->error = error != NULL
                       ? g_error_copy(error)
                       : g_error_new(WEFT_ERROR, ERROR_UNREACHABLE, "the reply ends too soon");
}

/* One request, with Hadoop's parameter `size`. */
static bool request(Fetch *fetch, int64_t size, GError **error)
{
    Remote *remote = fetch->remote;
    g_autofree char *target =
        log_cursor_target(fetch->log->container, fetch->log->name, size, client_user());
    HttpGet get = {.server = fetch->node->http,
                   .target = target,
                   .idle_ms = NODE_SILENCE_MS,
                   .agent = remote->web};
    fetch->call = http_get(remote->loop, remote->resolver, &get, on_piece, on_end, fetch);
    while (fetch->call != NULL) {
        loop_step(remote->loop);
    }
    if (fetch->error != NULL) {
        g_propagate_error(error, g_steal_pointer(&fetch->error));
        return false;
    }
    return true;
}

/* Reads from the cursor's offset to at least the length that it knows. */
static bool read_on(Fetch *fetch, GError **error)
{
    LogCursor *cursor = &fetch->cursor;
    int64_t goal = cursor->length;
    for (int fruitless = 0; cursor->offset < goal;) {
        int64_t before = cursor->offset;
        g_autoptr(GError) failure = NULL;
        bool answered = request(fetch, log_cursor_begin(cursor), &failure);
        fruitless = cursor->offset > before ? 0 : fruitless + 1;
        /* A node hangs up on one whose pager keeps it waiting. */
        if (!answered && (fruitless > 0 || error_code(failure) != ERROR_UNREACHABLE)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (fruitless == MAX_FRUITLESS_TRIES) {
            return fail(error, ERROR_FAILED, "it grows faster than it can be asked for");
        }
    }
    return true;
}

static bool collect(void *head, const void *bytes, size_t size, GError **error G_GNUC_UNUSED)
{
    g_byte_array_append(head, bytes, MIN(size, LOG_HEAD_SIZE - ((GByteArray *)head)->len));
    return true;
}

/* The file's first bytes, by which its edition is known, and in *length its size. */
static GBytes *read_head(Remote *remote, const LogNode *node, const Log *log, int64_t *length,
                         GError **error)
{
    g_autoptr(GByteArray) head = g_byte_array_new();
    Fetch fetch = {.remote = remote,
                   .node = node,
                   .log = log,
                   .sink = collect,
                   .data = head,
                   .goal = LOG_HEAD_SIZE};
    log_cursor_begin(&fetch.cursor);
    bool answered = request(&fetch, LOG_HEAD_SIZE, error);
    *length = fetch.cursor.length;
    log_cursor_clear(&fetch.cursor);
    return answered ? g_bytes_new(head->data, head->len) : NULL;
}

bool fetch_log(Remote *remote, const LogNode *node, Log *log, Page *page, GError **error)
{
    int64_t length = 0;
    g_autoptr(GBytes) head = read_head(remote, node, log, &length, error);
    if (head == NULL || length == 0) {
        return head != NULL;
    }
    Edition *edition = history_place_file(&log->history, head, length);
    int64_t start = page_first_wanted(page, edition->shown, length);
    size_t head_size = 0;
    const char *head_bytes = g_bytes_get_data(head, &head_size);
    if (start < (int64_t)head_size &&
        !page_write(page, head_bytes + start, head_size - start, error)) {
        return false;
    }
    Fetch fetch = {
        .remote = remote,
        .node = node,
        .log = log,
        .sink = page_write,
        .data = page,
        .cursor = {.offset = MAX(start, (int64_t)head_size), .length = length},
        .goal = INT64_MAX,
    };
    edition->shown = fetch.cursor.offset;
    bool is_read = read_on(&fetch, error);
    edition->shown = MAX(edition->shown, fetch.cursor.offset);
    log_cursor_clear(&fetch.cursor);
    return is_read;
}
