#include "fs/delegation.h"

#include "fs/hdfs/hdfs.h"
#include "proto/build.h"

#include <string.h>

bool fs_token_get(FileSystem *fs, const char *renewer, Arena *arena, Pb__Token **token,
                  GError **error)
{
    *token = NULL;
    if (fs->methods != &HDFS_METHODS) {
        return true;
    }
    NameNode *namenode = ((Hdfs *)fs)->namenode;
    Pb__DfsNewTokenRequest request = PB__DFS_NEW_TOKEN_REQUEST__INIT;
    request.renewer = renewer;
    const Pb__DfsNewTokenReply *reply =
        namenode_call(namenode, "getDelegationToken", &request, arena, error);
    if (reply == NULL) {
        g_prefix_error(error, "cannot get a token of %s: ", fs->root);
        return false;
    }
    if (reply->token != NULL) {
        *token = reply->token;
        (*token)->service = namenode_token_service(namenode, arena);
    }
    return true;
}

static FileSystem *open_issuer(const FsAccess *access, const char *service, GError **error)
{
    bool is_logical = g_str_has_prefix(service, LOGICAL_SERVICE_PREFIX);
    const char *authority = service + (is_logical ? strlen(LOGICAL_SERVICE_PREFIX) : 0);
    if (*authority == '\0' || strchr(authority, '/') != NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "the token names no NameNode");
        return NULL;
    }
    FsAccess by_login = *access;
    by_login.credentials = NULL;
    g_autofree char *url = g_strconcat("hdfs://", authority, "/", NULL);
    g_autofree char *path = NULL;
    g_autoptr(FileSystem) fs = fs_open(&by_login, url, &path, error);
    if (fs != NULL && is_logical && !namenode_is_service(((Hdfs *)fs)->namenode)) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG,
                    "the configuration does not describe the name service %.255s", authority);
        return NULL;
    }
    return g_steal_pointer(&fs);
}

static const void *call_issuer(const FsAccess *access, const char *method, const Pb__Token *token,
                               int64_t timeout_ms, Arena *arena, GError **error)
{
    g_autoptr(FileSystem) fs = open_issuer(access, token->service, error);
    if (fs == NULL) {
        return NULL;
    }
    fs_limit_time(fs, timeout_ms);
    Pb__DfsTokenRequest request = PB__DFS_TOKEN_REQUEST__INIT;
    request.token = (Pb__Token *)token;
    return namenode_call(((Hdfs *)fs)->namenode, method, &request, arena, error);
}

bool fs_token_renew(const FsAccess *access, const Pb__Token *token, int64_t timeout_ms,
                    int64_t *expiry_time, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__DfsRenewalReply *reply =
        call_issuer(access, "renewDelegationToken", token, timeout_ms, arena, error);
    if (reply != NULL) {
        *expiry_time = (int64_t)MIN(reply->expiry_time, LONG_CEILING);
    }
    return reply != NULL;
}

bool fs_token_cancel(const FsAccess *access, const Pb__Token *token, int64_t timeout_ms,
                     GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    return call_issuer(access, "cancelDelegationToken", token, timeout_ms, arena, error) != NULL;
}
