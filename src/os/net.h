/* Addresses and TCP sockets. Every descriptor made here is non-blocking and closed on exec. */
#pragma once

#include "core/error.h"

#include <netinet/in.h>
#include <stdint.h>

enum {
    NET_MAX_HOST = 255
};

/* A name or a numeric address (IPv6 without brackets), and a port. A plain value. */
typedef struct {
    char host[NET_MAX_HOST + 1];
    uint16_t port;
} HostPort;

/* An address's text, returned by value: printf("%s", host_port_text(&address).text). */
typedef struct {
    char text[NET_MAX_HOST + sizeof "[]:65535"];
} AddressText;

enum {
    NET_PORT_REQUIRED = -1
};

/*
 * Reads "host:port" or "[::1]:port", ignoring spaces around it. Without a port it takes
 * `default_port`, unless that is NET_PORT_REQUIRED. Fails with ERROR_INVALID.
 */
bool host_port_parse(const char *text, int default_port, HostPort *address, GError **error);

/* The same checks, for a host and a port that arrive apart. */
bool host_port_set(HostPort *address, const char *host, int port, GError **error);

AddressText host_port_text(const HostPort *address);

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

/* The numeric host and the port. An IPv4 address that is mapped into IPv6 reads as IPv4. */
HostPort socket_address_numeric(const SocketAddress *address);

/*
 * A listening socket, or -1. If the port is 0, the one that the kernel chose is written back.
 * It resolves the host, so it is for start-up.
 */
int net_listen(HostPort *address, GError **error);

/* The next connection, with TCP_NODELAY; or -1 with errno set, to EAGAIN if none waits. */
int net_accept(int listener, SocketAddress *peer);

/*
 * Begins to connect, with TCP_NODELAY; or is -1. When the socket is writable, net_connected() has
 * the outcome. Both fail with ERROR_UNREACHABLE.
 */
int net_connect(const SocketAddress *address, GError **error);
bool net_connected(int fd, GError **error);

/* This machine's canonical name, or its plain one if that does not resolve. Blocks; caller frees.
 */
char *net_local_hostname(void);

/* Raises the limit on open descriptors as far as is allowed, as a daemon should, and returns it. */
size_t net_raise_descriptor_limit(void);
