#include "conf/tls_layers.h"

#include "conf/internal.h"
#include "conf/web.h"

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

/* The table has reported only on the layer that it was read from. */
static void check_other_demands(const Conf *conf)
{
    const SettingRow *row = setting_row(SETTING_TLS_CLIENT_CERTIFICATES);
    const Property *used = properties_find(tls_layer_for_demand(conf), row->name);
    const Property *in_site = properties_find(conf->site, row->name);
    const Properties *layers[] = {conf->site, conf->mapreduce, conf->tls[TLS_SERVER]};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        const Property *property = properties_find(layers[i], row->name);
        if (property != used && (layers[i] == conf->site || property != in_site)) {
            reader_parse(&(Reader){layers[i], conf->arena, conf->findings}, row, property);
        }
    }
}

static char *final_text(const Properties *layer, const Property *property)
{
    char *text = properties_expand(layer, property->text, NULL);
    return text != NULL ? g_strstrip(text) : NULL;
}

static void warn_if_unused(const Conf *conf, const char *name, const Properties *hadoops,
                           const Properties *wefts, const char *server)
{
    const Property *unused = properties_find(hadoops, name);
    const Property *used = properties_find(wefts, name);
    if (unused == NULL || unused->origin.file == NULL || used == NULL || used == unused) {
        return;
    }
    g_autofree char *unused_text = final_text(hadoops, unused);
    g_autofree char *used_text = final_text(wefts, used);
    if (g_strcmp0(unused_text, used_text) != 0) {
        findings_add(conf->findings, FINDING_WARNING, unused->origin,
                     "%s: Hadoop's %s would use this value; Weft takes it from %s", name, server,
                     used->origin.file != NULL ? used->origin.file : "its defaults");
    }
}

void tls_layers_check(const Conf *conf)
{
    check_other_demands(conf);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *name = setting_name(setting);
        if (g_str_has_prefix(name, "ssl.server.") && conf_is_https(conf) &&
            setting != SETTING_TLS_SERVER_NEEDS_CERTIFICATE) {
            warn_if_unused(conf, name, conf->site, conf->tls[TLS_SERVER], "web ports");
        } else if (g_str_has_prefix(name, "hadoop.ssl.") && conf_bool(conf, SETTING_SHUFFLE_TLS) &&
                   setting != SETTING_TLS_CLIENT_CERTIFICATES) {
            warn_if_unused(conf, name, conf->mapreduce, conf->site, "shuffle");
        }
    }
}
