/* A command's results on standard output. Whatever bytes they hold, they stay text. */
#pragma once

#include "cli/terminal.h"

#include <jansson.h>

/* One line. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Each line of `text` that is not blank, after `indent`. A terminal gets them wrapped at spaces. */
void print_lines(const char *indent, const char *text);

/* Adds to a line that is being put together. */
void line_append(GString *line, Tone tone, const char *text);

/* In ASCII: on one line for a program, and indented on a terminal. */
void print_json(const json_t *json);

/* The same for a document that is already written, which a program gets as it is. */
void print_json_text(const char *text);

/* The name by which people know a partition, since the default one's own is empty. */
const char *partition_title(const char *name);

/* A new JSON string, with U+FFFD for what is not UTF-8. NULL gives "". */
json_t *json_text(const char *text);

/* The flags of json_dumps() for one line. */
#define JSON_ONE_LINE (JSON_COMPACT | JSON_REAL_PRECISION(8)) /* the API's fractions are floats */
