/*
 * Taking the store: the root's access list first, which shuts the last holder out, then the epoch.
 *
 * Weft's own znode names the epoch and the version of that list as Weft left them. Hadoop changes
 * the second whenever it takes the store, and nearly always the first. So while both match, Weft's
 * index and notes are true; otherwise they are made anew, and the znode is written last.
 */
#include "store/zookeeper/zookeeper.h"

#include "core/hash.h"
#include "proto/build.h"
#include "proto/codec.h"
#include "proto/store.pb-c.h"

#include <inttypes.h>
#include <string.h>

enum {
    HADOOP_MAJOR = 1,
    HADOOP_MINOR = 5,
    WEFT_FORMAT = 1,
};

#define FORMAT_PREFIX "format="

/* What Hadoop makes at its start, and then Weft's own. Parents come first. */
static const char *const FRAME[] = {
    APPS_NODE,          SPLITS_NODE,      SPLITS_NODE "/1", SPLITS_NODE "/2",
    SPLITS_NODE "/3",   SPLITS_NODE "/4", DELEGATION_NODE,  TOKEN_KEYS_NODE,
    TOKEN_COUNTER_NODE, TOKENS_NODE,      TOKENS_NODE "/1", TOKENS_NODE "/2",
    TOKENS_NODE "/3",   TOKENS_NODE "/4", KEYS_NODE,        "ReservationSystemRoot",
    "ProxyCARoot",      WEFT_NODE,        LIVE_NODE,        NOTES_NODE,
};

/* ---- Surveying ---- */

typedef struct {
    Arena *arena;
    GPtrArray *looks; /* those of FRAME, and then these */
    const Look *root, *version, *epoch, *lock, *keys, *weft, *live, *notes;
    const Look *splits[SPLIT_COUNT];
    bool has_our_version;
    int64_t next_epoch;
} Survey;

static void survey_clear(Survey *survey)
{
    g_clear_pointer(&survey->looks, g_ptr_array_unref);
    g_clear_pointer(&survey->arena, arena_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static bool fail_as_damaged(const ZkStore *self, const Look *look, GError **error)
{
    return fail(error, ERROR_INVALID, "the store %s is damaged: %s cannot be understood",
                self->store.place, look->path);
}

/* As in Hadoop, any minor version will do. */
static bool check_hadoop_version(const ZkStore *self, Survey *survey, GError **error)
{
    if (!survey->version->exists) {
        return true;
    }
    Pb__StoreVersion *version =
        proto_decode(survey->arena, store_version, blob_of_bytes(survey->version->data), NULL);
    if (version == NULL || !version->has_major) {
        return fail_as_damaged(self, survey->version, error);
    }
    survey->has_our_version = version->major == HADOOP_MAJOR && version->minor == HADOOP_MINOR;
    return version->major == HADOOP_MAJOR ||
           fail(error, ERROR_UNSUPPORTED,
                "the store %s has Hadoop's version %d.%d; this Weft reads version %d.x",
                self->store.place, version->major, version->minor, HADOOP_MAJOR);
}

static bool check_weft_version(const ZkStore *self, const Survey *survey, GError **error)
{
    Blob data = blob_of_bytes(survey->weft->data);
    g_autofree char *text = g_strndup(data.len > 0 ? (const char *)data.data : "", data.len);
    int64_t format = g_str_has_prefix(text, FORMAT_PREFIX)
                         ? g_ascii_strtoll(text + strlen(FORMAT_PREFIX), NULL, 10)
                         : 0;
    return format <= WEFT_FORMAT || fail(error, ERROR_UNSUPPORTED,
                                         "the store %s has version %" PRId64
                                         ", from a later Weft; this one reads version %d",
                                         self->store.place, format, WEFT_FORMAT);
}

static bool read_epoch(const ZkStore *self, Survey *survey, GError **error)
{
    survey->next_epoch = conf_int(self->store.conf, SETTING_EPOCH);
    if (!survey->epoch->exists) {
        return true;
    }
    Pb__StoreEpoch *epoch =
        proto_decode(survey->arena, store_epoch, blob_of_bytes(survey->epoch->data), NULL);
    if (epoch == NULL || !epoch->has_epoch) {
        return fail_as_damaged(self, survey->epoch, error);
    }
    survey->next_epoch = epoch->epoch;
    return true;
}

static const Look *look_below(const ZkStore *self, Survey *survey, LookKind kind, const char *name)
{
    return looks_add(survey->looks, kind, znode_node(self, survey->arena, name));
}

/* Fails if the store is not one that we may touch. `listing` is how to look at Weft's lists. */
static bool take_survey(ZkStore *self, Survey *survey, LookKind listing, GError **error)
{
    *survey = (Survey){.arena = arena_new(), .looks = looks_new()};
    for (size_t i = 0; i < G_N_ELEMENTS(FRAME); i++) {
        look_below(self, survey, LOOK_AT_STAT, FRAME[i]);
    }
    survey->root = looks_add(survey->looks, LOOK_AT_STAT, self->root);
    survey->version = look_below(self, survey, LOOK_AT_DATA, VERSION_NODE);
    survey->epoch = look_below(self, survey, LOOK_AT_DATA, EPOCH_NODE);
    survey->lock = look_below(self, survey, LOOK_AT_STAT, LOCK_NODE);
    survey->keys = look_below(self, survey, LOOK_AT_DATA, KEYS_NODE);
    survey->weft = look_below(self, survey, LOOK_AT_DATA, WEFT_NODE);
    survey->live = look_below(self, survey, listing, LIVE_NODE);
    survey->notes = look_below(self, survey, listing, NOTES_NODE);
    for (int split = 0; split < SPLIT_COUNT; split++) {
        survey->splits[split] =
            looks_add(survey->looks, LOOK_AT_STAT, znode_split_root(self, survey->arena, split));
    }
    return link_look(self->link, survey->looks, error) &&
           check_hadoop_version(self, survey, error) && check_weft_version(self, survey, error) &&
           read_epoch(self, survey, error);
}

static GBytes *weft_node_data(int64_t next_epoch, int32_t root_acl_version)
{
    char *text = g_strdup_printf(FORMAT_PREFIX "%d epoch=%" PRId64 " acl=%" PRId32, WEFT_FORMAT,
                                 next_epoch, root_acl_version);
    return g_bytes_new_take(text, strlen(text));
}

static bool is_as_weft_left_it(const Survey *survey, int32_t root_acl_version)
{
    g_autoptr(GBytes) expected = weft_node_data(survey->next_epoch, root_acl_version);
    return survey->weft->data != NULL && g_bytes_equal(survey->weft->data, expected) &&
           survey->epoch->exists && survey->live->exists && survey->notes->exists;
}

/* ---- The root ---- */

static int write_unfenced(ZkStore *self, const zoo_op_t *operation)
{
    size_t culprit = 0;
    return link_multi(self->link, operation, 1, &culprit);
}

/* It looks first, since a znode that exists may lie in one that we may not write to. */
static bool make_path(ZkStore *self, const char *path, GError **error)
{
    g_autoptr(GPtrArray) looks = looks_new();
    const Look *look = looks_add(looks, LOOK_AT_STAT, path);
    if (!link_look(self->link, looks, error)) {
        return false;
    }
    if (look->exists) {
        return true;
    }
    if (g_str_equal(path, "/")) {
        return fail(error, ERROR_CONFIG, "%s: ZooKeeper has no znode %s",
                    setting_name(SETTING_ZK_ADDRESS), self->settings->chroot);
    }
    g_autofree char *parent = g_path_get_dirname(path);
    if (!make_path(self, parent, error)) {
        return false;
    }
    zoo_op_t create;
    zoo_create_op_init(&create, path, NULL, -1, self->acl, ZOO_PERSISTENT, NULL, 0);
    int result = write_unfenced(self, &create);
    return result == ZOK || result == ZNODEEXISTS ||
           link_fail(self->link, error, result, "create", path);
}

static bool take_root(ZkStore *self, GError **error)
{
    g_auto(Survey) survey = {0};
    if (!take_survey(self, &survey, LOOK_AT_STAT, error) ||
        (!survey.root->exists && !make_path(self, self->root, error))) {
        return false;
    }
    int32_t found = survey.root->stat.aversion;
    int result = link_set_acl(self->link, self->root, found, self->root_acl);
    if (result != ZOK) {
        /* With another version, the survey was out of date, and must be taken again. */
        return link_fail(self->link, error, result == ZBADVERSION ? ZOPERATIONTIMEOUT : result,
                         "set the access to", self->root);
    }
    self->has_root = true;
    self->root_acl_version = found + 1;
    self->follows_weft = is_as_weft_left_it(&survey, found);
    return true;
}

/* ---- The epoch ---- */

static bool remove_stray_lock(ZkStore *self, const Survey *survey, GError **error)
{
    zoo_op_t removal;
    zoo_delete_op_init(&removal, survey->lock->path, -1);
    int result = survey->lock->exists ? write_unfenced(self, &removal) : ZOK;
    return result == ZOK || link_fail(self->link, error, result, "delete", survey->lock->path);
}

static bool mend_frame(ZkStore *self, const Survey *survey, GError **error)
{
    g_autoptr(Batch) batch = batch_new(self);
    for (size_t i = 0; i < G_N_ELEMENTS(FRAME); i++) {
        const Look *look = survey->looks->pdata[i];
        if (!look->exists) {
            batch_create(batch, look->path, NULL);
        }
    }
    return remove_stray_lock(self, survey, error) && batch_run(batch, error);
}

static const char *child_path(const Survey *survey, const Look *parent, guint place)
{
    return arena_printf(survey->arena, "%s/%s", parent->path,
                        (const char *)parent->children->pdata[place]);
}

/* An entry that is right stays, since an earlier try may already have vouched for the index. */
static bool start_afresh(ZkStore *self, const Survey *survey, const GPtrArray *live_apps,
                         GError **error)
{
    g_autoptr(Batch) batch = batch_new(self);
    for (guint i = 0; i < survey->notes->children->len; i++) {
        batch_delete(batch, child_path(survey, survey->notes, i));
    }
    g_autoptr(GHashTable) missing = string_table_new(NULL, NULL);
    for (guint i = 0; i < live_apps->len; i++) {
        const StoredApp *app = live_apps->pdata[i];
        g_hash_table_add(missing, (char *)znode_live(self, survey->arena, app->id));
    }
    for (guint i = 0; i < survey->live->children->len; i++) {
        const char *entry = child_path(survey, survey->live, i);
        if (!g_hash_table_remove(missing, entry)) {
            batch_delete(batch, entry);
        }
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, missing);
    for (void *entry; g_hash_table_iter_next(&iterator, &entry, NULL);) {
        batch_create(batch, entry, NULL);
    }
    return batch_run(batch, error);
}

/* Gives the znode's new version. */
static int32_t replace(Batch *batch, const Look *look, GBytes *data)
{
    if (!look->exists) {
        batch_create(batch, look->path, data);
        return 0;
    }
    batch_set(batch, look->path, data, look->stat.version, NULL);
    return (int32_t)((uint32_t)look->stat.version + 1);
}

static bool take_epoch(ZkStore *self, const Survey *survey, GError **error)
{
    Pb__StoreEpoch next = PB__STORE_EPOCH__INIT;
    next.has_epoch = true;
    if (!epoch_after(&self->store, survey->next_epoch, &next.epoch, error)) {
        return false;
    }
    Pb__StoreVersion version = PB__STORE_VERSION__INIT;
    proto_set(&version, major, HADOOP_MAJOR);
    proto_set(&version, minor, HADOOP_MINOR);
    g_autoptr(GBytes) version_data = proto_encode_bytes(&version);
    g_autoptr(GBytes) epoch_data = proto_encode_bytes(&next);
    g_autoptr(GBytes) weft_data = weft_node_data(next.epoch, self->root_acl_version);
    g_autoptr(Batch) batch = batch_new(self);
    if (!survey->has_our_version) {
        replace(batch, survey->version, version_data);
    }
    self->epoch_node_version = replace(batch, survey->epoch, epoch_data);
    struct Stat weft = {0};
    batch_set(batch, survey->weft->path, weft_data, -1, &weft);
    if (!batch_run(batch, error)) {
        return false;
    }
    self->has_epoch = true;
    self->epoch = survey->next_epoch;
    self->weft_node_version = weft.version;
    self->weft_node_data = g_steal_pointer(&weft_data);
    self->breaks_settled = link_breaks(self->link);
    return true;
}

/* ---- Claiming ---- */

static bool follow_weft(ZkStore *self, const Survey *survey, Inheritance *inheritance,
                        GError **error)
{
    inheritance->notes = notes_new();
    return (self->has_epoch || take_epoch(self, survey, error)) &&
           read_notes(self, survey->notes->children, inheritance->notes, error) &&
           read_indexed_apps(self, survey->live->children, inheritance->apps, error);
}

static bool follow_another(ZkStore *self, const Survey *survey, Inheritance *inheritance,
                           GError **error)
{
    return read_live_apps(self, inheritance->apps, error) &&
           start_afresh(self, survey, inheritance->apps, error) && take_epoch(self, survey, error);
}

bool claim_store(ZkStore *self, Inheritance *inheritance, GError **error)
{
    g_auto(Survey) survey = {0};
    if ((!self->has_root && !take_root(self, error)) ||
        !take_survey(self, &survey, LOOK_AT_CHILDREN, error)) {
        return false;
    }
    if (survey.root->stat.aversion != self->root_acl_version) {
        return fail_as_fenced(self, error);
    }
    for (int split = 0; split < SPLIT_COUNT; split++) {
        self->is_split_used[split] = split == 0 || survey.splits[split]->stat.numChildren > 0;
    }
    if (!mend_frame(self, &survey, error) || !read_tokens(self, &inheritance->delegation, error) ||
        !(self->follows_weft ? follow_weft : follow_another)(self, &survey, inheritance, error)) {
        return false;
    }
    inheritance->epoch = self->epoch;
    inheritance->master_keys = survey.keys->data != NULL ? g_bytes_ref(survey.keys->data) : NULL;
    return true;
}

bool claim_verify(ZkStore *self, GError **error)
{
    g_autoptr(GPtrArray) looks = looks_new();
    const Look *root = looks_add(looks, LOOK_AT_STAT, self->root);
    return link_look(self->link, looks, error) &&
           ((root->exists && root->stat.aversion == self->root_acl_version) ||
            fail_as_fenced(self, error));
}
