/* Calls to whichever NameNode of a name service is active, repeated until one of them answers. */
#pragma once

#include "fs/backend.h"
#include "proto/namenode.pb-c.h"
#include "rpc/security.h"

/* With the name of a name service, it is the service of that one's tokens. */
#define LOGICAL_SERVICE_PREFIX "ha-hdfs:"

typedef struct NameNode NameNode;

/* `authority` is a name service, or a host with an optional port. `fs` outlives the result. */
NameNode *namenode_new(const FileSystem *fs, const char *authority, GError **error);
void namenode_free(NameNode *namenode); /* NULL is allowed */

bool namenode_is_service(const NameNode *namenode);
const RpcSecurity *namenode_security(const NameNode *namenode);

/* The next two are for after a call. This one says whether both ends use Kerberos. */
bool namenode_is_secure(const NameNode *namenode);

/* What Hadoop's clients file its tokens under. */
const char *namenode_token_service(const NameNode *namenode, Arena *arena);

/* The reply, in `arena`. A NULL `request` is an Empty. A call takes effect once at most. */
void *namenode_call(NameNode *namenode, const char *method, const void *request, Arena *arena,
                    GError **error);

/* The same, where the reply says nothing. */
bool namenode_tell(NameNode *namenode, const char *method, const void *request, GError **error);
