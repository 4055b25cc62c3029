/*
 * Refreshes: the configuration directory is read again on a worker, and one part of it is then
 * swapped in on the loop, whole or not at all. They run one at a time, in the order of the calls.
 */
#pragma once

#include "rm/context.h"
#include "rpc/server.h"

enum {
    REFRESH_MAX_WAITING = 100,
};

typedef struct Refresher Refresher;

typedef struct {
    const char *subject; /* for messages: "the queues" */
    /* Builds the part from the new configuration, on the worker. NULL if nothing needs building. */
    void *(*load)(Conf *conf, GError **error);
    GDestroyNotify free_part;
    /* On the loop. It takes `part`, even if it fails. */
    bool (*apply)(const RpcCall *call, const Conf *conf, void *part, GError **error);
} RefreshSteps;

Refresher *refresher_new(ResourceManager *rm);

/* Fails the calls that still wait. NULL is allowed. */
void refresher_free(Refresher *refresher);

/* For a handler to return: it defers the call, and answers it when the refresh is over. */
bool refresh_serve(RpcCall *call, const RefreshSteps *steps, GError **error);
