/* A network address as people write it. */
#pragma once

#include "core/error.h"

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
