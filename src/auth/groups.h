/*
 * The groups of users: from hadoop.user.group.static.mapping.overrides, or else from the system or
 * the Java class in hadoop.security.group.mapping, which is asked on a worker and remembered for a
 * while. A list ends with NULL and has the primary group first. A user whom the system does not
 * know has an empty one.
 */
#pragma once

#include "conf/conf.h"
#include "os/loop.h"

enum {
    GROUPS_MAX_CACHED = 10000, /* users; the one that was looked up longest ago makes room */
    GROUPS_MAX_PENDING = 1000, /* users whom the system is being asked about */
    GROUPS_MAX_INQUIRIES = GROUPS_MAX_PENDING / 10,
};

typedef struct Groups Groups;
typedef struct GroupsLookup GroupsLookup;

/* A daemon's. It BLOCKS until Hadoop has loaded any Java class. Fails with ERROR_CONFIG. */
Groups *groups_from_conf(Loop *loop, const Conf *conf, GError **error);

/* Whether groups_from_conf() would take hadoop.security.group.mapping. It BLOCKS as long. */
bool groups_check_mapping(const Conf *conf, GError **error);

/* Those of the system. `overrides` is like "alice=staff,ops;dr.who=;". Fails with ERROR_CONFIG. */
Groups *groups_new(Loop *loop, const char *overrides, int64_t cache_ms, GError **error);

/* Whether groups_new() would take `overrides`. */
bool groups_check_overrides(const char *overrides, GError **error);

/* Look-ups that are still waiting are cancelled. Not from a GroupsFunc. */
void groups_free(Groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_free)

/* Forgets what the system said: -refreshUserToGroupsMappings. */
void groups_forget(Groups *groups);

/* The answer if it needs no waiting, else NULL. It is valid until the next call or loop turn. */
const char *const *groups_known(Groups *groups, const char *user);

typedef enum {
    GROUPS_SURE,
    GROUPS_NONE_FOUND, /* which is also all that sssd and LdapGroupsMapping say of an outage */
    GROUPS_FAILED,
} GroupsStanding;

/* What the answer that was just given for `user` is worth, to a list that blocks groups. */
GroupsStanding groups_standing(const Groups *groups, const char *user);

/* `names` is valid during the call. */
typedef void (*GroupsFunc)(const char *const *names, void *data);

/*
 * For when groups_known() is NULL: asks the system, and calls `done` from the loop, never before
 * returning. The result is valid until then. Fails with ERROR_LIMIT.
 */
GroupsLookup *groups_lookup(Groups *groups, const char *user, GroupsFunc done, void *data,
                            GError **error);

/*
 * The same for a user whom a caller merely names. It fails far sooner, since one caller can name
 * any number, and must leave room for the look-ups that other callers need to be served at all.
 */
GroupsLookup *groups_inquire(Groups *groups, const char *user, GroupsFunc done, void *data,
                             GError **error);

/* `done` is not called. NULL is allowed. */
void groups_lookup_cancel(GroupsLookup *lookup);
