#include "os/supervisor.h"

#include "os/log.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    FEEDS_PER_INTERVAL = 3,
};

struct Supervisor {
    Loop *loop;
    char *address;       /* a path, or an abstract name after '@'; NULL if nobody listens */
    int64_t watchdog_ms; /* or 0 */
    int fd;              /* from when it is ready, since later there may be none to be had */
    Timer *feeder;
};

static int64_t take_number(const char *variable)
{
    gint64 number = 0;
    const char *text = g_getenv(variable);
    if (text != NULL) {
        g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &number, NULL);
    }
    g_unsetenv(variable);
    return number;
}

Supervisor *supervisor_new(Loop *loop)
{
    Supervisor *supervisor = g_new0(Supervisor, 1);
    supervisor->loop = loop;
    supervisor->fd = -1;
    supervisor->address = g_strdup(g_getenv("NOTIFY_SOCKET"));
    g_unsetenv("NOTIFY_SOCKET");
    int64_t watched = take_number("WATCHDOG_PID");
    int64_t interval_us = take_number("WATCHDOG_USEC");
    supervisor->watchdog_ms = watched == 0 || watched == getpid() ? interval_us / 1000 : 0;
    return supervisor;
}

static void tell(const Supervisor *supervisor, const char *state)
{
    struct sockaddr_un to = {.sun_family = AF_UNIX};
    size_t length = g_strlcpy(to.sun_path, supervisor->address, sizeof to.sun_path);
    if (to.sun_path[0] == '@') {
        to.sun_path[0] = '\0';
    }
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + MIN(length, sizeof to.sun_path);
    if (sendto(supervisor->fd, state, strlen(state), 0, (struct sockaddr *)&to, size) < 0) {
        log_warn("cannot send %s to the service manager at %s: %s", state, supervisor->address,
                 g_strerror(errno));
    }
}

static void feed_watchdog(void *data)
{
    tell(data, "WATCHDOG=1");
}

void supervisor_report_ready(Supervisor *supervisor)
{
    if (supervisor->address == NULL) {
        return;
    }
    supervisor->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    tell(supervisor, "READY=1");
    if (supervisor->watchdog_ms > 0) {
        supervisor->feeder = timer_new(supervisor->loop, feed_watchdog, supervisor);
        timer_repeat(supervisor->feeder, MAX(supervisor->watchdog_ms / FEEDS_PER_INTERVAL, 1));
    }
}

void supervisor_free(Supervisor *supervisor)
{
    if (supervisor == NULL) {
        return;
    }
    if (supervisor->fd >= 0) {
        close(supervisor->fd);
    }
    timer_free(supervisor->feeder);
    g_free(supervisor->address);
    g_free(supervisor);
}
