/*
 * What the parts of the reader of SLS files (sim/sls.h) share. Their errors name no file or line.
 *
 *   reader    a file's objects, and the sizes that they may leave out
 *   jobs      the jobs of a trace
 *   nodes     those of a topology, and those that a trace counts or names
 *   members   an object's numbers, texts and sizes
 */
#pragma once

#include "sim/sls.h"

#include <jansson.h>

struct SlsReader {
    Workload *workload;
    const Conf *conf;

    bool has_sizes; /* whether the next three have been read. They are by the places of `conf`. */
    Resource node_size;
    Resource master_size;
    Resource task_size;

    Arena *arena;
    GArray *implied;           /* of NodeGroup: those that traces count or name */
    GHashTable *implied_hosts; /* their names */
    int64_t counted_nodes;     /* the highest num.nodes */
};

/* Reading an object's members. A member that is missing or null leaves the result as it is. */

/* As in Hadoop, a number may be quoted. */
bool sls_number(const json_t *object, const char *key, int64_t min, int64_t max, int64_t *number,
                GError **error);

/* A number may stand for its digits, which then go to `arena`. */
bool sls_text(const json_t *object, const char *key, Arena *arena, const char **text,
              GError **error);

/* `fallback` with the members PREFIX + TYPE over it, in `arena`, by the workload's places. */
const Resource *sls_size(SlsReader *reader, const json_t *object, const char *prefix,
                         const Resource *fallback, Arena *arena, GError **error);

/* Fails unless it is an object, and each key is in `known`, or is PREFIX + a resource type. */
bool sls_check_keys(const SlsReader *reader, json_t *object, const char *const *known,
                    const char *prefix, GError **error);

/* The kinds of object. `arena` lasts as long as the object. */

bool sls_read_job(SlsReader *reader, json_t *job, Arena *arena, GError **error);
bool sls_read_rack(SlsReader *reader, json_t *rack, Arena *arena, GError **error);
bool sls_read_node_count(SlsReader *reader, const json_t *object, GError **error);

/* Notes a node that a trace speaks of. The first rack that is given for a host counts. */
bool sls_imply_node(SlsReader *reader, const char *host, const char *rack, GError **error);
