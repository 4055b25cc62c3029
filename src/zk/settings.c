#include "zk/settings.h"

#include "auth/password.h"
#include "conf/file.h"
#include "zk/sasl.h"

#include <string.h>

enum {
    DEFAULT_PORT = 2181,
    MAX_FILE_BYTES = 64 * 1024,
    MAX_ACL_BYTES = 8 * 1024,
    MAX_PATH_BYTES = 1024,
};

static void clear_identity(void *data)
{
    ZkIdentity *identity = data;
    g_free(identity->scheme);
    g_free(identity->id);
}

GArray *zk_identities_new(void)
{
    GArray *identities = g_array_new(false, false, sizeof(ZkIdentity));
    g_array_set_clear_func(identities, clear_identity);
    return identities;
}

void zk_identities_add(GArray *identities, const char *scheme, const char *id, int permissions)
{
    ZkIdentity identity = {g_strdup(scheme), g_strdup(id), permissions};
    g_array_append_val(identities, identity);
}

size_t zk_acl_bytes(const GArray *acl)
{
    size_t size = sizeof(int32_t);
    for (guint i = 0; i < acl->len; i++) {
        const ZkIdentity *entry = &g_array_index(acl, ZkIdentity, i);
        size += 3 * sizeof(int32_t) + strlen(entry->scheme) + strlen(entry->id);
    }
    return size;
}

/* ---- Parsing ---- */

static bool check_path(const char *path, GError **error)
{
    g_autofree char *closed = g_strconcat(path, "/", NULL);
    bool is_sound = *path == '/' && strlen(path) <= MAX_PATH_BYTES && !strstr(closed, "//") &&
                    !strstr(closed, "/./") && !strstr(closed, "/../") &&
                    g_utf8_validate(path, -1, NULL);
    for (const char *c = path; is_sound && *c != '\0'; c++) {
        is_sound = !g_ascii_iscntrl(*c);
    }
    return is_sound ||
           fail(error, ERROR_INVALID, "\"%.200s\" is not the path of a znode, such as /yarn", path);
}

bool zk_is_path(const char *text)
{
    return check_path(text, NULL);
}

bool zk_address_parse(const char *text, GArray *servers, char **chroot, GError **error)
{
    const char *path = strchrnul(text, '/');
    path += g_str_equal(path, "/");
    if (*path != '\0' && !check_path(path, error)) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *hosts = g_strndup(text, strcspn(text, "/"));
    for (const char *const *host = value_split(hosts, ",", arena); *host != NULL; host++) {
        HostPort server;
        if (!host_port_parse(*host, DEFAULT_PORT, &server, error)) {
            return false;
        }
        g_array_append_val(servers, server);
    }
    if (servers->len == 0) {
        return fail(error, ERROR_INVALID, "names no server, and ZooKeeper is needed");
    }
    *chroot = g_strdup(path);
    return true;
}

/* -1 if a letter stands for nothing. */
static int parse_permissions(const char *letters)
{
    static const char IN_ORDER_OF_BITS[] = "rwcda";
    int permissions = 0;
    for (; *letters != '\0'; letters++) {
        const char *place = strchr(IN_ORDER_OF_BITS, *letters);
        if (place == NULL) {
            return -1;
        }
        permissions |= 1 << (place - IN_ORDER_OF_BITS);
    }
    return permissions;
}

bool zk_acl_parse(const char *text, GArray *acl, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    for (const char *const *entry = value_split(text, ",", arena); *entry != NULL; entry++) {
        char *scheme = arena_strdup(arena, *entry);
        char *first = strchr(scheme, ':');
        char *last = strrchr(scheme, ':');
        int permissions = first != last && first != scheme ? parse_permissions(last + 1) : -1;
        if (permissions < 0) {
            return fail(error, ERROR_INVALID,
                        "entry %u is not SCHEME:ID:PERMISSIONS, with permissions out of rwcda",
                        acl->len + 1);
        }
        *first = *last = '\0';
        zk_identities_add(acl, scheme, first + 1, permissions);
    }
    if (zk_acl_bytes(acl) > MAX_ACL_BYTES) {
        return fail(error, ERROR_LIMIT, "takes more than %d bytes", MAX_ACL_BYTES);
    }
    return acl->len > 0 || fail(error, ERROR_INVALID, "lets nobody in");
}

bool zk_credentials_parse(const char *text, GArray *credentials, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    for (const char *const *entry = value_split(text, ",", arena); *entry != NULL; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, ":", 2);
        if (parts[1] == NULL || *parts[0] == '\0') {
            return fail(error, ERROR_INVALID,
                        "entry %u is not SCHEME:CREDENTIAL, such as digest:USER:PASSWORD",
                        credentials->len + 1);
        }
        if (g_str_equal(parts[0], "sasl")) {
            return fail(error, ERROR_INVALID, "a SASL login is not given here, but by %s",
                        setting_name(SETTING_ZK_PRINCIPAL));
        }
        if (g_str_equal(parts[0], "x509")) {
            return fail(error, ERROR_UNSUPPORTED, "Weft has no TLS for ZooKeeper");
        }
        zk_identities_add(credentials, parts[0], parts[1], 0);
    }
    return true;
}

/* ---- Reading ---- */

typedef bool (*ListParser)(const char *text, GArray *identities, GError **error);

/* The setting's `text` is the list, or "@" and the name of a file that holds it. */
static GArray *read_list(const Conf *conf, Setting setting, const char *text, ListParser parse,
                         Findings *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) file = NULL;
    if (*text == '@') {
        g_autofree char *path = g_strstrip(g_strdup(text + 1));
        file = file_read_whole(path, MAX_FILE_BYTES, &error);
        if (file == NULL) {
            conf_report(conf, setting, findings, FINDING_ERROR, "%s: %s", path, error->message);
            return NULL;
        }
        text = file->str;
    }
    g_autoptr(GArray) identities = zk_identities_new();
    if (!parse(text, identities, &error)) {
        conf_report(conf, setting, findings, FINDING_ERROR, "%s", error->message);
        return NULL;
    }
    return g_steal_pointer(&identities);
}

GArray *zk_acl_read(const Conf *conf, Setting setting, Findings *findings)
{
    return read_list(conf, setting, conf_text(conf, setting), zk_acl_parse, findings);
}

static GArray *read_credentials(const Conf *conf, Findings *findings)
{
    const Setting setting = SETTING_ZK_AUTH;
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    if (!password_find(conf, setting_name(setting), conf_text(conf, setting), &text, &error)) {
        conf_report(conf, setting, findings, FINDING_ERROR, "%s", error->message);
        return NULL;
    }
    GArray *credentials =
        read_list(conf, setting, text != NULL ? text : "", zk_credentials_parse, findings);
    password_free(text);
    return credentials;
}

bool zk_path_check(const Conf *conf, Setting setting, Findings *findings)
{
    g_autoptr(GError) error = NULL;
    if (!check_path(conf_text(conf, setting), &error)) {
        conf_report(conf, setting, findings, FINDING_ERROR, "%s", error->message);
    }
    return error == NULL;
}

static void refuse_what_is_missing(const Conf *conf, Findings *findings)
{
#ifndef HAVE_ZOOKEEPER
    conf_report(conf, SETTING_ZK_ADDRESS, findings, FINDING_ERROR,
                "ZooKeeper is needed, and this weft was built without its client, libzookeeper_mt");
#endif
    if (conf_bool(conf, SETTING_ZK_TLS)) {
        conf_report(conf, conf_is_set(conf, SETTING_ZK_TLS) ? SETTING_ZK_TLS : SETTING_ZK_RM_TLS,
                    findings, FINDING_ERROR, "Weft has no TLS for ZooKeeper");
    }
}

/* Whether a setting asks for Kerberos. If so, either `sasl` is set or there is an error. */
static bool set_up_kerberos(const Conf *conf, ZkSettings *settings, Findings *findings)
{
    const char *service = conf_text(conf, SETTING_ZK_SERVER_PRINCIPAL);
    Setting asker = *conf_text(conf, SETTING_ZK_PRINCIPAL) != '\0' ? SETTING_ZK_PRINCIPAL
                    : *service != '\0'                             ? SETTING_ZK_SERVER_PRINCIPAL
                                                                   : SETTING_ZK_KEYTAB;
    if (*conf_text(conf, asker) == '\0') {
        return false;
    }
    if (!zk_sasl_is_built_in()) {
        conf_report(conf, asker, findings, FINDING_ERROR,
                    "this weft is linked with a ZooKeeper client that has no SASL; "
                    "`make zookeeper-sasl` builds it with one that has");
        return true;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(KerberosLogin) login =
        kerberos_login_from_settings(conf, SETTING_ZK_PRINCIPAL, SETTING_ZK_KEYTAB, NULL, &error);
    if (login == NULL) {
        conf_report(conf, asker, findings, FINDING_ERROR, "%s", error->message);
    } else {
        settings->sasl = zk_sasl_new(settings, login, *service != '\0' ? service : "zookeeper");
    }
    return true;
}

static size_t count_scheme(const GArray *acl, const char *scheme)
{
    size_t count = 0;
    for (guint i = 0; i < acl->len; i++) {
        count += g_str_equal(g_array_index(acl, ZkIdentity, i).scheme, scheme);
    }
    return count;
}

/* For a session without Kerberos. The scheme "auth" stands for whoever it has logged in as. */
static void check_own_access(const Conf *conf, const ZkSettings *settings, Findings *findings)
{
    if (settings->acl == NULL || settings->credentials == NULL) {
        return;
    }
    if (settings->credentials->len == 0 && count_scheme(settings->acl, "auth") > 0) {
        conf_report(conf, SETTING_ZK_ACL, findings, FINDING_ERROR,
                    "the scheme auth names nobody, since %s and %s are empty",
                    setting_name(SETTING_ZK_AUTH), setting_name(SETTING_ZK_PRINCIPAL));
    }
    if (count_scheme(settings->acl, "sasl") == settings->acl->len) {
        conf_report(conf, SETTING_ZK_ACL, findings, FINDING_ERROR,
                    "lets in only SASL logins. Weft reads no JAAS file: it needs %s, %s and the "
                    "client of `make zookeeper-sasl`",
                    setting_name(SETTING_ZK_PRINCIPAL), setting_name(SETTING_ZK_KEYTAB));
    }
}

ZkSettings *zk_settings_read(const Conf *conf, Findings *findings)
{
    g_autoptr(Findings) own = findings_new();
    g_autoptr(ZkSettings) settings = g_new(ZkSettings, 1);
    *settings = (ZkSettings){
        .address = g_strdup(conf_text(conf, SETTING_ZK_ADDRESS)),
        .servers = g_array_new(false, false, sizeof(HostPort)),
        .timeout_ms = (int)conf_int(conf, SETTING_ZK_TIMEOUT_MS),
        .retries = (int)conf_int(conf, SETTING_ZK_RETRIES),
        .retry_interval_ms = (int)conf_int(conf, SETTING_ZK_RETRY_INTERVAL_MS),
        .acl = zk_acl_read(conf, SETTING_ZK_ACL, own),
        .credentials = read_credentials(conf, own),
    };
    g_autoptr(GError) error = NULL;
    if (!zk_address_parse(settings->address, settings->servers, &settings->chroot, &error)) {
        conf_report(conf, SETTING_ZK_ADDRESS, own, FINDING_ERROR, "%s", error->message);
    }
    if (!set_up_kerberos(conf, settings, own)) {
        check_own_access(conf, settings, own);
    }
    refuse_what_is_missing(conf, own);
    findings_merge(findings, own);
    return findings_error_count(own) == 0 ? g_steal_pointer(&settings) : NULL;
}

void zk_settings_free(ZkSettings *settings)
{
    if (settings == NULL) {
        return;
    }
    zk_sasl_free(settings->sasl);
    g_clear_pointer(&settings->acl, g_array_unref);
    g_clear_pointer(&settings->credentials, g_array_unref);
    g_array_unref(settings->servers);
    g_free(settings->chroot);
    g_free(settings->address);
    g_free(settings);
}
