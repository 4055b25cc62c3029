/*
 * Kerberos, through MIT's GSSAPI: who this process is, and its exchanges with peers. They serve
 * SASL's GSSAPI mechanism and HTTP's SPNEGO alike.
 *
 * An error's code says what to do about it:
 *   ERROR_CONFIG       our own keytab, principal or krb5.conf cannot be used
 *   ERROR_DENIED       the peer's credential is refused, or we are given no ticket
 *   ERROR_UNREACHABLE  no KDC answers; it may help to try again
 *   ERROR_LIMIT        a token is too long, or too many steps are waiting
 *
 * Its message gives the cause and no secret. The caller adds the peer.
 */
#pragma once

#include "conf/conf.h"
#include "os/loop.h"
#include "proto/codec.h"

enum {
    KERBEROS_MAX_TOKEN_BYTES = 64 * 1024, /* of a step; Active Directory's reach 48,000 */
    KERBEROS_MAX_WAITING_STEPS = 256,     /* in each role */
    KERBEROS_LOGINS_PER_PORT = 32,        /* checked at a time, so that all ports fit in those */
    KERBEROS_STEP_TIMEOUT_MS = 30 * 1000,
};

/* Whether hadoop.security.authentication is kerberos. */
bool kerberos_is_enabled(const Conf *conf);

/* `pattern`, with `host` in lower case for the _HOST of "service/_HOST@REALM". For g_free(). */
char *kerberos_principal_at(const char *pattern, const char *host);

/* ---- Logins ---- */

/* It belongs to no loop, and any thread may use it. */
typedef struct KerberosLogin KerberosLogin;

/*
 * A service's login. For _HOST, a `host` that is NULL, empty or a wildcard address means this
 * machine's full name. The principal "*" is every HTTP/ principal of the keytab, and only accepts.
 *
 * It BLOCKS, on the file and on DNS, but asks no KDC and starts no thread, so it may be called
 * before privileges are dropped. The keys are copied into memory, and again if the file changes and
 * can still be read. The ticket is got when it is first needed, kept in memory, and from then on
 * renewed by a thread of the login's. Nothing is put into the environment.
 */
KerberosLogin *kerberos_login_from_keytab(const char *principal, const char *host,
                                          const char *keytab, GError **error);

/* The same, from two settings, which an error names. */
KerberosLogin *kerberos_login_from_settings(const Conf *conf, Setting principal, Setting keytab,
                                            const char *host, GError **error);

/* A user's login, from the cache that `kinit` filled. It only initiates. It BLOCKS on the cache. */
KerberosLogin *kerberos_login_from_cache(GError **error);

KerberosLogin *kerberos_login_ref(KerberosLogin *login);
void kerberos_login_unref(KerberosLogin *login); /* never waits; NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KerberosLogin, kerberos_login_unref)

/* In full, with its realm. */
const char *kerberos_login_principal(const KerberosLogin *login);

/* The keytab's path, for a program that logs in for itself; NULL for a user's login. */
const char *kerberos_login_keytab(const KerberosLogin *login);

/*
 * Writes the ticket to a new cache at `path`, for a JVM that is given KRB5CCNAME=FILE:path. Whoever
 * reads that is this principal, so it belongs in a private directory. It BLOCKS, on the KDC too.
 */
bool kerberos_login_export(KerberosLogin *login, const char *path, GError **error);

/* ---- Contexts ---- */

typedef enum {
    KERBEROS_PLAIN,  /* for SASL */
    KERBEROS_SPNEGO, /* for HTTP. An acceptor takes plain tokens too, as Hadoop's clients send. */
} KerberosMechanism;

/* One exchange, and then the keys that it agreed. One thread uses it at a time. */
typedef struct KerberosContext KerberosContext;

/*
 * Neither blocks, and each keeps a reference to the login. `server` is a principal without _HOST;
 * if it has no realm, it gets that of its host. The server must always prove itself too.
 */
KerberosContext *kerberos_context_initiator(KerberosLogin *login, KerberosMechanism mechanism,
                                            const char *server);
KerberosContext *kerberos_context_acceptor(KerberosLogin *login, KerberosMechanism mechanism);

/* A step that is under way is abandoned, without waiting for it. NULL is allowed. */
void kerberos_context_free(KerberosContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KerberosContext, kerberos_context_free)

/* `token` is for the peer, and may be empty. It is valid during the call, as `error` is. */
typedef void (*KerberosStepFunc)(Blob token, const GError *error, void *data);

/*
 * Takes the peer's `token`, which is copied, and is empty for an initiator's first step. `done` is
 * called from `loop`, never before this returns and within KERBEROS_STEP_TIMEOUT_MS, and may free
 * the context. Until then, and after an error, the context may only be freed.
 *
 * Each role has threads of its own, so a silent KDC never holds up accepting.
 */
void kerberos_context_step(KerberosContext *context, Loop *loop, Blob token, KerberosStepFunc done,
                           void *data);

/* The same step on this thread, for one that may BLOCK. `*reply` is in `arena`. */
bool kerberos_context_step_now(KerberosContext *context, Blob token, Arena *arena, Blob *reply,
                               GError **error);

/* Whether no more steps are needed. The last one may still have given a token to send. */
bool kerberos_context_is_established(const KerberosContext *context);

/* The rest is for an established context, and does not block. */

/* The other side's full principal: see auth/name_rules.h. */
const char *kerberos_context_peer(const KerberosContext *context);

/* Signs `message`, and with `encrypt` hides it. `*wrapped` is in `arena`. */
bool kerberos_context_wrap(KerberosContext *context, Blob message, bool encrypt, Arena *arena,
                           Blob *wrapped, GError **error);

/* Refuses what is altered, repeated or out of order, and with `encrypted` what is only signed. */
bool kerberos_context_unwrap(KerberosContext *context, Blob wrapped, bool encrypted, Arena *arena,
                             Blob *message, GError **error);

/* The longest message that is no longer than `max_wrapped` once it is wrapped; perhaps 0. */
size_t kerberos_context_wrap_limit(KerberosContext *context, bool encrypt, size_t max_wrapped);
