/* A login with Kerberos, by SASL's GSSAPI mechanism. What may block is done on workers. */
#include "proto/build.h"
#include "rpc/principals.h"
#include "rpc/server_parts.h"

#include <string.h>

void ticket_login_describe(const Connection *connection, Pb__Sasl__Offer *offer)
{
    Arena *arena = connection->server->arena;
    const char *own = kerberos_login_principal(connection->server->options.security->login);
    size_t service_length = strcspn(own, "/@");
    const char *host = own + service_length + (own[service_length] == '/');
    offer->protocol = arena_strndup(arena, own, service_length);
    offer->server_id = arena_strndup(arena, host, strcspn(host, "@"));
}

static void send_challenge(Connection *connection, Blob token, Phase next)
{
    Pb__Sasl challenge = PB__SASL__INIT;
    challenge.state = PB__SASL__STATE__CHALLENGE;
    proto_set(&challenge, token, token);
    connection_reply(connection, IPC_ID_SASL, &challenge, (Blob){0});
    connection->phase = next;
}

static bool offer_terms(Connection *connection, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Blob offer;
    if (!sasl_gssapi_offer(connection->kerberos, connection->server->options.security->protections,
                           arena, &offer, error)) {
        return false;
    }
    send_challenge(connection, offer, PHASE_KERBEROS_TERMS);
    return true;
}

static void on_step(Blob token, const GError *failure, void *data)
{
    Connection *connection = data;
    turnstile_leave(&connection->at_logins);
    g_autoptr(GError) error = NULL;
    if (failure != NULL) {
        /* Any other trouble is this side's, and may pass. */
        ErrorCode code = error_code(failure) == ERROR_DENIED ? ERROR_DENIED : ERROR_UNREACHABLE;
        error = g_error_new_literal(WEFT_ERROR, code, failure->message);
    } else if (!kerberos_context_is_established(connection->kerberos)) {
        error = g_error_new(WEFT_ERROR, ERROR_DENIED, "the client sent no Kerberos ticket");
    } else if (token.len > 0) {
        send_challenge(connection, token, PHASE_KERBEROS_PROVEN);
    } else {
        offer_terms(connection, &error);
    }
    if (error != NULL) {
        connection_refuse(connection, error);
    }
}

static void check_ticket(void *data)
{
    Connection *connection = data;
    g_autoptr(GBytes) ticket = g_steal_pointer(&connection->ticket);
    kerberos_context_step(connection->kerberos, connection->server->loop, blob_of_bytes(ticket),
                          on_step, connection);
}

bool ticket_login_begin(Connection *connection, Blob ticket, GError **error)
{
    if (ticket.len == 0 || ticket.len > KERBEROS_MAX_TOKEN_BYTES) {
        return fail(error, ERROR_DENIED, "a Kerberos ticket must have 1 to %d bytes",
                    KERBEROS_MAX_TOKEN_BYTES);
    }
    RpcServer *server = connection->server;
    connection->kerberos =
        kerberos_context_acceptor(server->options.security->login, KERBEROS_PLAIN);
    connection->phase = PHASE_WAITING;
    connection->ticket = g_bytes_new(ticket.data, ticket.len);
    HostPort peer = socket_address_numeric(&connection->address);
    turnstile_join(&server->logins, &connection->at_logins, peer.host, check_ticket, connection);
    return true;
}

static void succeed(Connection *connection)
{
    login_succeed(connection, RPC_LOGIN_KERBEROS, (Blob){0},
                  sasl_gssapi_new_layer(g_steal_pointer(&connection->kerberos), connection->terms));
}

static void on_host(const SocketAddress *address G_GNUC_UNUSED, const GError *failure, void *data)
{
    Connection *connection = data;
    connection->lookup = NULL;
    if (failure == NULL) {
        succeed(connection);
        return;
    }
    g_autoptr(GError) error = g_error_copy(failure);
    g_prefix_error(&error,
                   "%s must call from its own host: ", kerberos_context_peer(connection->kerberos));
    connection_refuse(connection, error);
}

/* A wanted principal that has no realm means one of this server's. */
static char *wanted_principal(const RpcServerOptions *options)
{
    const char *realm = strchr(kerberos_login_principal(options->security->login), '@');
    const char *wanted = options->client_principal;
    return g_strconcat(wanted, strchr(wanted, '@') == NULL ? realm : NULL, NULL);
}

static bool admit(Connection *connection, GError **error)
{
    RpcServer *server = connection->server;
    const char *principal = kerberos_context_peer(connection->kerberos);
    g_autofree char *host = NULL;
    if (server->options.client_principal != NULL) {
        g_autofree char *wanted = wanted_principal(&server->options);
        if (!principal_fits(principal, wanted, &host)) {
            return fail(error, ERROR_DENIED, "this port is only for %s, and the caller is %s",
                        wanted, principal);
        }
    }
    if (!login_name(connection, &connection->user, principal, error)) {
        return false;
    }
    if (host == NULL || !server->options.checks_client_host) {
        succeed(connection);
        return true;
    }
    connection->phase = PHASE_WAITING;
    connection->lookup =
        resolver_confirm(server->resolver, host, &connection->address, on_host, connection);
    return true;
}

bool ticket_login_take(Connection *connection, Blob response, GError **error)
{
    if (connection->phase == PHASE_KERBEROS_PROVEN) {
        return offer_terms(connection, error);
    }
    const RpcServer *server = connection->server;
    return sasl_gssapi_accept(connection->kerberos, server->options.security->protections,
                              server->arena, response, &connection->terms, error) &&
           admit(connection, error);
}
