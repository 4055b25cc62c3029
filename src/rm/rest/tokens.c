/* Getting, renewing and cancelling the ResourceManager's delegation tokens. */
#include "rm/journal/journal.h"
#include "rm/rest/fields.h"
#include "rm/rest/internal.h"
#include "rm/tokens/issuer.h"

#define TOKEN_HEADER "Hadoop-YARN-RM-Delegation-Token"

bool rest_may_handle_tokens(HttpRequest *request, G_GNUC_UNUSED void *context, GError **error)
{
    return http_login(request) == HTTP_LOGIN_KERBEROS ||
           fail(error, ERROR_DENIED,
                "delegation tokens are issued, renewed and cancelled only after a Kerberos login");
}

static Requester requester_of(const HttpRequest *request)
{
    bool is_proxy = http_real_user(request) != NULL;
    return (Requester){
        .user = http_user(request),
        .principal = is_proxy ? http_user(request) : http_principal(request),
        .real_principal = is_proxy ? http_principal(request) : NULL,
    };
}

static const Pb__Token *token_of(HttpRequest *request, GError **error)
{
    const char *text = http_header(request, TOKEN_HEADER);
    if (text == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "the header " TOKEN_HEADER " is missing");
        return NULL;
    }
    return token_from_text(http_arena(request), text, error);
}

/* Here a bad token is a bad argument, and says nothing about the caller. */
static bool refuse(GError **error)
{
    if (error != NULL && error_code(*error) == ERROR_BAD_TOKEN) {
        (*error)->code = ERROR_INVALID;
    }
    return false;
}

static bool reply_once_stored(HttpRequest *request, const ResourceManager *rm)
{
    return rest_reply_after_batch(request, rm, journal_newest_batch(rm->journal), STATUS_OK);
}

bool rest_post_token(HttpRequest *request, void *context, GError **error)
{
    const ResourceManager *rm = context;
    Arena *arena = http_arena(request);
    const json_t *json = http_json_body(request, error);
    if (json == NULL) {
        return false;
    }
    Body body;
    const char *renewer =
        field_text(field_required(field_member(body_open(&body, arena, json), "renewer")), "");
    Requester requester = requester_of(request);
    IssuedToken issued;
    if (!body_check(&body, error) ||
        !issuer_issue(rm->issuer, arena, &requester, renewer, &issued, error)) {
        return false;
    }
    Writer *writer = http_writer(request);
    writer_bare_document(writer, "delegation-token");
    writer_string(writer, "token", token_to_text(arena, issued.token));
    writer_string(writer, "renewer", renewer);
    writer_string(writer, "owner", issued.claims.owner);
    writer_string(writer, "kind", issued.token->kind);
    writer_int(writer, "expiration-time", issued.expiry_time);
    writer_int(writer, "max-validity", issued.claims.max_time);
    return reply_once_stored(request, rm);
}

bool rest_post_token_expiration(HttpRequest *request, void *context, GError **error)
{
    const ResourceManager *rm = context;
    const Pb__Token *token = token_of(request, error);
    Requester requester = requester_of(request);
    int64_t expiry_time = 0;
    if (token == NULL || !issuer_renew(rm->issuer, &requester, token, &expiry_time, error)) {
        return refuse(error);
    }
    writer_bare_document(http_writer(request), "delegation-token");
    writer_int(http_writer(request), "expiration-time", expiry_time);
    return reply_once_stored(request, rm);
}

bool rest_delete_token(HttpRequest *request, void *context, GError **error)
{
    const ResourceManager *rm = context;
    const Pb__Token *token = token_of(request, error);
    Requester requester = requester_of(request);
    if (token == NULL || !issuer_cancel(rm->issuer, &requester, token, error)) {
        return refuse(error);
    }
    return reply_once_stored(request, rm);
}
