/*
 * Standard output and standard error, written in one order and without blocking the loop: a master
 * must go on with its heartbeats while a pager holds its output.
 */
#pragma once

#include "os/loop.h"

typedef struct Console Console;

Console *console_new(Loop *loop);

/* Drops what is not yet written. */
void console_free(Console *console);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Console, console_free)

/* Writes what `fd` takes now, and keeps a copy of the rest for later. */
void console_write(Console *console, int fd, const char *bytes, size_t size);

/* A message of Weft's own, on standard error. */
void console_say(Console *console, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The bytes that wait. Whoever produces output pauses while there are many. */
size_t console_backlog(const Console *console);

/* The errno of the first write that failed, such as EPIPE; or 0. Such bytes are dropped. */
int console_failure(const Console *console);
