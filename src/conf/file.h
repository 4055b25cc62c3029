/* Reads a file that a configuration is made of. */
#pragma once

#include "core/error.h"

/* Takes only a regular file of at most `limit` bytes. The error does not name the path. */
GString *file_read_whole(const char *path, size_t limit, GError **error);

/* A text that changes when the file does; NULL if there is none. The caller frees it. */
char *file_stamp(const char *path);
