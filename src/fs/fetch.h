/*
 * Downloads: a file, directory or archive becomes a read-only local copy, by the rules of Hadoop's
 * FSDownload. The work is done by the program weft-fetch, so that it can run as the application's
 * user and be killed at any point, and a crafted archive meets no memory of the daemon's.
 *
 * The program reads a token file, which may be empty, from standard input. It prints the size of
 * the copy in bytes; or it prints the cause on standard error and fails. The copy is built in
 * TARGET_tmp and renamed to TARGET when it is whole. After a failure the caller removes both, since
 * a program that was killed cannot.
 */
#pragma once

#include "core/error.h"
#include "proto/launch.pb-c.h"

#include <stdint.h>

#define FETCH_PARTIAL_SUFFIX "_tmp"

typedef enum {
    FETCH_FILE,
    FETCH_ARCHIVE, /* unpacked if its name ends in .jar, .zip, .tar, .tar.gz or .tgz */
    FETCH_PATTERN, /* likewise, but a jar is kept and only the entries that match are unpacked */
} FetchKind;

typedef struct {
    const char *source; /* see fetch_source() */
    int64_t modified_ms;
    FetchKind kind;
    const char *pattern; /* a regular expression for whole entry names; "" matches all */
    bool is_public;      /* anyone must be able to read the source, and may read the copy */
} FetchRequest;

/* One run of the program. */
typedef struct {
    FetchRequest request;
    const char *target; /* the directory to make, with the copy in it; its parent too if need be */
    const char *user;   /* to another machine's file system; "" for the process's own */
    const char *settings; /* from fs_export_settings(), for a source that is not local */
} FetchOrder;

/*
 * An absolute path if `url` names a file of this machine, and otherwise the URL as one text, for
 * the caller to free. Fails if it names nothing that can be fetched.
 */
char *fetch_source(const Pb__Url *url, GError **error);
bool fetch_is_local(const char *source);

/* For g_strfreev(). */
char **fetch_command(const char *program, const FetchOrder *order);

/* The reverse, for the program. The result points into `argv`. */
bool fetch_parse_command(int argc, char **argv, FetchOrder *order);

/* What the copy is called in its directory. The caller frees it. */
char *fetch_copy_name(const FetchRequest *request);
