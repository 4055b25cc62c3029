#include "rm/tokens/service.h"

#include "proto/client.pb-c.h"
#include "rm/journal/journal.h"
#include "rm/role.h"
#include "rm/tokens/issuer.h"

/* A token that could get or renew tokens would never end. */
static bool identify(const RpcCall *call, const char *deed, Requester *requester, GError **error)
{
    const ResourceManager *rm = call->data;
    const RpcCaller *caller = &call->caller;
    *requester = (Requester){caller->user, caller->principal, caller->real_principal};
    return caller->login == RPC_LOGIN_KERBEROS || !kerberos_is_enabled(rm->daemon->conf) ||
           fail(error, ERROR_DENIED, "a delegation token can be %s only after a Kerberos login",
                deed);
}

static bool reply_once_stored(RpcCall *call)
{
    const ResourceManager *rm = call->data;
    journal_hold_reply(rm->journal, call, journal_newest_batch(rm->journal));
    return true;
}

bool tokens_serve_get(RpcCall *call, GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__NewTokenRequest *request = call->request;
    Pb__NewTokenReply *reply = call->reply;
    Requester requester;
    IssuedToken issued;
    if (!identify(call, "issued", &requester, error) ||
        !issuer_issue(rm->issuer, call->arena, &requester, request->renewer, &issued, error)) {
        return false;
    }
    reply->token = issued.token;
    return reply_once_stored(call);
}

bool tokens_serve_renew(RpcCall *call, GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__TokenRequest *request = call->request;
    Pb__RenewalReply *reply = call->reply;
    Requester requester;
    int64_t expiry_time = 0;
    if (!identify(call, "renewed", &requester, error) ||
        !issuer_renew(rm->issuer, &requester, request->token, &expiry_time, error)) {
        return false;
    }
    reply->expiry_time = (uint64_t)expiry_time;
    return reply_once_stored(call);
}

bool tokens_serve_cancel(RpcCall *call, GError **error)
{
    const ResourceManager *rm = call->data;
    const Pb__TokenRequest *request = call->request;
    Requester requester;
    return identify(call, "cancelled", &requester, error) &&
           issuer_cancel(rm->issuer, &requester, request->token, error) && reply_once_stored(call);
}

bool tokens_find_login(Arena *arena, Blob identifier, RpcDelegation *found, void *daemon,
                       GError **error)
{
    const ResourceManager *rm = role_active(daemon, error);
    Password *password = arena_array(arena, Password, 1);
    DelegationClaims claims;
    if (rm == NULL || !issuer_look_up(rm->issuer, arena, identifier, &claims, password, error)) {
        return false;
    }
    *found = (RpcDelegation){claims.owner, claims.real_user,
                             blob_of(password->bytes, sizeof password->bytes)};
    return true;
}
