/*
 * Reading what a container wrote to its log directories. All of it blocks.
 *
 * The container controls what lies there, so only a plain file with one name counts as a log: no
 * link, of either kind, can make the daemon read something else on its behalf.
 */
#pragma once

#include "core/ids.h"

enum {
    LOG_FILES_MAX_LISTED = 10000 /* in one directory */
};

typedef struct {
    char *name;
    int64_t size;
    int64_t modified_ms;
} LogFile;

/*
 * Appends the ContainerIds of the application that have a directory in `roots`, in their order as
 * text, from `first` on unless that is NULL.
 */
void log_files_find_containers(const char *const *roots, AppId app, const char *first,
                               GArray *containers);

/* A GArray of LogFile, from each of `roots`; or NULL if none has a directory for the container. */
GArray *log_files_list(const char *const *roots, ContainerId container);

/* A descriptor; or -1, with ERROR_NOT_FOUND. It sets the size and time in `file`, not the name. */
int log_files_open(const char *const *roots, ContainerId container, const char *name, LogFile *file,
                   GError **error);

/* Appends the last `limit` bytes of the script's errors and the newest "stderr", as in Hadoop. */
void log_files_quote_errors(const char *const *roots, ContainerId container, int64_t limit,
                            GString *text);
