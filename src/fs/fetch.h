/*
 * Downloads: a file, directory or archive becomes a read-only local copy, by the rules of Hadoop's
 * FSDownload. The work is done by the program weft-fetch, so that it can be killed at any point and
 * a crafted archive meets no memory of the daemon's.
 *
 * The program prints the size of the copy in bytes; or it prints the cause on standard error and
 * fails. The copy is built in TARGET_tmp and renamed to TARGET when it is whole. After a failure
 * the caller removes both, since a program that was killed cannot.
 */
#pragma once

#include "core/error.h"

#include <stdint.h>

#define FETCH_PARTIAL_SUFFIX "_tmp"

typedef enum {
    FETCH_FILE,
    FETCH_ARCHIVE, /* unpacked if its name ends in .jar, .zip, .tar, .tar.gz or .tgz */
    FETCH_PATTERN, /* likewise, but a jar is kept and only the entries that match are unpacked */
} FetchKind;

typedef struct {
    const char *source; /* an absolute path on this machine */
    int64_t modified_ms;
    FetchKind kind;
    const char *pattern; /* a regular expression for whole entry names; "" matches all */
    bool is_public;      /* anyone must be able to read the source, and may read the copy */
} FetchRequest;

/* Whether the parts of a URL, any of which may be NULL, name something that can be fetched. */
bool fetch_check_url(const char *scheme, const char *host, const char *path, GError **error);

/* The command that makes the directory `target`, with the copy in it. For g_strfreev(). */
char **fetch_command(const char *program, const FetchRequest *request, const char *target);

/* The reverse, for the program. The results point into `argv`. */
bool fetch_parse_command(int argc, char **argv, FetchRequest *request, const char **target);

/* What the copy is called in its directory. The caller frees it. */
char *fetch_copy_name(const FetchRequest *request);
