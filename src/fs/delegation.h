/*
 * The delegation tokens of HDFS. Like all of filesystem.h, these BLOCK.
 *
 * A NameNode wants Kerberos for each of them, so the FsAccess has a `login`; its `credentials` are
 * not used. ERROR_BAD_TOKEN means that the token has expired or is unknown, ERROR_DENIED that the
 * caller may not do this, and ERROR_UNREACHABLE that it may help to try again.
 */
#pragma once

#include "fs/filesystem.h"

#define HDFS_TOKEN_KIND "HDFS_DELEGATION_TOKEN"

/*
 * A new token, in `arena`, under the service by which Hadoop's clients look for it. `renewer` is a
 * principal, or "" for none. *token is NULL if `fs` is not HDFS, or its NameNode issues none.
 */
bool fs_token_get(FileSystem *fs, const char *renewer, Arena *arena, Pb__Token **token,
                  GError **error);

/*
 * These call the NameNode that the token's service names, and give up after `timeout_ms`. A name
 * service that `access->conf` does not describe is ERROR_CONFIG.
 */
bool fs_token_renew(const FsAccess *access, const Pb__Token *token, int64_t timeout_ms,
                    int64_t *expiry_time, GError **error);
bool fs_token_cancel(const FsAccess *access, const Pb__Token *token, int64_t timeout_ms,
                     GError **error);
