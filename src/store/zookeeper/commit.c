/*
 * ZooKeeper has no "put", so a commit first looks at the znodes that it may touch, and then follows
 * its own writes in that view. It may be cut off after any write, so their order keeps one rule:
 * every stored application that has not ended is in the index of live ones.
 */
#include "core/hash.h"
#include "store/zookeeper/zookeeper.h"

#include <string.h>

typedef struct {
    ZkStore *self;
    Arena *arena;
    Batch *batch;
    GTree *existing; /* the paths, in order */
    int splits[SPLIT_COUNT];
    size_t split_count;
} Plan;

/* ---- The view ---- */

static void look_for_app(const Plan *plan, AppId id, GPtrArray *looks)
{
    for (size_t i = 0; i < plan->split_count; i++) {
        looks_add(looks, LOOK_AT_CHILDREN, znode_app(plan->self, plan->arena, id, plan->splits[i]));
    }
    looks_add(looks, LOOK_AT_STAT, znode_live(plan->self, plan->arena, id));
    const char *parent = znode_app_parent(plan->self, plan->arena, id, plan->self->split);
    if (parent != NULL) {
        looks_add(looks, LOOK_AT_STAT, parent);
    }
}

static void look_for_token(const Plan *plan, int32_t number, GPtrArray *looks)
{
    const ZkStore *self = plan->self;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        if (self->is_token_split_used[split]) {
            looks_add(looks, LOOK_AT_STAT, znode_token(self, plan->arena, number, split));
        }
    }
    const char *parent = znode_token_parent(self, plan->arena, number, self->token_split);
    if (parent != NULL) {
        looks_add(looks, LOOK_AT_STAT, parent);
    }
}

static void see(Plan *plan, const char *path)
{
    g_tree_insert(plan->existing, (char *)path, (char *)path);
}

static bool take_view(Plan *plan, const GArray *changes, GError **error)
{
    g_autoptr(GPtrArray) looks = looks_new();
    g_autoptr(GHashTable) apps = g_hash_table_new(app_id_hash, app_id_equal);
    for (guint i = 0; i < changes->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        if (change->kind == CHANGE_NOTE) {
            looks_add(looks, LOOK_AT_STAT, znode_note(plan->self, plan->arena, change->name));
        } else if (change->kind == CHANGE_TOKEN_KEY) {
            looks_add(looks, LOOK_AT_STAT,
                      znode_token_key(plan->self, plan->arena, change->number));
        } else if (change->kind == CHANGE_TOKEN) {
            look_for_token(plan, change->number, looks);
        } else if ((change->kind == CHANGE_APP || change->kind == CHANGE_ATTEMPT) &&
                   g_hash_table_add(apps, &change->id.app)) {
            look_for_app(plan, change->id.app, looks);
        }
    }
    if (!link_look(plan->self->link, looks, error)) {
        return false;
    }
    for (guint i = 0; i < looks->len; i++) {
        const Look *look = looks->pdata[i];
        if (look->exists) {
            see(plan, arena_strdup(plan->arena, look->path));
        }
        for (guint child = 0; look->children != NULL && child < look->children->len; child++) {
            see(plan, arena_printf(plan->arena, "%s/%s", look->path,
                                   (char *)look->children->pdata[child]));
        }
    }
    return true;
}

static bool exists(const Plan *plan, const char *path)
{
    return g_tree_lookup(plan->existing, path) != NULL;
}

/* With NULL `data`, it only makes sure that the znode exists. */
static void put(Plan *plan, const char *path, GBytes *data)
{
    if (!exists(plan, path)) {
        batch_create(plan->batch, path, data);
        see(plan, path);
    } else if (data != NULL) {
        batch_set(plan->batch, path, data, -1, NULL);
    }
}

static void drop(Plan *plan, const char *path)
{
    if (g_tree_remove(plan->existing, path)) {
        batch_delete(plan->batch, path);
    }
}

static void drop_with_children(Plan *plan, const char *path)
{
    const char *prefix = arena_printf(plan->arena, "%s/", path);
    for (GTreeNode *node; (node = g_tree_lower_bound(plan->existing, prefix)) != NULL &&
                          g_str_has_prefix(g_tree_node_key(node), prefix);) {
        drop(plan, g_tree_node_key(node));
    }
    drop(plan, path);
}

static void put_or_drop(Plan *plan, const char *path, GBytes *record)
{
    if (record != NULL) {
        put(plan, path, record);
    } else {
        drop(plan, path);
    }
}

/* ---- Changes ---- */

static const char *find_app(const Plan *plan, AppId id)
{
    for (size_t i = 0; i < plan->split_count; i++) {
        const char *path = znode_app(plan->self, plan->arena, id, plan->splits[i]);
        if (exists(plan, path)) {
            return path;
        }
    }
    return NULL;
}

static void put_app(Plan *plan, const Change *change)
{
    const ZkStore *self = plan->self;
    AppId id = change->id.app;
    const char *live = znode_live(self, plan->arena, id);
    if (!change->has_ended) {
        put(plan, live, NULL);
    }
    const char *path = find_app(plan, id);
    if (path == NULL && self->split > 0) {
        put(plan, znode_app_parent(self, plan->arena, id, self->split), NULL);
    }
    put(plan, path != NULL ? path : znode_app(self, plan->arena, id, self->split), change->record);
    if (change->has_ended) {
        drop(plan, live);
    }
}

static void remove_app(Plan *plan, AppId id)
{
    for (size_t i = plan->split_count; i-- > 0;) {
        drop_with_children(plan, znode_app(plan->self, plan->arena, id, plan->splits[i]));
    }
    drop(plan, znode_live(plan->self, plan->arena, id));
}

static void change_attempt(Plan *plan, const Change *change)
{
    const char *app = find_app(plan, change->id.app);
    if (app != NULL) {
        put_or_drop(plan, znode_attempt(plan->arena, app, change->id), change->record);
    }
}

/* It stays under the split index that it has. */
static void change_token(Plan *plan, const Change *change)
{
    const ZkStore *self = plan->self;
    bool is_stored = false;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        const char *path = znode_token(self, plan->arena, change->number, split);
        if (exists(plan, path)) {
            put_or_drop(plan, path, change->record);
            is_stored = true;
        }
    }
    if (is_stored || change->record == NULL) {
        return;
    }
    if (self->token_split > 0) {
        put(plan, znode_token_parent(self, plan->arena, change->number, self->token_split), NULL);
    }
    put(plan, znode_token(self, plan->arena, change->number, self->token_split), change->record);
}

static void apply(Plan *plan, const Change *change)
{
    switch (change->kind) {
    case CHANGE_APP:
        if (change->record != NULL) {
            put_app(plan, change);
        } else {
            remove_app(plan, change->id.app);
        }
        break;
    case CHANGE_ATTEMPT:
        change_attempt(plan, change);
        break;
    case CHANGE_MASTER_KEYS:
        batch_set(plan->batch, znode_node(plan->self, plan->arena, KEYS_NODE), change->record, -1,
                  NULL);
        break;
    case CHANGE_NOTE:
        put_or_drop(plan, znode_note(plan->self, plan->arena, change->name), change->record);
        break;
    case CHANGE_TOKEN_KEY:
        put_or_drop(plan, znode_token_key(plan->self, plan->arena, change->number), change->record);
        break;
    case CHANGE_TOKEN:
        change_token(plan, change);
        break;
    case CHANGE_TOKEN_COUNTER:
        batch_set(plan->batch, znode_node(plan->self, plan->arena, TOKEN_COUNTER_NODE),
                  change->record, -1, NULL);
        break;
    }
}

/* The znode that a removal may have left empty under a split index, or NULL. */
static const char *deserted_parent(const Plan *plan, const Change *change, int split)
{
    const ZkStore *self = plan->self;
    if (change->record != NULL) {
        return NULL;
    }
    if (change->kind == CHANGE_APP && (split == self->split || self->is_split_used[split])) {
        return znode_app_parent(self, plan->arena, change->id.app, split);
    }
    return change->kind == CHANGE_TOKEN && self->is_token_split_used[split]
               ? znode_token_parent(self, plan->arena, change->number, split)
               : NULL;
}

static bool remove_empty_parents(const Plan *plan, const GArray *changes, GError **error)
{
    g_autoptr(GPtrArray) parents = looks_new();
    g_autoptr(GHashTable) seen = string_table_new(NULL, NULL);
    for (guint i = 0; i < changes->len; i++) {
        for (int split = 1; split < SPLIT_COUNT; split++) {
            const char *parent = deserted_parent(plan, &g_array_index(changes, Change, i), split);
            if (parent != NULL && g_hash_table_add(seen, (char *)parent)) {
                looks_add(parents, LOOK_AT_STAT, parent);
            }
        }
    }
    if (!link_look(plan->self->link, parents, error)) {
        return false;
    }
    g_autoptr(Batch) batch = batch_new(plan->self);
    for (guint i = 0; i < parents->len; i++) {
        const Look *parent = parents->pdata[i];
        if (parent->exists && parent->stat.numChildren == 0) {
            batch_delete(batch, parent->path);
        }
    }
    return batch_run(batch, error);
}

static int by_path(gconstpointer a, gconstpointer b)
{
    return strcmp(a, b);
}

bool commit_changes(ZkStore *self, const GArray *changes, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Batch) batch = batch_new(self);
    g_autoptr(GTree) existing = g_tree_new(by_path);
    Plan plan = {.self = self, .arena = arena, .batch = batch, .existing = existing};
    plan.split_count = znode_splits(self, plan.splits);
    if (!take_view(&plan, changes, error)) {
        return false;
    }
    for (guint i = 0; i < changes->len; i++) {
        apply(&plan, &g_array_index(changes, Change, i));
    }
    return batch_run(batch, error) && remove_empty_parents(&plan, changes, error);
}
