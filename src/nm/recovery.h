/* Takes up what an earlier run of this NodeManager stored: the reverse of keep.h. */
#pragma once

#include "nm/daemon.h"

/* Fails, with the cause alone, if recovery is on and SETTING_NM_ADDRESS does not allow it. */
bool recovery_check_address(const Conf *conf, GError **error);

/*
 * Fills the daemon's keys, cache and registry, which are empty, from its State. A damaged record
 * costs only what it describes. It blocks, and is for the time before the loop runs. False if the
 * State is new.
 */
bool recovery_restore(NodeManager *nm);
