/* A reducer's connection, with TLS or without. It never waits for the peer. */
#pragma once

#include "http/tls.h"

#include <sys/types.h>

/* One thread uses it at a time. */
typedef struct {
    int socket;
    SSL *session;      /* NULL without TLS */
    const char *fault; /* what TLS has failed of, if it has; a constant */
} Outlet;

/* It takes the socket. `tls` may be NULL. */
Outlet outlet_open(int socket, const Tls *tls);
void outlet_close(Outlet *outlet);

/*
 * As recv(), send() and sendfile(). The handshake is part of receiving. After EAGAIN, the same
 * bytes must be offered again.
 */
ssize_t outlet_receive(Outlet *outlet, void *bytes, size_t size);
ssize_t outlet_send(Outlet *outlet, const void *bytes, size_t size);
ssize_t outlet_send_file(Outlet *outlet, int fd, off_t *offset, size_t size);

/* The memory to count for it. */
size_t outlet_held_bytes(const Outlet *outlet);

/* Whether bytes wait to be received that the socket will not tell of. */
bool outlet_holds_input(const Outlet *outlet);

/* Sends nothing more. From then on, what is received means nothing. */
void outlet_stop_sending(Outlet *outlet);
