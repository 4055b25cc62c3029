/* Whole JSON replies, for commands. */
#pragma once

#include "http/client.h"

#include <jansson.h>

enum {
    HTTP_MAX_JSON_REPLY_BYTES = 1024 * 1024 * 1024,
};

/* For a command with nothing else to do: BLOCKS until the reply is read. The caller owns it. */
json_t *http_get_json(const HttpGet *get, GError **error);

/* The reply to gets[index]: `json` or `error`, which last only for the call. */
typedef void (*HttpJsonFunc)(size_t index, json_t *json, const GError *error, void *data);

/* The same for many requests, several at a time: it runs `loop` until each has had its reply. */
void http_get_each_json(Loop *loop, Resolver *resolver, const HttpGet *gets, size_t count,
                        HttpJsonFunc on_json, void *data);
