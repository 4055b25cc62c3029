#include "conf/tls_layers.h"

#include "conf/internal.h"

static bool demands(const Conf *conf, const Properties *layer)
{
    g_autoptr(Findings) unheard = findings_new();
    const SettingRow *row = setting_row(SETTING_TLS_CLIENT_CERTIFICATES);
    return reader_read(&(Reader){layer, conf->arena, unheard}, row, row->name).value.flag;
}

const Properties *tls_layer_for_demand(const Conf *conf)
{
    if (demands(conf, conf->site)) {
        return conf->site;
    }
    return demands(conf, conf->mapreduce) ? conf->mapreduce : conf->tls[TLS_SERVER];
}

static void warn_if_unused(const Conf *conf, const Property *property, const Property *used,
                           const char *user)
{
    if (property != NULL && property->origin.file != NULL && used != NULL &&
        !g_str_equal(property->text, used->text)) {
        findings_add(conf->findings, FINDING_WARNING, property->origin,
                     "%s: Hadoop's %s would use this value; Weft takes it from %s", property->name,
                     user, used->origin.file != NULL ? used->origin.file : "its defaults");
    }
}

void tls_layers_check(const Conf *conf)
{
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *name = setting_name(setting);
        const Property *in_site = properties_find(conf->site, name);
        if (g_str_has_prefix(name, "ssl.server.")) {
            warn_if_unused(conf, in_site, properties_find(conf->tls[TLS_SERVER], name),
                           "web ports");
        } else if (g_str_has_prefix(name, "hadoop.ssl.") &&
                   setting != SETTING_TLS_CLIENT_CERTIFICATES &&
                   conf_bool(conf, SETTING_SHUFFLE_TLS)) {
            warn_if_unused(conf, properties_find(conf->mapreduce, name), in_site, "shuffle");
        }
    }
}
