/* The making of a Conf: which files are read, in which layers, and what is checked. */
#include "conf/file.h"
#include "conf/gaps.h"
#include "conf/internal.h"
#include "conf/tls_layers.h"
#include "conf/unread.h"
#include "conf/xml_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define SCHEDULER_FILE "capacity-scheduler.xml"

static void conf_clear(gpointer data)
{
    Conf *conf = data;
    properties_free(conf->tls[TLS_SERVER]);
    properties_free(conf->tls[TLS_CLIENT]);
    properties_free(conf->mapreduce);
    properties_free(conf->scheduler);
    properties_free(conf->site);
    properties_free(conf->defaults);
    findings_free(conf->findings);
    arena_free(conf->arena);
}

Conf *conf_ref(Conf *conf)
{
    return g_atomic_rc_box_acquire(conf);
}

void conf_unref(Conf *conf)
{
    g_atomic_rc_box_release_full(conf, conf_clear);
}

static void set_default(Conf *conf, const char *name, const char *text)
{
    properties_set(conf->defaults, (Property){.name = name, .text = text}, false, conf->findings);
}

/* The variables that Java and Hadoop's start-up scripts give a daemon. */
static void set_system_variables(Conf *conf)
{
    set_default(conf, "user.name", g_get_user_name());
    set_default(conf, "user.home", g_get_home_dir());
    set_default(conf, "java.io.tmpdir", "/tmp");
    set_default(conf, "hadoop.home.dir", "${env.HADOOP_HOME:-${hadoop.tmp.dir}}");
    set_default(conf, "yarn.home.dir", "${env.HADOOP_YARN_HOME:-${hadoop.home.dir}}");
    set_default(conf, "hadoop.log.dir", "${env.HADOOP_LOG_DIR:-${hadoop.home.dir}/logs}");
    set_default(conf, "yarn.log.dir", "${env.YARN_LOG_DIR:-${hadoop.log.dir}}");
}

static Conf *conf_new(void)
{
    Conf *conf = g_atomic_rc_box_new0(Conf);
    conf->arena = arena_new();
    conf->findings = findings_new();
    conf->defaults = properties_new(NULL);
    conf->site = properties_new(conf->defaults);
    conf->scheduler = properties_new(conf->site);
    conf->mapreduce = properties_new(conf->site);
    conf->tls[TLS_SERVER] = properties_new(conf->site);
    conf->tls[TLS_CLIENT] = properties_new(conf->site);
    set_system_variables(conf);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        set_default(conf, setting_name(setting), setting_row(setting)->default_text);
    }
    return conf;
}

/* The file's path, or NULL if there is no such file. */
static const char *read_file(Conf *conf, const char *directory, const char *name, Properties *layer)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return xml_file_read(path, layer, conf->findings) ? arena_strdup(conf->arena, path) : NULL;
}

static const Properties *layer_of(const Conf *conf, const SettingRow *row)
{
    if (row->in_scheduler_file) {
        return conf->scheduler;
    }
    const Properties *of_tls = tls_layer_of(conf, row);
    if (of_tls != NULL) {
        return of_tls;
    }
    return g_str_has_prefix(row->name, "mapreduce.") ? conf->mapreduce : conf->site;
}

/* For a setting that decides which files and rows count, and so is needed before the table. */
static Value read_ahead(Conf *conf, Setting setting)
{
    g_autoptr(Findings) unheard = findings_new();
    const SettingRow *row = setting_row(setting);
    const Reader reader = {layer_of(conf, row), conf->arena, unheard};
    return reader_read(&reader, row, row->name).value;
}

static bool chooses_fair(Conf *conf)
{
    return strcmp(read_ahead(conf, SETTING_SCHEDULER_CLASS).text, FAIR_CLASS) == 0;
}

/* Only where they are needed, since most users may not read the server's. */
static void read_tls_files(Conf *conf, const char *directory, Role roles)
{
    bool is_https = strcmp(read_ahead(conf, SETTING_HTTP_POLICY).text, "HTTPS_ONLY") == 0;
    bool shuffles = roles & ROLE_NODEMANAGER && read_ahead(conf, SETTING_SHUFFLE_TLS).flag;
    if (roles & ROLE_DAEMONS && (is_https || shuffles)) {
        read_file(conf, directory, read_ahead(conf, SETTING_TLS_SERVER_FILE).text,
                  conf->tls[TLS_SERVER]);
    }
    if (is_https) {
        read_file(conf, directory, read_ahead(conf, SETTING_TLS_CLIENT_FILE).text,
                  conf->tls[TLS_CLIENT]);
    }
}

static bool has_services(const Conf *conf)
{
    g_autofree char *names = conf_lookup(conf, setting_name(SETTING_NM_SERVICES));
    return names != NULL && g_strstrip(names)[0] != '\0';
}

/* What named the directory, for advice. */
static const char *source_of(const char *directory)
{
    return g_strcmp0(directory, g_getenv("HADOOP_CONF_DIR")) == 0 ? "HADOOP_CONF_DIR" : "--config";
}

/* With "/.", stat() also refuses a file, and a directory that may not be entered. */
static bool check_directory(Conf *conf, const char *directory, Role roles)
{
    g_autofree char *inside = g_strconcat(directory, "/.", NULL);
    if (stat(inside, &(struct stat){0}) == 0) {
        return true;
    }
    const char *cause = g_strerror(errno);
    findings_add(conf->findings, FINDING_ERROR, (Origin){directory, 0},
                 "cannot read the configuration directory: %s; set %s to the one that has "
                 "yarn-site.xml%s",
                 cause, source_of(directory),
                 roles == ROLE_COMMAND ? ", or leave it out to use `weft local`" : "");
    return false;
}

static void read_files(Conf *conf, const char *directory, Role roles)
{
    if (!check_directory(conf, directory, roles)) {
        return;
    }
    g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
    conf->directory = arena_strdup(conf->arena, absolute);
    read_file(conf, directory, "core-site.xml", conf->site);
    read_file(conf, directory, "hdfs-site.xml", conf->site);
    bool has_site = read_file(conf, directory, "yarn-site.xml", conf->site) != NULL;
    read_file(conf, directory, "resource-types.xml", conf->site);
    if (roles & ROLE_NODEMANAGER) {
        read_file(conf, directory, "node-resources.xml", conf->site);
    }
    if (roles & ROLE_NODEMANAGER && has_services(conf)) {
        read_file(conf, directory, "mapred-site.xml", conf->mapreduce);
    }
    read_tls_files(conf, directory, roles);
    if (roles & ROLE_RESOURCEMANAGER && !chooses_fair(conf)) {
        g_autofree char *stamp = conf_stamp_scheduler_file(conf);
        conf->scheduler_stamp = stamp != NULL ? arena_strdup(conf->arena, stamp) : NULL;
        conf->scheduler_file = read_file(conf, directory, SCHEDULER_FILE, conf->scheduler);
    }
    if (!has_site && conf->scheduler_file == NULL) {
        findings_add(conf->findings, FINDING_WARNING, (Origin){directory, 0},
                     "there is no yarn-site.xml here; if that is not meant, set %s to the "
                     "directory that has it",
                     source_of(directory));
    }
}

static void read_table(Conf *conf, Role roles)
{
    /* One daemon's bad value must not stop the other, which never uses it. */
    g_autoptr(Findings) unheard = findings_new();
    bool is_fair = chooses_fair(conf);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const SettingRow *row = setting_row(setting);
        bool is_read = row->roles & roles;
        bool is_other_schedulers = is_fair ? row->in_scheduler_file : row->fair_only;
        const Reader reader = {layer_of(conf, row), conf->arena,
                               is_read && !is_other_schedulers ? conf->findings : unheard};
        conf->table[setting] = reader_read(&reader, row, row->name);
        const Property *property = conf->table[setting].property;
        if (is_read && is_other_schedulers && property != NULL) {
            findings_add(conf->findings, FINDING_ADVICE, property->origin,
                         "%s: the %s Scheduler ignores this setting", row->name,
                         is_fair ? "Fair" : "Capacity");
        }
    }
}

static bool has_resourcemanager_address(const Conf *conf)
{
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const SettingRow *row = setting_row(setting);
        if ((row->type == TYPE_HOST || row->type == TYPE_ADDRESS) &&
            g_str_has_prefix(row->name, "yarn.resourcemanager.") && conf_is_set(conf, setting)) {
            return true;
        }
    }
    return false;
}

static void interpret(Conf *conf, Role roles)
{
    read_table(conf, roles);
    const Reader reader = {conf->site, conf->arena, conf->findings};
    conf->managers = managers_read(&reader, conf->table, roles);
    conf->loopback_only = conf->managers.count == 0 && !has_resourcemanager_address(conf);
    conf->resources = resources_read(&reader, conf->table, roles);
    if (roles & ROLE_NODEMANAGER) {
        conf->health_scripts = health_scripts_read(&reader, conf->table);
    }
    gaps_check(&reader, roles);
    if (roles & ROLE_DAEMONS) {
        tls_layers_check(conf);
        unread_report(&reader, conf->scheduler, &conf->resources.types, &conf->managers);
    }
}

/* Takes `conf`. */
static Conf *unless_wrong(Conf *conf, GError **error)
{
    if (!findings_check(conf->findings, error)) {
        g_clear_pointer(&conf, conf_unref);
    }
    return conf;
}

const char *conf_choose_directory(const char *option)
{
    const char *directory = option != NULL ? option : g_getenv("HADOOP_CONF_DIR");
    return directory != NULL && *directory != '\0' ? directory : NULL;
}

Conf *conf_examine(const char *directory, Role roles)
{
    Conf *conf = conf_new();
    if (directory != NULL) {
        read_files(conf, directory, roles);
    }
    interpret(conf, roles);
    return conf;
}

Conf *conf_load(const char *directory, Role roles, GError **error)
{
    return unless_wrong(conf_examine(directory, roles), error);
}

Conf *conf_from_pairs(const char *const *pairs, Role roles, GError **error)
{
    Conf *conf = conf_new();
    for (; pairs != NULL && pairs[0] != NULL; pairs += 2) {
        Property property = {setting_current_name(pairs[0]), pairs[1], {"settings", 0}};
        properties_set(conf->site, property, false, conf->findings);
    }
    interpret(conf, roles);
    return unless_wrong(conf, error);
}

char *conf_stamp_scheduler_file(const Conf *conf)
{
    if (conf->directory == NULL) {
        return NULL;
    }
    g_autofree char *path = g_build_filename(conf->directory, SCHEDULER_FILE, NULL);
    return file_stamp(path);
}
