#include "cli/logs/archive.h"

#include "core/hash.h"
#include "fs/filesystem.h"
#include "logs/layout.h"

enum {
    MAX_OPEN_FILES = 64,
};

typedef struct {
    char *url;
    FileSystem *fs; /* NULL until it has been opened */
    char *path;
} Directory;

typedef struct ArchiveFile {
    FileSystem *fs;
    char *path;
    char *url;
    int64_t listed_size; /* when it was last listed without trouble, or -1 */
    guint parts_taken;   /* an IFile grows, and then lists the earlier ones again */
    FsReader *stream;    /* these two are NULL while it is closed */
    LogReader *reader;
} ArchiveFile;

struct Archive {
    FsAccess access;
    char *usual_place;
    GArray *directories;
    GHashTable *files; /* by URL */
    GQueue open_files; /* the last to be opened comes last */
};

static void close_file(Archive *archive, ArchiveFile *file)
{
    g_queue_remove(&archive->open_files, file);
    g_clear_pointer(&file->reader, log_reader_free);
    g_clear_pointer(&file->stream, fs_reader_free);
}

static bool read_at(void *stream, int64_t offset, void *bytes, size_t size, GError **error)
{
    fs_reader_seek(stream, offset);
    ssize_t count = fs_read(stream, bytes, size, error);
    return count >= 0 && ((size_t)count == size || fail(error, ERROR_INVALID, "it has shrunk"));
}

static bool open_file(Archive *archive, ArchiveFile *file, GError **error)
{
    if (file->reader != NULL) {
        return true;
    }
    if (archive->open_files.length == MAX_OPEN_FILES) {
        close_file(archive, g_queue_peek_head(&archive->open_files));
    }
    file->stream = fs_reader_open(file->fs, file->path, error);
    if (file->stream == NULL) {
        return false;
    }
    file->reader =
        log_reader_new(&(LogSource){read_at, file->stream, fs_reader_size(file->stream)});
    g_queue_push_tail(&archive->open_files, file);
    return true;
}

static void file_free(void *data)
{
    ArchiveFile *file = data;
    g_free(file->path);
    g_free(file->url);
    g_free(file);
}

static void directory_clear(void *data)
{
    Directory *directory = data;
    fs_free(directory->fs);
    g_free(directory->url);
    g_free(directory->path);
}

Archive *log_archive_new(FsAccess access, const char *owner, AppId app)
{
    const Conf *conf = access.conf;
    g_autofree char *warning = NULL;
    g_autoptr(LogLayout) usual = log_layout_for_writing(conf, &warning);
    Archive *archive = g_new(Archive, 1);
    *archive = (Archive){
        .access = access,
        .usual_place = log_layout_app_directory(usual, owner, app),
        .directories = g_array_new(false, false, sizeof(Directory)),
        .files = string_table_new(NULL, file_free),
    };
    g_array_set_clear_func(archive->directories, directory_clear);
    g_autoptr(GPtrArray) layouts = log_layouts_for_reading(conf);
    for (guint i = 0; i < layouts->len; i++) {
        g_auto(GStrv) urls = log_layout_app_directories(layouts->pdata[i], owner, app,
                                                        conf_bool(conf, SETTING_LOG_REMOTE_OLDER));
        for (char **url = urls; *url != NULL; url++) {
            g_array_append_vals(archive->directories, &(Directory){.url = g_strdup(*url)}, 1);
        }
    }
    return archive;
}

void log_archive_free(Archive *archive)
{
    while (!g_queue_is_empty(&archive->open_files)) {
        close_file(archive, g_queue_peek_head(&archive->open_files));
    }
    g_hash_table_unref(archive->files);
    g_array_unref(archive->directories);
    g_free(archive->usual_place);
    g_free(archive);
}

const char *log_archive_usual_place(const Archive *archive)
{
    return archive->usual_place;
}

static ArchiveFile *find_or_add_file(Archive *archive, const Directory *directory, const char *name)
{
    g_autofree char *url = g_strconcat(fs_root(directory->fs), directory->path, "/", name, NULL);
    ArchiveFile *file = g_hash_table_lookup(archive->files, url);
    if (file == NULL) {
        file = g_new(ArchiveFile, 1);
        *file = (ArchiveFile){
            .fs = directory->fs,
            .path = g_strconcat(directory->path, "/", name, NULL),
            .url = g_steal_pointer(&url),
            .listed_size = -1,
        };
        g_hash_table_insert(archive->files, file->url, file);
    }
    return file;
}

static bool scan_file(Archive *archive, ArchiveFile *file, const FsStatus *status,
                      Inventory *inventory, GError **error)
{
    if (status->is_directory) {
        return fail(error, ERROR_UNSUPPORTED, "%s: a Hadoop archive takes `yarn logs`", file->url);
    }
    if (status->size == file->listed_size) {
        return true;
    }
    close_file(archive, file);
    if (!open_file(archive, file, error)) {
        return false;
    }
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    bool is_whole = log_reader_list(file->reader, parts, error);
    g_prefix_error(error, "%s: ", file->url);
    g_autofree char *node = log_layout_node_of(status->name);
    for (guint i = 0; i < parts->len; i++) {
        if (i < file->parts_taken) {
            log_part_free(parts->pdata[i]);
        } else {
            inventory_add_upload(inventory, node, (Upload){file, parts->pdata[i]});
        }
    }
    file->parts_taken = MAX(file->parts_taken, parts->len);
    file->listed_size = is_whole ? status->size : -1;
    return is_whole;
}

static FsStatus **list_directory(Archive *archive, Directory *directory, Arena *arena,
                                 GError **error)
{
    if (directory->fs == NULL) {
        directory->fs = fs_open(&archive->access, directory->url, &directory->path, error);
    }
    return directory->fs != NULL ? fs_list(directory->fs, directory->path, arena, error) : NULL;
}

/* Takes `error`. What is missing has not been written, or has had its time. */
static void note_trouble(GPtrArray *troubles, GError *error)
{
    if (error_code(error) != ERROR_NOT_FOUND) {
        g_ptr_array_add(troubles, g_strdup(error->message));
    }
    g_error_free(error);
}

void log_archive_scan(Archive *archive, Inventory *inventory, GPtrArray *troubles)
{
    for (guint i = 0; i < archive->directories->len; i++) {
        Directory *directory = &g_array_index(archive->directories, Directory, i);
        g_autoptr(Arena) arena = arena_new();
        GError *error = NULL;
        FsStatus **entries = list_directory(archive, directory, arena, &error);
        if (entries == NULL) {
            note_trouble(troubles, error);
        }
        for (; entries != NULL && *entries != NULL; entries++) {
            const char *name = (*entries)->name;
            if (log_layout_is_node_file(name) &&
                !scan_file(archive, find_or_add_file(archive, directory, name), *entries, inventory,
                           &error)) {
                note_trouble(troubles, g_steal_pointer(&error));
            }
        }
    }
}

bool log_archive_copy(Archive *archive, const Upload *upload, int64_t skip, LogSink *sink,
                      void *data, GError **error)
{
    if (!open_file(archive, upload->file, error)) {
        return false;
    }
    bool copied = log_reader_copy(upload->file->reader, upload->part, skip, sink, data, error);
    g_prefix_error(error, "%s: ", upload->file->url);
    return copied;
}
