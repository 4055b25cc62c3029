/* How a server learns who is calling: the preamble, SASL if there is any, and the context. */
#include "proto/build.h"
#include "rpc/server_parts.h"

#include <string.h>

enum {
    /* Hadoop's client wraps a request whole, and a token's 3DES would hold up the loop. */
    MAX_TOKEN_WRAPPED_FRAME = 8 * 1024 * 1024,
    WRAPPING_SIZE = 1024, /* more than any layer adds */
};

static bool takes_tokens(const RpcServerOptions *options)
{
    return options->token_keys != NULL || options->find_delegation != NULL;
}

static bool takes_kerberos(const RpcServerOptions *options)
{
    return options->token_keys == NULL && options->security->is_secure;
}

static bool takes_names(const RpcServerOptions *options)
{
    return options->token_keys == NULL && !options->security->is_secure;
}

static bool refuse_method(const RpcServerOptions *options, const char *method, GError **error)
{
    const char *other = takes_kerberos(options) ? "Kerberos" : "names";
    return fail(error, ERROR_DENIED,
                "%.40s authentication is not enabled: this port takes only %s%s", method,
                options->token_keys != NULL ? "tokens" : other,
                options->find_delegation != NULL ? " and delegation tokens" : "");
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
    const RpcServerOptions *options = &connection->server->options;
    if (preamble->login == IPC_LOGIN_NONE && !takes_names(options)) {
        return refuse_method(options, IPC_LOGIN_SIMPLE, error);
    }
    connection->phase = preamble->login == IPC_LOGIN_SASL ? PHASE_NEGOTIATE : PHASE_CONTEXT;
    return true;
}

bool login_name(const Connection *connection, Identity *identity, const char *full, GError **error)
{
    identity->name = rpc_security_shorten(connection->server->options.security, full, error);
    if (identity->name != NULL && !g_str_equal(identity->name, full)) {
        identity->full = g_strdup(full);
    }
    return identity->name != NULL;
}

static void end_exchange(Connection *connection)
{
    g_clear_pointer(&connection->digest, digest_md5_free);
    g_clear_pointer(&connection->kerberos, kerberos_context_free);
    g_clear_pointer(&connection->ticket, g_bytes_unref);
    turnstile_leave(&connection->at_logins);
    g_clear_pointer(&connection->lookup, lookup_cancel);
}

void login_clear(Connection *connection)
{
    end_exchange(connection);
    g_free(connection->real_user.name);
    g_free(connection->real_user.full);
    g_free(connection->user.name);
    g_free(connection->user.full);
    g_free(connection->node);
}

void login_succeed(Connection *connection, RpcLogin way, Blob proof, SaslLayer *layer)
{
    Pb__Sasl success = PB__SASL__INIT;
    success.state = PB__SASL__STATE__SUCCESS;
    if (proof.len > 0) {
        proto_set(&success, token, proof);
    }
    connection_reply(connection, IPC_ID_SASL, &success, (Blob){0});
    size_t limit = connection->server->options.limits.request_size + WRAPPING_SIZE;
    channel_protect(&connection->channel, layer, WRAP_FROM_SERVER,
                    way == RPC_LOGIN_TOKEN ? MIN(limit, MAX_TOKEN_WRAPPED_FRAME) : limit);
    end_exchange(connection);
    connection->way = way;
    connection->phase = PHASE_CONTEXT;
}

static Pb__Sasl__Offer *add_offer(Arena *arena, Pb__Sasl *negotiate, const char *method,
                                  const char *mechanism)
{
    Pb__Sasl__Offer *offer = proto_new_as(arena, &pb__sasl__offer__descriptor);
    offer->method = method;
    offer->mechanism = mechanism;
    proto_append(arena, negotiate, offers, offer);
    return offer;
}

/* A client takes the first that it can, so tokens spare the KDC. */
static void send_offers(Connection *connection)
{
    Arena *arena = connection->server->arena;
    const RpcServerOptions *options = &connection->server->options;
    Pb__Sasl negotiate = PB__SASL__INIT;
    negotiate.state = PB__SASL__STATE__NEGOTIATE;
    if (takes_tokens(options)) {
        Pb__Sasl__Offer *offer =
            add_offer(arena, &negotiate, IPC_LOGIN_TOKEN, DIGEST_MD5_MECHANISM);
        offer->protocol = "";
        offer->server_id = IPC_TOKEN_SERVER;
        proto_set(offer, challenge, token_login_challenge(connection));
    }
    if (takes_kerberos(options)) {
        ticket_login_describe(
            connection, add_offer(arena, &negotiate, IPC_LOGIN_KERBEROS, SASL_GSSAPI_MECHANISM));
    }
    if (takes_names(options)) {
        add_offer(arena, &negotiate, IPC_LOGIN_SIMPLE, "");
    }
    connection_reply(connection, IPC_ID_SASL, &negotiate, (Blob){0});
    connection->phase = PHASE_OFFERED;
}

static void negotiate(Connection *connection)
{
    const RpcServerOptions *options = &connection->server->options;
    if (takes_tokens(options) || takes_kerberos(options)) {
        send_offers(connection);
    } else {
        /* A client that holds any token at all tries SASL. This tells it to name itself instead. */
        login_succeed(connection, RPC_LOGIN_SIMPLE, (Blob){0}, NULL);
    }
}

static bool take_choice(Connection *connection, const Pb__Sasl *step, GError **error)
{
    const RpcServerOptions *options = &connection->server->options;
    const char *method = step->n_offers > 0 ? step->offers[0]->method : IPC_LOGIN_TOKEN;
    if (g_str_equal(method, IPC_LOGIN_TOKEN) && takes_tokens(options)) {
        return token_login_take(connection, step->token, error);
    }
    end_exchange(connection);
    if (g_str_equal(method, IPC_LOGIN_KERBEROS) && takes_kerberos(options)) {
        return ticket_login_begin(connection, step->token, error);
    }
    if (g_str_equal(method, IPC_LOGIN_SIMPLE) && takes_names(options)) {
        connection->phase = PHASE_CONTEXT; /* this choice gets no answer */
        return true;
    }
    return refuse_method(options, method, error);
}

static bool take_sasl(Connection *connection, Blob body, GError **error)
{
    const Pb__Sasl *step = frame_take(connection->server->arena, sasl, &body, error);
    if (step == NULL) {
        return false;
    }
    Phase phase = connection->phase;
    if (phase == PHASE_NEGOTIATE && step->state == PB__SASL__STATE__NEGOTIATE) {
        negotiate(connection);
        return true;
    }
    if (phase == PHASE_OFFERED && step->state == PB__SASL__STATE__INITIATE) {
        return take_choice(connection, step, error);
    }
    if ((phase == PHASE_KERBEROS_PROVEN || phase == PHASE_KERBEROS_TERMS) &&
        step->state == PB__SASL__STATE__RESPONSE) {
        return ticket_login_take(connection, step->token, error);
    }
    return fail(error, ERROR_INVALID, "a step of the SASL login is out of order");
}

static bool take_names(Connection *connection, const Pb__IpcContext__User *names, GError **error)
{
    return login_name(connection, &connection->user,
                      names != NULL ? proto_text(names->effective) : "", error) &&
           (names == NULL || names->real == NULL ||
            login_name(connection, &connection->real_user, names->real, error));
}

/* Whoever has proved a name and gives another acts on that user's behalf, if that is allowed. */
static bool take_claim(Connection *connection, const char *claimed, GError **error)
{
    const Identity *proven = &connection->user;
    if (claimed == NULL || g_str_equal(claimed, proven->name) ||
        g_strcmp0(claimed, proven->full) == 0) {
        return true;
    }
    if (connection->way == RPC_LOGIN_TOKEN) {
        return fail(error, ERROR_DENIED, "the token is that of %s, and cannot act for %.200s",
                    proven->name, claimed);
    }
    connection->real_user = connection->user;
    connection->user = (Identity){0};
    return login_name(connection, &connection->user, claimed, error);
}

static bool take_context(Connection *connection, Blob body, GError **error)
{
    const Pb__IpcContext *context =
        frame_take(connection->server->arena, ipc_context, &body, error);
    if (context == NULL) {
        return false;
    }
    if (connection->way != RPC_LOGIN_SIMPLE) {
        seat_name_user(&connection->seat, connection->user.name);
    }
    const Pb__IpcContext__User *names = context->user;
    if (connection->way == RPC_LOGIN_SIMPLE
            ? !take_names(connection, names, error)
            : !take_claim(connection, names != NULL ? names->effective : NULL, error)) {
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
