/* What Weft itself tells the person at the terminal, apart from a command's results. */
#pragma once

#include <glib.h>

/*
 * "weft: TEXT\n". Later lines of the text are indented, so that they cannot pass for another
 * message, blank ones are dropped, and control characters are escaped. The caller frees it.
 */
char *message_text(const char *format, va_list values) G_GNUC_PRINTF(1, 0);

/* Writes that to standard error. */
void message_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
