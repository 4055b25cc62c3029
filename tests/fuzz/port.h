/* For a target that listens anew at each input, and would otherwise use up the ports. */
#pragma once

#include "os/net.h"

#include <netinet/in.h>

/* The same each time. A socket that never listens keeps others from being given it meanwhile. */
static inline HostPort *held_address(void)
{
    static HostPort held = {.host = "127.0.0.1"};
    if (held.port == 0) {
        struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        g_assert_no_errno(bind(holder, (struct sockaddr *)&bound, sizeof bound));
        getsockname(holder, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
        held.port = ntohs(bound.sin_port);
    }
    return &held;
}
