/*
 * Reads a file, each block from the nearest replica that serves. A DataNode that has failed is
 * passed over from then on. When none is left for a block, the NameNode is asked again, which also
 * renews the tokens, and all get another chance: that is a round.
 */
#include "core/hash.h"
#include "fs/hdfs/replica.h"
#include "fs/shell/shell.h"
#include "fs/wait.h"
#include "os/log.h"

#include <string.h>

enum {
    MAX_SKIP = 1024 * 1024, /* bytes that are read and dropped sooner than to connect anew */
};

typedef struct {
    FsReader base;
    Hdfs *hdfs;
    char *path;
    Arena *arena;       /* of `blocks` */
    GPtrArray *blocks;  /* of Pb__PlacedBlock, which follow each other without a gap */
    GHashTable *failed; /* the uuids of DataNodes */

    /* What `replica` reads. */
    Pb__PlacedBlock *block;
    Pb__DataNode *node;
    Replica replica;
} Reader;

static Pb__DfsLayout *locate(const Reader *reader, Arena *arena, GError **error)
{
    Pb__DfsLocateRequest request = PB__DFS_LOCATE_REQUEST__INIT;
    request.path = reader->path;
    request.size = INT64_MAX;
    const Pb__DfsLocateReply *reply =
        namenode_call(reader->hdfs->namenode, "getBlockLocations", &request, arena, error);
    if (reply != NULL && reply->layout == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_NOT_FOUND, "File does not exist");
    }
    return reply != NULL ? reply->layout : NULL;
}

/* The list may or may not have a last block that is still being written. */
static GPtrArray *list_blocks(const Pb__DfsLayout *layout)
{
    GPtrArray *blocks = g_ptr_array_new();
    for (size_t i = 0; i < layout->n_blocks; i++) {
        if (layout->last == NULL || layout->blocks[i]->block->id != layout->last->block->id) {
            g_ptr_array_add(blocks, layout->blocks[i]);
        }
    }
    if (layout->last != NULL) {
        g_ptr_array_add(blocks, layout->last);
    }
    return blocks;
}

/* Takes the new places of the blocks, but keeps the sizes that they had at the opening. */
static bool relocate(Reader *reader, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__DfsLayout *layout = locate(reader, arena, error);
    if (layout == NULL) {
        return false;
    }
    g_autoptr(GPtrArray) blocks = list_blocks(layout);
    for (guint i = 0; i < reader->blocks->len; i++) {
        const Pb__PlacedBlock *old = reader->blocks->pdata[i];
        Pb__PlacedBlock *new = i < blocks->len ? blocks->pdata[i] : NULL;
        if (new == NULL || new->block->id != old->block->id) {
            return fail(error, ERROR_FAILED, "it has been replaced since it was opened");
        }
        new->offset = old->offset;
        new->block->size = old->block->size;
    }
    g_ptr_array_set_size(blocks, (gint)reader->blocks->len);
    reader->block = NULL;
    g_ptr_array_unref(reader->blocks);
    arena_free(reader->arena);
    reader->blocks = g_steal_pointer(&blocks);
    reader->arena = g_steal_pointer(&arena);
    return true;
}

/* Begins another round. If there is to be none, or it cannot, it fails with `cause`. */
static bool next_round(Reader *reader, int64_t *rounds, const GError *cause, GError **error)
{
    const FileSystem *fs = &reader->hdfs->base;
    int64_t pause_ms = *rounds * conf_int(fs->access.conf, SETTING_DFS_READ_PAUSE_MS);
    if (++*rounds > conf_int(fs->access.conf, SETTING_DFS_READ_ROUNDS) ||
        !fs_pause(fs, pause_ms, NULL)) {
        return fail(error, ERROR_FAILED, "no replica of a block can be read: %s",
                    cause != NULL ? cause->message : "the NameNode knows of none");
    }
    g_hash_table_remove_all(reader->failed);
    return relocate(reader, error);
}

/* Keeps the latest `failure` in *cause. */
static void blame(Reader *reader, const Pb__DataNode *node, GError **failure, GError **cause)
{
    g_autofree char *name = datanode_name(node);
    g_prefix_error(failure, "DataNode %s: ", name);
    log_debug("%s%s: %s", reader->hdfs->base.root, reader->path, (*failure)->message);
    g_hash_table_add(reader->failed, g_strdup(node->id->uuid));
    g_clear_error(cause);
    *cause = g_steal_pointer(failure);
}

/* The NameNode then has the replica replaced by a good one. */
static void report_corruption(const Reader *reader)
{
    Pb__PlacedBlock block = *reader->block;
    size_t index = 0;
    while (block.nodes[index] != reader->node) {
        index++;
    }
    block.nodes += index;
    block.n_nodes = 1;
    block.n_media = index < block.n_media;
    block.media = block.n_media > 0 ? block.media + index : NULL;
    block.n_volumes = index < block.n_volumes;
    block.volumes = block.n_volumes > 0 ? block.volumes + index : NULL;
    Pb__DfsBadBlocksRequest request = PB__DFS_BAD_BLOCKS_REQUEST__INIT;
    request.n_blocks = 1;
    request.blocks = (Pb__PlacedBlock *[]){&block};
    namenode_tell(reader->hdfs->namenode, "reportBadBlocks", &request, NULL);
}

static Pb__PlacedBlock *find_block(const Reader *reader, int64_t offset)
{
    guint low = 0;
    for (guint high = reader->blocks->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        const Pb__PlacedBlock *block = reader->blocks->pdata[middle];
        *(block->offset <= (uint64_t)offset ? &low : &high) = middle;
    }
    return reader->blocks->pdata[low];
}

static Pb__DataNode *choose_node(const Reader *reader, const Pb__PlacedBlock *block)
{
    for (size_t i = 0; i < block->n_nodes; i++) {
        if (!g_hash_table_contains(reader->failed, block->nodes[i]->id->uuid)) {
            return block->nodes[i];
        }
    }
    return NULL;
}

/* Whether the replica has the byte at `offset` of `block` at hand, or will soon come to it. */
static bool is_on_the_way(const Reader *reader, const Pb__PlacedBlock *block, int64_t offset)
{
    const Replica *replica = &reader->replica;
    int64_t reach = conduit_is_open(&replica->conduit) ? MAX_SKIP : 0;
    return block == reader->block && offset >= replica->next - (int64_t)replica->packet.data.len &&
           offset - replica->next < reach;
}

static bool advance_to(Replica *replica, int64_t offset, GError **error)
{
    while (replica->next <= offset) {
        if (!replica_advance(replica, error)) {
            return false;
        }
    }
    return true;
}

/* Makes the replica's packet the one that has the byte at `offset` of the file. */
static bool fetch(Reader *reader, int64_t offset, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (int64_t rounds = 0; fs_pause(&reader->hdfs->base, 0, error);) {
        Pb__PlacedBlock *block = find_block(reader, offset);
        int64_t within = offset - (int64_t)block->offset;
        g_autoptr(GError) failure = NULL;
        if (!is_on_the_way(reader, block, within)) {
            replica_clear(&reader->replica);
            reader->block = block;
            reader->node = choose_node(reader, block);
            if (reader->node == NULL) {
                if (!next_round(reader, &rounds, cause, error)) {
                    return false;
                }
                continue;
            }
            replica_open(&reader->replica, reader->hdfs, block, reader->node, within,
                         (int64_t)block->block->size, &failure);
        }
        if (failure == NULL && advance_to(&reader->replica, within, &failure)) {
            return true;
        }
        if (reader->replica.is_corrupt) {
            report_corruption(reader);
        }
        blame(reader, reader->node, &failure, &cause);
    }
    return false;
}

static ssize_t reader_read(FsReader *base, int64_t offset, void *bytes, size_t size, GError **error)
{
    Reader *reader = (Reader *)base;
    if (!fetch(reader, offset, error)) {
        return -1;
    }
    const Replica *replica = &reader->replica;
    int64_t within = offset - (int64_t)reader->block->offset;
    size = MIN(size, (size_t)(MIN(replica->next, replica->end) - within));
    memcpy(bytes, replica->packet.data.data + (within - replica->packet.offset), size);
    return (ssize_t)size;
}

/*
 * Only the DataNodes know it. If none has heard of the block, its writer has sent nothing yet; but
 * that cannot be told of those that failed in an earlier round, and that the NameNode now leaves
 * out.
 */
static bool ask_size(Reader *reader, Pb__PlacedBlock *block, GError **cause)
{
    bool is_empty = block->n_nodes > 0 || (block->block->size == 0 && *cause == NULL);
    for (size_t i = 0; i < block->n_nodes; i++) {
        g_autoptr(GError) failure = NULL;
        if (datanode_replica_size(reader->hdfs, block->nodes[i], block, &block->block->size,
                                  &failure)) {
            return true;
        }
        if (error_code(failure) != ERROR_NOT_FOUND) {
            is_empty = false;
            blame(reader, block->nodes[i], &failure, cause);
        }
    }
    return is_empty;
}

static bool measure(Reader *reader, bool is_last_complete, GError **error)
{
    g_autoptr(GError) cause = NULL;
    guint count = reader->blocks->len;
    for (int64_t rounds = 0; !is_last_complete && count > 0 &&
                             !ask_size(reader, reader->blocks->pdata[count - 1], &cause);) {
        if (!next_round(reader, &rounds, cause, error)) {
            return false;
        }
    }
    for (guint i = 0; i < count; i++) {
        const Pb__PlacedBlock *block = reader->blocks->pdata[i];
        if (block->offset != (uint64_t)reader->base.size ||
            block->block->size > (uint64_t)(LONG_CEILING - reader->base.size)) {
            return fail(error, ERROR_INVALID, "the NameNode's list of its blocks makes no sense");
        }
        reader->base.size += (int64_t)block->block->size;
    }
    return true;
}

static void reader_free(FsReader *base)
{
    Reader *reader = (Reader *)base;
    replica_clear(&reader->replica);
    g_hash_table_unref(reader->failed);
    g_clear_pointer(&reader->blocks, g_ptr_array_unref);
    arena_free(reader->arena);
    g_free(reader->path);
    g_free(reader);
}

FsReader *hdfs_reader_open(Hdfs *hdfs, const char *path, GError **error)
{
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){
        .base = {.read = reader_read, .free = reader_free},
        .hdfs = hdfs,
        .path = g_strdup(path),
        .arena = arena_new(),
        .failed = string_table_new(g_free, NULL),
    };
    g_autoptr(FsReader) base = &reader->base;
    const Pb__DfsLayout *layout = locate(reader, reader->arena, error);
    if (layout == NULL) {
        return NULL;
    }
    if (layout->has_encryption || layout->has_erasure_coding) {
        return shell_reader_open(&hdfs->base, path, error);
    }
    reader->blocks = list_blocks(layout);
    return measure(reader, layout->is_last_complete, error) ? g_steal_pointer(&base) : NULL;
}
