/*
 * The marks of an application's latest upload, in a file in its local log directory.
 *
 * The daemon stores the marks too, but only once it has the result. If it crashes first, or kills
 * an upload whose file is in place already, the receipt keeps the next from sending the same bytes.
 */
#pragma once

#include "fs/filesystem.h"
#include "nm/aggregation/upload.pb-c.h"
#include "nm/state.pb-c.h"

/*
 * Its `file` names the remote file that is about to be published, or is NULL once it has been. A
 * failure is passed over, since a full disk must not keep back the logs that fill it.
 */
void receipt_write(const Pb__SendTask *task, const Pb__LogReceipt *receipt);

/*
 * The task's marks together with the receipt's, sorted, in `arena`. What is damaged counts as not
 * sent. It fails if the remote file system cannot say whether the receipt's file was published.
 */
Pb__LogMarks *receipt_gather_marks(const FsAccess *access, const Pb__SendTask *task, Arena *arena,
                                   GError **error);
