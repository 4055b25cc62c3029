/* The tickets of a service, which are got with its keys and kept in memory. For any thread. */
#pragma once

#include "auth/kerberos/keys.h"

/* A cache with one ticket-granting ticket, and the services' tickets that are got with it. */
typedef struct TicketCache TicketCache;

const char *ticket_cache_name(const TicketCache *cache);
void ticket_cache_unref(TicketCache *cache); /* NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TicketCache, ticket_cache_unref)

typedef struct Tickets Tickets;

/* It keeps a reference to `keytab`. */
Tickets *tickets_new(Keytab *keytab, const char *principal);

/* It does not wait for a renewal that is under way. NULL is allowed. */
void tickets_free(Tickets *tickets);

/*
 * A cache whose ticket is valid. If there is none it BLOCKS on the KDC. From the first on, a thread
 * gets the next after four fifths of each ticket's life, and tries until it succeeds.
 */
TicketCache *tickets_get(Tickets *tickets, GError **error);

/* Has that thread get the next cache now, but at most once a minute. It does not block. */
void tickets_doubt(Tickets *tickets);
