/* Name resolution that does not block the loop. A numeric host needs no thread. */
#pragma once

#include "os/loop.h"
#include "os/net.h"

typedef struct Resolver Resolver;
typedef struct Lookup Lookup;

/* Exactly one of `address` and `error` is set, and valid during the call. */
typedef void (*LookupFunc)(const SocketAddress *address, const GError *error, void *data);

/*
 * It starts no thread until one is needed. Its look-ups are over or cancelled before it is freed.
 */
Resolver *resolver_new(Loop *loop);
void resolver_free(Resolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resolver, resolver_free)

/* Calls `done` from the loop, never before returning. The result is valid until then. */
Lookup *resolver_lookup(Resolver *resolver, const HostPort *address, LookupFunc done, void *data);

/* The same for socket_address_confirm(). */
Lookup *resolver_confirm(Resolver *resolver, const char *host, const SocketAddress *address,
                         LookupFunc done, void *data);

/* `done` is not called. NULL is allowed. */
void lookup_cancel(Lookup *lookup);
