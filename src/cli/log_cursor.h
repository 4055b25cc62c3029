/*
 * A place in a growing log file that is read through a NodeManager's REST API. It does no I/O.
 *
 * That API cannot start at an offset. It gives a file's last `size` bytes, after a header with the
 * file's length. So the cursor asks for as many as it knows to be missing, which is none while the
 * file is idle, and skips what it has had. If the file grew meanwhile, the reply starts too late
 * and is of no use; the next request allows for twice that growth.
 */
#pragma once

#include "core/ids.h"

#include <stdint.h>

enum {
    LOG_HEADER_MAX_BYTES = 2048
};

/* Starts zeroed. */
typedef struct {
    int64_t offset; /* the bytes delivered */
    int64_t length; /* of the file, at the last reply */
    int64_t margin; /* how much further back to ask, in case it has grown */

    /* The reply that is being read. */
    int64_t size;
    int64_t position; /* in the file, of the reply's next byte; negative within the header */
    GString *header;
} LogCursor;

void log_cursor_clear(LogCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogCursor, log_cursor_clear)

/* Begins a request, and is the value of its `size` parameter. */
int64_t log_cursor_begin(LogCursor *cursor);

/* The path and query of a request. The caller frees it. */
char *log_cursor_target(ContainerId container, const char *name, int64_t size, const char *user);

/*
 * Takes the next piece of the reply, and narrows *bytes and *size to the part of it that comes next
 * in the file, which may be empty. Fails, with ERROR_INVALID, on a reply that is not a log.
 */
bool log_cursor_take(LogCursor *cursor, const char **bytes, size_t *size, GError **error);

/* Whether the reply has brought all that its header announced. */
bool log_cursor_has_all(const LogCursor *cursor);

/* Whether the reply starts too late, so that the rest of it is not worth reading. */
bool log_cursor_missed(const LogCursor *cursor);
