#include "auth/kerberos/login.h"

#include "os/net.h"

#include <string.h>

#define KINIT_HINT " (`kinit` gets a ticket)"

/* A service has the first three, and a user has `cache_name`. */
struct KerberosLogin {
    char *keytab_path;
    Keytab *keytab;
    Tickets *tickets;
    char *cache_name;
    char *principal;
};

/* Kerberos 5, and then SPNEGO. */
static gss_OID_desc MECHANISMS[] = {
    [KERBEROS_PLAIN] = {9, (void *)"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"},
    [KERBEROS_SPNEGO] = {6, (void *)"\x2b\x06\x01\x05\x05\x02"},
};

gss_OID mechanism_oid(KerberosMechanism mechanism)
{
    return &MECHANISMS[mechanism];
}

bool kerberos_is_enabled(const Conf *conf)
{
    return g_str_equal(conf_text(conf, SETTING_AUTHENTICATION), "kerberos");
}

/* ---- Principals ---- */

/* Where the second component begins, if it is _HOST. */
static const char *find_placeholder(const char *pattern)
{
    const char *slash = strchr(pattern, '/');
    bool is_there =
        slash != NULL && (g_str_has_prefix(slash, "/_HOST@") || g_str_equal(slash, "/_HOST"));
    return is_there ? slash + 1 : NULL;
}

char *kerberos_principal_at(const char *pattern, const char *host)
{
    const char *place = find_placeholder(pattern);
    if (place == NULL) {
        return g_strdup(pattern);
    }
    g_autofree char *lower = g_ascii_strdown(host, -1);
    return g_strdup_printf("%.*s%s%s", (int)(place - pattern), pattern, lower,
                           place + strlen("_HOST"));
}

static char *own_principal(const char *pattern, const char *host, GError **error)
{
    if (g_str_equal(pattern, EVERY_HTTP_PRINCIPAL)) {
        return g_strdup(pattern);
    }
    g_auto(krb5_context) library = library_open(error);
    if (library == NULL) {
        return NULL;
    }
    bool is_unnamed =
        host == NULL || *host == '\0' || g_str_equal(host, "0.0.0.0") || g_str_equal(host, "::");
    g_autofree char *name =
        is_unnamed && find_placeholder(pattern) != NULL ? net_local_hostname() : g_strdup(host);
    g_autofree char *text = kerberos_principal_at(pattern, name);
    krb5_principal principal = NULL;
    krb5_error_code cause = krb5_parse_name(library, text, &principal);
    if (cause != 0) {
        library_fail(error, ERROR_CONFIG, library, cause, "cannot use the principal \"%s\"", text);
        return NULL;
    }
    char *full = library_principal_text(library, principal);
    krb5_free_principal(library, principal);
    return full;
}

/* A server that names no realm is in that of its host, or else in the client's. */
static krb5_error_code parse_server(krb5_context library, const char *text,
                                    krb5_const_principal client, krb5_principal *server)
{
    krb5_error_code cause =
        krb5_parse_name_flags(library, text, KRB5_PRINCIPAL_PARSE_NO_DEF_REALM, server);
    if (cause != 0 || (*server)->realm.length > 0) {
        return cause;
    }
    const char *slash = strchr(text, '/');
    char **realms = NULL;
    bool is_mapped = slash != NULL && krb5_get_host_realm(library, slash + 1, &realms) == 0 &&
                     realms[0] != NULL && *realms[0] != '\0';
    g_autofree char *realm =
        is_mapped ? g_strdup(realms[0]) : g_strndup(client->realm.data, client->realm.length);
    krb5_free_host_realm(library, realms);
    return krb5_set_principal_realm(library, *server, realm);
}

/* ---- Making one ---- */

KerberosLogin *kerberos_login_from_keytab(const char *principal, const char *host,
                                          const char *keytab, GError **error)
{
    g_autoptr(KerberosLogin) login = g_atomic_rc_box_new0(KerberosLogin);
    login->keytab_path = g_canonicalize_filename(keytab, NULL);
    login->principal = own_principal(principal, host, error);
    if (login->principal == NULL) {
        return NULL;
    }
    login->keytab = keytab_read(login->keytab_path, login->principal, error);
    if (login->keytab == NULL) {
        return NULL;
    }
    login->tickets = tickets_new(login->keytab, login->principal);
    return g_steal_pointer(&login);
}

KerberosLogin *kerberos_login_from_settings(const Conf *conf, Setting principal, Setting keytab,
                                            const char *host, GError **error)
{
    Setting missing = *conf_text(conf, principal) == '\0' ? principal : keytab;
    if (*conf_text(conf, missing) == '\0') {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "%s is empty, and Kerberos needs it",
                    setting_name(missing));
        return NULL;
    }
    KerberosLogin *login = kerberos_login_from_keytab(conf_text(conf, principal), host,
                                                      conf_text(conf, keytab), error);
    if (login == NULL) {
        g_prefix_error(error, "%s and %s: ", setting_name(principal), setting_name(keytab));
    }
    return login;
}

KerberosLogin *kerberos_login_from_cache(GError **error)
{
    g_auto(krb5_context) library = library_open(error);
    if (library == NULL) {
        return NULL;
    }
    g_autoptr(KerberosLogin) login = g_atomic_rc_box_new0(KerberosLogin);
    krb5_ccache cache = NULL;
    krb5_principal principal = NULL;
    krb5_error_code cause = krb5_cc_default(library, &cache);
    if (cause == 0) {
        login->cache_name = g_strconcat(krb5_cc_get_type(library, cache), ":",
                                        krb5_cc_get_name(library, cache), NULL);
        cause = krb5_cc_get_principal(library, cache, &principal);
        krb5_cc_close(library, cache);
    }
    if (cause != 0) {
        library_fail(error, ERROR_DENIED, library, cause, "you have no Kerberos login" KINIT_HINT);
        return NULL;
    }
    login->principal = library_principal_text(library, principal);
    krb5_free_principal(library, principal);
    return g_steal_pointer(&login);
}

KerberosLogin *kerberos_login_ref(KerberosLogin *login)
{
    return g_atomic_rc_box_acquire(login);
}

static void clear(void *data)
{
    KerberosLogin *login = data;
    tickets_free(login->tickets);
    keytab_unref(login->keytab);
    g_free(login->keytab_path);
    g_free(login->cache_name);
    g_free(login->principal);
}

void kerberos_login_unref(KerberosLogin *login)
{
    if (login != NULL) {
        g_atomic_rc_box_release_full(login, clear);
    }
}

const char *kerberos_login_principal(const KerberosLogin *login)
{
    return login->principal;
}

const char *kerberos_login_keytab(const KerberosLogin *login)
{
    return login->keytab_path;
}

/* ---- Using it ---- */

static gss_cred_id_t acquire(KerberosMechanism mechanism, gss_cred_usage_t usage,
                             const gss_key_value_set_desc *store, GError **error)
{
    gss_OID_set_desc only_kerberos = {1, MECHANISMS};
    gss_OID_set_desc wanted = {mechanism == KERBEROS_SPNEGO ? 2 : 1, MECHANISMS};
    gss_cred_id_t credential = GSS_C_NO_CREDENTIAL;
    OM_uint32 minor = 0;
    OM_uint32 major = gss_acquire_cred_from(&minor, GSS_C_NO_NAME, GSS_C_INDEFINITE, &wanted, usage,
                                            store, &credential, NULL, NULL);
    if (major == GSS_S_COMPLETE && mechanism == KERBEROS_SPNEGO) {
        /* Or SPNEGO would offer NTLM too, and IAKERB, with which a peer can make us call a KDC. */
        major = gss_set_neg_mechs(&minor, credential, &only_kerberos);
    }
    if (major != GSS_S_COMPLETE) {
        library_fail_gss(error, ERROR_CONFIG, major, minor, "cannot use the Kerberos login");
        gss_release_cred(&minor, &credential);
    }
    return credential;
}

gss_cred_id_t login_accept(KerberosLogin *login, KerberosMechanism mechanism, GError **error)
{
    if (login->keytab == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "accepting Kerberos logins needs a keytab");
        return NULL;
    }
    g_auto(krb5_context) library = library_open(error);
    if (library == NULL) {
        return NULL;
    }
    krb5_keytab keys = keytab_open(login->keytab, library);
    char name[MAX_KEYTAB_NAME_LEN] = "";
    krb5_kt_get_name(library, keys, name, sizeof name);
    /* The replay cache is named, so that nothing in the environment can turn it off. */
    gss_key_value_element_desc elements[] = {{"keytab", name}, {"rcache", "dfl:"}};
    gss_key_value_set_desc store = {G_N_ELEMENTS(elements), elements};
    gss_cred_id_t credential = acquire(mechanism, GSS_C_ACCEPT, &store, error);
    krb5_kt_close(library, keys);
    return credential;
}

/* NULL on failure. It is valid as long as the login and `*cache`. */
static const char *cache_name(KerberosLogin *login, TicketCache **cache, GError **error)
{
    if (login->tickets == NULL) {
        return login->cache_name;
    }
    *cache = tickets_get(login->tickets, error);
    return *cache != NULL ? ticket_cache_name(*cache) : NULL;
}

/* GSSAPI would get it too, but does not tell a silent KDC from one that refuses. */
static krb5_error_code get_ticket(krb5_context library, krb5_ccache cache, char **server)
{
    krb5_creds wanted = {0};
    krb5_error_code cause = krb5_cc_get_principal(library, cache, &wanted.client);
    if (cause == 0) {
        cause = parse_server(library, *server, wanted.client, &wanted.server);
    }
    if (cause == 0) {
        g_free(*server);
        *server = library_principal_text(library, wanted.server);
        krb5_creds *ticket = NULL;
        cause = krb5_get_credentials(library, 0, cache, &wanted, &ticket);
        krb5_free_creds(library, ticket);
    }
    krb5_free_cred_contents(library, &wanted);
    return cause;
}

gss_cred_id_t login_initiate(KerberosLogin *login, KerberosMechanism mechanism, char **server,
                             TicketCache **cache, GError **error)
{
    const char *name = cache_name(login, cache, error);
    g_auto(krb5_context) library = name != NULL ? library_open(error) : NULL;
    if (library == NULL) {
        return NULL;
    }
    krb5_ccache handle = NULL;
    krb5_error_code cause = krb5_cc_resolve(library, name, &handle);
    if (cause == 0) {
        cause = get_ticket(library, handle, server);
        krb5_cc_close(library, handle);
    }
    if (cause != 0) {
        bool is_over = cause == KRB5KRB_AP_ERR_TKT_EXPIRED || cause == KRB5_CC_NOTFOUND ||
                       cause == KRB5_FCC_NOFILE;
        library_fail(error, ERROR_DENIED, library, cause, "%s gets no ticket for %.300s%s",
                     login->principal, *server,
                     is_over && login->tickets == NULL ? KINIT_HINT : "");
        return NULL;
    }
    gss_key_value_element_desc element = {"ccache", name};
    return acquire(mechanism, GSS_C_INITIATE, &(gss_key_value_set_desc){1, &element}, error);
}

void login_doubt(KerberosLogin *login)
{
    if (login->tickets != NULL) {
        tickets_doubt(login->tickets);
    }
}

static krb5_error_code copy_cache(krb5_context library, krb5_ccache from, const char *name)
{
    krb5_principal principal = NULL;
    krb5_ccache to = NULL;
    krb5_error_code cause = krb5_cc_get_principal(library, from, &principal);
    if (cause == 0) {
        cause = krb5_cc_resolve(library, name, &to);
    }
    if (cause == 0) {
        cause = krb5_cc_initialize(library, to, principal); /* a new file, for its owner alone */
        cause = cause != 0 ? cause : krb5_cc_copy_creds(library, from, to);
        krb5_cc_close(library, to);
    }
    krb5_free_principal(library, principal);
    return cause;
}

bool kerberos_login_export(KerberosLogin *login, const char *path, GError **error)
{
    g_autoptr(TicketCache) cache = NULL;
    const char *name = cache_name(login, &cache, error);
    g_auto(krb5_context) library = name != NULL ? library_open(error) : NULL;
    if (library == NULL) {
        return false;
    }
    g_autofree char *target = g_strconcat("FILE:", path, NULL);
    krb5_ccache handle = NULL;
    krb5_error_code cause = krb5_cc_resolve(library, name, &handle);
    if (cause == 0) {
        cause = copy_cache(library, handle, target);
        krb5_cc_close(library, handle);
    }
    return cause == 0 ||
           library_fail(error, ERROR_SYSTEM, library, cause, "cannot write the ticket of %s to %s",
                        login->principal, path);
}
