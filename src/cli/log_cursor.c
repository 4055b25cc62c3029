#include "cli/log_cursor.h"

#include <inttypes.h>
#include <string.h>

static const char LENGTH_LABEL[] = "\nLogLength:";
static const char HEADER_END[] = "\nLogContents:\n";

/* No file is longer, and sums of a few such lengths cannot overflow. */
static const int64_t MAX_LENGTH = INT64_C(1) << 56;

void log_cursor_clear(LogCursor *cursor)
{
    if (cursor->header != NULL) {
        g_string_free(g_steal_pointer(&cursor->header), true);
    }
}

int64_t log_cursor_begin(LogCursor *cursor)
{
    log_cursor_clear(cursor);
    cursor->header = g_string_new(NULL);
    cursor->position = -1;
    /* The start of a file can be asked for directly, and with no race. */
    cursor->size =
        cursor->offset == 0 ? MAX_LENGTH : -(cursor->length - cursor->offset + cursor->margin);
    return cursor->size;
}

char *log_cursor_target(ContainerId container, const char *name, int64_t size, const char *user)
{
    g_autofree char *escaped_name = g_uri_escape_string(name, NULL, false);
    g_autofree char *escaped_user = g_uri_escape_string(user, NULL, false);
    return g_strdup_printf("/ws/v1/node/containers/%s/logs/%s?size=%" PRId64 "&user.name=%s",
                           container_id_text(container).text, escaped_name, size, escaped_user);
}

bool log_cursor_has_all(const LogCursor *cursor)
{
    return cursor->position == cursor->length;
}

bool log_cursor_missed(const LogCursor *cursor)
{
    return cursor->position > cursor->offset;
}

static bool parse_length(GString *header, int64_t *length, GError **error)
{
    g_string_truncate(header, header->len - strlen(HEADER_END));
    const char *label = g_strrstr(header->str, LENGTH_LABEL);
    if (label == NULL ||
        !g_ascii_string_to_signed(label + strlen(LENGTH_LABEL), 10, 0, MAX_LENGTH, length, NULL)) {
        return fail(error, ERROR_INVALID, "the log's header gives no length");
    }
    return true;
}

static void start_contents(LogCursor *cursor, int64_t length)
{
    if (length < cursor->offset) {
        cursor->offset = 0; /* the file was emptied, as by `echo >/dev/stdout`, and begins anew */
    }
    cursor->position = cursor->size > 0 ? 0 : MAX(length + cursor->size, 0);
    bool outrun = cursor->size < 0 && log_cursor_missed(cursor);
    cursor->margin = outrun ? 2 * MAX(length - cursor->length, 0) : 0;
    cursor->length = length;
}

static bool take_header(LogCursor *cursor, const char **bytes, size_t *size, GError **error)
{
    while (*size > 0 && cursor->position < 0) {
        char byte = *(*bytes)++;
        (*size)--;
        if (byte == '\0' || cursor->header->len == LOG_HEADER_MAX_BYTES) {
            return fail(error, ERROR_INVALID, "the reply does not begin with a log's header");
        }
        g_string_append_c(cursor->header, byte);
        if (byte == '\n' && g_str_has_suffix(cursor->header->str, HEADER_END)) {
            int64_t length = 0;
            if (!parse_length(cursor->header, &length, error)) {
                return false;
            }
            start_contents(cursor, length);
        }
    }
    return true;
}

bool log_cursor_take(LogCursor *cursor, const char **bytes, size_t *size, GError **error)
{
    if (!take_header(cursor, bytes, size, error)) {
        return false;
    }
    if (*size == 0) {
        return true;
    }
    int64_t start = cursor->position;
    int64_t end = MIN(start + (int64_t)*size, cursor->length); /* a trailer follows the contents */
    cursor->position = end;
    if (start > cursor->offset || end <= cursor->offset) {
        *size = 0;
        return true;
    }
    *bytes += cursor->offset - start;
    *size = (size_t)(end - cursor->offset);
    cursor->offset = end;
    return true;
}
