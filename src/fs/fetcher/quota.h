/* How much one download may write. A small archive can unpack to almost anything. */
#pragma once

#include "core/error.h"

#include <stdint.h>

#define QUOTA_MAX_GIB 256
#define QUOTA_MAX_FILES 4000000

/* What has been written so far. */
typedef struct {
    int64_t bytes;
    int64_t files;
} Quota;

static inline bool quota_charge(Quota *quota, int64_t files, int64_t bytes, GError **error)
{
    if (bytes > ((int64_t)QUOTA_MAX_GIB << 30) - quota->bytes) {
        return fail(error, ERROR_LIMIT, "it holds more than %d GiB", QUOTA_MAX_GIB);
    }
    if (files > QUOTA_MAX_FILES - quota->files) {
        return fail(error, ERROR_LIMIT, "it holds more than %d files", QUOTA_MAX_FILES);
    }
    quota->bytes += bytes;
    quota->files += files;
    return true;
}
