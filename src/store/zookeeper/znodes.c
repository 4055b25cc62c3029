#include "store/zookeeper/zookeeper.h"

#include <inttypes.h>
#include <string.h>

/* A name may be empty, or "..", which a znode's may not. */
#define NOTE_PREFIX "note_"

const char *znode_node(const ZkStore *self, Arena *arena, const char *below_root)
{
    return arena_printf(arena, "%s/%s", self->root, below_root);
}

const char *znode_split_root(const ZkStore *self, Arena *arena, int split)
{
    return split == 0 ? znode_node(self, arena, APPS_NODE)
                      : arena_printf(arena, "%s/" SPLITS_NODE "/%d", self->root, split);
}

const char *znode_app_parent(const ZkStore *self, Arena *arena, AppId id, int split)
{
    IdText name = app_id_text(id);
    return split == 0 ? NULL
                      : arena_printf(arena, "%s/%.*s", znode_split_root(self, arena, split),
                                     (int)strlen(name.text) - split, name.text);
}

const char *znode_app(const ZkStore *self, Arena *arena, AppId id, int split)
{
    IdText name = app_id_text(id);
    return split == 0 ? arena_printf(arena, "%s/" APPS_NODE "/%s", self->root, name.text)
                      : arena_printf(arena, "%s/%s", znode_app_parent(self, arena, id, split),
                                     name.text + strlen(name.text) - split);
}

const char *znode_attempt(Arena *arena, const char *app_path, AttemptId id)
{
    return arena_printf(arena, "%s/%s", app_path, attempt_id_text(id).text);
}

const char *znode_live(const ZkStore *self, Arena *arena, AppId id)
{
    return arena_printf(arena, "%s/" LIVE_NODE "/%s", self->root, app_id_text(id).text);
}

const char *znode_note(const ZkStore *self, Arena *arena, const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(name, ":", false);
    return arena_printf(arena, "%s/" NOTES_NODE "/" NOTE_PREFIX "%s", self->root, escaped);
}

const char *znode_token_root(const ZkStore *self, Arena *arena, int split)
{
    return split == 0 ? znode_node(self, arena, TOKENS_NODE)
                      : arena_printf(arena, "%s/" TOKENS_NODE "/%d", self->root, split);
}

static const char *token_name(Arena *arena, int32_t number, int split)
{
    return arena_printf(arena, TOKEN_PREFIX "%0*" PRId32, split == 0 ? 1 : SPLIT_COUNT - 1, number);
}

const char *znode_token_parent(const ZkStore *self, Arena *arena, int32_t number, int split)
{
    const char *name = token_name(arena, number, split);
    return split == 0 ? NULL
                      : arena_printf(arena, "%s/%.*s", znode_token_root(self, arena, split),
                                     (int)strlen(name) - split, name);
}

const char *znode_token(const ZkStore *self, Arena *arena, int32_t number, int split)
{
    const char *name = token_name(arena, number, split);
    return split == 0 ? arena_printf(arena, "%s/%s", znode_token_root(self, arena, 0), name)
                      : arena_printf(arena, "%s/%s", znode_token_parent(self, arena, number, split),
                                     name + strlen(name) - split);
}

const char *znode_token_key(const ZkStore *self, Arena *arena, int32_t id)
{
    return arena_printf(arena, "%s/" TOKEN_KEYS_NODE "/" TOKEN_KEY_PREFIX "%" PRId32, self->root,
                        id);
}

bool znode_parse_number(const char *name, const char *prefix, int32_t *number)
{
    gint64 value = 0;
    bool is_number =
        g_str_has_prefix(name, prefix) &&
        g_ascii_string_to_signed(name + strlen(prefix), 10, INT32_MIN, INT32_MAX, &value, NULL);
    *number = (int32_t)value;
    return is_number;
}

bool znode_parse_app(const char *name, AppId *id)
{
    return app_id_parse(name, id, NULL) && g_str_equal(app_id_text(*id).text, name);
}

bool znode_parse_attempt(const char *name, AppId app, int32_t *number)
{
    AttemptId id;
    if (!attempt_id_parse(name, &id, NULL)) {
        return false;
    }
    *number = id.number;
    return g_str_equal(attempt_id_text((AttemptId){app, id.number}).text, name);
}

char *znode_parse_note(const char *name)
{
    return g_str_has_prefix(name, NOTE_PREFIX)
               ? g_uri_unescape_string(name + strlen(NOTE_PREFIX), NULL)
               : NULL;
}

size_t znode_splits(const ZkStore *self, int splits[SPLIT_COUNT])
{
    size_t count = 0;
    splits[count++] = self->split;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        if (split != self->split && self->is_split_used[split]) {
            splits[count++] = split;
        }
    }
    return count;
}
