/* The getters. */
#include "conf/internal.h"

#include <string.h>

const Findings *conf_findings(const Conf *conf)
{
    return conf->findings;
}

const char *conf_directory(const Conf *conf)
{
    return conf->directory;
}

bool conf_is_set(const Conf *conf, Setting setting)
{
    return conf->table[setting].property != NULL;
}

const Property *conf_property(const Conf *conf, Setting setting)
{
    return conf->table[setting].property;
}

/* `types` has a bit for each ValueType that the caller can take. */
static Value value_of(const Conf *conf, Setting setting, unsigned types)
{
    g_assert(types & 1U << setting_row(setting)->type);
    return conf->table[setting].value;
}

void conf_report(const Conf *conf, Setting setting, Findings *findings, Severity severity,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const Property *property = conf_property(conf, setting);
    findings_add(findings, severity, property != NULL ? property->origin : (Origin){0}, "%s: %s",
                 setting_name(setting), cause);
}

bool conf_bool(const Conf *conf, Setting setting)
{
    return value_of(conf, setting, 1U << TYPE_BOOL).flag;
}

int64_t conf_int(const Conf *conf, Setting setting)
{
    return value_of(conf, setting, 1U << TYPE_INT | 1U << TYPE_LONG | 1U << TYPE_MODE).integer;
}

int64_t conf_positive(const Conf *conf, Setting setting)
{
    int64_t value = conf_int(conf, setting);
    return value > 0 ? value : g_ascii_strtoll(setting_row(setting)->default_text, NULL, 10);
}

double conf_real(const Conf *conf, Setting setting)
{
    return value_of(conf, setting, 1U << TYPE_REAL).real;
}

const char *conf_text(const Conf *conf, Setting setting)
{
    unsigned types = 1U << TYPE_TEXT | 1U << TYPE_ACL | 1U << TYPE_CHOICE | 1U << TYPE_HOST;
    return value_of(conf, setting, types).text;
}

const char *const *conf_list(const Conf *conf, Setting setting)
{
    return value_of(conf, setting, 1U << TYPE_LIST | 1U << TYPE_DIRECTORIES).list;
}

HostPort conf_address(const Conf *conf, Setting setting)
{
    HostPort address = *value_of(conf, setting, 1U << TYPE_ADDRESS).address;
    /* Nothing is authenticated, so a cluster that nobody has placed on a network stays off it. */
    if (conf->loopback_only && strcmp(address.host, "0.0.0.0") == 0) {
        g_strlcpy(address.host, "127.0.0.1", sizeof address.host);
    }
    return address;
}

static HostPort with_bind_host(const Conf *conf, Setting setting, HostPort address)
{
    bool is_nodes = setting_row(setting)->roles == ROLE_NODEMANAGER;
    const char *bind_host = conf_text(conf, is_nodes ? SETTING_NM_BIND_HOST : SETTING_RM_BIND_HOST);
    if (*bind_host != '\0' && !conf->loopback_only) {
        g_strlcpy(address.host, bind_host, sizeof address.host);
    }
    return address;
}

HostPort conf_listen_address(const Conf *conf, Setting setting)
{
    return with_bind_host(conf, setting, conf_address(conf, setting));
}

size_t conf_rm_count(const Conf *conf)
{
    return MAX(conf->managers.count, 1);
}

/* NULL without high availability. */
static const Manager *manager_at(const Conf *conf, size_t index)
{
    g_assert(index < conf_rm_count(conf));
    return conf->managers.count > 0 ? &conf->managers.each[index] : NULL;
}

const char *conf_rm_id(const Conf *conf, size_t index)
{
    const Manager *manager = manager_at(conf, index);
    return manager != NULL ? manager->id : "";
}

HostPort conf_rm_address(const Conf *conf, size_t index, Setting address)
{
    const Manager *manager = manager_at(conf, index);
    return manager != NULL ? manager_address(manager, address) : conf_address(conf, address);
}

HostPort conf_rm_listen_address(const Conf *conf, size_t index, Setting address)
{
    return with_bind_host(conf, address, conf_rm_address(conf, index, address));
}

static char *look_up_in(const Properties *layer, const char *name)
{
    const Property *property = properties_find(layer, name);
    return property != NULL ? properties_expand(layer, property->text, NULL) : NULL;
}

char *conf_lookup(const Conf *conf, const char *name)
{
    return look_up_in(conf->site, name);
}

char *conf_lookup_tls(const Conf *conf, TlsSide side, const char *name)
{
    return look_up_in(conf->tls[side], name);
}

bool conf_is_fair(const Conf *conf)
{
    return strcmp(conf_text(conf, SETTING_SCHEDULER_CLASS), FAIR_CLASS) == 0;
}

const ResourceTypes *conf_resource_types(const Conf *conf)
{
    return &conf->resources.types;
}

Resource conf_minimum_allocation(const Conf *conf)
{
    return conf->resources.minimum;
}

Resource conf_maximum_allocation(const Conf *conf)
{
    return conf->resources.maximum;
}

Resource conf_node_resource(const Conf *conf)
{
    return conf->resources.node;
}

const HealthScripts *conf_health_scripts(const Conf *conf)
{
    return &conf->health_scripts;
}

const Properties *conf_site_properties(const Conf *conf)
{
    return conf->mapreduce;
}

const Properties *conf_scheduler_properties(const Conf *conf)
{
    return conf->scheduler;
}

const char *conf_scheduler_file(const Conf *conf)
{
    return conf->scheduler_file;
}

const char *conf_scheduler_stamp(const Conf *conf)
{
    return conf->scheduler_stamp;
}
