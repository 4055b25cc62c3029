/* The command line that makes a NodeManager run a program with exactly the given arguments. */
#pragma once

#include "core/error.h"

/* The whole line is one argument of `bash -c`, and Linux allows an argument 128 KiB. */
enum {
    LAUNCH_LINE_MAX_BYTES = 120 * 1024
};

/*
 * `argv` ends with NULL. The program's output goes to `stdout` and `stderr` in the container's log
 * directory, and it has no input. Fails with ERROR_LIMIT. The caller frees the result.
 */
char *launch_line(const char *const *argv, GError **error);
