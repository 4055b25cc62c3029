/*
 * A report is encoded without its children, and each of those is then appended as one more field.
 */
#include "rm/queue_walk.h"

#include "proto/build.h"
#include "rm/reports.h"

enum {
    CHILDREN_FIELD = 6,
    CHILDREN_TAG = CHILDREN_FIELD << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
};

/* A queue whose report is not whole yet. */
typedef struct {
    GByteArray *encoded;
    GPtrArray *children; /* their paths */
    guint next;
} Level;

struct QueueWalk {
    const ResourceManager *rm;
    int levels;
    GArray *open; /* of Level, from the top down */
};

static void level_clear(void *data)
{
    Level *level = data;
    g_byte_array_unref(level->encoded);
    g_ptr_array_unref(level->children);
}

static Level *deepest(const QueueWalk *walk)
{
    return &g_array_index(walk->open, Level, walk->open->len - 1);
}

static void open_level(QueueWalk *walk, const Queue *queue)
{
    Level level = {g_byte_array_new(), g_ptr_array_new_with_free_func(g_free), 0};
    if ((int)walk->open->len < walk->levels) {
        list_for_each (&queue->children, Queue, in_parent, child) {
            g_ptr_array_add(level.children, g_strdup(child->spec->path));
        }
    }
    g_array_append_val(walk->open, level);
}

QueueWalk *queue_walk_new(const ResourceManager *rm, const Queue *top, int levels)
{
    QueueWalk *walk = g_new(QueueWalk, 1);
    *walk = (QueueWalk){rm, levels, g_array_new(FALSE, FALSE, sizeof(Level))};
    g_array_set_clear_func(walk->open, level_clear);
    open_level(walk, top);
    return walk;
}

void queue_walk_free(QueueWalk *walk)
{
    g_array_unref(walk->open);
    g_free(walk);
}

static void enter(QueueWalk *walk, const char *path, Arena *arena)
{
    const Queue *queue = cluster_find_queue(walk->rm->cluster, path, NULL);
    if (queue != NULL) {
        open_level(walk, queue);
        Blob own = proto_encode(arena, report_queue(walk->rm, queue, arena));
        g_byte_array_append(deepest(walk)->encoded, own.data, (guint)own.len);
    }
}

/* protobuf-c writes the fields that it does not know as they are. */
static void add_encoded_child(Pb__QueueReport *part, const GByteArray *child, Arena *arena)
{
    g_autoptr(GByteArray) delimited = g_byte_array_new();
    proto_put_delimited_bytes(delimited, blob_of(child->data, child->len));
    const ProtobufCMessageUnknownField field = {
        .tag = CHILDREN_FIELD,
        .wire_type = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
        .len = delimited->len,
        .data = arena_memdup(arena, delimited->data, delimited->len),
    };
    proto_append(arena, &part->base, unknown_fields, field);
}

static void leave(QueueWalk *walk, Pb__QueueReport *part, Arena *arena)
{
    g_autoptr(GByteArray) child = g_byte_array_ref(deepest(walk)->encoded);
    g_array_set_size(walk->open, walk->open->len - 1);
    if (walk->open->len == 1) {
        add_encoded_child(part, child, arena);
    } else {
        g_byte_array_append(deepest(walk)->encoded, &(guint8){CHILDREN_TAG}, 1);
        proto_put_delimited_bytes(deepest(walk)->encoded, blob_of(child->data, child->len));
    }
}

bool queue_walk_step(QueueWalk *walk, Pb__QueueReport *part, Arena *arena)
{
    Level *level = deepest(walk);
    if (level->next < level->children->len) {
        enter(walk, level->children->pdata[level->next++], arena);
    } else if (walk->open->len > 1) {
        leave(walk, part, arena);
    } else {
        return false;
    }
    return true;
}
