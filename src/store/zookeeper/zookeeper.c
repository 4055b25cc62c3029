#include "store/zookeeper/zookeeper.h"

#include "auth/random.h"
#include "os/clock.h"

#include <string.h>

enum {
    DEFAULT_PACKET_BYTES = 1024 * 1024,
    ENVELOPE_BYTES = 32 * 1024, /* for the paths and access lists that travel with a record */
    VERIFY_INTERVAL_MS = 1000,
    PASSWORD_BYTES = 24,
    SHA1_BYTES = 20,
};

/* ---- Settings ---- */

static bool has_own_root_acl(const Conf *conf)
{
    return conf_bool(conf, SETTING_HA_ENABLED) &&
           *conf_text(conf, SETTING_ZK_STORE_ROOT_ACL) != '\0';
}

static int split_index(const Conf *conf, Setting setting)
{
    int64_t split = conf_int(conf, setting);
    return split >= 0 && split < SPLIT_COUNT ? (int)split : 0;
}

static void check_split_index(const Conf *conf, Setting setting, Findings *findings)
{
    if (split_index(conf, setting) != conf_int(conf, setting)) {
        conf_report(conf, setting, findings, FINDING_WARNING,
                    "is not from 0 to %d, so it counts as 0", SPLIT_COUNT - 1);
    }
}

static void check_secrecy(const Conf *conf, const GArray *acl, Findings *findings)
{
    for (guint i = 0; i < acl->len; i++) {
        const ZkIdentity *entry = &g_array_index(acl, ZkIdentity, i);
        if (g_str_equal(entry->scheme, "world") &&
            (entry->permissions & (ZK_READ | ZK_WRITE | ZK_CREATE | ZK_ADMIN)) != 0) {
            conf_report(conf, SETTING_ZK_ACL, findings, FINDING_WARNING,
                        "it admits the world, so anyone who reaches ZooKeeper can get at the keys "
                        "of tokens, and be any user in spite of Kerberos");
            return;
        }
    }
}

void zookeeper_store_check(const Conf *conf, Findings *findings)
{
    g_autoptr(ZkSettings) settings = zk_settings_read(conf, findings);
    if (settings != NULL && kerberos_is_enabled(conf)) {
        check_secrecy(conf, settings->acl, findings);
    }
    zk_path_check(conf, SETTING_ZK_STORE_PATH, findings);
    g_autoptr(GArray) root_acl G_GNUC_UNUSED =
        has_own_root_acl(conf) ? zk_acl_read(conf, SETTING_ZK_STORE_ROOT_ACL, findings) : NULL;
    check_split_index(conf, SETTING_ZK_SPLIT_INDEX, findings);
    check_split_index(conf, SETTING_ZK_TOKEN_SPLIT_INDEX, findings);
}

/* How ZooKeeper's digest scheme names the owner of "USER:PASSWORD". */
static char *digest_id(const char *credential)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(checksum, (const guchar *)credential, -1);
    guint8 digest[SHA1_BYTES];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    g_autofree char *encoded = g_base64_encode(digest, sizeof digest);
    return g_strdup_printf("%.*s:%s", (int)strcspn(credential, ":"), credential, encoded);
}

/*
 * The usual list, but only a new secret of ours may create and delete: so anyone who may claim the
 * store can replace the list, and nobody else can write until then. The secret joins `settings`.
 */
static GArray *make_up_root_acl(ZkSettings *settings)
{
    guint8 secret[PASSWORD_BYTES];
    random_fill(secret, sizeof secret);
    g_autofree char *password = g_base64_encode(secret, sizeof secret);
    g_autofree char *credential = g_strdup_printf("weft@%s:%s", g_get_host_name(), password);
    zk_identities_add(settings->credentials, "digest", credential, 0);

    GArray *acl = zk_identities_new();
    for (guint i = 0; i < settings->acl->len; i++) {
        const ZkIdentity *entry = &g_array_index(settings->acl, ZkIdentity, i);
        zk_identities_add(acl, entry->scheme, entry->id,
                          entry->permissions & ~(ZK_CREATE | ZK_DELETE));
    }
    g_autofree char *id = digest_id(credential);
    zk_identities_add(acl, "digest", id, ZK_CREATE | ZK_DELETE);
    return acl;
}

static bool read_settings(ZkStore *self, GError **error)
{
    const Conf *conf = self->store.conf;
    g_autoptr(Findings) findings = findings_new();
    zk_path_check(conf, SETTING_ZK_STORE_PATH, findings);
    g_autoptr(ZkSettings) settings = zk_settings_read(conf, findings);
    g_autoptr(GArray) root_acl =
        has_own_root_acl(conf) ? zk_acl_read(conf, SETTING_ZK_STORE_ROOT_ACL, findings) : NULL;
    if (!findings_check(findings, error)) {
        return false;
    }
    root_acl = root_acl != NULL ? root_acl : make_up_root_acl(settings);
    self->acl = zk_acl_vector(self->arena, settings->acl);
    self->root_acl = zk_acl_vector(self->arena, root_acl);
    self->settings = g_steal_pointer(&settings);
    return true;
}

/* ---- Repeating ---- */

/* The tries of one call: for (Tries tries = {.self = self}; try_again(&tries);) */
typedef struct {
    ZkStore *self;
    int count;
    int64_t deadline_us;
    GError *error; /* where a try puts its own */
} Tries;

static bool may_repeat(Tries *tries)
{
    const ZkSettings *settings = tries->self->settings;
    if (tries->error == NULL || error_code(tries->error) != ERROR_UNREACHABLE ||
        tries->count > settings->retries || clock_monotonic_us() >= tries->deadline_us) {
        return false;
    }
    g_clear_error(&tries->error);
    return link_pause(tries->self->link, settings->retry_interval_ms, &tries->error);
}

/* Whether there is a try to make. If so, the link is ready for it. */
static bool try_again(Tries *tries)
{
    ZkStore *self = tries->self;
    if (tries->count == 0) {
        tries->deadline_us = clock_monotonic_us() + (int64_t)self->settings->timeout_ms * 1000;
    }
    while (tries->count == 0 || may_repeat(tries)) {
        tries->count++;
        if (link_connect(self->link, self->settings, &tries->error) &&
            batch_settle(self, &tries->error)) {
            return true;
        }
    }
    return false;
}

static bool conclude(Tries *tries, GError **error)
{
    if (tries->error == NULL) {
        return true;
    }
    g_propagate_error(error, tries->error);
    return false;
}

/* ---- The back end ---- */

static bool claim(Store *store, Inheritance *inheritance, GError **error)
{
    Tries tries = {.self = (ZkStore *)store};
    if (tries.self->settings == NULL && !read_settings(tries.self, error)) {
        return false;
    }
    while (try_again(&tries)) {
        g_ptr_array_set_size(inheritance->apps, 0);
        g_clear_pointer(&inheritance->notes, g_hash_table_unref);
        claim_store(tries.self, inheritance, &tries.error);
    }
    return conclude(&tries, error);
}

static bool list_apps(Store *store, GArray *ids, GError **error)
{
    Tries tries = {.self = (ZkStore *)store};
    while (try_again(&tries)) {
        g_array_set_size(ids, 0);
        read_ids(tries.self, ids, &tries.error);
    }
    return conclude(&tries, error);
}

static bool load_apps(Store *store, const AppId *ids, size_t count, GPtrArray *apps, GError **error)
{
    Tries tries = {.self = (ZkStore *)store};
    while (try_again(&tries)) {
        g_ptr_array_set_size(apps, 0);
        read_apps(tries.self, ids, count, apps, &tries.error);
    }
    return conclude(&tries, error);
}

static bool commit(Store *store, const GArray *changes, GError **error)
{
    Tries tries = {.self = (ZkStore *)store};
    while (try_again(&tries)) {
        commit_changes(tries.self, changes, &tries.error);
    }
    return conclude(&tries, error);
}

static bool verify(Store *store, GError **error)
{
    Tries tries = {.self = (ZkStore *)store};
    while (try_again(&tries)) {
        claim_verify(tries.self, &tries.error);
    }
    return conclude(&tries, error);
}

static void interrupt(Store *store)
{
    link_interrupt(((ZkStore *)store)->link);
}

static void release(Store *store)
{
    ZkStore *self = (ZkStore *)store;
    link_free(self->link);
    zk_settings_free(self->settings);
    g_clear_pointer(&self->weft_node_data, g_bytes_unref);
    arena_free(self->arena);
}

/* A server drops a client whose packet is too large, and does not say why. */
static size_t record_limit(const Conf *conf)
{
    size_t configured = (size_t)conf_int(conf, SETTING_ZK_MAX_ZNODE_BYTES);
    size_t packet = MAX(configured, DEFAULT_PACKET_BYTES);
    return MIN(configured, packet - ENVELOPE_BYTES);
}

Store *zookeeper_store_new(const Conf *conf)
{
    static const Backend BACKEND = {claim,  list_apps, load_apps, commit,
                                    verify, interrupt, release};
    const char *parent = conf_text(conf, SETTING_ZK_STORE_PATH);
    ZkStore *self = g_new0(ZkStore, 1);
    self->store = (Store){
        .backend = &BACKEND,
        .place = g_strdup_printf("%s at %s", parent, conf_text(conf, SETTING_ZK_ADDRESS)),
        .record_limit = record_limit(conf),
        .verify_interval_ms = MIN(VERIFY_INTERVAL_MS, conf_int(conf, SETTING_ZK_TIMEOUT_MS)),
    };
    self->arena = arena_new();
    self->root = arena_printf(self->arena, "%s/ZKRMStateRoot", parent);
    self->split = split_index(conf, SETTING_ZK_SPLIT_INDEX);
    self->token_split = split_index(conf, SETTING_ZK_TOKEN_SPLIT_INDEX);
    self->link = link_new();
    return &self->store;
}
