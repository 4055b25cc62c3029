/* TLS in either role, as Hadoop's settings describe it. See docs/tls.md. */
#pragma once

#include "conf/conf.h"

#include <openssl/types.h>

/* It never changes, so any thread may use it. */
typedef struct Tls Tls;

/*
 * Both BLOCK, on files and on credential providers, and fail with ERROR_CONFIG and the name of a
 * setting. `demands_certificate` is the flag that makes this server ask its clients for one.
 */
Tls *tls_for_server(const Conf *conf, Setting demands_certificate, GError **error);
Tls *tls_for_client(const Conf *conf, GError **error);

void tls_free(Tls *tls); /* NULL is allowed; its sessions may outlive it */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tls, tls_free)

/* One connection's session, for SSL_free(). The server must show a certificate for `host`. */
SSL *tls_accept(const Tls *tls);
SSL *tls_connect(const Tls *tls, const char *host);

/* Before its handshake: a client's session shows no certificate, even if it is asked for one. */
void tls_stay_anonymous(SSL *session);

/* About the most memory that a peer can make a server's session hold, as it is now. */
size_t tls_session_bytes(const SSL *session);

typedef enum {
    HANDSHAKE_DONE,
    HANDSHAKE_WANTS_INPUT,
    HANDSHAKE_WANTS_ROOM,
    HANDSHAKE_FAILED,
} Handshake;

/*
 * Goes as far as the socket allows. On failure *fault is a constant, or NULL if the peer has left.
 */
Handshake tls_shake_hands(SSL *session, const char **fault);

/* Why the peer's certificate or hello has been refused, or NULL. The text is a constant. */
const char *tls_certificate_fault(const SSL *session);

/* The same for a code from OpenSSL's queue of errors; NULL unless it is about the protocol. */
const char *tls_fault(unsigned long code);

/* Either of those, right after a call on `session` has failed. It empties that queue. */
const char *tls_last_fault(const SSL *session);

/* Tells the peer that nothing follows, if the socket takes that at once. */
void tls_say_goodbye(SSL *session);
