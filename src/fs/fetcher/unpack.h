/* Unpacks archives. No entry is written outside the working directory, or through a link. */
#pragma once

#include "fs/fetcher/quota.h"

/* As in Hadoop, every localised file can be executed and none can be changed. The umask applies. */
enum {
    LOCAL_FILE_MODE = 0555,
    LOCAL_DIRECTORY_MODE = 0755,
};

typedef enum {
    PACKED_NONE,
    PACKED_JAR,
    PACKED_ZIP,
    PACKED_TAR, /* compressed with gzip or not */
} Packing;

/* By the suffix, in any letter case. */
Packing packing_of(const char *name);

/* Unpacks `fd` into the working directory: the files whose names match `only`, or all if NULL. */
bool unpack(int fd, Packing format, const GRegex *only, Quota *quota, GError **error);
