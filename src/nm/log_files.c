#include "nm/log_files.h"

#include "core/arena.h"
#include "core/string_order.h"
#include "fs/tree.h"
#include "nm/layout.h"
#include "nm/script.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_QUOTED_NAMES = 20,
    MAX_LISTED_CONTAINERS = 100 * 1000, /* of one application, on one disk */
};

static int open_log(const char *root, const char *directory, const char *name, int flags,
                    LogFile *file)
{
    g_autofree char *home = g_path_get_dirname(directory); /* the application's */
    g_autofree char *path = g_build_filename(directory + strlen(home) + 1, name, NULL);
    int fd = strchr(name, '/') == NULL ? tree_open_owned(root, home, path, flags, NULL) : -1;
    if (fd < 0) {
        return -1;
    }
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_nlink != 1) {
        close(fd);
        return -1;
    }
    file->size = status.st_size;
    file->modified_ms = stat_modified_ms(&status);
    return fd;
}

static void log_file_clear(gpointer file)
{
    g_free(((LogFile *)file)->name);
}

void log_files_find_containers(const char *const *roots, AppId app, const char *first,
                               GArray *containers)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GTree) found = string_tree_new(NULL, NULL);
    for (; *roots != NULL; roots++) {
        g_auto(GStrv) names = tree_list(*roots, app_id_text(app).text, MAX_LISTED_CONTAINERS, NULL);
        for (char **name = names; name != NULL && *name != NULL; name++) {
            ContainerId id;
            if (container_id_parse(*name, &id, NULL) && app_id_equal(&id.attempt.app, &app)) {
                g_tree_insert(found, arena_strdup(arena, container_id_text(id).text),
                              arena_memdup(arena, &id, sizeof id));
            }
        }
    }
    GTreeNode *node = g_tree_lower_bound(found, first != NULL ? first : "");
    for (; node != NULL; node = g_tree_node_next(node)) {
        g_array_append_vals(containers, g_tree_node_value(node), 1);
    }
}

GArray *log_files_list(const char *const *roots, ContainerId container)
{
    g_autofree char *directory = layout_logs(container);
    GArray *files = NULL;
    for (; *roots != NULL; roots++) {
        g_auto(GStrv) names = tree_list(*roots, directory, LOG_FILES_MAX_LISTED, NULL);
        if (names != NULL && files == NULL) {
            files = g_array_new(FALSE, FALSE, sizeof(LogFile));
            g_array_set_clear_func(files, log_file_clear);
        }
        for (char **name = names; name != NULL && *name != NULL; name++) {
            LogFile file;
            g_auto(Fd) fd = open_log(*roots, directory, *name, O_PATH, &file);
            if (fd >= 0) {
                file.name = g_strdup(*name);
                g_array_append_val(files, file);
            }
        }
    }
    return files;
}

int log_files_open(const char *const *roots, ContainerId container, const char *name, LogFile *file,
                   GError **error)
{
    g_autofree char *directory = layout_logs(container);
    for (; *roots != NULL; roots++) {
        int fd = open_log(*roots, directory, name, O_RDONLY | O_NONBLOCK | O_NOCTTY, file);
        if (fd >= 0) {
            return fd;
        }
    }
    g_set_error(error, WEFT_ERROR, ERROR_NOT_FOUND, "%s has no log called \"%.255s\" on this node",
                container_id_text(container).text, name);
    return -1;
}

static void quote_tail(const char *const *roots, ContainerId container, const char *name,
                       int64_t limit, GString *text)
{
    LogFile file;
    g_auto(Fd) fd = log_files_open(roots, container, name, &file, NULL);
    if (fd < 0) {
        return;
    }
    size_t wanted = (size_t)MIN(file.size, limit);
    g_autofree char *bytes = g_malloc(wanted + 1);
    ssize_t size = pread(fd, bytes, wanted, file.size - (off_t)wanted);
    g_autofree char *tail = g_utf8_make_valid(bytes, MAX(size, 0));
    g_string_append_printf(text, "Last %" G_GINT64_FORMAT " bytes of %s :\n%s", limit, name, tail);
}

void log_files_quote_errors(const char *const *roots, ContainerId container, int64_t limit,
                            GString *text)
{
    g_string_append(text, "Error file: " SCRIPT_ERROR_LOG ".\n");
    quote_tail(roots, container, SCRIPT_ERROR_LOG, limit, text);

    g_autoptr(GArray) files = log_files_list(roots, container);
    g_autoptr(GString) names = g_string_new(NULL);
    const LogFile *newest = NULL;
    int count = 0;
    for (guint i = 0; files != NULL && i < files->len; i++) {
        const LogFile *file = &g_array_index(files, LogFile, i);
        if (strstr(file->name, "stderr") != NULL || strstr(file->name, "STDERR") != NULL) {
            if (count++ < MAX_QUOTED_NAMES) {
                g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", file->name);
            }
            newest = newest == NULL || file->modified_ms > newest->modified_ms ? file : newest;
        }
    }
    if (count > 1) {
        g_string_append_printf(text, "Error files: %s.\n", names->str);
    }
    if (newest != NULL) {
        quote_tail(roots, container, newest->name, limit, text);
    }
}
