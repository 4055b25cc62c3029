/* What an application asks a container to be: YARN's launch context, checked. It never changes. */
#pragma once

#include "fs/fetch.h"
#include "proto/codec.h"
#include "proto/launch.pb-c.h"

enum {
    LAUNCH_MAX_FILES = 100000,
    LAUNCH_MAX_VARIABLES = 10000,
};

/* Who shares the cached copy of a file. */
typedef enum {
    SHARED_BY_ALL,
    SHARED_BY_USER,
    SHARED_BY_APP,
} Sharing;

typedef struct {
    const char *link; /* relative, without "." or ".."; none lies at or below another */
    FetchRequest request;
    Sharing sharing;
    int64_t bytes; /* of the source, so the application says */
} PlannedFile;

typedef struct {
    const char *name;
    const char *value;
} Variable;

typedef struct {
    PlannedFile *files;
    size_t file_count;
    Variable *variables;
    size_t variable_count;
    const char *command;    /* the words, joined by spaces */
    Blob credentials;       /* the token file's bytes */
    const char *view_acl;   /* or NULL */
    const char *modify_acl; /* likewise */

    /*
     * Why the container cannot run here, or NULL. Such a container is accepted and then fails, as
     * one does in Hadoop when a download fails: masters count that, while some repeat a refused
     * start for ever.
     */
    const char *obstacle;
} LaunchPlan;

/* The plan lies in `arena`. It fails for what Hadoop refuses in the call itself. */
LaunchPlan *launch_plan_new(Arena *arena, const Pb__LaunchSpec *spec, GError **error);

/* Whether a link's name ends in a star, and so stands for a link to each entry of a directory. */
bool link_name_is_wildcard(const char *name);
