#include "nm/launcher/policy.h"

#include "auth/kerberos.h"
#include "conf/file.h"
#include "nm/layout.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NO_GROUP = 65534
};

typedef struct {
    const Conf *conf;
    Policy *policy;
    Severity local;
    Findings *findings;
} Loading;

bool policy_is_wanted(const Conf *conf)
{
    return strcmp(conf_text(conf, SETTING_NM_EXECUTOR), LINUX_EXECUTOR_CLASS) == 0;
}

/* In a sticky directory, such as /tmp, nobody else can replace what is root's. */
static bool check_ancestry(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail_errno(error, "%s", path);
    }
    if (status.st_uid != 0) {
        return fail(error, ERROR_DENIED, "%s does not belong to root", path);
    }
    bool sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && !sticky) {
        return fail(error, ERROR_DENIED, "others than root may write to %s", path);
    }
    g_autofree char *parent = g_path_get_dirname(path);
    return strcmp(parent, path) == 0 || check_ancestry(parent, error);
}

static bool check_only_root_can_change(const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *real = realpath(path, NULL);
    return check_ancestry(absolute, error) && (real == NULL || check_ancestry(real, error));
}

/* Hadoop's program looks in ../etc/hadoop; packagers build it to look among the other files. */
static GPtrArray *places_of_rules(const Conf *conf)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    if (conf_text(conf, SETTING_NM_EXECUTOR_FILE)[0] != '\0') {
        g_ptr_array_add(places, g_strdup(conf_text(conf, SETTING_NM_EXECUTOR_FILE)));
        return places;
    }
    const char *program = conf_text(conf, SETTING_NM_EXECUTOR_PATH);
    const char *home = g_getenv("HADOOP_YARN_HOME");
    home = home != NULL ? home : g_getenv("HADOOP_HOME");
    if (program[0] != '\0') {
        g_autofree char *path = g_build_filename(program, "../../etc/hadoop", RULES_FILE, NULL);
        g_ptr_array_add(places, g_canonicalize_filename(path, NULL));
    } else if (home != NULL) {
        g_ptr_array_add(places, g_build_filename(home, "etc/hadoop", RULES_FILE, NULL));
    }
    if (conf_directory(conf) != NULL) {
        g_ptr_array_add(places, g_build_filename(conf_directory(conf), RULES_FILE, NULL));
    }
    return places;
}

static bool read_rules(const char *path, Policy *policy, Findings *findings, GError **error)
{
    g_autoptr(GString) text = file_read_whole(path, RULES_MAX_BYTES, error);
    if (text != NULL) {
        policy->rules = rules_parse(text->str, text->len, path, policy->arena, findings);
    }
    return text != NULL;
}

/* The file that comes with Hadoop names no group, and gives way to one that has been filled in. */
static const char *choose_rules(const GPtrArray *places, Policy *policy)
{
    const char *chosen = NULL;
    for (guint i = 0; i < places->len; i++) {
        g_autoptr(Findings) ignored = findings_new();
        if (access(places->pdata[i], F_OK) == 0) {
            chosen = places->pdata[i];
            if (!read_rules(chosen, policy, ignored, NULL) || policy->rules.group != NULL) {
                break;
            }
        }
    }
    return chosen;
}

static void load_rules(const Loading *loading)
{
    Policy *policy = loading->policy;
    policy->rules = rules_parse("", 0, NULL, policy->arena, loading->findings);
    g_autoptr(GPtrArray) places = places_of_rules(loading->conf);
    const char *path = choose_rules(places, policy);
    if (path == NULL) {
        g_ptr_array_add(places, NULL);
        g_autofree char *list = g_strjoinv(" or ", (char **)places->pdata);
        conf_report(loading->conf, SETTING_NM_EXECUTOR, loading->findings, loading->local,
                    "there is no %s; make it, or name it in %s", list[0] ? list : RULES_FILE,
                    setting_name(SETTING_NM_EXECUTOR_FILE));
        return;
    }
    g_autoptr(GError) unsafe = NULL;
    g_autoptr(GError) unread = NULL;
    if (!check_only_root_can_change(path, &unsafe)) {
        findings_add(loading->findings, loading->local, (Origin){path, 0},
                     "it must be root's alone, but %s", unsafe->message);
    }
    if (!read_rules(path, policy, loading->findings, &unread)) {
        findings_add(loading->findings, loading->local, (Origin){path, 0}, "%s", unread->message);
    }
}

static void load_daemon(const Loading *loading)
{
    const char *name = conf_text(loading->conf, SETTING_NM_USER);
    const struct passwd *entry = getpwnam(name);
    if (entry == NULL) {
        conf_report(loading->conf, SETTING_NM_USER, loading->findings, loading->local,
                    "this machine has no user \"%s\" for the NodeManager to become", name);
    } else if (entry->pw_uid == 0) {
        conf_report(loading->conf, SETTING_NM_USER, loading->findings, FINDING_ERROR,
                    "the NodeManager does not stay root; name another user");
    } else {
        loading->policy->daemon =
            (Account){arena_strdup(loading->policy->arena, name), entry->pw_uid, entry->pw_gid};
    }
}

static void load_group(const Loading *loading)
{
    Policy *policy = loading->policy;
    const char *name = policy->rules.group != NULL
                           ? policy->rules.group
                           : conf_text(loading->conf, SETTING_NM_EXECUTOR_GROUP);
    const struct group *entry = name[0] != '\0' ? getgrnam(name) : NULL;
    policy->group = entry != NULL ? entry->gr_gid : policy->daemon.gid;
    if (entry == NULL && name[0] != '\0') {
        conf_report(loading->conf, SETTING_NM_EXECUTOR_GROUP, loading->findings, loading->local,
                    "this machine has no group \"%s\"%s", name,
                    policy->rules.group != NULL ? ", which " RULES_FILE " names" : "");
    }
}

static void load_user_pattern(const Loading *loading)
{
    const char *pattern = conf_text(loading->conf, SETTING_NM_USER_PATTERN);
    g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", pattern);
    loading->policy->user_pattern = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    if (loading->policy->user_pattern == NULL) {
        conf_report(loading->conf, SETTING_NM_USER_PATTERN, loading->findings, FINDING_ERROR,
                    "\"%.200s\" is not a regular expression", pattern);
    }
}

/* The daemon's id owns the shims and the launcher's socket, so no tenant may share it. */
static bool admit(const Policy *policy, const struct passwd *entry, Account *account,
                  GError **error)
{
    if (entry->pw_uid == policy->daemon.uid && entry->pw_uid != 0 && policy->local_user == NULL) {
        return fail(error, ERROR_DENIED, "The user %s is banned: the NodeManager runs as that user",
                    entry->pw_name);
    }
    *account = (Account){entry->pw_name, entry->pw_uid, entry->pw_gid};
    return rules_admit(&policy->rules, entry->pw_name, entry->pw_uid, error);
}

/* A directory service may know one account by several names, so both are judged. */
static bool admit_name(const Policy *policy, const char *name, Account *account, GError **error)
{
    const struct passwd *entry = getpwnam(name);
    if (entry == NULL) {
        return fail(error, ERROR_DENIED, "User %s not found on this node", name);
    }
    return admit(policy, entry, account, error) &&
           (!g_strv_contains(policy->rules.banned, name) ||
            rules_admit(&policy->rules, name, entry->pw_uid, error));
}

static void load_local_user(const Loading *loading)
{
    if (!conf_bool(loading->conf, SETTING_NM_LIMIT_USERS)) {
        return;
    }
    Policy *policy = loading->policy;
    policy->local_user =
        arena_strdup(policy->arena, conf_text(loading->conf, SETTING_NM_LOCAL_USER));
    g_autoptr(GError) error = NULL;
    if (!admit_name(policy, policy->local_user, &(Account){0}, &error)) {
        conf_report(loading->conf, SETTING_NM_LOCAL_USER, loading->findings, FINDING_WARNING,
                    "no container can run. %s", error->message);
    }
}

static void check_programs(const Loading *loading)
{
    const char *directory = conf_text(loading->conf, SETTING_NM_PROGRAM_DIR);
    g_autoptr(GError) error = NULL;
    if (directory[0] != '\0' && !check_only_root_can_change(directory, &error)) {
        conf_report(loading->conf, SETTING_NM_PROGRAM_DIR, loading->findings, loading->local,
                    "its programs run as every user, but %s", error->message);
    }
}

static void add_roots(Policy *policy, const char *const *directories)
{
    for (; *directories != NULL; directories++) {
        g_ptr_array_add(policy->roots, g_canonicalize_filename(*directories, NULL));
    }
}

Policy *policy_load(const Conf *conf, Severity local, Findings *findings)
{
    Policy *policy = g_new(Policy, 1);
    *policy = (Policy){.arena = arena_new(), .roots = g_ptr_array_new_with_free_func(g_free)};
    const Loading loading = {conf, policy, local, findings};
    load_rules(&loading);
    load_daemon(&loading);
    load_group(&loading);
    if (!kerberos_is_enabled(conf)) { /* these are the nonsecure-mode settings */
        load_user_pattern(&loading);
        load_local_user(&loading);
    }
    check_programs(&loading);
    add_roots(policy, conf_list(conf, SETTING_NM_LOCAL_DIRS));
    add_roots(policy, conf_list(conf, SETTING_NM_LOG_DIRS));
    g_ptr_array_add(policy->roots, NULL);
    return policy;
}

void policy_free(Policy *policy)
{
    g_clear_pointer(&policy->user_pattern, g_regex_unref);
    g_ptr_array_unref(policy->roots);
    arena_free(policy->arena);
    g_free(policy);
}

bool policy_admit_user(const Policy *policy, const char *user, Account *account, GError **error)
{
    if (policy->user_pattern == NULL) {
        return layout_check_user(user, error) && admit_name(policy, user, account, error);
    }
    if (!g_regex_match(policy->user_pattern, user, 0, NULL) || !layout_check_user(user, NULL)) {
        return fail(error, ERROR_DENIED, "Invalid user name '%s': it must match %s", user,
                    setting_name(SETTING_NM_USER_PATTERN));
    }
    return admit_name(policy, policy->local_user != NULL ? policy->local_user : user, account,
                      error);
}

/* The files of an account that has been deleted must still go. */
bool policy_admit_owner(const Policy *policy, uid_t uid, Account *account, GError **error)
{
    const struct passwd *entry = getpwuid(uid);
    if (entry != NULL) {
        return admit(policy, entry, account, error);
    }
    *account = (Account){.uid = uid, .gid = NO_GROUP};
    /* To the kernel, -1 means "stay as you are". */
    return uid != (uid_t)-1 ? rules_admit(&policy->rules, "with no name", uid, error)
                            : fail(error, ERROR_DENIED, "-1 is not a user id");
}

bool policy_check_root(const Policy *policy, const char *root, GError **error)
{
    return g_strv_contains((const char *const *)policy->roots->pdata, root) ||
           fail(error, ERROR_DENIED, "%s is neither a local nor a log directory", root);
}
