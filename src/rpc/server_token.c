/* A login with a token, by DIGEST-MD5: one of YARN's own, or a delegation token. */
#include "proto/build.h"
#include "rpc/server_parts.h"

Blob token_login_challenge(Connection *connection)
{
    const RpcServer *server = connection->server;
    connection->digest =
        digest_md5_new("", IPC_TOKEN_SERVER, server->options.security->protections);
    return digest_md5_challenge(connection->digest, server->arena);
}

static bool take_own_token(Connection *connection, Blob identifier, Blob *proof, GError **error)
{
    Arena *arena = connection->server->arena;
    const RpcServerOptions *options = &connection->server->options;
    LoginClaims claims;
    Password password;
    if (!login_token_read(arena, options->token_keys, options->token_kind, identifier, &claims,
                          &password, error) ||
        !digest_md5_verify(connection->digest, arena,
                           blob_of(password.bytes, sizeof password.bytes), proof, error)) {
        return false;
    }
    if (options->admit_token != NULL &&
        !options->admit_token(&claims, options->admit_data, error)) {
        return false;
    }
    connection->user.name =
        g_strdup(claims.user != NULL ? claims.user : attempt_id_text(claims.attempt).text);
    connection->node = g_strdup(claims.node);
    connection->token = claims;
    connection->token.user = claims.user != NULL ? connection->user.name : NULL;
    connection->token.node = connection->node;
    return true;
}

static bool take_delegation(Connection *connection, Blob identifier, Blob *proof, GError **error)
{
    Arena *arena = connection->server->arena;
    const RpcServerOptions *options = &connection->server->options;
    RpcDelegation found = {0};
    if (!options->find_delegation(arena, identifier, &found, options->admit_data, error) ||
        !digest_md5_verify(connection->digest, arena, found.password, proof, error) ||
        !login_name(connection, &connection->user, found.owner, error)) {
        return false;
    }
    const char *real_user = proto_text(found.real_user);
    return *real_user == '\0' || g_str_equal(real_user, found.owner) ||
           login_name(connection, &connection->real_user, real_user, error);
}

bool token_login_take(Connection *connection, Blob response, GError **error)
{
    const char *name = digest_md5_read_response(connection->digest, response, error);
    if (name == NULL) {
        return false;
    }
    gsize size = 0;
    g_autofree guchar *identifier = g_base64_decode(name, &size);
    Blob proof;
    if (!(connection->server->options.token_keys != NULL ? take_own_token : take_delegation)(
            connection, blob_of(identifier, size), &proof, error)) {
        return false;
    }
    login_succeed(connection, RPC_LOGIN_TOKEN, proof, digest_md5_new_layer(connection->digest));
    return true;
}
