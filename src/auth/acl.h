/*
 * Hadoop's access control lists: "alice,bob staff,ops". Users come before the first space and
 * groups after it, so a leading space matters and " " admits no one. "*" admits everyone.
 * The user "~hive" is anyone for whom hive acts.
 * Any text is a valid list, and it is read where it lies.
 */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *user;
    const char *const *groups; /* ends with NULL */
    const char *real_user;     /* who acts for that user; or NULL */
} AclSubject;

/* A NULL `acl` admits no one. */
bool acl_allows(const char *acl, AclSubject who);
