/* libevent's sockets with TLS on them. Nothing outside this folder includes it. */
#pragma once

#include "http/tls.h"

#include <event2/bufferevent_ssl.h>

/* It takes `session`, and gets its descriptor later. */
static inline struct bufferevent *socket_new_tls(struct event_base *base, SSL *session,
                                                 enum bufferevent_ssl_state role)
{
    struct bufferevent *socket =
        bufferevent_openssl_socket_new(base, -1, session, role, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_openssl_set_allow_dirty_shutdown(socket, true);
    return socket;
}

/* What TLS has failed of, as a constant; NULL if it has not, or if the socket is a plain one. */
static inline const char *socket_tls_fault(struct bufferevent *socket)
{
    const SSL *session = bufferevent_openssl_get_ssl(socket);
    if (session == NULL) {
        return NULL;
    }
    const char *fault = tls_certificate_fault(session);
    for (unsigned long code = 0; fault == NULL && (code = bufferevent_get_openssl_error(socket));) {
        fault = tls_fault(code);
    }
    return fault;
}
