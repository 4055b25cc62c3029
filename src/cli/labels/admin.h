/* Changes labels through the administrators' port, of Weft's ResourceManager or Hadoop's. */
#pragma once

#include "cli/remote.h"

/* Each blocks. Lists end with NULL. */
bool admin_add_labels(Remote *remote, const char *const *names, bool exclusive, GError **error);
bool admin_remove_labels(Remote *remote, const char *const *names, GError **error);

/* Gives the same labels to each of `nodes`: HOST:PORT, or HOST for all the nodes of a host. */
bool admin_set_labels(Remote *remote, const char *const *nodes, const char *const *labels,
                      GError **error);

/* The names in words such as {"gpu,ssd", "nvme&spot", NULL}, each once. They lie in `arena`. */
const char *const *label_words(const char *const *words, Arena *arena);
