/* Gathers an application's logs on this node into one remote file. */
#pragma once

#include "fs/filesystem.h"
#include "nm/aggregation/upload.pb-c.h"

/*
 * With nothing to send it makes no file. No local log is removed unless it succeeds. What it puts
 * in `result` lies in `arena`.
 */
bool send_logs(const FsAccess *access, const char *root, const Pb__SendTask *task, Arena *arena,
               Pb__UploadResult *result, GError **error);
