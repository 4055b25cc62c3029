/* The first half of the gate: who the caller is. The second, in router.c, is what it may do. */
#include "auth/user_name.h"
#include "http/cookie.h"
#include "http/guard_parts.h"
#include "http/internal.h"
#include "os/clock.h"
#include "os/refusals.h"

#include <string.h>

#define DEFAULT_STATIC_USER "dr.who"

static bool is_guarded_by(const HttpRequest *request, Callers callers)
{
    const HttpGuard *guard = request->service->guard;
    return (guard != NULL ? guard->callers : CALLERS_NAME_THEMSELVES) == callers;
}

/* Outcomes */

static void log_cause(const HttpRequest *request, const GError *error)
{
    log_refusal(request->peer, "Refusing the HTTP credentials of %s: %s", request->peer,
                error->message);
}

static void refuse(HttpRequest *request, const GError *error)
{
    log_cause(request, error);
    /* Too many logins at once, or trouble with our own keytab, is not the caller's fault. */
    bool is_callers = error_code(error) != ERROR_LIMIT && error_code(error) != ERROR_CONFIG &&
                      error_code(error) != ERROR_UNREACHABLE;
    http_reply_error_as(request, is_callers ? STATUS_FORBIDDEN : STATUS_UNAVAILABLE, error);
}

static void challenge(HttpRequest *request, const char *scheme, const char *advice)
{
    g_autoptr(GError) error =
        g_error_new(WEFT_ERROR, ERROR_DENIED, "Authentication required: %s", advice);
    http_set_header(request, "WWW-Authenticate", scheme);
    http_reply_error_as(request, STATUS_UNAUTHORIZED, error);
}

static bool set_user(HttpRequest *request, const char *name, const char *what, GError **error)
{
    g_autofree char *user = user_name_shorten(name, what, ERROR_INVALID, error);
    if (user != NULL) {
        request->user = arena_strdup(request->arena, user);
    }
    return user != NULL;
}

static bool set_principal(HttpRequest *request, const char *principal, GError **error)
{
    g_autofree char *user = name_rules_apply(request->service->guard->names, principal, error);
    if (user != NULL) {
        request->user = arena_strdup(request->arena, user);
        request->principal = arena_strdup(request->arena, principal);
    }
    return user != NULL;
}

/* As in Hadoop, this name alone may be written in any letter case. */
static const char *find_do_as(const HttpRequest *request)
{
    for (guint i = 0; i < request->query->len; i++) {
        const Parameter *parameter = &g_array_index(request->query, Parameter, i);
        if (g_ascii_strcasecmp(parameter->name, "doAs") == 0) {
            return parameter->value;
        }
    }
    return NULL;
}

/* Whether the caller may act for the other is asked once that one's groups are known. */
static void enter(HttpRequest *request, HttpLogin login)
{
    const HttpGuard *guard = request->service->guard;
    bool may_ask = guard != NULL && guard->takes_do_as &&
                   (login == HTTP_LOGIN_SIMPLE || login == HTTP_LOGIN_KERBEROS);
    const char *other = may_ask ? find_do_as(request) : NULL;
    request->login = login;
    if (login == HTTP_LOGIN_KERBEROS || login == HTTP_LOGIN_TOKEN) {
        seat_name_user(server_seat(request), request->user);
    }
    if (other != NULL && !g_str_equal(other, request->user)) {
        g_autoptr(GError) error = NULL;
        request->real_user = request->user;
        if (!set_user(request, other, "doAs", &error)) {
            http_reply_error(request, error);
            return;
        }
    }
    router_admit(request);
}

/* The cookie */

static const char *expiry_attribute(HttpRequest *request, int64_t time)
{
    g_autoptr(GDateTime) end = g_date_time_new_from_unix_utc(time / 1000);
    g_autofree char *text =
        end != NULL ? g_date_time_format(end, "%a, %d-%b-%Y %H:%M:%S GMT") : NULL;
    return text != NULL ? arena_printf(request->arena, "; Expires=%s", text) : "";
}

static void give_cookie(HttpRequest *request, int64_t end_time)
{
    const HttpGuard *guard = request->service->guard;
    Arena *arena = request->arena;
    int64_t idle_ms = conf_int(guard->conf, SETTING_HTTP_COOKIE_IDLE_SECS) * 1000;
    CookieClaims claims = {request->user, http_principal(request), guard->cookie_type,
                           idle_ms > 0 ? clock_wall_ms() + idle_ms : COOKIE_NEVER, end_time};
    const char *value = cookie_sign(guard->cookie_key, &claims, arena);
    if (value == NULL) {
        return;
    }
    const char *domain = conf_text(guard->conf, SETTING_HTTP_COOKIE_DOMAIN);
    bool persists = conf_bool(guard->conf, SETTING_HTTP_COOKIE_PERSISTS);
    http_set_header(request, "Set-Cookie",
                    arena_printf(arena, AUTH_COOKIE "=\"%s\"; Path=/%s%.*s%s%s; HttpOnly", value,
                                 *domain != '\0' ? "; Domain=" : "", (int)strcspn(domain, "\r\n"),
                                 domain, persists ? expiry_attribute(request, end_time) : "",
                                 guard->tls != NULL ? "; Secure" : ""));
}

static void give_new_cookie(HttpRequest *request)
{
    const HttpGuard *guard = request->service->guard;
    /* Hadoop's clients name their user once, in OPTIONS, and from then on send only the cookie. */
    if (guard != NULL && (guard->always_gives_cookie || request_only_logs_in(request))) {
        give_cookie(request,
                    clock_wall_ms() + conf_int(guard->conf, SETTING_HTTP_COOKIE_SECS) * 1000);
    }
}

static bool read_cookie(HttpRequest *request, const char *value, CookieClaims *claims,
                        GError **error)
{
    const HttpGuard *guard = request->service->guard;
    if (!cookie_verify(guard->cookie_key, value, clock_wall_ms(), request->arena, claims, error)) {
        return false;
    }
    bool is_kerberos = guard->callers == CALLERS_USE_SPNEGO;
    const char *type = is_kerberos ? "kerberos" : "simple";
    if (!g_str_equal(claims->type, type) &&
        !g_str_equal(claims->type, arena_printf(request->arena, "%s-dt", type))) {
        return fail(error, ERROR_DENIED, "the cookie was not given for a %s login", type);
    }
    /* This daemon's own rules name the user, whichever has signed. */
    return is_kerberos ? set_principal(request, claims->principal, error)
                       : set_user(request, claims->user, "the cookie's user", error);
}

/* A cookie that does not hold is passed over, so that its bearer can log in again. */
static bool take_cookie(HttpRequest *request)
{
    const HttpGuard *guard = request->service->guard;
    const char *value = cookie_find(http_header(request, "Cookie"), AUTH_COOKIE, request->arena);
    if (guard == NULL || value == NULL || *value == '\0') {
        return false;
    }
    g_autoptr(GError) error = NULL;
    CookieClaims claims;
    if (!read_cookie(request, value, &claims, &error)) {
        log_cause(request, error);
        return false;
    }
    if (conf_int(guard->conf, SETTING_HTTP_COOKIE_IDLE_SECS) > 0) {
        give_cookie(request, claims.end_time);
    }
    return true;
}

/* A name alone */

static const char *name_kept_for_page(HttpRequest *request)
{
    const char *below = request->service->user_cookie_below;
    return below != NULL && g_str_has_prefix(request->target, below)
               ? cookie_find(http_header(request, "Cookie"), HTTP_USER_COOKIE, request->arena)
               : NULL;
}

static bool take_name(HttpRequest *request, bool *is_named, GError **error)
{
    const char *name = http_query(request, "user.name");
    const char *kept = name == NULL ? name_kept_for_page(request) : NULL;
    *is_named = name != NULL || kept != NULL;
    if (kept != NULL) {
        return request_unescape(request, kept, false, &name, error) &&
               set_user(request, name, "user.name", error);
    }
    if (name != NULL) {
        if (!set_user(request, name, "user.name", error)) {
            return false;
        }
        give_new_cookie(request);
    }
    return true;
}

static void log_in_by_name(HttpRequest *request)
{
    const HttpGuard *guard = request->service->guard;
    g_autoptr(GError) error = NULL;
    bool is_named = false;
    if (!take_name(request, &is_named, &error)) {
        http_reply_error(request, error);
    } else if (is_named || take_cookie(request)) {
        enter(request, HTTP_LOGIN_SIMPLE);
    } else if (guard == NULL || conf_bool(guard->conf, SETTING_HTTP_ANONYMOUS)) {
        enter(request, HTTP_LOGIN_NONE);
    } else {
        challenge(request, "PseudoAuth", "add the parameter user.name");
    }
}

/* Delegation tokens */

static const char *find_token(const HttpRequest *request)
{
    static const char *const HEADERS[] = {"X-Hadoop-Delegation-Token",
                                          "Hadoop-YARN-Auth-Delegation-Token"};
    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++) {
        const char *token = http_header(request, HEADERS[i]);
        if (token != NULL && *token != '\0') {
            return token;
        }
    }
    return http_query(request, "delegation");
}

/* It earns no cookie, which would outlast the token's cancelling. */
static void log_in_by_token(HttpRequest *request, const char *token)
{
    const HttpService *service = request->service;
    g_autoptr(GError) error = NULL;
    const char *owner = service->find_token_owner(request, token, service->context, &error);
    if (owner != NULL && set_principal(request, owner, &error)) {
        enter(request, HTTP_LOGIN_TOKEN);
    } else if (error_code(error) == ERROR_STANDBY) {
        service->send_on(request, service->context);
    } else {
        refuse(request, error);
    }
}

/* SPNEGO */

/* Kerberos needs one step. An exchange of several would have to be tied to a connection. */
static bool finish_spnego(HttpRequest *request, GError **error)
{
    return kerberos_context_is_established(request->exchange)
               ? set_principal(request, kerberos_context_peer(request->exchange), error)
               : fail(error, ERROR_DENIED, "the first token of Negotiate is not Kerberos's");
}

static void on_step(Blob proof, const GError *failure, void *data)
{
    HttpRequest *request = data;
    g_autoptr(GError) error = NULL;
    if (failure != NULL || !finish_spnego(request, &error)) {
        refuse(request, failure != NULL ? failure : error);
        return;
    }
    if (proof.len > 0) {
        g_autofree char *text = g_base64_encode(proof.data, proof.len);
        http_set_header(request, "WWW-Authenticate",
                        arena_printf(request->arena, NEGOTIATE " %s", text));
    }
    login_end(request);
    give_new_cookie(request);
    enter(request, HTTP_LOGIN_KERBEROS);
}

static void check_offer(void *data)
{
    HttpRequest *request = data;
    size_t size = 0;
    g_autofree uint8_t *token =
        g_base64_decode(http_header(request, "Authorization") + sizeof NEGOTIATE, &size);
    kerberos_context_step(request->exchange, request->loop, blob_of(token, size), on_step, request);
}

static void begin_spnego(HttpRequest *request)
{
    request->exchange = kerberos_context_acceptor(request->service->guard->login, KERBEROS_SPNEGO);
    turnstile_join(server_logins(request), &request->at_logins, request->peer, check_offer,
                   request);
}

void login_end(HttpRequest *request)
{
    g_clear_pointer(&request->exchange, kerberos_context_free);
    turnstile_leave(&request->at_logins);
}

static bool asks_for_open_path(const HttpRequest *request)
{
    g_autofree char *path = g_strndup(request->target, strcspn(request->target, "?"));
    return g_strv_contains(conf_list(request->service->guard->conf, SETTING_HTTP_OPEN_PATHS), path);
}

static void log_in_by_kerberos(HttpRequest *request)
{
    const char *token = request->service->guard->takes_tokens ? find_token(request) : NULL;
    const char *offer = http_header(request, "Authorization");
    if (token != NULL) {
        log_in_by_token(request, token);
    } else if (take_cookie(request)) {
        enter(request, HTTP_LOGIN_KERBEROS);
    } else if (offer != NULL && g_ascii_strncasecmp(offer, NEGOTIATE " ", sizeof NEGOTIATE) == 0) {
        begin_spnego(request);
    } else if (asks_for_open_path(request)) {
        enter(request, HTTP_LOGIN_NONE);
    } else {
        challenge(request, NEGOTIATE, "get a ticket with kinit, and use SPNEGO");
    }
}

void login_begin(HttpRequest *request)
{
    const char *static_user = request->service->static_user;
    request->user =
        arena_strdup(request->arena, static_user != NULL ? static_user : DEFAULT_STATIC_USER);
    if (is_guarded_by(request, CALLERS_NAME_THEMSELVES)) {
        log_in_by_name(request);
    } else if (is_guarded_by(request, CALLERS_USE_SPNEGO)) {
        log_in_by_kerberos(request);
    } else {
        enter(request, HTTP_LOGIN_NONE);
    }
}

bool login_check_may_change(const HttpRequest *request, GError **error)
{
    return request->login != HTTP_LOGIN_NONE || is_guarded_by(request, CALLERS_NAME_THEMSELVES) ||
           fail(error, ERROR_DENIED,
                "The default static user cannot carry out this operation: see %s",
                setting_name(SETTING_HTTP_AUTHENTICATION));
}
