/*
 * The store in ZooKeeper, in the layout of Hadoop's ZKRMStateStore.
 *
 *     zookeeper.c  the back end: settings, and repeating a step
 *     znodes.c     the paths
 *     claim.c      versions, fencing, the epoch
 *     read.c       applications and notes
 *     tokens.c     delegation tokens
 *     commit.c     changes, made into writes
 *     batch.c      writes, made into fenced transactions
 *     link.c       the calls themselves
 *
 * Nothing is remembered of what the znodes hold. Each step looks first, so it can be repeated
 * whatever became of the try before.
 */
#pragma once

#include "store/internal.h"
#include "store/zookeeper/link.h"

enum {
    SPLIT_COUNT = 5, /* an id is split 0 to 4 digits from its end */
};

/* Below the root. */
#define VERSION_NODE "RMVersionNode"
#define EPOCH_NODE "EpochNode"
#define LOCK_NODE "RM_ZK_FENCING_LOCK"
#define KEYS_NODE "AMRMTokenSecretManagerRoot"
#define APPS_NODE "RMAppRoot"
#define SPLITS_NAME "HIERARCHIES"
#define SPLITS_NODE APPS_NODE "/" SPLITS_NAME
#define DELEGATION_NODE "RMDTSecretManagerRoot"
#define TOKEN_KEYS_NODE DELEGATION_NODE "/RMDTMasterKeysRoot"
#define TOKEN_COUNTER_NODE DELEGATION_NODE "/RMDTSequentialNumber"
#define TOKENS_NODE DELEGATION_NODE "/RMDelegationTokensRoot"
#define WEFT_NODE "WeftRoot"
#define LIVE_NODE WEFT_NODE "/Live"
#define NOTES_NODE WEFT_NODE "/Notes"

/* A number follows. */
#define TOKEN_KEY_PREFIX "DelegationKey_"
#define TOKEN_PREFIX "RMDelegationToken_"

typedef struct {
    Store store;
    char *root;
    int split; /* for new applications */
    int token_split;
    Link *link;

    /* From the first try to claim it. */
    Arena *arena;
    ZkSettings *settings;
    struct ACL_vector *acl;
    struct ACL_vector *root_acl;

    /* From when the root's access list is ours. */
    bool has_root;
    int32_t root_acl_version;
    bool follows_weft; /* no other program has had the store since Weft's own znodes were written */

    /* From when the epoch is ours. */
    bool has_epoch;
    int64_t epoch;
    int32_t epoch_node_version;
    int32_t weft_node_version;
    GBytes *weft_node_data;
    int64_t breaks_settled;
    bool is_split_used[SPLIT_COUNT];
    bool is_token_split_used[SPLIT_COUNT];
} ZkStore;

/* ---- znodes.c: every result is in `arena` ---- */

const char *znode_node(const ZkStore *self, Arena *arena, const char *below_root);

/* Where the applications of one split index lie. */
const char *znode_split_root(const ZkStore *self, Arena *arena, int split);

/* The znode between that and an application, or NULL for split index 0. */
const char *znode_app_parent(const ZkStore *self, Arena *arena, AppId id, int split);

const char *znode_app(const ZkStore *self, Arena *arena, AppId id, int split);
const char *znode_attempt(Arena *arena, const char *app_path, AttemptId id);
const char *znode_live(const ZkStore *self, Arena *arena, AppId id);
const char *znode_note(const ZkStore *self, Arena *arena, const char *name);

/* The same for delegation tokens. */
const char *znode_token_root(const ZkStore *self, Arena *arena, int split);
const char *znode_token_parent(const ZkStore *self, Arena *arena, int32_t number, int split);
const char *znode_token(const ZkStore *self, Arena *arena, int32_t number, int split);
const char *znode_token_key(const ZkStore *self, Arena *arena, int32_t id);

/* The number that follows `prefix` in a name. */
bool znode_parse_number(const char *name, const char *prefix, int32_t *number);

/* These read a znode's name. They take only what the functions above would write. */
bool znode_parse_app(const char *name, AppId *id);
bool znode_parse_attempt(const char *name, AppId app, int32_t *number);
char *znode_parse_note(const char *name);

/*
 * The split indexes that are in use, the configured one first, and how many they are. Where an
 * application lies under several, the first counts.
 */
size_t znode_splits(const ZkStore *self, int splits[SPLIT_COUNT]);

/* ---- batch.c ---- */

/* Writes, in order. It borrows their paths and data. */
typedef struct Batch Batch;

Batch *batch_new(ZkStore *self);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* `data` may be NULL. `version` is -1 for any, and `stat`, unless NULL, is filled by the run. */
void batch_create(Batch *batch, const char *path, GBytes *data);
void batch_set(Batch *batch, const char *path, GBytes *data, int32_t version, struct Stat *stat);
void batch_delete(Batch *batch, const char *path);

/* In as few transactions as fit in ZooKeeper's packets. Each fails unless the store is ours. */
bool batch_run(Batch *batch, GError **error);

/* After a break of the link: sees to it that no earlier write of ours takes effect later. */
bool batch_settle(ZkStore *self, GError **error);

bool fail_as_fenced(const ZkStore *self, GError **error);

/* ---- read.c: these add to their array or table ---- */

bool read_ids(ZkStore *self, GArray *ids, GError **error);
bool read_apps(ZkStore *self, const AppId *ids, size_t count, GPtrArray *apps, GError **error);
bool read_notes(ZkStore *self, const GPtrArray *znode_names, GHashTable *notes, GError **error);

/* Those that have not ended: by Weft's index, or with none by looking into every record. */
bool read_indexed_apps(ZkStore *self, const GPtrArray *znode_names, GPtrArray *apps,
                       GError **error);
bool read_live_apps(ZkStore *self, GPtrArray *apps, GError **error);

/* ---- tokens.c ---- */

/* In place of what an earlier try has read. It also finds which split indexes are in use. */
bool read_tokens(ZkStore *self, StoredTokens *stored, GError **error);

/* ---- claim.c and commit.c ---- */

bool claim_store(ZkStore *self, Inheritance *inheritance, GError **error);
bool claim_verify(ZkStore *self, GError **error);
bool commit_changes(ZkStore *self, const GArray *changes, GError **error);
