/*
 * The back end for all that is not native: the operator's `hadoop fs`.
 *
 *     shell.c    its operations
 *     streams.c  its streams, which a FileSystem of any kind may use. A file passes whole through
 *                a private directory in the scratch one: at the opening, or at the finish
 *     run        one run of the program
 *     status     the output of -stat
 */
#pragma once

#include "fs/backend.h"

FsReader *shell_reader_open(FileSystem *fs, const char *path, GError **error);
FsWriter *shell_writer_create(FileSystem *fs, const char *path, mode_t mode, GError **error);

/* Removes that directory, if it was made. */
void shell_clean_up(FileSystem *fs);
