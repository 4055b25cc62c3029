#include "nm/cgroups/control.h"

#include "os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

enum {
    MAX_DEPTH = 8 /* of the cgroups that a container has made for itself, if it could */
};

bool control_write(const char *cgroup, const char *file, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(cgroup, file, NULL);
    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    bool written = fd >= 0 && write(fd, text, strlen(text)) >= 0;
    int cause = errno;
    if (!written) {
        error_set_errno(error, "cannot write %s to %s", text, path);
    }
    if (fd >= 0) {
        close(fd);
    }
    g_clear_pointer(&path, g_free);
    errno = cause;
    return written;
}

bool control_write_number(const char *cgroup, const char *file, int64_t number, GError **error)
{
    char text[sizeof "-9223372036854775808"];
    g_snprintf(text, sizeof text, "%" PRId64, number);
    return control_write(cgroup, file, text, error);
}

char *control_read(const char *cgroup, const char *file)
{
    g_autofree char *path = g_build_filename(cgroup, file, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

int64_t control_read_number(const char *cgroup, const char *file)
{
    g_autofree char *text = control_read(cgroup, file);
    return g_ascii_isdigit(text[0]) ? g_ascii_strtoll(text, NULL, 10) : -1;
}

int64_t control_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = text; (at = strstr(at, key)) != NULL; at += length) {
        if ((at == text || at[-1] == '\n') && at[length] == ' ') {
            return g_ascii_strtoll(at + length, NULL, 10);
        }
    }
    return 0;
}

GStrv control_children(const char *cgroup)
{
    g_autoptr(GStrvBuilder) children = g_strv_builder_new();
    DIR *entries = opendir(cgroup);
    if (entries != NULL) {
        for (const struct dirent *entry; (entry = readdir(entries)) != NULL;) {
            if (entry->d_type == DT_DIR && !g_str_equal(entry->d_name, ".") &&
                !g_str_equal(entry->d_name, "..")) {
                g_autofree char *path = g_build_filename(cgroup, entry->d_name, NULL);
                g_strv_builder_add(children, path);
            }
        }
        closedir(entries);
    }
    return g_strv_builder_end(children);
}

/* Appends the paths of those beneath `cgroup`, each before its parent, and then its own. */
static void list_family(const char *cgroup, int depth, GPtrArray *family)
{
    g_auto(GStrv) children = depth < MAX_DEPTH ? control_children(cgroup) : NULL;
    for (char **child = children; child != NULL && *child != NULL; child++) {
        list_family(*child, depth + 1, family);
    }
    g_ptr_array_add(family, g_strdup(cgroup));
}

static GPtrArray *family_of(const char *cgroup)
{
    GPtrArray *family = g_ptr_array_new_with_free_func(g_free);
    list_family(cgroup, 0, family);
    return family;
}

GArray *control_processes(const char *cgroup)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GPtrArray) family = family_of(cgroup);
    for (guint i = 0; i < family->len; i++) {
        g_autofree char *text = control_read(family->pdata[i], CONTROL_PROCESSES);
        for (char *at = text; g_ascii_isdigit(*at); at += *at == '\n') {
            pid_t pid = (pid_t)g_ascii_strtoll(at, &at, 10);
            g_array_append_val(pids, pid);
        }
    }
    return pids;
}

static bool is_member(pid_t pid, const char *cgroup)
{
    g_autofree char *process = g_strdup_printf("/proc/%d", pid);
    g_autofree char *membership = control_read(process, "cgroup");
    return strstr(membership, strrchr(cgroup, '/')) != NULL;
}

void control_kill(const char *cgroup, Launcher *launcher)
{
    if (control_write(cgroup, "cgroup.kill", "1", NULL)) { /* version 2, since Linux 5.14 */
        return;
    }
    g_autoptr(GArray) pids = control_processes(cgroup);
    for (guint i = 0; i < pids->len; i++) {
        /* The descriptor is taken before the second look, so a reused id is never signalled. */
        pid_t pid = g_array_index(pids, pid_t, i);
        g_auto(Fd) process = process_open(pid);
        if (process >= 0 && is_member(pid, cgroup)) {
            launcher_kill(launcher, pid, process);
        }
    }
}

bool control_remove(const char *cgroup, GError **error)
{
    g_autoptr(GPtrArray) family = family_of(cgroup);
    for (guint i = 0; i < family->len; i++) {
        if (rmdir(family->pdata[i]) != 0 && errno != ENOENT) {
            return fail_errno(error, "cannot remove the cgroup %s", (char *)family->pdata[i]);
        }
    }
    return true;
}
