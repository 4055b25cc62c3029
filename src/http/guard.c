#include "auth/random.h"
#include "conf/file.h"
#include "conf/web.h"
#include "http/cookie.h"
#include "http/guard_parts.h"

#include <openssl/crypto.h>
#include <string.h>

#define PLAIN_FILTER "org.apache.hadoop.security.AuthenticationFilterInitializer"
#define PROXY_USER_FILTER \
    "org.apache.hadoop.security.authentication.server.ProxyUserAuthenticationFilterInitializer"
#define TOKEN_FILTER "org.apache.hadoop.yarn.server.security.http.RMAuthenticationFilterInitializer"
#define HEADER_PREFIX "hadoop.http.header."
#define OWN_RULES_SETTING "hadoop.http.authentication.kerberos.name.rules"

enum {
    MAX_SECRET_BYTES = 1024 * 1024,
    DRAWN_SECRET_BYTES = 32,
};

void http_guard_free(HttpGuard *guard)
{
    if (guard == NULL) {
        return;
    }
    g_clear_pointer(&guard->csrf_browsers, g_regex_unref);
    g_ptr_array_unref(guard->headers);
    g_bytes_unref(guard->cookie_key);
    name_rules_free(guard->names);
    kerberos_login_unref(guard->login);
    tls_free(guard->tls);
    conf_unref(guard->conf);
    g_free(guard);
}

bool http_guard_demands_spnego(const HttpGuard *guard)
{
    return guard->callers == CALLERS_USE_SPNEGO;
}

bool http_guard_takes_do_as(const HttpGuard *guard)
{
    return guard->takes_do_as;
}

static bool asks_for_spnego(const Conf *conf)
{
    return g_ascii_strcasecmp(conf_text(conf, SETTING_HTTP_AUTHENTICATION), "kerberos") == 0;
}

static bool has_filter(const Conf *conf, const char *filter)
{
    return g_strv_contains(conf_list(conf, SETTING_HTTP_FILTERS), filter);
}

/* Hadoop's daemons tell by the cookie's type whether the filter that made it takes tokens. */
static void choose_ways(HttpGuard *guard, Role role)
{
    const Conf *conf = guard->conf;
    bool is_manager = role == ROLE_RESOURCEMANAGER;
    bool has_login_filter = has_filter(conf, PLAIN_FILTER) || has_filter(conf, PROXY_USER_FILTER);
    bool has_token_filter = is_manager && has_filter(conf, TOKEN_FILTER);
    if (asks_for_spnego(conf)) {
        guard->callers = CALLERS_USE_SPNEGO;
        guard->takes_tokens =
            kerberos_is_enabled(conf) &&
            (has_token_filter || (is_manager && conf_bool(conf, SETTING_HTTP_TAKES_TOKENS)));
        guard->cookie_type = guard->takes_tokens ? "kerberos-dt" : "kerberos";
    } else {
        guard->callers = kerberos_is_enabled(conf) ? CALLERS_STAY_NOBODY : CALLERS_NAME_THEMSELVES;
        guard->cookie_type = is_manager && !has_login_filter ? "simple-dt" : "simple";
    }
    guard->takes_do_as =
        guard->takes_tokens || has_token_filter || has_filter(conf, PROXY_USER_FILTER);
    guard->always_gives_cookie = guard->callers == CALLERS_USE_SPNEGO || has_login_filter ||
                                 has_token_filter || !conf_bool(conf, SETTING_HTTP_ANONYMOUS);
}

static bool check_someone_may_enter(const HttpGuard *guard, GError **error)
{
    return guard->callers != CALLERS_STAY_NOBODY ||
           conf_bool(guard->conf, SETTING_HTTP_ANONYMOUS) ||
           fail(error, ERROR_CONFIG,
                "%s: nobody could call, since user.name does not count under Kerberos: set %s to "
                "kerberos",
                setting_name(SETTING_HTTP_ANONYMOUS), setting_name(SETTING_HTTP_AUTHENTICATION));
}

static bool check_one_set_of_rules(const Conf *conf, GError **error)
{
    g_autofree char *rules = conf_lookup(conf, OWN_RULES_SETTING);
    return rules == NULL || *g_strstrip(rules) == '\0' ||
           g_str_equal(rules, conf_text(conf, SETTING_NAME_RULES)) ||
           fail(error, ERROR_CONFIG,
                OWN_RULES_SETTING " is not supported: Weft names every principal by %s",
                setting_name(SETTING_NAME_RULES));
}

static bool prepare_spnego(HttpGuard *guard, const char *host, GError **error)
{
    if (guard->callers != CALLERS_USE_SPNEGO) {
        return true;
    }
    if (!check_one_set_of_rules(guard->conf, error)) {
        return false;
    }
    guard->login = kerberos_login_from_settings(guard->conf, SETTING_HTTP_PRINCIPAL,
                                                SETTING_HTTP_KEYTAB, host, error);
    guard->names = guard->login != NULL ? name_rules_from_conf(guard->conf, error) : NULL;
    return guard->names != NULL;
}

/* Leaves *key as it is where the secret is meant to be drawn. */
static bool read_secret(const Conf *conf, GBytes **key, GError **error)
{
    const char *source = conf_text(conf, SETTING_HTTP_SECRET_SOURCE);
    const char *path = conf_text(conf, SETTING_HTTP_SECRET_FILE);
    if (!g_str_equal(source, "file")) {
        return g_str_equal(source, "random") ||
               fail(error, ERROR_CONFIG, "%s: \"%.200s\" is not supported: use file or random",
                    setting_name(SETTING_HTTP_SECRET_SOURCE), source);
    }
    if (!conf_is_set(conf, SETTING_HTTP_SECRET_FILE) && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        return true;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) secret = file_read_whole(path, MAX_SECRET_BYTES, &cause);
    if (secret == NULL || secret->len == 0) {
        return fail(error, ERROR_CONFIG, "%s: %s: %s", setting_name(SETTING_HTTP_SECRET_FILE), path,
                    secret == NULL ? cause->message : "it is empty");
    }
    *key = cookie_key_of(secret->str, secret->len);
    OPENSSL_cleanse(secret->str, secret->len);
    return true;
}

void http_guard_check(const Conf *conf, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) key = NULL;
    if (!asks_for_spnego(conf) && !read_secret(conf, &key, &error)) {
        findings_add(findings, FINDING_WARNING, (Origin){0},
                     "%s; each daemon signs the cookie " AUTH_COOKIE " with a secret of its own",
                     error->message);
    }
}

/* A cookie that only repeats what anyone may claim is no reason not to start. */
static bool choose_secret(HttpGuard *guard, GError **error)
{
    bool is_needed = guard->callers == CALLERS_USE_SPNEGO;
    if (!read_secret(guard->conf, &guard->cookie_key, is_needed ? error : NULL) && is_needed) {
        return false;
    }
    if (guard->cookie_key == NULL) {
        uint8_t drawn[DRAWN_SECRET_BYTES];
        random_fill(drawn, sizeof drawn);
        guard->cookie_key = g_bytes_new(drawn, sizeof drawn);
    }
    return true;
}

static bool prepare_csrf(HttpGuard *guard, Role role, GError **error)
{
    const Conf *conf = guard->conf;
    bool is_manager = role == ROLE_RESOURCEMANAGER;
    if (!conf_bool(conf, is_manager ? SETTING_RM_CSRF : SETTING_NM_CSRF)) {
        return true;
    }
    Setting browsers = is_manager ? SETTING_RM_CSRF_BROWSERS : SETTING_NM_CSRF_BROWSERS;
    g_autofree char *any = g_strjoinv("|", (char **)conf_list(conf, browsers));
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", any);
    guard->csrf_browsers = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    guard->csrf_header =
        conf_text(conf, is_manager ? SETTING_RM_CSRF_HEADER : SETTING_NM_CSRF_HEADER);
    guard->csrf_free_methods =
        conf_list(conf, is_manager ? SETTING_RM_CSRF_FREE_METHODS : SETTING_NM_CSRF_FREE_METHODS);
    return guard->csrf_browsers != NULL ||
           fail(error, ERROR_CONFIG, "%s has an item that is no regular expression",
                setting_name(browsers));
}

static bool names_header(const char *setting)
{
    return g_str_has_prefix(setting, HEADER_PREFIX) &&
           g_regex_match_simple("^[\\w-]+\\z", setting + strlen(HEADER_PREFIX), G_REGEX_RAW, 0);
}

/* A long value, such as a content policy, is often typed over several lines. */
static GPtrArray *read_headers(const Conf *conf)
{
    GPtrArray *headers = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) all = properties_list(conf_site_properties(conf));
    for (guint i = 0; i < all->len; i++) {
        const char *name = ((const Property *)all->pdata[i])->name;
        char *value = names_header(name) ? conf_lookup(conf, name) : NULL;
        if (value != NULL) {
            g_ptr_array_add(headers, g_strdup(name + strlen(HEADER_PREFIX)));
            g_ptr_array_add(headers, g_strstrip(g_strdelimit(value, "\r\n", ' ')));
        }
    }
    return headers;
}

static bool prepare_tls(HttpGuard *guard, GError **error)
{
    return !conf_is_https(guard->conf) ||
           (guard->tls = tls_for_server(guard->conf, SETTING_TLS_SERVER_NEEDS_CERTIFICATE, error));
}

HttpGuard *http_guard_new(Conf *conf, Role role, const char *host, GError **error)
{
    g_autoptr(HttpGuard) guard = g_new0(HttpGuard, 1);
    guard->conf = conf_ref(conf);
    guard->headers = read_headers(conf);
    choose_ways(guard, role);
    return check_someone_may_enter(guard, error) && prepare_tls(guard, error) &&
                   prepare_spnego(guard, host, error) && choose_secret(guard, error) &&
                   prepare_csrf(guard, role, error)
               ? g_steal_pointer(&guard)
               : NULL;
}
