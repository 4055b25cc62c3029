#include "rm/labels/directory.h"

#include "auth/kerberos.h"

#include <stdio.h>
#include <unistd.h>

#define USUAL_PATH(user) "/tmp/hadoop-yarn-" user "/node-labels"

static bool locate(LabelDirectory *directory, KerberosLogin *login, GError **error)
{
    const char *url = conf_text(directory->conf, SETTING_LABEL_STORE_DIR);
    g_autofree char *usual = g_strdup_printf("file://" USUAL_PATH("%s"), g_get_user_name());
    directory->fs = fs_open(&(FsAccess){.conf = directory->conf, .login = login},
                            *url != '\0' ? url : usual, &directory->path, error);
    if (directory->fs == NULL) {
        return false;
    }
    bool is_local = fs_is_local(directory->fs);
    directory->name = g_strconcat(is_local ? "" : fs_root(directory->fs), directory->path, NULL);
    /* Elsewhere a file cannot be replaced in one step. */
    return is_local || g_str_has_prefix(directory->name, "hdfs:") ||
           fail(error, ERROR_UNSUPPORTED,
                "%s: Weft keeps labels only in a local directory or in HDFS: copy its files to one",
                directory->name);
}

LabelDirectory *label_directory_new(const Conf *conf, KerberosLogin *login, GError **error)
{
    g_autoptr(LabelDirectory) directory = g_new0(LabelDirectory, 1);
    directory->conf = conf_ref((Conf *)conf);
    g_autoptr(GError) cause = NULL;
    if (!locate(directory, login, &cause)) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "%s: %s",
                    setting_name(SETTING_LABEL_STORE_DIR), cause->message);
        return NULL;
    }
    return g_steal_pointer(&directory);
}

void label_directory_free(LabelDirectory *directory)
{
    if (directory != NULL) {
        fs_free(directory->fs);
        conf_unref(directory->conf);
        g_free(directory->path);
        g_free(directory->name);
        g_free(directory);
    }
}

void label_directory_check(const Conf *conf, Findings *findings)
{
    if (kerberos_is_enabled(conf) && conf_bool(conf, SETTING_LABELS_ENABLED) &&
        *conf_text(conf, SETTING_LABEL_STORE_DIR) == '\0') {
        conf_report(conf, SETTING_LABELS_ENABLED, findings, FINDING_WARNING,
                    "the labels lie in %s, where USER runs the ResourceManager, but Hadoop takes "
                    "its principal's user: set %s to that directory, or to where you have moved it",
                    USUAL_PATH("USER"), setting_name(SETTING_LABEL_STORE_DIR));
    }
}

void label_directory_begin(LabelDirectory *directory)
{
    fs_limit_time(directory->fs, conf_int(directory->conf, SETTING_LABEL_STORE_TIMEOUT_MS));
}

static bool check_size(const LabelDirectory *directory, const char *name, uint64_t size,
                       GError **error)
{
    return size <= LABEL_FILE_MAX_BYTES || fail(error, ERROR_LIMIT, "%s/%s is larger than %d bytes",
                                                directory->name, name, LABEL_FILE_MAX_BYTES);
}

bool label_directory_read(LabelDirectory *directory, const char *name, Arena *arena, Blob *content,
                          GError **error)
{
    g_autofree char *path = g_build_filename(directory->path, name, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(FsReader) reader = fs_reader_open(directory->fs, path, &cause);
    if (reader == NULL) {
        return error_code(cause) == ERROR_NOT_FOUND ||
               fail(error, error_code(cause), "%s", cause->message);
    }
    size_t size = (size_t)fs_reader_size(reader);
    if (!check_size(directory, name, size, error)) {
        return false;
    }
    *content = blob_of(arena_alloc(arena, size), size);
    return fs_read(reader, content->data, size, error) >= 0;
}

bool label_directory_replace(LabelDirectory *directory, const char *name, Blob content,
                             GError **error)
{
    if (!check_size(directory, name, content.len, error)) {
        return false;
    }
    g_autofree char *draft = g_strconcat(name, ".writing", NULL);
    g_autofree char *path = g_build_filename(directory->path, draft, NULL);
    g_autoptr(FsWriter) writer = fs_writer_create(directory->fs, path, 0644, error);
    return writer != NULL && fs_write(writer, content.data, content.len, error) &&
           fs_writer_finish(writer, error) && label_directory_rename(directory, draft, name, error);
}

bool label_directory_rename(LabelDirectory *directory, const char *from, const char *to,
                            GError **error)
{
    g_autofree char *old_path = g_build_filename(directory->path, from, NULL);
    g_autofree char *new_path = g_build_filename(directory->path, to, NULL);
    return fs_rename(directory->fs, old_path, new_path, error);
}

bool label_directory_append(LabelDirectory *directory, const char *name, Blob content,
                            GError **error)
{
    g_assert(fs_is_local(directory->fs));
    g_autofree char *path = g_build_filename(directory->path, name, NULL);
    FILE *file = fopen(path, "ae");
    if (file == NULL) {
        return fail_errno(error, "cannot open %s", path);
    }
    bool is_stored = (fwrite(content.data, content.len, 1, file) == 1 && fflush(file) == 0 &&
                      fsync(fileno(file)) == 0) ||
                     fail_errno(error, "cannot write to %s", path);
    fclose(file);
    return is_stored;
}
