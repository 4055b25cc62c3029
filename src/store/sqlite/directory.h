/*
 * The directory of the SQLite store, and whether one may be begun there. All but the first block.
 */
#pragma once

#include "conf/conf.h"
#include "fs/dir_lock.h"

/* The absolute path of the database, for the caller to free. */
char *store_database_path(const Conf *conf);

/*
 * Makes the directory and an empty database file, if they are missing, for this user alone. `lock`
 * then keeps every other holder out until it is released.
 */
bool store_directory_take(const Conf *conf, DirLock *lock, GError **error);
