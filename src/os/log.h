/*
 * The log: one line a message on standard error, with the time in UTC and a level. Any thread may
 * write to it. Control characters are escaped, so a message may hold a user's text as it is.
 */
#pragma once

#include "core/error.h"

typedef enum {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO, /* the default */
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR,
} LogLevel;

/* Messages below `level` are dropped. Set it before there are threads. */
void log_set_level(LogLevel level);
bool log_is_enabled(LogLevel level);

/*
 * Takes the level from WEFT_LOG_LEVEL (debug, info, warn or error), if that is set and not empty.
 */
bool log_set_level_from_environment(GError **error);

/* The arguments of a message that is dropped are not evaluated. */
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_at(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_at(level, ...) (log_is_enabled(level) ? log_write((level), __VA_ARGS__) : (void)0)
void log_write(LogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Appends `text` so that it stays text on one line of a terminal: control characters, characters
 * that reorder text, and bytes that are not UTF-8 become escapes such as \n and \x1b.
 */
void log_append_escaped(GString *line, const char *text);

/*
 * For a caller that does its own escaping: a line's time and level, and the writing of whole lines.
 */
GString *log_begin_line(LogLevel level);
void log_put_lines(const GString *lines);
