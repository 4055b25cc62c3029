/* The settings of file systems whose notations are Hadoop's own. Each fails with ERROR_CONFIG. */
#pragma once

#include "conf/conf.h"
#include "fs/hdfs/cipher.h"

#include <sys/types.h>

/* Each is followed by a name service; the second then by a dot and the id of a NameNode. */
#define NAMENODES_PREFIX "dfs.ha.namenodes."
#define NAMENODE_ADDRESS_PREFIX "dfs.namenode.rpc-address."

/* In octal, or as the permissions that are left: "u=rwx,g=rx,o=". */
bool fs_settings_umask(const Conf *conf, mode_t *umask, GError **error);

/* A number of bytes, which may end in k, m, g or t. */
bool fs_settings_block_size(const Conf *conf, int64_t *size, GError **error);

/* `setting` is a list of levels, as hadoop.rpc.protection is. */
bool fs_settings_protections(const Conf *conf, Setting setting, Protections *protections,
                             GError **error);

bool fs_settings_cipher_suite(const Conf *conf, CipherSuite *suite, GError **error);

/* What `hadoop fs` is to read, or NULL. */
const char *fs_settings_directory(const Conf *conf);

/* The operator's `hadoop`. */
const char *fs_settings_program(const Conf *conf, Arena *arena);
