/*
 * Files beneath a directory that is ours, among others that a container may have tampered with.
 *
 * `root` is trusted, and may itself be a link. In `path`, which is relative to it, no symbolic link
 * is ever followed. Everything here blocks.
 */
#pragma once

#include "core/error.h"
#include "os/fd.h"

/* A descriptor, closed on exec; or -1, with ERROR_NOT_FOUND if nothing has that name. */
int tree_open(const char *root, const char *path, int flags, GError **error);

/*
 * Opens `home`/`path` only if it is a regular file that belongs to the owner of the directory
 * `home`, so that a user cannot have another's file served by way of a hard link. It does not wait
 * for a FIFO.
 */
int tree_open_owned(const char *root, const char *home, const char *path, int flags,
                    GError **error);

/* Creates the directory and its missing parents, each with `mode`. */
bool tree_make_directory(const char *root, const char *path, mode_t mode, GError **error);

/* Creates a file, which must not exist. */
bool tree_write_file(const char *root, const char *path, mode_t mode, const void *bytes,
                     size_t size, GError **error);

/* The names in a directory, sorted, as a vector for g_strfreev(): at most `limit` of them. */
char **tree_list(const char *root, const char *path, size_t limit, GError **error);

/*
 * Removes `path` and all below it, however deep and whatever its permissions, but does not enter
 * another file system. It goes on past what it cannot remove. A missing `path` is a success.
 */
bool tree_remove(const char *root, const char *path, GError **error);

/* Likewise, but the directory `path` itself stays. */
bool tree_empty(const char *root, const char *path, GError **error);
