/*
 * Blocking calls to ZooKeeper, over one session after another. Reads are sent many at a time.
 *
 * Nothing here repeats a call. One that gets no answer fails with ERROR_UNREACHABLE.
 */
#pragma once

#include "zk/session.h"

typedef struct Link Link;

Link *link_new(void);
void link_free(Link *link);

/* From any thread: the wait that is under way, and every later one, fails with ERROR_FAILED. */
void link_interrupt(Link *link);

/* Waits up to one timeout for a connection, in a new session if need be. It comes before calls. */
bool link_connect(Link *link, const ZkSettings *settings, GError **error);

bool link_pause(Link *link, int ms, GError **error);

/* How many sessions have begun and calls gone unanswered. After each, an earlier write may still be
 * on its way. */
int64_t link_breaks(const Link *link);

/* ---- Reading ---- */

typedef enum {
    LOOK_AT_STAT,
    LOOK_AT_DATA,
    LOOK_AT_CHILDREN,
} LookKind;

/* A question about one znode, and its answer. */
typedef struct {
    LookKind kind;
    char *path;
    bool exists;
    struct Stat stat;
    GBytes *data;        /* NULL if it has none, which is not the same as empty */
    GPtrArray *children; /* of names, for LOOK_AT_CHILDREN; empty if it does not exist */

    Link *link; /* these are the link's own */
    int result;
} Look;

/* An empty array of Look, and one more at its end. */
GPtrArray *looks_new(void);
Look *looks_add(GPtrArray *looks, LookKind kind, const char *path);

/* Its data, for the caller to unref; empty if it has none. */
GBytes *look_record(const Look *look);

/* Answers them all. A znode that does not exist is no error. */
bool link_look(Link *link, GPtrArray *looks, GError **error);

/* Lists the children of each child of `parent`, in their order. NULL on failure. */
GPtrArray *link_list_grandchildren(Link *link, const Look *parent, GError **error);

/* ---- Writing ---- */

/* These give ZooKeeper's own result. `culprit` is the operation that it is about. */
int link_multi(Link *link, const zoo_op_t *operations, size_t count, size_t *culprit);
int link_set_acl(Link *link, const char *path, int32_t acl_version, struct ACL_vector *acl);

/* As zk_fail(), but it knows of an interruption, and of credentials that were refused. */
bool link_fail(Link *link, GError **error, int result, const char *action, const char *path);
