/* What `weft run` was asked to do, checked as far as it can be without the cluster. */
#pragma once

#include "cli/arguments.h"
#include "core/arena.h"
#include "fs/filesystem.h"
#include "proto/launch.pb-c.h"

enum {
    PLAN_MAX_COUNT = 1000 * 1000
};

typedef struct {
    const char *name;
    const char *queue;
    const char *label; /* an expression, or NULL */
    int count;
    int64_t memory_mb;
    int vcores;
    int gpus;
    Pb__LaunchSpec *launch; /* the command and the files, which every container shares */
} Plan;

/* What it points to lies in `arena` and `arguments`. */
bool plan_read(const Arguments *arguments, Arena *arena, Plan *plan, GError **error);

/* Whether a --file is not of this machine. */
bool plan_is_url(const char *text);

/* Completes it with the files that were given as URLs, which need the cluster's settings. */
bool plan_find_urls(Plan *plan, const Arguments *arguments, const FsAccess *access, Arena *arena,
                    GError **error);

/* The launch of one container, which tells it its index. */
Pb__LaunchSpec *plan_launch(const Plan *plan, int index, Arena *arena);

Pb__Resource *plan_resource(const Plan *plan, Arena *arena);

/* Those of a grant, or of the largest container. */
int64_t gpus_in(const Pb__Resource *resource);
