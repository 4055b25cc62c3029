/* Reading the ResourceManager's REST API, for what RPC does not tell. */
#pragma once

#include "cli/remote.h"

#include <jansson.h>

/*
 * GETs /ws/v1/`path`, which may have a query, as this user. It blocks; the caller owns the result.
 */
json_t *rest_get(Remote *remote, const char *path, GError **error);

/* Where the ResourceManager that last answered serves HTTP. */
HostPort rest_address(const Remote *remote);
