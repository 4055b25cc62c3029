/*
 * The client leaves SASL to Cyrus's library. That library's own GSSAPI plug-in would take its
 * ticket from the process's environment, and name the server by its number. So Cyrus gets this
 * mechanism instead (RFC 4752, with no security layer, since ZooKeeper has none), and loads no
 * other.
 */
#include "zk/sasl.h"

#include "auth/sasl_gssapi.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/mutex.h"
#include "os/net.h"

#define THREADED
#define HAVE_CYRUS_SASL_H
#include <sasl/sasl.h>
#include <sasl/saslplug.h>
#include <string.h>
#include <zookeeper/zookeeper.h>

enum {
    CALLBACK_OWNER = 0x57454654, /* none of Cyrus's: it only carries the ZkSasl to the mechanism */
    FAILURE_MEMORY_US = 60 * G_USEC_PER_SEC,
};

struct ZkSasl {
    const ZkSettings *settings;
    KerberosLogin *login;
    char *service;
    sasl_callback_t callbacks[2];
};

/* The login on one connection. */
typedef struct {
    const ZkSasl *sasl;
    KerberosContext *context;
    Arena *arena; /* for what is sent, which Cyrus does not copy */
} Exchange;

static struct {
    GMutex mutex;
    GError *error;
    int64_t time_us;
} last_failure;

static void note_failure(const GError *error)
{
    log_warn("ZooKeeper: %s", error->message);
    LOCK_UNTIL_RETURN(&last_failure.mutex);
    g_clear_error(&last_failure.error);
    last_failure.error = g_error_copy(error);
    last_failure.time_us = clock_monotonic_us();
}

GError *zk_sasl_recent_failure(void)
{
    LOCK_UNTIL_RETURN(&last_failure.mutex);
    bool is_recent = last_failure.error != NULL &&
                     clock_monotonic_us() - last_failure.time_us < FAILURE_MEMORY_US;
    return is_recent ? g_error_copy(last_failure.error) : NULL;
}

/* ---- The server's principal ---- */

/* As in ZooKeeper's Java client: the name that the address has, or else the one that was given. */
static char *server_host(const ZkSettings *settings, const char *number)
{
    HostPort numeric = {0};
    g_strlcpy(numeric.host, number, sizeof numeric.host);
    SocketAddress address;
    if (!socket_address_from_numeric(&numeric, &address)) {
        return g_strdup(number);
    }
    g_autofree char *name = net_name_of(number);
    if (!g_str_equal(name, number) && socket_address_confirm(name, &address, NULL)) {
        return g_ascii_strdown(name, -1);
    }
    for (guint i = 0; i < settings->servers->len; i++) {
        const char *given = g_array_index(settings->servers, HostPort, i).host;
        if (socket_address_confirm(given, &address, NULL)) {
            return g_ascii_strdown(given, -1);
        }
    }
    return g_strdup(number);
}

/* ---- The mechanism ---- */

static int begin_exchange(G_GNUC_UNUSED void *global, sasl_client_params_t *parameters,
                          void **state)
{
    sasl_callback_ft unused;
    void *owner = NULL;
    const sasl_utils_t *cyrus = parameters->utils;
    if (cyrus->getcallback(cyrus->conn, CALLBACK_OWNER, &unused, &owner) != SASL_OK) {
        return SASL_FAIL;
    }
    const ZkSasl *sasl = owner;
    g_autofree char *host = server_host(sasl->settings, parameters->serverFQDN);
    g_autofree char *server = g_strconcat(sasl->service, "/", host, NULL);
    Exchange *exchange = *state = g_new(Exchange, 1);
    *exchange = (Exchange){sasl, kerberos_context_initiator(sasl->login, KERBEROS_PLAIN, server),
                           arena_new()};
    return SASL_OK;
}

static void end_exchange(void *state, G_GNUC_UNUSED const sasl_utils_t *cyrus)
{
    Exchange *exchange = state;
    if (exchange != NULL) {
        kerberos_context_free(exchange->context);
        arena_free(exchange->arena);
        g_free(exchange);
    }
}

static bool choose_layer(Exchange *exchange, Blob offer, Blob *reply, GError **error)
{
    return sasl_gssapi_choose(exchange->context, (Protections){{PROTECTION_AUTHENTICATION}},
                              exchange->arena, offer, reply, &(GssapiTerms){0}, error);
}

static int take_step(void *state, sasl_client_params_t *parameters, const char *in,
                     unsigned in_size, G_GNUC_UNUSED sasl_interact_t **prompts, const char **out,
                     unsigned *out_size, sasl_out_params_t *result)
{
    Exchange *exchange = state;
    g_autoptr(GError) error = NULL;
    Blob token = blob_of(in, in != NULL ? in_size : 0);
    Blob reply;
    bool is_last = kerberos_context_is_established(exchange->context);
    if (is_last ? !choose_layer(exchange, token, &reply, &error)
                : !kerberos_context_step_now(exchange->context, token, exchange->arena, &reply,
                                             &error)) {
        note_failure(error);
        return SASL_FAIL;
    }
    *out = (const char *)reply.data;
    *out_size = (unsigned)reply.len;
    if (!is_last) {
        return SASL_CONTINUE;
    }
    result->doneflag = 1;
    return parameters->canon_user(parameters->utils->conn,
                                  kerberos_login_principal(exchange->sasl->login), 0,
                                  SASL_CU_AUTHID | SASL_CU_AUTHZID, result);
}

static int describe_mechanism(G_GNUC_UNUSED const sasl_utils_t *cyrus, int max_version,
                              int *version, sasl_client_plug_t **mechanisms, int *count)
{
    static const unsigned long NO_PROMPTS[] = {SASL_CB_LIST_END};
    static sasl_client_plug_t mechanism = {
        .mech_name = "GSSAPI",
        .security_flags =
            SASL_SEC_NOPLAINTEXT | SASL_SEC_NOACTIVE | SASL_SEC_NOANONYMOUS | SASL_SEC_MUTUAL_AUTH,
        .features = SASL_FEAT_NEEDSERVERFQDN | SASL_FEAT_WANT_CLIENT_FIRST,
        .required_prompts = NO_PROMPTS,
        .mech_new = begin_exchange,
        .mech_step = take_step,
        .mech_dispose = end_exchange,
    };
    *version = SASL_CLIENT_PLUG_VERSION;
    *mechanisms = &mechanism;
    *count = 1;
    return max_version >= SASL_CLIENT_PLUG_VERSION ? SASL_OK : SASL_BADVERS;
}

/* Cyrus asks this about each plug-in's file, with arguments that do not matter here. */
static int skip_file(void)
{
    return SASL_CONTINUE;
}

static void *set_up_cyrus(void *unused)
{
    static const sasl_callback_t CALLBACKS[] = {{.id = SASL_CB_VERIFYFILE, .proc = skip_file},
                                                {.id = SASL_CB_LIST_END}};
    int result = sasl_client_init(CALLBACKS);
    result = result == SASL_OK ? sasl_client_add_plugin("weft", describe_mechanism) : result;
    if (result != SASL_OK) {
        log_error("cannot set up SASL for ZooKeeper: %s", sasl_errstring(result, NULL, NULL));
    }
    return unused;
}

/* ---- Sessions ---- */

bool zk_sasl_is_built_in(void)
{
    return true;
}

ZkSasl *zk_sasl_new(const ZkSettings *settings, KerberosLogin *login, const char *service)
{
    ZkSasl *sasl = g_new(ZkSasl, 1);
    *sasl = (ZkSasl){
        .settings = settings,
        .login = kerberos_login_ref(login),
        .service = g_strdup(service),
        .callbacks = {{CALLBACK_OWNER, skip_file, sasl}, {.id = SASL_CB_LIST_END}},
    };
    return sasl;
}

void zk_sasl_free(ZkSasl *sasl)
{
    if (sasl != NULL) {
        kerberos_login_unref(sasl->login);
        g_free(sasl->service);
        g_free(sasl);
    }
}

zhandle_t *zk_sasl_open(ZkSasl *sasl, const ZkOpening *opening)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, set_up_cyrus, NULL);
    /* With no host, the mechanism is given the number of the server that was reached. */
    zoo_sasl_params_t parameters = {
        .service = sasl->service, .mechlist = "GSSAPI", .callbacks = sasl->callbacks};
    return zookeeper_init_sasl(opening->servers, opening->watcher, opening->timeout_ms, NULL,
                               opening->data, opening->flags, opening->log, &parameters);
}
