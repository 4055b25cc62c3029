/* hdfs://: all that the NameNode does alone. */
#include "fs/hdfs/hdfs.h"

#include "fs/hdfs/datanode.h"
#include "fs/shell/shell.h"

static NameNode *namenode_of(FileSystem *fs)
{
    return ((Hdfs *)fs)->namenode;
}

/* In Hadoop's words, for which tools search a container's diagnostics. */
static bool fail_missing(GError **error)
{
    return fail(error, ERROR_NOT_FOUND, "File does not exist");
}

static void describe(const Pb__DfsStatus *file, FsStatus *status)
{
    status->is_directory = file->kind == PB__DFS_STATUS__KIND__DIR;
    status->size = (int64_t)MIN(file->size, INT64_MAX);
    status->modified_ms = (int64_t)file->modified;
    status->mode = file->mode->bits & 01777;
    status->owner = file->owner;
    status->group = file->group;
}

static bool hdfs_stat(FileSystem *fs, const char *path, Arena *arena, FsStatus *status,
                      GError **error)
{
    Pb__DfsStatRequest request = PB__DFS_STAT_REQUEST__INIT;
    request.path = path;
    const Pb__DfsStatusReply *reply =
        namenode_call(namenode_of(fs), "getFileInfo", &request, arena, error);
    if (reply == NULL || reply->status == NULL) {
        return reply != NULL && fail_missing(error);
    }
    describe(reply->status, status);
    return true;
}

static bool hdfs_list(FileSystem *fs, const char *path, Arena *arena, GPtrArray *entries,
                      GError **error)
{
    Pb__DfsListRequest request = PB__DFS_LIST_REQUEST__INIT;
    request.path = path;
    for (bool has_more = true; has_more && entries->len <= FS_MAX_ENTRIES;) {
        const Pb__DfsListReply *reply =
            namenode_call(namenode_of(fs), "getListing", &request, arena, error);
        if (reply == NULL || reply->page == NULL) {
            return reply != NULL && fail_missing(error);
        }
        for (size_t i = 0; i < reply->page->n_entries; i++) {
            const Pb__DfsStatus *entry = reply->page->entries[i];
            if (entry->name.len == 0) { /* a file is listed as itself */
                return fail(error, ERROR_INVALID, "it is not a directory");
            }
            FsStatus *status = arena_array(arena, FsStatus, 1);
            status->name = arena_strndup(arena, entry->name.data, entry->name.len);
            describe(entry, status);
            g_ptr_array_add(entries, status);
            request.after = entry->name;
        }
        has_more = reply->page->remaining > 0 && reply->page->n_entries > 0;
    }
    return true;
}

static bool hdfs_make_directory(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    Pb__DfsMode bits = PB__DFS_MODE__INIT;
    bits.bits = mode;
    Pb__DfsMkdirRequest request = PB__DFS_MKDIR_REQUEST__INIT;
    request.path = path;
    request.mode = &bits;
    request.makes_parents = true;
    return namenode_tell(namenode_of(fs), "mkdirs", &request, error);
}

static bool hdfs_rename(FileSystem *fs, const char *from, const char *to, GError **error)
{
    Pb__DfsRenameRequest request = PB__DFS_RENAME_REQUEST__INIT;
    request.from = from;
    request.to = to;
    request.replaces = true;
    return namenode_tell(namenode_of(fs), "rename2", &request, error);
}

static bool hdfs_delete(FileSystem *fs, const char *path, GError **error)
{
    Pb__DfsDeleteRequest request = PB__DFS_DELETE_REQUEST__INIT;
    request.path = path;
    request.is_recursive = true;
    return namenode_tell(namenode_of(fs), "delete", &request, error);
}

static bool hdfs_chmod(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    Pb__DfsMode bits = PB__DFS_MODE__INIT;
    bits.bits = mode;
    Pb__DfsChmodRequest request = PB__DFS_CHMOD_REQUEST__INIT;
    request.path = path;
    request.mode = &bits;
    return namenode_tell(namenode_of(fs), "setPermission", &request, error);
}

static bool hdfs_chown(FileSystem *fs, const char *path, const char *owner, const char *group,
                       GError **error)
{
    Pb__DfsChownRequest request = PB__DFS_CHOWN_REQUEST__INIT;
    request.path = path;
    request.owner = owner;
    request.group = group;
    return namenode_tell(namenode_of(fs), "setOwner", &request, error);
}

static bool learn_defaults(Hdfs *hdfs, GError **error)
{
    if (hdfs->defaults == NULL) {
        const Pb__DfsDefaultsReply *reply =
            namenode_call(hdfs->namenode, "getServerDefaults", NULL, hdfs->arena, error);
        hdfs->defaults = reply != NULL ? reply->defaults : NULL;
    }
    return hdfs->defaults != NULL;
}

/* Only a JVM can ask the operator's own class how each connection is to be protected. */
static bool needs_java(const Hdfs *hdfs)
{
    const Conf *conf = hdfs->base.access.conf;
    return datanodes_want_login(hdfs) && (*conf_text(conf, SETTING_DFS_SASL_RESOLVER) != '\0' ||
                                          *conf_text(conf, SETTING_DFS_TRUST_RESOLVER) != '\0');
}

static FsReader *hdfs_open(FileSystem *fs, const char *path, GError **error)
{
    Hdfs *hdfs = (Hdfs *)fs;
    if (!learn_defaults(hdfs, error)) {
        return NULL;
    }
    return needs_java(hdfs) ? shell_reader_open(fs, path, error)
                            : hdfs_reader_open(hdfs, path, error);
}

static FsWriter *hdfs_create(FileSystem *fs, const char *path, mode_t mode, GError **error)
{
    Hdfs *hdfs = (Hdfs *)fs;
    if (!learn_defaults(hdfs, error)) {
        return NULL;
    }
    return needs_java(hdfs) ? shell_writer_create(fs, path, mode, error)
                            : hdfs_writer_create(hdfs, path, mode, error);
}

static bool hdfs_start(FileSystem *fs, const char *authority, GError **error)
{
    Hdfs *hdfs = (Hdfs *)fs;
    g_autofree char *unique = g_uuid_string_random();
    hdfs->arena = arena_new();
    hdfs->key_arena = arena_new();
    hdfs->client = arena_printf(hdfs->arena, "DFSClient_weft_%s", unique);
    hdfs->namenode = namenode_new(fs, authority, error);
    return hdfs->namenode != NULL;
}

static void hdfs_stop(FileSystem *fs)
{
    Hdfs *hdfs = (Hdfs *)fs;
    conduit_close(&hdfs->spare);
    g_free(hdfs->spare_uuid);
    namenode_free(hdfs->namenode);
    arena_free(hdfs->key_arena);
    arena_free(hdfs->arena);
}

const FsMethods HDFS_METHODS = {
    .size = sizeof(Hdfs),
    .start = hdfs_start,
    .stop = hdfs_stop,
    .stat = hdfs_stat,
    .list = hdfs_list,
    .make_directory = hdfs_make_directory,
    .rename = hdfs_rename,
    .delete = hdfs_delete,
    .chmod = hdfs_chmod,
    .chown = hdfs_chown,
    .open = hdfs_open,
    .create = hdfs_create,
};
