#include "rm/labels/store.h"

#include "conf/url.h"
#include "os/log.h"
#include "rm/labels/format.h"
#include "rm/list_file.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
    char *directory;
    LabelTable *table;
    size_t log_bytes;
    bool is_in_doubt; /* a write has failed, so the files may hold part of it */
};

char *label_store_directory(const Conf *conf, GError **error)
{
    const char *url = conf_text(conf, SETTING_LABEL_STORE_DIR);
    if (*url == '\0') {
        return g_strdup_printf("/tmp/hadoop-yarn-%s/node-labels", g_get_user_name());
    }
    g_autoptr(GError) cause = NULL;
    char *directory = url_local_path(conf, url, &cause);
    if (directory == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG,
                    "%s: %s, and Weft keeps labels only in a local directory: copy its files to "
                    "one, and name that as file:///PATH",
                    setting_name(SETTING_LABEL_STORE_DIR), cause->message);
    }
    return directory;
}

/* *content stays NULL if there is no such file. */
static bool read_file(const char *directory, const char *name, GString **content, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(GError) cause = NULL;
    *content = list_file_read(path, &cause);
    return *content != NULL || error_code(cause) == ERROR_NOT_FOUND ||
           fail(error, error_code(cause), "%s", cause->message);
}

static Blob blob_of_string(const GString *content)
{
    return blob_of(content->str, content->len);
}

static bool blame(const char *directory, const char *name, GError **error)
{
    g_prefix_error(error, "%s/%s: ", directory, name);
    return false;
}

static bool read_mirror(const char *directory, LabelTable *table, GError **error)
{
    g_autoptr(GString) content = NULL;
    const char *name = MIRROR;
    if (!read_file(directory, name, &content, error)) {
        return false;
    }
    if (content == NULL) {
        name = OLD_MIRROR;
        if (!read_file(directory, name, &content, error)) {
            return false;
        }
    }
    return content == NULL || label_mirror_read(blob_of_string(content), table, error) ||
           blame(directory, name, error);
}

static bool read_log(const char *directory, LabelTable *table, size_t *torn, GError **error)
{
    g_autoptr(GString) content = NULL;
    return read_file(directory, EDIT_LOG, &content, error) &&
           (content == NULL || label_log_read(blob_of_string(content), table, torn, error) ||
            blame(directory, EDIT_LOG, error));
}

static bool read_supplement(const char *directory, const char *name, const LabelTable *plain,
                            LabelTable *table, GError **error)
{
    g_autoptr(GString) content = NULL;
    return read_file(directory, name, &content, error) &&
           (content == NULL ||
            label_supplement_read(blob_of_string(content), plain, table, error) ||
            blame(directory, name, error));
}

LabelTable *label_store_read(const char *directory, bool *torn, GError **error)
{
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

static bool replace_file(const LabelStore *store, const char *name, Blob content, GError **error)
{
    g_autofree char *path = g_build_filename(store->directory, name, NULL);
    g_autoptr(GError) cause = NULL;
    if (content.len > LIST_FILE_MAX_BYTES) {
        return fail(error, ERROR_LIMIT, "%s would be larger than %d bytes", path,
                    LIST_FILE_MAX_BYTES);
    }
    return g_file_set_contents_full(path, (const char *)content.data, (gssize)content.len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0644, &cause) ||
           fail(error, ERROR_SYSTEM, "%s", cause->message);
}

static bool rename_file(const LabelStore *store, const char *from, const char *to, GError **error)
{
    g_autofree char *old_path = g_build_filename(store->directory, from, NULL);
    g_autofree char *new_path = g_build_filename(store->directory, to, NULL);
    return rename(old_path, new_path) == 0 || fail_errno(error, "cannot rename %s", old_path);
}

/*
 * Until the mirror is replaced the old supplement matches it, and from then on the next one does.
 * An edit log that outlives its mirror only repeats what that holds. Emptying it, which is last,
 * also makes the rename durable.
 */
static bool write_all(LabelStore *store, const LabelTable *table, const char *const *tags,
                      GError **error)
{
    g_autoptr(GByteArray) supplement = label_supplement_write(table, tags);
    g_autoptr(GByteArray) mirror = label_mirror_write(table, tags);
    store->log_bytes = 0;
    return replace_file(store, NEXT_SUPPLEMENT, blob_of(supplement->data, supplement->len),
                        error) &&
           replace_file(store, MIRROR, blob_of(mirror->data, mirror->len), error) &&
           rename_file(store, NEXT_SUPPLEMENT, SUPPLEMENT, error) &&
           replace_file(store, EDIT_LOG, blob_of("", 0), error);
}

/* Damage in the middle of the log can look the same as a torn end, so the bytes are kept. */
static bool keep_torn_log(const LabelStore *store, GError **error)
{
    log_warn("%s/" EDIT_LOG " ends in part of a record, which is dropped; a copy is in " TORN_LOG,
             store->directory);
    g_autoptr(GString) content = NULL;
    return read_file(store->directory, EDIT_LOG, &content, error) &&
           (content == NULL || replace_file(store, TORN_LOG, blob_of_string(content), error));
}

LabelStore *label_store_open(const char *directory, const char *const *tags, GError **error)
{
    if (g_mkdir_with_parents(directory, 0755) != 0) {
        error_set_errno(error, "cannot create %s", directory);
        return NULL;
    }
    bool torn = false;
    g_autoptr(LabelStore) store = g_new(LabelStore, 1);
    *store = (LabelStore){.directory = g_strdup(directory),
                          .table = label_store_read(directory, &torn, error)};
    return store->table != NULL && (!torn || keep_torn_log(store, error)) &&
                   write_all(store, store->table, tags, error)
               ? g_steal_pointer(&store)
               : NULL;
}

void label_store_free(LabelStore *store)
{
    if (store != NULL) {
        label_table_free(store->table);
        g_free(store->directory);
        g_free(store);
    }
}

const LabelTable *label_store_table(const LabelStore *store)
{
    return store->table;
}

static bool append(LabelStore *store, const LabelChange *change, GError **error)
{
    g_autofree char *path = g_build_filename(store->directory, EDIT_LOG, NULL);
    g_autoptr(GByteArray) record = label_record_write(change);
    FILE *log = fopen(path, "ae");
    if (log == NULL) {
        return fail_errno(error, "cannot open %s", path);
    }
    bool is_stored = (fwrite(record->data, record->len, 1, log) == 1 && fflush(log) == 0 &&
                      fsync(fileno(log)) == 0) ||
                     fail_errno(error, "cannot write to %s", path);
    fclose(log);
    if (is_stored) {
        store->log_bytes += record->len;
        label_table_apply(store->table, change);
    }
    return is_stored;
}

static bool rewrite(LabelStore *store, const LabelChange *change, const char *const *tags,
                    GError **error)
{
    /* If the old log were replayed over a mirror that is ahead of it, it could undo part of that.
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
    bool appends =
        !store->is_in_doubt && store->log_bytes < MAX_LOG_BYTES && fits_log(store, change);
    bool is_stored = appends ? append(store, change, error) : rewrite(store, change, tags, error);
    store->is_in_doubt = !is_stored;
    return is_stored;
}
