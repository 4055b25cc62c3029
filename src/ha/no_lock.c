/* For a build without ZooKeeper's client, in which zk_settings_read() lets no election begin. */
#include "ha/lock.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

// NOLINTBEGIN(misc-unused-parameters)
ElectionLock *lock_new(const Conf *conf, size_t self, const ZkSettings *settings,
                       LockChangedFunc on_change, void *data)
{
    g_assert_not_reached();
}

void lock_free(ElectionLock *lock)
{
    g_assert_not_reached();
}

bool lock_contend(ElectionLock *lock, bool by_force, LockState *state, GError **error)
{
    g_assert_not_reached();
}

void lock_release(ElectionLock *lock)
{
    g_assert_not_reached();
}
// NOLINTEND(misc-unused-parameters)
