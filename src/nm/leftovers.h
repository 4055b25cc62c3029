/* What an earlier run left in this NodeManager's directories. */
#pragma once

#include "nm/daemon.h"

/*
 * Ends its containers, which blocks for as long as they take. Its files are moved aside, for the
 * janitor, and its logs are removed when the retention time has passed from now.
 */
Leftovers *leftovers_clear(NodeManager *nm);
void leftovers_free(Leftovers *leftovers);
