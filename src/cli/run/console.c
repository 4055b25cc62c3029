#include "cli/run/console.h"

#include "cli/message.h"

#include <errno.h>
#include <event2/event.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int fd;
    size_t size;
    size_t written;
    char bytes[];
} Piece;

struct Console {
    Loop *loop;
    GQueue pieces;
    size_t backlog;
    struct event *writable; /* while the first piece waits for its reader */
    int failure;
    bool shares_terminal; /* standard output shows among the messages */
    bool in_mid_line;     /* where the next message would show */
};

Console *console_new(Loop *loop)
{
    Console *console = g_new0(Console, 1);
    console->loop = loop;
    console->shares_terminal = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
    return console;
}

void console_free(Console *console)
{
    g_clear_pointer(&console->writable, event_free);
    g_queue_clear_full(&console->pieces, g_free);
    g_free(console);
}

/*
 * Whether the piece is done with. The descriptor is shared with other processes, so it must stay
 * blocking; but a pipe that polls as writable takes PIPE_BUF bytes without a wait.
 */
static bool write_piece(Console *console, Piece *piece)
{
    while (piece->written < piece->size) {
        if (poll(&(struct pollfd){.fd = piece->fd, .events = POLLOUT}, 1, 0) == 0) {
            return false;
        }
        size_t size = MIN(piece->size - piece->written, PIPE_BUF);
        ssize_t written = write(piece->fd, piece->bytes + piece->written, size);
        if (written >= 0) {
            piece->written += (size_t)written;
        } else if (errno != EINTR && errno != EAGAIN) {
            console->failure = console->failure != 0 ? console->failure : errno;
            break;
        }
    }
    return true;
}

static void flush(Console *console);

static void on_writable(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Console *console = data;
    g_clear_pointer(&console->writable, event_free);
    flush(console);
}

static void flush(Console *console)
{
    while (console->writable == NULL && !g_queue_is_empty(&console->pieces)) {
        Piece *piece = g_queue_peek_head(&console->pieces);
        if (write_piece(console, piece)) {
            console->backlog -= piece->size;
            g_free(g_queue_pop_head(&console->pieces));
        } else {
            console->writable =
                event_new(loop_base(console->loop), piece->fd, EV_WRITE, on_writable, console);
            event_add(console->writable, NULL);
        }
    }
}

void console_write(Console *console, int fd, const char *bytes, size_t size)
{
    if (size > 0 && (fd == STDERR_FILENO || console->shares_terminal)) {
        console->in_mid_line = bytes[size - 1] != '\n';
    }
    Piece *piece = g_malloc(sizeof(Piece) + size);
    *piece = (Piece){.fd = fd, .size = size};
    memcpy(piece->bytes, bytes, size);
    g_queue_push_tail(&console->pieces, piece);
    console->backlog += size;
    flush(console);
}

void console_say(Console *console, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = message_text(format, values);
    va_end(values);
    if (console->in_mid_line) {
        console_write(console, STDERR_FILENO, "\n", 1);
    }
    console_write(console, STDERR_FILENO, text, strlen(text));
}

size_t console_backlog(const Console *console)
{
    return console->backlog;
}

int console_failure(const Console *console)
{
    return console->failure;
}
