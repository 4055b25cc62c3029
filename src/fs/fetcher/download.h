/* One download, whatever its source. The copy is made in the working directory. */
#pragma once

#include "fs/fetch.h"
#include "fs/fetcher/unpack.h"

#include <sys/types.h>

enum {
    DOWNLOAD_MAX_DEPTH = 100 /* of a directory that is copied, whose links may loop */
};

typedef struct {
    const FetchRequest *request;
    const char *name; /* of the copy */
    Quota quota;
} Download;

/* The two kinds of source: a path on this machine, and a URL. */
bool download_local(Download *download, const char *path, GError **error);
bool download_remote(Download *download, const FetchOrder *order, GError **error);

/* Hadoop's rules for a source. `mode` is that of the source, or of something below it. */
bool download_check_time(const Download *download, int64_t modified_ms, GError **error);
bool download_check_mode(const Download *download, const char *path, mode_t mode, bool is_directory,
                         GError **error);
bool download_refuse_as_public(const char *path, GError **error);

/* Parts of the copy, each charged to the quota. A file is given as a descriptor, or -1. */
bool download_make_directory(Download *download, const char *path, int depth, GError **error);
int download_create_file(Download *download, const char *path, int64_t size, GError **error);
bool download_copy_file(Download *download, int from, int64_t size, const char *to, GError **error);

/* Whether a source that is a file is to be unpacked. */
bool download_unpacks(const Download *download);

/* Makes the whole copy of a source that is a file. It may change the working directory. */
bool download_place_file(Download *download, int from, int64_t size, GError **error);
