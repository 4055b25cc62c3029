/* What a daemon's HTTP servers demand of their callers: TLS, a login, a header. See docs/tls.md. */
#pragma once

#include "conf/conf.h"

typedef struct HttpGuard HttpGuard;

/*
 * `role` is one daemon's, and `host` is for _HOST, as in kerberos_login_from_keytab(). It takes a
 * reference to `conf`. It BLOCKS, on files and DNS. Fails with ERROR_CONFIG and a setting's name.
 */
HttpGuard *http_guard_new(Conf *conf, Role role, const char *host, GError **error);

/* Adds a warning for what http_guard_new() passes over. It BLOCKS. */
void http_guard_check(const Conf *conf, Findings *findings);

void http_guard_free(HttpGuard *guard); /* after its servers; NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpGuard, http_guard_free)

/* Whether callers prove who they are, so that what their browsers keep is worth stealing. */
bool http_guard_demands_spnego(const HttpGuard *guard);

/* Whether the parameter doAs counts. */
bool http_guard_takes_do_as(const HttpGuard *guard);
