/* A lock that lasts for its scope. */
#pragma once

#include <glib.h>

#define LOCK_UNTIL_RETURN(mutex) \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(mutex)
