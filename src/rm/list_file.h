/* Operators' plain lists, such as host files: words on lines, with comments from a word's "#". */
#pragma once

#include "core/error.h"

enum {
    LIST_FILE_MAX_BYTES = 64 * 1024 * 1024,
};

/* The whole of a regular file. It blocks. Fails with ERROR_NOT_FOUND if there is no such file. */
GString *list_file_read(const char *path, GError **error);

typedef struct {
    const char *path;
    int number;
    const char *const *words; /* at least one, and then NULL */
} ListLine;

/* Gets each line that has a word. The line lasts for the call. */
typedef void (*ListLineFunc)(const ListLine *line, void *data);

/* Fails with ERROR_CONFIG, and `path` in the message, on what is not text. */
bool list_file_parse(const char *path, const GString *text, ListLineFunc on_line, void *data,
                     GError **error);

/* Whether a word has only the characters of host names and of IPv4 and IPv6 addresses. */
bool list_file_is_host(const char *word);
