/* Reads the settings of one queue, configured or made on demand, but not its children. */
#pragma once

#include "queueconf/capacity/draft.h"

/* The spec's `is_leaf` and `creates` are set already. False if a guarantee could not be read. */
bool queue_reader_fill(const Draft *draft);
