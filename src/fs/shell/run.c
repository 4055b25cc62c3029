#include "fs/shell/run.h"

#include "auth/credentials.h"
#include "auth/kerberos.h"
#include "core/redact.h"
#include "fs/settings.h"
#include "fs/shell/shell.h"
#include "fs/tree.h"
#include "fs/wait.h"
#include "os/clock.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define TOKEN_FILE "tokens"
#define TICKET_FILE "ticket"
#define TOKEN_VARIABLE "HADOOP_TOKEN_FILE_LOCATION"

enum {
    MAX_OUTPUT = 256 * 1024 * 1024, /* on each stream */
    POLL_MS = 10,
};

char *shell_url(const FileSystem *fs, const char *path, Arena *arena)
{
    g_autoptr(GString) url = g_string_new(fs->root);
    for (; *path != '\0'; path++) {
        if (strchr("\\*?[]{}", *path) != NULL) {
            g_string_append_c(url, '\\');
        }
        g_string_append_c(url, *path);
    }
    return arena_strdup(arena, url->str);
}

char *shell_umask_option(mode_t mode, Arena *arena)
{
    return arena_printf(arena, "-D%s=%03o", setting_name(SETTING_FS_UMASK), ~mode & 0777);
}

char *shell_private_path(FileSystem *fs, const char *name, Arena *arena, GError **error)
{
    if (fs->private_directory == NULL) {
        g_autofree char *scratch = g_canonicalize_filename(fs->access.scratch, NULL);
        g_autofree char *path = g_build_filename(scratch, "weft-fs-XXXXXX", NULL);
        if (g_mkdtemp(path) == NULL) {
            error_set_errno(error, "cannot make a directory in %s", scratch);
            return NULL;
        }
        fs->private_directory = g_steal_pointer(&path);
    }
    return arena_printf(arena, "%s/%s", fs->private_directory, name);
}

void shell_clean_up(FileSystem *fs)
{
    if (fs->private_directory != NULL) {
        tree_remove(fs->access.scratch, strrchr(fs->private_directory, '/') + 1, NULL);
        g_clear_pointer(&fs->private_directory, g_free);
    }
}

static bool give_credentials(FileSystem *fs, char ***environment, Arena *arena, GError **error)
{
    if (fs->access.credentials == NULL) {
        return true;
    }
    const char *path = shell_private_path(fs, TOKEN_FILE, arena, error);
    if (path == NULL) {
        return false;
    }
    *environment = g_environ_setenv(*environment, TOKEN_VARIABLE, path, TRUE);
    Blob bytes = credentials_encode(arena, fs->access.credentials);
    return g_file_test(path, G_FILE_TEST_EXISTS) ||
           tree_write_file(fs->private_directory, TOKEN_FILE, 0600, bytes.data, bytes.len, error);
}

/*
 * Under Kerberos the JVM gets our login and no other. With none it is pointed at a cache that does
 * not exist, or it would use that of the process's user, who may be the daemon.
 */
static bool give_login(FileSystem *fs, char ***environment, Arena *arena, GError **error)
{
    static const char *const OTHER_WAYS[] = {"KRB5KEYTAB",         "KRB5PRINCIPAL",
                                             "HADOOP_PROXY_USER",  TOKEN_VARIABLE,
                                             "HADOOP_TOKEN_FILES", "HADOOP_TOKEN"};
    if (!kerberos_is_enabled(fs->access.conf)) {
        return true;
    }
    const char *path = shell_private_path(fs, TICKET_FILE, arena, error);
    if (path == NULL) {
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(OTHER_WAYS); i++) {
        *environment = g_environ_unsetenv(*environment, OTHER_WAYS[i]);
    }
    *environment =
        g_environ_setenv(*environment, "KRB5CCNAME", arena_printf(arena, "FILE:%s", path), TRUE);
    if (fs->access.is_proxy) {
        *environment = g_environ_setenv(*environment, "HADOOP_PROXY_USER", fs->access.user, TRUE);
    }
    unlink(path); /* that of an earlier run may have expired */
    return fs->access.login == NULL || kerberos_login_export(fs->access.login, path, error);
}

static char **make_environment(const FileSystem *fs)
{
    char **environment = g_get_environ();
    environment = g_environ_setenv(environment, "HADOOP_USER_NAME", fs->access.user, TRUE);
    /* In another locale, Java turns what is not ASCII in a path into question marks. */
    environment = g_environ_setenv(environment, "LC_ALL", "C.UTF-8", TRUE);
    const char *directory = fs_settings_directory(fs->access.conf);
    return directory != NULL ? g_environ_setenv(environment, "HADOOP_CONF_DIR", directory, TRUE)
                             : environment;
}

/* A Child would outlive a caller that is killed, as a download is when it is no longer wanted. */
static void die_with_caller(G_GNUC_UNUSED void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool check_progress(const FileSystem *fs, int64_t start, int out, int err, GError **error)
{
    int64_t limit_ms = conf_int(fs->access.conf, SETTING_FS_COMMAND_TIMEOUT_MS);
    if (clock_boot_ms() - start > limit_ms) {
        return fail(error, ERROR_UNREACHABLE, "`hadoop fs` took over %" PRId64 " ms (%s)", limit_ms,
                    setting_name(SETTING_FS_COMMAND_TIMEOUT_MS));
    }
    return MAX(lseek(out, 0, SEEK_CUR), lseek(err, 0, SEEK_CUR)) <= MAX_OUTPUT ||
           fail(error, ERROR_LIMIT, "`hadoop fs` wrote over %d bytes", MAX_OUTPUT);
}

static bool await(const FileSystem *fs, pid_t pid, int out, int err, int *status, GError **error)
{
    int64_t start = clock_boot_ms();
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (!fs_pause(fs, POLL_MS, error) || !check_progress(fs, start, out, err, error)) {
            kill(pid, SIGKILL);
            (void)TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
            return false;
        }
    }
    return check_progress(fs, clock_boot_ms(), out, err, error);
}

static char *read_output(int fd, Arena *arena)
{
    size_t size = (size_t)CLAMP(lseek(fd, 0, SEEK_CUR), 0, MAX_OUTPUT);
    char *text = arena_alloc(arena, size + 1);
    ssize_t count = pread(fd, text, size, 0);
    text[MAX(count, 0)] = '\0';
    return text;
}

/* Among log lines and usage, the cause is on the last line that begins with the command's name. */
static void explain(const char *command, const char *complaints, int status, GError **error)
{
    g_autofree char *prefix = g_strconcat(command + 1, ": ", NULL);
    g_auto(GStrv) lines = g_strsplit(complaints, "\n", -1);
    const char *cause = NULL;
    const char *last = NULL;
    for (char **line = lines; *line != NULL; line++) {
        if (g_str_has_prefix(*line + (**line == '-'), prefix)) {
            cause = strchr(*line, ' ') + 1;
        }
        last = **line != '\0' && **line != '\t' ? *line : last;
    }
    cause = cause != NULL ? cause : last != NULL ? last : "it gave no reason";
    ErrorCode code = g_str_has_suffix(cause, "': No such file or directory") ? ERROR_NOT_FOUND
                     : strstr(cause, "Permission denied") != NULL            ? ERROR_DENIED
                                                                             : ERROR_FAILED;
    g_autofree char *shown = redact(cause, NULL);
    g_set_error(error, WEFT_ERROR, (int)code, "`hadoop fs %s` ended with status %d: %.1000s",
                command, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), shown);
}

static char *run(FileSystem *fs, const char *const *argv, Arena *arena, GError **error)
{
    g_auto(GStrv) environment = make_environment(fs);
    if (!give_login(fs, &environment, arena, error) ||
        !give_credentials(fs, &environment, arena, error)) {
        return NULL;
    }
    g_auto(Fd) out = memfd_create("out", MFD_CLOEXEC);
    g_auto(Fd) err = memfd_create("err", MFD_CLOEXEC);
    if (out < 0 || err < 0) {
        error_set_errno(error, "cannot keep the output of `hadoop fs`");
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    GPid pid;
    if (!g_spawn_async_with_fds(NULL, (char **)argv, environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, die_with_caller,
                                NULL, &pid, -1, out, err, &cause)) {
        g_set_error(error, WEFT_ERROR, ERROR_UNSUPPORTED,
                    "this needs `hadoop fs`, which cannot be run: set HADOOP_HOME or %s: %s",
                    setting_name(SETTING_FS_COMMAND), cause->message);
        return NULL;
    }
    int status = -1;
    if (!await(fs, pid, out, err, &status, error)) {
        return NULL;
    }
    if (status != 0) {
        explain(argv[g_str_has_prefix(argv[2], "-D") ? 3 : 2], read_output(err, arena), status,
                error);
        return NULL;
    }
    return read_output(out, arena);
}

char *shell_run(FileSystem *fs, Arena *arena, GError **error, ...)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, (char *)fs_settings_program(fs->access.conf, arena));
    g_ptr_array_add(argv, (char *)"fs");
    va_list arguments;
    va_start(arguments, error);
    do {
        g_ptr_array_add(argv, va_arg(arguments, char *));
    } while (argv->pdata[argv->len - 1] != NULL);
    va_end(arguments);
    return run(fs, (const char *const *)argv->pdata, arena, error);
}
