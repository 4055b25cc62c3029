/* TCP sockets and their addresses. Each descriptor made here is non-blocking and closed on exec. */
#pragma once

#include "core/host_port.h"

#include <netinet/in.h>

/* Whether the host is 0.0.0.0 or ::, which one listens on but cannot tell to a peer. */
bool host_port_is_wildcard(const HostPort *address);

/* A resolved address. A plain value. */
typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

/* False, at once, unless the host is numeric. */
bool socket_address_from_numeric(const HostPort *address, SocketAddress *resolved);

/*
 * Asks the system's resolver, and prefers IPv4 as Hadoop does. It BLOCKS: once the loop runs, use a
 * Resolver. Fails with ERROR_UNREACHABLE.
 */
bool socket_address_resolve(const HostPort *address, SocketAddress *resolved, GError **error);

/*
 * Fails with ERROR_DENIED unless `address` is one of those that `host` resolves to, and with
 * ERROR_UNREACHABLE if it resolves to none. It BLOCKS.
 */
bool socket_address_confirm(const char *host, const SocketAddress *address, GError **error);

/* The numeric host and the port. An IPv4 address that is mapped into IPv6 reads as IPv4. */
HostPort socket_address_numeric(const SocketAddress *address);

/*
 * A listening socket, or -1. If the port is 0, the one that the kernel chose is written back.
 * It resolves the host, so it is for start-up.
 */
int net_listen(HostPort *address, GError **error);

/* Fails as net_listen() would, and takes no connection. */
bool net_check_listen(const HostPort *address, GError **error);

/* Whether the host is a wildcard, or resolves to an address of this machine. It BLOCKS. */
bool net_is_local_host(const char *host);

/* The next connection, with TCP_NODELAY; or -1 with errno set, to EAGAIN if none waits. */
int net_accept(int listener, SocketAddress *peer);

/*
 * Begins to connect, with TCP_NODELAY; or is -1. When the socket is writable, net_connected() has
 * the outcome. Both fail with ERROR_UNREACHABLE.
 */
int net_connect(const SocketAddress *address, GError **error);
bool net_connected(int fd, GError **error);

/*
 * This machine's canonical name, or its plain one if that does not resolve. Blocks; caller frees.
 */
char *net_local_hostname(void);

/* The name of a numeric `host` if it has one, and else `host` itself. Blocks; caller frees. */
char *net_name_of(const char *host);

/* Raises the limit on open descriptors as far as is allowed, as a daemon should, and returns it. */
size_t net_raise_descriptor_limit(void);
