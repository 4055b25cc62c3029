/* Reading the delegation tokens and their keys. */
#include "store/zookeeper/zookeeper.h"

#include "os/log.h"

/* A child's whole name is `start` and then its own. */
static void take_tokens(const ZkStore *self, const Look *parent, const char *start, int split,
                        Arena *arena, GPtrArray *looks, GArray *records)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const char *child = parent->children->pdata[i];
        const char *path = arena_printf(arena, "%s/%s", parent->path, child);
        int32_t number = 0;
        if (znode_parse_number(arena_printf(arena, "%s%s", start, child), TOKEN_PREFIX, &number) &&
            g_str_equal(znode_token(self, arena, number, split), path)) {
            looks_add(looks, LOOK_AT_DATA, path);
            stored_records_add(records, number, NULL);
        } else if (split > 0 || !g_ascii_isdigit(*child)) {
            log_warn("Passing over the znode %s: it is no delegation token", path);
        }
    }
}

static bool list_tokens(ZkStore *self, int split, Arena *arena, GPtrArray *looks, GArray *records,
                        GError **error)
{
    g_autoptr(GPtrArray) top = looks_new();
    const Look *root = looks_add(top, LOOK_AT_CHILDREN, znode_token_root(self, arena, split));
    if (!link_look(self->link, top, error)) {
        return false;
    }
    self->is_token_split_used[split] =
        split == 0 || split == self->token_split || root->children->len > 0;
    if (split == 0) {
        take_tokens(self, root, "", split, arena, looks, records);
        return true;
    }
    g_autoptr(GPtrArray) parents = link_list_grandchildren(self->link, root, error);
    if (parents == NULL) {
        return false;
    }
    for (guint i = 0; i < parents->len; i++) {
        take_tokens(self, parents->pdata[i], root->children->pdata[i], split, arena, looks,
                    records);
    }
    return true;
}

/* `records` has one for each of `looks`. */
static bool read_records(ZkStore *self, GPtrArray *looks, GArray *records, GError **error)
{
    if (!link_look(self->link, looks, error)) {
        return false;
    }
    for (guint i = 0; i < looks->len; i++) {
        g_array_index(records, StoredRecord, i).record = look_record(looks->pdata[i]);
    }
    return true;
}

static bool read_keys_and_counter(ZkStore *self, Arena *arena, StoredTokens *stored, GError **error)
{
    g_autoptr(GPtrArray) top = looks_new();
    const Look *root = looks_add(top, LOOK_AT_CHILDREN, znode_node(self, arena, TOKEN_KEYS_NODE));
    const Look *counter = looks_add(top, LOOK_AT_DATA, znode_node(self, arena, TOKEN_COUNTER_NODE));
    if (!link_look(self->link, top, error)) {
        return false;
    }
    stored->counter = counter->data != NULL ? g_bytes_ref(counter->data) : NULL;
    g_autoptr(GPtrArray) looks = looks_new();
    for (guint i = 0; i < root->children->len; i++) {
        int32_t id = 0;
        if (znode_parse_number(root->children->pdata[i], TOKEN_KEY_PREFIX, &id)) {
            looks_add(looks, LOOK_AT_DATA, znode_token_key(self, arena, id));
            stored_records_add(stored->keys, id, NULL);
        }
    }
    return read_records(self, looks, stored->keys, error);
}

bool read_tokens(ZkStore *self, StoredTokens *stored, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) looks = looks_new();
    g_array_set_size(stored->keys, 0);
    g_array_set_size(stored->tokens, 0);
    g_clear_pointer(&stored->counter, g_bytes_unref);
    for (int split = 0; split < SPLIT_COUNT; split++) {
        if (!list_tokens(self, split, arena, looks, stored->tokens, error)) {
            return false;
        }
    }
    return read_records(self, looks, stored->tokens, error) &&
           read_keys_and_counter(self, arena, stored, error);
}
