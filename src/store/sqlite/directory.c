#include "store/sqlite/directory.h"

#include "conf/advice.h"
#include "fs/filesystem.h"
#include "fs/tree.h"
#include "store/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define DATABASE "store.db"

/* Without its "file:", unless that names a host. */
static const char *path_in(const Conf *conf, Setting setting)
{
    const char *text = conf_text(conf, setting);
    if (g_str_has_prefix(text, "file://")) {
        return g_str_has_prefix(text, "file:///") ? text + strlen("file://") : text;
    }
    return g_str_has_prefix(text, "file:/") ? text + strlen("file:") : text;
}

static char *directory_of(const Conf *conf)
{
    return g_canonicalize_filename(path_in(conf, SETTING_STORE_DIR), NULL);
}

char *store_database_path(const Conf *conf)
{
    g_autofree char *directory = directory_of(conf);
    return g_build_filename(directory, DATABASE, NULL);
}

/* ---- What Hadoop may have left ---- */

static bool is_class(const Conf *conf, const char *name)
{
    const char *class = conf_text(conf, SETTING_STORE_CLASS);
    return g_str_has_prefix(class, STORE_PACKAGE) &&
           g_str_equal(class + strlen(STORE_PACKAGE), name);
}

static bool keeps_nothing(const Conf *conf)
{
    return is_class(conf, "MemoryRMStateStore") || is_class(conf, "NullRMStateStore");
}

static bool check_empty(const char *parent, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) directory = g_dir_open(path, 0, &cause);
    if (directory == NULL) {
        return g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
               fail(error, ERROR_CONFIG, "Hadoop's store cannot be read (%s)", cause->message);
    }
    return g_dir_read_name(directory) == NULL ||
           fail(error, ERROR_CONFIG, "Hadoop's store %s is not empty", path);
}

static bool check_hadoop_store(const Conf *conf, GError **error)
{
    if (is_class(conf, "LeveldbRMStateStore")) {
        return check_empty(path_in(conf, SETTING_HADOOP_LEVELDB_STORE), "yarn-rm-state", error);
    }
    if (!is_class(conf, "FileSystemRMStateStore")) {
        return keeps_nothing(conf) || fail(error, ERROR_CONFIG, "the store of %s cannot be read",
                                           conf_text(conf, SETTING_STORE_CLASS));
    }
    g_autofree char *path = NULL;
    g_autoptr(FileSystem) fs = fs_open(&(FsAccess){.conf = conf},
                                       conf_text(conf, SETTING_HADOOP_FILE_STORE), &path, error);
    if (fs == NULL || !fs_is_local(fs)) {
        if (fs != NULL) {
            g_set_error(error, WEFT_ERROR, ERROR_UNSUPPORTED, "%s%s is not on this machine",
                        fs_root(fs), path);
        }
        g_prefix_error(error, "Hadoop's store cannot be read: ");
        return false;
    }
    return check_empty(path, "FSRMStateRoot", error);
}

/* ---- Checking ---- */

static void check_first_start(const Conf *conf, Findings *findings)
{
    g_autofree char *database = store_database_path(conf);
    g_autoptr(GError) error = NULL;
    if (!conf_bool(conf, SETTING_STORE_START_EMPTY) && access(database, F_OK) != 0 &&
        errno == ENOENT && !check_hadoop_store(conf, &error)) {
        conf_report(conf, SETTING_STORE_CLASS, findings, FINDING_ERROR,
                    "%s. Weft keeps its own, in SQLite, and would begin without Hadoop's "
                    "applications: set %s to true to allow that",
                    error->message, setting_name(SETTING_STORE_START_EMPTY));
    }
}

static bool check_errors(const Conf *conf, Findings *findings)
{
    const char *text = path_in(conf, SETTING_STORE_DIR);
    if (*text == '\0' || strstr(text, "${") != NULL || g_uri_peek_scheme(text) != NULL) {
        conf_report(conf, SETTING_STORE_DIR, findings, FINDING_ERROR,
                    "\"%.200s\" is not a local directory", text);
        return false;
    }
    check_first_start(conf, findings);
    return true;
}

static bool is_temporary(const char *database)
{
    const char *const temporary[] = {"/tmp/", "/var/tmp/", "/dev/shm/", "/run/", "/var/run/"};
    for (size_t i = 0; i < G_N_ELEMENTS(temporary); i++) {
        if (g_str_has_prefix(database, temporary[i])) {
            return true;
        }
    }
    return false;
}

void sqlite_store_check(const Conf *conf, Findings *findings)
{
    g_autofree char *database = store_database_path(conf);
    if (check_errors(conf, findings) && is_temporary(database)) {
        conf_report(conf, SETTING_STORE_DIR, findings, FINDING_ADVICE,
                    "%s lies in a temporary directory, which a reboot or a cleaner may empty",
                    database);
    }
    if (!is_class(conf, "FileSystemRMStateStore") && !is_class(conf, "LeveldbRMStateStore")) {
        conf_report(conf, SETTING_STORE_CLASS, findings, FINDING_WARNING,
                    "Weft does not have this class, and keeps applications in %s", database);
    }
}

/* ---- Taking ---- */

static bool fail_on(GError **error, const char *action, const char *path)
{
    int cause = errno;
    bool is_full = cause == ENOSPC || cause == EDQUOT;
    g_set_error(error, WEFT_ERROR, is_full ? ERROR_UNREACHABLE : ERROR_SYSTEM, "cannot %s %s: %s",
                action, path, g_strerror(cause));
    conf_advise_on_directory(error, SETTING_STORE_DIR);
    return false;
}

/* Each new name is made durable, or a power cut could take the whole store with it. */
static bool make_directory(const char *path, mode_t mode, GError **error)
{
    if (access(path, F_OK) == 0) {
        return true;
    }
    g_autofree char *parent = g_path_get_dirname(path);
    if (!make_directory(parent, 0755, error)) {
        return false;
    }
    g_auto(Fd) fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (fd >= 0 && (mkdir(path, mode) == 0 || errno == EEXIST) && fsync(fd) == 0) ||
           fail_on(error, "make the store's directory", path);
}

static bool check_directory(int fd, const char *path, GError **error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        return fail_on(error, "open the store's directory", path);
    }
    if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
        return fail(error, ERROR_CONFIG,
                    "%s: %s must belong to %s, and nobody else may write to it: it holds keys",
                    setting_name(SETTING_STORE_DIR), path, g_get_user_name());
    }
    return true;
}

static bool lock_directory(DirLock *lock, const char *path, GError **error)
{
    return dir_lock_take(lock, path) ||
           (errno == EWOULDBLOCK
                ? fail(error, ERROR_DENIED, "another process has the store in %s", path)
                : fail_on(error, "lock", path));
}

/* SQLite gives its other files the mode of this one. */
static bool make_database(int directory, const char *path, GError **error)
{
    g_auto(Fd) fd = openat(directory, DATABASE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (fd >= 0 && fchmod(fd, 0600) == 0 && fsync(directory) == 0) ||
           fail_on(error, "open " DATABASE " in", path);
}

bool store_directory_take(const Conf *conf, DirLock *lock, GError **error)
{
    g_autoptr(Findings) findings = findings_new();
    check_errors(conf, findings);
    g_autofree char *path = directory_of(conf);
    if (!findings_check(findings, error) || !make_directory(path, 0700, error)) {
        return false;
    }
    g_auto(Fd) fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_taken = check_directory(fd, path, error) && lock_directory(lock, path, error) &&
                    make_database(fd, path, error);
    if (!is_taken) {
        dir_lock_release(lock);
    }
    return is_taken;
}
