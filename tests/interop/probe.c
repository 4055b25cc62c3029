/*
 * fs-probe: src/fs/filesystem.h as a command, for the tests against a real HDFS and the benchmark.
 * It reads $HADOOP_CONF_DIR, $HADOOP_TOKEN_FILE_LOCATION, $HADOOP_PROXY_USER and the ticket cache,
 * and logs each retry.
 *
 *     stat URL | list URL | mkdir URL | delete URL | rename URL PATH | chmod URL MODE
 *     chown URL OWNER GROUP | put URL | cat URL [OFFSET] | drain URL
 *     token URL RENEWER | renew - | cancel -
 */
#include "auth/credentials.h"
#include "auth/kerberos.h"
#include "fs/delegation.h"
#include "os/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TOKEN_TIMEOUT_MS = 60 * 1000
};

static char buffer[128 * 1024];

static void print_status(const FsStatus *status)
{
    printf("%s|%s|%" PRId64 "|%o|%s|%s|%" PRId64 "\n", status->name,
           status->is_directory ? "DIRECTORY" : "FILE", status->size, status->mode, status->owner,
           status->group, status->modified_ms);
}

static bool put(FileSystem *fs, const char *path, GError **error)
{
    g_autoptr(FsWriter) writer = fs_writer_create(fs, path, 0666, error);
    bool ok = writer != NULL;
    for (ssize_t count; ok && (count = read(STDIN_FILENO, buffer, sizeof buffer)) > 0;) {
        ok = fs_write(writer, buffer, (size_t)count, error);
    }
    return ok && fs_writer_finish(writer, error);
}

/* The bytes that were read, or -1. `out` may be NULL. */
static int64_t cat(FileSystem *fs, const char *path, int64_t offset, FILE *out, GError **error)
{
    g_autoptr(FsReader) reader = fs_reader_open(fs, path, error);
    if (reader == NULL) {
        return -1;
    }
    fs_reader_seek(reader, offset);
    int64_t total = 0;
    ssize_t count;
    while ((count = fs_read(reader, buffer, sizeof buffer, error)) > 0) {
        total += out != NULL ? (int64_t)fwrite(buffer, 1, (size_t)count, out) : count;
    }
    return count == 0 ? total : -1;
}

/* Reads every file of a directory, and prints the sum of their sizes. */
static bool drain(FileSystem *fs, const char *path, Arena *arena, GError **error)
{
    fs_expect_tree(fs, path);
    FsStatus **entry = fs_list(fs, path, arena, error);
    int64_t total = 0;
    for (; entry != NULL && *entry != NULL; entry++) {
        int64_t size = cat(fs, arena_printf(arena, "%s/%s", path, (*entry)->name), 0, NULL, error);
        if (size < 0) {
            return false;
        }
        total += size;
    }
    printf("%" PRId64 "\n", total);
    return entry != NULL;
}

/* Prints a credentials file. */
static bool get_token(FileSystem *fs, const char *renewer, Arena *arena, GError **error)
{
    Pb__Token *token;
    if (!fs_token_get(fs, renewer, arena, &token, error)) {
        return false;
    }
    Pb__Credentials credentials = PB__CREDENTIALS__INIT;
    if (token != NULL) {
        credentials_put_token(arena, &credentials, token);
    }
    Blob bytes = credentials_encode(arena, &credentials);
    return fwrite(bytes.data, bytes.len, 1, stdout) == 1;
}

static bool act(FileSystem *fs, const char *verb, const char *path, char **rest, Arena *arena,
                GError **error)
{
    guint count = g_strv_length(rest);
    if (g_str_equal(verb, "stat") || g_str_equal(verb, "list")) {
        FsStatus *one[] = {*verb == 's' ? fs_stat(fs, path, arena, error) : NULL, NULL};
        FsStatus **entry = *verb == 's' ? one : fs_list(fs, path, arena, error);
        for (; entry != NULL && *entry != NULL; entry++) {
            print_status(*entry);
        }
        return *error == NULL;
    }
    if (g_str_equal(verb, "mkdir")) {
        return fs_make_directory(fs, path, 0777, error);
    }
    if (g_str_equal(verb, "delete")) {
        return fs_delete(fs, path, error);
    }
    if (g_str_equal(verb, "rename") && count == 1) {
        return fs_rename(fs, path, rest[0], error);
    }
    if (g_str_equal(verb, "chmod") && count == 1) {
        return fs_chmod(fs, path, (mode_t)strtoul(rest[0], NULL, 8), error);
    }
    if (g_str_equal(verb, "chown") && count == 2) {
        return fs_chown(fs, path, rest[0], rest[1], error);
    }
    if (g_str_equal(verb, "token") && count == 1) {
        return get_token(fs, rest[0], arena, error);
    }
    if (g_str_equal(verb, "put")) {
        return put(fs, path, error);
    }
    if (g_str_equal(verb, "cat")) {
        return cat(fs, path, count > 0 ? strtoll(rest[0], NULL, 10) : 0, stdout, error) >= 0;
    }
    return g_str_equal(verb, "drain") ? drain(fs, path, arena, error)
                                      : fail(error, ERROR_INVALID, "cannot %s", verb);
}

static Pb__Credentials *read_credentials(Arena *arena)
{
    const char *path = g_getenv("HADOOP_TOKEN_FILE_LOCATION");
    g_autofree char *bytes = NULL;
    gsize size;
    return path != NULL && g_file_get_contents(path, &bytes, &size, NULL)
               ? credentials_decode(arena, blob_copy(arena, blob_of(bytes, size)), NULL)
               : NULL;
}

static bool tend_token(const FsAccess *access, const char *verb, GError **error)
{
    const Pb__Token *token = access->credentials != NULL
                                 ? credentials_find_token(access->credentials, HDFS_TOKEN_KIND)
                                 : NULL;
    if (token == NULL) {
        return fail(error, ERROR_INVALID, "there is no token to %s", verb);
    }
    if (g_str_equal(verb, "cancel")) {
        return fs_token_cancel(access, token, TOKEN_TIMEOUT_MS, error);
    }
    int64_t expiry_time;
    return fs_token_renew(access, token, TOKEN_TIMEOUT_MS, &expiry_time, error) &&
           printf("%" PRId64 "\n", expiry_time) > 0;
}

/* The settings take the way that they take to a child program. */
static bool run(char **arguments, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Conf) site = conf_load(conf_choose_directory(NULL), ROLE_COMMAND, error);
    g_autofree char *settings = site != NULL ? fs_export_settings(site) : NULL;
    g_autoptr(Conf) conf = site != NULL ? fs_import_settings(settings, error) : NULL;
    g_autoptr(KerberosLogin) login =
        conf != NULL && kerberos_is_enabled(conf) ? kerberos_login_from_cache(NULL) : NULL;
    FsAccess access = {.conf = conf, .credentials = read_credentials(arena), .login = login};
    if (g_getenv("HADOOP_PROXY_USER") != NULL) {
        access.user = g_getenv("HADOOP_PROXY_USER");
        access.is_proxy = true;
    }
    if (conf != NULL &&
        (g_str_equal(arguments[0], "renew") || g_str_equal(arguments[0], "cancel"))) {
        return tend_token(&access, arguments[0], error);
    }
    g_autofree char *path = NULL;
    g_autoptr(FileSystem) fs = conf != NULL ? fs_open(&access, arguments[1], &path, error) : NULL;
    return fs != NULL && act(fs, arguments[0], path, arguments + 2, arena, error);
}

int main(int argc, char **argv)
{
    log_set_level(LOG_LEVEL_DEBUG);
    g_autoptr(GError) error = NULL;
    if (argc >= 3 && run(argv + 1, &error)) {
        return 0;
    }
    ErrorCode code = error != NULL ? error_code(error) : ERROR_INVALID;
    fprintf(stderr, "%s: %s\n",
            code == ERROR_NOT_FOUND ? "not found"
            : code == ERROR_DENIED  ? "denied"
                                    : "failed",
            error != NULL ? error->message : "usage: fs-probe VERB URL [ARGUMENT...]");
    return 1;
}
