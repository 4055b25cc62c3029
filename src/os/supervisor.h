/*
 * What a daemon tells the service manager that started it, as sd_notify(3) describes: that it is
 * ready, and that its loop still turns. libsystemd would add five libraries to each daemon's memory
 * for one datagram, and the protocol is among systemd's stable interfaces.
 */
#pragma once

#include "os/loop.h"

typedef struct Supervisor Supervisor;

/*
 * Takes $NOTIFY_SOCKET and $WATCHDOG_* out of the environment, so that no child speaks for the
 * daemon; call it before any thread starts. Without them the other calls do nothing.
 */
Supervisor *supervisor_new(Loop *loop);

/* Says that the daemon is ready, and from then on feeds the watchdog from the loop. */
void supervisor_report_ready(Supervisor *supervisor);

/* Before the loop is freed. */
void supervisor_free(Supervisor *supervisor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supervisor, supervisor_free)
