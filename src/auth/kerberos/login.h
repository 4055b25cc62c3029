/*
 * What a context needs of its login. Both BLOCK, and give what gss_release_cred() frees, or NULL.
 */
#pragma once

#include "auth/kerberos.h"
#include "auth/kerberos/tickets.h"

gss_cred_id_t login_accept(KerberosLogin *login, KerberosMechanism mechanism, GError **error);

/*
 * Gets a ticket for `*server`, which it replaces with the principal in full. `*cache`, which may
 * become NULL, is to be kept as long as the result.
 */
gss_cred_id_t login_initiate(KerberosLogin *login, KerberosMechanism mechanism, char **server,
                             TicketCache **cache, GError **error);

/*
 * A server has not taken a ticket. If it has new keys, the one in the cache would fail until its
 * end, so a service gets new ones. This does not block.
 */
void login_doubt(KerberosLogin *login);

gss_OID mechanism_oid(KerberosMechanism mechanism);
