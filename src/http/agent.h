/* How this process calls a cluster's daemons: with TLS or without, and as whom under SPNEGO. */
#pragma once

#include "auth/kerberos.h"
#include "http/guard.h"

#include <openssl/types.h>

typedef struct HttpAgent HttpAgent;

/*
 * It answers a challenge with `login`; or if that is NULL, with the guard's, if that has one. It
 * BLOCKS, and fails as tls_for_client() does.
 */
HttpAgent *http_agent_for_daemon(const HttpGuard *guard, KerberosLogin *login, GError **error);

/*
 * It reads the trust store and the ticket cache only once a call needs them, and then BLOCKS. So a
 * command that uses only RPC does not depend on them. It takes a reference to `conf`.
 */
HttpAgent *http_agent_for_command(Conf *conf);

void http_agent_free(HttpAgent *agent); /* after its calls; NULL is allowed */

/* "http" or "https". A NULL agent speaks plain HTTP. */
const char *http_agent_scheme(const HttpAgent *agent);

/* The session for a connection to `host`, which stays NULL for plain HTTP. */
bool http_agent_connect(HttpAgent *agent, const char *host, SSL **session, GError **error);

/* An exchange with the principal HTTP/host. Fails with ERROR_DENIED if there is no login. */
KerberosContext *http_agent_negotiate(HttpAgent *agent, const char *host, GError **error);
