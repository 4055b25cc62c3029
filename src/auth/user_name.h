/* The name that a caller gives, over RPC and HTTP alike. */
#pragma once

#include "core/error.h"

enum {
    USER_NAME_MAX_BYTES = 255,
};

/*
 * The user's short name: as in Hadoop without Kerberos, "name/host@REALM" is "name". The caller
 * frees it. Fails with `code`, and a message about `what`, unless the name is plain text.
 */
char *user_name_shorten(const char *name, const char *what, ErrorCode code, GError **error);

/* Whether it is UTF-8 with no control characters. */
bool user_name_is_plain(const char *text);
