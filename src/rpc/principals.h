/* Whether a peer's Kerberos principal is the one that a setting asks for. Nothing here blocks. */
#pragma once

#include "core/error.h"

/*
 * Whether `principal` is `wanted`, but for a realm that only one of them has, and for _HOST. What
 * stands in place of that comes back in *host, for g_free(); else NULL does.
 */
bool principal_fits(const char *principal, const char *wanted, char **host);

typedef struct {
    const char *principal; /* as configured; either may be NULL or empty */
    const char *pattern;   /* Hadoop's kind of glob, with *, ?, [a-z] and {a,b} */
    const char *own;       /* the client's principal, whose realm is the default */
} ServerNaming;

/*
 * The principal to get a ticket for, if a server may call itself `service`/`id`; else NULL, with
 * ERROR_DENIED. If *host is set, the caller has yet to see that it is a name of the server's.
 * Both are for g_free().
 */
char *principal_of_server(const ServerNaming *naming, const char *service, const char *id,
                          char **host, GError **error);
