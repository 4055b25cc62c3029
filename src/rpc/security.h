/* How this process secures RPC, in both roles. All zero, or NULL, is an open cluster's way. */
#pragma once

#include "auth/kerberos.h"
#include "auth/name_rules.h"
#include "auth/sasl_layer.h"

/* How a connection's user is known. */
typedef enum {
    RPC_LOGIN_SIMPLE, /* by its own word */
    RPC_LOGIN_KERBEROS,
    RPC_LOGIN_TOKEN,
} RpcLogin;

/* It never changes, so any thread may read it. A copy is good for as long as the original. */
typedef struct RpcSecurity {
    bool is_secure;          /* hadoop.security.authentication is kerberos */
    bool allows_simple;      /* a secure client goes on even so, if a server asks for no login */
    Protections protections; /* for Kerberos and tokens alike */
    KerberosLogin *login;    /* NULL unless is_secure; a client that has none uses only tokens */
    NameRules *names;        /* NULL unless is_secure */
    char *user;              /* the login's short name; NULL if there is no login */
} RpcSecurity;

/* Takes a reference to `login`, which may be NULL. It BLOCKS. Fails with ERROR_CONFIG. */
RpcSecurity *rpc_security_new(const Conf *conf, KerberosLogin *login, GError **error);

/*
 * The same, with the login that `role` has under Kerberos: a daemon's keytab, with `host` for _HOST
 * as in kerberos_login_from_keytab(), or for ROLE_COMMAND the ticket cache.
 */
RpcSecurity *rpc_security_log_in(const Conf *conf, Role role, const char *host, GError **error);

/* NULL is allowed. */
void rpc_security_free(RpcSecurity *security);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RpcSecurity, rpc_security_free)

/* `security`, or for NULL one that is all zero. */
const RpcSecurity *rpc_security_or_open(const RpcSecurity *security);

/* A user's short name, for g_free(): by the rules if there are any. Fails with ERROR_DENIED. */
char *rpc_security_shorten(const RpcSecurity *security, const char *name, GError **error);

/* Reports, with no login, what would stop the daemons in `roles` or is unlikely to be meant. */
void rpc_security_check(const Conf *conf, Role roles, Findings *findings);
