/*
 * Renews and cancels, through the operator's `hadoop dtutil`, the kinds of token whose issuers Weft
 * cannot call itself. These BLOCK. Their errors are those of fs/delegation.h.
 */
#pragma once

#include "fs/filesystem.h"

enum {
    DTUTIL_PRECISION_MS = 60 * 1000, /* it tells a time to the minute, rounded down */
};

/* Of `access`, they use the configuration, the login's keytab and `stop`. *expiry_time is 0 if
 * Hadoop does not tell it. */
bool dtutil_renew(const FsAccess *access, const Pb__Token *token, int64_t timeout_ms,
                  int64_t *expiry_time, GError **error);
bool dtutil_cancel(const FsAccess *access, const Pb__Token *token, int64_t timeout_ms,
                   GError **error);

/* What its output says: the time in "Renewed... until 1/31/30, 11:59 PM", or 0; and a failure. */
int64_t dtutil_read_expiry(const char *output);
GError *dtutil_read_failure(const char *output, int status);
