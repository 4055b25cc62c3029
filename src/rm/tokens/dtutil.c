#include "rm/tokens/dtutil.h"

#include "auth/credentials.h"
#include "auth/kerberos.h"
#include "core/redact.h"
#include "fs/settings.h"
#include "fs/tree.h"
#include "os/command.h"
#include "proto/build.h"

#include <inttypes.h>
#include <string.h>

#define TOKEN_FILE "token"

/* They fix the form in which it prints a time. */
#define JAVA_OPTIONS "-Duser.language=en -Duser.country=US -Duser.timezone=UTC"

enum {
    MAX_OUTPUT_BYTES = 256 * 1024,
    STOP_POLL_MS = 100,
};

/* ---- Its output ---- */

static int number_in(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return (int)g_ascii_strtoll(digits, NULL, 10);
}

/* Javas differ in what stands between the parts. */
int64_t dtutil_read_expiry(const char *output)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        " until (\\d\\d?)/(\\d\\d?)/(\\d\\d),? (\\d\\d?):(\\d\\d)[^AP\\n]{1,3}(?:AM|(PM))$",
        G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, output, 0, &match)) {
        return 0;
    }
    int hour = number_in(match, 4) % 12 + (g_match_info_get_match_count(match) > 6 ? 12 : 0);
    g_autoptr(GDateTime) time =
        g_date_time_new_utc(2000 + number_in(match, 3), number_in(match, 1), number_in(match, 2),
                            hour, number_in(match, 5), 0);
    return time != NULL ? g_date_time_to_unix(time) * 1000 : 0;
}

static ErrorCode code_of(const char *output)
{
    static const struct {
        const char *java_class;
        ErrorCode code;
    } CLASSES[] = {
        {"$InvalidToken", ERROR_BAD_TOKEN},
        {"AccessControlException", ERROR_DENIED},
        {"java.net.ConnectException", ERROR_UNREACHABLE},
        {"java.net.NoRouteToHostException", ERROR_UNREACHABLE},
        {"java.net.SocketException", ERROR_UNREACHABLE},
        {"java.net.UnknownHostException", ERROR_UNREACHABLE},
        {"TimeoutException", ERROR_UNREACHABLE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CLASSES); i++) {
        if (strstr(output, CLASSES[i].java_class) != NULL) {
            return CLASSES[i].code;
        }
    }
    return ERROR_FAILED;
}

/* The deepest cause of a stack trace is its last line that is no frame. */
GError *dtutil_read_failure(const char *output, int status)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    const char *cause = "it gave no reason";
    for (char **line = lines; *line != NULL; line++) {
        cause = **line != '\0' && **line != '\t' ? *line : cause;
    }
    g_autofree char *shown = redact(cause, NULL);
    return g_error_new(WEFT_ERROR, (int)code_of(output),
                       "`hadoop dtutil` ended with status %d: %.1000s", status, shown);
}

/* ---- Running it ---- */

typedef struct {
    const FsAccess *access;
    int64_t timeout_ms;
    bool is_over;
    int64_t expiry_time;
    GError *error;
} Run;

static void take_result(const CommandResult *result, void *data)
{
    Run *run = data;
    run->is_over = true;
    if (result->timed_out) {
        run->error = g_error_new(WEFT_ERROR, ERROR_UNREACHABLE,
                                 "`hadoop dtutil` took over %" PRId64 " ms", run->timeout_ms);
    } else if (result->status != 0) {
        run->error = dtutil_read_failure(result->err, result->status);
    } else {
        run->expiry_time = MAX(dtutil_read_expiry(result->err), dtutil_read_expiry(result->out));
    }
}

static void wake(G_GNUC_UNUSED void *data)
{
}

static void await(Run *run, const ChildSpec *spec)
{
    g_autoptr(Loop) loop = loop_new();
    Command *command =
        command_run(loop, spec, run->timeout_ms, MAX_OUTPUT_BYTES, take_result, run, &run->error);
    if (command == NULL) {
        g_prefix_error(&run->error, "this needs `hadoop dtutil`, so set HADOOP_HOME or %s: ",
                       setting_name(SETTING_FS_COMMAND));
        return;
    }
    g_autoptr(Timer) poll = timer_new(loop, wake, NULL);
    timer_repeat(poll, STOP_POLL_MS);
    while (!run->is_over && !g_atomic_int_get(run->access->stop)) {
        loop_step(loop);
    }
    if (!run->is_over) {
        command_cancel(command);
        loop_step(loop); /* which reaps it */
        run->error = g_error_new(WEFT_ERROR, ERROR_UNREACHABLE, "`hadoop dtutil` was stopped");
    }
}

static char **make_environment(const Conf *conf, Arena *arena)
{
    char **environment = g_get_environ();
    const char *options = proto_text(g_environ_getenv(environment, "HADOOP_CLIENT_OPTS"));
    environment = g_environ_setenv(environment, "HADOOP_CLIENT_OPTS",
                                   arena_printf(arena, "%s " JAVA_OPTIONS, options), TRUE);
    environment = g_environ_setenv(environment, "HADOOP_ROOT_LOGGER", "INFO,console", TRUE);
    const char *directory = fs_settings_directory(conf);
    return directory != NULL ? g_environ_setenv(environment, "HADOOP_CONF_DIR", directory, TRUE)
                             : environment;
}

static bool write_token(const char *directory, const Pb__Token *token, Arena *arena, GError **error)
{
    Pb__Credentials *credentials = proto_new(arena, credentials);
    credentials_put_token(arena, credentials, (Pb__Token *)token);
    Blob bytes = credentials_encode(arena, credentials);
    return tree_write_file(directory, TOKEN_FILE, 0600, bytes.data, bytes.len, error);
}

/* It writes the file anew, with its own umask, so it is the directory that keeps others out. */
static bool run_dtutil(Run *run, const char *verb, const Pb__Token *token, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const FsAccess *access = run->access;
    char *directory = arena_printf(arena, "%s/weft-dtutil-XXXXXX", g_get_tmp_dir());
    if (g_mkdtemp(directory) == NULL) {
        return fail_errno(error, "cannot make a directory in %s", g_get_tmp_dir());
    }
    if (write_token(directory, token, arena, &run->error)) {
        const char *argv[] = {fs_settings_program(access->conf, arena),
                              "dtutil",
                              "-keytab",
                              kerberos_login_keytab(access->login),
                              "-principal",
                              kerberos_login_principal(access->login),
                              verb,
                              "-alias",
                              token->service,
                              arena_printf(arena, "%s/" TOKEN_FILE, directory),
                              NULL};
        g_auto(GStrv) environment = make_environment(access->conf, arena);
        await(run, &(ChildSpec){.argv = argv, .envp = (const char *const *)environment});
    }
    tree_remove(g_get_tmp_dir(), strrchr(directory, '/') + 1, NULL);
    if (run->error != NULL) {
        g_propagate_error(error, run->error);
    }
    return run->error == NULL;
}

bool dtutil_renew(const FsAccess *access, const Pb__Token *token, int64_t timeout_ms,
                  int64_t *expiry_time, GError **error)
{
    Run run = {.access = access, .timeout_ms = timeout_ms};
    bool is_renewed = run_dtutil(&run, "renew", token, error);
    *expiry_time = run.expiry_time;
    return is_renewed;
}

bool dtutil_cancel(const FsAccess *access, const Pb__Token *token, int64_t timeout_ms,
                   GError **error)
{
    return run_dtutil(&(Run){.access = access, .timeout_ms = timeout_ms}, "cancel", token, error);
}
