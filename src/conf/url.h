/* Where the URL of one of Hadoop's file systems lies. */
#pragma once

#include "conf/conf.h"

/* The absolute path of a file: URL with no host, or of a bare path if fs.defaultFS is local. For
 * any other it fails with ERROR_UNSUPPORTED, and says where that lies. The caller frees it. */
char *url_local_path(const Conf *conf, const char *url, GError **error);
