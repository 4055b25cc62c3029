/* How a server learns who is calling: the preamble, SASL if there is any, and the context. */
#include "auth/user_name.h"
#include "proto/build.h"
#include "rpc/server_parts.h"

#include <string.h>

static bool takes_tokens(const Connection *connection)
{
    return connection->server->options.token_keys != NULL;
}

bool login_take_preamble(Connection *connection, const IpcPreamble *preamble, GError **error)
{
    if (memcmp(preamble->magic, IPC_MAGIC, sizeof preamble->magic) != 0) {
        return fail(error, ERROR_INVALID, "this port speaks Hadoop IPC, and the peer does not");
    }
    if (preamble->version != IPC_VERSION) {
        return fail(error, ERROR_UNSUPPORTED, "this server speaks IPC version %d, not %d",
                    IPC_VERSION, preamble->version);
    }
    if (preamble->login != IPC_LOGIN_NONE && preamble->login != IPC_LOGIN_SASL) {
        return fail(error, ERROR_UNSUPPORTED, "login protocol %d is unknown", preamble->login);
    }
    if (preamble->login == IPC_LOGIN_NONE && takes_tokens(connection)) {
        return fail(error, ERROR_DENIED,
                    "SIMPLE authentication is not enabled: this port takes only tokens");
    }
    connection->phase = preamble->login == IPC_LOGIN_SASL ? PHASE_NEGOTIATE : PHASE_CONTEXT;
    return true;
}

static void send_success(Connection *connection, Blob proof)
{
    Pb__Sasl success = PB__SASL__INIT;
    success.state = PB__SASL__STATE__SUCCESS;
    if (proof.len > 0) {
        proto_set(&success, token, proof);
    }
    connection_reply(connection, IPC_ID_SASL, &success, (Blob){0});
    connection->phase = PHASE_CONTEXT;
}

static void send_challenge(Connection *connection)
{
    Arena *arena = connection->server->arena;
    Pb__Sasl__Offer offer = PB__SASL__OFFER__INIT;
    offer.method = IPC_LOGIN_TOKEN;
    offer.mechanism = DIGEST_MECHANISM;
    offer.protocol = "";
    offer.server_id = DIGEST_SERVER_ID;
    proto_set(&offer, challenge, digest_challenge(arena, &connection->nonce));

    Pb__Sasl negotiate = PB__SASL__INIT;
    negotiate.state = PB__SASL__STATE__NEGOTIATE;
    proto_append(arena, &negotiate, offers, &offer);
    connection_reply(connection, IPC_ID_SASL, &negotiate, (Blob){0});
    connection->phase = PHASE_CHALLENGED;
}

static bool take_response(Connection *connection, Blob response, GError **error)
{
    Arena *arena = connection->server->arena;
    const RpcServerOptions *options = &connection->server->options;
    DigestFields fields;
    Blob identifier;
    Blob proof;
    LoginClaims claims;
    Password password;
    if (!digest_read_response(arena, response, &fields, &identifier, error) ||
        !login_token_read(arena, options->token_keys, options->token_kind, identifier, &claims,
                          &password, error) ||
        !digest_verify(arena, &fields, &connection->nonce,
                       blob_of(password.bytes, sizeof password.bytes), &proof, error)) {
        return false;
    }
    if (options->admit_token != NULL &&
        !options->admit_token(&claims, options->admit_data, error)) {
        return false;
    }
    connection->user =
        g_strdup(claims.user != NULL ? claims.user : attempt_id_text(claims.attempt).text);
    connection->node = g_strdup(claims.node);
    connection->token = claims;
    connection->token.user = claims.user != NULL ? connection->user : NULL;
    connection->token.node = connection->node;
    send_success(connection, proof);
    return true;
}

static bool take_sasl(Connection *connection, Blob body, GError **error)
{
    const Pb__Sasl *step = frame_take(connection->server->arena, sasl, &body, error);
    if (step == NULL) {
        return false;
    }
    if (connection->phase == PHASE_CHALLENGED && step->state == PB__SASL__STATE__INITIATE) {
        return take_response(connection, step->token, error);
    }
    if (connection->phase != PHASE_NEGOTIATE || step->state != PB__SASL__STATE__NEGOTIATE) {
        return fail(error, ERROR_INVALID, "a step of the SASL login is out of order");
    }
    if (takes_tokens(connection)) {
        send_challenge(connection);
    } else {
        /* A client that holds any token at all tries SASL. This tells it to name itself instead. */
        send_success(connection, (Blob){0});
    }
    return true;
}

static bool take_names(Connection *connection, const Pb__IpcContext__User *names, GError **error)
{
    const char *name = names != NULL ? proto_text(names->effective) : "";
    connection->user = user_name_shorten(name, "a user's name", ERROR_DENIED, error);
    if (connection->user == NULL || names == NULL || names->real == NULL) {
        return connection->user != NULL;
    }
    connection->real_user = user_name_shorten(names->real, "a user's name", ERROR_DENIED, error);
    return connection->real_user != NULL;
}

static bool take_context(Connection *connection, Blob body, GError **error)
{
    const Pb__IpcContext *context =
        frame_take(connection->server->arena, ipc_context, &body, error);
    if (context == NULL) {
        return false;
    }
    if (!takes_tokens(connection) && !take_names(connection, context->user, error)) {
        return false;
    }
    connection->phase = PHASE_CALLS;
    return true;
}

bool login_take_frame(Connection *connection, int32_t call_id, Blob body, GError **error)
{
    bool wants_context = connection->phase == PHASE_CONTEXT;
    if (call_id != (wants_context ? IPC_ID_CONTEXT : IPC_ID_SASL)) {
        return fail(error, ERROR_DENIED, "frame %d came before the %s", call_id,
                    wants_context ? "connection's context" : "login was complete");
    }
    return wants_context ? take_context(connection, body, error)
                         : take_sasl(connection, body, error);
}
