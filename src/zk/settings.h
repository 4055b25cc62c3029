/* How to reach ZooKeeper, from hadoop.zk.*. This much is there even in a build with no client. */
#pragma once

#include "auth/kerberos.h"

/* With the values that they have on the wire. */
enum {
    ZK_READ = 1,
    ZK_WRITE = 2,
    ZK_CREATE = 4,
    ZK_DELETE = 8,
    ZK_ADMIN = 16,
};

/* One entry of an access list; or, with no permissions, a credential, whose `id` is secret. */
typedef struct {
    char *scheme;
    char *id;
    int permissions;
} ZkIdentity;

/* An empty array of ZkIdentity, and a copy of one more at its end. */
GArray *zk_identities_new(void);
void zk_identities_add(GArray *identities, const char *scheme, const char *id, int permissions);

/* The size of an access list on the wire. */
size_t zk_acl_bytes(const GArray *acl);

typedef struct ZkSasl ZkSasl;

typedef struct {
    char *address;   /* as configured, for messages */
    GArray *servers; /* of HostPort */
    char *chroot;    /* "" if there is none */
    int timeout_ms;
    int retries;
    int retry_interval_ms;
    GArray *acl;         /* of ZkIdentity: for the znodes that are made */
    GArray *credentials; /* of ZkIdentity */
    ZkSasl *sasl;        /* NULL without Kerberos */
} ZkSettings;

/*
 * For a ResourceManager that needs ZooKeeper. It blocks, since a setting may name a file or be in a
 * credential provider.
 *
 * NULL, with errors in `findings`, if a setting is malformed or asks for TLS, or if this build has
 * no client, or none with the SASL that is asked for.
 */
ZkSettings *zk_settings_read(const Conf *conf, Findings *findings);
void zk_settings_free(ZkSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZkSettings, zk_settings_free)

/* Reads another setting that holds an access list, into ZkIdentity; or is NULL, with an error. */
GArray *zk_acl_read(const Conf *conf, Setting setting, Findings *findings);

/* Whether a setting holds the path of a znode other than the root. If not, it adds an error. */
bool zk_path_check(const Conf *conf, Setting setting, Findings *findings);

/* The same question, of any text. */
bool zk_is_path(const char *text);

/* The parsers behind those. Each appends to its array, and none quotes a credential in an error. */
bool zk_address_parse(const char *text, GArray *servers, char **chroot, GError **error);
bool zk_acl_parse(const char *text, GArray *acl, GError **error);
bool zk_credentials_parse(const char *text, GArray *credentials, GError **error);
