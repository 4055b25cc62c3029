/*
 * Hadoop's access control lists: "alice,bob staff,ops". Users come before the first space and
 * groups after it, so a leading space matters and " " admits no one. "*" admits everyone.
 * Any text is a valid list, and it is read where it lies.
 */
#pragma once

#include <stdbool.h>

/* `groups` ends with NULL. A NULL `acl` admits no one. */
bool acl_allows(const char *acl, const char *user, const char *const *groups);
