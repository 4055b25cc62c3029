#include "nm/site_environment.h"

#include "auth/kerberos.h"
#include "os/command.h"
#include "os/log.h"

#include <string.h>

enum {
    SCRIPT_TIMEOUT_MS = 60 * 1000,
    MAX_SCRIPT_OUTPUT = 4 * 1024 * 1024,
};

/* Reads the file $0, and prints the variables: in base64, since NULs part them. */
#define READ_SCRIPT "set -a; . \"$0\" >&2; command -p env -0 | command -p base64"

typedef struct {
    bool done;
    GStrv variables; /* NULL if it failed */
    char *complaint;
} Reading;

size_t variable_name_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_') {
        length++;
    }
    return g_ascii_isdigit(text[0]) ? 0 : length;
}

static bool is_variable_name(const char *text)
{
    return text[0] != '\0' && text[variable_name_length(text)] == '\0';
}

static char **decode_variables(const char *base64)
{
    size_t size;
    g_autofree char *bytes = (char *)g_base64_decode(base64, &size);
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (const char *start = bytes, *end; (end = memchr(start, 0, bytes + size - start)) != NULL;
         start = end + 1) {
        g_strv_builder_add(variables, start);
    }
    return g_strv_builder_end(variables);
}

static void on_script_read(const CommandResult *result, void *data)
{
    bool whole = result->status == 0 && !result->truncated && result->out[0] != '\0';
    *(Reading *)data = (Reading){
        .done = true,
        .variables = whole ? decode_variables(result->out) : NULL,
        .complaint = g_strchomp(g_strdup(result->timed_out ? "it took too long" : result->err)),
    };
}

static bool read_script(SiteEnvironment *site, const char *path, GError **error)
{
    ChildSpec spec = {
        .argv = (const char *[]){"/bin/bash", "-c", READ_SCRIPT, path, NULL},
        .envp = (const char *const *)site->daemon,
    };
    g_autoptr(Loop) loop = loop_new();
    Reading reading = {0};
    if (!command_run(loop, &spec, SCRIPT_TIMEOUT_MS, MAX_SCRIPT_OUTPUT, on_script_read, &reading,
                     error)) {
        return false;
    }
    while (!reading.done) {
        loop_step(loop);
    }
    g_autofree char *complaint = reading.complaint;
    if (reading.variables == NULL) {
        return fail(error, ERROR_CONFIG, "%s did not run to its end: %.1000s", path, complaint);
    }
    if (complaint[0] != '\0') {
        log_warn("%s: %.1000s", path, complaint);
    }
    g_strfreev(site->daemon);
    site->daemon = reading.variables;
    return true;
}

static bool read_scripts(SiteEnvironment *site, const char *directory, GError **error)
{
    static const char *const names[] = {"hadoop-env.sh", "yarn-env.sh"};
    site->daemon = g_environ_setenv(site->daemon, "HADOOP_CONF_DIR", directory, true);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(directory, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !read_script(site, path, error)) {
            return false;
        }
    }
    return true;
}

static void add_defaults(SiteEnvironment *site)
{
    static const char *const homes[] = {"HADOOP_COMMON_HOME", "HADOOP_HDFS_HOME",
                                        "HADOOP_YARN_HOME", "HADOOP_MAPRED_HOME"};
    const char *home = g_environ_getenv(site->daemon, "HADOOP_HOME");
    for (size_t i = 0; home != NULL && i < G_N_ELEMENTS(homes); i++) {
        site->daemon = g_environ_setenv(site->daemon, homes[i], home, false);
    }
    /* Without it glibc maps so many arenas that a JVM passes the limit on virtual memory. */
    site->daemon = g_environ_setenv(site->daemon, "MALLOC_ARENA_MAX", "4", false);
}

static bool holds_credentials(const char *name)
{
    static const char *const SECRETS[] = {"HADOOP_CREDSTORE_PASSWORD", "HADOOP_KEYSTORE_PASSWORD",
                                          NULL};
    return (g_str_has_prefix(name, "KRB5") && !g_str_equal(name, "KRB5_CONFIG")) ||
           g_str_has_prefix(name, "HADOOP_TOKEN") || g_strv_contains(SECRETS, name);
}

bool site_environment_withholds(const SiteEnvironment *site, const char *name)
{
    return site->is_secure && holds_credentials(name);
}

static void inherit(SiteEnvironment *site, const Conf *conf)
{
    for (const char *const *name = conf_list(conf, SETTING_NM_ENV_WHITELIST); *name; name++) {
        const char *value = is_variable_name(*name) ? g_environ_getenv(site->daemon, *name) : NULL;
        if (value == NULL) {
            continue;
        }
        if (site_environment_withholds(site, *name)) {
            log_warn("%s: %s is passed over, since it leads to the NodeManager's own credentials",
                     setting_name(SETTING_NM_ENV_WHITELIST), *name);
            continue;
        }
        if (g_str_has_suffix(value, "\r")) {
            log_warn("%s ends in a carriage return: its script has Windows line ends", *name);
        }
        site->inherited = g_environ_setenv(site->inherited, *name, value, true);
    }
}

static void equip_helpers(SiteEnvironment *site)
{
    static const char *const needed[] = {"HADOOP_HOME", "JAVA_HOME", "PATH"};
    site->helpers = g_strdupv(site->inherited);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        const char *value = g_environ_getenv(site->daemon, needed[i]);
        if (value != NULL) {
            site->helpers = g_environ_setenv(site->helpers, needed[i], value, true);
        }
    }
}

static void impose(SiteEnvironment *site, const char *name, const char *value)
{
    if (is_variable_name(name) && value != NULL) {
        site->imposed = g_environ_setenv(site->imposed, name, value, true);
    } else {
        log_warn("%s: \"%.100s\" is passed over, since it is not NAME=VALUE. For a value with a "
                 "comma, set " NODE_VARIABLE_PREFIX "NAME",
                 setting_name(SETTING_NM_ADMIN_ENV), name);
    }
}

static void impose_all(SiteEnvironment *site, const Conf *conf)
{
    g_auto(GStrv) items = g_strsplit(conf_text(conf, SETTING_NM_ADMIN_ENV), ",", -1);
    for (char **item = items; *item != NULL; item++) {
        g_auto(GStrv) sides = g_strsplit(g_strstrip(*item), "=", 2);
        if (sides[0] != NULL) {
            impose(site, sides[0], sides[1]);
        }
    }
    g_autoptr(GPtrArray) properties = properties_list(conf_scheduler_properties(conf));
    for (guint i = 0; i < properties->len; i++) {
        const Property *property = properties->pdata[i];
        if (g_str_has_prefix(property->name, NODE_VARIABLE_PREFIX)) {
            g_autofree char *value = conf_lookup(conf, property->name);
            impose(site, property->name + strlen(NODE_VARIABLE_PREFIX), value);
        }
    }
}

SiteEnvironment *site_environment_new(const Conf *conf, GError **error)
{
    g_autoptr(SiteEnvironment) site = g_new(SiteEnvironment, 1);
    *site = (SiteEnvironment){g_get_environ(), g_new0(char *, 1), g_new0(char *, 1), NULL,
                              kerberos_is_enabled(conf)};
    if (conf_directory(conf) != NULL && !read_scripts(site, conf_directory(conf), error)) {
        return NULL;
    }
    add_defaults(site);
    inherit(site, conf);
    equip_helpers(site);
    impose_all(site, conf);
    return g_steal_pointer(&site);
}

void site_environment_free(SiteEnvironment *site)
{
    g_strfreev(site->daemon);
    g_strfreev(site->inherited);
    g_strfreev(site->imposed);
    g_strfreev(site->helpers);
    g_free(site);
}
