#include "store/zookeeper/zookeeper.h"

#include "core/hash.h"
#include "os/log.h"
#include "proto/codec.h"
#include "proto/recovery.pb-c.h"

enum {
    APPS_AT_ONCE = 2048,
};

/* ---- Listing ---- */

/* The text of the id is the parent's name, if there is a parent, and then the child's. */
static void take_ids(const Look *parent, const char *start, GHashTable *seen, GArray *ids)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const char *child = parent->children->pdata[i];
        g_autofree char *name = g_strconcat(start, child, NULL);
        AppId id;
        if (!znode_parse_app(name, &id)) {
            if (!g_str_equal(name, SPLITS_NAME)) {
                log_warn("Passing over the znode %s/%s: it is no application", parent->path, child);
            }
        } else if (g_hash_table_add(seen, g_steal_pointer(&name))) {
            g_array_append_val(ids, id);
        }
    }
}

static bool list_split(ZkStore *self, int split, GHashTable *seen, GArray *ids, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) top = looks_new();
    const Look *root = looks_add(top, LOOK_AT_CHILDREN, znode_split_root(self, arena, split));
    if (!link_look(self->link, top, error)) {
        return false;
    }
    if (split == 0) {
        take_ids(root, "", seen, ids);
        return true;
    }
    g_autoptr(GPtrArray) parents = link_list_grandchildren(self->link, root, error);
    if (parents == NULL) {
        return false;
    }
    for (guint i = 0; i < parents->len; i++) {
        take_ids(parents->pdata[i], root->children->pdata[i], seen, ids);
    }
    return true;
}

bool read_ids(ZkStore *self, GArray *ids, GError **error)
{
    g_autoptr(GHashTable) seen = string_table_new(g_free, NULL);
    int splits[SPLIT_COUNT];
    size_t split_count = znode_splits(self, splits);
    for (size_t i = 0; i < split_count; i++) {
        if (!list_split(self, splits[i], seen, ids, error)) {
            return false;
        }
    }
    return true;
}

/* ---- Applications ---- */

static bool tells_of_an_end(const Look *app)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__SavedApp *saved = proto_decode(arena, saved_app, blob_of_bytes(app->data), NULL);
    return saved != NULL && saved->has_state && saved->state >= PB__SAVED_APP__STATE__FINISHED;
}

/* Znodes that are being read, each with what it belongs to. */
typedef struct {
    GPtrArray *looks;
    GArray *owners; /* of Owner */
} Round;

typedef struct {
    StoredApp *app;
    int32_t attempt;
} Owner;

static Round round_new(void)
{
    return (Round){looks_new(), g_array_new(false, false, sizeof(Owner))};
}

static void round_clear(Round *round)
{
    g_ptr_array_unref(round->looks);
    g_array_unref(round->owners);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static void round_add(Round *round, LookKind kind, const char *path, Owner owner)
{
    looks_add(round->looks, kind, path);
    g_array_append_val(round->owners, owner);
}

static bool read_attempts(ZkStore *self, const Round *listings, GError **error)
{
    if (!link_look(self->link, listings->looks, error)) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    g_auto(Round) attempts = round_new();
    for (guint i = 0; i < listings->looks->len; i++) {
        const Look *listing = listings->looks->pdata[i];
        Owner owner = g_array_index(listings->owners, Owner, i);
        for (guint child = 0; child < listing->children->len; child++) {
            if (znode_parse_attempt(listing->children->pdata[child], owner.app->id,
                                    &owner.attempt)) {
                AttemptId id = {owner.app->id, owner.attempt};
                round_add(&attempts, LOOK_AT_DATA, znode_attempt(arena, listing->path, id), owner);
            }
        }
    }
    if (!link_look(self->link, attempts.looks, error)) {
        return false;
    }
    for (guint i = 0; i < attempts.looks->len; i++) {
        Owner owner = g_array_index(attempts.owners, Owner, i);
        stored_app_add_attempt(owner.app, owner.attempt, look_record(attempts.looks->pdata[i]));
    }
    return true;
}

static const Look *first_that_exists(const GPtrArray *looks, size_t start, size_t count)
{
    for (size_t i = start; i < start + count; i++) {
        const Look *look = looks->pdata[i];
        if (look->exists) {
            return look;
        }
    }
    return NULL;
}

static bool read_some(ZkStore *self, const AppId *ids, size_t count, bool skips_ended,
                      GPtrArray *apps, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) places = looks_new();
    int splits[SPLIT_COUNT];
    size_t split_count = znode_splits(self, splits);
    for (size_t i = 0; i < count * split_count; i++) {
        looks_add(places, LOOK_AT_DATA,
                  znode_app(self, arena, ids[i / split_count], splits[i % split_count]));
    }
    if (!link_look(self->link, places, error)) {
        return false;
    }
    g_auto(Round) listings = round_new();
    for (size_t i = 0; i < count; i++) {
        const Look *found = first_that_exists(places, i * split_count, split_count);
        if (found == NULL || (skips_ended && tells_of_an_end(found))) {
            continue;
        }
        StoredApp *app = stored_apps_add(apps, ids[i], look_record(found));
        if (found->stat.numChildren > 0) {
            round_add(&listings, LOOK_AT_CHILDREN, found->path, (Owner){.app = app});
        }
    }
    return read_attempts(self, &listings, error);
}

static bool read_all(ZkStore *self, const AppId *ids, size_t count, bool skips_ended,
                     GPtrArray *apps, GError **error)
{
    for (size_t done = 0; done < count; done += APPS_AT_ONCE) {
        if (!read_some(self, ids + done, MIN(count - done, APPS_AT_ONCE), skips_ended, apps,
                       error)) {
            return false;
        }
    }
    return true;
}

bool read_apps(ZkStore *self, const AppId *ids, size_t count, GPtrArray *apps, GError **error)
{
    return read_all(self, ids, count, false, apps, error);
}

bool read_indexed_apps(ZkStore *self, const GPtrArray *znode_names, GPtrArray *apps, GError **error)
{
    g_autofree AppId *ids = g_new(AppId, znode_names->len);
    size_t count = 0;
    for (guint i = 0; i < znode_names->len; i++) {
        count += znode_parse_app(znode_names->pdata[i], &ids[count]);
    }
    return read_apps(self, ids, count, apps, error);
}

bool read_live_apps(ZkStore *self, GPtrArray *apps, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(AppId));
    return read_ids(self, ids, error) &&
           read_all(self, (const AppId *)ids->data, ids->len, true, apps, error);
}

/* ---- Notes ---- */

bool read_notes(ZkStore *self, const GPtrArray *znode_names, GHashTable *notes, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) looks = looks_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < znode_names->len; i++) {
        char *name = znode_parse_note(znode_names->pdata[i]);
        if (name != NULL) {
            g_ptr_array_add(names, name);
            looks_add(looks, LOOK_AT_DATA, znode_note(self, arena, name));
        }
    }
    if (!link_look(self->link, looks, error)) {
        return false;
    }
    for (guint i = 0; i < looks->len; i++) {
        g_hash_table_insert(notes, g_strdup(names->pdata[i]), look_record(looks->pdata[i]));
    }
    return true;
}
