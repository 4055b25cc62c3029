#include "http/tls.h"

#include "auth/password.h"
#include "http/keystore.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

/* For TLS 1.2. A server chooses from the first, unless it is given a list. */
#define BEST_CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"
#define SOUND_CIPHERS "HIGH:!aNULL:!PSK:!SRP"

enum {
    MAX_HELLO_BYTES = 16 * 1024, /* a session keeps several times its hello */
    SESSION_BYTES = 64 * 1024,
    HANDSHAKE_BYTES = 256 * 1024, /* room is made for a hello's claimed size before it has come */
};

struct Tls {
    SSL_CTX *context;
    bool excuses_loopback; /* from the check of the host's name */
    bool excuses_all;
};

typedef struct {
    TlsSide side;
    Setting file;
    Setting password;
    Setting key_password;
} StoreSettings;

static const StoreSettings KEYS[] = {
    {TLS_SERVER, SETTING_TLS_SERVER_KEYS, SETTING_TLS_SERVER_KEYS_PASSWORD,
     SETTING_TLS_SERVER_KEY_PASSWORD},
    {TLS_CLIENT, SETTING_TLS_CLIENT_KEYS, SETTING_TLS_CLIENT_KEYS_PASSWORD,
     SETTING_TLS_CLIENT_KEY_PASSWORD},
};

static const StoreSettings TRUST[] = {
    {TLS_SERVER, SETTING_TLS_SERVER_TRUST, SETTING_TLS_SERVER_TRUST_PASSWORD,
     SETTING_TLS_SERVER_TRUST_PASSWORD},
    {TLS_CLIENT, SETTING_TLS_CLIENT_TRUST, SETTING_TLS_CLIENT_TRUST_PASSWORD,
     SETTING_TLS_CLIENT_TRUST_PASSWORD},
};

void tls_free(Tls *tls)
{
    if (tls != NULL) {
        SSL_CTX_free(tls->context);
        g_free(tls);
    }
}

/* Keys and trust */

static bool find_password(const Conf *conf, TlsSide side, Setting setting, char **password,
                          GError **error)
{
    g_autofree char *providers =
        conf_lookup_tls(conf, side, setting_name(SETTING_CREDENTIAL_PROVIDERS));
    const char *clear_text = conf_is_set(conf, setting) ? conf_text(conf, setting) : NULL;
    return password_find_in(conf, providers, setting_name(setting), clear_text, password, error);
}

static Keystore *open_store(const Conf *conf, const StoreSettings *settings, GError **error)
{
    const char *path = conf_text(conf, settings->file);
    char *password = NULL;
    char *key_password = NULL;
    Keystore *store = NULL;
    if (*path == '\0') {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "it is not set, and TLS needs it: see %s",
                    conf_text(conf, settings->side == TLS_SERVER ? SETTING_TLS_SERVER_FILE
                                                                 : SETTING_TLS_CLIENT_FILE));
    } else if (find_password(conf, settings->side, settings->password, &password, error) &&
               (settings->key_password == settings->password ||
                find_password(conf, settings->side, settings->key_password, &key_password,
                              error))) {
        const char *first = password != NULL ? password : "";
        store = keystore_read(path, first, key_password != NULL ? key_password : first, error);
    }
    password_free(key_password);
    password_free(password);
    if (store == NULL) {
        g_prefix_error(error, "%s: ", setting_name(settings->file));
    }
    return store;
}

static bool use_keys(SSL_CTX *context, const Conf *conf, TlsSide side, GError **error)
{
    g_autoptr(Keystore) store = open_store(conf, &KEYS[side], error);
    if (store == NULL) {
        return false;
    }
    X509 *own = sk_X509_shift(store->certificates);
    bool is_taken = store->key != NULL &&
                    SSL_CTX_use_cert_and_key(context, own, store->key, store->certificates, true);
    X509_free(own);
    if (is_taken) {
        return true;
    }
    const char *cause = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return fail(error, ERROR_CONFIG, "%s: %s: %s", setting_name(KEYS[side].file),
                conf_text(conf, KEYS[side].file),
                store->key != NULL && cause != NULL ? cause : "it has no private key");
}

/* Kept apart from OpenSSL's own verdict, which libevent wipes as the connection fails. */
static int note_verdict(int is_good, X509_STORE_CTX *check)
{
    if (!is_good) {
        SSL *session = X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx());
        SSL_set_app_data(session,
                         (char *)X509_verify_cert_error_string(X509_STORE_CTX_get_error(check)));
    }
    return is_good;
}

static bool verify_peers(SSL_CTX *context, const Conf *conf, TlsSide side, GError **error)
{
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, note_verdict);
    if (side == TLS_CLIENT && *conf_text(conf, SETTING_TLS_CLIENT_TRUST) == '\0') {
        SSL_CTX_set_default_verify_paths(context);
        return true;
    }
    g_autoptr(Keystore) store = open_store(conf, &TRUST[side], error);
    if (store == NULL) {
        return false;
    }
    X509_STORE *trusted = SSL_CTX_get_cert_store(context);
    /* As in Java, each certificate there is trusted, whoever has signed it. */
    X509_STORE_set_flags(trusted, X509_V_FLAG_PARTIAL_CHAIN);
    for (int i = 0; i < sk_X509_num(store->certificates); i++) {
        X509_STORE_add_cert(trusted, sk_X509_value(store->certificates, i));
    }
    return true;
}

/* Ciphers */

static bool is_listed(const Conf *conf, Setting setting, const char *suite, bool *is_there,
                      GError **error)
{
    *is_there = false;
    for (const char *const *item = conf_list(conf, setting); *item != NULL; item++) {
        g_autofree char *whole = g_strdup_printf("^(?:%s)$", *item);
        g_autoptr(GRegex) pattern = g_regex_new(whole, 0, 0, NULL);
        if (pattern == NULL) {
            return fail(error, ERROR_CONFIG, "%s: \"%.200s\" is no name and no regular expression",
                        setting_name(setting), *item);
        }
        *is_there = *is_there || g_regex_match(pattern, suite, 0, NULL);
    }
    return true;
}

/* OpenSSL keeps one list for TLS 1.3, and one for the versions before. */
static bool sift_ciphers(const SSL_CTX *context, const Conf *conf, GString *newer, GString *older,
                         GError **error)
{
    bool includes_all = conf_list(conf, SETTING_TLS_INCLUDED_CIPHERS)[0] == NULL;
    STACK_OF(SSL_CIPHER) *known = SSL_CTX_get_ciphers(context);
    for (int i = 0; i < sk_SSL_CIPHER_num(known); i++) {
        const SSL_CIPHER *cipher = sk_SSL_CIPHER_value(known, i);
        const char *name = SSL_CIPHER_standard_name(cipher);
        bool is_included = false;
        bool is_excluded = false;
        if (!is_listed(conf, SETTING_TLS_INCLUDED_CIPHERS, name, &is_included, error) ||
            !is_listed(conf, SETTING_TLS_EXCLUDED_CIPHERS, name, &is_excluded, error)) {
            return false;
        }
        if ((includes_all || is_included) && !is_excluded) {
            GString *list = SSL_CIPHER_get_kx_nid(cipher) == NID_kx_any ? newer : older;
            g_string_append_printf(list, "%s%s", list->len > 0 ? ":" : "",
                                   SSL_CIPHER_get_name(cipher));
        }
    }
    return true;
}

static bool has_a_version(const SSL_CTX *context)
{
    uint64_t neither = SSL_OP_NO_TLSv1_2 | SSL_OP_NO_TLSv1_3;
    return (SSL_CTX_get_options(context) & neither) != neither;
}

static bool choose_ciphers(SSL_CTX *context, const Conf *conf, GError **error)
{
    if (conf_list(conf, SETTING_TLS_INCLUDED_CIPHERS)[0] == NULL) {
        SSL_CTX_set_cipher_list(context, BEST_CIPHERS);
    }
    g_autoptr(GString) newer = g_string_new(NULL);
    g_autoptr(GString) older = g_string_new(NULL);
    if (!sift_ciphers(context, conf, newer, older, error)) {
        return false;
    }
    if (newer->len == 0 || !SSL_CTX_set_ciphersuites(context, newer->str)) {
        SSL_CTX_set_options(context, SSL_OP_NO_TLSv1_3);
    }
    if (older->len == 0 || !SSL_CTX_set_cipher_list(context, older->str)) {
        SSL_CTX_set_options(context, SSL_OP_NO_TLSv1_2);
    }
    return has_a_version(context) ||
           fail(error, ERROR_CONFIG, "%s and %s leave no cipher suite for %s",
                setting_name(SETTING_TLS_INCLUDED_CIPHERS),
                setting_name(SETTING_TLS_EXCLUDED_CIPHERS), setting_name(SETTING_TLS_PROTOCOLS));
}

/* Both roles */

static bool choose_versions(SSL_CTX *context, const Conf *conf, GError **error)
{
    const char *const *versions = conf_list(conf, SETTING_TLS_PROTOCOLS);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context,
                        (g_strv_contains(versions, "TLSv1.2") ? 0 : SSL_OP_NO_TLSv1_2) |
                            (g_strv_contains(versions, "TLSv1.3") ? 0 : SSL_OP_NO_TLSv1_3));
    return has_a_version(context) || fail(error, ERROR_CONFIG, "%s has neither TLSv1.2 nor TLSv1.3",
                                          setting_name(SETTING_TLS_PROTOCOLS));
}

/*
 * Only curves. OpenSSL would also let the peer choose a finite field of 8,192 bits, which takes
 * hundreds of times as long. A library that lacks a name refuses the whole list.
 */
static void choose_groups(SSL_CTX *context)
{
    if (!SSL_CTX_set1_groups_list(context, "X25519MLKEM768:X25519:P-256:P-384:X448:P-521") &&
        !SSL_CTX_set1_groups_list(context, "X25519:P-256:P-384:X448:P-521")) {
        SSL_CTX_set1_groups_list(context, "P-256:P-384:P-521");
    }
    ERR_clear_error();
}

static Tls *tls_new(const Conf *conf, const SSL_METHOD *method, GError **error)
{
    const char *factory = conf_text(conf, SETTING_TLS_KEY_FACTORY);
    if (!g_str_equal(factory, setting_row(SETTING_TLS_KEY_FACTORY)->default_text)) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG,
                    "%s: \"%.200s\" is not supported: Weft reads keys only from files",
                    setting_name(SETTING_TLS_KEY_FACTORY), factory);
        return NULL;
    }
    g_autoptr(Tls) tls = g_new0(Tls, 1);
    tls->context = SSL_CTX_new(method);
    if (tls->context == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "OpenSSL cannot start: see openssl.cnf");
        return NULL;
    }
    /* Many peers just close, and HTTP says itself where a message ends. */
    SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF |
                                          SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_mode(tls->context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE |
                                       SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    /* Or one read would go on for as long as the peer sends new keys or tickets. */
    SSL_CTX_clear_mode(tls->context, SSL_MODE_AUTO_RETRY);
    choose_groups(tls->context);
    SSL_CTX_set_cipher_list(tls->context, SOUND_CIPHERS);
    /* Sessions resume by tickets, which the client keeps. */
    SSL_CTX_set_session_cache_mode(tls->context, SSL_SESS_CACHE_OFF);
    return choose_versions(tls->context, conf, error) ? g_steal_pointer(&tls) : NULL;
}

static int check_hello(SSL *session, int *alert, void *data G_GNUC_UNUSED)
{
    if (BIO_number_read(SSL_get_rbio(session)) <= MAX_HELLO_BYTES) {
        return SSL_CLIENT_HELLO_SUCCESS;
    }
    SSL_set_app_data(session, (char *)"its hello has more than 16 KiB");
    *alert = SSL_AD_HANDSHAKE_FAILURE;
    return SSL_CLIENT_HELLO_ERROR;
}

Tls *tls_for_server(const Conf *conf, Setting demands_certificate, GError **error)
{
    g_autoptr(Tls) tls = tls_new(conf, TLS_server_method(), error);
    if (tls == NULL || !choose_ciphers(tls->context, conf, error) ||
        !use_keys(tls->context, conf, TLS_SERVER, error) ||
        (conf_bool(conf, demands_certificate) &&
         !verify_peers(tls->context, conf, TLS_SERVER, error))) {
        return NULL;
    }
    SSL_CTX_set_client_hello_cb(tls->context, check_hello, NULL);
    SSL_CTX_set_dh_auto(tls->context, true);
    SSL_CTX_set_session_id_context(tls->context, (const uint8_t *)"weft", strlen("weft"));
    return g_steal_pointer(&tls);
}

static bool shows_certificate(const Conf *conf)
{
    g_autofree char *flag =
        conf_lookup_tls(conf, TLS_CLIENT, setting_name(SETTING_TLS_CLIENT_CERTIFICATES));
    return flag != NULL && g_ascii_strcasecmp(g_strstrip(flag), "true") == 0;
}

Tls *tls_for_client(const Conf *conf, GError **error)
{
    g_autoptr(Tls) tls = tls_new(conf, TLS_client_method(), error);
    if (tls == NULL || !verify_peers(tls->context, conf, TLS_CLIENT, error) ||
        (shows_certificate(conf) && !use_keys(tls->context, conf, TLS_CLIENT, error))) {
        return NULL;
    }
    const char *check = conf_text(conf, SETTING_TLS_HOST_CHECK);
    tls->excuses_loopback = g_str_equal(check, "DEFAULT_AND_LOCALHOST");
    tls->excuses_all = g_str_equal(check, "ALLOW_ALL");
    return g_steal_pointer(&tls);
}

/* Sessions */

static SSL *session_new(const Tls *tls)
{
    SSL *session = SSL_new(tls->context);
    g_assert(session != NULL); /* only for lack of memory */
    return session;
}

SSL *tls_accept(const Tls *tls)
{
    SSL *session = session_new(tls);
    SSL_set_accept_state(session);
    return session;
}

SSL *tls_connect(const Tls *tls, const char *host)
{
    static const char *const LOOPBACK[] = {"localhost", "localhost.localdomain", "127.0.0.1", "::1",
                                           NULL};
    SSL *session = session_new(tls);
    if (!g_hostname_is_ip_address(host)) {
        SSL_set_tlsext_host_name(session, (char *)host);
    }
    if (!tls->excuses_all && !(tls->excuses_loopback && g_strv_contains(LOOPBACK, host))) {
        SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
        int is_set = SSL_set1_host(session, host);
        g_assert(is_set && *host != '\0'); /* or any name would do */
    }
    return session;
}

void tls_stay_anonymous(SSL *session)
{
    SSL_certs_clear(session);
}

size_t tls_session_bytes(const SSL *session)
{
    return SSL_is_init_finished(session) ? SESSION_BYTES : HANDSHAKE_BYTES;
}

Handshake tls_shake_hands(SSL *session, const char **fault)
{
    ERR_clear_error();
    switch (SSL_get_error(session, SSL_do_handshake(session))) {
    case SSL_ERROR_NONE:
        return HANDSHAKE_DONE;
    case SSL_ERROR_WANT_READ:
        return HANDSHAKE_WANTS_INPUT;
    case SSL_ERROR_WANT_WRITE:
        return HANDSHAKE_WANTS_ROOM;
    default:
        *fault = tls_last_fault(session);
        return HANDSHAKE_FAILED;
    }
}

const char *tls_last_fault(const SSL *session)
{
    const char *own = tls_certificate_fault(session);
    const char *fault = own != NULL ? own : tls_fault(ERR_peek_last_error());
    ERR_clear_error();
    return fault;
}

const char *tls_certificate_fault(const SSL *session)
{
    return SSL_get_app_data(session);
}

const char *tls_fault(unsigned long code)
{
    return ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_reason_error_string(code) : NULL;
}

void tls_say_goodbye(SSL *session)
{
    if (SSL_is_init_finished(session)) {
        SSL_shutdown(session);
        ERR_clear_error();
    }
}
