#include "rm/labels/store.h"

#include "os/log.h"
#include "rm/labels/format.h"

#define MIRROR "nodelabel.mirror"
#define OLD_MIRROR MIRROR ".old" /* all that is left if Hadoop dies between two renames */
#define EDIT_LOG "nodelabel.editlog"
#define TORN_LOG EDIT_LOG ".torn"
#define SUPPLEMENT "nodelabel.weft"
#define NEXT_SUPPLEMENT SUPPLEMENT ".next"

enum {
    MAX_LOG_BYTES = 1024 * 1024, /* past which it is folded into the mirror */
};

struct LabelStore {
    LabelDirectory *directory;
    LabelTable *table;
    size_t log_bytes;
    bool is_in_doubt; /* a write has failed, so the files may hold part of it */
};

static bool blame(const LabelDirectory *directory, const char *name, GError **error)
{
    g_prefix_error(error, "%s/%s: ", directory->name, name);
    return false;
}

static bool read_mirror(LabelDirectory *directory, LabelTable *table, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Blob content = {0};
    const char *name = MIRROR;
    if (!label_directory_read(directory, name, arena, &content, error)) {
        return false;
    }
    if (content.data == NULL) {
        name = OLD_MIRROR;
        if (!label_directory_read(directory, name, arena, &content, error)) {
            return false;
        }
    }
    return content.data == NULL || label_mirror_read(content, table, error) ||
           blame(directory, name, error);
}

static bool read_log(LabelDirectory *directory, LabelTable *table, size_t *torn, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Blob content = {0};
    return label_directory_read(directory, EDIT_LOG, arena, &content, error) &&
           (content.data == NULL || label_log_read(content, table, torn, error) ||
            blame(directory, EDIT_LOG, error));
}

static bool read_supplement(LabelDirectory *directory, const char *name, const LabelTable *plain,
                            LabelTable *table, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Blob content = {0};
    return label_directory_read(directory, name, arena, &content, error) &&
           (content.data == NULL || label_supplement_read(content, plain, table, error) ||
            blame(directory, name, error));
}

LabelTable *label_store_read(LabelDirectory *directory, bool *torn, GError **error)
{
    label_directory_begin(directory);
    g_autoptr(LabelTable) plain = label_table_new();
    size_t torn_bytes = 0;
    if (!read_mirror(directory, plain, error) || !read_log(directory, plain, &torn_bytes, error)) {
        return NULL;
    }
    *torn = torn_bytes > 0;
    g_autoptr(LabelTable) table = label_table_copy(plain);
    return read_supplement(directory, SUPPLEMENT, plain, table, error) &&
                   read_supplement(directory, NEXT_SUPPLEMENT, plain, table, error)
               ? g_steal_pointer(&table)
               : NULL;
}

/*
 * Until the mirror is replaced the old supplement matches it, and from then on the next one does.
 * An edit log that outlives its mirror only repeats what that holds.
 */
static bool write_all(LabelStore *store, const LabelTable *table, const char *const *tags,
                      GError **error)
{
    g_autoptr(GByteArray) supplement = label_supplement_write(table, tags);
    g_autoptr(GByteArray) mirror = label_mirror_write(table, tags);
    store->log_bytes = 0;
    return label_directory_replace(store->directory, NEXT_SUPPLEMENT,
                                   blob_of(supplement->data, supplement->len), error) &&
           label_directory_replace(store->directory, MIRROR, blob_of(mirror->data, mirror->len),
                                   error) &&
           label_directory_rename(store->directory, NEXT_SUPPLEMENT, SUPPLEMENT, error) &&
           label_directory_replace(store->directory, EDIT_LOG, blob_of("", 0), error);
}

/* Damage in the middle of the log can look the same as a torn end, so the bytes are kept. */
static bool keep_torn_log(const LabelStore *store, GError **error)
{
    log_warn("%s/" EDIT_LOG " ends in part of a record, which is dropped; a copy is in " TORN_LOG,
             store->directory->name);
    g_autoptr(Arena) arena = arena_new();
    Blob content = {0};
    return label_directory_read(store->directory, EDIT_LOG, arena, &content, error) &&
           label_directory_replace(store->directory, TORN_LOG, content, error);
}

LabelStore *label_store_open(LabelDirectory *directory, const char *const *tags, GError **error)
{
    bool torn = false;
    g_autoptr(LabelStore) store = g_new(LabelStore, 1);
    *store =
        (LabelStore){.directory = directory, .table = label_store_read(directory, &torn, error)};
    return store->table != NULL && (!torn || keep_torn_log(store, error)) &&
                   write_all(store, store->table, tags, error)
               ? g_steal_pointer(&store)
               : NULL;
}

void label_store_free(LabelStore *store)
{
    if (store != NULL) {
        label_table_free(store->table);
        label_directory_free(store->directory);
        g_free(store);
    }
}

const LabelTable *label_store_table(const LabelStore *store)
{
    return store->table;
}

static bool append(LabelStore *store, const LabelChange *change, GError **error)
{
    g_autoptr(GByteArray) record = label_record_write(change);
    bool is_stored = label_directory_append(store->directory, EDIT_LOG,
                                            blob_of(record->data, record->len), error);
    if (is_stored) {
        store->log_bytes += record->len;
        label_table_apply(store->table, change);
    }
    return is_stored;
}

static bool rewrite(LabelStore *store, const LabelChange *change, const char *const *tags,
                    GError **error)
{
    /*
     * If the old log were replayed over a mirror that is ahead of it, it could undo part of that.
     */
    if (store->log_bytes > 0 && !write_all(store, store->table, tags, error)) {
        return false;
    }
    g_autoptr(LabelTable) next = label_table_copy(store->table);
    label_table_apply(next, change);
    if (!write_all(store, next, tags, error)) {
        return false;
    }
    label_table_free(store->table);
    store->table = g_steal_pointer(&next);
    return true;
}

/* Whether Hadoop's edit log can say all that the change does. */
static bool fits_log(const LabelStore *store, const LabelChange *change)
{
    if (change->kind == LABELS_ADD) {
        return true;
    }
    for (size_t i = 0; change->kind == LABELS_ASSIGN && i < change->assign->n_nodes; i++) {
        if (change->assign->nodes[i]->n_labels > 1) {
            return false;
        }
    }
    return store->table->plural_count == 0;
}

bool label_store_commit(LabelStore *store, const LabelChange *change, const char *const *tags,
                        GError **error)
{
    label_directory_begin(store->directory);
    bool appends = fs_is_local(store->directory->fs) && !store->is_in_doubt &&
                   store->log_bytes < MAX_LOG_BYTES && fits_log(store, change);
    bool is_stored = appends ? append(store, change, error) : rewrite(store, change, tags, error);
    store->is_in_doubt = !is_stored;
    return is_stored;
}
