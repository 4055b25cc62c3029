/* Which of a cluster's ResourceManagers runs on this machine. */
#pragma once

#include "conf/conf.h"

/*
 * An index for conf_rm_id() and its like: that of yarn.resourcemanager.ha.id, or else of the one
 * whose address for clients is this machine's. Without high availability it is 0. It BLOCKS.
 * Fails with ERROR_NOT_FOUND if no address is this machine's, and ERROR_CONFIG if several are.
 */
bool identity_find(const Conf *conf, size_t *self, GError **error);
