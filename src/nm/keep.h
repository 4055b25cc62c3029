/* Turns what the daemon knows into records of its State. recovery.c is the way back. */
#pragma once

#include "nm/registry.h"

#define KEPT_RUN "run"
#define KEPT_KEYS "keys"
#define KEPT_APP "app"
#define KEPT_CONTAINER "container"
#define KEPT_STARTED "started"
#define KEPT_ENDED "ended"

#define KEPT_CONTAINER_KEYS "container"
#define KEPT_NODE_KEYS "node"

void keep_keys(const NodeManager *nm);
void keep_app(const NmApp *app);
void keep_container(const NmContainer *container);

/* For KEPT_STARTED and KEPT_ENDED. */
void keep_memory(const NodeManager *nm, const char *kind, IdText name, int64_t until);

void keep_no_longer(const NodeManager *nm, const char *kind, IdText name);
