/* What an earlier run left in this NodeManager's directories, and recovery has not taken up. */
#pragma once

#include "nm/daemon.h"

/*
 * Ends its containers, which blocks for as long as they take. Its files go to the
 * janitor, and its logs are removed when the retention time has passed from now.
 */
Leftovers *leftovers_clear(NodeManager *nm, bool recovered);
void leftovers_free(Leftovers *leftovers);
