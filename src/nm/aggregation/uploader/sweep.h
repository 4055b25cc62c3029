/*
 * Deletes old aggregated logs by the history server's rule, so that the two can work side by side:
 * in an application's directory that has not changed since the cutoff, the files that are older go,
 * and with the last of them the directory, unless the application is still running.
 */
#pragma once

#include "auth/kerberos.h"
#include "core/arena.h"
#include "core/error.h"
#include "nm/aggregation/upload.pb-c.h"

/* It goes on past what it cannot read or delete, and then fails with the first cause. `login` is
 * NULL without Kerberos. */
bool sweep_logs(const Pb__SweepTask *task, KerberosLogin *login, Arena *arena,
                Pb__UploadResult *result, GError **error);
