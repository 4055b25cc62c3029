#include "rpc/client_login.h"

#include "proto/build.h"
#include "rpc/principals.h"
#include "rpc/wrap.h"

#include <string.h>

static void end_exchange(ClientLogin *login)
{
    g_clear_pointer(&login->digest, digest_md5_free);
    g_clear_pointer(&login->kerberos, kerberos_context_free);
    g_clear_pointer(&login->choice, g_bytes_unref);
    g_clear_pointer(&login->claimed_host, g_free);
    g_clear_pointer(&login->step_input, g_bytes_unref);
}

void client_login_reset(ClientLogin *login)
{
    end_exchange(login);
    g_clear_pointer(&login->layer, sasl_layer_free);
    login->is_complete = false;
    login->way = RPC_LOGIN_SIMPLE;
    login->stage = AWAITS_OFFERS;
}

void client_login_clear(ClientLogin *login)
{
    client_login_reset(login);
    g_free(login->user);
    g_free(login->real_user);
    client_login_set_token(login, NULL);
}

void client_login_set_token(ClientLogin *login, const Pb__Token *token)
{
    g_clear_pointer(&login->identifier, g_bytes_unref);
    g_clear_pointer(&login->password, g_bytes_unref);
    if (token != NULL) {
        login->identifier = g_bytes_new(token->identifier.data, token->identifier.len);
        login->password = g_bytes_new(token->password.data, token->password.len);
    }
}

Pb__IpcRequest client_login_header(const ClientLogin *login, int32_t call_id)
{
    return frame_request_header(call_id, blob_of(login->client_id, sizeof login->client_id));
}

void client_login_put_call(const ClientLogin *login, int32_t call_id,
                           const ProtobufCMethodDescriptor *method, const void *request,
                           GByteArray *out)
{
    g_assert(request == NULL || ((const ProtobufCMessage *)request)->descriptor == method->input);
    Pb__IpcRequest header = client_login_header(login, call_id);
    Pb__IpcMethod name = PB__IPC_METHOD__INIT;
    name.name = method->name;
    name.protocol = login->protocol;
    name.protocol_version = IPC_PROTOCOL_VERSION;
    frame_put(out, (const void *[]){&header, &name, request, NULL},
              request == NULL ? &(Blob){0} : NULL);
}

static void put_step(const ClientLogin *login, int32_t call_id, const void *step, GByteArray *out)
{
    Pb__IpcRequest header = client_login_header(login, call_id);
    frame_put(out, (const void *[]){&header, step, NULL}, NULL);
}

static const RpcSecurity *security_of(const ClientLogin *login)
{
    return rpc_security_or_open(login->security);
}

/* Hadoop wants the offer that is chosen back, less its challenge. */
static void put_sasl(const ClientLogin *login, Pb__Sasl__State state, Blob token,
                     Pb__Sasl__Offer *choice, GByteArray *out)
{
    Pb__Sasl step = PB__SASL__INIT;
    step.state = state;
    step.has_token = state != PB__SASL__STATE__NEGOTIATE;
    step.token = token;
    if (choice != NULL) {
        choice->has_challenge = false;
        step.offers = &choice;
        step.n_offers = 1;
    }
    put_step(login, IPC_ID_SASL, &step, out);
}

static void put_context(const ClientLogin *login, GByteArray *out)
{
    Pb__IpcContext__User user = PB__IPC_CONTEXT__USER__INIT;
    user.effective = login->user;
    user.real = login->way == RPC_LOGIN_SIMPLE ? login->real_user : NULL;
    const KerberosLogin *own = security_of(login)->login;
    if (own != NULL && login->real_user == NULL &&
        (login->way == RPC_LOGIN_KERBEROS || login->user == NULL)) {
        user.effective = kerberos_login_principal(own);
    }
    Pb__IpcContext context = PB__IPC_CONTEXT__INIT;
    context.protocol = login->protocol;
    context.user = login->way != RPC_LOGIN_TOKEN ? &user : NULL; /* a token names its holder */
    put_step(login, IPC_ID_CONTEXT, &context, out);
}

/* Takes over `layer`. */
static bool complete(ClientLogin *login, SaslLayer *layer, GByteArray *out, GError **error)
{
    end_exchange(login);
    login->layer = layer;
    g_autoptr(GByteArray) plain = g_byte_array_new();
    put_context(login, layer != NULL ? plain : out);
    login->is_complete = layer == NULL || wrap_put(layer, WRAP_FROM_CLIENT,
                                                   blob_of(plain->data, plain->len), out, error);
    return login->is_complete;
}

void client_login_begin(ClientLogin *login, GByteArray *out)
{
    client_login_reset(login);
    bool uses_sasl = login->identifier != NULL || security_of(login)->is_secure;
    IpcPreamble preamble = {
        .version = IPC_VERSION,
        .login = uses_sasl ? IPC_LOGIN_SASL : IPC_LOGIN_NONE,
    };
    memcpy(preamble.magic, IPC_MAGIC, sizeof preamble.magic);
    g_byte_array_append(out, (const uint8_t *)&preamble, sizeof preamble);
    if (uses_sasl) {
        put_sasl(login, PB__SASL__STATE__NEGOTIATE, (Blob){0}, NULL, out);
    } else {
        complete(login, NULL, out, NULL);
    }
}

/* `offer` is NULL if the server has made none. */
static bool choose_simple(ClientLogin *login, Pb__Sasl__Offer *offer, GByteArray *out,
                          GError **error)
{
    const RpcSecurity *security = security_of(login);
    if (security->is_secure && !security->allows_simple) {
        return fail(
            error, ERROR_DENIED,
            "the server asks for no login and so proves nothing, which with Kerberos takes %s",
            setting_name(SETTING_RPC_SIMPLE_FALLBACK));
    }
    if (offer != NULL) {
        put_sasl(login, PB__SASL__STATE__INITIATE, (Blob){0}, offer, out);
    }
    return complete(login, NULL, out, error);
}

static bool choose_token(ClientLogin *login, Arena *arena, Pb__Sasl__Offer *offer, GByteArray *out,
                         GError **error)
{
    Blob identifier = blob_of_bytes(login->identifier);
    g_autofree char *name = g_base64_encode(identifier.data, identifier.len);
    login->digest = digest_md5_new("", IPC_TOKEN_SERVER, security_of(login)->protections);
    Blob response;
    if (!digest_md5_respond(login->digest, arena, offer->challenge, name,
                            blob_of_bytes(login->password), &response, error)) {
        return false;
    }
    put_sasl(login, PB__SASL__STATE__INITIATE, response, offer, out);
    login->way = RPC_LOGIN_TOKEN;
    login->stage = AWAITS_SUCCESS;
    return true;
}

static bool choose_kerberos(ClientLogin *login, const Pb__Sasl__Offer *offer, GError **error)
{
    KerberosLogin *own = security_of(login)->login;
    ServerNaming naming = {login->server_principal, login->server_pattern,
                           kerberos_login_principal(own)};
    g_autofree char *server =
        principal_of_server(&naming, proto_text(offer->protocol), proto_text(offer->server_id),
                            &login->claimed_host, error);
    if (server == NULL) {
        return false;
    }
    login->kerberos = kerberos_context_initiator(own, KERBEROS_PLAIN, server);
    login->choice = proto_encode_bytes(offer);
    login->way = RPC_LOGIN_KERBEROS;
    bool is_known = login->claimed_host == NULL ||
                    g_ascii_strcasecmp(login->claimed_host, proto_text(login->host)) == 0;
    login->stage = is_known ? AWAITS_STEP : AWAITS_HOST;
    return true;
}

static bool is_offer_of(const Pb__Sasl__Offer *offer, const char *method, const char *mechanism)
{
    return g_str_equal(offer->method, method) && g_str_equal(offer->mechanism, mechanism);
}

static bool can_use_kerberos(const ClientLogin *login)
{
    return security_of(login)->login != NULL && (*proto_text(login->server_principal) != '\0' ||
                                                 *proto_text(login->server_pattern) != '\0');
}

static bool explain_no_choice(const ClientLogin *login, bool offers_kerberos, GError **error)
{
    if (!offers_kerberos) {
        return fail(error, ERROR_DENIED, "the server takes %s",
                    login->identifier == NULL ? "only tokens" : "no token by DIGEST-MD5");
    }
    const RpcSecurity *security = security_of(login);
    const char *lack = security->login != NULL ? "its principal is not configured here"
                                               : "there is neither a ticket nor a token for it";
    return fail(error, ERROR_DENIED, "the server wants Kerberos, and %s",
                security->is_secure ? lack : "hadoop.security.authentication is simple here");
}

static bool choose(ClientLogin *login, Arena *arena, const Pb__Sasl *negotiate, GByteArray *out,
                   GError **error)
{
    bool offers_kerberos = false;
    for (size_t i = 0; i < negotiate->n_offers; i++) {
        Pb__Sasl__Offer *offer = negotiate->offers[i];
        if (is_offer_of(offer, IPC_LOGIN_TOKEN, DIGEST_MD5_MECHANISM) &&
            login->identifier != NULL) {
            return choose_token(login, arena, offer, out, error);
        }
        if (is_offer_of(offer, IPC_LOGIN_KERBEROS, SASL_GSSAPI_MECHANISM)) {
            offers_kerberos = true;
            if (can_use_kerberos(login)) {
                return choose_kerberos(login, offer, error);
            }
        }
        if (is_offer_of(offer, IPC_LOGIN_SIMPLE, "")) {
            return choose_simple(login, offer, out, error);
        }
    }
    return explain_no_choice(login, offers_kerberos, error);
}

static bool take_challenge(ClientLogin *login, Arena *arena, Blob challenge, GByteArray *out,
                           GError **error)
{
    if (!kerberos_context_is_established(login->kerberos)) {
        g_bytes_unref(login->step_input);
        login->step_input = g_bytes_new(challenge.data, challenge.len);
        login->stage = AWAITS_STEP;
        return true;
    }
    Blob choice;
    if (!sasl_gssapi_choose(login->kerberos, security_of(login)->protections, arena, challenge,
                            &choice, &login->terms, error)) {
        return false;
    }
    put_sasl(login, PB__SASL__STATE__RESPONSE, choice, NULL, out);
    login->stage = AWAITS_SUCCESS;
    return true;
}

static bool take_success(ClientLogin *login, Blob proof, GByteArray *out, GError **error)
{
    if (login->way == RPC_LOGIN_KERBEROS) {
        return complete(login,
                        sasl_gssapi_new_layer(g_steal_pointer(&login->kerberos), login->terms), out,
                        error);
    }
    return digest_md5_check_proof(login->digest, proof, error) &&
           complete(login, digest_md5_new_layer(login->digest), out, error);
}

bool client_login_take(ClientLogin *login, Arena *arena, Blob body, GByteArray *out, GError **error)
{
    const Pb__Sasl *step = frame_take(arena, sasl, &body, error);
    if (step == NULL) {
        return false;
    }
    if (login->stage == AWAITS_OFFERS && step->state == PB__SASL__STATE__NEGOTIATE) {
        return choose(login, arena, step, out, error);
    }
    if (login->stage == AWAITS_OFFERS && step->state == PB__SASL__STATE__SUCCESS) {
        return choose_simple(login, NULL, out, error);
    }
    if (login->stage == AWAITS_CHALLENGE && step->state == PB__SASL__STATE__CHALLENGE) {
        return take_challenge(login, arena, step->token, out, error);
    }
    if (login->stage == AWAITS_SUCCESS && step->state == PB__SASL__STATE__SUCCESS) {
        return take_success(login, step->token, out, error);
    }
    return fail(error, ERROR_INVALID, "a step of the SASL login is out of order");
}

bool client_login_take_host(ClientLogin *login, const GError *failure, GError **error)
{
    if (failure != NULL) {
        g_propagate_prefixed_error(error, g_error_copy(failure),
                                   "the server's principal must be that of its own host: ");
        return false;
    }
    login->stage = AWAITS_STEP;
    return true;
}

bool client_login_take_step(ClientLogin *login, Blob token, const GError *failure, GByteArray *out,
                            GError **error)
{
    if (failure != NULL) {
        /* A crowd of steps that wait for the KDC may pass. */
        ErrorCode code =
            error_code(failure) == ERROR_LIMIT ? ERROR_UNREACHABLE : error_code(failure);
        return fail(error, code, "%s", failure->message);
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GBytes) choice = g_steal_pointer(&login->choice);
    if (choice != NULL) {
        put_sasl(login, PB__SASL__STATE__INITIATE, token,
                 proto_decode_as(arena, &pb__sasl__offer__descriptor, blob_of_bytes(choice), NULL),
                 out);
    } else {
        put_sasl(login, PB__SASL__STATE__RESPONSE, token, NULL, out);
    }
    login->stage = AWAITS_CHALLENGE;
    return true;
}

bool client_login_continue(ClientLogin *login, Arena *arena, Blob body, GByteArray *out,
                           GError **error)
{
    if (!client_login_take(login, arena, body, out, error)) {
        return false;
    }
    g_autoptr(GError) failure = NULL;
    if (login->stage == AWAITS_HOST) {
        socket_address_confirm(login->claimed_host, &login->peer, &failure);
        if (!client_login_take_host(login, failure, error)) {
            return false;
        }
    }
    if (login->stage != AWAITS_STEP) {
        return true;
    }
    Blob token = {0};
    kerberos_context_step_now(login->kerberos, blob_of_bytes(login->step_input), arena, &token,
                              &failure);
    return client_login_take_step(login, token, failure, out, error);
}
