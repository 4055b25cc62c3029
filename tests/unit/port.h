/* Ports of 127.0.0.1 for a server that a test starts later, or more than once. */
#pragma once

#include "os/net.h"

#include <netinet/in.h>

/* Gives a socket that is bound to a free port. While it does not listen, a server can bind that
 * port too, and nobody who asks for any port is given it. */
static inline int hold_free_port(uint16_t *port)
{
    struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    g_assert_no_errno(bind(holder, (struct sockaddr *)&bound, sizeof bound));
    g_assert_no_errno(getsockname(holder, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}));
    *port = ntohs(bound.sin_port);
    return holder;
}

/* The same at each call from one file, and held until the program ends. */
static inline HostPort *held_address(void)
{
    static HostPort held = {.host = "127.0.0.1"};
    if (held.port == 0) {
        hold_free_port(&held.port);
    }
    return &held;
}
