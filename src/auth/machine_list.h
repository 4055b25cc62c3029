/* Hadoop's lists of machines: names, addresses, ranges such as 10.0.0.0/8, or a star alone. */
#pragma once

#include "core/arena.h"

#include <stdbool.h>

/* An item with an address in place of a name, or NULL if it makes no sense. It BLOCKS. */
const char *machine_list_resolve(Arena *arena, const char *item);

/* `items` have been resolved, and end with NULL. `ip` is numeric. */
bool machine_list_has(const char *const *items, const char *ip);
