/* The files that an application's nodes have uploaded. Everything here blocks. */
#pragma once

#include "cli/logs/inventory.h"
#include "fs/filesystem.h"

typedef struct Archive Archive;

/* What `access` points to outlives it. `owner` must be fit to be a directory's name. */
Archive *log_archive_new(FsAccess access, const char *owner, AppId app);
void log_archive_free(Archive *archive);

/* Adds to the inventory what has been uploaded since the last scan, and to `troubles` a new string
 * for each directory or file that cannot be read now. */
void log_archive_scan(Archive *archive, Inventory *inventory, GPtrArray *troubles);

/* As log_reader_copy(). */
bool log_archive_copy(Archive *archive, const Upload *upload, int64_t skip, LogSink *sink,
                      void *data, GError **error);

/* Where Weft's nodes would upload to, for a message. */
const char *log_archive_usual_place(const Archive *archive);
