/* All that the launcher believes: read once, by root, before the daemon has met a peer. */
#pragma once

#include "conf/conf.h"
#include "nm/launcher/rules.h"

typedef struct {
    const char *name; /* NULL for an id that has no account */
    uid_t uid;
    gid_t gid;
} Account;

typedef struct {
    Arena *arena;
    Rules rules;
    Account daemon;
    gid_t group;            /* of users' directories */
    const char *local_user; /* whom every application runs as; or NULL */
    GRegex *user_pattern;   /* NULL under Kerberos */
    GPtrArray *roots;       /* the local and log directories, and then NULL */
} Policy;

/* Whether the configuration asks for containers to run as their users. */
bool policy_is_wanted(const Conf *conf);

/*
 * Always gives a Policy, which is fit for use if it adds no error to `findings`. What may be
 * different on another machine, such as a missing file or user, is a finding of `local` severity.
 */
Policy *policy_load(const Conf *conf, Severity local, Findings *findings);
void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

/*
 * The account that the application's `user` runs as, or that has the id `uid`; or ERROR_DENIED if
 * nothing may run as it. They block, are for a process with one thread, and overwrite the last
 * name.
 */
bool policy_admit_user(const Policy *policy, const char *user, Account *account, GError **error);
bool policy_admit_owner(const Policy *policy, uid_t uid, Account *account, GError **error);

/* Fails unless `root` is one of the local and log directories. */
bool policy_check_root(const Policy *policy, const char *root, GError **error);
