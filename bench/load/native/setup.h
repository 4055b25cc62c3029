/* What the nodes and the masters share. */
#pragma once

#include "proto/codec.h"
#include "proto/records.pb-c.h"
#include "rpc/client.h"

enum {
    CONTAINER_MB = 1024,
    CALL_TIMEOUT_MS = 90 * 1000,
};

typedef struct {
    int client_port;
    int scheduler_port;
    int tracker_port;
    int nodes;
    int slots;
    int connections; /* that the nodes have between them */
    int node_ms;     /* the time between two calls of a node, */
    int master_ms;   /* and of a master */

    Loop *loop;
    Resolver *resolver;
    Arena *scratch; /* for one request or one check, and reset by whoever used it */
} Setup;

/* A client of the server under test. `token` may be NULL. */
RpcClient *setup_connect(const Setup *setup, int port, const RpcProtocol *protocol,
                         const Pb__Token *token);

/* Runs the loop until the call is over, and returns a reply in `arena`; or NULL with `error`. */
void *setup_call(const Setup *setup, RpcClient *client, const char *method, const void *request,
                 Arena *arena, GError **error);

/* The size of so many containers. */
Pb__Resource size_of_containers(int count);
