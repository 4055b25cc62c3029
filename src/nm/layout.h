/*
 * Where things lie. In each local directory, as in Hadoop:
 *
 *     filecache/N/NAME                         a public file
 *     usercache/USER/filecache/N/NAME          a private one
 *     usercache/USER/appcache/APP/             LOCAL_DIRS, with the application's own filecache
 *     usercache/USER/appcache/APP/CONTAINER/   the working directory
 *     nmPrivate/CONTAINER.shim                 the shim's record
 *
 * and in each log directory APP/CONTAINER/. These functions give such relative paths, to be freed.
 */
#pragma once

#include "core/ids.h"
#include "nm/launch_plan.h"

#define LAYOUT_CACHE "filecache"
#define LAYOUT_APPS "appcache"
#define LAYOUT_USERS "usercache"
#define LAYOUT_PRIVATE "nmPrivate"
#define LAYOUT_RECORD_SUFFIX ".shim"

/* Fails unless `user` can be the name of one directory, and an item of LOCAL_DIRS. */
bool layout_check_user(const char *user, GError **error);

char *layout_user(const char *user);
char *layout_app(const char *user, AppId app);
char *layout_container(const char *user, ContainerId container);
char *layout_cache(Sharing sharing, const char *user, AppId app);
char *layout_record(ContainerId container);
char *layout_logs(ContainerId container);
